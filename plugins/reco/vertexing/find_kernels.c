/* Finds vertices in z. The tracks are a mixture: of a Student's t about each
 * vertex, with the track's own error, and of a floor of strays. Seeds start on
 * every track that is the sharpest near it, and follow their tracks by
 * expectation and maximisation. Between those steps, a seed is deleted or
 * merged with the next if that costs the likelihood little. */
#define SG_CPU_VECTORS
#include "vertex/squares.h"
#include "vertexing.h"

#include <sagitta/physics/random.h>
#include <sagitta/physics/real.h>

/* The share of strays among the tracks around one, of which so many on each
 * side tell the density. */
#define STRAY_SHARE 0.05f
#define NEIGHBOURS 100u
#define FREEDOM 15.0f     /* of the t distribution */
#define PEAK 0.392f       /* its density at 0 */
#define MISS_FREEDOM 7.0f /* likewise across the axis, where decays show */
#define SEED_MISS2 9.0f   /* a seed's track passes the axis within this */
#define LEAST_SIZE 1e-3f

/* The most that one track adds to a cost, as it may be badly measured. */
#define MOST_DELETING 2.5f
#define MOST_MERGING 1.5f

#define NEIGHBOUR_SEEDS 16u
#define LEAST_SPAN 30.0f     /* mm, over which seeds are taken to be spread */
#define CROWDED_SPACING 2.0f /* mm */

typedef struct {
    char unused;
} nothing_t;

/* Without a branch, which would keep a loop from being a vector. */
SG_FN float only_if(bool condition, float value)
{
    return sg_bits_float(sg_float_bits(value) & (0u - condition));
}

SG_FN float fade(float x2)
{
    return sg_fast_divf(FREEDOM, FREEDOM + x2);
}

/* The density over that at 0. */
SG_FN float bell(float x)
{
    const float once = fade(x * x), twice = once * once;
    const float fourth = twice * twice;
    return only_if(x * x < REACH * REACH, fourth * fourth);
}

SG_FN bool is_sharp(const vertexing_t *a, uint32_t event, uint32_t row)
{
    return a->by_z[row] * a->events[event].widest > 1;
}

/* Equal errors are ranked at random, lest a row of them leave one seed. */
SG_FN bool outshines(const vertexing_t *a, uint32_t first, uint32_t row,
                     uint32_t other)
{
    return a->rays[row].miss2 < SEED_MISS2 &&
           (a->by_z[row] != a->by_z[other]
                ? a->by_z[row] > a->by_z[other]
                : sg_scramble(row - first) > sg_scramble(other - first));
}

SG_FN bool is_seed(const vertexing_t *a, uint32_t event, range_t all,
                   uint32_t row)
{
    if (!is_sharp(a, event, row) || a->rays[row].miss2 >= SEED_MISS2) {
        return false;
    }
    const float z = a->z[row], error = 1 / a->by_z[row];
    for (uint32_t i = row + 1; i < all.end && a->z[i] - z < error; i++) {
        if (outshines(a, all.begin, i, row)) {
            return false;
        }
    }
    for (uint32_t i = row; i > all.begin && z - a->z[i - 1] < error; i--) {
        if (outshines(a, all.begin, i - 1, row)) {
            return false;
        }
    }
    return true;
}

/* Leaves a seed or a gap at each track, for the first `prune` to close up. */
SG_FN void vertexing_sow(SG_UNUSED sg_ctx_t ctx, const vertexing_t *a,
                         uint32_t row)
{
    const uint32_t event = SG_EVENT_OF(a->tracks.rows, row);
    const range_t all = {a->tracks.rows.offsets[event],
                         first_track(a, event, NOWHERE)};
    const seed_t seed = {a->z[row], is_seed(a, event, all, row) ? 2.0f : 0, 0,
                         0, false};
    a->moved[row] = seed;
    a->stray[row] = a->floor[row] = 1;
    if (row < all.end) {
        const uint32_t low = row - sg_min_u32(row - all.begin, NEIGHBOURS);
        const uint32_t high = sg_min_u32(row + NEIGHBOURS, all.end - 1);
        const float density =
            (float)(high - low + 1) /
            (a->z[high] - a->z[low] + 2 * REACH * a->events[event].widest);
        const float miss2 = a->rays[row].miss2;
        const float near = sg_fast_divf(MISS_FREEDOM, MISS_FREEDOM + miss2);
        a->stray[row] = STRAY_SHARE * density / a->by_z[row];
        a->floor[row] = a->stray[row] / (PEAK * near * near * near * near) /
                        (1 + miss2 / 16);
    }
}
SG_ITEM_KERNEL(vertexing_sow, vertexing_t, 256, 1)

