/* The step of a detector with no reference planes. Each body is drawn to its
 * start by a prior as wide as the survey's errors, which holds the weak modes.
 * Unless they are stated, those errors are the ones that the tracks find. */
#include "alignment.h"

#include <sagitta/physics/random.h>

#define MOST_DENSE 120 /* bodies whose covariance is exact */
#define N_SAMPLES 32   /* that estimate it for more */
#define TOLERANCE 1e-4
#define BEAM_SHIFT 10.0 /* mm and rad that the beam may be off */
#define BEAM_TILT 0.01
#define BEAM_AGREES 4.0 /* errors by which it is then found */
#define STRAY 3.0 /* errors of the survey, beyond which its hold loosens */

/* Column 0 of `sides` is the step's. The others are drawn at random with the
 * matrix as their covariance, so their solutions scatter as the constants do.
 */
typedef struct {
    sg_buffer_t blocks;
    uint32_t *slots; /* a hash table of the blocks off the diagonal */
    size_t n_slots, n;
    double *sides;
    uint32_t n_samples;
    sparse_t matrix;
    bool is_solved[N_SAMPLES + 1];
} system_t;

#define BLOCKS(s) SG_BUFFER_ITEMS((s)->blocks, block_t)

double survey_of(const job_t *job, uint32_t body, int move)
{
    if (body == beam_body(job)) {
        return (move < RX ? BEAM_SHIFT : BEAM_TILT) *
               (job->is_beam_held[move] ? 1e-4 : 1);
    }
    return greater(job->survey[move / 3],
                   sg_abs(job->bodies[body].moved[move]) / STRAY);
}

static uint32_t *slot_of(const system_t *s, uint32_t row, uint32_t column)
{
    for (uint64_t i = sg_scramble((uint64_t)row << 32 | column);; i++) {
        uint32_t *const slot = &s->slots[i & (s->n_slots - 1)];
        if (!*slot || (BLOCKS(s)[*slot].row == row &&
                       BLOCKS(s)[*slot].column == column)) {
            return slot;
        }
    }
}

/* For the blocks of one more track. */
static sg_status_t make_room(const job_t *job, system_t *s, sg_error_t *error)
{
    const size_t more = (size_t)MAX_ROWS * MAX_ROWS;
    const size_t count = SG_BUFFER_COUNT(s->blocks, block_t);
    if (2 * (count + more) > s->n_slots) {
        s->n_slots = s->n_slots ? s->n_slots : more;
        while (4 * (count + more) > s->n_slots) {
            s->n_slots *= 2;
        }
        free(s->slots);
        SG_GOT(s->slots = calloc(s->n_slots, sizeof *s->slots));
        for (uint32_t i = job->n_bodies; i < count; i++) {
            *slot_of(s, BLOCKS(s)[i].row, BLOCKS(s)[i].column) = i;
        }
    }
    return sg_buffer_reserve(&s->blocks, more * sizeof(block_t), error);
}

static block_t *block_at(system_t *s, uint32_t row, uint32_t column)
{
    if (row == column) {
        return &BLOCKS(s)[row];
    }
    uint32_t *const slot = slot_of(s, row, column);
    if (!*slot) {
        *slot = (uint32_t)SG_BUFFER_COUNT(s->blocks, block_t);
        BLOCKS(s)[*slot] = (block_t){.row = row, .column = column};
        s->blocks.bytes += sizeof(block_t);
    }
    return &BLOCKS(s)[*slot];
}

static void add_side(double *side, const fit_t *fit, const double *weighted,
                     double factor)
{
    for (uint32_t i = 0; i < fit->n; i++) {
        const row_t *row = &fit->rows[fit->used[i]];
        for (uint32_t k = 0; k < N_MOVES; k++) {
            side[row->body * N_MOVES + k] -=
                factor * weighted[i] * (double)row->by_body[k];
        }
    }
}

static void add_samples(const job_t *job, system_t *s, const fit_t *fit,
                        sg_random_t random)
{
    const uint32_t n = fit->n;
    double root[MAX_ROWS * MAX_ROWS];
    fill_covariance(job, fit, root);
    if (!take_root(root, n)) {
        return;
    }
    for (uint32_t sample = 1; sample <= s->n_samples; sample++) {
        const uint64_t signs = sg_random_for(random, sample).key;
        double weighted[MAX_ROWS] = {0};
        for (uint32_t i = 0; i < n; i++) {
            double residual = 0;
            for (uint32_t j = 0; j <= i; j++) {
                residual += (signs >> j & 1 ? 1 : -1) * root[i * n + j];
            }
            for (uint32_t j = 0; j < n; j++) {
                weighted[j] += fit->weights[i * n + j] * residual;
            }
        }
        add_side(s->sides + sample * s->n, fit, weighted,
                 sg_sqrt(job->worth * fit->trust));
    }
}

