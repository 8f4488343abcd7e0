/* Jobs that a program feeds and takes results from. Two steps of the host's own
 * stand for the program: a source of its inputs, and a sink of its results. */
#ifndef SG_EMBED_EMBED_H
#define SG_EMBED_EMBED_H

#include "job/run/slot.h"

#include <sagitta/embed.h>
#include <stdlib.h>

/* A slot whose batch has been computed. */
struct sg_result {
    slot_t slot;
    atomic_uint users;
    sg_result_t *next_idle;
};

static inline void result_free(sg_result_t *result)
{
    slot_destroy(&result->slot);
    free(result);
}

static inline void results_free_idle(sg_job_t *job)
{
    for (sg_result_t *result; (result = job->idle);) {
        job->idle = result->next_idle;
        result_free(result);
    }
}

/* ends.c: adds the two steps, and drops those that are not needed. */
sg_status_t ends_attach(sg_job_t *job, sg_error_t *error);

/* summaries.c: whether the program names this sink among its results. */
bool summary_is_wanted(const step_t *step);
bool summary_has_name(const sg_job_t *job, const char *name);
/* Shows a computed batch to those sinks, and reports the progress. */
sg_status_t summaries_add(slot_t *slot, sg_error_t *error);

/* feed.c: makes the feed the slot's events, without copying it. */
sg_status_t feed_stage(slot_t *slot, const sg_feed_t *feed, sg_error_t *error);

#endif
