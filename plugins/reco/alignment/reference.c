/* The step of a telescope. Parameters are freed one by one, from the middle
 * outwards. One that the others make up for is a weak mode, and stays as the
 * reference; so the end planes define the frame. */
#include "alignment.h"

#define NARROW 0.03   /* rad: the rms angle of what counts as parallel */
#define MOST_BLUR 0.1 /* of slopes that tell z */
#define SINGULAR 1e-8 /* share of a parameter's weight that is its own */
#define FAR_MISS 25.0 /* chi2 of a hit under test, over the typical */

/* The largest error at which a parameter is fitted, in mm and rad. */
static const double largest[N_MOVES] = {1, 1, 0.15, 0.005, 0.005, 0.05};

/* matrix * step = side, and the covariance of `side` as the tracks show it. */
typedef struct {
    size_t n;
    double *matrix, *side, *spread, *work, *scratch, *score;
    double *incidences, *counts; /* sums, by body */
    double *typical_misses;      /* by layer and axis */
    uint32_t *touched, n_touched, *freed, n_freed;
    bool is_narrow;
    double blur; /* the variance of a fitted slope, over that of the beam's */
} system_t;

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

static bool is_tested(const job_t *job, uint32_t body)
{
    return job->layers[job->bodies[body].layer].is_under_test;
}

/* Extends the Cholesky factor in `work` by one parameter, and returns the
 * weight that is left to it. Planes under test have a factor of their own. */
static double own_weight(const job_t *job, system_t *s, uint32_t index)
{
    double *const row = s->work + s->n_freed * s->n;
    double left = s->matrix[index * s->n + index];
    for (uint32_t i = 0; i < s->n_freed; i++) {
        const double *other = s->work + i * s->n;
        const bool is_apart = is_tested(job, index / N_MOVES) !=
                              is_tested(job, s->freed[i] / N_MOVES);
        row[i] = is_apart ? 0 : s->matrix[index * s->n + s->freed[i]];
        for (uint32_t k = 0; k < i; k++) {
            row[i] -= row[k] * other[k];
        }
        row[i] /= other[i];
        left -= row[i] * row[i];
    }
    row[s->n_freed] = sg_sqrt(greater(left, 0));
    return left;
}

/* Whether a shift is the one that runs most along a plane's strips. */
static bool is_along_strips(const layer_t *layer, int move)
{
    const double *along = layer->measures[0] ? layer->frame.v : layer->frame.u;
    return layer->measures[0] != layer->measures[1] &&
           move == (sg_abs(along[0]) > sg_abs(along[1]) ? DX : DY);
}

static bool tells(const job_t *job, const system_t *s, uint32_t body, int move)
{
    return s->counts[body] >= LEAST_HITS &&
           !is_along_strips(&job->layers[job->bodies[body].layer], move);
}

/* Whether two other planes that measure along `shift` still hold a move. */
static bool is_framed(const job_t *job, const system_t *s, uint32_t body,
                      int move, int shift)
{
    uint32_t first = SG_NONE;
    for (uint32_t b = 0; b < beam_body(job); b++) {
        const uint32_t layer = job->bodies[b].layer;
        if (b != body && !is_tested(job, b) && tells(job, s, b, shift) &&
            job->bodies[b].states[move] != IS_FREE) {
            if (first != SG_NONE && layer != first) {
                return true;
            }
            first = layer;
        }
    }
    return is_tested(job, body) || !tells(job, s, body, shift);
}

/* Rotated strips, or the spread of a beam's slopes, seem to measure these. */
static bool is_needed(const job_t *job, const system_t *s, uint32_t body,
                      int move)
{
    return move == RZ ? s->is_narrow && !(is_framed(job, s, body, RZ, DX) &&
                                          is_framed(job, s, body, RZ, DY))
                      : move < DZ && !is_framed(job, s, body, move, move);
}

