/* Seeding's first stage: pairs of a middle hit and one on a layer further out.
 */
#include "links.h"

#define HELD 8 /* pairs that a lane queues at once */

typedef struct {
    float low, high;
} range_t;

SG_FN range_t range(float low, float high)
{
    const range_t r = {low, high};
    return r;
}

SG_FN range_t overlap(range_t a, range_t b)
{
    return range(sg_maxf(a.low, b.low), sg_minf(a.high, b.high));
}

SG_FN range_t hull(range_t a, range_t b)
{
    return range(sg_minf(a.low, b.low), sg_maxf(a.high, b.high));
}

SG_FN range_t scaled(range_t r, float factor)
{
    return range(sg_minf(r.low * factor, r.high * factor),
                 sg_maxf(r.low * factor, r.high * factor));
}

/* The search around a middle hit. */
typedef struct {
    point_t at;
    uint32_t index, event, max_pairs;
    float max_omega, blur_along, blur_across;
    uint32_t n_partners, n_crowded;
} middle_t;

/* The dz/dr of the lines through the middle hit that a link is for. */
SG_FN range_t slopes_of(const middle_t *m, float z_low, float z_high)
{
    return scaled(range(m->at.z - z_high, m->at.z - z_low),
                  sg_fast_divf(1, m->at.r));
}

/* The part of an outer layer that lines with these dz/dr cross. */
SG_FN range_t along_for(const middle_t *m, const grid_t *grid, bool on_disc,
                        range_t slopes)
{
    const float gap = grid->at - (on_disc ? m->at.z : m->at.r);
    if (on_disc) {
        slopes = scaled(slopes, with_sign(1, gap));
        slopes = range(sg_fast_divf(1, sg_maxf(slopes.high, 1e-4f)),
                       sg_fast_divf(1, sg_maxf(slopes.low, 1e-4f)));
    }
    const float far = sg_absf(gap), from = on_disc ? m->at.r : m->at.z;
    const range_t r = hull(scaled(slopes, sg_maxf(far - grid->depth, 0)),
                           scaled(slopes, far + grid->depth));
    return range(from + r.low, from + r.high);
}

/* It is empty if its slopes are. */
SG_FN fan_t fan_to(const finding_t *a, const middle_t *m, const grid_t *grid,
                   bool on_disc, range_t slopes)
{
    const float r = m->at.r, blur = m->blur_along;
    const float r_far = sg_minf(
        on_disc ? sg_minf(along_for(m, grid, true, slopes).high, grid->high)
                : grid->at + grid->depth,
        r + a->cuts.delta_r_max);
    const float r_near =
        on_disc ? sg_maxf(r, grid->low) : grid->at - grid->depth;
    const float d0 = a->pass.impact_max;
    const float max_omega =
        sg_minf(m->max_omega + sg_fast_divf(2 * d0, r * r_near),
                sg_fast_divf(2, r_near));
    /* A bent track has more path for its radius, so it looks steeper. */
    const float gap = sg_maxf(r_far - r, 1e-2f), s = arc_over(r, max_omega);
    const float path = sg_maxf(arc_over(r + gap, max_omega) - s, gap);
    const float stretch = sg_fast_divf(path, gap);
    const range_t from_beam =
        slopes_of(m, a->pass.z_low - blur, a->pass.z_high + blur);
    slopes =
        overlap(slopes, hull(from_beam,
                             scaled(from_beam, sg_fast_divf(stretch * r, s))));
    const float steepest = m->at.slope_high * stretch, least = m->at.slope_low;
    slopes = overlap(slopes, range(slopes.low > -least ? least : -steepest,
                                   slopes.high < least ? -least : steepest));
    fan_t fan;
    const range_t along = along_for(m, grid, on_disc, slopes);
    fan.slope_low = slopes.low;
    fan.slope_high = slopes.high;
    fan.reach = sg_bits_float(grid->reach_along) + blur;
    fan.low = along.low - fan.reach;
    fan.high = along.high + fan.reach;
    fan.margin =
        sg_fast_divf(sg_bits_float(grid->reach_across) + m->blur_across, r);
    fan.half_phi = sg_minf(0.5f * max_omega * path + fan.margin, 1);
    fan.turn_rate = 0.5f * max_omega * stretch;
    fan.stretch = stretch;
    return fan;
}

/* The outer points of a fan's pairs that are not yet queued. */
typedef struct {
    uint32_t outer[HELD], count;
} held_t;

SG_FN void write_pairs(const finding_t *a, const fan_t *fan, const held_t *held,
                       uint32_t first)
{
    for (uint32_t i = 0; i < held->count && first != SG_NONE; i++) {
        const pair_t pair = {fan->middle, held->outer[i], fan->link};
        a->pairs[first + i] = pair;
    }
}

SG_FN void flush(sg_ctx_t ctx, const finding_t *a, const fan_t *fan,
                 held_t *held)
{
    write_pairs(a, fan, held,
                enqueue(ctx, &a->queues->n_pairs, a->pair_room, held->count));
    held->count = 0;
}

