/* Pairs of hits on two planes. Those of unrelated events show what chance and
 * hot pixels give. */
#include "hit_maps.h"

#include "shapes/vector.h"

enum {
    MOST_PAIRS = 300000,
    DIFFERENCE_BINS = 2000,
    WIDEST = 243,
    MAP_BINS = 64
};
#define BEYOND_CHANCE 5.0 /* standard deviations */
#define CLEARLY 1.3       /* better, before an axis is taken to be turned */

static bool measures_global(const plane_hits_t *own, int axis)
{
    const sg_plane_frame_t *frame = &own->plane.frame;
    return own->spots.bytes &&
           plane_measures(&own->plane,
                          sg_absf(frame->v[axis]) > sg_absf(frame->u[axis]));
}

const plane_hits_t *plane_before(const hit_maps_t *maps,
                                 const plane_hits_t *plane, int axis)
{
    for (const plane_hits_t *other = plane;
         measures_global(plane, axis) && other > maps->planes;) {
        if (measures_global(--other, axis)) {
            return other;
        }
    }
    return NULL;
}

bool is_beam_narrow(const sg_buffer_t *spots, double x, double y, double pitch)
{
    const spot_t *all = SG_BUFFER_ITEMS(*spots, spot_t);
    /* Channels share these bins by turns. A quarter keeps hits off the edges.
     */
    uint32_t counts[256] = {0}, most = 0, n_covered = 0;
    for (size_t i = 0; i < SG_BUFFER_COUNT(*spots, spot_t); i++) {
        const double from_first = x * (double)(all[i].at[0] - all[0].at[0]) +
                                  y * (double)(all[i].at[1] - all[0].at[1]);
        const double turns = (from_first / greater(pitch, 1e-6) + 0.25) / 256;
        const uint32_t bin = (uint32_t)(256 * (turns - sg_floor(turns))) % 256;
        most = sg_max_u32(most, ++counts[bin]);
    }
    for (size_t i = 0; i < SG_COUNT(counts); i++) {
        n_covered += 5 * counts[i] > most;
    }
    return n_covered < 3;
}

static bool is_narrow(const plane_hits_t *own, int axis)
{
    const sg_plane_frame_t *frame = &own->plane.frame;
    const int local = sg_absf(frame->v[axis]) > sg_absf(frame->u[axis]);
    return is_beam_narrow(&own->spots, axis == 0, axis == 1,
                          (double)own->plane.pitch[local]);
}

/* The plane's range in x or y. */
static bins_t range_of(const plane_hits_t *own, int axis)
{
    const sg_plane_t *plane = &own->plane;
    const sg_plane_frame_t *frame = &plane->frame;
    double low = SG_ANY, high = -SG_ANY;
    for (int i = 0; i < 4; i++) {
        const double corner =
            (double)(frame->centre[axis] +
                     (i & 1 ? plane->high : plane->low)[0] * frame->u[axis] +
                     (i & 2 ? plane->high : plane->low)[1] * frame->v[axis]);
        low = lesser(low, corner);
        high = greater(high, corner);
    }
    const int local = sg_absf(frame->v[axis]) > sg_absf(frame->u[axis]);
    return bins_of_channels(low, high, (double)plane->pitch[local], MAP_BINS);
}

typedef struct {
    const plane_hits_t *plane, *other;
    int axis, other_axis;
    double sign; /* of the other's coordinate in a difference; 0 for a map */
} pairing_t;

/* Pairs each event with the one `lag` later. Gives the number of pairs, and the
 * events that they came from. */
static double add_pairs(pairing_t p, uint32_t lag, histogram_t *into,
                        uint32_t *n_events)
{
    const spot_t *own = SG_BUFFER_ITEMS(p.plane->spots, spot_t);
    const spot_t *others = SG_BUFFER_ITEMS(p.other->spots, spot_t);
    const size_t n_others = SG_BUFFER_COUNT(p.other->spots, spot_t);
    size_t first = 0, count = 0;
    for (size_t i = 0; i < SG_BUFFER_COUNT(p.plane->spots, spot_t); i++) {
        if (count >= MOST_PAIRS) {
            *n_events = own[i].event + 1;
            break;
        }
        while (first < n_others && others[first].event < own[i].event + lag) {
            first++;
        }
        for (size_t k = first;
             k < n_others && others[k].event == own[i].event + lag;
             k++, count++) {
            const double a = (double)own[i].at[p.axis];
            const double b = (double)others[k].at[p.other_axis];
            histogram_add(into, p.sign ? a - p.sign * b : b, p.sign ? 0 : a);
        }
    }
    return (double)count;
}

/* The window, of any width, with the most significant excess. Pairs that share
 * a hit vary together: by `sharing` for each pair in the window. */
