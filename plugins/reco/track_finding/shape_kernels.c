/* Learns how long a layer's clusters are, from those on tracks. Sums are of
 * integers, so that their order does not matter. */
#include "shapes.h"

#define LONGEST 30.0f     /* mm */
#define FEWEST 50         /* clusters that make a law */
#define SAMPLED 2048u     /* hits of a layer are enough */
#define LEAST_SPREAD 1.5f /* of the lengths, over that about the law */
#define MOST_BONUS 3.0f
#define SUMMERS 32u /* lanes that share the sums */

enum { COUNT, X, Y, XX, XY, YY, N_TERMS };

typedef struct {
    uint16_t tangent, length; /* in units; the length is 0 if there is none */
} sample_t;

typedef struct {
    sample_t samples[2][SAMPLED]; /* by axis */
    uint64_t sums[2][SUMMERS][N_TERMS];
} study_t;

/* Of the first of some hits that is on a track. */
SG_FN void take_sample(const finding_t *a, uint32_t index, uint32_t end,
                       study_t *s, uint32_t at)
{
    while (index + 1 < end && a->owners[index] >= MASKED) {
        index++;
    }
    const hit_t *hit = &a->hits[index];
    const uint32_t owner = a->owners[index];
    float tangents[2] = {SG_FAR, SG_FAR};
    if (owner < MASKED && !(hit->flags & IS_WIRE)) {
        const helix_t h = moved_to(a->tracks[owner].helix, hit->at);
        incidence_on(hit, sg_vec(h.tx, h.ty, h.slope), tangents);
    }
    SG_UNROLL
    for (uint32_t axis = 0; axis < 2; axis++) {
        sample_t sample = {0, 0};
        if (tangents[axis] <= STEEPEST && length_of(hit, axis) <= LONGEST) {
            sample.tangent = (uint16_t)(tangents[axis] * LENGTH_UNIT);
            sample.length = hit->length[axis];
        }
        s->samples[axis][at] = sample;
    }
}

/* Once there is a law, clusters far from it are left out. */
SG_FN void sum_up(study_t *s, uint32_t count, uint32_t axis, uint32_t summer,
                  shape_law_t law)
{
    uint64_t sums[N_TERMS] = {0, 0, 0, 0, 0, 0};
    for (uint32_t i = summer; i < count; i += SUMMERS) {
        const uint32_t x = s->samples[axis][i].tangent,
                       y = s->samples[axis][i].length;
        const float off =
            ((float)y - law.depth * (float)x) * (1 / LENGTH_UNIT) - law.base;
        if (y && !(law.variance > 0 && off * off > 9 * law.variance)) {
            const uint32_t terms[N_TERMS] = {1, x, y, x * x, x * y, y * y};
            SG_UNROLL
            for (uint32_t k = 0; k < N_TERMS; k++) {
                sums[k] += terms[k];
            }
        }
    }
    memcpy(s->sums[axis][summer], sums, sizeof sums);
}

SG_FN shape_law_t law_from(const study_t *s, uint32_t axis)
{
    uint64_t sums[N_TERMS] = {0, 0, 0, 0, 0, 0};
    for (uint32_t summer = 0; summer < SUMMERS; summer++) {
        SG_UNROLL
        for (uint32_t k = 0; k < N_TERMS; k++) {
            sums[k] += s->sums[axis][summer][k];
        }
    }
    shape_law_t law = {0, 0, 0, 0};
    if (sums[COUNT] >= FEWEST) {
        const float n = (float)sums[COUNT] * LENGTH_UNIT;
        const float x = (float)sums[X] / n, y = (float)sums[Y] / n;
        const float xx = (float)sums[XX] / (n * LENGTH_UNIT) - x * x;
        const float xy = (float)sums[XY] / (n * LENGTH_UNIT) - x * y;
        const float yy = (float)sums[YY] / (n * LENGTH_UNIT) - y * y;
        law.depth = xy / (xx + 1e-6f);
        law.base = y - law.depth * x;
        law.variance = sg_maxf(yy - law.depth * xy, 1e-6f);
        const float spread = sg_sqrtf(sg_maxf(yy, 0) / law.variance);
        law.bonus = law.depth > 0 && spread > LEAST_SPREAD
                        ? sg_minf(spread, MOST_BONUS)
                        : 0;
    }
    return law;
}

/* A group has one layer of one event, and fits its laws twice. */
SG_FN void learn_shapes(sg_ctx_t ctx, const finding_t *a, study_t *s,
                        uint32_t group)
{
    grid_t *grid = &a->grids[group];
    if (grid->n_hits < FEWEST) {
        return;
    }
    const uint32_t first = a->first_hits[grid->first_cell],
                   count = sg_min_u32(grid->n_hits, SAMPLED);
    const uint64_t span = sg_max_u32(grid->n_hits, SAMPLED);
    SG_FOR_LANES (ctx, i, 0, count) {
        take_sample(a, first + (uint32_t)(i * span / SAMPLED),
                    first + (uint32_t)((i + 1) * span / SAMPLED), s, i);
    }
    for (uint32_t fits = 0; fits < 2; fits++) {
        sg_barrier(ctx);
        SG_FOR_LANES (ctx, i, 0, 2 * SUMMERS) {
            sum_up(s, count, i / SUMMERS, i % SUMMERS, grid->laws[i / SUMMERS]);
        }
        sg_barrier(ctx);
        SG_FOR_LANES (ctx, axis, 0, 2) {
            grid->laws[axis] = law_from(s, axis);
        }
    }
}
SG_GROUP_KERNEL(learn_shapes, finding_t, study_t, 256, 4)
