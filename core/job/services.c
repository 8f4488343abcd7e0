/* The table of services that plugins get. */
#include "job/hand_over/output.h"

#include <math.h>
#include <sagitta/extensions.h>
#include <sagitta/given.h>
#include <string.h>

static bool get_step_time(const sg_host_t *host, uint32_t index,
                          sg_step_time_t *time)
{
    sg_job_t *job = ((const step_t *)host)->job;
    if (index >= job->n_steps) {
        return false;
    }
    const step_t *step = &job->steps[index];
    const device_t *device = step_device(step, job->replicas);
    pthread_mutex_lock(&job->lock);
    const sg_step_time_t all = {time->size,      step_kind(step),
                                step->name,      step->module.about.name,
                                device->backend, device->info.name,
                                step->seconds};
    pthread_mutex_unlock(&job->lock);
    memcpy(time, &all, time->size < sizeof all ? time->size : sizeof all);
    return true;
}

static const char *output_folder(const sg_host_t *host)
{
    return ((const step_t *)host)->job->options.output;
}

static sg_status_t reads_file(const sg_host_t *host, const char *path,
                              sg_error_t *error)
{
    const step_t *step = (const step_t *)host;
    return step->job->used
               ? SG_FAIL(error, SG_ERROR_MODULE, "sg_reads is for `create`")
               : inputs_name(step->job, step, path, error);
}

static sg_status_t write_part(const sg_host_t *host, const char *name,
                              const void *data, uint64_t bytes, uint32_t flags,
                              sg_error_t *error)
{
    event_t *const event = output_attach(NULL);
    const sg_piece_t whole = {data, bytes};
    const sg_status_t status =
        output_write(((const step_t *)host)->job, name, (content_t){&whole, 1},
                     flags, error);
    (void)output_attach(event);
    return status;
}

static const sg_schema_t *input_of(const sg_host_t *host, uint32_t port,
                                   const char **name)
{
    const step_t *step = (const step_t *)host;
    const link_t *link = port < step->n_links ? &step->links[port] : NULL;
    *name = link ? link->name : NULL;
    return link && link->product ? link->port.schema : NULL;
}

/* Ids ascend. The sources are set up before any sink. */
static bool has_runs(const sg_host_t *host)
{
    const sg_job_t *job = ((const step_t *)host)->job;
    for (const step_t *step = job->steps; step < job->steps + job->n_steps;
         step++) {
        const sg_vtable_t *vtable = &step->module.vtable;
        if (step_kind(step) == SG_KIND_SOURCE && !step->is_program) {
            const uint64_t count = vtable->count(step_self(step, 0));
            return count && vtable->identify(step_self(step, 0), count - 1).run;
        }
    }
    return false;
}

static sg_status_t write_pieces(const sg_host_t *host, const char *name,
                                const sg_piece_t *pieces, uint32_t count,
                                sg_error_t *error)
{
    return output_write(((const step_t *)host)->job, name,
                        (content_t){pieces, count},
                        SG_FIRST_PART | SG_LAST_PART, error);
}

static const void *extension(SG_UNUSED const sg_host_t *host, const char *name)
{
    static const sg_step_times_t step_times = {sizeof step_times, get_step_time,
                                               output_folder};
    static const sg_reads_t reads = {sizeof reads, reads_file};
    static const sg_parts_t parts = {sizeof parts, write_part, input_of,
                                     has_runs};
    static const sg_joining_t joining = {sizeof joining, write_pieces};
    static const sg_filling_t filling = {sizeof filling, staging_resize_raw,
                                         staging_pour};
    static const struct {
        const char *name;
        const void *table;
    } known[] = {{SG_STEP_TIMES, &step_times}, {SG_GIVEN, &given_services},
                 {SG_READS, &reads},           {SG_PARTS, &parts},
                 {SG_JOINING, &joining},       {SG_FILLING, &filling}};
    for (uint32_t i = 0; i < SG_COUNT(known); i++) {
        if (strcmp(name, known[i].name) == 0) {
            return known[i].table;
        }
    }
    return NULL;
}

typedef struct {
    sg_range_fn *fn;
    void *data;
    event_t *event; /* that the caller's files belong to */
} errand_t;

static void run_errand(void *data, uint32_t begin, uint32_t end)
{
    const errand_t *errand = data;
    event_t *const before = output_attach(errand->event);
    errand->fn(errand->data, begin, end);
    (void)output_attach(before);
}

static void parallel_for(const sg_host_t *host, uint32_t count, uint32_t grain,
                         sg_range_fn *fn, void *data)
{
    errand_t errand = {fn, data, output_attach(NULL)};
    sg_pool_for(((const step_t *)host)->job->pool, count, grain, run_errand,
                &errand);
    (void)output_attach(errand.event);
}

static sg_status_t write_file(const sg_host_t *host, const char *name,
                              const void *data, uint64_t bytes,
                              sg_error_t *error)
{
    return write_pieces(host, name, &(sg_piece_t){data, bytes}, 1, error);
}

static void report(const sg_host_t *host, const char *key, json_object *value)
{
    step_t *step = (step_t *)host;
    pthread_mutex_lock(&step->job->lock);
    step->summary = step->summary ? step->summary : json_object_new_object();
    if (!sg_json_put(step->summary, key, value)) {
        sg_json_spoil(step->job->results);
    }
    pthread_mutex_unlock(&step->job->lock);
}

