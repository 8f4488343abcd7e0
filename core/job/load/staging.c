/* The memory that a source fills. Large events that only a device needs are
 * read into the slot's pinned store, and go to the device from there. */
#include "job/run/slot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Of one block, as a source gives it. */
#define MAX_EVENT_ROWS (1u << 28)

static bool borrow(store_t *store, staged_t *field, uint64_t bytes)
{
    const uint64_t at = atomic_fetch_add(&store->used, aligned(bytes));
    if (at + bytes > store->bytes) {
        return false;
    }
    free(field->room ? field->data : NULL);
    *field = (staged_t){.data = store->base + at};
    return true;
}

static sg_status_t grow(staged_t *field, uint32_t rows, size_t width,
                        sg_error_t *error)
{
    const uint32_t room = rows + rows / 4 + 1;
    void *data = realloc(field->room ? field->data : NULL, room * width);
    SG_GOT(data);
    if (!field->room && field->data) {
        memcpy(data, field->data, field->rows * width);
    }
    *field = (staged_t){.data = data, .rows = field->rows, .room = room};
    return SG_OK;
}

/* Only a column's first size is taken from the `store`, if there is one. */
static sg_status_t resize_block(const product_t *product, staged_t *fields,
                                uint32_t block, uint32_t rows, store_t *store,
                                bool clears, sg_error_t *error)
{
    for (uint32_t i = block;
         i < product->schema->n_fields && product->block_of[i] == block; i++) {
        const size_t width = sg_field_width(product->schema->fields[i].type);
        staged_t *field = &fields[i];
        if (width && (rows > field->rows || !field->data)) {
            const bool is_borrowed = store && rows && !field->rows &&
                                     borrow(store, field, rows * width);
            if (!is_borrowed && (rows > field->room || !field->data)) {
                SG_TRY(grow(field, rows, width, error));
            }
            if (clears) {
                memset((char *)field->data + field->rows * width, 0,
                       (rows - field->rows) * width);
            }
        }
        field->rows = rows;
    }
    return SG_OK;
}

static sg_status_t resize(sg_batch_t *batch, uint32_t port, const char *block,
                          uint64_t rows, bool clears, sg_error_t *error)
{
    call_t *call = (call_t *)batch;
    if (step_kind(call->step) != SG_KIND_SOURCE || port >= batch->n_ports) {
        return SG_FAIL(error, SG_ERROR_MODULE,
                       "resize is for the outputs of a source");
    }
    if (!batch->tables[port]) {
        return SG_OK;
    }
    const product_t *product = call->step->links[port].product;
    const uint32_t field = product_block(product, block);
    if (field == SG_NONE) {
        return SG_FAIL(error, SG_ERROR_MODULE, "'%s' has no ROWS block '%s'",
                       product->name, block);
    }
    if (rows > MAX_EVENT_ROWS) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "'%s': found %" PRIu64
                       " rows, over the limit of %u in an event",
                       product->name, rows, MAX_EVENT_ROWS);
    }
    store_t *const store = call->slot->shapes[product->index].is_direct
                               ? &call->slot->store
                               : NULL;
    const sg_status_t status =
        resize_block(product, call->event->staged[product->index], field,
                     (uint32_t)rows, store, clears, error);
    call_bind_staged(call, port);
    return status;
}

sg_status_t staging_resize(sg_batch_t *batch, uint32_t port, const char *block,
                           uint64_t rows, sg_error_t *error)
{
    return resize(batch, port, block, rows, true, error);
}

sg_status_t staging_resize_raw(sg_batch_t *batch, uint32_t port,
                               const char *block, uint64_t rows,
                               sg_error_t *error)
{
    return resize(batch, port, block, rows, false, error);
}

sg_status_t staging_clear(const product_t *product, staged_t *fields,
                          sg_error_t *error)
{
    for (uint32_t i = 0; i < product->schema->n_fields; i++) {
        const uint32_t type = product->schema->fields[i].type;
        const bool is_clear =
            type == SG_FIELD_ROWS && fields[i].is_cleared && !fields[i].rows;
        if (sg_field_is_block(type) && !is_clear) {
            SG_TRY(resize_block(product, fields, i, 0, NULL, true, error));
            SG_TRY(resize_block(product, fields, i, type == SG_FIELD_EVENTS,
                                NULL, true, error));
            fields[i].is_cleared = true;
        }
    }
    return SG_OK;
}
