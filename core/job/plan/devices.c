/* Opens the devices that a job's algorithms run on. */
#include "job/job.h"

#include <string.h>

static sg_status_t open_device(device_t *device, sg_error_t *error)
{
    SG_TRY(device->runtime->open(device->info.index, &device->handle, error));
    device->is_open = true;
    return SG_OK;
}

static sg_status_t find_device(sg_heap_t *heap, device_t *device,
                               uint32_t index, sg_error_t *error)
{
    uint32_t count;
    SG_TRY(backend_load(heap, device->backend, &device->module, &count, error));
    if (index >= count) {
        return SG_FAIL(error, SG_ERROR_DEVICE,
                       "there is no device %u; the last is %u", index,
                       count - 1);
    }
    SG_TRY(backend_describe(&device->module, index, &device->info, error));
    device->runtime = &device->module.runtime;
    return SG_OK;
}

/* Finds a device among the replica's, or adds it. */
static sg_status_t use_device(sg_heap_t *heap, replica_t *replica,
                              const char *backend, uint32_t index,
                              uint32_t *used, sg_error_t *error)
{
    device_t *devices = replica->devices;
    for (*used = 0; *used < replica->n_devices; ++*used) {
        if (strcmp(devices[*used].backend, backend) == 0 &&
            devices[*used].info.index == index) {
            return SG_OK;
        }
    }
    if (*used == MAX_DEVICES) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "over the limit of %d devices in one chain",
                       MAX_DEVICES);
    }
    device_t *device = &devices[*used];
    device->backend = backend;
    SG_TRY(find_device(heap, device, index, error));
    replica->n_devices++;
    while (strcmp(devices[device->space].info.memory_space,
                  device->info.memory_space) != 0) {
        device->space++;
    }
    if (replica->main_device == HOST ||
        device->info.rank > devices[replica->main_device].info.rank) {
        replica->main_device = *used;
    }
    return SG_OK;
}

/* Processes on one machine take its devices in turn. */
static uint32_t own_device(sg_job_t *job, const char *backend)
{
    module_t runtime;
    sg_error_t ignored;
    uint32_t count = 0;
    return job->options.local_rank &&
                   backend_load(&job->heap, backend, &runtime, &count,
                                &ignored) == SG_OK &&
                   count
               ? job->options.local_rank % count
               : 0;
}

static sg_status_t plan_replica(sg_job_t *job, replica_t *replica,
                                uint32_t wanted, bool only_cpu,
                                sg_error_t *error)
{
    for (uint32_t i = 0; i < job->n_steps; i++) {
        const step_t *step = &job->steps[i];
        const char *backend = step->module.about.backend;
        if (step_kind(step) != SG_KIND_ALGORITHM) {
            continue;
        }
        /* The workflow's device is not meant for CPU steps among GPU ones. */
        uint32_t index = only_cpu || strcmp(backend, "cpu") != 0 ? wanted : 0;
        index = index == SG_NONE ? own_device(job, backend) : index;
        index = step->device == SG_NONE ? index : (uint32_t)step->device;
        SG_TRY_AT(use_device(&job->heap, replica, backend, index,
                             &replica->device_of[i], error),
                  "%s: step '%s' cannot run on %s: ", step->where, step->name,
                  backend);
    }
    return program_build(job, replica, error);
}

/* The workflow's own back end, or NULL if it leaves the choice. */
static const node_t *named_backend(const sg_workflow_t *workflow)
{
    const node_t *backend = node_find(&workflow->top, "backend");
    return backend && strcmp(backend->text, "auto") != 0 ? backend : NULL;
}

/* Even if every step is bound to another. */
static sg_status_t check_named(sg_job_t *job, const node_t *backend,
                               sg_error_t *error)
{
    module_t runtime;
    uint32_t count;
    if (backend) {
        SG_TRY_AT(
            backend_load(&job->heap, backend->text, &runtime, &count, error),
            "%s: cannot run on %s: ", backend->where, backend->text);
    }
    return SG_OK;
}

sg_status_t devices_open_host(sg_job_t *job, sg_error_t *error)
{
    const uint32_t count = (uint32_t)job->device.count + !job->device.count;
    SG_NEW(&job->heap, job->replicas, count);
    for (uint32_t i = 0, host; i < count; i++) {
        replica_t *replica = &job->replicas[job->n_replicas++];
        replica->index = i;
        SG_TRY(use_device(&job->heap, replica, "cpu", 0, &host, error));
        SG_TRY(open_device(&replica->devices[HOST], error));
        replica->devices[HOST].info.compute_units = job->options.threads;
        SG_NEW(&job->heap, replica->device_of, job->n_steps);
    }
    return SG_OK;
}

enum { GPU_KIND = 1, OTHER_KIND = 2 };

/* The CPU has none. */
static uint32_t kind_of(const char *backend)
{
    if (strcmp(backend, "cuda") == 0 || strcmp(backend, "hip") == 0) {
        return GPU_KIND;
    }
    return strcmp(backend, "cpu") == 0 ? 0 : OTHER_KIND;
}

/* A GPU takes as long to find and open as a large detector to build. But SYCL
 * changes the environment as it starts, which no other thread may then read. */
bool devices_can_open_meanwhile(const sg_job_t *job,
                                const sg_workflow_t *workflow)
{
    const node_t *named = named_backend(workflow);
    uint32_t kinds = named ? kind_of(named->text) : 0;
    for (uint32_t i = 0; i < job->n_steps; i++) {
        kinds |= kind_of(job->steps[i].module.about.backend);
    }
    return kinds == GPU_KIND;
}

static bool is_only_cpu(const sg_job_t *job)
{
    bool only_cpu = true;
    for (uint32_t i = 0; i < job->n_steps; i++) {
        only_cpu &= strcmp(job->steps[i].module.about.backend, "cpu") == 0;
    }
    return only_cpu;
}

sg_status_t devices_open(sg_job_t *job, const sg_workflow_t *workflow,
                         sg_error_t *error)
{
    const sg_ints_t named = job->device;
    for (uint32_t i = 0; i < job->n_replicas; i++) {
        SG_TRY(plan_replica(job, &job->replicas[i],
                            named.count ? (uint32_t)named.items[i] : SG_NONE,
                            is_only_cpu(job), error));
    }
    SG_TRY(check_named(job, named_backend(workflow), error));
    for (uint32_t i = 0; i < job->n_replicas * job->n_steps; i++) {
        replica_t *replica = &job->replicas[i / job->n_steps];
        const step_t *step = &job->steps[i % job->n_steps];
        device_t *device =
            &replica->devices[replica->device_of[step_index(step)]];
        const double begin = sg_now();
        if (!device->is_open) {
            SG_TRY_AT(open_device(device, error),
                      "%s: step '%s' cannot run on %s: ", step->where,
                      step->name, device->backend);
            trace_since(job, "open", begin);
        }
    }
    return SG_OK;
}

void devices_close(sg_job_t *job)
{
    for (uint32_t i = 0; i < job->n_replicas; i++) {
        for (uint32_t k = 0; k < job->replicas[i].n_devices; k++) {
            const device_t *device = &job->replicas[i].devices[k];
            if (device->is_open) {
                device->runtime->close(device->handle);
            }
        }
    }
}
