/* A job's life from the workflow to the steps being set up, and its end. */
#include "embed/embed.h"
#include "job/load/inputs.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_THREADS = 1024, MAX_STREAMS = 256 };

static sg_status_t check_option(const char *name, uint32_t value, uint32_t most,
                                sg_error_t *error)
{
    return value <= most ? SG_OK
                         : SG_FAIL(error, SG_ERROR_USAGE,
                                   "%s: found %u, expected at most %u", name,
                                   value, most);
}

static sg_status_t read_options(sg_job_t *job, const sg_options_t *given,
                                sg_error_t *error)
{
    sg_options_t *options = &job->options;
    if (given && given->size < offsetof(sg_options_t, threads)) {
        return SG_FAIL(error, SG_ERROR_USAGE,
                       "options: expected `size` to be set");
    }
    if (given) {
        sg_copy_sized(options, sizeof *options, given, given->size);
    }
    options->threads = options->threads
                           ? options->threads
                           : (uint32_t)fmin(sg_core_count(), MAX_THREADS);
    options->n_shards = options->n_shards ? options->n_shards : 1;
    if (options->output) {
        SG_PRINT(&job->heap, options->output, "%s", options->output);
    }
    SG_TRY(
        check_option("flags", options->flags, 2 * SG_EMPTY_EVENTS - 1, error));
    SG_TRY(check_option("threads", options->threads, MAX_THREADS, error));
    SG_TRY(check_option("streams", options->streams, MAX_STREAMS, error));
    SG_TRY(check_option("batch", options->batch, MAX_BATCH, error));
    return check_option("shard", options->shard, options->n_shards - 1, error);
}

/* SAGITTA_CPU_LEVEL lowers it, to show that results do not depend on it. */
static uint32_t cpu_level(void)
{
    uint32_t level = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
        level = 1 + (__builtin_cpu_supports("avx512vl") &&
                     __builtin_cpu_supports("avx512bw") &&
                     __builtin_cpu_supports("avx512dq"));
    }
#endif
    const char *text = getenv("SAGITTA_CPU_LEVEL");
    const unsigned long most = text && *text ? strtoul(text, NULL, 10) : level;
    return most < level ? (uint32_t)most : level;
}

static sg_status_t create_step(step_t *step, uint32_t copy, sg_error_t *error)
{
    const device_t *device = step_device(
        step,
        &step->job->replicas[step_kind(step) == SG_KIND_ALGORITHM ? copy : 0]);
    bool *connected;
    SG_NEW(&step->job->heap, connected, step->n_links);
    for (uint32_t i = 0; i < step->n_links; i++) {
        connected[i] = step->links[i].product != NULL;
    }
    sg_setup_t *setup = &step->setups[copy];
    *setup = (sg_setup_t){.size = sizeof *setup,
                          .n_ports = step->n_links,
                          .host = &step->host,
                          .step = step->name,
                          .settings = step->settings,
                          .connected = connected,
                          .runtime = device->runtime,
                          .device = device->handle,
                          .device_info = &device->info};
    sg_error_set(error, "it failed with no message");
    const double begin = sg_now();
    SG_TRY_AT(step->module.vtable.create(setup, &step->selves[copy], error),
              "step '%s': ", step->name);
    step_spent(step, begin);
    return SG_OK;
}

/* Those that give conditions and events, or the others. */
static sg_status_t create_steps(sg_job_t *job, bool readers, sg_error_t *error)
{
    for (step_t *step = job->steps; step < job->steps + job->n_steps; step++) {
        const bool is_reader = step_kind(step) == SG_KIND_PROVIDER ||
                               step_kind(step) == SG_KIND_SOURCE;
        for (uint32_t i = 0; is_reader == readers && i < step_copies(step) &&
                             step->module.vtable.create;
             i++) {
            SG_TRY(create_step(step, i, error));
        }
    }
    return SG_OK;
}

typedef struct {
    sg_job_t *job;
    const sg_workflow_t *workflow;
    sg_status_t status;
    sg_error_t error;
} start_t;

static void start_one(void *data, uint32_t index, SG_UNUSED uint32_t end)
{
    start_t *start = (start_t *)data + index;
    start->status =
        index ? devices_open(start->job, start->workflow, &start->error)
              : create_steps(start->job, true, &start->error);
}

static sg_status_t start_up(sg_job_t *job, const sg_workflow_t *workflow,
                            sg_error_t *error)
{
    start_t starts[2] = {{.job = job}, {.job = job, .workflow = workflow}};
    const bool has_gpu = devices_can_open_meanwhile(job, workflow);
    SG_TRY(devices_open_host(job, error));
    SG_TRY(has_gpu ? SG_OK : devices_open(job, workflow, error));
    SG_TRY(sg_pool_create(job->options.threads, &job->pool, error));
    SG_TRY(sg_on_threads(1 + has_gpu, start_one, starts, error));
    const start_t *worst = &starts[starts[1].status != SG_OK];
    if (worst->status != SG_OK) {
        *error = worst->error;
        return worst->status;
    }
    return create_steps(job, false, error);
}

