/* Takes events from the sources, each into memory of its own, and joins them
 * into a batch. */
#include "job/load/relay.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FEW_BYTES = 1 << 16 };

void mention_batch(uint32_t n_events, sg_error_t *error)
{
    if (n_events > 1) {
        sg_error_append(error, " (in a batch with the next %u)", n_events - 1);
    }
}

sg_status_t blame_event(const slot_t *slot, sg_status_t status,
                        sg_error_t *error)
{
    if (status == SG_OK) {
        return status;
    }
    const bool known = slot->faulty < slot->n_events;
    sg_error_prepend(
        error, "%s: ", sg_event_name(slot->ids[known ? slot->faulty : 0]).text);
    if (!known) {
        mention_batch(slot->n_events, error);
    }
    return status;
}

static bool is_staged(const product_t *product)
{
    return step_kind(product->producer) == SG_KIND_SOURCE;
}

sg_status_t event_create(slot_t *slot, event_t *event, sg_error_t *error)
{
    sg_job_t *job = slot->job;
    if ((event - slot->claimed) % slot->piece == 0) {
        call_t *calls;
        SG_NEW(&slot->heap, calls, job->n_steps);
        for (uint32_t i = 0; i < job->n_steps; i++) {
            SG_TRY(call_create(&slot->heap, &calls[i], &job->steps[i], slot,
                               error));
        }
        event->calls = calls;
    }
    staged_t **staged;
    SG_NEW(&slot->heap, staged, job->n_products);
    for (uint32_t i = 0; i < job->n_products; i++) {
        if (is_staged(&job->products[i])) {
            SG_NEW(&slot->heap, staged[i], job->products[i].schema->n_fields);
        }
    }
    event->staged = staged;
    return SG_OK;
}

call_t *event_call(const slot_t *slot, uint32_t place, event_t *event,
                   const step_t *step)
{
    call_t *call =
        &slot->claimed[place - place % slot->piece].calls[step_index(step)];
    call->event = event;
    call->batch.events = &event->id;
    return call;
}

typedef struct {
    slot_t *slot;
    uint32_t count;
    sg_range_fn *fn;
} pieces_t;

static void do_pieces(void *data, uint32_t begin, uint32_t end)
{
    const pieces_t *pieces = data;
    const uint32_t piece = pieces->slot->piece;
    for (uint32_t at = begin * piece; at < end * piece; at += piece) {
        pieces->fn(pieces->slot, at,
                   at + piece < pieces->count ? at + piece : pieces->count);
        calls_settle(pieces->slot, at);
    }
}

void events_for(slot_t *slot, uint32_t count, sg_range_fn *fn)
{
    pieces_t pieces = {slot, count, fn};
    sg_pool_for(slot->job->pool, (count + slot->piece - 1) / slot->piece, 1,
                do_pieces, &pieces);
}

void event_free(const slot_t *slot, event_t *event)
{
    for (uint32_t i = 0; event->staged && i < slot->job->n_products; i++) {
        if (event->staged[i]) {
            staging_free(&slot->job->products[i], event->staged[i]);
        }
    }
    sg_heap_free(&event->heap);
}

sg_status_t events_identify(const sg_job_t *job, uint64_t index,
                            sg_event_id_t *id, sg_error_t *error)
{
    const step_t *first = NULL;
    *id = (sg_event_id_t){0};
    for (uint32_t i = 0; i < job->n_steps; i++) {
        const step_t *step = &job->steps[i];
        if (step_kind(step) != SG_KIND_SOURCE) {
            continue;
        }
        const sg_event_id_t own =
            step->module.vtable.identify(step_self(step, 0), index);
        if (first && memcmp(&own, id, sizeof own) != 0) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "step '%s' has %s in its place, unlike step '%s'",
                           step->name, sg_event_name(own).text, first->name);
        }
        first = step;
        *id = own;
    }
    return SG_OK;
}

static void claim(slot_t *slot, uint32_t most)
{
    sg_job_t *job = slot->job;
    slot->n_claimed = 0;
    while (slot->n_claimed < most && job->next_event < job->n_events) {
        event_t *event = &slot->claimed[slot->n_claimed];
        sg_error_t *error = &event->error;
        event->index = job->next_event;
        event->status = events_identify(job, event->index, &event->id, error);
        if (slot->n_claimed && !conditions_hold(slot, event->id)) {
            return;
        }
        if (event->status == SG_OK && !event->staged) {
            event->status = event_create(slot, event, error);
        }
        if (event->status == SG_OK && slot->n_claimed == 0) {
            event->status = conditions_take_locked(slot, event->id, error);
            /* Bad conditions are no bad event, to be skipped. */
            event->status = event->status == SG_ERROR_INPUT ? SG_ERROR_WORKFLOW
                                                            : event->status;
        }
        slot->n_claimed++;
        job->next_event += job->options.n_shards;
        if (event->status != SG_OK) {
            return;
        }
    }
}

void events_claim(slot_t *slot, uint32_t most)
{
    pthread_mutex_lock(&slot->job->claim_lock);
    claim(slot, most);
    pthread_mutex_unlock(&slot->job->claim_lock);
}

