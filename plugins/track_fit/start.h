/* Sets a fitted or guessed track on its way. */
#ifndef FIT_START_H
#define FIT_START_H

#include "fit.h"
#include "kalman/travel.h"

SG_FN traveller_t start_from(const fit_t *a, const solution_t *solution,
                             uint32_t surface)
{
    return start_on(
        &a->world, track_at(&a->world, solution->r, solution->d, solution->qop),
        surface);
}

#endif
