/* The `vertexing` plugin: its parameter, its memory and its launches. */
#include "vertexing.h"

#define ROUNDS 9      /* of pruning */
#define WARM_ROUNDS 3 /* in which a seed's worth rises to the full */
#define MOVES 2       /* of the seeds in a round */
#define WORTH 1.5f    /* in log likelihood */
#define FITS 3
#define TRACKS_PER_GROUP 128
#define MOST_GROUPS 128

typedef struct {
    bool beam_constraint;
} settings_t;

static const sg_param_t params[] = {
    SG_BOOL(settings_t, beam_constraint, "true",
            "fit with the beam's position and width, if that width is stated "
            "and the event's tracks agree"),
};

SG_PORT_TABLE(ports, PORTS)

static void take_memory(sg_batch_t *batch, vertexing_t *a, uint32_t n)
{
    a->events = SG_TAKE(batch, event_t, batch->n_events);
    a->unsorted = SG_TAKE(batch, ray_t, n);
    a->keys = SG_TAKE(batch, uint64_t, n);
    a->sorted_keys = SG_TAKE(batch, uint64_t, n);
    a->rows = SG_TAKE(batch, uint32_t, n);
    a->sorted_rows = SG_TAKE(batch, uint32_t, n);
    a->rays = SG_TAKE(batch, ray_t, n);
    a->z = SG_TAKE(batch, float, n + LONGEST_STRIP);
    a->by_z = SG_TAKE(batch, float, n + LONGEST_STRIP);
    a->stray = SG_TAKE(batch, float, n);
    a->floor = SG_TAKE(batch, float, n + LONGEST_STRIP);
    a->share = SG_TAKE(batch, float, n + LONGEST_STRIP);
    a->seeds = SG_TAKE(batch, seed_t, n);
    a->moved = SG_TAKE(batch, seed_t, n);
    a->slots = SG_TAKE(batch, vertex_t, n);
    SG_ESTIMATE(batch, *a, vertices, rows, n / 8 + batch->n_events);
    SG_ESTIMATE(batch, *a, links, rows, 3ull * n);
}

static void arrange(sg_batch_t *batch, const vertexing_t *a, uint32_t n)
{
    SG_LAUNCH(batch, vertexing_axis, a, batch->n_events, NULL);
    SG_LAUNCH(batch, vertexing_project, a, n, NULL);
    batch->host->sort(batch,
                      &(sg_sort_t){.size = sizeof(sg_sort_t),
                                   .count = n,
                                   .key_bits = 64 - (uint32_t)__builtin_clz(
                                                        batch->n_events | 1),
                                   .keys = a->keys,
                                   .values = a->rows,
                                   .sorted_keys = a->sorted_keys,
                                   .sorted_values = a->sorted_rows});
    SG_LAUNCH(batch, vertexing_arrange, a, n, SG_SIZE_AT(a->tracks.rows));
}

static void find(sg_batch_t *batch, vertexing_t a, uint32_t n)
{
    const uint32_t *size = SG_SIZE_AT(a.tracks.rows);
    SG_LAUNCH(batch, vertexing_sow, &a, n, size);
    a.is_first = true;
    SG_LAUNCH(batch, vertexing_prune, &a, batch->n_events, NULL);
    a.is_first = false;
    for (int round = 1; round <= ROUNDS; round++) {
        for (int move = 0; move <= MOVES; move++) {
            a.judges = move == MOVES;
            SG_LAUNCH(batch, vertexing_explain, &a, n, size);
            SG_LAUNCH(batch, vertexing_move, &a, batch->n_events * a.groups,
                      NULL);
        }
        a.is_last = round >= WARM_ROUNDS;
        a.worth = a.is_last ? WORTH : WORTH * (float)round / (float)WARM_ROUNDS;
        SG_LAUNCH(batch, vertexing_prune, &a, batch->n_events, NULL);
    }
}

static void fit(sg_batch_t *batch, vertexing_t a, uint32_t n)
{
    const uint32_t *size = SG_SIZE_AT(a.tracks.rows);
    const uint32_t groups = batch->n_events * a.groups;
    const uint32_t n_offsets = batch->n_events + 1;
    uint32_t *const offsets[] = {a.vertices.rows.offsets, a.links.rows.offsets};
    SG_LAUNCH(batch, vertexing_place, &a, n, size);
    for (int i = 1; i <= FITS; i++) {
        a.is_first = i == 1;
        a.is_last = i == FITS;
        if (a.is_last) {
            SG_LAUNCH(batch, vertexing_cull, &a, batch->n_events, NULL);
        }
        SG_LAUNCH(batch, vertexing_share, &a, n, size);
        SG_LAUNCH(batch, vertexing_fit, &a, groups, NULL);
    }
    for (int i = 0; i < 2; i++) {
        batch->host->fill(batch, offsets[i], 0, n_offsets * sizeof(uint32_t));
    }
    SG_LAUNCH(batch, vertexing_list, &a, groups, NULL);
    for (int i = 0; i < 2; i++) {
        batch->host->scan(batch, offsets[i], offsets[i], n_offsets);
    }
    a.writes = true;
    SG_LAUNCH(batch, vertexing_list, &a, groups, NULL);
}

static sg_status_t run(const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    const sg_conditions_t *field = batch->conditions[PORT_field];
    vertexing_t a = {
        .beam = sg_beam_of(batch, PORT_beam),
        .bz = field ? ((const sg_bfield_t *)field->host)->constant[2] : 0,
        SG_BIND(PORTS)};
    const uint32_t n = SG_CAPACITY(a.tracks.rows);
    a.constrains = ((const settings_t *)self)->beam_constraint &&
                   a.beam.sigma[0] > 0 && a.beam.sigma[1] > 0;
    a.groups = sg_min_u32(
        n / sg_max_u32(batch->n_events, 1) / TRACKS_PER_GROUP + 1, MOST_GROUPS);
    take_memory(batch, &a, n);
    arrange(batch, &a, n);
    find(batch, a, n);
    fit(batch, a, n);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "vertexing",
          .help = "Finds and fits the primary vertices.", SG_VTABLE(.run = run),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
