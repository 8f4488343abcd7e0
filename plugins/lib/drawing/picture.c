#include "picture.h"

#include "chart.h"

#include <inttypes.h>

#define LONG_SIDE 1100.0 /* pixels */
#define TRACK_COLOUR "#1a9850"
#define MARK_COLOUR "#d7191c"

static const char *const colours[] = {[SG_SURFACE_PORTAL] = "#999999",
                                      [SG_SURFACE_SENSITIVE] = "#2166ac",
                                      [SG_SURFACE_PASSIVE] = "#e08214"};

typedef struct {
    const picture_t *picture;
    const extent_t *extents; /* by surface */
    extent_t window;
    bool rz;
    chart_t chart;
} view_t;

typedef struct {
    page_t *page;
    pixel_t at;
    bool down;
} pen_t;

static pixel_t project(const view_t *view, vec_t position)
{
    return view->rz ? chart_pixel(&view->chart, position.z, vec_rho(position))
                    : chart_pixel(&view->chart, position.x, position.y);
}

static void draw_to(const view_t *view, pen_t *pen, vec_t position)
{
    const pixel_t to = project(view, position);
    if (!pen->down) { /* the h0 leaves a dot if the pen never moves */
        page_add(pen->page, "M%g %gh0", to.x, to.y);
    } else if (to.x != pen->at.x || to.y != pen->at.y) {
        page_add(pen->page, "L%g %g", to.x, to.y);
    }
    pen->at = to;
    pen->down = true;
}

static void trace_round(const view_t *view,
                        const sg_detector_surface_t *surface,
                        const sg_detector_mask_t *mask, page_t *page)
{
    const bool line = surface_form(surface) == FORM_LINE;
    const int pieces = line ? 16 : 128;
    for (int end = 0; end < 2; end++) {
        pen_t pen = {.page = page};
        for (int i = 0; i <= pieces; i++) {
            draw_to(view, &pen,
                    mask_point(surface, mask, end, (double)i / pieces));
        }
    }
    for (int i = 0; i < 4 && (view->rz || surface->shape != SG_SHAPE_RING);
         i++) {
        pen_t pen = {.page = page};
        for (int j = 0; j <= 4; j++) {
            draw_to(view, &pen, mask_point(surface, mask, j / 4.0, i / 4.0));
        }
    }
}

/* Around the unit square. A straight edge is curved in r-z. */
static void trace_open(const view_t *view, const sg_detector_surface_t *surface,
                       const sg_detector_mask_t *mask, page_t *page)
{
    const int pieces = shape_numbered(surface->shape)->curved ? 16
                       : view->rz                             ? 4
                                                              : 1;
    pen_t pen = {.page = page};
    for (int i = 0; i <= 4 * pieces; i++) {
        const double along = (double)i / pieces;
        const double a = greater(0, lesser(lesser(along, 3 - along), 1));
        const double b = greater(0, lesser(lesser(along - 1, 4 - along), 1));
        draw_to(view, &pen, mask_point(surface, mask, a, b));
    }
}

static void trace_surface(const view_t *view, uint32_t index, page_t *page)
{
    const sg_detector_t *detector = view->picture->detector;
    const sg_detector_surface_t *surface =
        &sg_detector_surfaces(detector)[index];
    for (uint32_t i = 0; i < surface->n_masks; i++) {
        const sg_detector_mask_t *mask = &surface_masks(detector, surface)[i];
        if (shape_is_valid(surface->shape, mask->bounds)) {
            page_add(page, "<path d=\"");
            (shape_numbered(surface->shape)->round ? trace_round : trace_open)(
                view, surface, mask, page);
            page_add(page, "\"/>\n");
        }
    }
}

static int by_line(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Most outlines fall on others in a projection, so each is added once. Frees
 * `lines`. */
static void add_distinct(page_t *page, page_t *lines)
{
    sg_buffer_t list = {0};
    sg_error_t error;
    char *text = lines->text.data, *const end =
                                       text ? text + lines->text.bytes : NULL;
    page->failed |= lines->failed;
    for (; !page->failed && text != end; text += strlen(text) + 1) {
        *strchr(text, '\n') = 0;
        page->failed =
            sg_buffer_add(&list, &text, sizeof text, &error) != SG_OK;
    }
    char **sorted = SG_BUFFER_ITEMS(list, char *);
    const size_t count = page->failed ? 0 : SG_BUFFER_COUNT(list, char *);
    if (count) {
        qsort(sorted, count, sizeof *sorted, by_line);
    }
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || strcmp(sorted[i - 1], sorted[i]) != 0) {
            page->failed |= sg_buffer_add(&page->text, sorted[i],
                                          strlen(sorted[i]), &error) != SG_OK;
            page_add(page, "\n");
        }
    }
    free(list.data);
    free(lines->text.data);
}

