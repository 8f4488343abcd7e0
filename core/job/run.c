/* Runs a job: a thread per slot claims events, reads them, computes and writes.
 * Only the last part, handing events over, goes in turn. */
#include "job/output.h"

#include <inttypes.h>
#include <stdlib.h>

enum { NOTHING_TO_DO = -1 }; /* in place of an event's status */
enum { GPU_STREAMS = 4, GPU_BATCH = 8, MAX_LISTED_SKIPS = 1000 };

typedef struct {
    sg_job_t *job;
    slot_t *slots;
    uint64_t total;
    bool
        sinks_failed; /* some may have had the event, so it cannot be retried */
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t moved;
    uint64_t turn; /* the index of the next event to hand over */
    sg_status_t status;
    sg_error_t *error;
} run_t;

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

static void end_turn(run_t *run, const event_t *event, sg_status_t status,
                     const sg_error_t *error)
{
    const sg_options_t *options = &run->job->options;
    if (status == SG_OK && options->progress) {
        options->progress(options->progress_data,
                          event->index / options->n_shards + 1, run->total);
    }
    char name[64];
    pthread_mutex_lock(&run->lock);
    if (status == SG_OK) {
        run->turn += options->n_shards;
    } else {
        run->status = SG_FAIL(run->error, status, "%s: %.4000s",
                              event_name(event->id, name), error->text);
    }
    pthread_cond_broadcast(&run->moved);
    pthread_mutex_unlock(&run->lock);
}

static void call_sinks(slot_t *slot, uint32_t index, bool concurrent)
{
    sg_job_t *job = slot->job;
    event_t *event = slot->events[index];
    (void)output_attach(event);
    for (uint32_t i = 0; i < job->n_steps && event->status == SG_OK; i++) {
        step_t *step = &job->steps[i];
        if (step_kind(step) == SG_KIND_SINK &&
            is_concurrent(step) == concurrent) {
            call_t *call = &event->calls[i];
            const double begin = sg_now();
            call_bind_event(call, index);
            call_begin(call, &event->error);
            event->status =
                call_end(call,
                         step->module.vtable.write(step_self(step, 0),
                                                   &call->batch, &event->error),
                         &event->error);
            step_spent(step, begin);
        }
    }
    (void)output_attach(NULL);
}

