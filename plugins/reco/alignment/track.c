/* The fit of one track, and the sizes of the noise that all tracks show. */
#include "alignment.h"

#define FAR_FROM_BEAM 12.0 /* chi2, of a track that did not start there */
#define FARTHEST 3.0       /* standard deviations of chi2 that are trusted */
#define MOST_SAMPLED 4000  /* tracks that tell the scales */
#define SCORING_STEPS 4

static double noise_at(const fit_t *fit, uint32_t i, uint32_t j)
{
    return fit->noise[i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i];
}

/* What one scale adds to the covariance of two rows. */
static double part_of(const job_t *job, const fit_t *fit, int scale, uint32_t i,
                      uint32_t j)
{
    const row_t *row = &fit->rows[i];
    const double size = scale == OF_SCATTERING  ? noise_at(fit, i, j)
                        : i != j                ? 0
                        : row->kind == ROW_BEAM ? scale == OF_BEAM
                        : scale == OF_HITS      ? (double)row->variance
                                                : 0;
    return job->scales[scale] * size;
}

static double covariance_of(const job_t *job, const fit_t *fit, uint32_t i,
                            uint32_t j)
{
    const row_t *row = &fit->rows[i];
    const double own = row->kind == ROW_BEAM
                           ? (double)row->variance + job->scales[OF_BEAM]
                           : (double)row->variance * job->scales[OF_HITS];
    return job->scales[OF_SCATTERING] * noise_at(fit, i, j) +
           (i == j ? own : 0);
}

void fill_covariance(const job_t *job, const fit_t *fit, double *covariance)
{
    for (uint32_t i = 0; i < fit->n; i++) {
        for (uint32_t j = 0; j < fit->n; j++) {
            covariance[i * fit->n + j] =
                covariance_of(job, fit, fit->used[i], fit->used[j]);
        }
    }
}

/* From the inverse covariance in `weights`. A faint prior stands in for what
 * the rows do not measure, such as q/p with no field. */
static bool fit_start(fit_t *fit, double pulled[N_TRACK][MAX_ROWS])
{
    const uint32_t n = fit->n;
    double(*const c)[N_TRACK] = fit->covariance;
    memset(c, 0, sizeof fit->covariance);
    for (uint32_t i = 0; i < n; i++) {
        for (int a = 0; a < N_TRACK; a++) {
            double sum = 0;
            for (uint32_t j = 0; j < n; j++) {
                sum += fit->weights[i * n + j] *
                       (double)fit->rows[fit->used[j]].by_track[a];
            }
            pulled[a][i] = sum;
            for (int b = 0; b < N_TRACK; b++) {
                c[a][b] += sum * (double)fit->rows[fit->used[i]].by_track[b];
            }
        }
    }
    double priors[N_TRACK];
    for (int a = 0; a < N_TRACK; a++) {
        priors[a] = 1e-11 * c[a][a] + 1e-6;
        c[a][a] += priors[a];
    }
    const bool is_fitted = invert_positive(&c[0][0], N_TRACK);
    fit->ndf = n;
    for (int a = 0; a < N_TRACK; a++) {
        fit->ndf -= 1 - priors[a] * c[a][a];
    }
    return is_fitted && fit->ndf > 0.5;
}

static bool eliminate(const job_t *job, fit_t *fit)
{
    const uint32_t n = fit->n;
    double pulled[N_TRACK][MAX_ROWS];
    fill_covariance(job, fit, fit->weights);
    if (n == 0 || !invert_positive(fit->weights, n) ||
        !fit_start(fit, pulled)) {
        return false;
    }
    memset(fit->change, 0, sizeof fit->change);
    fit->chi2 = 0;
    for (uint32_t i = 0; i < n; i++) {
        const double residual = fit->rows[fit->used[i]].residual;
        double *const weights = &fit->weights[(size_t)i * n];
        for (int a = 0; a < N_TRACK; a++) {
            double gain = 0;
            for (int b = 0; b < N_TRACK; b++) {
                gain += fit->covariance[a][b] * pulled[b][i];
            }
            fit->gain[a][i] = gain;
            fit->change[a] += gain * residual;
            for (uint32_t j = 0; j < n; j++) {
                weights[j] -= gain * pulled[a][j];
            }
        }
        fit->weighted[i] = 0;
        for (uint32_t j = 0; j < n; j++) {
            fit->weighted[i] += weights[j] * fit->rows[fit->used[j]].residual;
        }
        fit->chi2 += residual * fit->weighted[i];
    }
    return fit->chi2 < 1e30;
}

bool fit_rows(const job_t *job, const row_t *rows, uint32_t n_rows,
              const double *noise, fit_t *fit)
{
    fit->rows = rows;
    fit->n_rows = n_rows;
    fit->noise = noise;
    fit->n = 0;
    for (uint32_t i = 0; i < n_rows; i++) {
        if (rows[i].kind < ROW_UNDER_TEST) {
            fit->used[fit->n++] = (uint8_t)i;
        }
    }
    if (!eliminate(job, fit)) {
        return false;
    }
    const uint32_t last = fit->n - 1;
    const double typical = greater(job->typical_chi2, 1);
    if (rows[n_rows - 1].kind == ROW_BEAM &&
        fit->weighted[last] * fit->weighted[last] >
            FAR_FROM_BEAM * typical * fit->weights[fit->n * fit->n - 1]) {
        fit->n--;
        if (!eliminate(job, fit)) {
            return false;
        }
    }
    const double most = typical * (fit->ndf + FARTHEST * sg_sqrt(2 * fit->ndf));
    const double share = most / greater(fit->chi2, most);
    /* Among a beam's tracks an outlier has mostly scattered, and keeps its say.
     */
    fit->trust = job->wants_complete ? sg_sqrt(share) : share * share;
    return true;
}