static void add_track(system_t *s, const fit_t *fit, double weight)
{
    add_side(s->sides, fit, fit->weighted, weight);
    for (uint32_t k = 0; k < fit->n * fit->n; k++) {
        const row_t *a = &fit->rows[fit->used[k / fit->n]];
        const row_t *b = &fit->rows[fit->used[k % fit->n]];
        if (a->body > b->body) {
            continue;
        }
        block_t *const block = block_at(s, a->body, b->body);
        for (int i = 0; i < N_MOVES; i++) {
            const double left =
                weight * fit->weights[k] * (double)a->by_body[i];
            for (int j = 0; j < N_MOVES; j++) {
                block->at[i][j] += left * (double)b->by_body[j];
            }
        }
    }
}

static bool is_free(const job_t *job, size_t index)
{
    return job->bodies[index / N_MOVES].states[index % N_MOVES] == IS_FREE;
}

static void add_priors(const job_t *job, system_t *s)
{
    for (size_t b = 0; b < SG_BUFFER_COUNT(s->blocks, block_t); b++) {
        block_t *const block = &BLOCKS(s)[b];
        for (size_t k = 0; k < (size_t)N_MOVES * N_MOVES; k++) {
            block->at[k / N_MOVES][k % N_MOVES] *=
                is_free(job, (size_t)block->row * N_MOVES + k / N_MOVES) &&
                is_free(job, (size_t)block->column * N_MOVES + k % N_MOVES);
        }
    }
    sg_random_t random = sg_random(1, 0);
    for (size_t i = 0; i < s->n; i++) {
        const uint32_t body = (uint32_t)(i / N_MOVES);
        const int move = (int)(i % N_MOVES);
        const double hold = 1 / survey_of(job, body, move);
        BLOCKS(s)[body].at[move][move] += hold * hold;
        s->sides[i] -= hold * hold * job->bodies[body].moved[move];
        for (uint32_t k = 0; k <= s->n_samples; k++) {
            double *const side = &s->sides[k * s->n + i];
            *side += k ? hold * sg_gauss(&random) : 0;
            *side *= is_free(job, i);
        }
    }
}

static sg_status_t build(const job_t *job, system_t *s, sg_error_t *error)
{
    s->n = (size_t)job->n_bodies * N_MOVES;
    SG_GOT(s->sides = calloc(s->n * (s->n_samples + 1) + 1, sizeof(double)));
    for (uint32_t i = 0; i < job->n_bodies; i++) {
        const block_t block = {.row = i, .column = i};
        SG_TRY(sg_buffer_add(&s->blocks, &block, sizeof block, error));
    }
    fit_t fit;
    for (size_t t = 0; t < N_TRACKS(job); t++) {
        if (fit_track(job, t, &fit)) {
            SG_TRY(make_room(job, s, error));
            add_track(s, &fit, job->worth * fit.trust);
            if (s->n_samples) {
                add_samples(job, s, &fit, sg_random(0, t));
            }
        }
    }
    add_priors(job, s);
    s->matrix = (sparse_t){BLOCKS(s), SG_BUFFER_COUNT(s->blocks, block_t),
                           job->n_bodies};
    return SG_OK;
}

static void solve_range(void *data, uint32_t begin, uint32_t end)
{
    system_t *const s = data;
    for (uint32_t i = begin; i < end; i++) {
        s->is_solved[i] =
            solve_sparse(&s->matrix, s->sides + i * s->n, TOLERANCE);
    }
}

static sg_status_t solve_by_samples(const job_t *job, system_t *s,
                                    sg_error_t *error)
{
    const sg_host_t *host = job->setup->host;
    if (!precondition(&s->matrix)) {
        return unsolved(error);
    }
    host->parallel_for(host, s->n_samples + 1, 1, solve_range, s);
    for (size_t i = s->n; i < s->n * (s->n_samples + 1); i++) {
        s->sides[i] /= sg_sqrt(s->n_samples);
    }
    return memchr(s->is_solved, false, s->n_samples + 1) ? unsolved(error)
                                                         : SG_OK;
}

/* The rows of the inverse of Cholesky's factor serve as the samples. */
static sg_status_t solve_exactly(const job_t *job, system_t *s,
                                 sg_error_t *error)
{
    const size_t n = s->n;
    double *const sides = s->sides;
    s->sides = calloc(n * (n + 1) + 1, sizeof(double));
    double *const root = s->sides ? s->sides + n : NULL;
    for (size_t b = 0; root && b < s->matrix.n_blocks; b++) {
        const block_t *block = &BLOCKS(s)[b];
        for (size_t k = 0; k < (size_t)N_MOVES * N_MOVES; k++) {
            const size_t i = (size_t)block->row * N_MOVES + k / N_MOVES;
            const size_t j = (size_t)block->column * N_MOVES + k % N_MOVES;
            root[i * n + j] = root[j * n + i] =
                block->at[k / N_MOVES][k % N_MOVES];
        }
    }
    s->n_samples = (uint32_t)n;
    const bool is_solved =
        root && take_root(root, (uint32_t)n) && invert_any(root, (uint32_t)n);
    for (size_t i = 0; is_solved && i < n; i++) {
        double along = 0;
        for (size_t j = 0; j < n; j++) {
            root[i * n + j] *= is_free(job, j);
            along += root[i * n + j] * sides[j];
        }
        for (size_t j = 0; j < n; j++) {
            s->sides[j] += along * root[i * n + j];
        }
    }
    free(sides);
    return is_solved ? SG_OK : unsolved(error);
}

