/* Tells which of the known deformations the survey holds, and not the tracks.
 */
#include "alignment.h"

/* Of the survey's variance along a mode, what the tracks leave of a weak one.
 */
#define WEAK_SHARE 0.1

enum {
    SHIFTS,
    ROTATIONS = SHIFTS + 3,
    SHEAR_X = ROTATIONS + 3,
    SHEAR_Y,
    Z_SCALE,
    TWIST,
    RADIAL, /* from here on, those of a barrel */
    CURL,
    TELESCOPE,
    ELLIPSE,
    BOWING,
    SAGITTA_X,
    SAGITTA_Y,
    N_KNOWN
};

static const char *const names[N_KNOWN] = {
    "shift in x",       "shift in y",
    "shift in z",       "rotation about x",
    "rotation about y", "rotation about z",
    "shear in x",       "shear in y",
    "scale of z",       "twist",
    "scale of r",       "curl",
    "telescoping",      "ellipse",
    "bowing",           "sagitta in x",
    "sagitta in y"};

/* How a mode shifts what lies at p. */
static vec_t shift_of(int mode, vec_t p)
{
    const double r = greater(vec_rho(p), 1e-9);
    const vec_t out = {p.x, p.y, 0}, round = {-p.y, p.x, 0};
    const int k = mode % 3;
    const vec_t axis = {k == 0, k == 1, k == 2};
    switch (mode) {
    case SHEAR_X:
        return vec(p.z, 0, 0);
    case SHEAR_Y:
        return vec(0, p.z, 0);
    case Z_SCALE:
        return vec(0, 0, p.z);
    case TWIST:
        return vec_scale(round, p.z);
    case RADIAL:
        return out;
    case CURL:
        return vec_scale(round, r);
    case TELESCOPE:
        return vec(0, 0, r);
    case ELLIPSE:
        return vec(p.x, -p.y, 0);
    case BOWING:
        return vec_scale(out, p.z * p.z / r);
    case SAGITTA_X:
        return vec_scale(round, p.y);
    case SAGITTA_Y:
        return vec_scale(round, p.x);
    default:
        return mode < ROTATIONS ? axis : vec_cross(axis, p);
    }
}

/* The error of the mode's rms shift. It is 0 unless the mode is weak. */
static double error_of(const job_t *job, int mode, vec_t middle,
                       const double *spread, uint32_t n_columns)
{
    double variance = 0, prior = 0, size = 0, count = 0;
    for (uint32_t column = 0; column < n_columns; column++) {
        double along = 0;
        prior = size = count = 0;
        for (uint32_t b = 0; b < job->n_bodies; b++, spread += N_MOVES) {
            const body_t *body = &job->bodies[b];
            double shift[3];
            vec_store(shift_of(mode, vec_sub(body->pivot, middle)), shift);
            for (int k = 0; k < 3 && body->n_hits; k++) {
                const double moves = body->states[k] == IS_FREE ? shift[k] : 0;
                const double survey = survey_of(job, b, k);
                along += moves * spread[k];
                prior += moves * moves * survey * survey;
                size += moves * moves;
            }
            count += body->n_hits > 0;
        }
        variance += along * along;
    }
    const bool is_weak = size > 1e-6 && variance > WEAK_SHARE * prior;
    return is_weak ? sg_sqrt(variance / (size * count)) : 0;
}

void name_weak_modes(job_t *job, const double *spread, uint32_t n_columns)
{
    vec_t middle = {0, 0, 0};
    for (uint32_t b = 0; b < beam_body(job); b++) {
        middle.z += job->bodies[b].pivot.z / beam_body(job);
    }
    job->n_modes = 0;
    for (int mode = 0; mode < (job->is_stack ? RADIAL : N_KNOWN); mode++) {
        const double error = error_of(job, mode, middle, spread, n_columns);
        if (error > 0) {
            job->modes[job->n_modes++] = (weak_mode_t){names[mode], error};
        }
    }
}
