/* What extend_pairs does, on a CPU with AVX2: a middle hit's pairs go through
 * the functions of arc.h side by side, with the same results to the bit. */
#define SG_CPU_VECTORS
#include "finding.h"
#include <sagitta/kernel.h>

/* Clang leaves the loops scalar, so it only gets to analyse them. */
#if defined SG_CPU_AVX2 && (!defined __clang__ || defined __clang_analyzer__)
#define HAVE_PACKS
#include "reco/transpose.h"
#include "reco/words.h"
#include "thirds.h"

enum { LANES = 8, WAITING = 64 };

typedef struct __attribute__((aligned(32))) {
    ROWS_OF(point_t, outers, LANES);
    ROWS_OF(haze_t, hazes, LANES);
    ROWS_OF(arc_t, arcs, LANES);
    ROWS_OF(range_t, axes, LANES);
    ROWS_OF(aim_t, aims, LANES);
    ROWS_OF(run_t, bins, LANES);
    float x0_between[LANES], votes[LANES];
    uint32_t layers[LANES], skips[LANES], is_live[LANES], is_kept[LANES];
    point_t middle;
    hub_t hub;
} pack_t;

/* Lanes beyond the `count` repeat the last pair. */
SG_FN SG_CPU_AVX2 void fill(const finding_t *a, const pair_t *pairs,
                            uint32_t count, pack_t *pack)
{
    pack->middle = a->points[pairs->middle];
    pack->hub = a->hubs[pairs->middle];
    const float *outers[LANES], *hazes[LANES];
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const pair_t pair = pairs[sg_min_u32(lane, count - 1)];
        const way_t *way = &a->ways[pair.way];
        const point_t *point = &a->points[pair.outer];
        outers[lane] = (const float *)point;
        hazes[lane] = (const float *)&a->hazes[point->hit];
        pack->x0_between[lane] = a->layers.links[way->link].x0_between;
        pack->layers[lane] = way->layer;
        pack->skips[lane] = way->skips;
        pack->is_live[lane] = lane < count;
    }
    _Static_assert(sizeof(point_t) == 32 && sizeof(haze_t) == 16, "in fours");
    spread_words(outers, 0, *pack->outers, LANES);
    spread_words(outers, 4, *pack->outers, LANES);
    spread_words(hazes, 0, *pack->hazes, LANES);
}

SG_FN void pair_lane(const finding_t *a, pack_t *pack, uint32_t lane)
{
    point_t outer;
    haze_t haze;
    arc_t arc;
    LOAD_WORDS(pack->outers, lane, &outer);
    LOAD_WORDS(pack->hazes, lane, &haze);
    const sg_link_t link = {.x0_between = pack->x0_between[lane],
                            .layer = (uint16_t)pack->layers[lane]};
    pack->is_live[lane] &=
        pair_up(a, &pack->middle, &pack->hub, &outer, haze, &arc);
    weigh_arc(a, &pack->hub, &link, &arc);
    const range_t axis = axis_of_pair(&pack->middle, &outer, &arc);
    STORE_WORDS(pack->arcs, lane, &arc);
    STORE_WORDS(pack->axes, lane, &axis);
}

SG_FN void aim_lane(const finding_t *a, const point_t *middle,
                    const sg_link_t *link, pack_t *pack, uint32_t lane)
{
    arc_t arc;
    aim_t aim = {0};
    LOAD_WORDS(pack->arcs, lane, &arc);
    pack->is_kept[lane] &= aim_at(a, middle, &pack->hub, &arc, link, &aim);
    const run_t bins =
        origin_bins(a, arc.z0, origin_variance(&arc, link, &aim));
    STORE_WORDS(pack->aims, lane, &aim);
    STORE_WORDS(pack->bins, lane, &bins);
}

SG_FN void hope_lane(const finding_t *a, const sg_link_t *link, float all_votes,
                     pack_t *pack, uint32_t lane)
{
    arc_t arc;
    aim_t aim;
    run_t bins;
    LOAD_WORDS(pack->arcs, lane, &arc);
    LOAD_WORDS(pack->aims, lane, &aim);
    LOAD_WORDS(pack->bins, lane, &bins);
    const float prompt =
        voted_density(a, arc.z0, origin_variance(&arc, link, &aim), bins,
                      pack->votes[lane], all_votes);
    pack->is_kept[lane] &= has_hope(a, &pack->hub, &arc, link, prompt, &aim);
    STORE_WORDS(pack->aims, lane, &aim);
}

/* GCC does not gather the votes, so they have a loop of their own. */
SG_FN void aim_all(const finding_t *a, const point_t *middle,
                   const sg_link_t *link, pack_t *pack)
{
#pragma omp simd
    for (uint32_t lane = 0; lane < LANES; lane++) {
        aim_lane(a, middle, link, pack, lane);
    }
    const uint32_t *before = votes_before(a, pack->hub.event);
    for (uint32_t lane = 0; lane < LANES; lane++) {
        run_t bins;
        LOAD_WORDS(pack->bins, lane, &bins);
        pack->votes[lane] = votes_in(before, bins.at, bins.end);
    }
    const float all_votes = votes_in(before, 0, ORIGIN_BINS);
#pragma omp simd
    for (uint32_t lane = 0; lane < LANES; lane++) {
        hope_lane(a, link, all_votes, pack, lane);
    }
}