bool fit_track(const job_t *job, size_t index, fit_t *fit)
{
    const track_t *track = &TRACKS(job)[index];
    return fit_rows(job, SG_BUFFER_ITEMS(job->rows, row_t) + track->first_row,
                    track->n_rows,
                    SG_BUFFER_ITEMS(job->noise, double) + track->first_noise,
                    fit);
}

miss_t miss_of(const job_t *job, const fit_t *fit, uint32_t row)
{
    miss_t miss = {.residual = fit->rows[row].residual,
                   .variance = covariance_of(job, fit, row, row)};
    for (uint32_t i = 0; i < fit->n; i++) {
        for (int a = 0; a < N_TRACK; a++) {
            miss.gain[i] +=
                (double)fit->rows[row].by_track[a] * fit->gain[a][i];
        }
        for (uint32_t j = 0; j < fit->n; j++) {
            miss.gain[i] += covariance_of(job, fit, row, fit->used[j]) *
                            fit->weights[j * fit->n + i];
        }
        miss.residual -= miss.gain[i] * fit->rows[fit->used[i]].residual;
    }
    for (uint32_t i = 0; i < fit->n; i++) {
        double sum = -2 * covariance_of(job, fit, row, fit->used[i]);
        for (uint32_t j = 0; j < fit->n; j++) {
            sum += covariance_of(job, fit, fit->used[i], fit->used[j]) *
                   miss.gain[j];
        }
        miss.variance += miss.gain[i] * sum;
    }
    miss.variance = greater(miss.variance, 1e-12);
    return miss;
}

static int by_value(const void *a, const void *b)
{
    return SG_ORDER(*(const double *)a, *(const double *)b);
}

double median_of(double *values, size_t count)
{
    if (count == 0) {
        return 0;
    }
    qsort(values, count, sizeof *values, by_value);
    return values[count / 2];
}

/* The restricted likelihood's slope and curvature by each scale's logarithm. */
typedef struct {
    double seen[N_SCALES], expected[N_SCALES], curvature[N_SCALES][N_SCALES];
} score_t;

static void add_score(const job_t *job, const fit_t *fit, score_t *score)
{
    const uint32_t n = fit->n;
    double weighted[N_SCALES][MAX_ROWS] = {{0}};
    for (int s = 0; s < N_SCALES; s++) {
        for (uint32_t i = 0; i < n; i++) {
            for (uint32_t j = 0; j < n; j++) {
                const double part =
                    part_of(job, fit, s, fit->used[i], fit->used[j]);
                weighted[s][i] += part * fit->weighted[j];
                score->expected[s] +=
                    fit->trust * part * fit->weights[i * n + j];
            }
            score->seen[s] += fit->trust * fit->weighted[i] * weighted[s][i];
        }
    }
    for (int k = 0; k < N_SCALES * N_SCALES; k++) {
        const double *a = weighted[k / N_SCALES], *b = weighted[k % N_SCALES];
        for (uint32_t i = 0; i < n * n; i++) {
            score->curvature[k / N_SCALES][k % N_SCALES] +=
                fit->trust * a[i / n] * fit->weights[i] * b[i % n];
        }
    }
}

/* Residuals lack the degrees of freedom that the constants have taken. The
 * damping keeps scales in place that the tracks cannot tell apart. False once
 * they change by less than their errors. */
static bool improve_scales(job_t *job, score_t *score)
{
    static const double least[N_SCALES] = {0.01, 1e-4, 1e-7};
    static const double most[N_SCALES] = {1e6, 1e8, 1e4};
    const double kept =
        greater(1 - job->n_fitted / greater(job->n_dof, 1), 0.4);
    double slopes[N_SCALES];
    for (int s = 0; s < N_SCALES; s++) {
        slopes[s] = score->seen[s] / kept - score->expected[s];
        score->curvature[s][s] += 0.02 * score->expected[s] + 1e-9;
    }
    if (!invert_positive(&score->curvature[0][0], N_SCALES)) {
        return false;
    }
    bool is_moving = false;
    for (int s = 0; s < N_SCALES; s++) {
        double step = 0;
        for (int k = 0; k < N_SCALES; k++) {
            step += score->curvature[s][k] * slopes[k];
        }
        const double factor = sg_exp(greater(-1.5, lesser(step, 1.5)));
        job->scales[s] =
            greater(least[s], lesser(job->scales[s] * factor, most[s]));
        is_moving |= step * slopes[s] > 2 && job->scales[s] > least[s];
    }
    return is_moving;
}

/* Over the median that its degrees of freedom should give. */
static double relative_chi2(const fit_t *fit)
{
    const double root = 1 - 2 / (9 * fit->ndf);
    return fit->chi2 / (fit->ndf * root * root * root);
}

static void sample(job_t *job, score_t *score)
{
    double values[MOST_SAMPLED], n_dof = 0;
    const size_t stride = N_TRACKS(job) / MOST_SAMPLED + 1;
    size_t count = 0;
    fit_t fit;
    for (size_t i = 0; i < N_TRACKS(job); i += stride) {
        if (fit_track(job, i, &fit)) {
            values[count++] = relative_chi2(&fit);
            n_dof += fit.ndf * (double)stride;
            if (score) {
                add_score(job, &fit, score);
            }
        }
    }
    job->n_dof = n_dof;
    job->typical_chi2 = median_of(values, count);
}

void calibrate(job_t *job)
{
    sample(job, NULL);
    for (int i = 0; i < SCORING_STEPS; i++) {
        score_t score = {0};
        sample(job, &score);
        if (!improve_scales(job, &score)) {
            return;
        }
    }
    sample(job, NULL);
}
