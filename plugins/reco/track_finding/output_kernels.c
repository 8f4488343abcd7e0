/* Writes the tracks, in the order of their first hits, and the account of the
 * passes. */
#include "grid.h"

SG_FN void count_track(sg_ctx_t ctx, const finding_t *a, uint32_t hit)
{
    (void)ctx;
    const bool is_first = hit < SG_SIZE(a->input.rows) && a->owners[hit] == hit;
    a->tracks_before[hit] = is_first;
    a->members_before[hit] = is_first ? a->tracks[hit].n_hits : 0;
}
SG_ITEM_KERNEL(count_track, finding_t, 256, 4)

/* What the first hit does not measure comes from the track. */
SG_FN void write_start(const finding_t *a, uint32_t index, uint32_t row)
{
    const hit_t *hit = &a->hits[index];
    const helix_t *h = &a->tracks[index].helix;
    const sg_layer_sensor_t *sensor = &a->layers.sensors[hit->sensor];
    const uint32_t measurement = a->measurements[index];
    const sg_vec_t off = sg_sub(h->at, hit->at);
    float local[2] = {a->input.local0[measurement],
                      a->input.local1[measurement]};
    if (hit->flags & IS_STRIP) {
        const uint32_t open = hit->flags & IS_SWAPPED ? 0 : 1;
        const float part = sg_dot(off, hit->b) * sg_fast_rsqrtf(3 * hit->var_b);
        local[open] =
            sensor->middle[open] + sensor->reach[open] * sg_clamp(part, -1, 1);
    }
    if (hit->flags & IS_WIRE) {
        local[0] = with_sign(
            hit->a.x,
            sg_dot(off, sg_cross(hit->b, sg_vec(h->tx, h->ty, h->slope))));
    }
    a->out.local0[row] = local[0];
    a->out.local1[row] = local[1];
    a->out.phi[row] = angle_of(h->ty, h->tx);
    a->out.theta[row] = angle_of(1, h->slope);
    a->out.qop[row] =
        off_zero(h->kappa * sg_fast_rsqrtf(1 + square(h->slope)), 1e-5f);
}

SG_FN void write_track(sg_ctx_t ctx, const finding_t *a, uint32_t hit)
{
    const sg_const_rows_t rows = a->input.rows;
    if (!sg_fits(ctx, a->out.rows.extent, a->tracks_before[SG_SIZE(rows)])) {
        return;
    }
    if (hit <= rows.n_events) {
        a->out.rows.offsets[hit] = a->tracks_before[rows.offsets[hit]];
        a->out.members.offsets[hit] = a->members_before[rows.offsets[hit]];
    }
    if (hit >= SG_SIZE(rows) || a->owners[hit] >= MASKED) {
        return;
    }
    const uint32_t begin = rows.offsets[SG_EVENT_OF(rows, hit)];
    a->out.measurement[a->members_before[a->owners[hit]] + a->places[hit]] =
        a->measurements[hit] - begin;
    if (a->owners[hit] == hit) {
        const track_t *track = &a->tracks[hit];
        const uint32_t row = a->tracks_before[hit];
        write_start(a, hit, row);
        a->out.seed[row] = track->seed;
        a->out.chi2[row] = track->chi2;
        a->out.score[row] = track->score;
        a->out.n_holes[row] = track->n_holes;
        a->out.n_measurements[row] = track->n_hits;
        a->out.first_member[row] =
            a->members_before[hit] - a->members_before[begin];
    }
}
SG_ITEM_KERNEL(write_track, finding_t, 256, 4)

/* For an event and sensor, and for the event of the same number. */
SG_FN void write_noisy(sg_ctx_t ctx, const finding_t *a, uint32_t item)
{
    (void)ctx;
    const uint32_t n_sensors = a->layers.size.n_sensors;
    const uint32_t n_events = a->input.rows.n_events;
    if (item <= n_events) {
        a->report.rows.offsets[item] = item * a->n_passes;
        a->report.noisy.offsets[item] = a->by_sensor[item * n_sensors];
    }
    if (item < n_events * n_sensors &&
        a->by_sensor[item + 1] > a->by_sensor[item]) {
        a->report.noisy_id[a->by_sensor[item]] =
            a->layers.ids[item % n_sensors];
    }
}
SG_ITEM_KERNEL(write_noisy, finding_t, 256, 4)

/* One pass of one event. */
SG_FN void write_passes(sg_ctx_t ctx, const finding_t *a, uint32_t event)
{
    (void)ctx;
    const sg_passes_t *out = &a->report;
    const tally_t *tally = tally_of(a, event);
    const uint32_t row = event * a->n_passes + a->pass_index;
    out->kind[row] = (uint8_t)a->pass.kind;
    out->min_pt[row] = 1 / a->pass.max_kappa;
    out->impact_max[row] = a->pass.impact_max;
    out->n_free_hits[row] = tally->n_free_hits;
    out->n_seeds[row] = tally->n_seeds;
    out->n_candidates[row] = tally->n_candidates;
    out->n_tracks[row] = tally->n_tracks;
    out->n_track_hits[row] = tally->n_track_hits;
    out->n_dropped_seeds[row] = tally->n_dropped_seeds;
    out->n_dropped_branches[row] = tally->n_dropped_branches;
    out->n_crowded[row] = tally->n_crowded;
}
SG_ITEM_KERNEL(write_passes, finding_t, 64, 1)
