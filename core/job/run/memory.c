/* Plans a batch's memory: asks each step for its sizes, and places each buffer
 * at the lowest address that is free for as long as it lives. */
#include "job/load/relay.h"

#include <math.h>
#include <string.h>

/* How much more room an estimate gets than it has been seen to need. */
#define HEADROOM 1.2

/* Under the job's lock. */
static lesson_t *find_lesson(step_t *step, const extent_t *extent)
{
    lesson_t *lesson = step->lessons;
    while (lesson < step->lessons + step->n_lessons &&
           (lesson->port != extent->port ||
            strcmp(lesson->name, extent->name) != 0)) {
        lesson++;
    }
    if (lesson == step->lessons + SG_MAX_EXTENTS) {
        return lesson - 1;
    }
    if (lesson == step->lessons + step->n_lessons) {
        *lesson = (lesson_t){.port = extent->port, .name = extent->name};
        step->n_lessons++;
    }
    return lesson;
}

void plan_learn(call_t *call, extent_t *extent, uint32_t items)
{
    extent->needed = items;
    pthread_mutex_lock(&call->step->job->lock);
    lesson_t *lesson = find_lesson(call->step, extent);
    lesson->items = fmax(lesson->items, items);
    lesson->items_per_byte = fmax(
        lesson->items_per_byte, items / (double)(call->slot->input_bytes + 1));
    pthread_mutex_unlock(&call->step->job->lock);
}

/* Earlier batches count for no more than they needed, either in all or for
 * their size, so that one odd event does not inflate every later batch. */
static uint64_t grown(call_t *call, const extent_t *extent, uint64_t estimate)
{
    sg_job_t *job = call->step->job;
    if (job->options.flags & SG_FORCE_REPLAY) {
        return extent->needed;
    }
    double room = extent->needed;
    if (!call->slot->frugal) {
        pthread_mutex_lock(&job->lock);
        const lesson_t *lesson = find_lesson(call->step, extent);
        room = HEADROOM *
               fmax(room, fmin(lesson->items,
                               lesson->items_per_byte *
                                   (double)(call->slot->input_bytes + 1)));
        pthread_mutex_unlock(&job->lock);
    }
    room = fmin(fmax(room, (double)estimate), MAX_ROWS);
    return (uint64_t)fmax(room, extent->needed);
}

static sg_extent_t refuse(call_t *call, sg_status_t status, const char *name,
                          const char *problem)
{
    if (call->status == SG_OK) {
        call->status = SG_FAIL(call->error, status, "'%s' %s", name, problem);
    }
    return (sg_extent_t){0};
}

static sg_extent_t reserve_extent(call_t *call, uint32_t port, const char *name,
                                  uint64_t count, bool may_grow)
{
    uint32_t slot = 0;
    while (slot < call->n_extents &&
           (call->extents[slot].port != port ||
            strcmp(call->extents[slot].name, name) != 0)) {
        slot++;
    }
    if (slot == call->n_extents) {
        if (!call->batch.planning || slot == SG_MAX_EXTENTS) {
            return refuse(call, SG_ERROR_MODULE, name,
                          "is not among the first 32 sizes asked for in plan");
        }
        call->extents[call->n_extents++] =
            (extent_t){.port = port, .name = name};
    }
    extent_t *extent = &call->extents[slot];
    if (call->batch.planning) {
        count = may_grow ? grown(call, extent, count) : count;
        if (count > MAX_ROWS) {
            call->slot->is_too_big = call->slot->n_events == 1;
            return refuse(call, SG_ERROR_MEMORY, name,
                          "needs more rows than the limit of 2^31");
        }
        extent->capacity = (uint32_t)count;
        extent->may_grow = may_grow;
    }
    return (sg_extent_t){extent->capacity, slot};
}

sg_extent_t plan_reserve(sg_batch_t *batch, uint32_t port, const char *name,
                         uint64_t count, bool may_grow)
{
    call_t *call = (call_t *)batch;
    if (port == SG_NONE) {
        return reserve_extent(call, port, name, count, may_grow);
    }
    if (port >= batch->n_ports || !batch->tables[port] ||
        !is_output(&call->step->links[port])) {
        return (sg_extent_t){0};
    }
    const product_t *product = call->step->links[port].product;
    const uint32_t block = product_block(product, name);
    if (block == SG_NONE) {
        return refuse(call, SG_ERROR_MODULE, name,
                      "is no ROWS block of that output");
    }
    const sg_extent_t extent = reserve_extent(
        call, port, product->schema->fields[block].name, count, may_grow);
    if (call->batch.planning) {
        shape_t *shape = &call->slot->shapes[product->index];
        shape->capacity[block] = extent.capacity;
        shape->slot[block] = extent.slot;
        call_bind_batch(call);
    }
    return extent;
}

static void clear_shape(slot_t *slot, const product_t *product)
{
    shape_t *shape = &slot->shapes[product->index];
    for (uint32_t i = 0; i < product->schema->n_fields; i++) {
        const bool is_rows = product->schema->fields[i].type == SG_FIELD_ROWS;
        shape->capacity[i] = is_rows ? 0 : slot->n_events;
        shape->slot[i] = is_rows ? SG_NONE : 0;
    }
}

/* Lays the columns out one after another, and gives their size in all. */
static uint64_t lay_out(slot_t *slot, const product_t *product)
{
    shape_t *shape = &slot->shapes[product->index];
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < product->schema->n_fields; i++) {
        const uint64_t width = sg_field_width(product->schema->fields[i].type);
        shape->at[i] = bytes;
        bytes += aligned(width * shape->capacity[product->block_of[i]]) +
                 (width ? guard_gap(slot->job) : 0);
    }
    return bytes;
}

