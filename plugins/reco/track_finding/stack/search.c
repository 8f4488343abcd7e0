/* The host's side of the search in a stack of planes. */
#include "search.h"

#include "../settings.h"

#include <sagitta/given.h>

enum { PORTS(SG_X_PORT_NUMBER) };

#define MAX_PLANES 1024u
#define MOST_BINS 256u
#define LEAST_MOMENTUM 0.5 /* GeV: in a field, if the user states none */

/* The early ones take only tracks beyond doubt, and their scores count from the
 * user's. Without collisions to point to, any two hits may be a pair. */
#define N_PASSES 3
/* reach, all, repeat, partners, sigmas, pair odds, seed odds, score */
static const sweep_pass_t from_collisions[N_PASSES] = {
    {2, false, false, 0.5f, 8, 1, 20, 6},
    {MAX_REACH, false, false, 2, 8, 3e-2f, 3, 1},
    {MAX_REACH, true, true, 4, 10, 1e-2f, 3, 0}};
static const sweep_pass_t from_anywhere[N_PASSES] = {
    {1, false, false, 2, 8, 2, 20, 14},
    {MAX_REACH, false, false, 100, 12, 1e-6f, 0.03f, 6},
    {MAX_REACH, true, true, 100, 12, 1e-6f, 0.03f, 0}};

static sg_status_t refuse_idle(const sg_batch_t *batch, sg_error_t *error)
{
    static const char reason[] = "the detector is a stack of planes";
    const sg_conditions_t *given = batch->conditions[PORT_region];
    const sg_region_t *r = given ? given->host : NULL;
    if (r && (r->min_pt > 0 || r->r_max > 0 || r->delta_r_max > 0 ||
              r->cot_theta_max > 0 || r->b_field_in_z > 0 || r->has_beam_pos ||
              r->z_min > -SG_ANY || r->z_max < SG_ANY)) {
        return SG_FAIL(
            error, SG_ERROR_WORKFLOW,
            "found bounds in the search region, expected none, as %s", reason);
    }
    return sg_overrules(
        batch->host, NULL,
        "min_pt|max_branches_per_surface|max_branches_per_seed|"
        "branch_margin|seed_r_max|seed_rounds|max_pairs|max_step|"
        "min_seed_score",
        reason, error);
}

/* What follows from all planes together. */
static void survey(const sg_planes_t *block, search_t *a)
{
    float x_high = -SG_FAR;
    uint32_t n_pixels = 0, n_strips = 0;
    a->x_low = SG_FAR;
    for (uint32_t i = 0; i < block->n_planes; i++) {
        const sg_plane_t *p = &sg_plane_list(block)[i];
        if (p->kind == SG_PLANE_PASSIVE || p->is_under_test) {
            continue;
        }
        const extent_t box = box_of(p);
        a->x_low = sg_min(a->x_low, box.low[0]);
        x_high = sg_max(x_high, box.high[0]);
        n_pixels += p->kind == SG_PLANE_PIXELS;
        n_strips += p->kind == SG_PLANE_STRIPS;
    }
    a->key_per_x = 2 / (x_high - a->x_low);
    a->max_hits = sg_max_u32(sg_min_u32(a->max_hits, n_pixels + n_strips), 1);
    a->seeds_on_strips = n_strips && n_pixels < 4;
}

static void take_memory(sg_batch_t *batch, search_t *a)
{
    const uint32_t n = SG_CAPACITY(a->input.rows);
    const uint64_t before = batch->scratch_used;
    a->events = SG_TAKE(batch, state_t, batch->n_events);
    a->first_spots = SG_TAKE(batch, uint32_t, a->n_cells + 2);
    a->n_candidates = a->first_spots + a->n_cells + 1;
    batch->host->fill(batch, a->events, 0, batch->scratch_used - before);

    a->stations = SG_TAKE(batch, station_t, a->model.n_planes);
    a->all = SG_TAKE(batch, spot_t, n);
    a->spots = SG_TAKE(batch, spot_t, n);
    a->cells = SG_TAKE(batch, uint32_t, n);
    a->tracks_before = a->slots = SG_TAKE(batch, uint32_t, n + 1);
    a->members_before = SG_TAKE(batch, uint32_t, n + 1);
    a->owners = SG_TAKE(batch, uint32_t, n);
    a->bids = SG_TAKE(batch, uint64_t, n);
    a->places = SG_TAKE(batch, uint16_t, n);
    a->tracks = SG_TAKE(batch, found_t, n);
    a->rooms = SG_TAKE(batch, float, n);
    a->triplets = SG_TAKE(batch, uint64_t, n);
    a->room = sg_estimate_scratch(batch, "lines", n / 3 + 64);
    a->origins = SG_TAKE(batch, origin_t, a->room.capacity);
    a->order = SG_TAKE(batch, uint32_t, a->room.capacity);
    a->candidates = SG_TAKE(batch, found_t, a->room.capacity);
    a->members =
        SG_TAKE(batch, uint32_t, (uint64_t)a->room.capacity * a->max_hits);
    SG_ESTIMATE(batch, *a, out, rows, n / 5 + 64);
    SG_RESERVE(batch, *a, out, members, n);
}

