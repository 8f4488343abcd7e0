/* Runs a job that plan/ has laid out. A thread per slot loads events (load/),
 * runs them as a batch (run/) and hands them over (hand_over/). Only the last
 * part goes in turn. */
#include "job/hand_over/turn.h"

#include <inttypes.h>
#include <stdlib.h>

/* The slot whose seat this one may take now, or NULL. The earliest batch goes
 * first, as the others would wait for it to be handed over. */
static slot_t *free_seat(const run_t *run, slot_t *slot)
{
    slot_t *found = slot->seat == IDLE_SEAT ? slot : NULL;
    for (slot_t *at = run->slots; at < run->slots + slot->n_slots; at++) {
        if (at->replica != slot->replica) {
            continue;
        }
        if (at->wants_seat && at->events[0]->index < slot->events[0]->index) {
            return NULL;
        }
        found = !found && at->seat == IDLE_SEAT ? at : found;
    }
    return found;
}

static sg_status_t compute(run_t *run, slot_t *slot, sg_error_t *error)
{
    if (slot->n_slots == run->n_seats) {
        return execute_batch(slot, slot->replica->n_ops, error);
    }
    execute_foresee(slot);
    pthread_mutex_lock(&run->lock);
    slot->wants_seat = true;
    slot_t *giver;
    while (!(giver = free_seat(run, slot))) {
        pthread_cond_wait(&run->seat_changed, &run->lock);
    }
    slot_take_arenas(slot, giver);
    giver->seat = NO_SEAT;
    slot->seat = COMPUTING;
    slot->wants_seat = false;
    pthread_cond_broadcast(&run->seat_changed);
    pthread_mutex_unlock(&run->lock);

    const sg_status_t status = execute_batch(slot, slot->replica->n_ops, error);

    pthread_mutex_lock(&run->lock);
    slot->seat = IDLE_SEAT;
    pthread_cond_broadcast(&run->seat_changed);
    pthread_mutex_unlock(&run->lock);
    return status;
}

/* A batch with a bad event, or too large for the memory, is halved until the
 * cause stands alone. */
static void process(run_t *run, slot_t *slot, event_t *events, uint32_t count)
{
    sg_status_t status = SG_OK;
    sg_error_t error;
    slot->is_too_big = false;
    for (uint32_t i = 0; i < count; i++) {
        status = events[i].status != SG_OK ? SG_ERROR_INPUT : status;
    }
    if (status == SG_OK) {
        events_select(slot, events, count, 0, count);
        status = compute(run, slot, &error);
    }
    if (status == SG_OK) {
        hand_over_batch(run, slot);
    } else if (count > 1 && status != SG_ERROR_DEVICE) {
        process(run, slot, events, count / 2);
        process(run, slot, events + count / 2, count - count / 2);
    } else {
        if (events->status == SG_OK) {
            events->status = status;
            events->error = error;
        }
        mention_batch(count, &events->error);
        hand_over_event(run, slot, events);
    }
}

static void recall_some(void *data, uint32_t begin, uint32_t end)
{
    const slot_t *slot = data;
    for (uint32_t i = begin; i < end; i++) {
        output_recall(slot->job, &slot->claimed[i]);
    }
}

static void work(void *data, uint32_t index, uint32_t end)
{
    (void)end;
    run_t *run = data;
    sg_job_t *job = run->job;
    slot_t *slot = &run->slots[index];
    for (;;) {
        pthread_mutex_lock(&run->lock);
        const bool going =
            run->status == SG_OK && !atomic_load(&job->cancelled);
        pthread_mutex_unlock(&run->lock);
        events_claim(slot, going ? job->batch : 0);
        if (slot->n_claimed == 0) {
            return;
        }
        for (uint32_t i = 0; i < slot->n_claimed; i++) {
            output_expect(job, &slot->claimed[i]);
        }
        events_read(slot);
        sg_pool_for(job->pool, slot->n_claimed, 1, recall_some, slot);
        process(run, slot, slot->claimed, slot->n_claimed);
    }
}

/* Not under a limit on memory, nor where the user asks for one batch at a time,
 * nor if there is nothing to read ahead. */
static bool reads_ahead(const run_t *run)
{
    const sg_job_t *job = run->job;
    return job->replicas->main_device != HOST && !job->options.memory &&
           job->streams > 1 && run->total > (uint64_t)run->n_seats * job->batch;
}