/* Planes that face the viewer are drawn faintly, or they would hide the rest.
 */
static void draw_surfaces(view_t *view, uint32_t type, bool facing)
{
    const sg_detector_t *detector = view->picture->detector;
    page_t lines = {0};
    for (uint32_t i = 0; i < detector->n_surfaces; i++) {
        const sg_detector_surface_t *surface =
            &sg_detector_surfaces(detector)[i];
        const extent_t *extent = &view->extents[i];
        const bool faces = !view->rz && detector->n_surfaces > 100 &&
                           surface_form(surface) == FORM_PLANE &&
                           sg_abs(surface->placement.w[2]) > 0.7;
        if (surface->type == type && faces == facing &&
            extent->z_max >= view->window.z_min &&
            extent->z_min <= view->window.z_max) {
            trace_surface(view, i, &lines);
        }
    }
    page_add(&view->chart.page,
             "<g stroke=\"%s\" stroke-width=\"%g\" opacity=\"%g\">\n",
             colours[type], type == SG_SURFACE_PORTAL || facing ? 0.6 : 1.2,
             facing ? 0.2 : 1.0);
    add_distinct(&view->chart.page, &lines);
    page_add(&view->chart.page, "</g>\n");
}

/* The cubic that has the positions and directions of two points. */
static void draw_between(const view_t *view, pen_t *pen, const point_t *a,
                         const point_t *b)
{
    const double length = b->path - a->path;
    const vec_t chord = vec_sub(b->position, a->position);
    for (int i = 1; i <= 12; i++) {
        const double t = i / 12.0;
        vec_t position = vec_along(a->position, t * t * (3 - 2 * t), chord);
        position =
            vec_along(position, length * t * (1 - t) * (1 - t), a->direction);
        position = vec_along(position, -length * t * t * (1 - t), b->direction);
        draw_to(view, pen, position);
    }
}

static void draw_track(view_t *view, const waypoint_t *points, size_t count)
{
    const sg_detector_surface_t *surfaces =
        sg_detector_surfaces(view->picture->detector);
    page_t *page = &view->chart.page;
    pen_t pen = {.page = page};
    page_add(page,
             "<g class=\"track\"><title>track %" PRIu64 "</title>"
             "<path stroke=\"" TRACK_COLOUR "\" d=\"",
             points->track_id);
    draw_to(view, &pen, points->point.position);
    for (size_t i = 1; i < count; i++) {
        draw_between(view, &pen, &points[i - 1].point, &points[i].point);
    }
    page_add(page, "\"/>\n");
    for (size_t i = 0; i < count; i++) {
        if (points[i].surface != SG_NONE) {
            const pixel_t at = project(view, points[i].point.position);
            const uint32_t type = surfaces[points[i].surface].type;
            page_add(page,
                     "<circle cx=\"%g\" cy=\"%g\" r=\"%g\" fill=\"%s\">"
                     "<title>track %" PRIu64 ", surface %u</title></circle>\n",
                     at.x, at.y, type == SG_SURFACE_PORTAL ? 1.5 : 2.5,
                     type == SG_SURFACE_SENSITIVE ? "black" : colours[type],
                     points->track_id, points[i].surface);
        }
    }
    page_add(page, "</g>\n");
}

static void draw_tracks(view_t *view)
{
    const waypoint_t *points =
        SG_BUFFER_ITEMS(view->picture->waypoints, waypoint_t);
    const size_t count = SG_BUFFER_COUNT(view->picture->waypoints, waypoint_t);
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || points[end].first) {
            draw_track(view, points + first, end - first);
            first = end;
        }
    }
}

static void draw_marks(view_t *view)
{
    const mark_t *marks = SG_BUFFER_ITEMS(view->picture->marks, mark_t);
    page_t lines = {0};
    for (size_t i = 0; i < SG_BUFFER_COUNT(view->picture->marks, mark_t); i++) {
        if (marks[i].surface != SG_NONE) {
            trace_surface(view, marks[i].surface, &lines);
        }
        if (marks[i].has_position) {
            const pixel_t at = project(view, marks[i].position);
            page_add(&lines, "<circle cx=\"%g\" cy=\"%g\" r=\"6\"/>\n", at.x,
                     at.y);
        }
    }
    page_add(&view->chart.page,
             "<g stroke=\"" MARK_COLOUR "\" stroke-width=\"2\">\n");
    add_distinct(&view->chart.page, &lines);
    page_add(&view->chart.page, "</g>\n");
}