/* Makes the pairs of every `stride`-th point of the sweep, from the `lane`-th
 * on.
 */
SG_FN void pair_in(sg_ctx_t ctx, const finding_t *a, const fan_t *fan,
                   const point_t *middle, sweep_t w, uint32_t lane,
                   uint32_t stride, held_t *held)
{
    const float dr_blur = w.on_disc ? fan->reach : 0;
    const float dz_blur =
        fan->reach *
        (w.on_disc ? sg_maxf(fan->slope_high, -fan->slope_low) : 1);
    const float dr_max =
        sg_minf(a->cuts.delta_r_max, a->cuts.r_max - middle->r);
    for (uint32_t n = 0; n < fan->most && more_from(a, &w, lane);
         w.at += stride) {
        const point_t outer = a->points[w.at];
        const float dr = outer.r - middle->r, dz = outer.z - middle->z;
        const float turn = sg_minf(
            fan->turn_rate * (dr + dr_blur) + fan->margin, fan->half_phi);
        const uint32_t fits =
            (uint32_t)(sg_absf(wrapped(outer.phi - middle->phi)) <= turn) &
            (dz >= fan->slope_low * dr - dz_blur) &
            (dz <= fan->slope_high * dr + dz_blur) &
            (sg_absf(dz) <= outer.slope_high * fan->stretch * dr) &
            (sg_absf(dz) >= outer.slope_low * dr) & (dr <= dr_max);
        held->outer[held->count] = w.at;
        held->count += fits;
        n += fits;
        if (held->count == HELD) {
            flush(ctx, a, fan, held);
        }
    }
}

/* Its lanes share the fan's rows or, if those are few, the points of each. A
 * fan that may have to be cut short is one lane's. */
SG_FN void search_part(sg_ctx_t ctx, const finding_t *a, fan_t fan,
                       uint32_t lane, held_t *held)
{
    const uint32_t layer = a->layers.links[fan.link].layer;
    const point_t *middle = &a->points[fan.middle];
    sweep_t w =
        sweep(a, grid_of(a, a->hubs[fan.middle].event, layer),
              is_disc(a, layer), middle->phi, fan.half_phi, fan.low, fan.high);
    const bool is_alone = fan.most != SG_NONE;
    const bool shares_rows = !is_alone && w.rows_left >= FAN_LANES / 2;
    if (shares_rows) {
        const uint32_t each = sg_pieces(w.rows_left, FAN_LANES);
        const uint32_t first = sg_min_u32(lane * each, w.rows_left);
        w.row += first - (w.row + first < w.n_rows ? 0 : w.n_rows);
        w.rows_left = sg_min_u32(each, w.rows_left - first);
    }
    w.rows_left = is_alone && lane ? 0 : w.rows_left;
    const bool shares_points = !is_alone && !shares_rows;
    pair_in(ctx, a, &fan, middle, w, shares_points ? lane : 0,
            shares_points ? FAN_LANES : 1, held);
}

SG_FN void search_fans(sg_ctx_t ctx, const finding_t *a, SG_UNUSED char *shared,
                       uint32_t group)
{
    const uint32_t count = a->queues->n_fans * FAN_LANES;
    FOR_QUEUE (ctx, a, group, i, count) {
        const fan_t fan = a->fans[i < count ? i / FAN_LANES : 0];
        held_t held;
        held.count = 0;
        if (i < count) {
            search_part(ctx, a, fan, i % FAN_LANES, &held);
        }
        write_pairs(a, &fan, &held,
                    enqueue_together(ctx, &a->queues->n_pairs, a->pair_room,
                                     held.count));
    }
}
SG_GROUP_KERNEL(search_fans, finding_t, char, QUEUE_LANES, 16)

SG_FN void seek_pairs(sg_ctx_t ctx, const finding_t *a, middle_t *m,
                      uint32_t link, range_t slopes)
{
    const uint32_t layer = a->layers.links[link].layer;
    const grid_t *grid = grid_of(a, m->event, layer);
    const bool on_disc = is_disc(a, layer);
    fan_t fan = fan_to(a, m, grid, on_disc, slopes);
    if (fan.slope_low > fan.slope_high) {
        return;
    }
    sweep_t w =
        sweep(a, grid, on_disc, m->at.phi, fan.half_phi, fan.low, fan.high);
    const uint32_t count = points_in(w);
    if (count == 0) {
        return;
    }
    if (count > m->max_pairs) {
        fan.half_phi *= sg_fast_divf((float)m->max_pairs, (float)count);
        w = sweep(a, grid, on_disc, m->at.phi, fan.half_phi, fan.low, fan.high);
        m->n_crowded++;
    }
    fan.middle = m->index;
    fan.link = link;
    fan.most = count > 2 * m->max_pairs && points_in(w) > 2 * m->max_pairs
                   ? 2 * m->max_pairs
                   : SG_NONE;
    m->n_partners += sg_min_u32(count, 2 * m->max_pairs);
    if (SG_GPU) {
        const uint32_t at = enqueue(ctx, &a->queues->n_fans, a->fan_room, 1);
        if (at != SG_NONE) {
            a->fans[at] = fan;
        }
    } else {
        held_t held;
        held.count = 0;
        pair_in(ctx, a, &fan, &m->at, w, 0, 1, &held);
        if (held.count) {
            flush(ctx, a, &fan, &held);
        }
    }
}

