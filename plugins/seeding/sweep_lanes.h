/* A middle's candidates on a GPU. Each lane looks up one span of the grid; the
 * spans are then laid end to end and dealt out, a point to a lane. */
#ifndef SEEDING_SWEEP_LANES_H
#define SEEDING_SWEEP_LANES_H

#include "ranking.h"

typedef struct {
    uint32_t before; /* points in the spans of lower lanes */
    uint32_t shift;  /* from the number of a candidate to its place */
    uint32_t total;
} spans_t;

SG_FN spans_t look_up_spans(sg_ctx_t ctx, const seeding_args_t *a,
                            const middle_t *m, side_t side, uint32_t first)
{
    const uint32_t i = first + sg_warp_lane(ctx);
    const uint32_t step = i / a->grid.phi_visits;
    span_t places = {0, 0};
    if (step < m->n_bands[side]) {
        const uint32_t band = m->first_band[side] + step;
        places = places_in(a, m, i - step * a->grid.phi_visits, band,
                           cells_in_reach(a, m, side, band));
    }
    spans_t spans;
    spans.before = sg_warp_scan(ctx, places.end - places.begin, &spans.total);
    spans.shift = places.begin - spans.before;
    return spans;
}

SG_FN uint32_t place_of(sg_ctx_t ctx, spans_t spans, uint32_t candidate)
{
    uint32_t lane = 0;
    SG_UNROLL
    for (uint32_t step = SG_WARP / 2; step > 0; step /= 2) {
        const uint32_t before = sg_warp_read(ctx, spans.before, lane + step);
        lane += before <= candidate ? step : 0;
    }
    return candidate + sg_warp_read(ctx, spans.shift, lane);
}

SG_FN void try_bottoms(sg_ctx_t ctx, const seeding_args_t *a, const middle_t *m,
                       const tops_t *tops, ranking_t *r, uint32_t place,
                       point_t p, bool passed)
{
    const doublet_t bottom = load_doublet(a, m, BOTTOMS, place, p);
    const span_t buckets =
        buckets_in_reach(&a->cuts, tops, bottom, m->has_variances);
    span_t window = {0, 0};
    if (passed) {
        window.begin = tops->starts[buckets.begin];
        window.end = tops->starts[buckets.end];
    }
    rank_triplets(ctx, a, m, tops, r, bottom, p.r, place, window);
}

/* Adds the middle's tops to `tops`, or ranks the triplets of its bottoms. */
SG_FN void sweep(sg_ctx_t ctx, team_t team, const seeding_args_t *a,
                 const middle_t *m, side_t side, const tops_t *tops,
                 ranking_t *r)
{
    const uint32_t n_spans = m->n_bands[side] * a->grid.phi_visits;
    for (uint32_t first = 0; first < n_spans; first += SG_WARP) {
        const spans_t spans = look_up_spans(ctx, a, m, side, first);
        for (uint32_t done = team.is_group ? team.lane - sg_warp_lane(ctx) : 0;
             done < spans.total; done += team.lanes) {
            const uint32_t i = done + sg_warp_lane(ctx);
            const uint32_t place =
                place_of(ctx, spans, sg_min_u32(i, spans.total - 1));
            const point_t p = load_point(a, place);
            const bool passed = i < spans.total &&
                                is_doublet(&a->cuts, m, side, p) &&
                                in_z_neighbourhood(&a->grid, m, p.z);
            if (side == BOTTOMS) {
                try_bottoms(ctx, a, m, tops, r, place, p, passed);
            } else if (passed) {
                add_top(tops, place, make_doublet(m, TOPS, p, 0, 0).cot);
            }
        }
    }
}

#endif
