/* Turns the ordered steps into the operations that a batch goes through, with
 * a copy wherever a collection is needed in another memory space, and works
 * out how long each buffer lives. */
#include "job/job.h"

#include <string.h>

enum { GPU_STREAMS = 4, GPU_BATCH = 16, GPU_BATCH_ROWS = 1 << 20 };

static uint32_t add_buffer(replica_t *replica, const product_t *product,
                           const step_t *step, uint32_t space)
{
    replica->buffers[replica->n_buffers] =
        (buffer_t){product, step, space, replica->n_ops, replica->n_ops + 1};
    return replica->n_buffers++;
}

/* The next operation uses this product in this space. */
static void touch(replica_t *replica, const product_t *product, uint32_t space)
{
    uint32_t *buffer = &replica->buffer_of[product->index][space];
    if (*buffer == SG_NONE) {
        *buffer = add_buffer(replica, product, NULL, space);
    }
    replica->buffers[*buffer].end = replica->n_ops + 1;
}

static void add_copy(replica_t *replica, op_kind_t kind,
                     const product_t *product, uint32_t device)
{
    touch(replica, product, HOST);
    touch(replica, product, replica->devices[device].space);
    replica->ops[replica->n_ops++] = (op_t){kind, device, product->index};
}

/* Between two devices, a collection goes by way of the host. */
static void bring(replica_t *replica, const product_t *product, uint32_t device)
{
    const uint32_t *buffers = replica->buffer_of[product->index];
    const uint32_t space = replica->devices[device].space;
    if (buffers[space] != SG_NONE) {
        return;
    }
    if (buffers[HOST] == SG_NONE) {
        add_copy(replica, OP_DOWNLOAD, product,
                 replica->device_of[step_index(product->producer)]);
    }
    if (space != HOST) {
        add_copy(replica, OP_UPLOAD, product, device);
    }
}

static const product_t *collection_of(const step_t *step, uint32_t port)
{
    const product_t *product = step->links[port].product;
    return product && product->schema && !step->rests ? product : NULL;
}

uint32_t program_result_space(const replica_t *replica,
                              const product_t *product)
{
    const uint32_t device = replica->device_of[step_index(product->producer)];
    return product->producer->job->options.flags & SG_DEVICE_RESULTS
               ? replica->devices[device].space
               : HOST;
}

/* The device, or at least its space, in which a step takes a collection. */
static uint32_t taken_on(const replica_t *replica, const step_t *step,
                         const product_t *product)
{
    return step->is_program ? program_result_space(replica, product)
                            : replica->device_of[step_index(step)];
}

static void bring_inputs(replica_t *replica, const step_t *step,
                         bool only_from_sources)
{
    for (uint32_t i = 0; i < step->n_links; i++) {
        const product_t *product = collection_of(step, i);
        if (product && product->producer != step &&
            (!only_from_sources ||
             step_kind(product->producer) == SG_KIND_SOURCE)) {
            bring(replica, product, taken_on(replica, step, product));
        }
    }
}

static void touch_all(replica_t *replica, const step_t *step)
{
    for (uint32_t i = 0; i < step->n_links; i++) {
        const product_t *product = collection_of(step, i);
        if (product) {
            touch(replica, product,
                  replica->devices[taken_on(replica, step, product)].space);
        }
    }
}

static void add_run(replica_t *replica, const step_t *step)
{
    const uint32_t index = step_index(step), device = replica->device_of[index];
    touch_all(replica, step);
    replica->scratch_of[index] =
        add_buffer(replica, NULL, step, replica->devices[device].space);
    replica->ops[replica->n_ops++] = (op_t){OP_RUN, device, index};
}

