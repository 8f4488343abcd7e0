/* The `tracks` source. */
#include "starts.h"

#include <sagitta/given.h>
#include <sagitta/text/file_source.h>
#include <sagitta/text/rows.h>

#define MAX_TRACKS 100000000 /* in one generated event */

static const sg_port_t ports[] = {
    SG_PORT(SG_OUTPUT, "tracks", sg_tracks_schema, "the starts")};

#define S settings_t
static const sg_param_t params[] = {
    SG_PATH(S, path, SG_UNSET,
            "a CSV file of free or bound parameters, or a folder of "
            "eventNNNNNNNNN-tracks.csv; without it, tracks are generated"),
    SG_CHOICE(S, generate, "random", "random|grid",
              "directions drawn at random, or on a grid in theta and phi"),
    SG_INT(S, events, "1", 0, 1e12, "events to generate"),
    SG_INT(S, count, "10000", 0, MAX_TRACKS, "random tracks per event"),
    SG_INT(S, theta_steps, "100", 1, MAX_TRACKS, "rows of the grid"),
    SG_INT(S, phi_steps, "100", 1, MAX_TRACKS, "columns of the grid"),
    SG_INT(S, seed, "1", 0, 9e18, "selects the random numbers"),
    SG_CHOICE(S, momentum, "p", "p|pt", "what `p_min` and `p_max` limit"),
    SG_REAL(S, p_min, "1", "GeV", 1e-9, 1e6, "least momentum"),
    SG_REAL(S, p_max, "100", "GeV", 1e-9, 1e6, "greatest momentum"),
    SG_CHOICE(S, uniform, "theta", "theta|eta",
              "the variable in which polar angles are spread evenly"),
    SG_REAL(S, eta_min, "-3", "", -20, 20, "least pseudorapidity"),
    SG_REAL(S, eta_max, "3", "", -20, 20, "greatest pseudorapidity"),
    SG_REAL(S, phi_min, "-3.141592653589793", "rad", -7, 7, "least azimuth"),
    SG_REAL(S, phi_max, "3.141592653589793", "rad", -7, 7, "greatest azimuth"),
    SG_REALS(S, charges, 0, "[-1, 1]", "", -200, 200,
             "charges to draw from, with equal chance"),
    SG_REALS(S, vertex, 3, "[0, 0, 0]", "mm", -1e9, 1e9, "the mean start"),
    SG_REALS(S, vertex_spread, 3, "[0, 0, 0]", "mm", 0, 1e9,
             "standard deviations of the start"),
    SG_BOOL(S, sorted, "false",
            "orders generated tracks by ascending |eta|, so that neighbours "
            "take similar paths"),
    SG_REAL(S, sigma_l0, "0.02", "", 0, 1e15,
            "error of a start that has no covariance, in l0's own unit"),
    SG_REAL(S, sigma_l1, "0.05", "", 0, 1e15, "the same for l1"),
    SG_REAL(S, sigma_phi, "0.001", "rad", 0, 1e15, "the same for phi"),
    SG_REAL(S, sigma_theta, "0.002", "rad", 0, 1e15, "the same for theta"),
    SG_REAL(S, sigma_qop_relative, "0.01", "", 0, 1e15,
            "the same for q/p, as a fraction of it"),
    SG_REAL(S, sigma_t, "1", "mm", 0, 1e15, "the same for c t"),
};

static sg_status_t check(const void *data, sg_error_t *error)
{
    const settings_t *s = data;
    SG_TRY(sg_check_gun(gun_of(s), false, error));
    if (!s->charges.count) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "charges: expected at least one");
    }
    if (s->theta_steps * s->phi_steps > MAX_TRACKS) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "theta_steps: the grid passes the limit of %d tracks",
                       MAX_TRACKS);
    }
    return SG_OK;
}

static sg_status_t create(const sg_setup_t *setup, void **data,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    const char *path = settings->path;
    if (!path || !*path) {
        SG_TRY(sg_create_file_source(setup, NULL, NULL, data, error));
        const bool is_grid = settings->generate == GENERATE_GRID;
        return sg_overrules(setup->host, "generate",
                            is_grid ? "count" : "theta_steps|phi_steps",
                            "random tracks have a count, and a grid has steps",
                            error);
    }
    SG_TRY(sg_overrules(setup->host, "path",
                        "generate|events|count|theta_steps|phi_steps|seed|"
                        "momentum|p_min|p_max|uniform|eta_min|eta_max|phi_min|"
                        "phi_max|charges|vertex|vertex_spread|sorted",
                        "the tracks are read, not generated", error));
    return sg_create_file_source(setup, path, "tracks", data, error);
}

static uint64_t count_events(const void *data)
{
    const sg_file_source_t *self = data;
    return self->files.count
               ? self->files.count
               : (uint64_t)((const settings_t *)self->settings)->events;
}

static sg_event_id_t identify(const void *data, uint64_t index)
{
    return sg_count_files(data) ? sg_identify_file(data, index)
                                : (sg_event_id_t){.event = index};
}

static sg_status_t store(const settings_t *settings, const starts_t *starts,
                         sg_batch_t *batch, sg_error_t *error)
{
    SG_TRY(sg_deliver_rows(batch, 0, &starts->rows, sizeof(start_t), error));
    SG_TRY(batch->host->resize(batch, 0, "elements",
                               SG_BUFFER_COUNT(starts->elements, double),
                               error));
    const sg_table_t table = *batch->tables[0];
    const sg_tracks_t tracks = sg_tracks_view(&table);
    if (starts->elements.bytes) {
        memcpy(tracks.element, starts->elements.data, starts->elements.bytes);
    }
    *tracks.sigma_l0 = settings->sigma_l0;
    *tracks.sigma_l1 = settings->sigma_l1;
    *tracks.sigma_phi = settings->sigma_phi;
    *tracks.sigma_theta = settings->sigma_theta;
    *tracks.sigma_qop_relative = settings->sigma_qop_relative;
    *tracks.sigma_t = settings->sigma_t;
    return SG_OK;
}

static sg_status_t read_event(const void *data, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    const sg_file_source_t *self = data;
    starts_t starts = {0};
    sg_status_t status =
        self->files.count
            ? read_starts(self->files.items[index].path, &starts, error)
            : generate_starts(self->settings, index, &starts, error);
    if (status == SG_OK) {
        status = store(self->settings, &starts, batch, error);
    }
    free(starts.rows.data);
    free(starts.elements.data);
    return status;
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "tracks",
          .help = "Reads starts for transport, or generates them.",
          SG_VTABLE(.check = check, .create = create,
                    .destroy = sg_destroy_file_source, .count = count_events,
                    .identify = identify, .read = read_event),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
