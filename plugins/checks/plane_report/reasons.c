/* Why next to nothing was found, or a plane is on few of the tracks. */
#include "figures.h"

#include <stdarg.h>

#define FEW_ON_TRACKS 0.05 /* of the hits */
#define WEAK_PLANE 0.3     /* of the tracks, and of its hits */
#define LEAST_OFFSET 0.05  /* mm, beyond a pitch */
#define ALIGN "run align.yaml, and give its alignment.csv as detector.alignment"

enum { ENOUGH_TRACKS = 20, MOST_CORRELATED = 64 };

__attribute__((format(printf, 2, 3))) static void say(figures_t *figures,
                                                      const char *format, ...)
{
    if (figures->n_reasons < MOST_REASONS) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(figures->reasons[figures->n_reasons++], REASON_BYTES,
                        format, arguments);
        va_end(arguments);
    }
}

/* A list of planes. */
typedef struct {
    char text[96];
    uint32_t count;
} names_t;

static void name(names_t *names, const plane_hits_t *own)
{
    char *end = names->text + strlen(names->text);
    if (names->count < 10) {
        (void)sprintf(end, "%s%u", names->count ? ", " : "", own->plane.number);
    } else if (names->count == 10) {
        (void)sprintf(end, " and more");
    }
    names->count++;
}

/* Gives the planes with hits that are not under test. */
static uint32_t tell_empty(figures_t *figures)
{
    names_t empty = {0};
    uint32_t n_filled = 0;
    for (uint32_t i = 0; i < figures->hits.n_planes; i++) {
        const plane_hits_t *own = &figures->hits.planes[i];
        n_filled += own->n_hits && !own->plane.is_under_test;
        if (!own->n_hits) {
            name(&empty, own);
        }
    }
    if (empty.count) {
        say(figures,
            "there are no hits on plane %s: are the planes numbered as in the "
            "detector, and not masked?",
            empty.text);
    }
    return n_filled;
}

/* It misses the tracks, and they miss its hits. Alone, the first may be a rough
 * outline and the second noise. */
static bool is_weak(const figures_t *figures, uint32_t index)
{
    const plane_figures_t *own = &figures->planes[index];
    return own->efficiency.total >= ENOUGH_TRACKS &&
           ratio_value(own->efficiency) < WEAK_PLANE &&
           (double)own->matched.n_seen <
               WEAK_PLANE * (double)figures->hits.planes[index].n_hits;
}

/* What the correlations say of all planes. */
typedef struct {
    names_t unrelated;
    uint32_t n_turned;
    double worst; /* mm that a plane is off */
    uint32_t worst_plane;
    int worst_axis;
} survey_t;

/* A beam at an angle moves the hits along a line; what is left is a plane's. */
static void find_worst(const hit_maps_t *maps, const double *offsets,
                       uint32_t count, int axis, survey_t *survey)
{
    double n = 0, z = 0, zz = 0, y = 0, zy = 0;
    for (uint32_t i = 0; i < count; i++) {
        const double at = (double)maps->planes[i].plane.frame.centre[2];
        if (!isnan(offsets[i])) {
            n++;
            z += at;
            zz += at * at;
            y += offsets[i];
            zy += at * offsets[i];
        }
    }
    const double slope = (n * zy - z * y) / greater(n * zz - z * z, 1e-9);
    for (uint32_t i = 0; i < count && n > 2; i++) {
        const sg_plane_t *plane = &maps->planes[i].plane;
        const double off =
            sg_abs(offsets[i] - y / n -
                   slope * ((double)plane->frame.centre[2] - z / n));
        if (off > survey->worst &&
            off > LEAST_OFFSET +
                      (double)sg_minf(plane->pitch[0], plane->pitch[1])) {
            survey->worst = off;
            survey->worst_plane = plane->number;
            survey->worst_axis = axis;
        }
    }
}

