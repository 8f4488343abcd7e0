/* Sends a large event to the device while it is read. It passes through a small
 * piece of pinned memory, which stays in the cache, and waits on the device for
 * its batch. Whole events in pinned memory would take long to pin, and each
 * would cross the host's memory bus twice more. */
#ifndef SG_JOB_RELAY_H
#define SG_JOB_RELAY_H

#include "job/run/slot.h"

/* Below this size of an event's collection, joining a batch's events on the
 * host costs less than sending each. */
enum { RELAYED_BYTES = 1 << 20 };

/* Whether the slot's large events of this collection are sent ahead. */
bool relay_takes(const slot_t *slot, const product_t *product);
/* Has `fn` write a column's rows, and sends them. It leaves `landed` NULL, and
 * does not call `fn`, if there is no memory for that. */
sg_status_t relay_send(slot_t *slot, event_t *event, staged_t *column,
                       uint32_t width, sg_pour_fn *fn, void *data,
                       sg_error_t *error);
/* Waits until all that was sent of the event is there. */
sg_status_t relay_finish(slot_t *slot, event_t *event, sg_error_t *error);
/* Uploads a column of the batch. Events that have landed are moved within the
 * device, and those between them come from where the host has joined them. */
sg_status_t relay_join(const slot_t *slot, const product_t *product,
                       uint32_t field, sg_error_t *error);
/* Forgets what has landed for the slot. */
void relay_clear(slot_t *slot);
/* Also frees what the replica's slots share, so all must have stopped. */
void relay_free(slot_t *slot);

#endif
