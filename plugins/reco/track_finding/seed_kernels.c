/* Seeds that are not triplets on linked layers: pairs, and those
 * that another step gives. */
#include "priors.h"
#include "queues.h"

/* A looper may reach fewer than three layers, and strips may fix a track only
 * once it is under way. Their seed is the beam line and two hits, the first
 * with no layer inside it.  */

/* Whether lines from all over the luminous region cross a layer on their way.
 */
SG_FN bool has_layer_inside(const finding_t *a, uint32_t slot)
{
    const float half = 2 * sg_fast_sqrtf(a->beam.var_z);
    const uint32_t *first = a->layers.first_link + slot + SG_INWARDS;
    bool has_one = false;
    for (uint32_t i = first[0]; i < first[1]; i++) {
        const sg_link_t *link = &a->layers.links[i];
        has_one |=
            link->low < a->beam.z - half && link->high > a->beam.z + half;
    }
    return has_one;
}

SG_FN bool is_next(const finding_t *a, uint32_t slot, uint32_t layer)
{
    const uint32_t *first = a->layers.first_link + slot + SG_OUTWARDS;
    bool is_linked = false;
    for (uint32_t i = first[0]; i < first[1]; i++) {
        is_linked |=
            a->layers.links[i].layer == layer && !a->layers.links[i].skips;
    }
    return is_linked;
}

SG_FN void seed_pairs(sg_ctx_t ctx, const finding_t *a, uint32_t index)
{
    const point_t first = a->points[index];
    const hit_t *hit = &a->hits[first.hit];
    const haze_t haze = a->hazes[first.hit];
    const uint32_t event = a->tags[first.hit].event;
    const uint32_t begin = a->free_before[a->input.rows.offsets[event]];
    const uint32_t count = tally_of(a, event)->n_free_hits;
    if (!takes_part(a, event) || a->tags[first.hit].is_in_crowd) {
        return;
    }
    const sg_layer_t *layer = &a->layers.layers[hit->layer];
    const uint32_t slot = sg_link_slot(
        hit->layer, sg_layer_step(layer, along_of(&first, layer->is_disc)), 0);
    if (first.r > a->cuts.r_max || has_layer_inside(a, slot)) {
        return;
    }
    const float max_omega =
        1.1f * a->pass.max_kappa * sg_absf(field_at(a, hit->at).z) +
        sg_fast_divf(0.02f + 4 * sg_fast_sqrtf(haze.var_across) / first.r,
                     first.r);
    for (uint32_t i = 0; i < count; i++) {
        const point_t second = a->points[begin + i];
        const hit_t *other = &a->hits[second.hit];
        const float omega = off_zero(
            omega_through(sg_vec(0, 0, 0), hit->at, other->at), LEAST_OMEGA);
        const float gap = path_between(&first, &second, omega);
        const float lever =
            sg_fast_divf(arc_over(first.r, omega), sg_maxf(gap, 1));
        const float z0 = first.z - (second.z - first.z) * lever;
        const float blur =
            2 * sg_fast_sqrtf(haze.var_z + a->hazes[second.hit].var_z) *
            (1 + lever);
        if (sg_absf(omega) < max_omega && gap > 0.15f * first.r &&
            second.r > 0.8f * first.r && second.r <= a->cuts.r_max &&
            sg_absf(second.z - first.z) <=
                a->cuts.max_slope * sg_minf(gap, 1e6f) &&
            z0 > a->pass.z_low - blur && z0 < a->pass.z_high + blur &&
            (sg_absf(omega) * a->cuts.looper_reach > 2 ||
             is_next(a, slot, other->layer))) {
            const seed_t seed = {{first.hit, second.hit, SG_NONE},
                                 (index - begin) * count + i,
                                 event,
                                 0,
                                 0};
            queue_seed(ctx, a, seed);
        }
    }
}
SG_ITEM_KERNEL(seed_pairs, finding_t, 64, 4)

SG_FN uint32_t given_hit(const finding_t *a, uint32_t event, uint32_t point)
{
    if (point >= SG_EVENT_SIZE(a->given_points.rows, event)) {
        return SG_NONE;
    }
    const uint32_t measurement =
        a->given_points
            .measurement[a->given_points.rows.offsets[event] + point];
    return measurement < SG_EVENT_SIZE(a->input.rows, event)
               ? a->hit_of[a->input.rows.offsets[event] + measurement]
               : SG_NONE;
}

SG_FN void seed_given(sg_ctx_t ctx, const finding_t *a, uint32_t row)
{
    const uint32_t event = SG_EVENT_OF(a->given.rows, row);
    const uint32_t id = row - a->given.rows.offsets[event];
    const seed_t seed = {{given_hit(a, event, a->given.bottom[row]),
                          given_hit(a, event, a->given.middle[row]),
                          given_hit(a, event, a->given.top[row])},
                         id,
                         event,
                         0,
                         0};
    if (a->verdicts.rejected && id >= SG_EVENT_SIZE(a->verdicts.rows, event)) {
        sg_fault(ctx, event, id, FAULT_SEED_PARAMS);
        return;
    }
    bool is_wanted =
        !a->verdicts.rejected ||
        !a->verdicts.rejected[a->verdicts.rows.offsets[event] + id];
    for (uint32_t i = 0; i < 3; i++) {
        if (seed.hits[i] == SG_NONE) {
            sg_fault(ctx, event, id, FAULT_SEED_INDEX);
            return;
        }
        is_wanted &= seed.hits[i] != seed.hits[(i + 1) % 3] &&
                     a->is_free[seed.hits[i]] &&
                     a->all_points[seed.hits[i]].r <= a->cuts.r_max;
    }
    if (is_wanted) {
        queue_seed(ctx, a, seed);
    }
}
SG_ITEM_KERNEL(seed_given, finding_t, 256, 4)
