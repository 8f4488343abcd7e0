/* Sends a planned batch through the program. The host waits only where it has
 * to know row counts or hands over to another device. */
#include "job/load/relay.h"

#include <string.h>

/* One attempt at some operations. Those from `first` on are in flight on
 * `device`. */
typedef struct {
    slot_t *slot;
    uint32_t device, first;
    uint32_t launch;
    bool computing; /* there are steps among them */
    bool replay, again;
} pass_t;

static const op_t *op_at(const pass_t *pass, uint32_t index)
{
    return &pass->slot->replica->ops[index];
}

/* NULL if the operation is a copy. */
static step_t *step_at(const pass_t *pass, uint32_t index)
{
    const op_t *op = op_at(pass, index);
    return op->kind == OP_RUN ? &pass->slot->job->steps[op->subject] : NULL;
}

static sg_status_t tell_fault(const call_t *call, uint64_t fault,
                              sg_error_t *error)
{
    const sg_module_t *about = &call->step->module.about;
    const uint32_t code = ~fault & 0xff, row = (uint32_t)(~fault >> 8);
    call->slot->faulty = (uint32_t)(~fault >> 40);
    sg_error_set(error, "step '%s': ", call->step->name);
    if (row != SG_NONE) {
        sg_error_append(error, "row %u: ", row);
    }
    if (code < about->n_faults && about->faults[code]) {
        sg_error_append(error, "%s", about->faults[code]);
    } else {
        sg_error_append(error, "fault %u", code);
    }
    return SG_ERROR_INPUT;
}

static sg_status_t read_halt(pass_t *pass, const sg_flags_t *flags,
                             uint32_t end, sg_error_t *error)
{
    call_t *call = NULL;
    for (uint32_t i = pass->first; i < end; i++) {
        if (op_at(pass, i)->kind == OP_RUN &&
            (!call || call->last_launch < flags->halted)) {
            call = &pass->slot->calls[op_at(pass, i)->subject];
        }
    }
    SG_GOT(call);
    for (uint32_t i = 0; i < call->n_extents; i++) {
        extent_t *extent = &call->extents[i];
        if (extent->may_grow && flags->need[i] > extent->capacity) {
            plan_learn(call, extent, flags->need[i]);
            pass->replay = true;
        }
    }
    /* A launch that was short of room may have missed an earlier fault. */
    if (pass->replay) {
        return SG_OK;
    }
    return flags->fault ? tell_fault(call, flags->fault, error)
                        : SG_FAIL(error, SG_ERROR_MODULE,
                                  "step '%s' needs more than it reserved",
                                  call->step->name);
}

/* Takes over the offsets of a step's output, and makes sure of them. */
static sg_status_t read_offsets(slot_t *slot, const product_t *product,
                                uint32_t space, sg_error_t *error)
{
    const uint32_t n = slot->n_events;
    const size_t at = control_at(product->first_offsets, n);
    if (space != HOST) {
        memcpy(slot->spaces[HOST].control + at, slot->spaces[space].mirror + at,
               control_at(product->first_offsets + product->n_offsets, n) - at);
    }
    for (uint32_t i = 0; i < product->schema->n_fields; i++) {
        if (product->schema->fields[i].type != SG_FIELD_ROWS) {
            continue;
        }
        const uint32_t *offsets = slot_offsets(slot, product, i, HOST);
        const uint32_t capacity = slot->shapes[product->index].capacity[i];
        bool sound = offsets[0] == 0 && offsets[n] <= capacity;
        for (uint32_t e = 0; e < n; e++) {
            sound = sound && offsets[e] <= offsets[e + 1];
        }
        if (!sound) {
            return SG_FAIL(error, SG_ERROR_MODULE,
                           "step '%s': the offsets of block '%s' of '%s' run "
                           "from %u to %u, expected them to rise from 0 to at "
                           "most %u",
                           product->producer->name,
                           product->schema->fields[i].name, product->name,
                           offsets[0], offsets[n], capacity);
        }
    }
    return SG_OK;
}

static sg_status_t read_outputs(pass_t *pass, uint32_t end, uint32_t space,
                                sg_error_t *error)
{
    for (uint32_t i = pass->first; i < end; i++) {
        const step_t *step = step_at(pass, i);
        for (uint32_t k = 0; step && k < step->n_made; k++) {
            SG_TRY(read_offsets(pass->slot, &step->made[k], space, error));
        }
    }
    return SG_OK;
}

/* Adds the times of finished operations to their steps and to the timeline. */
static void take_times(const pass_t *pass, uint32_t end)
{
    slot_t *slot = pass->slot;
    const sg_runtime_t *runtime = slot->replica->devices[pass->device].runtime;
    const double now = sg_now();
    for (uint32_t i = pass->first; i < end; i++) {
        step_t *step = step_at(pass, i);
        sg_mark_t **marks = slot->marks[i];
        const double seconds = runtime->seconds_between(marks[0], marks[1]);
        const double begin =
            now - runtime->seconds_between(marks[0], slot->marks[end - 1][1]);
        const char *copy =
            op_at(pass, i)->kind == OP_UPLOAD ? "upload" : "download";
        pthread_mutex_lock(&slot->job->lock);
        if (step) {
            step->seconds += seconds;
        }
        trace_span(slot->job, SLOT_ROWS, slot->index + 1,
                   step ? step->name : copy, begin, begin + seconds);
        pthread_mutex_unlock(&slot->job->lock);
    }
}

