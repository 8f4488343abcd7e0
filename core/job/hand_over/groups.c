/* Sinks that put several events into one file; see SG_GROUPING.
 *
 * A group is a fixed stretch of the shard's events, and its files belong to its
 * last event. Each event's input checksum takes in those before it in the
 * group, so the lines of a group hold only together. */
#include "job/hand_over/output.h"

#include "base/crc.h"

bool ends_group(const sg_job_t *job, const event_t *event)
{
    const uint32_t n_shards = job->options.n_shards;
    return (event->index / n_shards + 1) % job->group == 0 ||
           event->index + n_shards >= job->n_events;
}

void groups_chain(const sg_job_t *job, event_t *event, uint32_t *chain)
{
    const bool is_last = ends_group(job, event);
    const uint64_t link[] = {event->id.run, event->id.event, is_last,
                             event->status == SG_OK ? event->checksum : 0};
    event->checksum = sg_crc(*chain, link, sizeof link);
    *chain = is_last ? 0 : event->checksum;
}

sg_status_t groups_close(sg_job_t *job, uint32_t copy, event_t *last,
                         sg_error_t *error)
{
    sg_status_t status = SG_OK;
    (void)output_attach(last);
    for (step_t *step = job->steps;
         status == SG_OK && step < job->steps + job->n_steps; step++) {
        if (step->grouping) {
            const double begin = sg_now();
            status = step->grouping->close(step_self(step, copy), error);
            step_spent(step, begin);
        }
        if (status != SG_OK) {
            sg_error_prepend(error, "step '%s': ", step->name);
        }
    }
    (void)output_attach(NULL);
    return status;
}

static void check_some(void *data, uint32_t begin, uint32_t end)
{
    const slot_t *slot = data;
    for (event_t *event = slot->claimed + begin; event < slot->claimed + end;
         event++) {
        if (event->status == SG_OK &&
            !is_whole(slot->job->output->folder, event->earlier)) {
            event->status = SG_ERROR_IO;
        }
    }
}

/* Reads only the events that have a line, and returns their number. */
static size_t check_next(slot_t *slot)
{
    size_t n_lines = 0;
    events_claim(slot, slot->room);
    for (uint32_t i = 0; i < slot->n_claimed; i++) {
        event_t *event = &slot->claimed[i];
        event->earlier = log_find(&slot->job->output->earlier, event->id);
        event->status = event->earlier ? event->status : SG_ERROR_IO;
        n_lines += event->earlier != NULL;
    }
    events_read(slot);
    sg_pool_for(slot->job->pool, slot->n_claimed, 1, check_some, slot);
    return n_lines;
}

static void mark_kept(sg_job_t *job, slot_t *slot, logged_t **lines)
{
    size_t n_left = SG_BUFFER_COUNT(job->output->earlier, logged_t);
    uint32_t chain = 0, n_lines = 0;
    bool holds = true;
    while (n_left && job->next_event < job->n_events &&
           !atomic_load(&job->cancelled)) {
        const size_t n_met = check_next(slot);
        n_left -= n_met < n_left ? n_met : n_left;
        for (uint32_t i = 0; i < slot->n_claimed; i++) {
            event_t *event = &slot->claimed[i];
            groups_chain(job, event, &chain);
            holds = holds && event->status == SG_OK &&
                    event->earlier->input == event->checksum;
            lines[n_lines++] = event->earlier;
            if (ends_group(job, event)) {
                while (holds && n_lines) {
                    lines[--n_lines]->is_kept = true;
                }
                holds = true;
                n_lines = 0;
            }
        }
    }
}

sg_status_t groups_recall(sg_job_t *job, sg_error_t *error)
{
    if (job->group == 1 || !job->output || !job->output->earlier.bytes ||
        has_summing_sink(job)) {
        return SG_OK;
    }
    logged_t **lines;
    SG_NEW(&job->heap, lines, job->group);
    slot_t slot;
    const sg_status_t status =
        slot_create(&slot, job, 0, 1, job->options.threads, error);
    if (status == SG_OK) {
        mark_kept(job, &slot, lines);
    }
    slot_destroy(&slot);
    job->next_event = job->options.shard;
    return status;
}
