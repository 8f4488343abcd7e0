#include "job/load/relay.h"

enum { PIECES_PER_THREAD = 8 };

/* Host memory is pinned by the main device, if that has memory of its own. */
static const device_t *allocator(const slot_t *slot, uint32_t space,
                                 uint32_t *kind)
{
    const device_t *devices = slot->replica->devices;
    const device_t *main_device = &devices[slot->replica->main_device];
    const bool pinned = space == HOST && main_device->space != HOST;
    *kind = pinned ? SG_MEMORY_PINNED : SG_MEMORY_DEVICE;
    return pinned ? main_device : &devices[space];
}

sg_status_t slot_allocate(const slot_t *slot, uint32_t space, uint64_t bytes,
                          char **memory, sg_error_t *error)
{
    uint32_t kind;
    void *got;
    const device_t *device = allocator(slot, space, &kind);
    const double begin = sg_now();
    SG_TRY_AT(
        device->runtime->allocate(device->handle, kind, bytes, &got, error),
        "cannot get %.1f MB of %s memory: ", (double)bytes / 1e6,
        slot->replica->devices[space].info.memory_space);
    trace_since(slot->job, kind == SG_MEMORY_PINNED ? "pin" : "allocate",
                begin);
    *memory = got;
    return SG_OK;
}

void slot_release(const slot_t *slot, uint32_t space, char *memory)
{
    uint32_t kind;
    const device_t *device = allocator(slot, space, &kind);
    if (memory) {
        device->runtime->release(device->handle, kind, memory);
    }
}

void slot_book(const slot_t *slot, uint32_t space, uint64_t before,
               uint64_t bytes)
{
    sg_job_t *job = slot->job;
    pthread_mutex_lock(&job->lock);
    job->memory[space] += bytes - before;
    if (job->memory[space] > job->peak_memory[space]) {
        job->peak_memory[space] = job->memory[space];
    }
    pthread_mutex_unlock(&job->lock);
}

static void set_arena(slot_t *slot, uint32_t index, char *arena, uint64_t bytes)
{
    space_t *space = &slot->spaces[index];
    slot_book(slot, index, space->arena_bytes, bytes);
    slot_release(slot, index, space->arena);
    space->arena = arena;
    space->arena_bytes = bytes;
}

/* The host also holds each event as it was read. */
static uint64_t staged_bytes(const slot_t *slot, uint32_t space)
{
    return space == HOST ? slot->input_bytes : 0;
}

sg_status_t slot_grow_arenas(slot_t *slot, uint32_t n_spaces, sg_error_t *error)
{
    const uint64_t limit = slot->job->options.memory;
    const uint64_t share = limit ? limit / slot->n_slots : UINT64_MAX;
    const uint32_t n_replicas = slot->job->n_replicas;
    const uint64_t alone =
        limit / (n_replicas < slot->n_slots ? n_replicas : slot->n_slots);
    for (uint32_t i = 0; i < n_spaces; i++) {
        const uint64_t planned = slot->spaces[i].planned_bytes;
        const uint64_t needed = planned + staged_bytes(slot, i);
        if (needed > share) {
            slot->is_too_big = slot->n_events == 1 && needed > alone;
            return SG_FAIL(
                error, SG_ERROR_MEMORY,
                "needs %.3f MB of %s memory, over the limit of %.3f MB",
                (double)needed / 1e6,
                slot->replica->devices[i].info.memory_space,
                (double)(slot->is_too_big ? alone : share) / 1e6);
        }
        if (planned > slot->spaces[i].arena_bytes) {
            /* Some slack saves growing again for each slightly larger batch. */
            const uint64_t slack =
                planned / 16 < share - needed ? planned / 16 : share - needed;
            char *arena;
            set_arena(slot, i, NULL, 0);
            SG_TRY(slot_allocate(slot, i, planned + slack, &arena, error));
            set_arena(slot, i, arena, planned + slack);
        }
    }
    return SG_OK;
}

void slot_take_arenas(slot_t *slot, slot_t *from)
{
    for (uint32_t i = HOST + 1; from != slot && i < slot->replica->n_devices;
         i++) {
        slot->spaces[i].arena = from->spaces[i].arena;
        slot->spaces[i].arena_bytes = from->spaces[i].arena_bytes;
        from->spaces[i].arena = NULL;
        from->spaces[i].arena_bytes = 0;
    }
}

