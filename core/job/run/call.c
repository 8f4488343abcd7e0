/* Fills the batch that a step is called with. */
#include "job/run/slot.h"

static sg_status_t create_binding(sg_heap_t *heap, binding_t *binding,
                                  const link_t *link, sg_error_t *error)
{
    const uint32_t n_fields = link->port.schema->n_fields;
    SG_NEW(heap, binding->data, n_fields);
    SG_NEW(heap, binding->capacity, n_fields);
    SG_NEW(heap, binding->slot, n_fields);
    SG_NEW(heap, binding->offsets, n_fields);
    binding->table = (sg_table_t){.size = sizeof(sg_table_t),
                                  .n_events = 1,
                                  .name = link->name,
                                  .schema = link->port.schema,
                                  .data = binding->data,
                                  .capacity = binding->capacity,
                                  .slot = binding->slot};
    return SG_OK;
}

sg_status_t call_create(sg_heap_t *heap, call_t *call, step_t *step,
                        slot_t *slot, sg_error_t *error)
{
    const device_t *device = step_device(step, slot->replica);
    *call = (call_t){.step = step,
                     .slot = slot,
                     .runtime = device->runtime,
                     .stream = slot->streams[device - slot->replica->devices],
                     .space = device->space};
    SG_NEW(heap, call->bindings, step->n_links);
    SG_NEW(heap, call->tables, step->n_links);
    SG_NEW(heap, call->conditions, step->n_links);
    for (uint32_t i = 0; i < step->n_links; i++) {
        const link_t *link = &step->links[i];
        if (link->product && link->product->schema) {
            SG_TRY(create_binding(heap, &call->bindings[i], link, error));
            call->tables[i] = &call->bindings[i].table;
        } else if (link->product && !is_output(link)) {
            call->conditions[i] = &call->bindings[i].conditions;
        }
    }
    call->batch = (sg_batch_t){.size = sizeof(sg_batch_t),
                               .n_events = 1,
                               .host = &step->host,
                               .n_ports = step->n_links,
                               .tables = call->tables,
                               .conditions = call->conditions,
                               .device = &device->info,
                               .cpu_level = step->job->cpu_level};
    return SG_OK;
}

void call_bind_conditions(call_t *call)
{
    const slot_t *slot = call->slot;
    for (uint32_t i = 0; i < call->step->n_links; i++) {
        if (call->conditions[i]) {
            const epoch_t *epoch =
                slot->epochs[call->step->links[i].product->index];
            sg_conditions_t *conditions = &call->bindings[i].conditions;
            *conditions = epoch->about;
            conditions->device =
                call->space == HOST
                    ? epoch->about.host
                    : epoch->copies[slot->replica->index][call->space];
        }
    }
}

static void bind_whole(call_t *call, binding_t *binding, uint32_t to,
                       const product_t *product, uint32_t from)
{
    const slot_t *slot = call->slot;
    const shape_t *shape = &slot->shapes[product->index];
    const uint32_t block = product->block_of[from];
    binding->capacity[to] = shape->capacity[block];
    binding->slot[to] = shape->slot[block];
    if (call->batch.planning) {
        /* Only to tell an optional field that is there from one that is not. */
        binding->data[to] = binding->offsets;
    } else if (block == from) {
        binding->data[to] = slot_offsets(slot, product, from, call->space);
    } else {
        binding->data[to] = slot_column(slot, product, from, call->space);
    }
}

void call_bind_batch(call_t *call)
{
    call->batch.n_events = call->slot->n_events;
    call->batch.events = call->slot->ids;
    for (uint32_t i = 0; i < call->step->n_links; i++) {
        const link_t *link = &call->step->links[i];
        call->bindings[i].table.n_events = call->batch.n_events;
        for (uint32_t k = 0; call->tables[i] && k < link->port.schema->n_fields;
             k++) {
            if (link->field_of[k] != SG_NONE) {
                bind_whole(call, &call->bindings[i], k, link->product,
                           link->field_of[k]);
            }
        }
    }
    call_bind_conditions(call);
}

