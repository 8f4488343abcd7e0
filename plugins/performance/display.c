/* The event display: hits and tracks, across the beam and along it. */
#include "event.h"
#include "plots.h"

#include <inttypes.h>

/* Beyond these, evenly spaced ones are shown, to keep the page small. */
#define SHOWN_HITS 20000
#define SHOWN_TRACKS 1500
#define HEIGHT 420.0
#define MARGIN 14.0

typedef struct {
    page_t *page;
    const event_t *event;
    bool along; /* z across the page, and r upwards with the sign of y */
    double width, r_max, z_min, z_max;
} view_t;

static bool locate(const event_t *event, uint64_t geometry_id, float local0,
                   float local1, vec_t *point)
{
    const sg_sensor_t *sensor = placed_sensor(event, geometry_id);
    if (sensor) {
        *point = vec_step(
            vec_step(VEC_OF(sensor->centre), (double)local0, VEC_OF(sensor->u)),
            (double)local1, VEC_OF(sensor->v));
    }
    return sensor;
}

static bool locate_hit(const event_t *event, uint32_t row, vec_t *point)
{
    const sg_measurements_const_t *m = &event->measurements;
    return locate(event, m->geometry_id[row], m->local0[row], m->local1[row],
                  point);
}

static double radial_scale(const view_t *view)
{
    return (HEIGHT / 2 - MARGIN) / view->r_max;
}

static double z_scale(const view_t *view)
{
    return (view->width - 2 * MARGIN) / (view->z_max - view->z_min);
}

static void add_point(const view_t *view, const char *command, vec_t point,
                      double side)
{
    const double scale = radial_scale(view);
    const double up = !view->along ? point.y
                      : side < 0   ? -vec_rho(point)
                                   : vec_rho(point);
    page_add(view->page, "%s%.1f %.1f", command,
             view->along ? MARGIN + (point.z - view->z_min) * z_scale(view)
                         : view->width / 2 + point.x * scale,
             HEIGHT / 2 - up * scale);
}

static void add_hits(const view_t *view)
{
    const uint32_t count = ROWS_OF(view->event->measurements);
    page_add(view->page, "<path class=\"hits\" d=\"");
    for (uint32_t i = 0; i < count; i += sg_pieces(count, SHOWN_HITS)) {
        vec_t point;
        if (locate_hit(view->event, i, &point)) {
            add_point(view, "M", point, point.y);
            page_add(view->page, "h0");
        }
    }
    page_add(view->page, "\"/>\n");
}

/* Across the beam, the way from one point to the next is an arc. */
static void add_course(const view_t *view, uint32_t track, double pt)
{
    const event_t *event = view->event;
    const sg_fitted_tracks_const_t *t = &event->tracks;
    const sg_track_states_const_t *s = &event->states;
    const double bending = (double)t->qop[track] * event->bz;
    const double radius = pt / greater(sg_abs(event->bz), 1e-12);
    char onward[64] = "L";
    if (!view->along && radius < 100 * view->r_max) {
        const int pixels = (int)(radius * radial_scale(view)) + 1;
        (void)snprintf(onward, sizeof onward, "A%d %d 0 0 %d ", pixels, pixels,
                       bending > 0);
    }
    const double side = sg_sin((double)t->phi[track]);
    bool begun = t->status[track] == SG_FIT_DONE;
    if (begun) {
        add_point(view, "M",
                  vec_polar((double)t->d0[track],
                            (double)t->phi[track] + SG_PI / 2,
                            (double)t->z0[track]),
                  side);
    }
    for (uint32_t k = 0; k < t->n_measurements[track]; k++) {
        const uint32_t i = t->first_state[track] + k;
        vec_t point;
        if (locate(event, s->geometry_id[i], s->local0[i], s->local1[i],
                   &point)) {
            add_point(view, begun ? onward : "M", point, side);
            begun = true;
        }
    }
}

