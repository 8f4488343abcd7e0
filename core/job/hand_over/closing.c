/* Writes full groups on threads of their own, and commits them in order. */
#include "job/hand_over/turn.h"

#include <stdlib.h>

static void close_group(void *data, SG_UNUSED uint32_t begin,
                        SG_UNUSED uint32_t end)
{
    closing_t *closing = data;
    event_t *last = &closing->last;
    last->status =
        groups_close(closing->job, closing->copy, last, &last->error);
}

static void *write_group(void *data)
{
    closing_t *closing = data;
    sg_pool_for(closing->job->pool, 1, 1, close_group, closing);
    atomic_store(&closing->is_done, true);
    return NULL;
}

static closing_t *oldest(run_t *run)
{
    closing_t *found = NULL;
    for (closing_t *at = run->closings; at < run->closings + MAX_GROUPS; at++) {
        if (at->is_busy && (!found || at->last.index < found->last.index)) {
            found = at;
        }
    }
    return found;
}

bool is_closing(run_t *run)
{
    return oldest(run) != NULL;
}

static void await(closing_t *closing)
{
    if (closing->has_thread) {
        pthread_join(closing->thread, NULL);
    }
    closing->is_busy = false;
}

static void swap_lines(closing_t *closing)
{
    const sg_buffer_t lines = closing->lines;
    closing->lines = closing->job->output->lines;
    closing->job->output->lines = lines;
}

/* Nothing of the events after a failed group stays. */
static void give_up(run_t *run, closing_t *failed)
{
    sg_job_t *job = run->job;
    output_discard(job, &failed->last);
    for (closing_t *later; (later = oldest(run));) {
        await(later);
        output_discard(job, &later->last);
    }
    job->output->lines.bytes = 0;
    job->n_done = failed->n_done;
    job->filling = failed->copy;
    run->sinks_failed = true;
    run_fail(run, &failed->last, failed->last.status, &failed->last.error);
}

static sg_status_t commit(run_t *run, closing_t *closing)
{
    event_t *last = &closing->last;
    sg_error_t later;
    await(closing);
    swap_lines(closing);
    if (last->status == SG_OK) {
        last->status = output_commit(run->job, last, &last->error);
    }
    const sg_status_t flushed =
        output_flush(run->job, last->status == SG_OK ? &last->error : &later);
    last->status = last->status == SG_OK ? flushed : last->status;
    swap_lines(closing);
    if (last->status != SG_OK) {
        give_up(run, closing);
    }
    return last->status;
}

sg_status_t closing_commit(run_t *run, bool all)
{
    for (closing_t *next;
         (next = oldest(run)) && (all || atomic_load(&next->is_done));) {
        SG_TRY(commit(run, next));
    }
    return SG_OK;
}

/* The first that is free, so that a copy takes memory only if writing lags. */
static sg_status_t choose_copy(run_t *run)
{
    sg_job_t *job = run->job;
    for (uint32_t i = 0; i < job->n_group_copies && i < job->streams; i++) {
        if (!run->closings[i].is_busy) {
            job->filling = i;
            return SG_OK;
        }
    }
    job->filling = oldest(run)->copy;
    return commit(run, &run->closings[job->filling]);
}

sg_status_t closing_begin(run_t *run, const event_t *last)
{
    sg_job_t *job = run->job;
    SG_TRY(closing_commit(run, false));
    closing_t *closing = &run->closings[job->filling];
    *closing = (closing_t){.job = job,
                           .copy = job->filling,
                           .is_busy = true,
                           .last = {.index = last->index,
                                    .id = last->id,
                                    .checksum = last->checksum},
                           .lines = closing->lines,
                           .n_done = job->n_done};
    swap_lines(closing);
    closing->has_thread =
        pthread_create(&closing->thread, NULL, write_group, closing) == 0;
    if (!closing->has_thread) {
        (void)write_group(closing);
    }
    return choose_copy(run);
}

void closing_end(run_t *run)
{
    sg_error_t error;
    if (closing_commit(run, true) == SG_OK &&
        output_flush(run->job, &error) != SG_OK && run->status == SG_OK) {
        *run->error = error;
        run->status = SG_ERROR_IO;
    }
    for (uint32_t i = 0; i < MAX_GROUPS; i++) {
        free(run->closings[i].lines.data);
        run->closings[i].lines = (sg_buffer_t){0};
    }
}
