/* What the slots of a running job share: whose turn it is to hand over. */
#ifndef SG_JOB_TURN_H
#define SG_JOB_TURN_H

#include "job/hand_over/output.h"

typedef struct {
    sg_job_t *job;
    slot_t *slots;
    uint64_t total;
    bool
        sinks_failed; /* some may have had the event, so it cannot be retried */
    uint32_t chain;   /* see groups_chain */
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t moved;
    uint64_t turn; /* the index of the next event to hand over */
    sg_status_t status;
    sg_error_t *error;
} run_t;

void hand_over_batch(run_t *run, slot_t *slot);
/* For one that has not been computed. */
void hand_over_event(run_t *run, slot_t *slot, event_t *event);

#endif