static void report_number(const sg_host_t *host, const char *key, double value)
{
    if (isfinite(value)) {
        report(host, key, sg_json_real(value));
    }
}

static void report_text(const sg_host_t *host, const char *key,
                        const char *value)
{
    report(host, key, json_object_new_string(value));
}

/* The plugin hears of no failure and goes on launching, so its kernels are
 * halted: they would work on what was never written. */
static void note(call_t *call, sg_status_t status)
{
    call->status = status;
    if (status != SG_OK && !call->batch.planning && call->batch.flags) {
        sg_error_t ignored;
        (void)call->runtime->fill(call->stream, &call->batch.flags->halted,
                                  0xff, sizeof(uint32_t), &ignored);
    }
}

static void misused(call_t *call, const char *problem)
{
    if (call->status == SG_OK) {
        note(call, SG_FAIL(call->error, SG_ERROR_MODULE, "%s", problem));
    }
}

static void *take(sg_batch_t *batch, uint64_t bytes)
{
    call_t *call = (call_t *)batch;
    const uint64_t at = batch->scratch_used;
    batch->scratch_used += aligned(bytes) + guard_gap(call->step->job);
    if (call->batch.planning) {
        return batch->scratch ? batch->scratch + at : NULL;
    }
    if (batch->scratch_used > call->scratch_bytes) {
        misused(call, "run takes more scratch than plan did");
    } else {
        guard_allow(call->slot, batch->scratch + at, bytes);
    }
    return batch->scratch + at;
}

/* Whether work may be enqueued: in `run`, until something fails. */
static bool is_open(const call_t *call)
{
    return call->status == SG_OK && !call->batch.planning;
}

static void fill(sg_batch_t *batch, void *to, uint8_t value, uint64_t bytes)
{
    call_t *call = (call_t *)batch;
    if (is_open(call) && bytes) {
        guard_fill(call, to, value, bytes);
        note(call,
             call->runtime->fill(call->stream, to, value, bytes, call->error));
    }
}

static void copy(sg_batch_t *batch, void *to, const void *from, uint64_t bytes)
{
    call_t *call = (call_t *)batch;
    if (is_open(call) && bytes) {
        note(call,
             call->runtime->copy(call->stream, to, from, bytes, call->error));
    }
}

/* In `plan` makes room for this much scratch, and in `run` checks for it. */
static bool has_room(call_t *call, sg_status_t status, uint64_t bytes)
{
    note(call, status);
    if (status == SG_OK && bytes > call->primitive_bytes) {
        if (call->batch.planning) {
            call->primitive_bytes = aligned(bytes);
        } else {
            misused(call, "run scans or sorts more than plan made room for");
        }
    }
    return is_open(call);
}

static void scan(sg_batch_t *batch, const uint32_t *from, uint32_t *to,
                 uint32_t count)
{
    call_t *call = (call_t *)batch;
    uint64_t bytes = 0;
    if (call->status != SG_OK || count == 0) {
        return;
    }
    const sg_status_t status = call->runtime->scan(
        call->stream, from, to, count, NULL, &bytes, call->error);
    if (has_room(call, status, bytes)) {
        note(call, call->runtime->scan(call->stream, from, to, count,
                                       batch->scratch + call->scratch_bytes,
                                       &bytes, call->error));
    }
}

static void sort(sg_batch_t *batch, const sg_sort_t *given)
{
    call_t *call = (call_t *)batch;
    uint64_t bytes = 0;
    sg_sort_t request;
    sg_copy_sized(&request, sizeof request, given, given->size);
    request.size = sizeof request;
    if (call->status != SG_OK || request.count == 0) {
        return;
    }
    const sg_status_t status =
        call->runtime->sort(call->stream, &request, NULL, &bytes, call->error);
    if (has_room(call, status, bytes)) {
        note(call, call->runtime->sort(call->stream, &request,
                                       batch->scratch + call->scratch_bytes,
                                       &bytes, call->error));
    }
}

static void plan_scan(sg_batch_t *batch, uint32_t count)
{
    if (batch->planning) {
        scan(batch, NULL, NULL, count);
    }
}

static void plan_sort(sg_batch_t *batch, uint32_t count)
{
    if (batch->planning) {
        sort(batch, &(sg_sort_t){.size = sizeof(sg_sort_t),
                                 .count = count,
                                 .key_bits = 64});
    }
}

static void launch_failed(sg_batch_t *batch, const char *kernel,
                          const char *reason)
{
    call_t *call = (call_t *)batch;
    if (call->status == SG_OK) {
        note(call, SG_FAIL(call->error, SG_ERROR_DEVICE, "cannot launch %s: %s",
                           kernel, reason));
    }
}

const sg_host_t host_services = {.size = sizeof(sg_host_t),
                                 .extension = extension,
                                 .parallel_for = parallel_for,
                                 .write_file = write_file,
                                 .report_number = report_number,
                                 .report_text = report_text,
                                 .resize = staging_resize,
                                 .reserve = plan_reserve,
                                 .take = take,
                                 .fill = fill,
                                 .copy = copy,
                                 .scan = scan,
                                 .sort = sort,
                                 .plan_scan = plan_scan,
                                 .plan_sort = plan_sort,
                                 .launch_failed = launch_failed};
