/* The step of a telescope, with the parameters that frame.c frees. */
#include "reference.h"

#define FAR_MISS 25.0 /* chi2 of a hit under test, over the typical */

static void add_product(system_t *s, const row_t *a, double weight,
                        const row_t *b)
{
    double *to = s->matrix + (a->body * s->n + b->body) * N_MOVES;
    for (int i = 0; i < N_MOVES; i++, to += s->n) {
        for (int j = 0; j < N_MOVES; j++) {
            to[j] += weight * (double)a->by_body[i] * (double)b->by_body[j];
        }
    }
}

static void add_pull(system_t *s, const row_t *row, double pull)
{
    if (!s->n_touched || s->touched[s->n_touched - 1] / N_MOVES != row->body) {
        for (uint32_t i = 0; i < N_MOVES; i++) {
            s->touched[s->n_touched++] = row->body * N_MOVES + i;
            s->score[s->n_touched - 1] = 0;
        }
    }
    for (uint32_t i = 0; i < N_MOVES; i++) {
        s->score[s->n_touched - N_MOVES + i] -= pull * (double)row->by_body[i];
    }
    s->incidences[row->body] += (double)(row->incidence * row->incidence);
    s->counts[row->body]++;
}

/* Only a body under test has these equations, so it moves no other. */
static void add_tested(const job_t *job, system_t *s, const fit_t *fit,
                       uint32_t index)
{
    const row_t *row = &fit->rows[index];
    const miss_t miss = miss_of(job, fit, index);
    const double variance =
        miss.variance * s->typical_misses[2 * row->layer + row->axis];
    const double far = miss.residual * miss.residual / (variance * FAR_MISS);
    /* Wrong hits lie evenly, so their weight falls to 0. */
    const double weight = fit->trust * greater(1 - far * far, 0) / variance;
    add_pull(s, row, weight * miss.residual);
    add_product(s, row, weight, row);
    for (uint32_t j = 0; j < fit->n; j++) {
        add_product(s, row, -weight * miss.gain[j], &fit->rows[fit->used[j]]);
    }
}

static void add_track(const job_t *job, system_t *s, const fit_t *fit)
{
    s->n_touched = 0;
    for (uint32_t i = 0; i < fit->n; i++) {
        const row_t *row = &fit->rows[fit->used[i]];
        add_pull(s, row, fit->trust * fit->weighted[i]);
        for (uint32_t j = 0; j < fit->n; j++) {
            add_product(s, row, fit->trust * fit->weights[i * fit->n + j],
                        &fit->rows[fit->used[j]]);
        }
    }
    for (uint32_t i = 0; i < fit->n_rows; i++) {
        if (fit->rows[i].kind == ROW_UNDER_TEST) {
            add_tested(job, s, fit, i);
        }
    }
    for (uint32_t i = 0; i < s->n_touched; i++) {
        s->side[s->touched[i]] += s->score[i];
        for (uint32_t j = 0; j < s->n_touched; j++) {
            s->spread[s->touched[i] * s->n + s->touched[j]] +=
                s->score[i] * s->score[j];
        }
    }
}

/* The median chi2 of a plane under test, over what it should be. */
static double typical_miss(const job_t *job, uint32_t layer, uint32_t axis)
{
    double values[1024];
    size_t count = 0;
    fit_t fit;
    for (size_t t = 0; t < N_TRACKS(job) && count < SG_COUNT(values); t++) {
        const uint32_t n = fit_track(job, t, &fit) ? fit.n_rows : 0;
        for (uint32_t i = 0; i < n && count < SG_COUNT(values); i++) {
            if (fit.rows[i].layer == layer && fit.rows[i].axis == axis) {
                const miss_t miss = miss_of(job, &fit, i);
                values[count++] = miss.residual * miss.residual / miss.variance;
            }
        }
    }
    return greater(median_of(values, count) / 0.455, 0.1);
}

static void add_tracks(const job_t *job, system_t *s)
{
    for (uint32_t i = 0; i < 2 * job->n_layers; i++) {
        const layer_t *layer = &job->layers[i / 2];
        s->typical_misses[i] = layer->is_under_test && layer->measures[i % 2]
                                   ? typical_miss(job, i / 2, i % 2)
                                   : 1;
    }
    double count = 1e-30, sums[2] = {0, 0}, squares = 0, noise = 0;
    fit_t fit;
    for (size_t t = 0; t < N_TRACKS(job); t++) {
        if (!fit_track(job, t, &fit)) {
            continue;
        }
        add_track(job, s, &fit);
        count += fit.trust;
        for (int k = 0; k < 2; k++) {
            const double slope = (double)TRACKS(job)[t].slopes[k];
            sums[k] += fit.trust * slope;
            squares += fit.trust * slope * slope;
            noise += fit.trust * lesser(fit.covariance[2 + k][2 + k], 1e-4);
        }
    }
    squares -= (sums[0] * sums[0] + sums[1] * sums[1]) / count;
    s->is_narrow = squares < 2 * count * NARROW * NARROW;
    s->blur = noise / greater(squares, 1e-30);
}

