/* The memory that a source fills. */
#include "job/load/relay.h"

#include "base/crc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* Of one block, as a source gives it. */
#define MAX_EVENT_ROWS (1u << 28)

enum {
    SHORT_BYTES = 4096,   /* a longer column is checksummed on its own */
    PIECE_BYTES = 1 << 17 /* what a core's cache holds with ease */
};

static size_t width_of(const product_t *product, uint32_t field)
{
    return sg_field_width(product->schema->fields[field].type);
}

static uint32_t end_of(const product_t *product, uint32_t block)
{
    uint32_t end = block;
    while (end < product->schema->n_fields && product->block_of[end] == block) {
        end++;
    }
    return end;
}

static sg_status_t resize_block(const product_t *product, staged_t *fields,
                                uint32_t block, uint32_t rows, bool clears,
                                sg_error_t *error)
{
    for (uint32_t i = block, end = end_of(product, block); i < end; i++) {
        const size_t width = width_of(product, i);
        staged_t *field = &fields[i];
        if (width && (rows > field->room || !field->data)) {
            const uint32_t room = rows + rows / 4 + 1;
            void *data =
                realloc(field->room ? field->data : NULL, room * width);
            SG_GOT(data);
            field->data = data;
            field->room = room;
        }
        if (width && rows > field->rows && clears) {
            memset((char *)field->data + field->rows * width, 0,
                   (rows - field->rows) * width);
        }
        field->rows = rows;
        field->landed = NULL;
        field->has_sum = field->is_poured = false;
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
    staged_t *const fields = call->event->staged[product->index];
    if (fields[field].is_poured) {
        return SG_FAIL(error, SG_ERROR_MODULE,
                       "'%s': found resize of '%s' after pour, expected it "
                       "before",
                       product->name, block);
    }
    const sg_status_t status =
        resize_block(product, fields, field, (uint32_t)rows, clears, error);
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
        const bool is_clear = type == SG_FIELD_ROWS && fields[i].is_cleared &&
                              !fields[i].rows && !fields[i].is_poured;
        if (sg_field_is_block(type) && !is_clear) {
            SG_TRY(resize_block(product, fields, i, 0, true, error));
            SG_TRY(resize_block(product, fields, i, type == SG_FIELD_EVENTS,
                                true, error));
            fields[i].is_cleared = true;
        }
    }
    return SG_OK;
}

void staging_free(const product_t *product, staged_t *fields)
{
    for (uint32_t i = 0; i < product->schema->n_fields; i++) {
        free(fields[i].room ? fields[i].data : NULL);
    }
}

static bool goes_ahead(const slot_t *slot, const product_t *product,
                       const staged_t *fields)
{
    if (!relay_takes(slot, product)) {
        return false;
    }
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < product->schema->n_fields; i++) {
        bytes += fields[i].rows * width_of(product, i);
    }
    return bytes >= RELAYED_BYTES;
}

typedef struct {
    sg_pour_fn *fn;
    void *data;
    staged_t *column;
    uint32_t width;
} pouring_t;

static sg_status_t pour_in_pieces(void *data, void *to, uint32_t first,
                                  uint32_t count, sg_error_t *error)
{
    const pouring_t *const pouring = data;
    staged_t *const column = pouring->column;
    const uint32_t most = PIECE_BYTES / pouring->width;
    for (uint32_t done = 0; done < count; done += most) {
        const uint32_t rows = count - done < most ? count - done : most;
        char *const piece = (char *)to + (size_t)done * pouring->width;
        SG_TRY(pouring->fn(pouring->data, piece, first + done, rows, error));
        if (column->has_sum) {
            column->sum =
                sg_crc(column->sum, piece, (size_t)rows * pouring->width);
        }
    }
    return SG_OK;
}

sg_status_t staging_pour(sg_batch_t *batch, uint32_t port, uint32_t field,
                         sg_pour_fn *fn, void *data, sg_error_t *error)
{
    const call_t *call = (call_t *)batch;
    if (step_kind(call->step) != SG_KIND_SOURCE || port >= batch->n_ports) {
        return SG_FAIL(error, SG_ERROR_MODULE,
                       "pour is for the outputs of a source");
    }
    if (!batch->tables[port]) {
        return SG_OK;
    }
    const product_t *product = call->step->links[port].product;
    if (field >= product->schema->n_fields || !width_of(product, field)) {
        return SG_FAIL(error, SG_ERROR_MODULE,
                       "'%s': found pour into field %u, expected a column",
                       product->name, field);
    }
    staged_t *const fields = call->event->staged[product->index];
    staged_t *const column = &fields[field];
    pouring_t pouring = {fn, data, column, (uint32_t)width_of(product, field)};
    const bool is_long = (uint64_t)column->rows * pouring.width > SHORT_BYTES;
    fields[product->block_of[field]].is_poured = true;
    column->has_sum = is_long && call->step->job->output;
    column->sum = 0;
    column->landed = NULL;
    if (is_long && goes_ahead(call->slot, product, fields)) {
        SG_TRY(relay_send(call->slot, call->event, column, pouring.width,
                          pour_in_pieces, &pouring, error));
    }
    return column->landed
               ? SG_OK
               : pour_in_pieces(&pouring, column->data, 0, column->rows, error);
}

static sg_status_t copy_rows(void *data, void *to, uint32_t first,
                             uint32_t count, SG_UNUSED sg_error_t *error)
{
    const pouring_t *const from = data;
    memcpy(to, (const char *)from->column->data + (size_t)first * from->width,
           (size_t)count * from->width);
    return SG_OK;
}

sg_status_t staging_send_rest(slot_t *slot, event_t *event, sg_error_t *error)
{
    for (uint32_t i = 0; i < slot->job->n_products; i++) {
        const product_t *const product = &slot->job->products[i];
        staged_t *const fields = event->staged[i];
        const bool goes = fields && goes_ahead(slot, product, fields);
        for (uint32_t k = 0; goes && k < product->schema->n_fields; k++) {
            pouring_t from = {.column = &fields[k],
                              .width = (uint32_t)width_of(product, k)};
            if (from.width && fields[k].rows && !fields[k].landed) {
                SG_TRY(relay_send(slot, event, &fields[k], from.width,
                                  copy_rows, &from, error));
            }
        }
    }
    return SG_OK;
}

/* Short columns are joined first: the ends of each go byte by byte. */
uint32_t staging_checksum(const sg_job_t *job, const event_t *event)
{
    char joined[SHORT_BYTES];
    size_t used = 0;
    uint32_t sum = 0;
    for (uint32_t i = 0; i < job->n_products; i++) {
        const sg_schema_t *schema = job->products[i].schema;
        for (uint32_t k = 0; event->staged[i] && k < schema->n_fields; k++) {
            const staged_t *field = &event->staged[i][k];
            const size_t bytes =
                (size_t)field->rows * sg_field_width(schema->fields[k].type);
            if (field->has_sum) {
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
