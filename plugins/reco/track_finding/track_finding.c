/* The track_finding plugin: its memory and its launches. */
#include "settings.h"

#define BIDDING_ROUNDS 3
#define MOST_GROUPS 16384u
#define SLICE_HITS 200000u

SG_PORT_TABLE(ports, PORTS)

static const char *const faults[] = {
    SG_HIT_FAULT_TEXTS,
    [FAULT_SEED_INDEX] = "the seed refers to a spacepoint, or that to a "
                         "measurement, which its event lacks",
    [FAULT_SEED_PARAMS] = "the seed has no row in `params`",
    [FAULT_TOO_MANY] =
        "the event has more measurements than the limit of 16777215",
    [FAULT_TOO_DENSE] = "the event is too dense: its seeding has passed the "
                        "limit of `max_pairs` pairs of hits",
    [FAULT_CROWDED_PLANES] =
        "the event is too dense: the limits are 10000 hits on a plane, 1000 of "
        "them in the window of one hit or pair, and 20000 choices of strips",
};

static sg_status_t check(const void *settings, sg_error_t *error)
{
    const settings_t *s = settings;
    return s->min_measurements <= s->max_measurements
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_WORKFLOW,
                         "min_measurements is %d, expected at most "
                         "max_measurements, which is %d",
                         (int)s->min_measurements, (int)s->max_measurements);
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const bool *connected = setup->connected;
    *self = (void *)setup->settings;
    if (connected[PORT_given] && !connected[PORT_given_points]) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "found 'seeds', expected the 'spacepoints' that they "
                       "refer to as well");
    }
    return SG_OK;
}

static void take_memory(sg_batch_t *batch, finding_t *a, uint32_t n_links)
{
    const uint32_t n = SG_CAPACITY(a->input.rows), n_events = batch->n_events;
    const sg_layers_size_t size = a->layers.size;
    a->n_slices = 1 + n / n_events / SLICE_HITS * 2;
    a->n_cells = 2 * n + n_events * (size.n_layers + 1);

    const uint64_t before = batch->scratch_used;
    a->events = SG_TAKE(batch, event_t, n_events);
    a->loads = SG_TAKE(batch, load_t, MAX_PASSES);
    a->kinds = SG_TAKE(batch, uint32_t, n_events * SEED_KINDS);
    a->n_full_cells = SG_TAKE(batch, uint32_t, 1);
    a->is_free = SG_TAKE(batch, uint32_t, n + 1);
    a->grids = SG_TAKE(batch, grid_t, n_events * size.n_layers);
    a->origins = SG_TAKE(batch, uint32_t, n_events * ORIGIN_BINS + 1);
    a->by_sensor = SG_TAKE(batch, uint32_t, n_events * size.n_sensors + 1);
    a->first_hits = SG_TAKE(batch, uint32_t, a->n_cells + 1);
    batch->host->fill(batch, a->events, 0, batch->scratch_used - before);

    a->origins_before = SG_TAKE(batch, uint32_t, n_events * ORIGIN_BINS + 1);
    a->kinds_before = SG_TAKE(batch, uint32_t, n_events * SEED_KINDS);
    a->sensors = SG_TAKE(batch, uint32_t, n);
    a->hit_of = SG_TAKE(batch, uint32_t, n);
    a->keys = SG_TAKE(batch, uint64_t, n);
    a->filed = SG_TAKE(batch, uint64_t, n);
    a->full_cells = SG_TAKE(batch, uint32_t, n / FULL_CELL);
    a->hits = SG_TAKE(batch, hit_t, n);
    a->measurements = SG_TAKE(batch, uint32_t, n);
    a->all_points = SG_TAKE(batch, point_t, n);
    a->hazes = SG_TAKE(batch, haze_t, n);
    a->tags = SG_TAKE(batch, tag_t, n);
    a->bids = SG_TAKE(batch, uint64_t, n);
    a->owners = SG_TAKE(batch, uint32_t, n);
    a->places = SG_TAKE(batch, uint8_t, n);
    a->tracks = SG_TAKE(batch, track_t, n);
    a->tracks_before = a->free_before = SG_TAKE(batch, uint32_t, n + 1);
    a->points = SG_TAKE(batch, point_t, n);
    a->members_before = a->first_points =
        SG_TAKE(batch, uint32_t, a->n_cells + 1);

    a->gates = SG_TAKE(batch, gate_t, size.n_layers * SG_LINK_STEPS);
    a->ways = SG_TAKE(batch, way_t, n_links);
    a->hubs = SG_TAKE(batch, hub_t, n);
    a->triplets =
        SG_TAKE(batch, uint64_t, (uint64_t)n * a->cuts.seeds_per_middle);

    a->queues = SG_TAKE(batch, queues_t, 1);
    a->seed_room = sg_estimate_scratch(batch, "seeds", n + 4096ull * n_events);
    a->candidate_room =
        sg_estimate_scratch(batch, "candidates", n / 2 + 1024ull * n_events);
    a->member_room =
        sg_estimate_scratch(batch, "hits", 8ull * n + 16384ull * n_events);
    a->pair_room = sg_estimate_scratch(batch, "pairs", 8ull * n);
    a->branch_room =
        sg_estimate_scratch(batch, "branches", n / 8 + 1024ull * n_events);
    a->pairs = SG_TAKE(batch, pair_t, a->pair_room.capacity);
    a->branches = SG_TAKE(batch, branch_t, a->branch_room.capacity);
    a->seeds = SG_TAKE(batch, seed_t, a->seed_room.capacity);
    a->picks = SG_TAKE(batch, pick_t, a->seed_room.capacity);
    a->picked = SG_TAKE(batch, uint32_t, a->seed_room.capacity);
    a->candidates = SG_TAKE(batch, candidate_t, a->candidate_room.capacity);
    a->members = SG_TAKE(batch, uint32_t, a->member_room.capacity);
    a->gains = SG_TAKE(batch, uint8_t, a->member_room.capacity);

    SG_ESTIMATE(batch, *a, out, rows, n / 6 + 64);
    SG_RESERVE(batch, *a, out, members, n);
    SG_RESERVE(batch, *a, report, rows, n_events * a->n_passes);
    SG_RESERVE(batch, *a, report, noisy, n / NOISY_HITS + 1);
}

