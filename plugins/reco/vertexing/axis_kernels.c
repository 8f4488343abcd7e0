/* Finds the line that an event's tracks come from, which need not be the beam
 * that the workflow states, and orders the tracks along it. */
#include "vertex/helix.h"
#include "vertex/squares.h"
#include "vertexing.h"

#define SAMPLE 1024 /* tracks that the axis is fitted to */
#define FEWEST_TRACKS 6
#define ITERATIONS 12
#define FIRST_WIDTH 3.0 /* mm; also how far the axis may be from the beam's */
#define TILT_ERROR 0.002
#define LEAST_WIDTH 0.003 /* mm */
#define CONTRADICTION 4.0 /* standard deviations */
#define LEAST_WIDEST 0.7f /* mm */

typedef struct {
    /* From the stated beam. A variance of 0 marks a track that is of no use. */
    float d0[SAMPLE], var_d0[SAMPLE], z[SAMPLE], cosine[SAMPLE], sine[SAMPLE];
} sample_t;

typedef struct {
    uint32_t size;
    double count, mean_z, spread_z, typical_error;
} survey_t;

SG_FN passage_t pass_axis(const vertexing_t *a, const helix_t *helix,
                          const axis_t *axis, double *miss)
{
    const double x = axis->at[0] + axis->tilt[0] * helix->at[Z0];
    const double y = axis->at[1] + axis->tilt[1] * helix->at[Z0];
    const passage_t p = pass(helix, a->bz, x, y);
    *miss = p.cosine * (p.position[1] - y) - p.sine * (p.position[0] - x);
    return p;
}

/* A lane reads back only what it wrote itself. */
SG_FN survey_t take_sample(sg_ctx_t ctx, const vertexing_t *a, uint32_t event,
                           sample_t *sample)
{
    const uint32_t n = SG_EVENT_SIZE(a->tracks.rows, event);
    const axis_t axis = stated_axis(&a->beam);
    survey_t survey = {sg_min_u32(n, SAMPLE), 0, 0, 0, 0};
    SG_FOR_WARP_LANES (ctx, i, 0, survey.size) {
        const uint32_t row = a->tracks.rows.offsets[event] +
                             (uint32_t)((uint64_t)i * n / survey.size);
        const helix_t helix =
            helix_of(&a->tracks, event, row, a->beam.position);
        double miss = 0;
        sample->var_d0[i] = 0;
        if (!is_usable(&a->tracks, row, &helix)) {
            continue;
        }
        const passage_t p = pass_axis(a, &helix, &axis, &miss);
        if (has_errors(&p) && sg_abs(miss) < 5 * FIRST_WIDTH) {
            sample->d0[i] = (float)miss;
            sample->var_d0[i] = (float)p.var_left;
            sample->z[i] = (float)p.position[2];
            sample->cosine[i] = (float)p.cosine;
            sample->sine[i] = (float)p.sine;
            survey.count += 1;
            survey.mean_z += p.position[2];
            survey.spread_z += p.position[2] * p.position[2];
            survey.typical_error += (double)sg_logf((float)p.var_z) / 2;
        }
    }
    survey.count = warp_sum(ctx, survey.count);
    const double each = 1 / (survey.count + 1e-30);
    survey.mean_z = each * warp_sum(ctx, survey.mean_z);
    survey.spread_z = sg_sqrt(sg_abs(each * warp_sum(ctx, survey.spread_z) -
                                     survey.mean_z * survey.mean_z));
    survey.typical_error = sg_exp(each * warp_sum(ctx, survey.typical_error));
    return survey;
}

/* The axis less the stated one: x and y at the mean z, and their slopes. */
typedef struct {
    double shift[4], variance[4];
    double var_across;
} estimate_t;

/* One step of a fit in which tracks beyond about 3 errors fade out, and the
 * width of the luminous region counts among the errors. */
SG_FN void improve(sg_ctx_t ctx, const sample_t *sample, const survey_t *survey,
                   estimate_t *estimate)
{
    const double *shift = estimate->shift;
    squares_t squares = no_squares();
    double seen = 0, expected = 0;
    SG_FOR_WARP_LANES (ctx, i, 0, survey->size) {
        if (sample->var_d0[i] == 0) {
            continue;
        }
        const double z = (double)sample->z[i] - survey->mean_z;
        const double x = -(double)sample->sine[i],
                     y = (double)sample->cosine[i];
        const double slopes[4] = {x, y, x * z, y * z};
        const double miss = (double)sample->d0[i] -
                            x * (shift[0] + shift[2] * z) -
                            y * (shift[1] + shift[3] * z);
        const double weight =
            1 / ((double)sample->var_d0[i] + estimate->var_across);
        const double chi2 = miss * miss * weight, far = chi2 * chi2 / 81;
        const double trusted = weight / (1 + far * far);
        add_square(&squares, 4, slopes, miss, trusted);
        seen += trusted * chi2;
        expected += trusted;
    }
    warp_sum_squares(ctx, &squares, 4);
    const double width2 = estimate->var_across * warp_sum(ctx, seen) /
                          (warp_sum(ctx, expected) + 1e-30);
    estimate->var_across =
        width2 < LEAST_WIDTH * LEAST_WIDTH   ? LEAST_WIDTH * LEAST_WIDTH
        : width2 > FIRST_WIDTH * FIRST_WIDTH ? FIRST_WIDTH * FIRST_WIDTH
                                             : width2;
    for (int i = 0; i < 4; i++) {
        const double error = i < 2 ? FIRST_WIDTH : TILT_ERROR;
        squares.matrix[i][i] += 1 / (error * error);
        squares.pull[i] -= shift[i] / (error * error);
    }
    if (survey->count >= FEWEST_TRACKS && solve_squares(&squares, 4)) {
        for (int i = 0; i < 4; i++) {
            estimate->shift[i] += squares.pull[i];
            estimate->variance[i] = squares.matrix[i][i];
        }
    }
}

