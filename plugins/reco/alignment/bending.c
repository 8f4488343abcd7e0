/* In a field, a telescope's planes can be shifted along a curve that adds the
 * same to every track's q/p. Only what is known of the beam tells how far. */
#include "reference.h"

#include <sagitta/kalman/trace.h>

#define MOST_BIAS 0.03 /* of q/p, that a plane held at its start may cause */
#define APART 2.5      /* two peaks' distance, over the sum of their widths */
#define SHARP 0.35     /* width over q/p, of a peak that hides no second */
#define SURE 4.5       /* logarithm of the odds for a charge */

/* Of the tracks' q/p. */
typedef struct {
    double middle, width, variance; /* the last is the middle's */
} bunch_t;

/* The tracks as they are after a step that holds the plane at its start. */
typedef struct {
    double *qops; /* ascending */
    size_t count;
    double *by_moves; /* their mean's derivatives */
    double doubt;     /* what that plane may add to them, as an rms */
} spectrum_t;

/* The third shift that holds the frame, or SG_NONE. One that the user has put
 * between the end planes is taken to be right. */
static uint32_t held_shift(const job_t *job, const system_t *s, int move)
{
    uint32_t n_held = 0, n_ends = 0, last = SG_NONE, inner = SG_NONE,
             end = SG_NONE;
    for (uint32_t b = 0; b < beam_body(job); b++) {
        const body_t *body = &job->bodies[b];
        if (body->states[move] == IS_FREE || !tells(job, s, b, move) ||
            job->layers[body->layer].is_under_test) {
            continue;
        }
        bool is_passed[2] = {false, false};
        for (uint32_t k = 0; k < beam_body(job); k++) {
            const uint32_t layer = job->bodies[k].layer;
            is_passed[layer > body->layer] |= layer != body->layer &&
                                              tells(job, s, k, move) &&
                                              !job->layers[layer].is_under_test;
        }
        const bool is_end = !is_passed[0] || !is_passed[1];
        n_held += body->layer != last;
        n_ends += body->layer != last && is_end;
        last = body->layer;
        if (body->states[move] != IS_FIXED) {
            *(is_end ? &end : &inner) = b * N_MOVES + (uint32_t)move;
        }
    }
    return n_held < 3 ? SG_NONE : inner != SG_NONE || n_ends == 2 ? inner : end;
}

static void take_spectrum(const job_t *job, const system_t *s,
                          const double *step, spectrum_t *to)
{
    fit_t fit;
    for (size_t t = 0; t < N_TRACKS(job); t++) {
        if (!fit_track(job, t, &fit) ||
            fit.covariance[SG_Q_OVER_P][SG_Q_OVER_P] > 1e4) {
            continue;
        }
        double qop = (double)TRACKS(job)[t].qop + fit.change[SG_Q_OVER_P];
        for (uint32_t i = 0; i < fit.n; i++) {
            const row_t *row = &fit.rows[fit.used[i]];
            const size_t at = (size_t)row->body * N_MOVES;
            const double gain = fit.gain[SG_Q_OVER_P][i];
            qop += gain * by_move(row, step + at);
            for (size_t k = 0; k < N_MOVES; k++) {
                to->by_moves[at + k] += gain * (double)row->by_body[k];
            }
        }
        to->qops[to->count++] = qop;
    }
    for (size_t i = 0; i < s->n; i++) {
        to->by_moves[i] /= greater((double)to->count, 1);
    }
    (void)median_of(to->qops, to->count); /* sorts them */
}

/* The held plane is taken to be as far off as the fitted ones, which follow it
 * by the inverse in `work`. */
static double doubt_of(const job_t *job, const system_t *s, const double *step,
                       const double *by_moves, uint32_t held)
{
    const size_t n = s->n_freed;
    double slope = by_moves[held], squares = 0, count = 0;
    for (size_t i = 0; i < n; i++) {
        const uint32_t at = s->freed[i], move = at % N_MOVES;
        const body_t *body = &job->bodies[at / N_MOVES];
        for (size_t k = 0; k < n; k++) {
            slope -= by_moves[at] * s->work[i * n + k] *
                     s->matrix[s->freed[k] * s->n + held];
        }
        if (move < DZ && !job->layers[body->layer].is_under_test) {
            const double off = body->moved[move] + step[at];
            squares += greater(off * off - 4 * body->covariance[move][move], 0);
            count++;
        }
    }
    return sg_abs(slope) * sg_sqrt(squares / greater(count, 1));
}

/* Its middle is the mean without the tails. */
static bunch_t bunch_of(const double *qops, size_t count)
{
    const double width = (qops[count * 84 / 100] - qops[count * 16 / 100]) / 2;
    double sum = 0, n = 0;
    for (size_t i = 0; i < count; i++) {
        if (sg_abs(qops[i] - qops[count / 2]) <= 4 * width) {
            sum += qops[i];
            n++;
        }
    }
    return (bunch_t){sum / n, width, width * width / n + 1e-18};
}

