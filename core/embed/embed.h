/* Jobs that a program feeds and takes results from. Two steps of the host's own
 * stand for the program: a source of its inputs, and a sink of its results. */
#ifndef SG_EMBED_EMBED_H
#define SG_EMBED_EMBED_H

#include "job/slot.h"

#include <sagitta/embed.h>

/* A slot whose batch has been computed. */
struct sg_result {
    slot_t slot;
    atomic_uint users;
    sg_result_t *next_idle;
};

/* ends.c: adds the two steps, and drops those that are not needed. */
sg_status_t ends_attach(sg_job_t *job, sg_error_t *error);
/* The source of the program's inputs, or NULL; and the sink of its results. */
const step_t *ends_source(const sg_job_t *job);
const step_t *ends_sink(const sg_job_t *job);
const link_t *ends_link(const step_t *step, const char *collection);

/* feed.c: makes the feed the slot's events, without copying it. */
sg_status_t feed_stage(slot_t *slot, const sg_feed_t *feed, sg_error_t *error);

/* result.c: frees the slots that released results left for reuse. */
void results_free_idle(sg_job_t *job);

#endif
