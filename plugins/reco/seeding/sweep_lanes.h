/* A middle's candidates on a GPU. Each lane looks up one span of the grid; the
 * spans are then laid end to end and dealt out, a point to a lane. */
#ifndef SEEDING_SWEEP_LANES_H
#define SEEDING_SWEEP_LANES_H

#include "tops.h"

/* Room for almost a warp of hits, and those of one more step. */
#define MAX_HITS (2 * SG_WARP)

typedef struct {
    uint32_t next_span;
    uint32_t done, total; /* candidates of the spans that the lanes hold */
    uint32_t before;      /* those of lower lanes */
    uint32_t shift;       /* from the number of a candidate to its place */
} sweep_t;

SG_FN void start_sweep(sweep_t *s)
{
    s->next_span = s->done = s->total = s->before = s->shift = 0;
}

SG_FN bool sweep_ended(const sweep_t *s, const middle_t *m, side_t side)
{
    return s->done >= s->total && s->next_span >= m->n_spans[side];
}

/* Whether the warp has candidates, if need be from the next spans. */
SG_FN bool refill(sg_ctx_t ctx, team_t team, const seeding_args_t *a,
                  const middle_t *m, side_t side, sweep_t *s)
{
    if (s->done < s->total) {
        return true;
    }
    const span_t cells = cells_of_span(&a->grid, &a->cuts, m, side,
                                       s->next_span + sg_warp_lane(ctx));
    const uint32_t begin = a->cell_starts[cells.begin];
    s->before = sg_warp_scan(ctx, a->cell_starts[cells.end] - begin, &s->total);
    s->shift = begin - s->before;
    s->done = team.warp * SG_WARP;
    s->next_span += SG_WARP;
    return s->done < s->total;
}

/* Gives each lane a place. False for spare lanes, which repeat the last. */
SG_FN bool deal(sg_ctx_t ctx, team_t team, sweep_t *s, uint32_t *place)
{
    const uint32_t wanted = s->done + sg_warp_lane(ctx);
    const uint32_t candidate = sg_min_u32(wanted, s->total - 1);
    uint32_t lane = 0;
    SG_UNROLL
    for (uint32_t step = SG_WARP / 2; step > 0; step /= 2) {
        const uint32_t further = lane + step;
        lane =
            sg_warp_read(ctx, s->before, further) <= candidate ? further : lane;
    }
    *place = candidate + sg_warp_read(ctx, s->shift, lane);
    s->done += team.lanes;
    return wanted == candidate;
}

SG_FN void sweep_tops(sg_ctx_t ctx, team_t team, const seeding_args_t *a,
                      const middle_t *m, const tops_t *tops, sweep_t *s)
{
    if (!refill(ctx, team, a, m, TOPS, s)) {
        return;
    }
    uint32_t place;
    const bool dealt = deal(ctx, team, s, &place);
    const point_t p = load_point(a, place);
    if (dealt & is_doublet(&a->cuts, m, TOPS, p)) {
        add_top(a, m, tops, place, p.z, make_doublet(m, TOPS, p, 0, 0));
    }
    reconverge(ctx);
}

/* Returns how many hits it wrote. Idle lanes would save no time, so most
 * doublet cuts are left for the few candidates that match a top; the radial
 * one often turns away a whole layer. */
SG_FN uint32_t sweep_bottoms(sg_ctx_t ctx, team_t team, const seeding_args_t *a,
                             const middle_t *m, const tops_t *tops,
                             demand_t demand, sweep_t *s, hit_t *hits)
{
    if (!refill(ctx, team, a, m, BOTTOMS, s)) {
        return 0;
    }
    hit_t hit;
    const bool dealt = deal(ctx, team, s, &hit.place);
    const point_t p = load_point(a, hit.place);
    const bool wanted =
        dealt & in_radial_reach(&a->cuts, radial_step(m, BOTTOMS, p));
    if (!sg_warp_ballot(ctx, wanted)) {
        return 0;
    }
    const doublet_t bottom =
        load_doublet(a, m, BOTTOMS, hit.place, p, tops->with_variances);
    const span_t buckets =
        buckets_in_reach(&a->cuts, tops, bottom, tops->with_variances);
    hit.window.begin = tops->starts[buckets.begin];
    hit.window.end = tops->starts[wanted ? buckets.end : buckets.begin];
    const bool matched = try_window(&a->cuts, m, tops, bottom, demand, &hit);
    const sg_mask_t lanes = sg_warp_ballot(ctx, matched);
    if (matched) {
        hits[sg_mask_rank(ctx, lanes)] = hit;
    }
    reconverge(ctx);
    return sg_mask_count(lanes);
}

#endif