/* Splits where the two sides differ most. False unless they are two peaks. */
static bool split(const spectrum_t *all, bunch_t two[2])
{
    const size_t tail = all->count / 50, n = all->count - 2 * tail;
    const double *qops = all->qops + tail;
    double total = 0, below = 0, most = 0;
    size_t cut = 0;
    for (size_t i = 0; i < n; i++) {
        total += qops[i];
    }
    for (size_t i = 1; i < n; i++) {
        below += qops[i - 1];
        const double excess = below - total * (double)i / (double)n;
        const double score = excess * excess / ((double)i * (double)(n - i));
        cut = score > most ? i : cut;
        most = greater(score, most);
    }
    if (cut < LEAST_HITS || n - cut < LEAST_HITS) {
        return false;
    }
    two[0] = bunch_of(all->qops, tail + cut);
    two[1] = bunch_of(qops + cut, n - cut + tail);
    return two[1].middle - two[0].middle >
           APART * (two[0].width + two[1].width);
}

/* Gives what all q/p are too high by, if anything tells it. */
static bool find_bias(job_t *job, const spectrum_t *all, bunch_t *bias)
{
    const double stated = job->beam.momentum > 0 ? 1 / job->beam.momentum : 0;
    const uint32_t charge = job->settings->charge;
    bunch_t two[2];
    if (charge == ANY_CHARGE && split(all, two)) {
        const double half = (two[1].middle - two[0].middle) / 2;
        *bias = (bunch_t){two[0].middle + half, 0,
                          (two[0].variance + two[1].variance) / 4};
        /* Or else they may be two momenta of one charge. */
        if (sg_abs(half - stated) < 0.2 * stated ||
            sg_abs(bias->middle) < 4 * all->doubt) {
            return true;
        }
    }
    *bias = bunch_of(all->qops, all->count);
    const double seen = bias->middle;
    const bool is_positive =
        charge == ANY_CHARGE ? seen > 0 : charge == POSITIVE;
    bias->middle -= is_positive ? stated : -stated;
    if (charge != ANY_CHARGE) {
        return true;
    }
    const bool is_one_peak = bias->width < SHARP * stated;
    const double typical =
        stated > 0 ? stated : greater(sg_abs(seen), bias->width);
    if (is_one_peak ? 2 * sg_abs(seen) * stated < SURE * all->doubt * all->doubt
                    : all->doubt > MOST_BIAS * typical) {
        job->bias = all->doubt / typical;
    }
    /* Even with the wrong charge, the finder keeps its tracks. */
    return is_one_peak;
}

/* One more equation, that the bias vanish. `step` is in it already. */
static void add_equation(system_t *s, const double *by_moves,
                         const double *step, bunch_t bias)
{
    double now = bias.middle;
    for (size_t i = 0; i < s->n; i++) {
        now -= by_moves[i] * step[i];
    }
    for (size_t i = 0; i < s->n; i++) {
        s->side[i] -= by_moves[i] * now / bias.variance;
        for (size_t k = 0; k < s->n; k++) {
            const double term = by_moves[i] * by_moves[k] / bias.variance;
            s->matrix[i * s->n + k] += term;
            s->spread[i * s->n + k] += term;
        }
    }
}

sg_status_t tie_bending(job_t *job, system_t *s, const double *step,
                        bool *is_tied, sg_error_t *error)
{
    uint32_t held = held_shift(job, s, DX);
    held = held == SG_NONE ? held_shift(job, s, DY) : held;
    job->bias = 0;
    if (held == SG_NONE) {
        return SG_OK;
    }
    double *const memory = calloc(s->n + N_TRACKS(job), sizeof *memory);
    SG_GOT(memory);
    spectrum_t all = {.by_moves = memory, .qops = memory + s->n};
    bunch_t bias;
    take_spectrum(job, s, step, &all);
    all.doubt = doubt_of(job, s, step, all.by_moves, held);
    job->bent_layer = job->bodies[held / N_MOVES].layer;
    *is_tied = all.count >= LEAST_HITS && find_bias(job, &all, &bias);
    if (*is_tied) {
        add_equation(s, all.by_moves, step, bias);
    }
    free(memory);
    return SG_OK;
}

void judge_bending(job_t *job)
{
    if (job->bias > 0 && !*job->failure) {
        GIVE_UP(job,
                "in this field a shift of %s looks like a momentum, and the "
                "other planes are off by enough to change q/p by %.0f%%. State "
                "%s, fix a third plane whose place is known with `align.fix`, "
                "or align with the magnet off",
                job->layers[job->bent_layer].name, 100 * job->bias,
                job->beam.momentum > 0 ? "the beam's sign as `align.charge`"
                                       : "`beam.momentum`");
    }
}
