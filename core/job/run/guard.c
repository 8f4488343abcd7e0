/* Watches steps that run in host memory, under SG_GUARDED. Their outputs and
 * scratch start out poisoned, and afterwards nothing else may have changed,
 * in the arena, which has gaps after every column, or among the offsets. */
#include "job/run/slot.h"

#include <stdlib.h>
#include <string.h>

static void poison(const slot_t *slot, uint32_t buffer)
{
    memset(slot->spaces[HOST].arena + slot->buffer_at[buffer],
           (int)slot->job->options.poison, slot->buffer_bytes[buffer]);
}

void guard_allow(slot_t *slot, const char *begin, uint64_t bytes)
{
    if (slot->snapshot) {
        slot->allowed[slot->n_allowed % MAX_ALLOWED] =
            (span_t){(uint64_t)(begin - slot->spaces[HOST].arena), bytes};
        slot->n_allowed++;
    }
}

void guard_fill(const call_t *call, const char *to, uint8_t value,
                uint64_t bytes)
{
    const char *scratch = call->batch.scratch;
    if (call->slot->snapshot && to >= scratch &&
        to + bytes <= scratch + call->scratch_bytes) {
        memset(call->slot->snapshot + (to - call->slot->spaces[HOST].arena),
               value, bytes);
    }
}

static void allow_columns(slot_t *slot, const product_t *product)
{
    const uint32_t *capacity = slot->shapes[product->index].capacity;
    for (uint32_t i = 0; i < product->schema->n_fields; i++) {
        guard_allow(slot, slot_column(slot, product, i, HOST),
                    (uint64_t)capacity[product->block_of[i]] *
                        sg_field_width(product->schema->fields[i].type));
    }
}

static size_t control_bytes(const slot_t *slot)
{
    return control_at(slot->job->n_offsets + 1, slot->n_events);
}

static char *control_snapshot(const slot_t *slot)
{
    return (char *)(slot->allowed + MAX_ALLOWED);
}

/* Of the offsets that a step makes, within the control area. */
static span_t own_offsets(const call_t *call)
{
    const uint32_t n = call->slot->n_events;
    const size_t at = control_at(call->step->first_offsets, n);
    return (span_t){at, control_at(call->step->end_offsets, n) - at};
}

static bool only_own_offsets_changed(const call_t *call)
{
    const char *control = call->slot->spaces[HOST].control;
    const span_t own = own_offsets(call);
    char *before = control_snapshot(call->slot);
    memcpy(before, control, sizeof(sg_flags_t));
    memcpy(before + own.at, control + own.at, own.bytes);
    return memcmp(before, control, control_bytes(call->slot)) == 0;
}

sg_status_t guard_begin(call_t *call, sg_error_t *error)
{
    slot_t *slot = call->slot;
    const space_t *space = &slot->spaces[HOST];
    SG_GOT(slot->snapshot = malloc(space->planned_bytes +
                                   MAX_ALLOWED * sizeof *slot->allowed +
                                   control_bytes(slot)));
    slot->allowed = (span_t *)(void *)(slot->snapshot + space->planned_bytes);
    slot->n_allowed = 0;
    const bool fresh = call->batch.iteration == 0;
    for (uint32_t i = 0; i < call->step->n_made; i++) {
        const product_t *product = &call->step->made[i];
        allow_columns(slot, product);
        if (fresh) {
            poison(slot, slot->replica->buffer_of[product->index][HOST]);
        }
    }
    if (fresh) {
        poison(slot, slot->replica->scratch_of[step_index(call->step)]);
        memset(space->control + own_offsets(call).at,
               (int)slot->job->options.poison, own_offsets(call).bytes);
    }
    guard_allow(slot, call->batch.scratch + call->scratch_bytes,
                call->primitive_bytes);
    memcpy(slot->snapshot, space->arena, space->planned_bytes);
    memcpy(control_snapshot(slot), space->control, control_bytes(slot));
    return SG_OK;
}

static sg_status_t tell_stray(const call_t *call, uint64_t at,
                              sg_error_t *error)
{
    const slot_t *slot = call->slot;
    sg_error_set(error, "it wrote out of bounds");
    for (uint32_t i = 0; i < slot->replica->n_buffers; i++) {
        const buffer_t *buffer = &slot->replica->buffers[i];
        const uint64_t within = at - slot->buffer_at[i];
        if (buffer->space != HOST || within >= slot->buffer_bytes[i]) {
            continue;
        }
        if (!buffer->product) {
            sg_error_append(error, ", at byte %llu of the scratch of '%s'",
                            (unsigned long long)within, buffer->step->name);
            break;
        }
        const sg_schema_t *schema = buffer->product->schema;
        const shape_t *shape = &slot->shapes[buffer->product->index];
        uint32_t field = schema->n_fields - 1;
        while (field && (shape->at[field] > within ||
                         !sg_field_width(schema->fields[field].type))) {
            field--;
        }
        const uint32_t width = sg_field_width(schema->fields[field].type);
        sg_error_append(error, ", to row %llu of %s.%s, %s with room for %u",
                        (unsigned long long)((within - shape->at[field]) /
                                             (width ? width : 1)),
                        buffer->product->name, schema->fields[field].name,
                        buffer->product->producer == call->step
                            ? "an output"
                            : "not an output,",
                        shape->capacity[buffer->product->block_of[field]]);
    }
    return SG_ERROR_MODULE;
}

sg_status_t guard_end(call_t *call, sg_error_t *error)
{
    slot_t *slot = call->slot;
    const space_t *space = &slot->spaces[HOST];
    uint64_t at = 0;
    for (uint32_t i = 0; i < slot->n_allowed && i < MAX_ALLOWED; i++) {
        const span_t span = slot->allowed[i];
        memcpy(slot->snapshot + span.at, space->arena + span.at, span.bytes);
    }
    const bool clean =
        memcmp(slot->snapshot, space->arena, space->planned_bytes) == 0;
    while (!clean && slot->snapshot[at] == space->arena[at]) {
        at++;
    }
    const bool offsets_kept = only_own_offsets_changed(call);
    free(slot->snapshot);
    slot->snapshot = NULL;
    if (slot->n_allowed > MAX_ALLOWED) {
        return SG_FAIL(error, SG_ERROR_MODULE,
                       "over the limit of %d guarded arrays", MAX_ALLOWED);
    }
    if (!offsets_kept) {
        return SG_FAIL(error, SG_ERROR_MODULE,
                       "it wrote out of bounds, to offsets that are not its "
                       "outputs'; a block has n_events + 1");
    }
    return clean ? SG_OK : tell_stray(call, at, error);
}