static void run_pass(sg_batch_t *batch, const search_t *a)
{
    const uint32_t n = SG_CAPACITY(a->input.rows);
    const uint32_t *n_rows = SG_SIZE_AT(a->input.rows);
    const uint32_t *n_free = a->first_spots + a->n_cells;
    if (a->pass_index == 0) {
        SG_LAUNCH(batch, place_spot, a, n, n_rows);
    } else {
        batch->host->fill(batch, a->first_spots, 0,
                          (a->n_cells + 2ull) * sizeof(uint32_t));
        SG_LAUNCH(batch, count_spot, a, n, n_rows);
    }
    batch->host->scan(batch, a->first_spots, a->first_spots, a->n_cells + 1);
    SG_LAUNCH(batch, sort_spot, a, n, n_rows);
    SG_LAUNCH(batch, weigh_spot, a, n, n_free);
    if (a->seeds_on_strips) {
        SG_LAUNCH(batch, seed_strips, a, n, n_free);
    } else {
        SG_LAUNCH(batch, seed_spots, a, sg_pieces(n, SEED_LANES), NULL);
        SG_LAUNCH(batch, pick_triplet, a, n, n_free);
    }
    const uint32_t n_groups = sg_pieces(a->room.capacity, LINE_LANES);
    SG_LAUNCH(batch, order_lines, a, sg_pieces(a->room.capacity, ORDERED),
              NULL);
    if (a->model.field) {
        SG_LAUNCH(batch, follow_bent, a, n_groups, NULL);
    } else {
        SG_LAUNCH(batch, follow_straight, a, n_groups, NULL);
    }
    SG_LAUNCH(batch, settle_line, a, a->room.capacity, a->n_candidates);
}

static void write_tracks(sg_batch_t *batch, const search_t *a)
{
    const uint32_t n = SG_CAPACITY(a->input.rows) + 1;
    SG_LAUNCH(batch, count_line, a, n, NULL);
    batch->host->scan(batch, a->tracks_before, a->tracks_before, n);
    batch->host->scan(batch, a->members_before, a->members_before, n);
    SG_LAUNCH(batch, write_line, a, n + batch->n_events, NULL);

    /* `plane_report` gives the account of this search. */
    const sg_passes_t report = sg_passes_view(batch->tables[PORT_report]);
    const uint64_t bytes = (batch->n_events + 1ull) * sizeof(uint32_t);
    if (batch->tables[PORT_report]) {
        (void)sg_reserve(batch, PORT_report, "rows", 0);
        (void)sg_reserve(batch, PORT_report, "noisy", 0);
        batch->host->fill(batch, report.rows.offsets, 0, bytes);
        batch->host->fill(batch, report.noisy.offsets, 0, bytes);
    }
}

sg_status_t search_stack(const settings_t *s, sg_batch_t *batch,
                         sg_error_t *error)
{
    const sg_conditions_t *planes = batch->conditions[PORT_planes];
    sg_beam_t beam = sg_beam_of(batch, PORT_beam);
    beam.mass = s->mass > 0 ? s->mass : beam.mass;
    for (uint64_t i = 0; i < s->beam_pos.count; i++) {
        beam.position[i] = s->beam_pos.items[i];
    }
    const double least = beam.momentum > 0 ? beam.momentum : LEAST_MOMENTUM;
    search_t a = {.input = sg_hit_input_const_view(batch->tables[PORT_input]),
                  .depths = sg_depths_const_view(batch->tables[PORT_depths]),
                  .out = sg_track_candidates_view(batch->tables[PORT_out]),
                  .model =
                      model_of(planes, batch->conditions[PORT_field], beam),
                  .n_bins = 1,
                  .max_hits = (uint32_t)s->max_measurements,
                  .min_hits = (uint32_t)s->min_measurements,
                  .max_holes = (uint32_t)s->max_holes,
                  .max_consecutive_holes = (uint32_t)s->max_consecutive_holes,
                  .chi2_max = (float)s->chi2_max,
                  .scattering_scale = (float)s->scattering_scale,
                  .hole_odds = (float)(1 - s->sensor_efficiency),
                  .hole_score = (float)sg_log(1 - s->sensor_efficiency),
                  .end_score = (float)sg_log(s->end_probability),
                  .qop_variance = (float)(1 / (least * least))};
    const uint64_t n_planes = (uint64_t)batch->n_events * a.model.n_planes;
    const uint32_t n = SG_CAPACITY(a.input.rows);
    if (a.model.n_planes > MAX_PLANES || n_planes + 2ull * n >= INT32_MAX) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %u planes and a batch of %u measurements, "
                       "expected at most %u planes, or a smaller --batch",
                       a.model.n_planes, n, MAX_PLANES);
    }
    SG_TRY(batch->planning ? refuse_idle(batch, error) : SG_OK);
    if (n > 8 * n_planes) {
        while (a.n_bins < MOST_BINS && a.n_bins * n_planes < n) {
            a.n_bins *= 2;
        }
    }
    a.n_cells = (uint32_t)n_planes * a.n_bins;
    survey(planes->host, &a);
    take_memory(batch, &a);
    SG_LAUNCH(batch, lay_station, &a, a.model.n_planes, NULL);
    for (; a.pass_index < N_PASSES; a.pass_index++) {
        a.pass = (a.model.has_collisions ? from_collisions
                                         : from_anywhere)[a.pass_index];
        a.pass.min_score += (float)s->min_score;
        run_pass(batch, &a);
    }
    write_tracks(batch, &a);
    return SG_OK;
}