sg_status_t program_build(sg_job_t *job, replica_t *replica, sg_error_t *error)
{
    const uint32_t most = job->n_products * MAX_DEVICES + job->n_steps;
    replica->n_ops = replica->n_buffers = 0;
    SG_NEW(&job->heap, replica->ops, most);
    SG_NEW(&job->heap, replica->buffers, most);
    SG_NEW(&job->heap, replica->buffer_of, job->n_products);
    SG_NEW(&job->heap, replica->scratch_of, job->n_steps);
    memset(replica->buffer_of, 0xff,
           job->n_products * sizeof *replica->buffer_of);

    const step_t *const end = job->steps + job->n_steps;
    for (const step_t *step = job->steps; step < end; step++) {
        if (step_kind(step) == SG_KIND_SOURCE) {
            touch_all(replica, step);
        }
    }
    replica->n_inputs = replica->n_buffers;
    for (const step_t *step = job->steps; step < end; step++) {
        bring_inputs(replica, step, true);
    }
    for (const step_t *step = job->steps; step < end; step++) {
        bring_inputs(replica, step, false);
        if (step_kind(step) == SG_KIND_ALGORITHM && !step->rests) {
            add_run(replica, step);
        }
    }
    for (const step_t *step = job->steps; step < end; step++) {
        if (step_kind(step) == SG_KIND_SINK) {
            touch_all(replica, step);
        }
    }
    return SG_OK;
}

bool program_reads(const replica_t *replica, uint32_t buffer, uint32_t first)
{
    return (buffer < replica->n_inputs ||
            replica->buffers[buffer].first < first) &&
           replica->buffers[buffer].end > first;
}

bool program_only_uploads(const replica_t *replica, const product_t *product)
{
    const uint32_t buffer = replica->buffer_of[product->index][HOST];
    const uint32_t end = buffer == SG_NONE ? 0 : replica->buffers[buffer].end;
    return end > 0 && end <= replica->n_ops &&
           replica->ops[end - 1].kind == OP_UPLOAD &&
           replica->ops[end - 1].subject == product->index;
}

void program_keep_inputs(replica_t *replica, uint32_t first)
{
    for (uint32_t i = 0; i < replica->n_buffers; i++) {
        if (program_reads(replica, i, first)) {
            replica->buffers[i].end = replica->n_ops + 1;
        }
    }
}

static uint64_t pieces(uint64_t count, uint64_t piece)
{
    return (count + piece - 1) / piece;
}

static uint32_t clamp(uint64_t value, uint32_t most)
{
    return value < 1 ? 1 : value < most ? (uint32_t)value : most;
}

uint32_t events_holding(const sg_job_t *job, double rows, uint32_t least)
{
    double each = 0;
    for (const step_t *step = job->steps; step < job->steps + job->n_steps;
         step++) {
        const sg_vtable_t *vtable = &step->module.vtable;
        if (step_kind(step) == SG_KIND_SOURCE) {
            const sg_sizing_t *sizing =
                vtable->extension ? vtable->extension(SG_SIZING) : NULL;
            const double own = sizing ? sizing->rows(step_self(step, 0)) : 0;
            each += own > 0 ? own : rows;
        }
    }
    const double count = each > 0 ? rows / each : 0;
    return count < least       ? least
           : count < MAX_BATCH ? (uint32_t)count
                               : MAX_BATCH;
}

uint64_t own_events(const sg_job_t *job)
{
    const uint32_t n_shards = job->options.n_shards;
    return pieces(job->n_events + n_shards - job->options.shard, n_shards) - 1;
}

/* The cpu back end does best with an event per thread, unless they are small.
 */
uint64_t choose_batches(sg_job_t *job)
{
    const sg_options_t *options = &job->options;
    const bool on_cpu = job->replicas->main_device == HOST;
    const uint64_t total = own_events(job);
    const uint64_t each = pieces(total, job->n_replicas);
    const uint32_t streams = options->streams ? options->streams
                             : on_cpu         ? options->threads
                                              : GPU_STREAMS;
    const uint32_t most = on_cpu
                              ? events_holding(job, CPU_BATCH_ROWS, 1)
                              : events_holding(job, GPU_BATCH_ROWS, GPU_BATCH);
    job->batch = options->batch ? clamp(total, options->batch)
                                : clamp(each / streams, most);
    job->streams = clamp(pieces(each, job->batch), streams);
    return total;
}