static uint8_t state_of(const job_t *job, system_t *s, uint32_t body, int move)
{
    const uint32_t index = body * N_MOVES + (uint32_t)move;
    const double weight = s->matrix[index * s->n + index];
    /* A margin keeps the choice from swinging between rounds. */
    const double limit =
        largest[move] *
        (job->n_fitted > 0 && job->bodies[body].moved[move] != 0 ? 1.5 : 1);
    const bool is_square =
        s->incidences[body] < NARROW * NARROW * s->counts[body];
    if (!tells(job, s, body, move) || weight * limit * limit < 1 ||
        (move == DZ && s->blur > MOST_BLUR) ||
        ((move == RX || move == RY) && is_square)) {
        return IS_UNMEASURED;
    }
    const double left = own_weight(job, s, index);
    if (is_needed(job, s, body, move)) {
        return IS_REFERENCE;
    }
    if (left < SINGULAR * weight || left * limit * limit < 1) {
        const bool is_frame = left < 1e-4 * weight && !is_tested(job, body);
        return is_frame ? IS_REFERENCE : IS_UNMEASURED;
    }
    s->freed[s->n_freed++] = index;
    return IS_FREE;
}

/* The layer whose turn it is: the inner ones, then the last, then the first. A
 * field takes a third reference, which is best in the middle. */
static uint32_t layer_in_turn(const job_t *job, uint32_t turn)
{
    uint32_t left = job->n_layers - 1 - turn;
    if (job->has_field && left >= 2) {
        left = left == 2 ? job->n_layers - 1 : left - 1;
    }
    return left % 2 ? job->n_layers - 1 - left / 2 : left / 2;
}

static void choose_free(job_t *job, system_t *s)
{
    static const int order[N_MOVES] = {DX, DY, RZ, DZ, RX, RY};
    s->n_freed = 0;
    for (size_t i = 0; i < s->n; i++) {
        uint8_t *const state = &job->bodies[i / N_MOVES].states[i % N_MOVES];
        *state = *state == IS_FIXED ? IS_FIXED : IS_UNMEASURED;
    }
    for (uint32_t turn = 0; turn < N_MOVES * job->n_layers; turn++) {
        const int move = order[turn / job->n_layers];
        const uint32_t layer = layer_in_turn(job, turn % job->n_layers);
        for (uint32_t b = 0; b < beam_body(job); b++) {
            body_t *const body = &job->bodies[b];
            if (body->layer == layer && body->states[move] != IS_FIXED) {
                body->states[move] = state_of(job, s, b, move);
            }
        }
    }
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

static void name_references(job_t *job)
{
    static const char *const names[N_MOVES][3] = {
        {"shift in x", "shear in x", "bending in x"},
        {"shift in y", "shear in y", "bending in y"},
        {"shift in z", "scale of z"},
        {"rotation about x", "fanning about x"},
        {"rotation about y", "fanning about y"},
        {"rotation about z", "twist"}};
    static const char *const unmeasured[N_MOVES] = {
        [DZ] = "z of the planes", [RX] = "tilts of the planes"};
    job->n_modes = 0;
    for (int move = 0; move < N_MOVES; move++) {
        uint32_t counts[IS_UNMEASURED + 1] = {0};
        for (uint32_t b = 0; b < beam_body(job); b++) {
            counts[job->bodies[b].states[move]] += !is_tested(job, b);
        }
        const uint32_t n_held =
            sg_max_u32(counts[IS_REFERENCE], move == RX || move == RY ? 1 : 2);
        for (uint32_t i = 0; i < n_held && i < 3 && names[move][i]; i++) {
            job->modes[job->n_modes++] = (weak_mode_t){names[move][i], 0};
        }
        if (unmeasured[move] && counts[IS_UNMEASURED] && !counts[IS_FREE]) {
            job->modes[job->n_modes++] = (weak_mode_t){unmeasured[move], 0};
        }
    }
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
    name_references(job);
    free(memory);
    return is_solved ? SG_OK : unsolved(error);
}