/* A workflow with no source has one empty event. */
sg_status_t job_count_events(sg_job_t *job, sg_error_t *error)
{
    const step_t *first = NULL;
    job->n_events = 1;
    for (step_t *step = job->steps; step < job->steps + job->n_steps; step++) {
        if (step_kind(step) != SG_KIND_SOURCE || step->is_program) {
            continue;
        }
        const uint64_t count = step->module.vtable.count(step_self(step, 0));
        if (first && count != job->n_events) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "step '%s' has %llu events, but step '%s' has %llu",
                           step->name, (unsigned long long)count, first->name,
                           (unsigned long long)job->n_events);
        }
        first = first ? first : step;
        job->n_events = count;
    }
    job->next_event = job->options.shard;
    return SG_OK;
}

static sg_status_t find_grouping(step_t *step, sg_error_t *error)
{
    sg_job_t *job = step->job;
    const sg_grouping_t *grouping = sink_extension(step, SG_GROUPING);
    const uint32_t group = grouping ? grouping->events(step->settings) : 1;
    if (group <= 1) {
        return SG_OK;
    }
    if (group > SG_MAX_GROUP || (job->group > 1 && group != job->group)) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: step '%s': found %u events in a file, expected at "
                       "most %d, and as many as in other steps' files",
                       step->where, step->name, group, SG_MAX_GROUP);
    }
    step->grouping = grouping;
    job->group = group;
    if (grouping->size <= offsetof(sg_grouping_t, is_independent) ||
        !grouping->is_independent) {
        job->n_group_copies = 1;
    }
    return SG_OK;
}

static sg_status_t set_up(sg_job_t *job, const sg_workflow_t *workflow,
                          const sg_options_t *options, sg_error_t *error)
{
    SG_TRY(read_options(job, options, error));
    SG_PRINT(&job->heap, job->path, "%s", workflow->path);
    for (uint32_t i = 0; i < workflow->n_files; i++) {
        SG_TRY(inputs_name(job, NULL, workflow->files[i], error));
    }
    SG_GOT(job->results = json_object_new_object());
    SG_GOT(job->skipped = json_object_new_array());
    if (job->options.flags & SG_TRACE) {
        SG_GOT(job->timeline = json_object_new_array());
    }
    /* The first pass finds every mistake before a device is looked at. */
    for (int final = 0; final < 2; final++) {
        SG_TRY(steps_read(job, workflow, final, error));
        if (job->options.flags & SG_EMBEDDED) {
            SG_TRY(ends_attach(job, error));
        }
        SG_TRY(graph_connect(job, error));
        for (uint32_t i = 0; i < job->n_steps; i++) {
            SG_TRY(settings_complete(&job->steps[i], error));
        }
    }
    SG_TRY(learn_check(job, error));
    for (uint32_t i = 0; i < job->n_steps; i++) {
        SG_TRY(find_grouping(&job->steps[i], error));
    }
    SG_TRY(start_up(job, workflow, error));
    return job_count_events(job, error);
}

static sg_job_t *new_job(void)
{
    sg_job_t *job = calloc(1, sizeof *job);
    if (job) {
        job->lock = job->claim_lock =
            (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        job->group = 1;
        job->n_group_copies = MAX_GROUPS;
        job->cpu_level = cpu_level();
        job->started = sg_now();
        atomic_init(&job->users, 1);
    }
    return job;
}

sg_status_t sg_workflow_describe(const sg_workflow_t *workflow, char **json,
                                 sg_error_t *error)
{
    sg_job_t *job = new_job();
    SG_GOT(job);
    sg_status_t status = steps_read(job, workflow, false, error);
    status = status == SG_OK ? graph_connect(job, error) : status;
    if (status == SG_OK) {
        status = sg_json_finish(report_steps(job, true), json, error);
    }
    sg_job_destroy(job);
    return status;
}

sg_status_t sg_job_create(const sg_workflow_t *workflow,
                          const sg_options_t *options, sg_job_t **created,
                          sg_error_t *error)
{
    sg_job_t *job = new_job();
    SG_GOT(job);
    const sg_status_t status = set_up(job, workflow, options, error);
    if (status != SG_OK) {
        sg_job_destroy(job);
        return status;
    }
    *created = job;
    return SG_OK;
}

sg_status_t job_begin(sg_job_t *job, sg_error_t *error)
{
    if (job->used || job->options.flags & SG_EMBEDDED) {
        return SG_FAIL(error, SG_ERROR_USAGE,
                       "this job is embedded or has been used; create another");
    }
    job->used = true;
    return SG_OK;
}

void sg_job_cancel(sg_job_t *job)
{
    atomic_store(&job->cancelled, true);
}

void sg_job_destroy(sg_job_t *job)
{
    if (!job || atomic_fetch_sub(&job->users, 1) > 1) {
        return;
    }
    results_free_idle(job);
    for (uint32_t i = 0; i < job->n_products; i++) {
        epoch_release(job, job->products[i].epoch);
    }
    for (uint32_t i = job->n_steps; i-- > 0;) {
        step_t *step = &job->steps[i];
        for (uint32_t k = 0; k < SG_COUNT(step->selves); k++) {
            if (step->selves[k] && step->module.vtable.destroy) {
                step->module.vtable.destroy(step->selves[k]);
            }
        }
        json_object_put(step->summary);
    }
    devices_close(job);
    sg_pool_destroy(job->pool);
    json_object_put(job->results);
    json_object_put(job->skipped);
    json_object_put(job->timeline);
    pthread_mutex_destroy(&job->lock);
    pthread_mutex_destroy(&job->claim_lock);
    free(job->inputs.data);
    sg_heap_free(&job->heap);
    free(job);
}