static void write_some(void *slot, uint32_t begin, uint32_t end)
{
    for (uint32_t i = begin; i < end; i++) {
        call_sinks(slot, i, true);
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
    if (!event->adopted && event->status != SG_OK) {
        note_skipped(job, event->id, event->error.text);
        return;
    }
    pthread_mutex_lock(&job->lock);
    if (event->adopted) {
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
    pthread_mutex_unlock(&job->lock);
}

/* `index` is the event's place in the slot's batch, if it has been computed. */
static void hand_over(run_t *run, slot_t *slot, event_t *event, uint32_t index)
{
    sg_job_t *job = run->job;
    if (await_turn(run, event)) {
        sg_error_t error;
        if (event->status == SG_OK) {
            call_sinks(slot, index, false);
            run->sinks_failed = event->status != SG_OK;
        }
        const bool skip = job->skips_bad_events &&
                          (event->status == SG_ERROR_INPUT ||
                           (event->status == SG_ERROR_IO && index == SG_NONE));
        sg_status_t status = event->status;
        if (status != SG_OK) {
            output_discard(job, event);
            error = event->error;
        }
        if (status == SG_OK || skip || event->adopted) {
            status = output_commit(job, event, &error);
            run->sinks_failed = status != SG_OK;
        }
        if (status == SG_OK) {
            count_event(slot, event, index);
        }
        end_turn(run, event, status, &error);
    }
    output_discard(job, event);
}

/* A batch with a bad event, or too large for the memory, is halved until the
 * cause stands alone. */
static void process(run_t *run, slot_t *slot, event_t *events, uint32_t count)
{
    sg_status_t status = SG_OK;
    sg_error_t error;
    for (uint32_t i = 0; i < count; i++) {
        status = events[i].status != SG_OK ? SG_ERROR_INPUT : status;
    }
    if (status == SG_OK) {
        events_select(slot, events, count, 0, count);
        status = execute_batch(slot, slot->replica->n_ops, &error);
    }
    if (status == SG_OK) {
        sg_pool_for(run->job->pool, count, 1, write_some, slot);
        for (uint32_t i = 0; i < count; i++) {
            hand_over(run, slot, &events[i], i);
        }
    } else if (count > 1 && status != SG_ERROR_DEVICE) {
        process(run, slot, events, count / 2);
        process(run, slot, events + count / 2, count - count / 2);
    } else {
        if (events->status == SG_OK) {
            events->status = status;
            events->error = error;
        }
        mention_batch(count, &events->error);
        hand_over(run, slot, events, SG_NONE);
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
            event_t *event = &slot->claimed[i];
            event->adopted = record_adopted(job, event->id);
            event->status = event->adopted ? NOTHING_TO_DO : event->status;
        }
        events_read(slot);
        process(run, slot, slot->claimed, slot->n_claimed);
    }
}

static sg_status_t run_slots(run_t *run, sg_error_t *error)
{
    sg_job_t *job = run->job;
    const uint32_t n_slots = job->streams * job->n_replicas;
    SG_GOT(run->slots = calloc(n_slots, sizeof *run->slots));
    run->turn = job->next_event;
    run->status = SG_OK;
    sg_status_t status = SG_OK;
    for (uint32_t i = 0; i < n_slots && status == SG_OK; i++) {
        status =
            slot_create(&run->slots[i], job, i, n_slots, job->batch, error);
        run->slots[i].timed = true;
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
    job->next_event = run->turn;
    return status != SG_OK ? status : run->status;
}

static uint64_t pieces(uint64_t count, uint64_t piece)
{
    return (count + piece - 1) / piece;
}

static uint32_t clamp(uint64_t value, uint32_t most)
{
    return value < 1 ? 1 : value < most ? (uint32_t)value : most;
}

/* The cpu back end does best with an event per thread. */
uint64_t choose_batches(sg_job_t *job)
{
    const sg_options_t *options = &job->options;
    const bool on_cpu = job->replicas->main_device == HOST;
    const uint64_t total =
        pieces(job->n_events + options->n_shards - options->shard,
               options->n_shards) -
        1;
    const uint64_t each = pieces(total, job->n_replicas);
    const uint32_t streams = options->streams ? options->streams
                             : on_cpu         ? options->threads
                                              : GPU_STREAMS;
    job->batch = options->batch ? clamp(total, options->batch)
                                : clamp(each / streams, on_cpu ? 1 : GPU_BATCH);
    job->streams = clamp(pieces(each, job->batch), streams);
    return total;
}

/* Short of memory, it goes on with fewer events in flight. */
static sg_status_t run_events(sg_job_t *job, sg_error_t *error)
{
    run_t run = {.job = job,
                 .total = choose_batches(job),
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .moved = PTHREAD_COND_INITIALIZER,
                 .error = error};
    sg_status_t status = run_slots(&run, error);
    while (status == SG_ERROR_MEMORY && !run.sinks_failed &&
           job->streams * job->batch > 1) {
        job->streams = (job->streams + 1) / 2;
        job->batch = (job->batch + 1) / 2;
        status = run_slots(&run, error);
    }
    if (status == SG_OK && job->next_event < job->n_events) {
        return SG_FAIL(error, SG_ERROR_IO,
                       "interrupted after %" PRIu64 " of %" PRIu64
                       " events; --resume finishes the run",
                       job->next_event / job->options.n_shards, run.total);
    }
    return status;
}

/* Every step gets to write its summary, even after another's verdict. */
static sg_status_t finish_steps(sg_job_t *job, sg_error_t *error)
{
    sg_status_t first = SG_OK;
    for (step_t *step = job->steps; step < job->steps + job->n_steps; step++) {
        const uint32_t n =
            step_kind(step) == SG_KIND_ALGORITHM ? job->n_replicas : 1;
        for (uint32_t i = 0; i < n && step->module.vtable.finish; i++) {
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
    status = status == SG_OK ? run_events(job, error) : status;
    status = status == SG_OK ? finish_steps(job, error) : status;
    output_close(job, status == SG_OK);
    const double seconds = sg_now() - begin;
    sg_json_count(job->results, "events", job->n_done);
    sg_json_number(job->results, "seconds", seconds);
    sg_json_number(job->results, "events_per_second",
                   (double)job->n_done / seconds);
    return status == SG_OK ? tell_skipped(job, error) : status;
}