SG_FN void vertexing_explain(SG_UNUSED sg_ctx_t ctx, const vertexing_t *a,
                             uint32_t row)
{
    const uint32_t event = SG_EVENT_OF(a->tracks.rows, row);
    if (a->events[event].settled) {
        return;
    }
    if (!is_sharp(a, event, row)) {
        a->share[row] = 0;
        return;
    }
    const range_t slots = slots_of(a, event);
    const float z = a->z[row], by_z = a->by_z[row], reach = REACH / by_z;
    float density = a->floor[row];
    for (uint32_t k = first_seed(a->seeds, slots, z - reach);
         k < slots.end && a->seeds[k].z < z + reach; k++) {
        density += a->seeds[k].size * bell((z - a->seeds[k].z) * by_z);
    }
    a->share[row] = 1 / density;
}
SG_ITEM_KERNEL(vertexing_explain, vertexing_t, 256, 1)

SG_FN seed_t merged(seed_t first, seed_t second)
{
    const float precision = first.precision + second.precision;
    first.z += (second.z - first.z) * (second.precision + 1e-20f) /
               (precision + 2e-20f);
    first.size += second.size;
    first.precision = precision;
    return first;
}

/* A lane takes STRIP tracks at a time, which a CPU does as one vector. The last
 * strip may reach past its range, and what it finds there is dropped. */
#define STRIP (SG_GPU ? 1u : LONGEST_STRIP)
#define FOR_STRIPS(ctx, first, range)                                          \
    for (uint64_t first = (range).begin + sg_warp_lane(ctx) * STRIP;           \
         first < (range).end; first += SG_WARP * STRIP)

SG_FN float sum_of(sg_ctx_t ctx, const float parts[STRIP])
{
    float sum = 0;
    for (uint32_t i = 0; i < STRIP; i++) {
        sum += parts[i];
    }
    return warp_sumf(ctx, sum);
}

/* What the log likelihood loses if a track's density changes by a share of
 * itself, but not below `least` of it. */
SG_FN float loss(float change, float least, float most)
{
    return sg_minf(-sg_ln(sg_maxf(1 + change, least + SG_TINY)), most);
}

/* Where collisions are few, two are less likely to be side by side. */
SG_FN float surprise(const vertexing_t *a, range_t slots, uint32_t k)
{
    const uint32_t low = k - sg_min_u32(k - slots.begin, NEIGHBOUR_SEEDS);
    const uint32_t high = sg_min_u32(k + NEIGHBOUR_SEEDS, slots.end - 1);
    const float spacing =
        (sg_absf(a->seeds[high].z - a->seeds[low].z) + LEAST_SPAN) /
        (float)(high - low + 1);
    return sg_logf(sg_maxf(spacing / CROWDED_SPACING, 1));
}

SG_FN seed_t judged(sg_ctx_t ctx, const vertexing_t *a, uint32_t event,
                    uint32_t k)
{
    seed_t seed = a->seeds[k];
    const bool has_next =
        k + 1 < slots_of(a, event).end &&
        a->seeds[k + 1].z - seed.z < REACH * a->events[event].widest;
    const seed_t next = a->seeds[k + has_next], both = merged(seed, next);
    const range_t near = tracks_near(a, event, seed.z, next.z);
    float if_deleted[STRIP] = {0}, if_merged[STRIP] = {0};
    FOR_STRIPS (ctx, first, near) {
        const uint32_t inside = near.end - (uint32_t)first;
        SG_VECTOR_LOOP
        for (uint32_t i = 0; i < STRIP; i++) {
            const float z = a->z[first + i], by_z = a->by_z[first + i];
            const float share = a->share[first + i];
            const float least = a->floor[first + i] * share;
            const float own = seed.size * bell((z - seed.z) * by_z);
            const float change = both.size * bell((z - both.z) * by_z) - own -
                                 next.size * bell((z - next.z) * by_z);
            const float deleted = loss(-own * share, least, MOST_DELETING);
            const float moved = loss(change * share, least, MOST_MERGING);
            if_deleted[i] += only_if(i < inside, deleted);
            if_merged[i] += only_if(i < inside, moved);
        }
    }
    const float deleting = sum_of(ctx, if_deleted) - seed.size;
    const float merging =
        sum_of(ctx, if_merged) - surprise(a, slots_of(a, event), k);
    seed.merges = has_next && merging < deleting;
    seed.cost = seed.merges ? merging : deleting;
    return seed;
}