static sg_status_t open_device(slot_t *slot, uint32_t index, sg_error_t *error)
{
    const device_t *device = &slot->replica->devices[index];
    SG_TRY(device->runtime->stream_create(device->handle, &slot->streams[index],
                                          error));
    slot->n_streams++;
    if (device->space != index) {
        return SG_OK;
    }
    space_t *space = &slot->spaces[index];
    /* The spare array catches a write past the last offsets. */
    const size_t bytes = control_at(slot->job->n_offsets + 1, slot->room);
    SG_TRY(slot_allocate(slot, HOST, bytes, &space->mirror, error));
    if (index == HOST) {
        space->control = space->mirror;
    } else {
        SG_TRY(slot_allocate(slot, index, bytes, &space->control, error));
    }
    SG_TRY(device->runtime->fill(slot->streams[index], space->control, 0, bytes,
                                 error));
    return device->runtime->wait(slot->streams[index], error);
}

static sg_status_t create_marks(slot_t *slot, sg_error_t *error)
{
    SG_NEW(&slot->heap, slot->marks, slot->replica->n_ops);
    for (uint32_t i = 0; i < 2 * slot->replica->n_ops; i++) {
        const device_t *device =
            &slot->replica->devices[slot->replica->ops[i / 2].device];
        SG_TRY(device->runtime->mark_create(device->handle,
                                            &slot->marks[i / 2][i % 2], error));
    }
    return SG_OK;
}

static sg_status_t create_tables(slot_t *slot, sg_error_t *error)
{
    sg_job_t *job = slot->job;
    sg_heap_t *heap = &slot->heap;
    SG_NEW(heap, slot->epochs, job->n_products);
    SG_NEW(heap, slot->claimed, slot->room);
    SG_NEW(heap, slot->events, slot->room);
    SG_NEW(heap, slot->ids, slot->room);
    SG_NEW(heap, slot->buffer_at, slot->replica->n_buffers);
    SG_NEW(heap, slot->buffer_bytes, slot->replica->n_buffers);
    SG_NEW(heap, slot->shapes, job->n_products);
    for (uint32_t i = 0; i < job->n_products; i++) {
        const sg_schema_t *schema = job->products[i].schema;
        const uint32_t n_fields = schema ? schema->n_fields : 0;
        SG_NEW(heap, slot->shapes[i].capacity, n_fields);
        SG_NEW(heap, slot->shapes[i].slot, n_fields);
        SG_NEW(heap, slot->shapes[i].at, n_fields);
    }
    SG_NEW(heap, slot->calls, job->n_steps);
    for (uint32_t i = 0; i < job->n_steps; i++) {
        SG_TRY(call_create(heap, &slot->calls[i], &job->steps[i], slot, error));
    }
    return SG_OK;
}

sg_status_t slot_create(slot_t *slot, sg_job_t *job, uint32_t index,
                        uint32_t n_slots, uint32_t room, sg_error_t *error)
{
    *slot = (slot_t){.job = job,
                     .replica = &job->replicas[index % job->n_replicas],
                     .index = index,
                     .n_slots = n_slots,
                     .room = room,
                     .landing_lock = PTHREAD_MUTEX_INITIALIZER,
                     .piece =
                         room / (PIECES_PER_THREAD * job->options.threads) + 1};
    for (uint32_t i = 0; i < slot->replica->n_devices; i++) {
        SG_TRY(open_device(slot, i, error));
    }
    SG_TRY(create_tables(slot, error));
    return create_marks(slot, error);
}

void slot_destroy(slot_t *slot)
{
    sg_job_t *job = slot->job;
    if (!job) {
        return;
    }
    const device_t *devices = slot->replica->devices;
    for (uint32_t i = 0; slot->marks && i < 2 * slot->replica->n_ops; i++) {
        if (slot->marks[i / 2][i % 2]) {
            devices[slot->replica->ops[i / 2].device].runtime->mark_destroy(
                slot->marks[i / 2][i % 2]);
        }
    }
    for (uint32_t i = 0; i < slot->n_streams; i++) {
        devices[i].runtime->stream_destroy(slot->streams[i]);
        set_arena(slot, i, NULL, 0);
        slot_release(slot, HOST, slot->spaces[i].mirror);
        slot_release(slot, i, i == HOST ? NULL : slot->spaces[i].control);
    }
    relay_free(slot);
    for (uint32_t i = 0; slot->claimed && i < slot->room; i++) {
        event_free(slot, &slot->claimed[i]);
    }
    pthread_mutex_lock(&job->claim_lock);
    for (uint32_t i = 0; slot->epochs && i < job->n_products; i++) {
        epoch_release(job, slot->epochs[i]);
    }
    pthread_mutex_unlock(&job->claim_lock);
    sg_heap_free(&slot->heap);
    slot->job = NULL;
}