/* Leaves the step in `sides`, and after it vectors whose squares add up to the
 * covariance. */
static sg_status_t solve(const job_t *job, uint32_t n_samples, system_t *s,
                         sg_error_t *error)
{
    const bool is_small = job->n_bodies <= MOST_DENSE;
    s->n_samples = is_small ? 0 : n_samples;
    SG_TRY(build(job, s, error));
    return is_small ? solve_exactly(job, s, error)
                    : solve_by_samples(job, s, error);
}

static void release(system_t *s)
{
    free(s->blocks.data);
    free(s->slots);
    free(s->sides);
}

/* MacKay's update: the moves' squares, over how many of them tracks measure. */
static void learn_survey(job_t *job, const system_t *s)
{
    static const double least[2] = {0.002, 2e-5};
    const double stated[2] = {job->settings->survey_shift,
                              job->settings->survey_rotation};
    double squares[2] = {0, 0}, measured[2] = {0, 0};
    for (size_t i = 0; i < s->n - N_MOVES; i++) {
        const uint32_t body = (uint32_t)(i / N_MOVES);
        const int move = (int)(i % N_MOVES);
        if (!is_free(job, i) || !job->bodies[body].n_hits) {
            continue;
        }
        const double moved = job->bodies[body].moved[move] + s->sides[i];
        const double survey = survey_of(job, body, move);
        squares[move / 3] += moved * moved;
        measured[move / 3]++;
        for (uint32_t k = 1; k <= s->n_samples; k++) {
            const double share = s->sides[k * s->n + i] / survey;
            measured[move / 3] -= share * share;
        }
    }
    job->n_fitted = 0;
    for (int k = 0; k < 2; k++) {
        /* One sample counts them only roughly. */
        const double doubt = s->n_samples == 1 ? sg_sqrt((double)s->n) : 1;
        const double count = greater(measured[k], 0);
        const double found =
            sg_sqrt((squares[k] + doubt * job->survey[k] * job->survey[k]) /
                    (count + doubt));
        job->survey[k] = stated[k] > 0 ? stated[k] : greater(found, least[k]);
        job->n_fitted += count;
    }
}

sg_status_t step_by_survey(job_t *job, double *step, sg_error_t *error)
{
    system_t s = {0};
    const sg_status_t status = solve(job, 1, &s, error);
    if (status == SG_OK) {
        memcpy(step, s.sides, s.n * sizeof *step);
        learn_survey(job, &s);
    }
    release(&s);
    return status;
}

static sg_status_t find_errors(job_t *job, uint32_t n_samples,
                               sg_error_t *error)
{
    for (uint32_t b = 0; b < job->n_bodies; b++) {
        memset(job->bodies[b].covariance, 0, sizeof job->bodies->covariance);
    }
    system_t s = {0};
    const sg_status_t status = solve(job, n_samples, &s, error);
    for (size_t at = s.n; status == SG_OK && at < s.n * (s.n_samples + 1);
         at += N_MOVES) {
        body_t *const body = &job->bodies[at % s.n / N_MOVES];
        for (size_t k = 0; k < (size_t)N_MOVES * N_MOVES; k++) {
            body->covariance[k / N_MOVES][k % N_MOVES] +=
                s.sides[at + k / N_MOVES] * s.sides[at + k % N_MOVES];
        }
    }
    if (status == SG_OK) {
        name_weak_modes(job, s.sides + s.n, s.n_samples);
    }
    release(&s);
    return status;
}

sg_status_t errors_by_survey(job_t *job, sg_error_t *error)
{
    return find_errors(job, N_SAMPLES, error);
}

sg_status_t hold_beam(job_t *job, sg_error_t *error)
{
    SG_TRY(find_errors(job, N_SAMPLES / 4, error));
    const body_t *beam = &job->bodies[beam_body(job)];
    job->is_beam_judged = true;
    for (int k = 0; k < N_MOVES; k++) {
        job->is_beam_held[k] =
            k != DZ && k != RZ &&
            sg_abs(beam->moved[k]) <
                BEAM_AGREES * sg_sqrt(beam->covariance[k][k]);
    }
    return SG_OK;
}
