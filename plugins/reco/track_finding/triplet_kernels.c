/* Seeding's second stage: third hits for the pairs, and the best triplets
 * around each middle hit. */
#include "thirds.h"

typedef struct {
    bench_t of_warp[SG_WARPS(POOL_LANES)];
} benches_t;

/* A pair, on its way through the middle hit's inner links. */
typedef struct {
    point_t middle;
    hub_t hub;
    arc_t arc;
    range_t axis;
    uint32_t skips, way, end_way;
} quest_t;

SG_FN void open_quest(const finding_t *a, pair_t pair, quest_t *q)
{
    const point_t outer = a->points[pair.outer];
    const way_t out = a->ways[pair.way];
    q->middle = a->points[pair.middle];
    q->hub = a->hubs[pair.middle];
    if (!pair_up(a, &q->middle, &q->hub, &outer, a->hazes[outer.hit],
                 &q->arc)) {
        return;
    }
    weigh_arc(a, &q->hub, &a->layers.links[out.link], &q->arc);
    q->axis = axis_of_pair(&q->middle, &outer, &q->arc);
    q->skips = out.skips;
    q->way = q->hub.first_way;
    q->end_way = q->hub.end_way;
}

SG_FN uint32_t next_link(const finding_t *a, quest_t *q)
{
    while (q->way < q->end_way) {
        const way_t way = a->ways[q->way++];
        if (is_on_way(way, q->axis, q->skips)) {
            return way.link;
        }
    }
    return SG_NONE;
}

SG_FN box_t try_link(const finding_t *a, const quest_t *q, uint32_t index,
                     slot_t *slot)
{
    const sg_link_t *link = &a->layers.links[index];
    aim_t aim;
    const arc_t *p = &q->arc;
    if (!aim_at(a, &q->middle, &q->hub, p, link, &aim)) {
        return no_box();
    }
    const float prompt =
        prompt_density(a, q->hub.event, p->z0, origin_variance(p, link, &aim));
    return has_hope(a, &q->hub, p, link, prompt, &aim)
               ? open_slot(a, &q->middle, &q->hub, p, link->layer, &aim, slot)
               : no_box();
}

SG_FN void extend_pairs(sg_ctx_t ctx, const finding_t *a, benches_t *benches,
                        uint32_t group)
{
    bench_t *b = &benches->of_warp[sg_warp_index(ctx)];
    slot_t *slot = &b->slots[sg_warp_lane(ctx)];
    const uint32_t count = a->queues->n_pairs;
    for (uint32_t first = group * POOL_LANES; first < count;
         first += a->n_groups * POOL_LANES) {
        SG_FOR_LANES (ctx, i, first, first + POOL_LANES) {
            quest_t q;
            memset(&q, 0, sizeof q);
            if (i < count) {
                const pair_t pair = a->pairs[i];
                open_quest(a, pair, &q);
                slot->middle = pair.middle;
                slot->outer = pair.outer;
            }
            for (uint32_t link; link = next_link(a, &q),
                                sg_warp_ballot(ctx, link != SG_NONE);) {
                search_slots(ctx, a, b,
                             link == SG_NONE ? no_box()
                                             : try_link(a, &q, link, slot));
            }
        }
    }
}
SG_GROUP_KERNEL(extend_pairs, finding_t, benches_t, POOL_LANES, 8)

/* The best seed in a crowd votes for its z0: the true ones agree. */
SG_FN void seed_triplets(sg_ctx_t ctx, const finding_t *a, uint32_t index)
{
    const uint64_t *kept =
        a->triplets + (uint64_t)index * a->cuts.seeds_per_middle;
    const uint64_t hits = (1ull << 2 * HIT_BITS) - 1;
    for (uint32_t i = 0; i < a->cuts.seeds_per_middle && kept[i]; i++) {
        if (i > 0 && ((kept[i] ^ kept[i - 1]) & hits) == 0) {
            continue; /* the same, by another link */
        }
        const uint32_t event = a->hubs[index].event,
                       begin = a->input.rows.offsets[event];
        const uint32_t middle = a->points[index].hit;
        const seed_t seed = {
            {begin + (uint32_t)((kept[i] & hits) >> HIT_BITS), middle,
             begin + (uint32_t)(kept[i] & ((1u << HIT_BITS) - 1))},
            (middle - begin) * SG_REGION_MAX_SEEDS + i,
            event,
            sg_ln(sg_bits_float((uint32_t)(kept[i] >> 2 * HIT_BITS) << 15)),
            0};
        queue_seed(ctx, a, seed);
        if (i == 0 && a->pass.kind == SG_PASS_CROWDS) {
            const point_t *first = &a->all_points[seed.hits[0]],
                          *last = &a->all_points[seed.hits[2]];
            note_origin(a, event,
                        first->z - sg_fast_divf((last->z - first->z) * first->r,
                                                sg_maxf(last->r - first->r, 1)),
                        1);
        }
    }
}
SG_ITEM_KERNEL(seed_triplets, finding_t, 256, 4)
