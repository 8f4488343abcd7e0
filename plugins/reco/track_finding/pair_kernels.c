/* Seeding's first stage: pairs of a middle hit and one on a layer further out.
 */
#include "hope.h"

#define MANY 48u          /* partners, which are worth asking for hope */
#define MOST_STRETCH 2.0f /* mm of path for each mm of radius */
#define HELD 160u         /* pairs that a warp queues at once */

/* A fan, as its points are tested against it. */
typedef struct __attribute__((aligned(16))) {
    float phi, r, z, stretch;
    float slope_low, slope_high, dz_blur, turn_rate;
    float least_turn, most_turn;
    uint32_t middle, way;
} sieve_t;

typedef struct {
    pool_t pool;
    sieve_t sieves[SG_WARP];
    pair_t held[HELD];
} bench_t;

typedef struct {
    bench_t of_warp[SG_WARPS(POOL_LANES)];
} benches_t;

/* What the second stage needs to know of a middle hit. */
SG_FN hub_t hub_at(const finding_t *a, const point_t *point, uint32_t event,
                   const gate_t *gate)
{
    const hit_t *hit = &a->hits[point->hit];
    hub_t hub;
    hub.haze = a->hazes[point->hit];
    hub.normal =
        hit->flags & IS_WIRE ? sg_unit(hit->at) : sg_cross(hit->a, hit->b);
    hub.x0 = hit->matter.x0;
    hub.field = a->cuts.seed_field != 0
                    ? a->cuts.seed_field
                    : field_at(a, sg_scale(0.75f, place_of(point))).z;
    const float steep = sg_fast_divf(point->z, point->r);
    const float kick = HIGHLAND * a->cuts.scattering_scale * a->pass.scatter *
                       softness(a, square(a->pass.max_kappa), steep) *
                       (1 + steep * steep) * (3 * hit->matter.x0 + 1e-3f);
    hub.max_omega = a->pass.max_kappa * sg_absf(hub.field) +
                    sg_fast_divf(N_SIGMA * sg_fast_sqrtf(kick), point->r);
    hub.crowd = crowd_at(a, point->hit);
    hub.n_tracks = tracks_left(a, event);
    hub.event = event;
    hub.on_disc = is_disc(a, hit->layer);
    hub.first_way = gate->first_way[SG_INWARDS];
    hub.end_way = hub.first_way + gate->n_ways[SG_INWARDS];
    return hub;
}

/* False if the point starts no pairs in this pass. */
SG_FN bool open_middle(const finding_t *a, uint32_t index, middle_t *m,
                       gate_t *gate)
{
    m->index = index;
    m->at = a->points[index];
    const tag_t tag = a->tags[m->at.hit];
    const sg_layer_t *layer = &a->layers.layers[tag.layer];
    const uint32_t step =
        sg_layer_step(layer, along_of(&m->at, layer->is_disc));
    *gate = a->gates[sg_link_slot(tag.layer, step, 0) / 2];
    m->event = tag.event;
    m->blur_along = sg_bits_float(grid_of(a, m->event, tag.layer)->reach_along);
    if (m->at.r > a->cuts.r_max || tag.is_noisy || !takes_part(a, m->event) ||
        !(a->pass.crowding & (tag.is_in_crowd ? IN_CROWDS : ELSEWHERE)) ||
        is_empty(gate->axes[0]) ||
        is_empty(overlap(slopes_of(m, gate->axes[0].low, gate->axes[0].high),
                         wanted_slopes(a, m, MOST_STRETCH)))) {
        return false;
    }
    const hub_t hub = a->hubs[index] = hub_at(a, &m->at, m->event, gate);
    const float sine =
        0.5f * a->layers.size.r_max *
        (hub.max_omega + sg_fast_divf(2 * a->pass.impact_max, square(m->at.r)));
    m->slopes = wanted_slopes(
        a, m,
        sg_fast_rsqrtf(sg_maxf(1 - sine * sine, 1 / square(MOST_STRETCH))));
    m->max_omega = hub.max_omega;
    m->blur_across = N_SIGMA * sg_fast_sqrtf(hub.haze.var_across);
    m->max_pairs = a->pass.max_pairs >> gate->rank;
    return true;
}

/* Moves `way` on to the next that has some of the wanted slopes, and gives
 * those. */
SG_FN range_t next_way(const finding_t *a, const middle_t *m,
                       const gate_t *gate, uint32_t *way, uint32_t end)
{
    for (; *way < end; ++*way) {
        const way_t w = a->ways[*way];
        const range_t axis = overlap(
            w.skips ? gate->axes[1] : gate->axes[0],
            range(w.axis.low - m->blur_along, w.axis.high + m->blur_along));
        const range_t slopes =
            overlap(slopes_of(m, axis.low, axis.high), m->slopes);
        if (!is_empty(axis) && !is_empty(slopes)) {
            return slopes;
        }
    }
    return range(1, 0);
}

/* Narrowing a fan does not thin a clump within one row. */
SG_FN uint32_t most_in_row(const finding_t *a)
{
    return 2 * a->pass.max_pairs;
}

