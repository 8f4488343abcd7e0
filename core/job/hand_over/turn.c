/* Gives computed events to the sinks and commits their files, in the order of
 * the events whichever slot is done first. */
#include "job/hand_over/turn.h"

#include <inttypes.h>

enum { MAX_LISTED_SKIPS = 1000 };

/* Whether the job goes on. */
static bool await_turn(run_t *run, const event_t *event)
{
    pthread_mutex_lock(&run->lock);
    while (run->turn != event->index && run->status == SG_OK) {
        pthread_cond_wait(&run->moved, &run->lock);
    }
    const bool going = run->status == SG_OK;
    pthread_mutex_unlock(&run->lock);
    return going;
}

void run_fail(run_t *run, const event_t *event, sg_status_t status,
              const sg_error_t *error)
{
    pthread_mutex_lock(&run->lock);
    run->turn = event->index;
    run->status = SG_FAIL(run->error, status, "%s: %.4000s",
                          sg_event_name(event->id).text, error->text);
    pthread_mutex_unlock(&run->lock);
}

/* `event` is the last that was handed over, or the one that failed, unless an
 * earlier group has. */
static void end_turn(run_t *run, const event_t *event, sg_status_t status,
                     const sg_error_t *error)
{
    if (status != SG_OK && run->status == SG_OK) {
        run_fail(run, event, status, error);
    }
    pthread_mutex_lock(&run->lock);
    if (run->status == SG_OK) {
        run->turn = event->index + run->job->options.n_shards;
    }
    pthread_cond_broadcast(&run->moved);
    pthread_mutex_unlock(&run->lock);
}

/* A group cannot give an event back, so it gets only what all others took. */
typedef enum { AT_ONCE, IN_TURN, GROUPED } sinks_t;

static sinks_t sinks_of(const step_t *step)
{
    return step->grouping ? GROUPED : is_concurrent(step) ? AT_ONCE : IN_TURN;
}

static void call_sinks(slot_t *slot, uint32_t index, sinks_t which)
{
    sg_job_t *job = slot->job;
    event_t *event = slot->events[index];
    (void)output_attach(event);
    for (uint32_t i = 0; i < job->n_steps && event->status == SG_OK; i++) {
        step_t *step = &job->steps[i];
        if (step_kind(step) == SG_KIND_SINK && !step->rests &&
            sinks_of(step) == which) {
            call_t *call =
                event_call(slot, which == AT_ONCE ? index : 0, event, step);
            call_bind_event(call, index);
            call_begin(call, &event->error);
            const sg_status_t status =
                (job->learner ? step->module.learning->observe
                              : step->module.vtable.write)(
                    step_self(step, which == GROUPED ? job->filling : 0),
                    &call->batch, &event->error);
            event->status = call_end(call, status, &event->error);
        }
    }
    (void)output_attach(NULL);
}

static void write_some(void *slot, uint32_t begin, uint32_t end)
{
    for (uint32_t i = begin; i < end; i++) {
        call_sinks(slot, i, AT_ONCE);
    }
}

void note_skipped(sg_job_t *job, sg_event_id_t id, const char *reason)
{
    pthread_mutex_lock(&job->lock);
    if (job->n_skipped++ < MAX_LISTED_SKIPS) {
        json_object *entry = sg_json_entry(job->skipped);
        sg_json_count(entry, "run", id.run);
        sg_json_count(entry, "event", id.event);
        sg_json_text(entry, "error", reason);
    }
    pthread_mutex_unlock(&job->lock);
}

sg_status_t tell_skipped(const sg_job_t *job, sg_error_t *error)
{
    return job->n_skipped
               ? SG_FAIL(error, SG_ERROR_INPUT,
                         "skipped %" PRIu64 " bad event%s", job->n_skipped,
                         job->n_skipped == 1 ? "" : "s")
               : SG_OK;
}

static void count_event(slot_t *slot, const event_t *event, uint32_t index)
{
    sg_job_t *job = slot->job;
    if (event->status != SG_OK && event->status != KEPT) {
        note_skipped(job, event->id, event->error.text);
        return;
    }
    if (event->status == KEPT) {
        job->n_resumed++;
    } else {
        job->n_done++;
        for (uint32_t i = 0; i < job->n_products; i++) {
            product_t *product = &job->products[i];
            const uint32_t *offsets =
                product->schema ? slot_offsets(slot, product, 0, HOST) : NULL;
            product->rows += offsets ? offsets[index + 1] - offsets[index] : 1;
        }
    }
}

static sg_status_t commit(run_t *run, event_t *event, sg_error_t *error)
{
    sg_job_t *job = run->job;
    if (job->group == 1) {
        return output_commit(job, event, error);
    }
    const bool closes = event->status != KEPT && ends_group(job, event);
    const bool has_files =
        event->files || (event->is_outdated && *event->earlier->files);
    if (event->status != KEPT) {
        groups_chain(job, event, &run->chain);
    }
    if (closes && !has_files && event->status == SG_OK && job->output) {
        return closing_begin(run, event);
    }
    SG_TRY(closes || has_files ? closing_commit(run, true) : SG_OK);
    SG_TRY(closes ? groups_close(job, job->filling,
                                 event->status == SG_OK ? event : NULL, error)
                  : SG_OK);
    return output_commit(job, event, error);
}

static sg_status_t take_event(run_t *run, slot_t *slot, event_t *event,
                              uint32_t index, sg_error_t *error)
{
    sg_job_t *job = run->job;
    if (event->status == SG_OK) {
        call_sinks(slot, index, IN_TURN);
        if (job->group > 1) {
            call_sinks(slot, index, GROUPED);
        }
        run->sinks_failed = event->status != SG_OK;
    }
    if (event->status != SG_OK) {
        output_discard(job, event);
        const bool skip =
            index == SG_NONE
                ? is_skipped(slot, event->status)
                : job->on_error == SKIP && event->status == SG_ERROR_INPUT;
        if (!skip && event->status != KEPT) {
            *error = event->error;
            return event->status;
        }
    }
    if (!job->learner) {
        const sg_status_t status = commit(run, event, error);
        run->sinks_failed = status != SG_OK;
        SG_TRY(status);
        count_event(slot, event, index);
    }
    if (job->options.progress) {
        job->options.progress(job->options.progress_data,
                              event->index / job->options.n_shards + 1,
                              run->total);
    }
    return SG_OK;
}

/* They take one turn together. */
static void hand_over(run_t *run, slot_t *slot, event_t *const *events,
                      uint32_t count, bool are_computed)
{
    if (await_turn(run, events[0])) {
        sg_error_t error, later;
        sg_status_t status = SG_OK;
        uint32_t n = 0;
        for (; n < count && status == SG_OK; n++) {
            status = take_event(run, slot, events[n],
                                are_computed ? n : SG_NONE, &error);
        }
        status = status == SG_OK ? closing_commit(run, false) : status;
        if (!is_closing(run) &&
            output_flush(run->job, status == SG_OK ? &error : &later) !=
                SG_OK &&
            status == SG_OK) {
            status = SG_ERROR_IO;
        }
        calls_settle(slot, 0);
        end_turn(run, events[n - 1], status, &error);
    }
    for (uint32_t i = 0; i < count; i++) {
        output_discard(run->job, events[i]);
    }
}

void hand_over_event(run_t *run, slot_t *slot, event_t *event)
{
    hand_over(run, slot, &event, 1, false);
}

void hand_over_batch(run_t *run, slot_t *slot)
{
    events_for(slot, slot->n_events, write_some);
    hand_over(run, slot, slot->events, slot->n_events, true);
}
