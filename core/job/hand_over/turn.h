/* What the slots of a running job share: whose turn it is to hand over. */
#ifndef SG_JOB_TURN_H
#define SG_JOB_TURN_H

#include "job/hand_over/output.h"

/* A group that is being written while the job goes on. */
typedef struct {
    sg_job_t *job;
    uint32_t copy; /* of the sinks */
    bool is_busy, has_thread;
    atomic_bool is_done;
    pthread_t thread;
    event_t last;      /* gets the files, or the failure */
    sg_buffer_t lines; /* for the log, of the events since the group before */
    uint64_t n_done;   /* the job's, before `last` */
} closing_t;

typedef struct {
    sg_job_t *job;
    slot_t *slots;
    uint32_t n_seats; /* slots that may compute at once */
    uint64_t total;
    bool sends_ahead; /* see load/relay.h */
    bool
        sinks_failed; /* some may have had the event, so it cannot be retried */
    uint32_t chain;   /* see groups_chain */
    closing_t closings[MAX_GROUPS]; /* by copy */
    pthread_mutex_t lock;           /* guards the rest */
    pthread_cond_t moved, seat_changed;
    uint64_t turn; /* the index of the next event to hand over */
    sg_status_t status;
    sg_error_t *error;
} run_t;

/* turn.c */
void hand_over_batch(run_t *run, slot_t *slot);
/* For one that has not been computed. */
void hand_over_event(run_t *run, slot_t *slot, event_t *event);
/* Stops the run at this event. */
void run_fail(run_t *run, const event_t *event, sg_status_t status,
              const sg_error_t *error);

/* closing.c, in turn. If one of these fails, it has stopped the run. */
/* Starts to write the group that ends with `last`, which has no files. */
sg_status_t closing_begin(run_t *run, const event_t *last);
/* Commits the groups that are written, or waits for all. Until there is none
 * left, later events can be neither logged nor moved in. */
sg_status_t closing_commit(run_t *run, bool all);
bool is_closing(run_t *run);
/* After the last turn. */
void closing_end(run_t *run);

#endif
