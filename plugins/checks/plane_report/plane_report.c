/* The `plane_report` sink: its ports, its summary and its files. */
#include "figures.h"

#include <sagitta/ranks.h>
#include <sagitta/state.h>
#include <sagitta/text/json.h>

typedef struct {
    const char *title;
} settings_t;

static const sg_param_t params[] = {
    SG_TEXT(settings_t, title, "Tracks through the planes", "of the page")};

SG_PORT_TABLE(ports, PORTS)

SG_PLAIN_CREATE(create, figures_t)

static void destroy(void *self)
{
    figures_free(self);
    free(self);
}

static sg_status_t write_event(void *self, sg_batch_t *batch, sg_error_t *error)
{
    figures_t *figures = self;
    const event_t event = {.planes = batch->conditions[PORT_planes]->host,
                           .modules = batch->conditions[PORT_modules]->host,
                           .id = batch->events[0],
                           SG_BIND(PORTS)};
    SG_TRY(hit_maps_add(&figures->hits, event.planes,
                        batch->tables[PORT_measurements], error));
    if (!figures->n_tracks && event.planes->n_planes) {
        const model_t m = model_of(batch->conditions[PORT_planes],
                                   batch->conditions[PORT_field],
                                   sg_beam_of(batch, PORT_beam));
        figures->assumes_momentum =
            !m.has_momentum && !m.has_collisions && !m.field;
    }
    return figures_add(figures, &event, error);
}

static void put_plane(json_object *to, const plane_hits_t *hits,
                      const plane_figures_t *own)
{
    sg_json_count(to, "plane", hits->plane.number);
    sg_json_number(to, "z", (double)hits->plane.frame.centre[2]);
    sg_json_flag(to, "under_test", hits->plane.is_under_test);
    sg_json_count(to, "hits", hits->n_hits);
    sg_json_count(to, "hits_on_tracks", own->n_on_tracks);
    json_object *efficiency = sg_json_map(to, "efficiency");
    sg_json_count(efficiency, "passed", own->efficiency.passed);
    sg_json_count(efficiency, "total", own->efficiency.total);
    if (own->efficiency.total) {
        sg_json_number(efficiency, "value", ratio_value(own->efficiency));
        sg_json_number(efficiency, "error", ratio_error(own->efficiency));
    }
    for (int i = 0; i < 2; i++) {
        if (own->matched.n_seen && plane_measures(&hits->plane, i)) {
            json_object *residual =
                sg_json_map(to, i ? "residual1" : "residual0");
            sg_json_count(residual, "count", own->matched.n_seen);
            sg_json_number(residual, "mean", own->residuals[i].mean);
            sg_json_number(residual, "median", own->residuals[i].median);
            sg_json_number(residual, "core", own->residuals[i].core);
        }
    }
}

/* In full bins; x runs fastest. */
static void put_map(json_object *plane, const char *key,
                    const efficiency_map_t *map)
{
    json_object *to = sg_json_map(plane, key);
    for (int i = 0; i < 2; i++) {
        const bins_t bins = i ? map->total.y : map->total.x;
        json_object *axis = sg_json_map(to, i ? "local1" : "local0");
        const double scale = strcmp(key, "in_pixel") == 0 ? 1e-3 : 1;
        sg_json_number(axis, "low", scale * bins.low);
        sg_json_number(axis, "high", scale * bins.high);
        sg_json_count(axis, "bins", bins.count);
        json_object *list = sg_json_list(to, i ? "total" : "passed");
        const double *values = (i ? map->total : map->passed).values;
        for (uint32_t k = 0; k < map->total.x.count * map->total.y.count; k++) {
            sg_json_push(list, json_object_new_int64((int64_t)values[k]));
        }
    }
}

static sg_status_t write_json(const figures_t *figures, sg_error_t *error)
{
    const sg_host_t *host = figures->setup->host;
    json_object *root = json_object_new_object();
    sg_json_count(root, "events", figures->hits.n_events);
    sg_json_count(root, "tracks", figures->n_tracks);
    sg_json_count(root, "tracks_on_all_planes", figures->n_on_all_planes);
    sg_json_count(root, "events_with_tracks", figures->n_events_with_tracks);
    if (figures->n_tracks) {
        sg_json_number(root, "median_chi2_per_ndf",
                       figures->of_tracks[CHI2].median);
    }
    json_object *reasons = sg_json_list(root, "why");
    for (uint32_t i = 0; i < figures->n_reasons; i++) {
        sg_json_push(reasons, json_object_new_string(figures->reasons[i]));
    }
    json_object *planes = sg_json_list(root, "planes");
    for (uint32_t i = 0; i < figures->hits.n_planes; i++) {
        const plane_figures_t *own = &figures->planes[i];
        json_object *plane = sg_json_entry(planes);
        put_plane(plane, &figures->hits.planes[i], own);
        if (own->in_pixel.total.values) {
            put_map(plane, "over_sensor", &own->over_sensor);
            put_map(plane, "in_pixel", &own->in_pixel);
        }
    }
    sg_buffer_t text = {0};
    sg_status_t status = sg_json_lines(root, &text, error);
    if (status == SG_OK) {
        status =
            host->write_file(host, "planes.json", text.data, text.bytes, error);
    }
    free(text.data);
    return status;
}

static void summarise(const figures_t *figures)
{
    const sg_host_t *host = figures->setup->host;
    char key[64];
    host->report_number(host, "tracks", (double)figures->n_tracks);
    host->report_number(host, "tracks_on_all_planes",
                        (double)figures->n_on_all_planes);
    for (uint32_t i = 0; i < figures->hits.n_planes; i++) {
        const sg_plane_t *plane = &figures->hits.planes[i].plane;
        const ratio_t ratio = figures->planes[i].efficiency;
        for (int k = 0; k < 2 && plane->is_under_test && ratio.total; k++) {
            (void)sprintf(key, "plane_%u_efficiency%s", plane->number,
                          k ? "_error" : "");
            host->report_number(host, key,
                                k ? ratio_error(ratio) : ratio_value(ratio));
        }
    }
    if (figures->assumes_momentum) {
        (void)snprintf(key, sizeof key,
                       "%g GeV; for right errors, set beam.momentum",
                       SG_ASSUMED_MOMENTUM);
        host->report_text(host, "assumed_momentum", key);
    }
    for (uint32_t i = 0; i < figures->n_reasons; i++) {
        (void)sprintf(key, i ? "why_%u" : "why", i + 1);
        host->report_text(host, key, figures->reasons[i]);
    }
    report_tell(host, "planes.html");
}

static sg_status_t finish(void *self, sg_error_t *error)
{
    figures_t *figures = self;
    const settings_t *settings = figures->setup->settings;
    page_t page = {0};
    SG_TRY(figures_close(figures, error));
    find_reasons(figures);
    SG_TRY(write_json(figures, error));
    figures_as_html(figures, settings->title, &page);
    SG_TRY(report_write(&page, figures->setup->host, "planes.html", error));
    summarise(figures);
    return SG_OK;
}

static const void *extension(const char *name)
{
    static const sg_totals_t totals = {sizeof totals,
                                       "tracks|tracks_on_all_planes", NULL};
    return strcmp(name, SG_TOTALS) == 0 ? &totals : NULL;
}

SG_MODULE(.kind = SG_KIND_SINK, .name = "plane_report",
          .help = "Reports on a stack of planes: hits, tracks, residuals and "
                  "efficiency.",
          SG_VTABLE(.create = create, .destroy = destroy, .write = write_event,
                    .finish = finish, .extension = extension),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