/* Each plane is held against the last one that was in order. */
static void survey_axis(figures_t *figures, int axis, bool *is_related,
                        survey_t *survey)
{
    const hit_maps_t *maps = &figures->hits;
    const uint32_t count = sg_min_u32(maps->n_planes, MOST_CORRELATED);
    uint32_t good = SG_NONE;
    double offsets[MOST_CORRELATED];
    for (uint32_t i = 0; i < count; i++) {
        const plane_hits_t *own = &maps->planes[i],
                           *before = plane_before(maps, own, axis);
        offsets[i] = (double)NAN;
        if (!before) {
            continue;
        }
        const plane_hits_t *other =
            good != SG_NONE ? &maps->planes[good] : before;
        const correlation_t found = correlate(maps, own, other, axis);
        is_related[i] |= found.is_found;
        is_related[other - maps->planes] |= found.is_found;
        if (found.is_found && (found.is_swapped || found.is_flipped)) {
            survey->n_turned++;
            say(figures, "%c on plane %u goes %s %c on plane %u: %s",
                "xy"[axis], own -> plane.number,
                found.is_flipped ? "against" : "with",
                "xy"[axis ^ found.is_swapped], other -> plane.number,
                found.is_swapped
                    ? "one of them is turned by 90 degrees, or has columns and "
                      "rows swapped; state that in the table of planes"
                    : "one of them is flipped; state that in the table of "
                      "planes");
        } else if (found.is_found) {
            double *from = &offsets[other - maps->planes];
            *from = good != SG_NONE ? *from : 0;
            offsets[i] = *from + found.offset;
            good = i;
        }
    }
    find_worst(maps, offsets, count, axis, survey);
}

static void tell_correlations(figures_t *figures, uint32_t n_filled, bool few)
{
    bool is_related[MOST_CORRELATED] = {false};
    survey_t survey = {0};
    survey_axis(figures, 0, is_related, &survey);
    survey_axis(figures, 1, is_related, &survey);
    for (uint32_t i = 0;
         i < sg_min_u32(figures->hits.n_planes, MOST_CORRELATED); i++) {
        if (!is_related[i] && figures->hits.planes[i].n_hits &&
            (few || is_weak(figures, i))) {
            name(&survey.unrelated, &figures->hits.planes[i]);
        }
    }
    if (survey.worst > 0) {
        say(figures,
            "by the correlations, planes are out of line by up to %.2f mm "
            "(plane %u, in %c): " ALIGN,
            survey.worst, survey.worst_plane, "xy"[survey.worst_axis]);
    }
    if (survey.unrelated.count) {
        say(figures,
            "the hits of plane %s go with no neighbour's: are the events in "
            "step, and enough of them? Was there beam?",
            survey.unrelated.text);
    }
    if (few && !survey.n_turned && !survey.unrelated.count &&
        survey.worst == 0) {
        say(figures,
            "the planes see the same particles and stand in line: "
            "check that find.min_measurements is at most the %u planes that "
            "make tracks, and "
            "their z, beam.momentum and the field; for rotations, " ALIGN,
            n_filled);
    }
}

static void tell_under_test(figures_t *figures, uint32_t index)
{
    const plane_figures_t *own = &figures->planes[index];
    for (int i = 0; i < 2 && own->efficiency.total >= ENOUGH_TRACKS; i++) {
        const quantiles_t nearest = own->nearest_residuals[i];
        const double window = own->windows[i] / (double)own->efficiency.total;
        if (sg_abs(nearest.median) > greater(window / 2, nearest.core)) {
            say(figures,
                "plane %u, under test, is off by %.3f mm along its local %d, "
                "which lowers its efficiency: " ALIGN,
                figures->hits.planes[index].plane.number, nearest.median, i);
        }
    }
}

/* If tracks need all planes, they vanish with one and cannot tell which. */
static void tell_lapses(figures_t *figures)
{
    char text[REASON_BYTES];
    const uint32_t before = figures->n_reasons;
    for (uint32_t i = 0; i < figures->hits.n_planes; i++) {
        if (history_tell(&figures->planes[i].history,
                         figures->hits.planes[i].plane.number, text,
                         sizeof text)) {
            say(figures, "%s", text);
        }
    }
    if (figures->n_reasons == before &&
        history_tell(&figures->history, SG_NONE, text, sizeof text)) {
        say(figures, "%s", text);
    }
}

void find_reasons(figures_t *figures)
{
    double n_hits = 0, n_on_tracks = 0;
    bool has_weak = false;
    if (!figures->hits.n_events) {
        say(figures, "the input has no events");
        return;
    }
    const uint32_t n_filled = tell_empty(figures);
    for (uint32_t i = 0; i < figures->hits.n_planes; i++) {
        const plane_hits_t *own = &figures->hits.planes[i];
        n_hits += own->plane.is_under_test ? 0 : (double)own->n_hits;
        n_on_tracks += (double)figures->planes[i].n_on_tracks;
        has_weak |= is_weak(figures, i);
        tell_under_test(figures, i);
    }
    tell_lapses(figures);
    const bool few = n_on_tracks <= FEW_ON_TRACKS * n_hits;
    if (n_filled < 3) {
        say(figures,
            "a track needs three planes, and only %u that are not under test "
            "have hits",
            n_filled);
    } else if (few || has_weak) {
        tell_correlations(figures, n_filled, few);
    }
}
