/* The memory that a source fills. Large events that only a device needs are
 * read into the slot's pinned store, and go to the device from there. */
#include "job/run/slot.h"

#include "base/crc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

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
        field->settled = field->sum = 0;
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

/* A short column costs more to combine with the others than to sum again. */
enum { LEAST_SETTLED = 1 << 16 };

void staging_settle(sg_batch_t *batch, uint32_t port, uint32_t field,
                    uint64_t bytes)
{
    const call_t *call = (call_t *)batch;
    if (!call->step->job->output || bytes < LEAST_SETTLED ||
        step_kind(call->step) != SG_KIND_SOURCE || port >= batch->n_ports ||
        !batch->tables[port]) {
        return;
    }
    const product_t *product = call->step->links[port].product;
    if (field >= product->schema->n_fields) {
        return;
    }
    staged_t *column = &call->event->staged[product->index][field];
    const uint64_t width = sg_field_width(product->schema->fields[field].type);
    if (bytes > column->settled && bytes <= column->rows * width) {
        column->sum =
            sg_crc(column->sum, (char *)column->data + column->settled,
                   bytes - column->settled);
        column->settled = bytes;
    }
}

/* Short columns are joined first: the ends of each go byte by byte. */
uint32_t staging_checksum(const sg_job_t *job, const event_t *event)
{
    char joined[4096];
    size_t used = 0;
    uint32_t sum = 0;
    for (uint32_t i = 0; i < job->n_products; i++) {
        const sg_schema_t *schema = job->products[i].schema;
        for (uint32_t k = 0; event->staged[i] && k < schema->n_fields; k++) {
            const staged_t *field = &event->staged[i][k];
            const size_t bytes =
                (size_t)field->rows * sg_field_width(schema->fields[k].type);
            if (field->settled && field->settled == bytes) {
                sum = (uint32_t)crc32_combine(sg_crc(sum, joined, used),
                                              field->sum, (z_off_t)bytes);
                used = 0;
            } else if (used + bytes > sizeof joined) {
                sum = sg_crc(sg_crc(sum, joined, used), field->data, bytes);
                used = 0;
            } else if (bytes) {
                memcpy(joined + used, field->data, bytes);
                used += bytes;
            }
        }
    }
    return sg_crc(sum, joined, used);
}
