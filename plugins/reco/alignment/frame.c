/* Frees a telescope's parameters one by one, from the middle outwards. One that
 * the others make up for is a weak mode, and stays as the reference; so the end
 * planes define the frame. */
#include "reference.h"

#define MOST_BLUR 0.1 /* of slopes that tell z */
#define SINGULAR 1e-8 /* share of a parameter's weight that is its own */

/* The largest error at which a parameter is fitted, in mm and rad. */
static const double largest[N_MOVES] = {1, 1, 0.15, 0.005, 0.005, 0.05};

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

bool tells(const job_t *job, const system_t *s, uint32_t body, int move)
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

void choose_free(job_t *job, system_t *s)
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

void name_references(job_t *job, bool is_narrow)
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
        /* Fixed planes hold the same modes as references would. */
        const uint32_t usual = move < RX || (move == RZ && is_narrow) ? 2 : 1;
        const uint32_t n_held = sg_max_u32(counts[IS_REFERENCE], usual);
        for (uint32_t i = 0;
             i < n_held && i < (job->has_field ? 3 : 2) && names[move][i];
             i++) {
            job->modes[job->n_modes++] = (weak_mode_t){names[move][i], 0};
        }
        if (unmeasured[move] && counts[IS_UNMEASURED] && !counts[IS_FREE]) {
            job->modes[job->n_modes++] = (weak_mode_t){unmeasured[move], 0};
        }
    }
}
