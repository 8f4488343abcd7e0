/* Learns how long a layer's clusters are, from those on tracks. Sums are of
 * integers, so that their order does not matter. */
#include "shapes.h"

#define UNIT 1024.0f      /* of the sums */
#define LONGEST 30.0f     /* mm */
#define FEWEST 50         /* clusters that make a law */
#define LEAST_SPREAD 1.5f /* of the lengths, over that about the law */
#define MOST_BONUS 3.0f

enum { COUNT, X, Y, XX, XY, YY };

/* Once there is a law, clusters far from it are left out. */
SG_FN void sample_shape(sg_ctx_t ctx, const finding_t *a, uint32_t index)
{
    (void)ctx;
    const hit_t *hit = &a->hits[index];
    if (a->owners[index] >= MASKED || !(hit->length[0] > 0) ||
        (hit->flags & IS_WIRE)) {
        return;
    }
    const helix_t h = moved_to(a->tracks[a->owners[index]].helix, hit->at);
    grid_t *grid = grid_of(a, SG_EVENT_OF(a->input.rows, index), hit->layer);
    float tangents[2];
    incidence_on(hit, sg_vec(h.tx, h.ty, h.slope), tangents);
    for (uint32_t axis = 0; axis < 2; axis++) {
        const shape_law_t *law = &grid->laws[axis];
        const float length = hit->length[axis];
        const float off = length - law->base - law->depth * tangents[axis];
        if (tangents[axis] > STEEPEST || length > LONGEST ||
            (law->variance > 0 && off * off > 9 * law->variance)) {
            continue;
        }
        const uint64_t x = (uint32_t)(tangents[axis] * UNIT);
        const uint64_t y = (uint32_t)(length * UNIT);
        const uint64_t terms[6] = {1, x, y, x * x, x * y, y * y};
        for (uint32_t i = 0; i < 6; i++) {
            sg_atomic_add64(&grid->sums[axis][i], terms[i]);
        }
    }
}
SG_ITEM_KERNEL(sample_shape, finding_t, 256, 4)

SG_FN void fit_shapes(sg_ctx_t ctx, const finding_t *a, uint32_t item)
{
    (void)ctx;
    uint64_t *sums = a->grids[item / 2].sums[item % 2];
    shape_law_t law = {0, 0, 0, 0};
    if (sums[COUNT] >= FEWEST) {
        const float n = (float)sums[COUNT] * UNIT;
        const float x = (float)sums[X] / n, y = (float)sums[Y] / n;
        const float xx = (float)sums[XX] / (n * UNIT) - x * x;
        const float xy = (float)sums[XY] / (n * UNIT) - x * y;
        const float yy = (float)sums[YY] / (n * UNIT) - y * y;
        law.depth = xy / (xx + 1e-6f);
        law.base = y - law.depth * x;
        law.variance = sg_maxf(yy - law.depth * xy, 1e-6f);
        const float spread = sg_sqrtf(sg_maxf(yy, 0) / law.variance);
        law.bonus = law.depth > 0 && spread > LEAST_SPREAD
                        ? sg_minf(spread, MOST_BONUS)
                        : 0;
    }
    a->grids[item / 2].laws[item % 2] = law;
    for (uint32_t i = 0; i < 6; i++) {
        sums[i] = 0;
    }
}
SG_ITEM_KERNEL(fit_shapes, finding_t, 64, 1)
