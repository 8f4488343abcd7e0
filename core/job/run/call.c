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

/* Binds field `to` of a port to field `from` of its product. */
typedef void bind_fn(call_t *call, binding_t *binding, uint32_t to,
                     const product_t *product, uint32_t from, uint32_t which);

static void bind_fields(call_t *call, bind_fn *bind, uint32_t which)
{
    for (uint32_t i = 0; i < call->step->n_links; i++) {
        const link_t *link = &call->step->links[i];
        if (!call->tables[i]) {
            continue;
        }
        call->bindings[i].table.n_events = call->batch.n_events;
        for (uint32_t k = 0; k < link->port.schema->n_fields; k++) {
            if (link->field_of[k] != SG_NONE) {
                bind(call, &call->bindings[i], k, link->product,
                     link->field_of[k], which);
            }
        }
    }
}

static void bind_whole(call_t *call, binding_t *binding, uint32_t to,
                       const product_t *product, uint32_t from, uint32_t space)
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
        binding->data[to] = slot_offsets(slot, product, from, space);
    } else {
        binding->data[to] = slot_column(slot, product, from, space);
    }
}

void call_bind_batch(call_t *call)
{
    call->batch.n_events = call->slot->n_events;
    call->batch.events = call->slot->ids;
    bind_fields(call, bind_whole, call->space);
    call_bind_conditions(call);
}

static void bind_rows(binding_t *binding, uint32_t to, uint32_t type,
                      void *values, uint32_t rows)
{
    binding->capacity[to] = binding->offsets[to][1] = rows;
    binding->data[to] = type == SG_FIELD_ROWS     ? binding->offsets[to]
                        : type == SG_FIELD_EVENTS ? NULL
                                                  : values;
}

static void bind_one(call_t *call, binding_t *binding, uint32_t to,
                     const product_t *product, uint32_t from, uint32_t event)
{
    const uint32_t *offsets = slot_offsets(call->slot, product, from, HOST);
    const uint32_t type = product->schema->fields[from].type;
    const size_t first = offsets ? offsets[event] : event;
    bind_rows(binding, to, type,
              slot_column(call->slot, product, from, HOST) +
                  first * sg_field_width(type),
              offsets ? offsets[event + 1] - offsets[event] : 1);
}

void call_bind_event(call_t *call, uint32_t event)
{
    bind_fields(call, bind_one, event);
    call_bind_conditions(call);
}

static void bind_staged(call_t *call, binding_t *binding, uint32_t to,
                        const product_t *product, uint32_t from, uint32_t none)
{
    (void)none;
    const staged_t *staged = &call->event->staged[product->index][from];
    bind_rows(binding, to, product->schema->fields[from].type, staged->data,
              staged->rows);
}

void call_bind_staged(call_t *call)
{
    bind_fields(call, bind_staged, 0);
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
    if (step_kind(call->step) != SG_KIND_ALGORITHM) {
        step_spent(call->step, call->begin);
    }
    return status;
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
