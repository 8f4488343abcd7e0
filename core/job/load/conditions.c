/* Keeps the conditions that hold for a batch, on every device that uses them.
 */
#include "job/run/slot.h"

#include <stdlib.h>
#include <string.h>

static bool is_before(sg_event_id_t a, sg_event_id_t b)
{
    return a.run != b.run ? a.run < b.run : a.event < b.event;
}

static bool holds(const epoch_t *epoch, sg_event_id_t id)
{
    return !is_before(id, epoch->about.first) &&
           !is_before(epoch->about.last, id);
}

void epoch_release(sg_job_t *job, epoch_t *epoch)
{
    if (!epoch || --epoch->users) {
        return;
    }
    for (uint32_t i = 0; i < job->n_replicas; i++) {
        for (uint32_t space = 0; space < MAX_DEVICES; space++) {
            const device_t *device = &job->replicas[i].devices[space];
            if (epoch->copies[i][space]) {
                device->runtime->release(device->handle, SG_MEMORY_DEVICE,
                                         epoch->copies[i][space]);
            }
        }
    }
    free((void *)epoch->about.host);
    free(epoch);
}

static void replace(sg_job_t *job, epoch_t **held, epoch_t *epoch)
{
    epoch->users++;
    epoch_release(job, *held);
    *held = epoch;
}

/* Conditions hold no longer than those that they were made from. */
static void narrow(sg_conditions_t *made, const call_t *call)
{
    for (uint32_t i = 0; i < call->step->n_links; i++) {
        const sg_conditions_t *input = call->conditions[i];
        if (input && is_before(made->first, input->first)) {
            made->first = input->first;
        }
        if (input && is_before(input->last, made->last)) {
            made->last = input->last;
        }
    }
}

static sg_status_t provide(slot_t *slot, product_t *product, sg_event_id_t id,
                           sg_error_t *error)
{
    step_t *step = product->producer;
    call_t *call = &slot->calls[step_index(step)];
    sg_conditions_t made = {
        .size = sizeof made,
        .version = (uint32_t)step->links[product->port].port.version,
        .last = {UINT64_MAX, UINT64_MAX}};
    slot->ids[0] = id;
    call->batch.events = slot->ids;
    if (step->module.learning) {
        /* They may be made of what it is about to provide. */
        memset((void *)call->conditions, 0, step->n_links * sizeof(void *));
    }
    call_bind_conditions(call);
    call_begin(call, error);
    const sg_status_t status = step->module.vtable.provide(
        step_self(step, 0), product->port, &call->batch, &made, error);
    SG_TRY(call_end(call, status, error));
    narrow(&made, call);
    epoch_t *epoch = calloc(1, sizeof *epoch);
    void *copy = aligned_alloc(SG_ALIGNMENT, aligned(made.bytes + 1));
    if (!epoch || !copy) {
        free(epoch);
        free(copy);
        return SG_NO_MEMORY(error);
    }
    if (made.bytes) {
        memcpy(copy, made.host, made.bytes);
    }
    made.host = copy;
    epoch->about = made;
    replace(slot->job, &product->epoch, epoch);
    return SG_OK;
}

static sg_status_t upload(slot_t *slot, epoch_t *epoch, uint32_t space,
                          sg_error_t *error)
{
    void **copy = &epoch->copies[slot->replica->index][space];
    const device_t *device = &slot->replica->devices[space];
    const sg_runtime_t *runtime = device->runtime;
    if (space == HOST || *copy) {
        return SG_OK;
    }
    void *memory;
    SG_TRY(runtime->allocate(device->handle, SG_MEMORY_DEVICE,
                             aligned(epoch->about.bytes + 1), &memory, error));
    sg_status_t status =
        runtime->copy(slot->streams[space], memory, epoch->about.host,
                      epoch->about.bytes, error);
    status =
        status == SG_OK ? runtime->wait(slot->streams[space], error) : status;
    if (status == SG_OK) {
        *copy = memory;
    } else {
        runtime->release(device->handle, SG_MEMORY_DEVICE, memory);
    }
    return status;
}

sg_status_t conditions_take_locked(slot_t *slot, sg_event_id_t id,
                                   sg_error_t *error)
{
    sg_job_t *job = slot->job;
    const replica_t *replica = slot->replica;
    for (uint32_t i = 0; i < job->n_steps; i++) {
        const step_t *step = &job->steps[i];
        for (uint32_t k = 0; k < step->n_links && !step->rests; k++) {
            product_t *product = step->links[k].product;
            if (!product || product->schema || product->producer == step) {
                continue;
            }
            if (!product->epoch || !holds(product->epoch, id)) {
                SG_TRY(provide(slot, product, id, error));
            }
            replace(job, &slot->epochs[product->index], product->epoch);
            const uint32_t space = step_device(step, replica)->space;
            SG_TRY(blame_copy(
                product, upload(slot, product->epoch, space, error), error));
        }
    }
    return SG_OK;
}

sg_status_t conditions_take(slot_t *slot, sg_event_id_t id, sg_error_t *error)
{
    pthread_mutex_lock(&slot->job->claim_lock);
    const sg_status_t status = conditions_take_locked(slot, id, error);
    pthread_mutex_unlock(&slot->job->claim_lock);
    SG_TRY_AT(status, "%s: ", sg_event_name(id).text);
    return SG_OK;
}

bool conditions_hold(const slot_t *slot, sg_event_id_t id)
{
    for (uint32_t i = 0; i < slot->job->n_products; i++) {
        if (slot->epochs[i] && !holds(slot->epochs[i], id)) {
            return false;
        }
    }
    return true;
}
