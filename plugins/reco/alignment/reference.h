/* A telescope's equations. */
#ifndef ALIGNMENT_REFERENCE_H
#define ALIGNMENT_REFERENCE_H

#include "alignment.h"

#define NARROW 0.03 /* rad: the rms angle of what counts as parallel */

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

/* frame.c. Sets the bodies' states and `freed`, and spoils `work`. */
void choose_free(job_t *job, system_t *s);
void name_references(job_t *job, bool is_narrow);
/* Whether a body's hits can measure a move. */
bool tells(const job_t *job, const system_t *s, uint32_t body, int move);

/* bending.c. Takes a solved system and its step, and may add an equation that
 * frees the third reference. */
sg_status_t tie_bending(job_t *job, system_t *s, const double *step,
                        bool *is_tied, sg_error_t *error);

#endif