static void sort_hits(sg_batch_t *batch, const finding_t *a)
{
    const uint32_t n = SG_CAPACITY(a->input.rows);
    SG_LAUNCH(batch, count_hit, a, n, SG_SIZE_AT(a->input.rows));
    const uint32_t n_sensors = batch->n_events * a->layers.size.n_sensors;
    SG_LAUNCH(batch, count_sensor, a, n_sensors, NULL);
    SG_LAUNCH(batch, lay_grid, a, batch->n_events * a->layers.size.n_layers,
              NULL);
    SG_LAUNCH(batch, key_hit, a, n, SG_SIZE_AT(a->input.rows));
    batch->host->scan(batch, a->first_hits, a->first_hits, a->n_cells + 1);
    SG_LAUNCH(batch, file_hit, a, n, SG_SIZE_AT(a->input.rows));
    SG_LAUNCH(batch, sort_cell, a, n / FULL_CELL, a->n_full_cells);
    SG_LAUNCH(batch, mark_noisy, a, n_sensors, NULL);
    batch->host->scan(batch, a->by_sensor, a->by_sensor, n_sensors + 1);
    SG_LAUNCH(batch, place_hits, a, sg_pieces(n, TRAY_HITS), NULL);
}

/* The pairs of an event grow as the square of its hits, so a large one goes
 * through their queue in slices. */
static void seed_in_slices(sg_batch_t *batch, finding_t *a)
{
    const uint32_t n = SG_CAPACITY(a->input.rows);
    const load_t *load = &a->loads[a->pass_index];
    a->n_groups =
        sg_min_u32(sg_pieces(a->pair_room.capacity, POOL_LANES), MOST_GROUPS);
    SG_LAUNCH(batch, open_gate, a, a->layers.size.n_layers * SG_LINK_STEPS,
              &load->n_gates);
    for (a->slice = 0; a->slice < a->n_slices; a->slice++) {
        if (a->slice) {
            batch->host->fill(batch, a->queues, 0, offsetof(queues_t, n_seeds));
        }
        SG_LAUNCH(batch, pair_middles, a,
                  sg_pieces(n, POOL_LANES * a->n_slices), &load->n_tiles);
        SG_LAUNCH(batch, extend_packs, a, a->n_groups, &a->queues->n_pairs);
    }
    SG_LAUNCH(batch, seed_triplets, a, n, &load->n_points);
}

static void seed(sg_batch_t *batch, finding_t *a)
{
    const uint32_t n = SG_CAPACITY(a->input.rows);
    const load_t *load = &a->loads[a->pass_index];
    batch->host->scan(batch, a->is_free, a->free_before, n + 1);
    SG_LAUNCH(batch, open_pass, a, batch->n_events, NULL);
    SG_LAUNCH(batch, list_free, a, a->n_cells + 1, &load->n_cells);
    batch->host->scan(batch, a->origins, a->origins_before,
                      batch->n_events * ORIGIN_BINS + 1);
    SG_LAUNCH(batch, weigh_point, a, n, &load->n_points);
    if (a->pass.kind == SG_PASS_GIVEN) {
        SG_LAUNCH(batch, seed_given, a, SG_CAPACITY(a->given.rows),
                  SG_SIZE_AT(a->given.rows));
    } else if (a->pass.kind == SG_PASS_PAIRS) {
        SG_LAUNCH(batch, seed_pairs, a, n, &load->n_points);
    } else {
        seed_in_slices(batch, a);
    }
}