/* The sandwich inverse * spread * inverse^T holds whatever the noise is. */
static void take_covariances(job_t *job, system_t *s)
{
    const size_t n = s->n_freed;
    for (uint32_t b = 0; b < job->n_bodies; b++) {
        memset(job->bodies[b].covariance, 0, sizeof job->bodies->covariance);
    }
    for (size_t i = 0; i < n; i++) {
        double *const product = s->scratch;
        memset(product, 0, n * sizeof *product);
        for (size_t k = 0; k < n * n; k++) {
            product[k % n] +=
                s->work[i * n + k / n] *
                s->spread[s->freed[k / n] * s->n + s->freed[k % n]];
        }
        body_t *const body = &job->bodies[s->freed[i] / N_MOVES];
        for (size_t j = 0; j < n; j++) {
            const bool is_own = s->freed[j] / N_MOVES == s->freed[i] / N_MOVES;
            for (size_t k = 0; is_own && k < n; k++) {
                body->covariance[s->freed[i] % N_MOVES]
                                [s->freed[j] % N_MOVES] +=
                    product[k] * s->work[j * n + k];
            }
        }
    }
}

/* What is held goes back to its start, and the rest follows. */
static bool solve(job_t *job, system_t *s, double *step)
{
    const size_t n = s->n_freed;
    double *const side = memcpy(s->scratch, s->side, s->n * sizeof *side);
    for (size_t i = 0; i < s->n; i++) {
        const body_t *body = &job->bodies[i / N_MOVES];
        step[i] = body->states[i % N_MOVES] == IS_FREE
                      ? 0
                      : -body->moved[i % N_MOVES];
        for (size_t j = 0; j < s->n; j++) {
            side[j] -= s->matrix[j * s->n + i] * step[i];
        }
    }
    for (size_t k = 0; k < n * n; k++) {
        s->work[k] = s->matrix[s->freed[k / n] * s->n + s->freed[k % n]];
    }
    if (n > 0 && !invert_any(s->work, s->n_freed)) {
        return false;
    }
    for (size_t k = 0; k < n * n; k++) {
        step[s->freed[k / n]] += s->work[k] * side[s->freed[k % n]];
    }
    take_covariances(job, s);
    job->n_fitted = (double)n;
    return true;
}

/* A trigger that selects on scattering fakes shifts in z, of up to the stack's
 * length times the blur. Smaller ones are no evidence against the ruler. */
static bool shows_z(const job_t *job, const system_t *s, const double *step)
{
    const double length =
        job->layers[job->n_layers - 1].middle.z - job->layers[0].middle.z;
    for (size_t b = 0; b < beam_body(job); b++) {
        const body_t *body = &job->bodies[b];
        const double least =
            length * s->blur + 3 * sg_sqrt(body->covariance[DZ][DZ]);
        if (sg_abs(body->moved[DZ] + step[b * N_MOVES + DZ]) >
            least * (body->moved[DZ] == 0 ? 1 : 0.5)) {
            return true;
        }
    }
    return false;
}

sg_status_t step_by_references(job_t *job, double *step, sg_error_t *error)
{
    const size_t n = (size_t)job->n_bodies * N_MOVES;
    uint32_t touched[MAX_ROWS * N_MOVES], freed[(MAX_REFERENCED + 1) * N_MOVES];
    double score[MAX_ROWS * N_MOVES];
    double *const memory =
        calloc(3 * n * n + 4 * n + 2ul * job->n_layers, sizeof(double));
    SG_GOT(memory);
    system_t s = {.n = n,
                  .matrix = memory,
                  .spread = memory + n * n,
                  .work = memory + 2 * n * n,
                  .side = memory + 3 * n * n,
                  .incidences = memory + 3 * n * n + n,
                  .counts = memory + 3 * n * n + 2 * n,
                  .scratch = memory + 3 * n * n + 3 * n,
                  .typical_misses = memory + 3 * n * n + 4 * n,
                  .score = score,
                  .touched = touched,
                  .freed = freed};
    add_tracks(job, &s);
    choose_free(job, &s);
    bool is_solved = solve(job, &s, step);
    if (is_solved && s.is_narrow && !shows_z(job, &s, step)) {
        s.blur = 1;
        choose_free(job, &s);
        is_solved = solve(job, &s, step);
    }
    bool is_tied = false;
    const sg_status_t status = is_solved && job->has_field
                                   ? tie_bending(job, &s, step, &is_tied, error)
                                   : SG_OK;
    if (is_tied) {
        choose_free(job, &s);
        is_solved = solve(job, &s, step);
    }
    name_references(job, s.is_narrow);
    free(memory);
    SG_TRY(status);
    return is_solved ? SG_OK : unsolved(error);
}