SG_FN seed_t followed(sg_ctx_t ctx, const vertexing_t *a, uint32_t event,
                      seed_t seed)
{
    const range_t near = tracks_near(a, event, seed.z, seed.z);
    float sizes[STRIP] = {0}, pulls[STRIP] = {0}, precisions[STRIP] = {0};
    FOR_STRIPS (ctx, first, near) {
        const uint32_t inside = near.end - (uint32_t)first;
        SG_VECTOR_LOOP
        for (uint32_t i = 0; i < STRIP; i++) {
            const float by_z = a->by_z[first + i];
            const float x = (a->z[first + i] - seed.z) * by_z;
            const float weight = bell(x) * a->share[first + i];
            const float trusted = weight * fade(x * x) * by_z;
            sizes[i] += only_if(i < inside, weight);
            pulls[i] += only_if(i < inside, trusted * x);
            precisions[i] += only_if(i < inside, trusted * by_z);
        }
    }
    const float precision = sum_of(ctx, precisions);
    seed.z += sum_of(ctx, pulls) / (precision + 1e-20f);
    seed.precision = seed.size * precision;
    seed.size = sg_maxf(seed.size * sum_of(ctx, sizes), LEAST_SIZE);
    return seed;
}

SG_FN void vertexing_move(sg_ctx_t ctx, const vertexing_t *a,
                          SG_UNUSED nothing_t *shared, uint32_t group)
{
    const uint32_t event = group / a->groups;
    const range_t slots = slots_of(a, event);
    if (a->events[event].settled) {
        return;
    }
    FOR_WARP_SLOTS (ctx, a, group, slots, k) {
        const seed_t seed = a->judges ? judged(ctx, a, event, k)
                                      : followed(ctx, a, event, a->seeds[k]);
        sg_warp_barrier(ctx);
        if (sg_warp_lane(ctx) == 0) {
            (a->judges ? a->moved : a->seeds)[k] = seed;
        }
    }
}
SG_GROUP_KERNEL(vertexing_move, vertexing_t, nothing_t, 128, 1)

/* Of neighbours only the cheapest goes, as that changes the others' costs. */
SG_FN bool goes(const vertexing_t *a, range_t slots, uint32_t k)
{
    const float cost = a->moved[k].cost;
    return !a->is_first && cost < a->worth &&
           (k == slots.begin || cost < a->moved[k - 1].cost) &&
           (k + 1 == slots.end || cost <= a->moved[k + 1].cost);
}

SG_FN void vertexing_prune(sg_ctx_t ctx, const vertexing_t *a,
                           SG_UNUSED nothing_t *shared, uint32_t event)
{
    event_t *const e = &a->events[event];
    range_t slots = {a->tracks.rows.offsets[event],
                     a->tracks.rows.offsets[event + 1]};
    if (e->settled) {
        return;
    }
    slots = a->is_first ? slots : slots_of(a, event);
    uint32_t kept = 0;
    for (uint32_t first = slots.begin; first < slots.end; first += ctx.lanes) {
        const uint32_t k = sg_min_u32(first + ctx.lane, slots.end - 1);
        const bool stays =
            k == first + ctx.lane && a->moved[k].size > 0 && !goes(a, slots, k);
        uint32_t total;
        const uint32_t place = kept + sg_group_scan(ctx, stays, &total);
        if (stays) {
            const bool takes = k > slots.begin && a->moved[k - 1].merges &&
                               goes(a, slots, k - 1);
            a->seeds[slots.begin + place] =
                takes ? merged(a->moved[k - 1], a->moved[k]) : a->moved[k];
        }
        kept += total;
    }
    sg_barrier(ctx);
    if (ctx.lane == 0) {
        e->settled = a->is_last && kept == slots.end - slots.begin;
        e->n_vertices = kept;
    }
}
SG_GROUP_KERNEL(vertexing_prune, vertexing_t, nothing_t, 512, 1)
