/* The event display's data: sensors, hits and tracks as JavaScript. */
#include "event.h"
#include "shapes/shapes.h"

#include <inttypes.h>

/* Beyond these, evenly spaced ones are shown, to keep the page small. */
#define SHOWN_SENSORS 25000
#define SHOWN_HITS 20000
#define SHOWN_TRACKS 1500

page_t *display_admit(display_t *display, uint64_t number, int64_t most)
{
    uint32_t at = display->n_events;
    while (at && display->numbers[at - 1] > number) {
        at--;
    }
    if (at >= most) {
        return NULL;
    }
    if (display->n_events == most) {
        free(display->events[--display->n_events].text.data);
    }
    for (uint32_t i = display->n_events++; i > at; i--) {
        display->events[i] = display->events[i - 1];
        display->numbers[i] = display->numbers[i - 1];
    }
    display->numbers[at] = number;
    display->events[at] = (page_t){0};
    return &display->events[at];
}

void display_free(display_t *display)
{
    free(display->sensors.text.data);
    for (uint32_t i = 0; i < display->n_events; i++) {
        free(display->events[i].text.data);
    }
}

static double tame(double value)
{
    return sg_abs(value) < 1e9 ? value : 0;
}

/* In whole hundredths of a mm, which are quick to print. A list's items each
 * end with a comma, as JavaScript allows. */
static void add_point(page_t *page, vec_t at)
{
    page_add(page, "%lld,%lld,%lld,", (long long)tame(100 * at.x),
             (long long)tame(100 * at.y), (long long)tame(100 * at.z));
}

static vec_t on_sensor(const sg_sensor_t *sensor, float local0, float local1)
{
    return vec_along(
        vec_along(VEC_OF(sensor->centre), (double)local0, VEC_OF(sensor->u)),
        (double)local1, VEC_OF(sensor->v));
}

static void outline_mask(page_t *page, const sg_detector_surface_t *surface,
                         const sg_detector_mask_t *mask)
{
    const shape_t *shape = shape_numbered(surface->shape);
    const int pieces = shape->form == FORM_LINE ? 1
                       : shape->round           ? 48
                       : shape->curved          ? 4
                                                : 1;
    page_add(page, "[");
    for (int i = 0; i < 2 * (pieces + 1); i++) {
        const int step = i > pieces ? 2 * pieces + 1 - i : i;
        add_point(page,
                  mask_point(surface, mask, i > pieces, (double)step / pieces));
    }
    page_add(page, "],");
}

/* Without the shapes, each sensor is the rectangle of its channels. */
static void outline_channels(page_t *page, const sg_modules_t *modules,
                             const sg_sensor_t *sensor)
{
    const sg_readout_axis_t *axes = sensor->axes;
    const float *u = sg_edges(modules) + axes[0].first_edge;
    const float *v = sg_edges(modules) + axes[1].first_edge;
    page_add(page, "[");
    for (int i = 0; i < 4; i++) {
        add_point(page, on_sensor(sensor, u[i < 2 ? 0 : axes[0].bins],
                                  v[i % 3 ? axes[1].bins : 0]));
    }
    page_add(page, "],");
}

static void add_sensors(page_t *page, const event_t *event)
{
    const sg_detector_t *detector = event->detector;
    const uint32_t count =
        detector ? detector->n_surfaces : event->modules->n_sensors;
    page_add(page, "[");
    for (uint32_t i = 0; i < count; i += sg_pieces(count, SHOWN_SENSORS)) {
        const sg_detector_surface_t *surface =
            detector ? sg_detector_surfaces(detector) + i : NULL;
        if (surface && surface->type == SG_SURFACE_SENSITIVE) {
            outline_mask(page, surface, surface_masks(detector, surface));
        } else if (!surface && sg_sensors(event->modules)[i].placed) {
            outline_channels(page, event->modules,
                             sg_sensors(event->modules) + i);
        }
    }
    page_add(page, "]");
}

static void add_hit(page_t *page, const event_t *event, uint32_t i)
{
    const sg_measurements_const_t *m = &event->measurements;
    const sg_sensor_t *sensor = placed_sensor(event, m->geometry_id[i]);
    if (sensor) {
        add_point(page, on_sensor(sensor, m->local0[i], m->local1[i]));
    }
}

static void add_track(page_t *page, const event_t *event, uint32_t i)
{
    const sg_tracks_and_line_const_t *t = &event->tracks;
    const float values[] = {t->d0[i],    t->z0[i],  t->phi[i],
                            t->theta[i], t->qop[i], t->chi2[i]};
    page_add(page, "[%u,%d,%u,%u,%d,", i, event->is_fake[i],
             t->n_measurements[i], t->n_holes[i], t->ndf[i]);
    for (uint32_t k = 0; k < SG_COUNT(values); k++) {
        page_add(page, "%g,", tame((double)values[k]));
    }
    page_add(page, "[");
    if (t->status[i] == SG_FIT_DONE) {
        vec_t at = vec_polar((double)t->d0[i], (double)t->phi[i] + SG_PI / 2,
                             (double)t->z0[i]);
        at.x += event->beam.position[0];
        at.y += event->beam.position[1];
        add_point(page, at);
    }
    for (uint32_t k = 0; k < t->n_measurements[i]; k++) {
        add_hit(page, event, event->states.measurement[t->first_state[i] + k]);
    }
    page_add(page, "]],\n");
}

static void add_count(page_t *page, const char *what, uint32_t count,
                      uint32_t shown)
{
    page_add(page, ", %u %s", count, what);
    if (count > shown) {
        page_add(page, " (one in %u shown)", sg_pieces(count, shown));
    }
}

void display_event(display_t *display, const event_t *event)
{
    page_t *const page =
        display_admit(display, event->number, event->settings->display_events);
    if (!page) {
        return;
    }
    if (!display->sensors.text.bytes) {
        add_sensors(&display->sensors, event);
    }
    const uint32_t hits = ROWS_OF(event->measurements);
    const uint32_t tracks = ROWS_OF(event->tracks);
    page_add(page, "{title:\"Event %" PRIu64, event->number);
    add_count(page, "hits", hits, SHOWN_HITS);
    add_count(page, "tracks", tracks, SHOWN_TRACKS);
    page_add(page, "\",bz:%g,hits:[", event->bz);
    for (uint32_t i = 0; i < hits; i += sg_pieces(hits, SHOWN_HITS)) {
        add_hit(page, event, i);
    }
    page_add(page, "],\ntracks:[");
    for (uint32_t i = 0; i < tracks; i += sg_pieces(tracks, SHOWN_TRACKS)) {
        if (event->tracks.status[i] <= SG_FIT_NO_PERIGEE) {
            add_track(page, event, i);
        }
    }
    page_add(page, "]},\n");
}
