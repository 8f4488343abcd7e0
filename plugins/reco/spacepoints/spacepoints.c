/* The `spacepoints` plugin: its parameters, its memory and its launches. */
#include "spacepoints.h"

enum { RULES_AUTO, RULES_FULL, RULES_TRACCC };

typedef struct {
    uint32_t rules;
    double strip_gap, strip_slope;
} settings_t;

static const sg_param_t params[] = {
    SG_CHOICE(settings_t, rules, "auto", "auto|full|traccc",
              "full gives variances, and points from stereo strips; traccc "
              "gives neither; auto is full where the detector has a geometry"),
    SG_REAL(settings_t, strip_gap, "10", "mm", 0, 1e3,
            "most distance between the two sensors of a stereo pair"),
    SG_REAL(
        settings_t, strip_slope, "0.1", "", 0, 10,
        "the error of a track's slope across a pair, taken as from the beam"),
};

SG_PORT_TABLE(ports, PORTS)

static const char *const faults[] = {
    [SPACEPOINTS_FAULT_UNKNOWN_MODULE] =
        "the measurement's geometry id is not in the detector",
    [SPACEPOINTS_FAULT_UNPLACED] =
        "the detector gives the segmentation of the measurement's module, but "
        "not its position",
    [SPACEPOINTS_FAULT_POSITION] = "the measurement's position is not finite",
    [SPACEPOINTS_FAULT_CROSSINGS] = "the strip crosses more than the limit of "
                                    "1024 measurements of the sensor behind it",
};

static void pair_strips(const settings_t *s, sg_batch_t *batch,
                        spacepoints_args_t *a)
{
    const uint32_t n_rows = SG_CAPACITY(a->input.rows);
    const uint64_t n_places =
        (uint64_t)batch->n_events * a->surfaces.geometry.n_surfaces;
    const sg_beam_t beam = sg_beam_of(batch, PORT_beam);
    a->transport =
        sg_transport_config(batch->conditions[PORT_geometry], NULL, false);
    a->origin = sg_vec((float)beam.position[0], (float)beam.position[1],
                       (float)beam.position[2]);
    a->strip_gap = (float)s->strip_gap;
    a->strip_slope = (float)s->strip_slope;
    a->partners = SG_TAKE(batch, partners_t, n_rows);
    a->first_on = SG_TAKE(batch, uint32_t, n_places);
    batch->host->fill(batch, a->first_on, 0xff, n_places * sizeof *a->first_on);
    SG_LAUNCH(batch, spacepoints_mark, a, n_rows, SG_SIZE_AT(a->input.rows));
    a->counts_pairs = true;
    SG_LAUNCH(batch, spacepoints_pair, a, n_rows, SG_SIZE_AT(a->input.rows));
    a->counts_pairs = false;
}

static sg_status_t run(const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    const settings_t *s = self;
    const sg_conditions_t *geometry = batch->conditions[PORT_geometry];
    spacepoints_args_t a = {.detector = batch->conditions[PORT_modules]->device,
                            .has_variances =
                                s->rules == RULES_FULL ||
                                (s->rules == RULES_AUTO && geometry),
                            SG_BIND(PORTS)};
    const uint32_t n_rows = SG_CAPACITY(a.input.rows);
    if (geometry) {
        a.surfaces = sg_index_surfaces(batch, geometry);
    }
    if (geometry && a.has_variances) {
        pair_strips(s, batch, &a);
        SG_ESTIMATE(batch, a, points, rows, n_rows);
        SG_ESTIMATE(batch, a, errors, rows, n_rows);
    } else {
        SG_RESERVE(batch, a, points, rows, n_rows);
        SG_RESERVE(batch, a, errors, rows, n_rows);
    }
    SG_ESTIMATE(batch, a, points, modules,
                sg_min_u32(n_rows, n_rows / 8 + 4096));
    a.n_tiles = tile_bound(a.input.rows, SPACEPOINTS_TILE);
    a.counts = SG_TAKE(batch, uint32_t, 2 * (a.n_tiles + 1));
    SG_LAUNCH(batch, spacepoints_count, &a, a.n_tiles + 1, NULL);
    batch->host->scan(batch, a.counts, a.counts, 2 * (a.n_tiles + 1));
    SG_LAUNCH(batch, spacepoints_place, &a, a.n_tiles, NULL);
    if (a.partners) {
        SG_LAUNCH(batch, spacepoints_pair, &a, n_rows,
                  SG_SIZE_AT(a.input.rows));
    }
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "spacepoints",
          .help = "Turns pixels and pairs of strips into points in space.",
          SG_VTABLE(.run = run), SG_PORTS(ports), SG_PARAMS(settings_t, params),
          SG_FAULTS(faults));