static const char *class_of(const event_t *event, uint32_t track)
{
    const double pt =
        pt_of(event->tracks.theta[track], event->tracks.qop[track]);
    return event->is_fake[track] ? "fake"
           : pt < 1              ? "soft"
           : pt < 3              ? "medium"
                                 : "hard";
}

static void add_tracks(const view_t *view, const char *class)
{
    const sg_fitted_tracks_const_t *t = &view->event->tracks;
    const uint32_t count = ROWS_OF(*t);
    page_add(view->page, "<g class=\"%s\">\n", class);
    for (uint32_t i = 0; i < count; i += sg_pieces(count, SHOWN_TRACKS)) {
        if (t->status[i] > SG_FIT_NO_PERIGEE ||
            strcmp(class_of(view->event, i), class) != 0) {
            continue;
        }
        const double pt = pt_of(t->theta[i], t->qop[i]);
        page_add(view->page, "<path class=\"track\" d=\"");
        add_course(view, i, pt);
        page_add(view->page,
                 "\"><title>track %u: pT %.3g GeV, %u hits, chi2 %.1f / "
                 "%d</title></path>\n",
                 i, pt, t->n_measurements[i], (double)t->chi2[i], t->ndf[i]);
    }
    page_add(view->page, "</g>");
}

static void add_view(const view_t *view)
{
    static const char *const classes[] = {"soft", "medium", "hard", "fake"};
    const double scale = view->along ? z_scale(view) : radial_scale(view);
    const double ruler = round_step(35 / scale);
    page_add(view->page,
             "<svg role=\"img\" aria-label=\"event display\" style=\"flex:%g\" "
             "viewBox=\"0 0 %g %g\">\n",
             view->width, view->width, HEIGHT);
    for (uint32_t i = 0; i < SG_COUNT(classes); i++) {
        add_tracks(view, classes[i]);
    }
    add_hits(view);
    page_add(view->page,
             "<path class=\"axis\" d=\"M8 %gh%.1f\"/><text x=\"8\" y=\"%g\">%g "
             "mm</text><text x=\"8\" y=\"12\">%s</text></svg>\n",
             HEIGHT - 3, ruler * scale, HEIGHT - 8, ruler,
             view->along ? "z and r, with the sign of y" : "x and y");
}

static void add_caption(page_t *page, const event_t *event)
{
    const uint32_t hits = ROWS_OF(event->measurements);
    const uint32_t tracks = ROWS_OF(event->tracks);
    page_add(page, "<p class=\"key\">Event %" PRIu64 ": %u hits", event->number,
             hits);
    if (hits > SHOWN_HITS) {
        page_add(page, " (one in %u shown)", sg_pieces(hits, SHOWN_HITS));
    }
    page_add(page, " and %u tracks", tracks);
    if (tracks > SHOWN_TRACKS) {
        page_add(page, " (one in %u shown)", sg_pieces(tracks, SHOWN_TRACKS));
    }
    page_add(page, ".<i class=\"soft\">pT under 1 GeV</i><i class=\"medium\">1 "
                   "to 3 GeV</i><i class=\"hard\">over 3 GeV</i><i "
                   "class=\"fake\">fake</i></p>\n");
}

void draw_event(page_t *page, const event_t *event)
{
    view_t view = {page, event, false, HEIGHT, 1, -1, 1};
    for (uint32_t i = 0; i < ROWS_OF(event->measurements); i++) {
        vec_t point;
        if (locate_hit(event, i, &point)) {
            view.r_max = greater(view.r_max, vec_rho(point));
            view.z_min = lesser(view.z_min, point.z);
            view.z_max = greater(view.z_max, point.z);
        }
    }
    add_caption(page, event);
    page_add(page, "<div id=\"display\">\n");
    add_view(&view);
    view.along = true;
    view.width = 1.75 * HEIGHT;
    add_view(&view);
    page_add(page, "</div>\n");
}