/* What the second stage needs to know of a middle hit. */
SG_FN hub_t hub_at(const finding_t *a, const point_t *point, uint32_t event)
{
    const hit_t *hit = &a->hits[point->hit];
    const sg_layer_t *layer = &a->layers.layers[hit->layer];
    hub_t hub;
    hub.event = event;
    hub.slot = sg_link_slot(
        hit->layer, sg_layer_step(layer, along_of(point, layer->is_disc)), 0);
    hub.field = a->cuts.seed_field != 0
                    ? a->cuts.seed_field
                    : field_at(a, sg_scale(0.75f, hit->at)).z;
    const float steep = sg_fast_divf(point->z, point->r);
    const float kick = HIGHLAND * a->cuts.scattering_scale * a->pass.scatter *
                       softness(a, square(a->pass.max_kappa), steep) *
                       (1 + steep * steep) * (3 * hit->matter.x0 + 1e-3f);
    hub.max_omega = a->pass.max_kappa * sg_absf(hub.field) +
                    sg_fast_divf(N_SIGMA * sg_fast_sqrtf(kick), point->r);
    return hub;
}

SG_FN void pair_middle(sg_ctx_t ctx, const finding_t *a, uint32_t item)
{
    const uint32_t index = item * a->n_slices + a->slice;
    if (index >= a->free_before[SG_CAPACITY(a->input.rows)]) {
        return;
    }
    middle_t m;
    m.at = a->points[index];
    m.index = index;
    m.event = SG_EVENT_OF(a->input.rows, m.at.hit);
    const hit_t *hit = &a->hits[m.at.hit];
    if (m.at.r > a->cuts.r_max || (hit->flags & IS_NOISY) ||
        !takes_part(a, m.event) ||
        !(a->pass.crowding &
          (hit->flags & IS_IN_CROWD ? IN_CROWDS : ELSEWHERE))) {
        return;
    }
    const hub_t hub = a->hubs[index] = hub_at(a, &m.at, m.event);
    m.max_omega = hub.max_omega;
    m.blur_along = sg_bits_float(grid_of(a, m.event, hit->layer)->reach_along);
    m.blur_across = N_SIGMA * sg_fast_sqrtf(hit->var_across);
    m.n_partners = m.n_crowded = 0;
    const uint32_t *first_link = a->layers.first_link + hub.slot;
    /* Where lines that have an inner layer meet the axis, by the outer skips.
     */
    range_t near = range(SG_FAR, -SG_FAR), far = near;
    uint32_t rank = SG_MAX_RANK;
    for (uint32_t i = first_link[SG_INWARDS]; i < first_link[SG_INWARDS + 1];
         i++) {
        const sg_link_t *link = &a->layers.links[i];
        const range_t axis = range(link->low, link->high);
        near = is_open(a, link, 0) ? hull(near, axis) : near;
        far = is_open(a, link, 1) ? hull(far, axis) : far;
        if (is_open(a, link, 0) && link->low < a->beam.z &&
            link->high > a->beam.z) {
            rank = sg_min_u32(rank, link->rank + link->skips);
        }
    }
    m.max_pairs = a->pass.max_pairs >> rank;
    const range_t from_beam = slopes_of(&m, a->pass.z_low - m.blur_along,
                                        a->pass.z_high + m.blur_along);
    const range_t wanted = hull(from_beam, scaled(from_beam, 2));
    /* Lanes skip their idle links apart, and then do the work together. */
    for (uint32_t i = first_link[SG_OUTWARDS]; near.low <= near.high; i++) {
        range_t slopes = range(1, 0);
        for (; i < first_link[SG_OUTWARDS + 1]; i++) {
            const sg_link_t *link = &a->layers.links[i];
            const range_t axis = overlap(
                link->skips ? far : near,
                range(link->low - m.blur_along, link->high + m.blur_along));
            slopes = overlap(slopes_of(&m, axis.low, axis.high), wanted);
            if (axis.low <= axis.high && slopes.low <= slopes.high) {
                break;
            }
        }
        if (i >= first_link[SG_OUTWARDS + 1]) {
            break;
        }
        seek_pairs(ctx, a, &m, i, slopes);
    }
    book_work(ctx, a, m.event, m.n_partners);
    count_up(&tally_of(a, m.event)->n_crowded, m.n_crowded);
}
SG_ITEM_KERNEL(pair_middle, finding_t, 128, 6)