/* A device tells of a kernel's fault in whichever call comes next, so any step
 * in flight before operation `end` may be the cause. */
static bool name_steps(const pass_t *pass, uint32_t end, bool has_one,
                       sg_error_t *error)
{
    for (uint32_t i = end; i-- > pass->first;) {
        if (step_at(pass, i)) {
            sg_error_prepend(error, "step '%s'%s", step_at(pass, i)->name,
                             has_one ? " or " : ": ");
            has_one = true;
        }
    }
    return has_one;
}

/* Says what a runtime's call failed in, with operation `last` the latest. */
static sg_status_t blame(const pass_t *pass, uint32_t last, sg_status_t status,
                         sg_error_t *error)
{
    if (status != SG_OK && !name_steps(pass, last + 1, false, error)) {
        return blame_copy(
            &pass->slot->job->products[op_at(pass, last)->subject], status,
            error);
    }
    return status;
}

/* Waits for the stream, fetches the flags if steps ran, and lowers them. */
static sg_status_t take_flags(const pass_t *pass, sg_flags_t *flags,
                              sg_error_t *error)
{
    const slot_t *slot = pass->slot;
    const device_t *device = &slot->replica->devices[pass->device];
    const sg_runtime_t *runtime = device->runtime;
    sg_stream_t *stream = slot->streams[pass->device];
    const space_t *space = &slot->spaces[device->space];
    if (pass->computing && device->space != HOST) {
        SG_TRY(runtime->copy(stream, space->mirror, space->control,
                             control_at(slot->job->n_offsets, slot->n_events),
                             error));
    }
    SG_TRY(runtime->wait(stream, error));
    if (pass->computing) {
        memcpy(flags, space->mirror, sizeof *flags);
    }
    if (flags->halted || flags->again) {
        SG_TRY(runtime->fill(stream, space->control, 0, sizeof *flags, error));
        SG_TRY(runtime->wait(stream, error));
    }
    return SG_OK;
}

/* Waits for the operations in flight, up to `end`, and learns how they went. */
static sg_status_t settle(pass_t *pass, uint32_t end, sg_error_t *error)
{
    sg_flags_t flags = {0};
    SG_TRY(blame(pass, end - 1, take_flags(pass, &flags, error), error));
    if (pass->slot->timed) {
        take_times(pass, end);
    }
    pass->again = flags.again && !flags.halted;
    if (flags.halted) {
        SG_TRY(read_halt(pass, &flags, end, error));
    } else if (pass->computing) {
        SG_TRY(read_outputs(pass, end - pass->again,
                            pass->slot->replica->devices[pass->device].space,
                            error));
    }
    pass->first = end - pass->again;
    pass->computing = false;
    return SG_OK;
}

/* Copies the rows that are in use, and to a device their offsets too. */
static sg_status_t copy_product(slot_t *slot, const op_t *op, sg_error_t *error)
{
    const product_t *product = &slot->job->products[op->subject];
    const device_t *device = &slot->replica->devices[op->device];
    sg_stream_t *stream = slot->streams[op->device];
    const uint32_t to = op->kind == OP_UPLOAD ? device->space : HOST;
    const uint32_t from = op->kind == OP_UPLOAD ? HOST : device->space;
    if (op->kind == OP_UPLOAD && product->n_offsets) {
        const size_t at = control_at(product->first_offsets, slot->n_events);
        const size_t end = control_at(
            product->first_offsets + product->n_offsets, slot->n_events);
        SG_TRY(device->runtime->copy(stream, slot->spaces[to].control + at,
                                     slot->spaces[from].control + at, end - at,
                                     error));
    }
    for (uint32_t i = 0; i < product->schema->n_fields; i++) {
        const uint64_t bytes = slot_bytes(slot, product, i);
        const staged_t *fed = slot->events[0]->staged[product->index];
        const bool is_there =
            fed && fed[i].on_device && op->device == slot->replica->main_device;
        if (bytes && fed && slot->landings) {
            SG_TRY(relay_join(slot, product, i, error));
        } else if (bytes) {
            SG_TRY(device->runtime->copy(
                stream, slot_column(slot, product, i, to),
                is_there ? fed[i].data : slot_column(slot, product, i, from),
                bytes, error));
        }
    }
    return SG_OK;
}

