/* Reports a batch's operations and memory plan without running it. */
#include "job/run/slot.h"

static void report_ops(const slot_t *slot, json_object *list)
{
    static const char *const kinds[] = {"run", "upload", "download"};
    const sg_job_t *job = slot->job;
    for (uint32_t i = 0; i < slot->replica->n_ops; i++) {
        const op_t *op = &slot->replica->ops[i];
        const device_t *device = &slot->replica->devices[op->device];
        json_object *entry = sg_json_entry(list);
        sg_json_text(entry, "operation", kinds[op->kind]);
        sg_json_text(entry, "name",
                     op->kind == OP_RUN ? job->steps[op->subject].name
                                        : job->products[op->subject].name);
        sg_json_text(entry, "backend", device->backend);
        sg_json_text(entry, "memory_space", device->info.memory_space);
    }
}

static void report_buffers(const slot_t *slot, json_object *list)
{
    for (uint32_t i = 0; i < slot->replica->n_buffers; i++) {
        const buffer_t *buffer = &slot->replica->buffers[i];
        json_object *entry = sg_json_entry(list);
        sg_json_text(entry, "name",
                     buffer->product ? buffer->product->name
                                     : buffer->step->name);
        sg_json_flag(entry, "scratch", !buffer->product);
        sg_json_text(entry, "memory_space",
                     slot->replica->devices[buffer->space].info.memory_space);
        sg_json_count(entry, "offset", slot->buffer_at[i]);
        sg_json_count(entry, "bytes", slot->buffer_bytes[i]);
        sg_json_count(entry, "first", buffer->first);
        sg_json_count(entry, "last", buffer->end - 1);
    }
}

static sg_status_t plan_first(slot_t *slot, sg_job_t *job, sg_error_t *error)
{
    sg_json_count(job->results, "events", choose_batches(job));
    SG_TRY(slot_create(slot, job, 0, 1, job->batch, error));
    SG_TRY(events_load(slot, job->batch, error));
    events_select(slot, slot->claimed, slot->n_claimed, 0, slot->n_claimed);
    SG_TRY(plan_batch(slot, error));

    json_object *plan = sg_json_map(job->results, "plan");
    sg_json_count(plan, "events", slot->n_events);
    report_ops(slot, sg_json_list(plan, "operations"));
    report_buffers(slot, sg_json_list(plan, "buffers"));
    json_object *arenas = sg_json_map(plan, "arenas");
    for (uint32_t i = 0; i < slot->replica->n_devices; i++) {
        const device_t *device = &slot->replica->devices[i];
        if (device->space == i) {
            sg_json_count(arenas, device->info.memory_space,
                          slot->spaces[i].planned_bytes);
        }
    }
    return SG_OK;
}

sg_status_t sg_job_plan(sg_job_t *job, sg_error_t *error)
{
    slot_t slot = {0};
    SG_TRY(job_begin(job, error));
    const sg_status_t status = plan_first(&slot, job, error);
    slot_destroy(&slot);
    return status;
}