static double find_peak(const histogram_t *same, const double *mixed,
                        double scale, double sharing, correlation_t *found)
{
    double best = 0;
    for (uint32_t width = 3; width <= WIDEST; width *= 3) {
        double sum = 0, chance = 0, moment = 0;
        for (uint32_t i = 0; i < DIFFERENCE_BINS; i++) {
            for (uint32_t out = 0; out < 1u + (i >= width); out++) {
                const uint32_t k = i - out * width;
                const double sign = out ? -1 : 1;
                sum += sign * same->values[k];
                chance += sign * scale * mixed[k];
                moment +=
                    sign * (same->values[k] - scale * mixed[k]) * (k + 0.5);
            }
            const double excess = sum - chance;
            const double significance =
                excess / sg_sqrt((sum + scale * sg_abs(chance) + 1) *
                                 (1 + sharing * sum));
            if (significance > best) {
                best = significance;
                found->n_pairs = excess;
                found->offset = bin_edge(same->x, moment / excess);
            }
        }
    }
    return best;
}

/* Neighbouring events may share a frame of the read-out, and so its tracks. */
static double try_pairing(const hit_maps_t *maps, pairing_t p,
                          correlation_t *found)
{
    const bins_t a = range_of(p.plane, p.axis),
                 b = range_of(p.other, p.other_axis);
    const double reach = greater(-a.low, a.high) + greater(-b.low, b.high);
    double values[2][DIFFERENCE_BINS] = {{0}};
    histogram_t same = {{-reach, reach, DIFFERENCE_BINS}, ONE_BIN, values[0]};
    histogram_t mixed = {same.x, ONE_BIN, values[1]};
    uint32_t n_events = maps->n_kept, ignored;
    const double n_same = add_pairs(p, 0, &same, &n_events);
    const double n_mixed =
        add_pairs(p, sg_min_u32(maps->n_kept / 4 + 1, 50), &mixed, &ignored);
    *found = (correlation_t){.is_swapped = p.axis != p.other_axis,
                             .is_flipped = p.sign < 0};
    const size_t n_spots = SG_BUFFER_COUNT(p.plane->spots, spot_t) +
                           SG_BUFFER_COUNT(p.other->spots, spot_t);
    const double sharing = (double)n_spots / maps->n_kept / (n_same + 1);
    const double significance =
        n_mixed
            ? find_peak(&same, mixed.values, n_same / n_mixed, sharing, found)
            : 0;
    found->is_found = significance > BEYOND_CHANCE;
    found->n_pairs /= n_events;
    return significance;
}

correlation_t correlate(const hit_maps_t *maps, const plane_hits_t *plane,
                        const plane_hits_t *other, int axis)
{
    correlation_t best = {0}, own;
    double most = 0;
    const int n_ways = is_narrow(plane, axis) || is_narrow(other, axis) ? 1 : 4;
    for (int way = 0; way < n_ways; way++) {
        const pairing_t p = {plane, other, axis, axis ^ way / 2,
                             way % 2 ? -1 : 1};
        const double significance =
            try_pairing(maps, p, &own) * (way ? 1 : CLEARLY);
        best = significance > most ? own : best;
        most = greater(most, significance);
    }
    return best;
}

static void add_correlation(page_t *page, pairing_t p)
{
    char labels[2][48], caption[64];
    histogram_t map;
    sg_error_t error;
    uint32_t ignored;
    if (histogram_open(&map, range_of(p.other, p.axis),
                       range_of(p.plane, p.axis), &error) != SG_OK) {
        page->failed = true;
        return;
    }
    (void)add_pairs(p, 0, &map, &ignored);
    for (int i = 0; i < 2; i++) {
        (void)snprintf(labels[i], sizeof labels[i], "%c on plane %u (mm)",
                       "xy"[p.axis], (i ? p.plane : p.other) -> plane.number);
    }
    (void)snprintf(caption, sizeof caption, "<b>Planes %u and %u</b>, %c",
                   p.other->plane.number, p.plane->plane.number, "xy"[p.axis]);
    figure_map(page, &map, (map_style_t){.x = labels[0], .y = labels[1]},
               caption);
    free(map.values);
}

void correlations_as_html(const hit_maps_t *maps, page_t *page)
{
    page_add(
        page,
        "<h2>Correlations</h2>\n<p>Pairs of hits on neighbouring planes, in "
        "the first events. A beam draws a diagonal, which falls if an axis "
        "is flipped; hot pixels draw a grid.</p>\n<div class=\"plots "
        "four\">\n");
    for (uint32_t i = 0; i < 2 * maps->n_planes; i++) {
        const plane_hits_t *own = &maps->planes[i / 2];
        const int axis = (int)(i % 2);
        const plane_hits_t *other =
            own->is_shown ? plane_before(maps, own, axis) : NULL;
        if (other) {
            add_correlation(page, (pairing_t){own, other, axis, axis, 0});
        }
    }
    page_add(page, "</div>\n");
}