static sg_status_t read_event(slot_t *slot, event_t *event, sg_error_t *error)
{
    sg_job_t *job = slot->job;
    for (uint32_t i = 0; i < job->n_products; i++) {
        if (event->staged[i]) {
            SG_TRY(staging_clear(&job->products[i], event->staged[i], error));
        }
    }
    const bool empty =
        job->options.flags & SG_EMPTY_EVENTS && event->index % 2 == 0;
    for (uint32_t i = 0; i < job->n_steps && !empty; i++) {
        step_t *step = &job->steps[i];
        if (step_kind(step) == SG_KIND_SOURCE && !step->rests) {
            call_t *call = event_call(slot, (uint32_t)(event - slot->claimed),
                                      event, step);
            call_bind_conditions(call);
            for (uint32_t k = 0; k < step->n_made; k++) {
                call_bind_staged(call, step->made[k].port);
            }
            call_begin(call, error);
            const sg_status_t status = step->module.vtable.read(
                step_self(step, 0), event->index, &call->batch, error);
            SG_TRY(call_end(call, status, error));
        }
    }
    event->checksum = job->output ? staging_checksum(job, event) : 0;
    return staging_send_rest(slot, event, error);
}

static void read_some(void *data, uint32_t begin, uint32_t end)
{
    slot_t *slot = data;
    for (event_t *event = slot->claimed + begin; event < slot->claimed + end;
         event++) {
        if (event->status == SG_OK) {
            event->status = read_event(slot, event, &event->error);
        }
        sg_error_t later;
        const bool is_sound = event->status == SG_OK;
        const sg_status_t status =
            relay_finish(slot, event, is_sound ? &event->error : &later);
        event->status = is_sound ? status : event->status;
    }
}

void events_read(slot_t *slot)
{
    relay_clear(slot);
    events_for(slot, slot->n_claimed, read_some);
}

sg_status_t events_load(slot_t *slot, uint32_t most, sg_error_t *error)
{
    events_claim(slot, most);
    events_read(slot);
    for (uint32_t i = 0; i < slot->n_claimed; i++) {
        const event_t *event = &slot->claimed[i];
        if (event->status != SG_OK) {
            slot->faulty = i;
            return SG_FAIL(error, event->status, "%s: %.4000s",
                           sg_event_name(event->id).text, event->error.text);
        }
    }
    return slot->n_claimed
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_INPUT, "there are no events");
}

void events_select(slot_t *slot, event_t *events, uint32_t n_events,
                   uint32_t first, uint32_t count)
{
    slot->n_events = count;
    slot->faulty = SG_NONE;
    for (uint32_t i = 0; i < count; i++) {
        slot->events[i] = &events[(first + i) % n_events];
        slot->ids[i] = slot->events[i]->id;
    }
}

static void gather_some(void *data, uint32_t begin, uint32_t end)
{
    const slot_t *slot = data;
    for (uint32_t i = 0; i < slot->replica->n_inputs; i++) {
        const product_t *product = slot->replica->buffers[i].product;
        for (uint32_t k = 0; k < product->schema->n_fields &&
                             !slot->shapes[product->index].has_landed;
             k++) {
            const size_t width =
                sg_field_width(product->schema->fields[k].type);
            const uint32_t *offsets = slot_offsets(slot, product, k, HOST);
            char *column = slot_column(slot, product, k, HOST);
            if (!width || (offsets && offsets[begin] == offsets[end])) {
                continue;
            }
            for (uint32_t e = begin; e < end; e++) {
                const staged_t *field =
                    &slot->events[e]->staged[product->index][k];
                char *to = column + (offsets ? offsets[e] : e) * width;
                if (!field->data) {
                    memset(to, 0, field->rows * width);
                } else if (!field->on_device && !field->landed) {
                    memcpy(to, field->data, field->rows * width);
                }
            }
        }
    }
}

/* Columns that are fed in device memory go to the host only if used there. */
static sg_status_t fetch(slot_t *slot, const product_t *product,
                         sg_error_t *error)
{
    const replica_t *replica = slot->replica;
    const sg_runtime_t *runtime =
        replica->devices[replica->main_device].runtime;
    sg_stream_t *stream = slot->streams[replica->main_device];
    if (program_only_uploads(replica, product) && replica->n_devices == 2) {
        return SG_OK;
    }
    for (uint32_t i = 0; i < product->schema->n_fields; i++) {
        const staged_t *field = &slot->events[0]->staged[product->index][i];
        if (field->on_device) {
            SG_TRY(runtime->copy(stream, slot_column(slot, product, i, HOST),
                                 field->data, slot_bytes(slot, product, i),
                                 error));
            SG_TRY(runtime->wait(stream, error));
        }
    }
    return SG_OK;
}

sg_status_t events_gather(slot_t *slot, sg_error_t *error)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < slot->replica->n_inputs; i++) {
        bytes += slot->buffer_bytes[i];
    }
    /* A device would idle while its slot queues behind the readers. */
    if (bytes < FEW_BYTES) {
        gather_some(slot, 0, slot->n_events);
    } else {
        sg_pool_for(slot->job->pool, slot->n_events, slot->piece, gather_some,
                    slot);
    }
    for (uint32_t i = 0; i < slot->replica->n_inputs; i++) {
        const product_t *product = slot->replica->buffers[i].product;
        SG_TRY(blame_copy(product, fetch(slot, product, error), error));
    }
    return SG_OK;
}
