/* Sinks that sum over the events of an embedded job. */
#include "embed/embed.h"
#include "job/hand_over/output.h"

#include <string.h>

static bool is_summary(const step_t *step, const char *name)
{
    return step_kind(step) == SG_KIND_SINK && step->module.vtable.finish &&
           strcmp(step->name, name) == 0;
}

/* A collection of that name comes first. */
bool summary_has_name(const sg_job_t *job, const char *name)
{
    bool found = false;
    for (uint32_t i = 0; i < job->n_steps; i++) {
        if (step_link(&job->steps[i], name, true)) {
            return false;
        }
        found |= is_summary(&job->steps[i], name);
    }
    return found;
}

bool summary_is_wanted(const step_t *step)
{
    for (const char *const *name = step->job->options.results; name && *name;
         name++) {
        if (is_summary(step, *name)) {
            return summary_has_name(step->job, *name);
        }
    }
    return false;
}

static bool is_kept_sink(const step_t *step)
{
    return step_kind(step) == SG_KIND_SINK && !step->is_program;
}

sg_status_t summaries_add(slot_t *slot, sg_error_t *error)
{
    sg_job_t *job = slot->job;
    for (uint32_t i = 0; i < job->n_steps; i++) {
        step_t *step = &job->steps[i];
        for (uint32_t e = 0; is_kept_sink(step) && e < slot->n_events; e++) {
            call_t *call = event_call(slot, 0, slot->events[e], step);
            call_bind_event(call, e);
            call_begin(call, error);
            const sg_status_t status = step->module.vtable.write(
                step_self(step, 0), &call->batch, error);
            SG_TRY_AT(call_end(call, status, error),
                      "%s: ", sg_event_name(slot->ids[e]).text);
        }
    }
    calls_settle(slot, 0);
    if (job->options.progress && !job->inputs_step) {
        job->options.progress(job->options.progress_data, job->next_event,
                              job->n_events);
    }
    return SG_OK;
}

static sg_status_t finish_sinks(sg_job_t *job, sg_error_t *error)
{
    for (step_t *step = job->steps; step < job->steps + job->n_steps; step++) {
        if (step->sums_up) {
            SG_TRY_AT(step->module.vtable.finish(step_self(step, 0), error),
                      "step '%s': ", step->name);
        }
    }
    return SG_OK;
}

sg_status_t sg_job_finish(sg_job_t *job, sg_error_t *error)
{
    if (!job->results_step || job->used) {
        return SG_FAIL(error, SG_ERROR_USAGE,
                       "expected a job with the flag SG_EMBEDDED that has not "
                       "been finished");
    }
    SG_TRY(learn_all(job, error));
    job->used = true;
    const sg_status_t status = output_open(job, error);
    return output_close(
        job, status == SG_OK ? finish_sinks(job, error) : status, error);
}