/* r and z have one scale, unless that makes the picture a thin strip. */
static void set_axes(view_t *view)
{
    const extent_t *w = &view->window;
    if (view->rz) {
        const double ratio = w->r_max / (w->z_max - w->z_min);
        view->chart.x =
            (chart_axis_t){"z [mm]", w->z_min, w->z_max, LONG_SIDE, false};
        view->chart.y = (chart_axis_t){
            "r [mm]", 0, w->r_max,
            LONG_SIDE * greater(0.35, lesser(ratio, 0.8)), false};
    } else {
        view->chart.x = (chart_axis_t){"x [mm]", -w->r_max, w->r_max,
                                       0.8 * LONG_SIDE, false};
        view->chart.y = (chart_axis_t){"y [mm]", -w->r_max, w->r_max,
                                       0.8 * LONG_SIDE, false};
    }
}

static sg_status_t write_view(view_t view, const sg_batch_t *batch,
                              const char *name, sg_error_t *error)
{
    static const uint32_t types[] = {SG_SURFACE_PORTAL, SG_SURFACE_PASSIVE,
                                     SG_SURFACE_SENSITIVE};
    const picture_t *picture = view.picture;
    set_axes(&view);
    chart_open(&view.chart, view.rz ? "r-z" : "x-y",
               sg_detector_name(picture->detector));
    for (uint32_t i = 0; i < 6; i++) {
        draw_surfaces(&view, types[i % 3], i < 3);
    }
    draw_tracks(&view);
    draw_marks(&view);
    chart_close(&view.chart);
    chart_legend(&view.chart, colours[SG_SURFACE_SENSITIVE], "sensitive");
    chart_legend(&view.chart, colours[SG_SURFACE_PASSIVE], "passive");
    chart_legend(&view.chart, colours[SG_SURFACE_PORTAL], "portal");
    if (picture->waypoints.bytes) {
        chart_legend(&view.chart, TRACK_COLOUR,
                     "track, with a dot at each crossing");
    }
    if (picture->marks.bytes) {
        chart_legend(&view.chart, MARK_COLOUR, "finding");
    }
    char file[96];
    (void)snprintf(file, sizeof file, "%.64s-%s.svg", name,
                   view.rz ? "rz" : "xy");
    return chart_write(&view.chart, batch, file, error);
}

static extent_t window_of(const picture_t *picture, const extent_t *extents)
{
    extent_t all = {.r_max = 1e-3, .z_min = SG_ANY, .z_max = -SG_ANY};
    for (uint32_t i = 0; i < picture->detector->n_surfaces; i++) {
        if (extents[i].r_max < 1e9 &&
            extents[i].z_max - extents[i].z_min < 1e9) {
            extent_join(&all, &extents[i]); /* but not a mask without limits */
        }
    }
    if (!(all.z_min <= all.z_max)) {
        all.z_min = all.z_max = 0;
    }
    const double border = 0.02 * (all.z_max - all.z_min) + 1e-3;
    const bool chosen = picture->z_range.count > 0;
    all.z_min = chosen ? picture->z_range.items[0] : all.z_min - border;
    all.z_max = chosen ? picture->z_range.items[1] : all.z_max + border;
    all.r_max = picture->r_max > 0 ? picture->r_max : 1.04 * all.r_max;
    return all;
}

sg_status_t picture_write(const picture_t *picture, const sg_batch_t *batch,
                          const char *name, sg_error_t *error)
{
    const sg_detector_t *detector = picture->detector;
    extent_t *extents = calloc(detector->n_surfaces, sizeof *extents);
    SG_GOT(extents);
    for (uint32_t i = 0; i < detector->n_surfaces; i++) {
        extents[i] =
            surface_extent(detector, &sg_detector_surfaces(detector)[i]);
    }
    view_t view = {.picture = picture,
                   .extents = extents,
                   .window = window_of(picture, extents)};
    sg_status_t status = write_view(view, batch, name, error);
    if (status == SG_OK) {
        view.rz = true;
        status = write_view(view, batch, name, error);
    }
    free(extents);
    return status;
}

void picture_free(picture_t *picture)
{
    free(picture->waypoints.data);
    free(picture->marks.data);
}
