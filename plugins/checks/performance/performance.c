/* The `performance` sink: its ports and parameters, and its files. */
#include "event.h"

#include "drawing/report.h"
#include "sensors/by_volume.h"

#include <sagitta/extensions.h>
#include <sagitta/physics/field.h>

#define S settings_t
static const sg_param_t params[] = {
    SG_TEXT(S, title, "Tracking performance", "of the page"),
    SG_TEXT(S, name, "performance", "the files are NAME.json and NAME.html"),
    SG_REAL(S, min_pt, "0.5", "GeV", 0, SG_ANY, "a selected particle has more"),
    SG_REAL(S, max_eta, "2.5", "", 0, SG_ANY, "and less |eta|"),
    SG_REAL(S, max_vertex_r, "1", "mm", 0, SG_ANY,
            "its vertex is nearer to the beam line"),
    SG_REAL(S, max_vertex_z, "500", "mm", 0, SG_ANY,
            "and nearer in z to the middle of the beam"),
    SG_INT(S, min_hits, "3", 1, 1e6, "it has at least these labelled hits"),
    SG_INT(S, min_layers, "3", 0, 1e6, "on at least these layers"),
    SG_INTS(S, layer_volumes, 0, SG_UNSET, 0, 255,
            "the volumes whose layers count for min_layers; all if none"),
    SG_INTS(S, volumes, 0, SG_UNSET, 0, 255,
            "judge by the hits in these volumes alone; all if none"),
    SG_REAL(S, purity, "0.5", "", 0, 0.999,
            "a seed or track is a fake unless one particle made more than this "
            "share of its labelled hits"),
    SG_REAL(S, completeness, "0.5", "", 0, 0.999,
            "a track matches that particle if it has more than this share of "
            "the particle's hits"),
    SG_INT(S, min_track_hits, "3", 1, 1e6,
           "the fake rate is of tracks with at least these labelled hits"),
    SG_REAL(S, vertex_window, "0.1", "mm", 0, SG_ANY,
            "a vertex may match a collision that is this near in z"),
    SG_INT(S, display_event, "0", 0, 1e18,
           "the page shows events from this number on"),
    SG_INT(S, display_events, "5", 0, MOST_SHOWN, "and this many of them"),
};

SG_PORT_TABLE(ports, PORTS)

#define LONGEST_NAME 200
#define FEW 5 /* fewer tracks or seeds may be of an event of noise alone */

static sg_status_t check(const void *settings, sg_error_t *error)
{
    const char *name = ((const settings_t *)settings)->name;
    if (!name || !*name || *name == '.' || strpbrk(name, "/\t\n") ||
        strlen(name) > LONGEST_NAME) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "name: expected 1 to %d bytes with no folder or leading "
                       "dot",
                       LONGEST_NAME);
    }
    return SG_OK;
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    static const int needs[][2] = {{PORT_truth, PORT_ids},
                                   {PORT_seeds, PORT_points},
                                   {PORT_tracks, PORT_states}};
    const bool *connected = setup->connected;
    for (uint32_t i = 0; i < SG_COUNT(needs); i++) {
        if (connected[needs[i][0]] && !connected[needs[i][1]]) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "'%s' is of no use without '%s', which no step "
                           "produces",
                           ports[needs[i][0]].name, ports[needs[i][1]].name);
        }
    }
    figures_t *const figures = *self = calloc(1, sizeof *figures);
    if (!figures) {
        return SG_NO_MEMORY(error);
    }
    figures->settings = setup->settings;
    figures->host = setup->host;
    figures->findings[SEEDS].name = "seeds";
    figures->findings[SEEDS].present = connected[PORT_seeds];
    figures->findings[TRACKS].name = "tracks";
    figures->findings[TRACKS].present = connected[PORT_tracks];
    figures->vertices.present = connected[PORT_vertices];
    figures->vertices.has_v0s = connected[PORT_v0s];
    return SG_OK;
}

static void destroy(void *self)
{
    figures_t *const figures = self;
    for (int i = 0; i < N_SPREADS; i++) {
        free(spread_at(figures, i)->sample.data);
    }
    display_free(&figures->display);
    free(figures);
}

static sg_status_t check_volumes(const figures_t *figures,
                                 const sg_modules_t *detector,
                                 sg_error_t *error)
{
    if (!detector || detector->has_patterns) {
        return SG_OK;
    }
    sg_volume_set_t set = {{0}};
    for (uint32_t i = 0; i < detector->n_sensors; i++) {
        set.has[sg_volume_of(sg_sensors(detector)[i].key)] = true;
    }
    SG_TRY(sg_check_volumes(figures->host, "modules.path", "volumes",
                            figures->settings->volumes, &set, error));
    return sg_check_volumes(figures->host, "modules.path", "layer_volumes",
                            figures->settings->layer_volumes, &set, error);
}

static sg_status_t check_truth_of_all(const figures_t *figures,
                                      sg_error_t *error)
{
    return figures->n_with_truth && figures->n_unjudged
               ? SG_FAIL(error, SG_ERROR_INPUT,
                         "found truth for %" PRIu64 " events and none for "
                         "%" PRIu64 ", the first being event %" PRIu64
                         "; expected truth for all events or for none",
                         figures->n_with_truth, figures->n_unjudged,
                         figures->first_unjudged)
               : SG_OK;
}