static bool has_landed(const slot_t *slot, const product_t *product)
{
    bool is_there = relay_takes(slot, product);
    for (uint32_t e = 0; is_there && e < slot->n_events; e++) {
        const staged_t *fields = slot->events[e]->staged[product->index];
        for (uint32_t i = 0; i < product->schema->n_fields; i++) {
            is_there &= fields[i].landed || !fields[i].rows ||
                        sg_field_is_block(product->schema->fields[i].type);
        }
    }
    return is_there;
}

static sg_status_t size_input(slot_t *slot, const product_t *product,
                              sg_error_t *error)
{
    clear_shape(slot, product);
    for (uint32_t i = 0; i < product->schema->n_fields; i++) {
        if (product->schema->fields[i].type != SG_FIELD_ROWS) {
            continue;
        }
        uint32_t *offsets = slot_offsets(slot, product, i, HOST);
        offsets[0] = 0;
        for (uint32_t e = 0; e < slot->n_events; e++) {
            const uint32_t rows =
                slot->events[e]->staged[product->index][i].rows;
            if (rows > MAX_ROWS - offsets[e]) {
                return SG_FAIL(error, SG_ERROR_MEMORY,
                               "'%s' has more rows than the limit of 2^31",
                               product->name);
            }
            offsets[e + 1] = offsets[e] + rows;
        }
        slot->shapes[product->index].capacity[i] = offsets[slot->n_events];
        slot->shapes[product->index].slot[i] = 0;
    }
    slot->input_bytes += lay_out(slot, product);
    slot->shapes[product->index].has_landed = has_landed(slot, product);
    return SG_OK;
}

static sg_status_t check_reserved(const call_t *call, const product_t *product,
                                  sg_error_t *error)
{
    for (uint32_t i = 0; i < product->schema->n_fields; i++) {
        if (call->slot->shapes[product->index].slot[i] == SG_NONE) {
            return SG_FAIL(
                error, SG_ERROR_MODULE,
                "step '%s': plan gave no size for block '%s' of '%s'",
                call->step->name, product->schema->fields[i].name,
                product->name);
        }
    }
    return SG_OK;
}

static sg_status_t size_step(call_t *call, sg_error_t *error)
{
    const step_t *step = call->step;
    slot_t *slot = call->slot;
    for (uint32_t i = 0; i < step->n_made; i++) {
        clear_shape(slot, &step->made[i]);
    }
    call->batch.planning = true;
    call_begin(call, error);
    call->primitive_bytes = call->batch.scratch_used = 0;
    /* A `run` counts on from the addresses that it is given. */
    static _Alignas(SG_ALIGNMENT) char nowhere[SG_ALIGNMENT];
    const sg_vtable_t *vtable = &step->module.vtable;
    call->batch.scratch = vtable->plan ? NULL : nowhere;
    call->batch.iteration = 0;
    call_bind_batch(call);
    const sg_status_t status = (vtable->plan ? vtable->plan : vtable->run)(
        step_self(step, slot->replica->index), &call->batch, error);
    SG_TRY(call_end(call, status, error));
    call->batch.planning = false;
    call->scratch_bytes = call->batch.scratch_used;
    for (uint32_t i = 0; i < step->n_made; i++) {
        SG_TRY(check_reserved(call, &step->made[i], error));
    }
    return SG_OK;
}

static void place(slot_t *slot, uint32_t index)
{
    const buffer_t *buffers = slot->replica->buffers, *buffer = &buffers[index];
    const uint64_t bytes = slot->buffer_bytes[index];
    uint64_t at = guard_gap(slot->job);
    for (uint32_t i = 0; i < index;) {
        const uint64_t end = slot->buffer_at[i] + slot->buffer_bytes[i];
        const bool clashes =
            buffers[i].space == buffer->space &&
            (buffers[i].end > buffer->first || guard_gap(slot->job)) &&
            slot->buffer_at[i] < at + bytes && at < end;
        at = clashes ? end : at;
        i = clashes ? 0 : i + 1;
    }
    slot->buffer_at[index] = at;
    space_t *space = &slot->spaces[buffer->space];
    if (at + bytes > space->planned_bytes) {
        space->planned_bytes = at + bytes;
    }
}

sg_status_t plan_batch(slot_t *slot, sg_error_t *error)
{
    const replica_t *replica = slot->replica;
    slot->input_bytes = 0;
    for (uint32_t i = 0; i < replica->n_inputs; i++) {
        SG_TRY(size_input(slot, replica->buffers[i].product, error));
    }
    for (uint32_t i = 0; i < replica->n_ops; i++) {
        if (replica->ops[i].kind == OP_RUN) {
            SG_TRY(size_step(&slot->calls[replica->ops[i].subject], error));
        }
    }
    for (uint32_t i = 0; i < replica->n_devices; i++) {
        slot->spaces[i].planned_bytes = 0;
    }
    for (uint32_t i = 0; i < replica->n_buffers; i++) {
        const buffer_t *buffer = &replica->buffers[i];
        uint64_t bytes;
        if (buffer->product) {
            const bool is_away =
                buffer->space == HOST &&
                slot->shapes[buffer->product->index].has_landed;
            bytes = is_away ? 0 : lay_out(slot, buffer->product);
        } else {
            const call_t *call = &slot->calls[step_index(buffer->step)];
            bytes = call->scratch_bytes + call->primitive_bytes;
        }
        /* Never empty, so that no pointer into it is NULL. */
        slot->buffer_bytes[i] = bytes + SG_ALIGNMENT;
        place(slot, i);
    }
    return SG_OK;
}