SG_FN bool contradicts(const sg_beam_t *beam, const survey_t *survey,
                       const estimate_t *estimate)
{
    bool found = false;
    for (int i = 0; i < 4; i++) {
        const double lever = i < 2 ? 1 : survey->spread_z;
        const double off = lever * estimate->shift[i];
        found |= off * off > CONTRADICTION * CONTRADICTION *
                                 (lever * lever * estimate->variance[i] +
                                  beam->sigma[i % 2] * beam->sigma[i % 2]);
    }
    return found;
}

SG_FN void vertexing_axis(sg_ctx_t ctx, const vertexing_t *a, sample_t *sample,
                          uint32_t event)
{
    if (sg_warp_index(ctx) > 0) {
        return;
    }
    const survey_t survey = take_sample(ctx, a, event, sample);
    estimate_t estimate = {
        {0, 0, 0, 0}, {0, 0, 0, 0}, FIRST_WIDTH * FIRST_WIDTH};
    for (int i = 0; i < ITERATIONS; i++) {
        improve(ctx, sample, &survey, &estimate);
    }
    if (ctx.lane > 0) {
        return;
    }
    const axis_t stated = stated_axis(&a->beam);
    const bool is_elsewhere = contradicts(&a->beam, &survey, &estimate);
    event_t *const out = &a->events[event];
    for (int i = 0; i < 2; i++) {
        out->axis.tilt[i] = stated.tilt[i] + estimate.shift[2 + i];
        out->axis.at[i] = stated.at[i] + estimate.shift[i] -
                          estimate.shift[2 + i] * survey.mean_z;
    }
    out->var_across =
        (float)(estimate.var_across +
                (estimate.variance[0] + estimate.variance[1]) / 2);
    out->widest =
        sg_maxf(LEAST_WIDEST, 2 * (float)(survey.typical_error +
                                          sg_sqrt(estimate.var_across)));
    out->constrained = a->constrains && !is_elsewhere;
    out->settled = false;
    const axis_t told = is_elsewhere ? out->axis : stated;
    a->vertices.axis_x[event] = (float)told.at[0];
    a->vertices.axis_y[event] = (float)told.at[1];
    a->vertices.tilt_x[event] = (float)told.tilt[0];
    a->vertices.tilt_y[event] = (float)told.tilt[1];
}
SG_GROUP_KERNEL(vertexing_axis, vertexing_t, sample_t, 64, 1)

SG_FN ray_t ray_of(const vertexing_t *a, uint32_t event, uint32_t row)
{
    const event_t *e = &a->events[event];
    const helix_t helix = helix_of(&a->tracks, event, row, a->beam.position);
    ray_t ray;
    memset(&ray, 0, sizeof ray);
    ray.z_on_axis = NOWHERE;
    if (!is_usable(&a->tracks, row, &helix)) {
        return ray;
    }
    double miss = 0;
    const passage_t p = pass_axis(a, &helix, &e->axis, &miss);
    const double var_miss = p.var_left + (double)e->var_across;
    if (!has_errors(&p) ||
        !(miss * miss < (double)(REACH * REACH) * var_miss) ||
        !(sg_abs(p.position[2]) < LARGEST_PARAMETER)) {
        return ray;
    }
    ray.x = (float)p.position[0];
    ray.y = (float)p.position[1];
    ray.z = (float)p.position[2];
    ray.cosine = (float)p.cosine;
    ray.sine = (float)p.sine;
    ray.cot = (float)p.cot;
    ray.lean = (float)(p.cov / p.var_left);
    ray.by_left = (float)(1 / sg_sqrt(p.var_left));
    ray.by_z = (float)sg_sqrt(p.var_left / determinant_of(&p));
    /* A momentum counts as far as it is known to be there. */
    const double qop2 = helix.at[QOP] * helix.at[QOP];
    const double least2 = 9 * helix.covariance[QOP][QOP] + 1e-10;
    ray.pt2 =
        (float)(1 / ((1 + p.cot * p.cot) * (qop2 > least2 ? qop2 : least2)));
    ray.track_id = a->tracks.track_id[row];
    ray.z_on_axis = (float)(p.position[2] - p.cov / var_miss * miss);
    ray.by_z_on_axis =
        (float)(1 / sg_sqrt(p.var_z - p.cov * p.cov / var_miss +
                            (double)e->var_across * p.cot * p.cot));
    ray.miss2 = (float)(miss * miss / var_miss);
    return ray;
}

SG_FN void vertexing_project(SG_UNUSED sg_ctx_t ctx, const vertexing_t *a,
                             uint32_t row)
{
    a->rows[row] = row;
    a->keys[row] = ~0ull;
    if (row < SG_SIZE(a->tracks.rows)) {
        const uint32_t event = SG_EVENT_OF(a->tracks.rows, row);
        a->unsorted[row] = ray_of(a, event, row);
        const uint32_t bits = sg_float_bits(a->unsorted[row].z_on_axis);
        a->keys[row] =
            (uint64_t)event << 32 | (bits >> 31 ? ~bits : bits | 1u << 31);
    }
}
SG_ITEM_KERNEL(vertexing_project, vertexing_t, 128, 1)

SG_FN void vertexing_arrange(SG_UNUSED sg_ctx_t ctx, const vertexing_t *a,
                             uint32_t row)
{
    a->rays[row] = a->unsorted[a->sorted_rows[row]];
    a->z[row] = a->rays[row].z_on_axis;
    a->by_z[row] = a->rays[row].by_z_on_axis;
}
SG_ITEM_KERNEL(vertexing_arrange, vertexing_t, 256, 1)