static sg_status_t add_event(figures_t *figures, event_t *event,
                             sg_error_t *error)
{
    SG_TRY(figures->n_events ? SG_OK
                             : check_volumes(figures, event->modules, error));
    SG_TRY(open_event(event, error));
    figures->n_events++;
    figures->n_measurements += ROWS_OF(event->measurements);
    figures->findings[SEEDS].count += ROWS_OF(event->seeds);
    figures->findings[TRACKS].count += ROWS_OF(event->tracks);
    for (uint32_t i = 0; i < ROWS_OF(event->tracks); i++) {
        figures->n_failed_fits += event->tracks.status[i] > SG_FIT_NO_PERIGEE;
    }
    if (event->truth.complete &&
        (event->truth.complete[0] || ROWS_OF(event->truth))) {
        SG_TRY(count_event(figures, event, error));
    } else if (ROWS_OF(event->tracks) + ROWS_OF(event->seeds) >= FEW &&
               !figures->n_unjudged++) {
        figures->first_unjudged = event->number;
    }
    SG_TRY(check_truth_of_all(figures, error));
    SG_TRY(count_vertices(&figures->vertices, event, error));
    SG_TRY(count_v0s(&figures->vertices, event, error));
    if (event->detector && !figures->material.is_known) {
        SG_TRY(scan_material(&figures->material, event, error));
    }
    if (event->modules &&
        event->number >= (uint64_t)figures->settings->display_event) {
        display_event(&figures->display, event);
    }
    return SG_OK;
}

static sg_status_t write_event(void *self, sg_batch_t *batch, sg_error_t *error)
{
    figures_t *const figures = self;
    const sg_conditions_t *modules = batch->conditions[PORT_modules];
    const sg_conditions_t *field = batch->conditions[PORT_field];
    const sg_conditions_t *detector = batch->conditions[PORT_detector];
    event_t event = {
        .detector = detector ? detector->host : NULL,
        .settings = figures->settings,
        .number = batch->events[0].event,
        .modules = modules ? modules->host : NULL,
        .bz = field ? ((const sg_bfield_t *)field->host)->constant[2] : 0,
        .beam = sg_beam_of(batch, PORT_beam),
        SG_BIND(PORTS)};
    if (event.tracks.beam_x && event.tracks.beam_y) {
        event.beam.position[0] = (double)event.tracks.beam_x[0];
        event.beam.position[1] = (double)event.tracks.beam_y[0];
    }
    const sg_status_t status = add_event(figures, &event, error);
    close_event(&event);
    return status;
}

static void report_ratio(const sg_host_t *host, const char *subject,
                         const char *name, ratio_t ratio)
{
    char key[64];
    (void)snprintf(key, sizeof key, "%s_%s", subject, name);
    if (ratio.total) {
        host->report_number(host, key, ratio_value(ratio));
    }
}

static void summarise(const figures_t *figures, const char *page)
{
    const sg_host_t *host = figures->host;
    const finding_t *findings = figures->findings;
    host->report_number(host, "selected_particles",
                        (double)figures->n_selected);
    if (findings[SEEDS].present) {
        report_ratio(host, "seed", "efficiency",
                     findings[SEEDS].rates[EFFICIENCY].all);
    }
    for (int i = 0; i < N_RATES && findings[TRACKS].present; i++) {
        report_ratio(host, "track", rate_names[i],
                     findings[TRACKS].rates[i].all);
    }
    for (int i = 0; i < N_CLASSES; i++) {
        report_ratio(host, "efficiency", class_names[i],
                     findings[TRACKS].classes[i].efficiency.all);
    }
    report_ratio(host, "second_track", "rate",
                 findings[TRACKS].classes[ALL].second);
    if (figures->n_scored) {
        host->report_number(host, "trackml_score",
                            figures->score / (double)figures->n_scored);
    }
    summarise_vertices(&figures->vertices, host);
    report_tell(host, page);
}

static sg_status_t finish(void *self, sg_error_t *error)
{
    figures_t *const figures = self;
    const sg_host_t *host = figures->host;
    char name[LONGEST_NAME + 8], *json = NULL;
    sort_samples(figures);
    SG_TRY(figures_as_json(figures, &json, error));
    (void)snprintf(name, sizeof name, "%s.json", figures->settings->name);
    sg_status_t status =
        host->write_file(host, name, json, strlen(json), error);
    free(json);
    SG_TRY(status);
    page_t page = {0};
    figures_as_html(figures, &page);
    (void)snprintf(name, sizeof name, "%s.html", figures->settings->name);
    status = report_write(&page, host, name, error);
    if (status == SG_OK) {
        summarise(figures, name);
    }
    return status;
}

static sg_status_t merge(void *self, const sg_part_t *parts, uint32_t n_ranks,
                         sg_error_t *error)
{
    const figures_t *own = self;
    figures_t *const all = calloc(1, sizeof *all);
    if (!all) {
        return SG_NO_MEMORY(error);
    }
    all->settings = own->settings;
    all->host = own->host;
    for (int i = 0; i < N_FINDINGS; i++) {
        all->findings[i].name = own->findings[i].name;
        all->findings[i].present = own->findings[i].present;
    }
    sg_status_t status = SG_OK;
    for (uint32_t i = 0; status == SG_OK && i < n_ranks; i++) {
        status = figures_add(all, parts[i], error);
    }
    status = status == SG_OK ? finish(all, error) : status;
    destroy(all);
    return status;
}

static const void *extension(const char *name)
{
    static const sg_merging_t merging = {sizeof merging, figures_save, merge};
    return strcmp(name, SG_MERGING) == 0 ? &merging : NULL;
}

SG_MODULE(.kind = SG_KIND_SINK, .name = "performance",
          .help = "Judges seeds, tracks and vertices against the truth, and "
                  "writes the figures as JSON and as a page of plots.",
          SG_VTABLE(.check = check, .create = create, .finish = finish,
                    .destroy = destroy, .extension = extension,
                    .write = write_event),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