static void follow_and_compete(sg_batch_t *batch, finding_t *a)
{
    const uint32_t n = a->candidate_room.capacity,
                   *count = &a->queues->n_candidates;
    const uint32_t n_seeds = a->seed_room.capacity;
    a->epoch++;
    a->is_last = a->round == a->pass.n_choosy_rounds;
    SG_LAUNCH(batch, bid_seed, a, n_seeds, &a->queues->n_seeds);
    SG_LAUNCH(batch, pick_seed, a, n_seeds, &a->queues->n_seeds);
    batch->host->scan(batch, a->kinds, a->kinds_before,
                      batch->n_events * SEED_KINDS);
    SG_LAUNCH(batch, order_seed, a, n_seeds, &a->queues->n_picked);
    const uint32_t bounds[] = {n_seeds, a->branch_room.capacity, n};
    for (a->leg = SEEDS; a->leg <= BACK; a->leg++) {
        if (a->leg == BRANCHES && a->cuts.max_branches == 1) {
            continue;
        }
        a->spread = spread_for(batch, bounds[a->leg] / 8 + 1, FOLLOW_GROUPS);
        SG_LAUNCH(batch, follow, a, a->spread.n_groups, NULL);
    }
    for (uint32_t round = 1; round <= BIDDING_ROUNDS; round++) {
        a->epoch++;
        a->is_last = round == BIDDING_ROUNDS;
        SG_LAUNCH(batch, bid, a, n, count);
        SG_LAUNCH(batch, settle, a, n, count);
    }
}

static void write_tracks(sg_batch_t *batch, const finding_t *a)
{
    const uint32_t n = SG_CAPACITY(a->input.rows) + 1;
    SG_LAUNCH(batch, count_track, a, n, NULL);
    batch->host->scan(batch, a->tracks_before, a->tracks_before, n);
    batch->host->scan(batch, a->members_before, a->members_before, n);
    SG_LAUNCH(batch, write_track, a, n + batch->n_events, NULL);
    if (a->report.kind) {
        SG_LAUNCH(batch, write_noisy, a,
                  batch->n_events * (a->layers.size.n_sensors + 1) + 1, NULL);
    }
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    const sg_conditions_t *const *conditions = batch->conditions;
    const sg_conditions_t *planes = conditions[PORT_planes];
    if (planes && ((const sg_planes_t *)planes->host)->n_planes &&
        !batch->tables[PORT_given]) {
        return search_stack(self, batch, error);
    }
    const sg_bfield_t *field = conditions[PORT_field]->host;
    finding_t a = {
        .layers = sg_layers_view(conditions[PORT_layers],
                                 conditions[PORT_layers]->device),
        .field = *field,
        .field_nodes = sg_bfield_nodes(conditions[PORT_field]->device),
        .is_uniform = field->kind == SG_BFIELD_CONSTANT &&
                      field->constantf[0] == 0 && field->constantf[1] == 0,
        SG_BIND(PORTS)};
    const uint64_t per_event =
        a.layers.size.n_sensors + a.layers.size.n_layers + ORIGIN_BINS;
    if (batch->n_events * per_event + 8ull * SG_CAPACITY(a.input.rows) >=
        INT32_MAX) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "a batch has %u events of %u sensors and %u measurements in all, "
            "which is more than can be numbered; use a smaller --batch",
            batch->n_events, a.layers.size.n_sensors,
            SG_CAPACITY(a.input.rows));
    }
    const sg_conditions_t *region = conditions[PORT_region];
    pass_t passes[MAX_PASSES];
    const facts_t facts = {
        sg_layers_view(conditions[PORT_layers], conditions[PORT_layers]->host),
        sg_beam_of(batch, PORT_beam), region ? region->host : NULL,
        batch->tables[PORT_given] != NULL};
    plan_search(self, &facts, &a, passes);

    take_memory(
        batch, &a,
        facts.layers.first_link[2 * SG_LINK_STEPS * a.layers.size.n_layers]);
    sort_hits(batch, &a);
    for (; a.pass_index < a.n_passes; a.pass_index++) {
        a.pass = passes[a.pass_index];
        seed(batch, &a);
        for (a.round = 0;
             a.round < a.pass.n_choosy_rounds + a.pass.n_full_rounds;
             a.round++) {
            follow_and_compete(batch, &a);
        }
        if (a.pass_index == 0 && a.n_passes > 1 && a.shapes.length0) {
            SG_LAUNCH(batch, learn_shapes, &a,
                      batch->n_events * a.layers.size.n_layers, NULL);
        }
        if (a.report.kind) {
            SG_LAUNCH(batch, write_passes, &a, batch->n_events, NULL);
        }
    }
    write_tracks(batch, &a);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "track_finding",
          .help = "Finds tracks among the measurements, in passes that follow "
                  "from the detector, the field and the beam.",
          SG_VTABLE(.check = check, .create = create, .run = run),
          SG_PORTS(ports), SG_PARAMS(settings_t, params), SG_FAULTS(faults));