/* Only to one device with memory of its own. */
static bool can_send_ahead(const replica_t *replica)
{
    return replica->n_devices == 2 &&
           replica->devices[replica->main_device].space != HOST;
}

static sg_status_t run_slots(run_t *run, sg_error_t *error)
{
    sg_job_t *job = run->job;
    run->n_seats = job->streams * job->n_replicas;
    const uint32_t n_slots = run->n_seats * (reads_ahead(run) ? 2 : 1);
    SG_GOT(run->slots = calloc(n_slots, sizeof *run->slots));
    run->turn = job->next_event;
    run->status = SG_OK;
    sg_status_t status = SG_OK;
    for (uint32_t i = 0; i < n_slots && status == SG_OK; i++) {
        status =
            slot_create(&run->slots[i], job, i, n_slots, job->batch, error);
        run->slots[i].timed = true;
        run->slots[i].sends_ahead =
            run->sends_ahead && can_send_ahead(run->slots[i].replica);
        run->slots[i].seat = i < run->n_seats ? IDLE_SEAT : NO_SEAT;
    }
    if (status == SG_OK) {
        /* The threads that did start see the job through. */
        sg_error_t reason;
        if (sg_on_threads(n_slots, work, run, &reason) != SG_OK &&
            run->turn == job->next_event && run->turn < job->n_events &&
            run->status == SG_OK) {
            status = SG_FAIL(error, SG_ERROR_MEMORY, "%s", reason.text);
        }
    }
    for (uint32_t i = 0; i < n_slots; i++) {
        slot_destroy(&run->slots[i]);
    }
    free(run->slots);
    closing_end(run);
    job->next_event = run->turn;
    return status != SG_OK ? status : run->status;
}

/* Short of memory, it stops sending ahead, then has fewer events in flight. */
sg_status_t run_events(sg_job_t *job, sg_error_t *error)
{
    run_t run = {.job = job,
                 .total = choose_batches(job),
                 .sends_ahead =
                     !job->options.memory && job->replicas->main_device != HOST,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .moved = PTHREAD_COND_INITIALIZER,
                 .seat_changed = PTHREAD_COND_INITIALIZER,
                 .error = error};
    sg_status_t status = run_slots(&run, error);
    while (status == SG_ERROR_MEMORY && !run.sinks_failed &&
           (job->streams * job->batch > 1 || run.sends_ahead)) {
        if (!run.sends_ahead) {
            job->streams = (job->streams + 1) / 2;
            job->batch = (job->batch + 1) / 2;
        }
        run.sends_ahead = false;
        status = run_slots(&run, error);
    }
    return status;
}

static sg_status_t run_proper(sg_job_t *job, sg_error_t *error)
{
    SG_TRY(groups_recall(job, error));
    const sg_status_t status = run_events(job, error);
    /* What a group has taken so far is not lost with the rest. */
    sg_error_t told_on_resuming;
    (void)groups_close(job, job->filling, NULL, &told_on_resuming);
    if (status == SG_OK && job->next_event < job->n_events) {
        return SG_FAIL(error, SG_ERROR_IO,
                       "interrupted after %" PRIu64 " of %" PRIu64
                       " events; --resume finishes the run",
                       job->next_event / job->options.n_shards,
                       own_events(job));
    }
    return status;
}

/* Every step gets to write its summary, even after another's verdict. */
static sg_status_t finish_steps(sg_job_t *job, sg_error_t *error)
{
    sg_status_t first = SG_OK;
    for (step_t *step = job->steps; step < job->steps + job->n_steps; step++) {
        for (uint32_t i = 0;
             i < step_copies(step) && step->module.vtable.finish; i++) {
            sg_error_t own = {""};
            const sg_status_t status =
                step->module.vtable.finish(step_self(step, i), &own);
            if (status != SG_OK && first == SG_OK) {
                first = SG_FAIL(error, status, "step '%s': %.4000s", step->name,
                                own.text);
            }
        }
    }
    return first;
}

sg_status_t sg_job_run(sg_job_t *job, sg_error_t *error)
{
    SG_TRY(job_begin(job, error));
    const double begin = sg_now();
    sg_status_t status = output_open(job, error);
    status = status == SG_OK ? learn_all(job, error) : status;
    status = status == SG_OK ? run_proper(job, error) : status;
    status = status == SG_OK ? finish_steps(job, error) : status;
    status = output_close(job, status, error);
    job->is_complete = status == SG_OK;
    report_rate(job, sg_now() - begin);
    return status == SG_OK ? tell_skipped(job, error) : status;
}
