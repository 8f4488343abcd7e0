/* The `performance` sink: its ports and parameters, and its files. */
#include "event.h"

#include <sagitta/extensions.h>
#include <sagitta/physics/field.h>

#define S settings_t
static const sg_param_t params[] = {
    SG_TEXT(S, title, "Tracking performance", "of the page"),
    SG_TEXT(S, name, "performance", "the files are NAME.json and NAME.html"),
    SG_REAL(S, min_pt, "0.5", "GeV", 0, SG_ANY, "a selected particle has more"),
    SG_REAL(S, max_eta, "2.5", "", 0, SG_ANY, "and less |eta|"),
    SG_REAL(S, max_vertex_r, "1", "mm", 0, SG_ANY,
            "its vertex is nearer to the z axis"),
    SG_REAL(S, max_vertex_z, "500", "mm", 0, SG_ANY, "and has less |z|"),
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
    SG_INT(S, display_event, "0", 0, 1e18,
           "the page shows the first event with this number or a higher one"),
};

enum {
    IN_MEASUREMENTS,
    IN_IDS,
    IN_PARTICLES,
    IN_TRUTH,
    IN_POINTS,
    IN_SEEDS,
    IN_PARAMS,
    IN_TRACKS,
    IN_STATES,
    IN_MODULES,
    IN_FIELD
};

#define MAYBE (SG_INPUT | SG_OPTIONAL)
static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "measurements", sg_measurements_schema,
            "what seeds and tracks are made of"),
    SG_PORT(MAYBE, "hit_ids", sg_hit_ids_schema, "the hit of each measurement"),
    SG_PORT(MAYBE, "particles", sg_particles_schema, "the true particles"),
    SG_PORT(MAYBE, "truth", sg_truth_schema, "the particle of each hit"),
    SG_PORT(MAYBE, "spacepoints", performance_points_schema,
            "those of the seeds"),
    SG_PORT(MAYBE, "seeds", sg_seeds_schema, "to be judged"),
    SG_PORT(MAYBE, "params", performance_params_schema,
            "to bin the seeds' fake rate"),
    SG_PORT(MAYBE, "tracks", sg_fitted_tracks_schema, "to be judged"),
    SG_PORT(MAYBE, "track_states", sg_track_states_schema,
            "their measurements"),
    SG_MODULES_PORT(MAYBE),
    SG_BFIELD_PORT(MAYBE),
};

#define LONGEST_NAME 200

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
    static const int needs[][2] = {
        {IN_TRUTH, IN_IDS}, {IN_SEEDS, IN_POINTS}, {IN_TRACKS, IN_STATES}};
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
    figures->findings[SEEDS].present = connected[IN_SEEDS];
    figures->findings[TRACKS].name = "tracks";
    figures->findings[TRACKS].present = connected[IN_TRACKS];
    return SG_OK;
}

static void destroy(void *self)
{
    figures_t *const figures = self;
    for (int place = 0; place < N_PLACES; place++) {
        for (int i = 0; i < N_PARAMETERS; i++) {
            free(figures->parameters[place][i].residual.sample.data);
            free(figures->parameters[place][i].pull.sample.data);
        }
    }
    free(figures->display.text.data);
    free(figures);
}

static sg_status_t add_event(figures_t *figures, event_t *event,
                             sg_error_t *error)
{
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
    }
    if (event->modules && !figures->display.text.bytes &&
        event->number >= (uint64_t)figures->settings->display_event) {
        draw_event(&figures->display, event);
    }
    return SG_OK;
}

static sg_status_t write_event(void *self, sg_batch_t *batch, sg_error_t *error)
{
    figures_t *const figures = self;
    const sg_table_t *const *tables = batch->tables;
    const sg_conditions_t *modules = batch->conditions[IN_MODULES];
    const sg_conditions_t *field = batch->conditions[IN_FIELD];
    event_t event = {
        .settings = figures->settings,
        .number = batch->events[0].event,
        .particles = sg_particles_const_view(tables[IN_PARTICLES]),
        .truth = sg_truth_const_view(tables[IN_TRUTH]),
        .ids = sg_hit_ids_const_view(tables[IN_IDS]),
        .measurements = sg_measurements_const_view(tables[IN_MEASUREMENTS]),
        .points = performance_points_const_view(tables[IN_POINTS]),
        .seeds = sg_seeds_const_view(tables[IN_SEEDS]),
        .params = performance_params_const_view(tables[IN_PARAMS]),
        .tracks = sg_fitted_tracks_const_view(tables[IN_TRACKS]),
        .states = sg_track_states_const_view(tables[IN_STATES]),
        .modules = modules ? modules->host : NULL,
        .bz = field ? ((const sg_bfield_t *)field->host)->constant[2] : 0};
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
    if (figures->n_scored) {
        host->report_number(host, "trackml_score",
                            figures->score / (double)figures->n_scored);
    }
    const sg_step_times_t *times = host->extension(host, SG_STEP_TIMES);
    const char *folder = times ? times->output_folder(host) : NULL;
    char *path = NULL;
    if (folder && asprintf(&path, "%s/%s", folder, page) >= 0) {
        host->report_text(host, "report", path);
        free(path);
    }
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
    status = page.failed ? SG_NO_MEMORY(error)
                         : host->write_file(host, name, page.text.data,
                                            page.text.bytes, error);
    free(page.text.data);
    if (status == SG_OK) {
        summarise(figures, name);
    }
    return status;
}

static const sg_vtable_t vtable = {.size = sizeof vtable,
                                   .check = check,
                                   .create = create,
                                   .finish = finish,
                                   .destroy = destroy,
                                   .write = write_event};

SG_MODULE(.kind = SG_KIND_SINK, .name = "performance",
          .help = "Judges seeds and tracks against the truth, and writes the "
                  "figures as JSON and as a page of plots.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params));