static sg_status_t run_step(pass_t *pass, const op_t *op, uint32_t iteration,
                            sg_error_t *error)
{
    slot_t *slot = pass->slot;
    call_t *call = &slot->calls[op->subject];
    const space_t *space = &slot->spaces[call->space];
    sg_batch_t *batch = &call->batch;
    call_bind_batch(call);
    call_begin(call, error);
    batch->iteration = iteration;
    batch->scratch =
        space->arena + slot->buffer_at[slot->replica->scratch_of[op->subject]];
    batch->scratch_used = 0;
    batch->flags = (sg_flags_t *)(void *)space->control;
    batch->launch = pass->launch;
    batch->native_stream = call->runtime->stream_enter(call->stream);
    const bool guarded = guard_gap(slot->job) && op->device == HOST;
    if (guarded) {
        SG_TRY(guard_begin(call, error));
    }
    const bool has_ranges = slot->timed && call->runtime->range_begin;
    if (has_ranges) {
        call->runtime->range_begin(call->step->name);
    }
    sg_status_t status = call->step->module.vtable.run(
        step_self(call->step, slot->replica->index), batch, error);
    if (has_ranges) {
        call->runtime->range_end();
    }
    if (guarded && guard_end(call, error) != SG_OK) {
        status = SG_ERROR_MODULE;
    }
    pass->launch = call->last_launch = batch->launch;
    pass->computing = true;
    return call_end(call, status, error);
}

static sg_status_t mark(const pass_t *pass, uint32_t index, uint32_t which,
                        sg_error_t *error)
{
    const slot_t *slot = pass->slot;
    return slot->timed ? slot->replica->devices[pass->device].runtime->mark(
                             slot->streams[pass->device],
                             slot->marks[index][which], error)
                       : SG_OK;
}

static sg_status_t enqueue(pass_t *pass, uint32_t index, uint32_t iteration,
                           sg_error_t *error)
{
    const op_t *op = op_at(pass, index);
    pass->device = op->device;
    SG_TRY(blame(pass, index, mark(pass, index, 0, error), error));
    if (op->kind == OP_RUN) {
        const sg_status_t status = run_step(pass, op, iteration, error);
        if (status == SG_ERROR_DEVICE) {
            (void)name_steps(pass, index, true, error);
        }
        SG_TRY(status);
    } else {
        SG_TRY(blame(pass, index, copy_product(pass->slot, op, error), error));
    }
    return blame(pass, index, mark(pass, index, 1, error), error);
}

static bool must_wait_after(const pass_t *pass, uint32_t index, uint32_t end)
{
    const op_t *op = op_at(pass, index);
    const step_t *step = step_at(pass, index);
    return index + 1 == end || op[1].device != op->device ||
           (pass->computing && op[1].kind != OP_RUN) || op->device == HOST ||
           (step && step->module.about.flags & SG_ITERATES);
}

/* Leaves nothing in flight and no flag raised, whatever went wrong. */
static void abandon(const pass_t *pass)
{
    const device_t *device = &pass->slot->replica->devices[pass->device];
    sg_stream_t *stream = pass->slot->streams[pass->device];
    sg_error_t ignored;
    (void)device->runtime->fill(stream,
                                pass->slot->spaces[device->space].control, 0,
                                sizeof(sg_flags_t), &ignored);
    (void)device->runtime->wait(stream, &ignored);
}

sg_status_t execute_ops(slot_t *slot, uint32_t first, uint32_t end,
                        bool *replay, sg_error_t *error)
{
    pass_t pass = {.slot = slot, .first = first};
    for (uint32_t i = first, iteration = 0; i < end && !pass.replay;) {
        sg_status_t status = slot->job->options.flags & SG_EMBEDDED &&
                                     atomic_load(&slot->job->cancelled)
                                 ? SG_FAIL(error, SG_ERROR_IO, "interrupted")
                                 : enqueue(&pass, i, iteration, error);
        pass.again = false;
        if (status == SG_OK && must_wait_after(&pass, i, end)) {
            status = settle(&pass, i + 1, error);
        }
        if (status != SG_OK) {
            abandon(&pass);
            return status;
        }
        iteration = pass.again ? iteration + 1 : 0;
        i += !pass.again;
    }
    *replay = pass.replay;
    return SG_OK;
}

static sg_status_t prepare(slot_t *slot, sg_error_t *error)
{
    slot->is_too_big = false;
    SG_TRY(plan_batch(slot, error));
    return slot_grow_arenas(slot, slot->replica->n_devices, error);
}

void execute_foresee(slot_t *slot)
{
    sg_error_t told_by_batch;
    if (!slot->spaces[HOST].arena &&
        plan_batch(slot, &told_by_batch) == SG_OK) {
        (void)slot_grow_arenas(slot, HOST + 1, &told_by_batch);
    }
}

sg_status_t execute_batch(slot_t *slot, uint32_t end, sg_error_t *error)
{
    sg_job_t *job = slot->job;
    slot->frugal = false;
    for (uint32_t i = 0; i < job->n_steps; i++) {
        slot->calls[i].n_extents = 0;
    }
    for (;;) {
        sg_status_t status = prepare(slot, error);
        if (status == SG_ERROR_MEMORY && !slot->frugal) {
            slot->frugal = true;
            status = prepare(slot, error);
        }
        SG_TRY(status);
        bool replay;
        SG_TRY(events_gather(slot, error));
        SG_TRY(execute_ops(slot, 0, end, &replay, error));
        if (!replay) {
            return SG_OK;
        }
        pthread_mutex_lock(&job->lock);
        job->n_replays++;
        pthread_mutex_unlock(&job->lock);
    }
}