static void bind_block(binding_t *binding, uint32_t field, uint32_t type,
                       uint32_t rows)
{
    binding->capacity[field] = binding->offsets[field][1] = rows;
    binding->data[field] =
        type == SG_FIELD_ROWS ? binding->offsets[field] : NULL;
}

/* A port's columns follow their block, as the product's do. */
static void bind_event(const slot_t *slot, binding_t *binding,
                       const link_t *link, uint32_t event)
{
    const product_t *product = link->product;
    const sg_schema_t schema = *link->port.schema;
    const uint64_t *at = slot->shapes[product->index].at;
    char *const buffer = slot_column(slot, product, 0, HOST) - at[0];
    size_t first = 0;
    for (uint32_t k = 0, rows = 0; k < schema.n_fields; k++) {
        const uint32_t from = link->field_of[k], type = schema.fields[k].type;
        if (from != SG_NONE && sg_field_is_block(type)) {
            const uint32_t *offsets = slot_offsets(slot, product, from, HOST);
            first = offsets ? offsets[event] : event;
            rows = offsets ? offsets[event + 1] - offsets[event] : 1;
            bind_block(binding, k, type, rows);
        } else if (from != SG_NONE) {
            binding->capacity[k] = rows;
            binding->data[k] = buffer + at[from] + first * sg_field_width(type);
        }
    }
}

void call_bind_event(call_t *call, uint32_t event)
{
    for (uint32_t i = 0; i < call->step->n_links; i++) {
        if (call->tables[i]) {
            bind_event(call->slot, &call->bindings[i], &call->step->links[i],
                       event);
        }
    }
    call_bind_conditions(call);
}

void call_bind_staged(call_t *call, uint32_t port)
{
    const product_t *product = call->step->links[port].product;
    const staged_t *staged = call->event->staged[product->index];
    const sg_schema_t schema = *product->schema;
    binding_t *binding = &call->bindings[port];
    for (uint32_t k = 0; k < schema.n_fields; k++) {
        binding->capacity[k] = staged[k].rows;
        binding->data[k] = staged[k].data;
        if (sg_field_is_block(schema.fields[k].type)) {
            bind_block(binding, k, schema.fields[k].type, staged[k].rows);
        }
    }
}

void call_begin(call_t *call, sg_error_t *error)
{
    call->error = error;
    call->begin = sg_now();
    error->text[0] = '\0';
}

sg_status_t call_end(call_t *call, sg_status_t status, sg_error_t *error)
{
    status = call->status != SG_OK ? call->status : status;
    call->status = SG_OK;
    if (status != SG_OK) {
        if (!error->text[0]) {
            sg_error_set(error, "it failed with status %d and no message",
                         (int)status);
        }
        sg_error_prepend(error, "step '%s': ", call->step->name);
    }
    if (call->event && !call->step->job->timeline) {
        call->seconds += sg_now() - call->begin;
    } else if (step_kind(call->step) != SG_KIND_ALGORITHM) {
        step_spent(call->step, call->begin);
    }
    return status;
}

void calls_settle(const slot_t *slot, uint32_t place)
{
    sg_job_t *job = slot->job;
    call_t *calls = slot->claimed[place - place % slot->piece].calls;
    pthread_mutex_lock(&job->lock);
    for (uint32_t i = 0; calls && i < job->n_steps; i++) {
        job->steps[i].seconds += calls[i].seconds;
        calls[i].seconds = 0;
    }
    pthread_mutex_unlock(&job->lock);
}

sg_status_t blame_copy(const product_t *product, sg_status_t status,
                       sg_error_t *error)
{
    if (status != SG_OK) {
        sg_error_prepend(error, "copying '%s' of step '%s': ", product->name,
                         product->producer->name);
    }
    return status;
}
