/* Gives the hits to the highest bidders, and writes the winners
 * in the order of their first hits. */
#include "windows.h"

/* A candidate that has lost more of its hits than this waits for the next pass.
 */
#define MOST_LOST 0.3f

SG_FN void settle_line(sg_ctx_t ctx, const search_t *a, uint32_t index)
{
    (void)ctx;
    const uint32_t *members = a->members + (uint64_t)index * a->max_hits;
    const uint64_t bid = bid_of(a, index);
    found_t found = a->candidates[index];
    uint32_t n_won = 0, first = SG_NONE;
    for (uint32_t i = 0; i < found.n_hits; i++) {
        const bool is_won = a->bids[members[i]] == bid;
        n_won += is_won;
        first = is_won ? members[i] : first;
    }
    /* What is left must still be a track beyond doubt. */
    const uint32_t fewest = a->seeds_on_strips ? 8 : 4;
    if (n_won < a->min_hits ||
        (n_won < found.n_hits &&
         (n_won < fewest ||
          (float)n_won < (1 - MOST_LOST) * (float)found.n_hits))) {
        return;
    }
    for (uint32_t i = 0, place = n_won; i < found.n_hits; i++) {
        if (n_won == found.n_hits || a->bids[members[i]] == bid) {
            a->owners[members[i]] = first;
            a->places[members[i]] = (uint16_t)--place;
        }
    }
    found.n_hits = (uint16_t)n_won;
    a->tracks[first] = found;
}
SG_ITEM_KERNEL(settle_line, search_t, 128, 8)

SG_FN void count_line(sg_ctx_t ctx, const search_t *a, uint32_t row)
{
    (void)ctx;
    const bool is_first = row < SG_SIZE(a->input.rows) && a->owners[row] == row;
    a->tracks_before[row] = is_first;
    a->members_before[row] = is_first ? a->tracks[row].n_hits : 0;
}
SG_ITEM_KERNEL(count_line, search_t, 256, 4)

SG_FN void write_start(const search_t *a, uint32_t hit, uint32_t row)
{
    const found_t *track = &a->tracks[hit];
    const plane_hit_t first = hit_of(a, &a->all[hit]);
    const sg_plane_frame_t *f = &first.sensor->frame;
    line_t l = {
        {track->p[X], track->p[Y], track->p[TX], track->p[TY], track->p[QOP]},
        track->z};
    step_t step = no_step();
    advance(&a->model, &l, z_on(&l, f), &step);
    const float way = (float)way_of(&a->model, &l), t2 = slope2(&l);
    a->out.local0[row] = in_frame(&l, f, f->u);
    a->out.local1[row] = in_frame(&l, f, f->v);
    a->out.phi[row] = sg_atan2f(way * l.p[TY], way * l.p[TX]);
    a->out.theta[row] = sg_atan2f(sg_root(t2), way);
    a->out.qop[row] =
        a->model.field && l.p[QOP] != 0
            ? way * l.p[QOP]
            : sg_root(usual_per_momentum2(&a->model, t2) + 1e-10f);
}

SG_FN void write_line(sg_ctx_t ctx, const search_t *a, uint32_t hit)
{
    const sg_const_rows_t rows = a->input.rows;
    if (!sg_fits(ctx, a->out.rows.extent, a->tracks_before[SG_SIZE(rows)])) {
        return;
    }
    if (hit <= rows.n_events) {
        a->out.rows.offsets[hit] = a->tracks_before[rows.offsets[hit]];
        a->out.members.offsets[hit] = a->members_before[rows.offsets[hit]];
    }
    if (hit >= SG_SIZE(rows) || a->owners[hit] == SG_NONE) {
        return;
    }
    const uint32_t begin = rows.offsets[event_of(a, hit)];
    a->out.measurement[a->members_before[a->owners[hit]] + a->places[hit]] =
        hit - begin;
    if (a->owners[hit] == hit) {
        const found_t *track = &a->tracks[hit];
        const uint32_t row = a->tracks_before[hit];
        write_start(a, hit, row);
        a->out.seed[row] = SG_NONE;
        a->out.chi2[row] = track->chi2;
        a->out.score[row] = track->score;
        a->out.n_holes[row] = track->n_holes;
        a->out.n_measurements[row] = track->n_hits;
        a->out.first_member[row] =
            a->members_before[hit] - a->members_before[begin];
    }
}
SG_ITEM_KERNEL(write_line, search_t, 256, 4)
