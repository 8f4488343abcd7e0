/* The timeline, in the Trace Event format that Perfetto opens. Process 1 has a
 * row for each slot's operations, and process 2 one for each host thread. */
#include "job/job.h"

#include <unistd.h>

/* A long job keeps its beginning. */
enum { MAX_SPANS = 100000 };

void trace_span(sg_job_t *job, uint32_t process, uint32_t row, const char *name,
                double begin, double end)
{
    if (!job->timeline ||
        json_object_array_length(job->timeline) >= MAX_SPANS) {
        return;
    }
    json_object *span = sg_json_entry(job->timeline);
    sg_json_text(span, "name", name);
    sg_json_text(span, "ph", "X");
    sg_json_count(span, "pid", process);
    sg_json_count(span, "tid", row);
    sg_json_number(span, "ts", 1e6 * (begin - job->started));
    sg_json_number(span, "dur", 1e6 * (end - begin));
}

void trace_since(sg_job_t *job, const char *name, double begin)
{
    if (job->timeline) {
        const double end = sg_now();
        pthread_mutex_lock(&job->lock);
        trace_span(job, THREAD_ROWS, (uint32_t)gettid(), name, begin, end);
        pthread_mutex_unlock(&job->lock);
    }
}

void step_spent(step_t *step, double begin)
{
    const double end = sg_now();
    pthread_mutex_lock(&step->job->lock);
    step->seconds += end - begin;
    pthread_mutex_unlock(&step->job->lock);
    trace_since(step->job, step->name, begin);
}

static void name_process(json_object *events, uint32_t process,
                         const char *name)
{
    json_object *event = sg_json_entry(events);
    sg_json_text(event, "name", "process_name");
    sg_json_text(event, "ph", "M");
    sg_json_count(event, "pid", process);
    sg_json_text(sg_json_map(event, "args"), "name", name);
}

sg_status_t sg_job_trace(const sg_job_t *job, char **json, sg_error_t *error)
{
    if (!job->timeline) {
        return SG_FAIL(error, SG_ERROR_USAGE,
                       "the job was created without SG_TRACE");
    }
    SG_GOT(sg_json_is_whole(job->timeline));
    json_object *trace = json_object_new_object();
    json_object *events = sg_json_list(trace, "traceEvents");
    name_process(events, SLOT_ROWS, "streams");
    name_process(events, THREAD_ROWS, "reading and writing");
    for (size_t i = 0; i < json_object_array_length(job->timeline); i++) {
        sg_json_push(events, json_object_get(
                                 json_object_array_get_idx(job->timeline, i)));
    }
    return sg_json_finish(trace, json, error);
}