SG_FN SG_CPU_AVX2 uint32_t kept_lanes(const pack_t *pack)
{
    return (uint32_t)_mm256_movemask_ps(
        (__m256)_mm256_slli_epi32(*(const __m256i *)pack->is_kept, 31));
}

static SG_CPU_AVX2 __attribute__((noinline)) void
pair_lanes(const finding_t *SG_RESTRICT a, pack_t *SG_RESTRICT pack)
{
#pragma omp simd
    for (uint32_t lane = 0; lane < LANES; lane++) {
        pair_lane(a, pack, lane);
    }
}

/* The lanes that have hope on an inward way. */
static SG_CPU_AVX2 __attribute__((noinline)) uint32_t
aim_lanes(const finding_t *SG_RESTRICT a, way_t way, pack_t *SG_RESTRICT pack)
{
#pragma omp simd
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const range_t axis = range(sg_bits_float(pack->axes[0][lane]),
                                   sg_bits_float(pack->axes[1][lane]));
        pack->is_kept[lane] =
            pack->is_live[lane] & is_on_way(way, axis, pack->skips[lane]);
    }
    if (!kept_lanes(pack)) {
        return 0;
    }
    /* Copies may be read in any lane, unasked. GCC cannot choose between two
     * vectors by one truth value, so each kind of layer has its loop. */
    const sg_link_t link = a->layers.links[way.link];
    const point_t middle = pack->middle;
    // NOLINTNEXTLINE(bugprone-branch-clone)
    if (is_disc(a, link.layer)) {
        aim_all(a, &middle, &link, pack);
    } else {
        aim_all(a, &middle, &link, pack);
    }
    return kept_lanes(pack);
}

/* Slots wait until there are many. Then no branch of their search hangs on a
 * long chain of divisions. */
typedef struct {
    slot_t slots[WAITING];
    box_t boxes[WAITING];
    uint32_t count;
} waiting_t;

SG_FN void search_waiting(sg_ctx_t ctx, const finding_t *a, waiting_t *w)
{
    third_t thirds[WAITING + MOST_IN_ROW] = {{0}};
    uint32_t n = 0;
    for (uint32_t i = 0; i < w->count; i++) {
        for (uint32_t row = 0; row < w->boxes[i].height; row++) {
            const run_t run =
                shortened(a, run_in(a, &w->boxes[i], row), MOST_IN_ROW);
            for (uint32_t at = run.at; at < run.end; at++) {
                thirds[n] = (third_t){at, i};
                n += fits_slot(&w->slots[i], &a->points[at]);
            }
            if (n > WAITING) {
                weigh_thirds(ctx, a, w->slots, thirds, n);
                n = 0;
            }
        }
    }
    weigh_thirds(ctx, a, w->slots, thirds, n);
    w->count = 0;
}

SG_FN void extend_pack(sg_ctx_t ctx, const finding_t *a, waiting_t *w,
                       const pair_t *pairs, uint32_t count)
{
    pack_t pack;
    fill(a, pairs, count, &pack);
    pair_lanes(a, &pack);
    for (uint32_t i = pack.hub.first_way; i < pack.hub.end_way; i++) {
        const way_t way = a->ways[i];
        for (uint32_t left = aim_lanes(a, way, &pack); left; left &= left - 1) {
            const uint32_t lane = sg_mask_first(left);
            arc_t arc;
            aim_t aim;
            LOAD_WORDS(pack.arcs, lane, &arc);
            LOAD_WORDS(pack.aims, lane, &aim);
            slot_t *slot = &w->slots[w->count];
            slot->middle = pairs[lane].middle;
            slot->outer = pairs[lane].outer;
            w->boxes[w->count++] = open_slot(a, &pack.middle, &pack.hub, &arc,
                                             way.layer, &aim, slot);
        }
        if (w->count > WAITING - LANES) {
            search_waiting(ctx, a, w);
        }
    }
}

static SG_CPU_AVX2 void extend_range(void *data, uint32_t begin, uint32_t end)
{
    const sg_cpu_launch_t *launch = data;
    const finding_t a = *(const finding_t *)launch->args;
    const sg_ctx_t ctx = {launch->flags, launch->launch, 0, 1};
    waiting_t waiting;
    waiting.count = 0;
    while (begin < end) {
        uint32_t count = 1;
        while (count < LANES && begin + count < end &&
               a.pairs[begin + count].middle == a.pairs[begin].middle) {
            count++;
        }
        extend_pack(ctx, &a, &waiting, a.pairs + begin, count);
        begin += count;
    }
    search_waiting(ctx, &a, &waiting);
}
#endif

void extend_packs_launch(sg_batch_t *batch, const finding_t *args,
                         uint32_t bound, const uint32_t *count)
{
#ifdef HAVE_PACKS
    if (batch->cpu_level > 0) {
        sg_cpu_launch(batch, extend_range, args, args->pair_room.capacity,
                      count, POOL_LANES);
        return;
    }
#endif
    extend_pairs_launch(batch, args, bound, count);
}