/* A fan with too many points is narrowed, to the stiffest tracks. */
SG_FN box_t open_fan(const finding_t *a, middle_t *m, uint32_t way,
                     range_t slopes, sieve_t *sieve)
{
    const uint32_t layer = a->ways[way].layer;
    const grid_t *grid = grid_of(a, m->event, layer);
    const bool on_disc = is_disc(a, layer);
    fan_t fan = fan_to(a, m, grid, on_disc, slopes);
    box_t box =
        box_on(grid, on_disc, m->at.phi, fan.half_phi, fan.low, fan.high);
    box.height = fan.slope_low > fan.slope_high ? 0 : box.height;
    uint32_t count = points_in(a, &box);
    float share = 1;
    if (count > MANY) {
        const float per_cell =
            sg_fast_divf((float)count, (float)(box.height * box.width));
        share = hopeful_share(a, m, a->ways[way], &fan,
                              per_cell * grid->per_phi * grid->per_along);
    }
    if ((float)count * share > (float)m->max_pairs) {
        share = sg_fast_divf((float)m->max_pairs, (float)count);
        m->n_crowded++;
    }
    if (share < 1) {
        fan.half_phi *= share;
        box = box_on(grid, on_disc, m->at.phi, fan.half_phi, fan.low, fan.high);
        count = share > 0 ? sg_min_u32(points_in(a, &box),
                                       most_in_row(a) * box.height)
                          : 0;
    }
    m->n_partners += count;
    box.height = count ? box.height : 0;
    const sieve_t made = {
        m->at.phi,
        m->at.r,
        m->at.z,
        fan.stretch,
        fan.slope_low,
        fan.slope_high,
        fan.reach * (on_disc ? sg_maxf(fan.slope_high, -fan.slope_low) : 1),
        fan.turn_rate,
        fan.margin + (on_disc ? fan.turn_rate * fan.reach : 0),
        fan.half_phi,
        m->index,
        way};
    *sieve = made;
    return box;
}

SG_FN bool passes(const finding_t *a, const sieve_t *s, const point_t *outer)
{
    const float dr = outer->r - s->r, dz = outer->z - s->z;
    const float off = sg_absf(outer->phi - s->phi);
    return (uint32_t)(sg_minf(off, TWO_PI - off) <=
                      sg_minf(s->turn_rate * dr + s->least_turn,
                              s->most_turn)) &
           (dz >= s->slope_low * dr - s->dz_blur) &
           (dz <= s->slope_high * dr + s->dz_blur) &
           (sg_absf(dz) <= outer->slope_high * s->stretch * dr) &
           (sg_absf(dz) >= outer->slope_low * dr) &
           (dr <= a->cuts.delta_r_max) & (outer->r <= a->cuts.r_max);
}

SG_FN void queue_pairs(sg_ctx_t ctx, const finding_t *a, const pair_t *held,
                       uint32_t count)
{
    const uint32_t first = sg_warp_read(
        ctx,
        count && sg_warp_lane(ctx) == 0
            ? enqueue(ctx, &a->queues->n_pairs, a->pair_room, count)
            : SG_NONE,
        0);
    sg_warp_barrier(ctx);
    SG_FOR_WARP_LANES (ctx, i, 0, first == SG_NONE ? 0 : count) {
        a->pairs[first + i] = held[i];
    }
    sg_warp_barrier(ctx);
}

/* Returns how many pairs are held now. */
SG_FN uint32_t sift(sg_ctx_t ctx, const finding_t *a, bench_t *b, box_t box,
                    uint32_t n_held)
{
    turn_t t = pool_boxes(ctx, &b->pool, box);
    while (next_turn(ctx, a, &b->pool, &t, most_in_row(a))) {
        const point_t outer = a->points[t.point];
        const sieve_t sieve = b->sieves[t.owner];
        const bool fits = passes(a, &sieve, &outer) && t.has_point;
        const uint32_t at = place_in_list(ctx, fits, &n_held);
        if (stores(fits)) {
            const pair_t pair = {sieve.middle, t.point, sieve.way};
            b->held[at] = pair;
        }
        if (n_held > HELD - SG_WARP) {
            queue_pairs(ctx, a, b->held, n_held);
            n_held = 0;
        }
    }
    return n_held;
}

SG_FN void pair_middles(sg_ctx_t ctx, const finding_t *a, benches_t *benches,
                        uint32_t group)
{
    bench_t *b = &benches->of_warp[sg_warp_index(ctx)];
    const uint32_t first = (group * a->n_slices + a->slice) * POOL_LANES,
                   n_points = a->loads[a->pass_index].n_points;
    uint32_t n_held = 0;
    SG_FOR_LANES (ctx, index, first, first + POOL_LANES) {
        middle_t m;
        gate_t gate;
        memset(&m, 0, sizeof m);
        memset(&gate, 0, sizeof gate);
        const bool is_middle =
            index < n_points && open_middle(a, index, &m, &gate);
        uint32_t way = is_middle ? gate.first_way[SG_OUTWARDS] : 0;
        const uint32_t end = is_middle ? way + gate.n_ways[SG_OUTWARDS] : 0;
        for (range_t slopes; slopes = next_way(a, &m, &gate, &way, end),
                             sg_warp_ballot(ctx, way < end);
             way++) {
            box_t box = no_box();
            if (way < end) {
                box =
                    open_fan(a, &m, way, slopes, &b->sieves[sg_warp_lane(ctx)]);
            }
            n_held = sift(ctx, a, b, box, n_held);
        }
        if (is_middle) {
            book_work(ctx, a, m.event, m.n_partners);
            count_up(&tally_of(a, m.event)->n_crowded, m.n_crowded);
        }
    }
    queue_pairs(ctx, a, b->held, n_held);
}
SG_GROUP_KERNEL(pair_middles, finding_t, benches_t, POOL_LANES, 8)
