/* The memory that a source fills. Large blocks that only a device needs are
 * read into pinned memory, and go to the device from there. */
#include "job/run/slot.h"

#include "base/crc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Of one block, as a source gives it. */
#define MAX_EVENT_ROWS (1u << 28)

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

static void unpin(const slot_t *slot, staged_t *block)
{
    if (block->pinned) {
        slot_book(slot, HOST, block->pinned_bytes, 0);
        slot_release(slot, HOST, block->pinned);
        block->pinned = NULL;
        block->pinned_bytes = 0;
    }
}

/* Lays an empty block's columns out in pinned memory, if that pays and there is
 * any. */
static bool pin_block(const slot_t *slot, const product_t *product,
                      staged_t *fields, uint32_t block, uint32_t rows)
{
    const uint32_t end = end_of(product, block);
    staged_t *const own = &fields[block];
    uint64_t bytes = 0;
    for (uint32_t i = block; i < end; i++) {
        bytes += aligned(rows * width_of(product, i));
    }
    if (fields[end - 1].rows || bytes < DIRECT_BYTES ||
        !program_only_uploads(slot->replica, product)) {
        return false;
    }
    if (bytes > own->pinned_bytes) {
        sg_error_t ignored;
        unpin(slot, own);
        if (slot_allocate(slot, HOST, bytes + bytes / 8, &own->pinned,
                          &ignored) != SG_OK) {
            return false;
        }
        own->pinned_bytes = bytes + bytes / 8;
        slot_book(slot, HOST, 0, own->pinned_bytes);
    }
    char *at = own->pinned;
    for (uint32_t i = block + 1; i < end; i++) {
        free(fields[i].room ? fields[i].data : NULL);
        fields[i] = (staged_t){.data = at};
        at += aligned(rows * width_of(product, i));
    }
    return true;
}

static sg_status_t grow(staged_t *field, uint32_t rows, size_t width,
                        sg_error_t *error)
{
    const uint32_t room = rows + rows / 4 + 1;
    void *data = realloc(field->room ? field->data : NULL, room * width);
    SG_GOT(data);
    if (!field->room && field->data && field->rows) {
        memcpy(data, field->data, field->rows * width);
    }
    *field = (staged_t){.data = data, .rows = field->rows, .room = room};
    return SG_OK;
}

static sg_status_t resize_block(const slot_t *slot, const product_t *product,
                                staged_t *fields, uint32_t block, uint32_t rows,
                                bool clears, sg_error_t *error)
{
    const bool is_pinned = pin_block(slot, product, fields, block, rows);
    for (uint32_t i = block, end = end_of(product, block); i < end; i++) {
        const size_t width = width_of(product, i);
        staged_t *field = &fields[i];
        if (width && (rows > field->rows || !field->data)) {
            if (!field->data || (!is_pinned && rows > field->room)) {
                SG_TRY(grow(field, rows, width, error));
            }
            if (clears) {
                memset((char *)field->data + field->rows * width, 0,
                       (rows - field->rows) * width);
            }
        }
        field->rows = rows;
        field->appended = field->sum = 0;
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
    const sg_status_t status =
        resize_block(call->slot, product, call->event->staged[product->index],
                     field, (uint32_t)rows, clears, error);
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

sg_status_t staging_clear(const slot_t *slot, const product_t *product,
                          staged_t *fields, sg_error_t *error)
{
    for (uint32_t i = 0; i < product->schema->n_fields; i++) {
        const uint32_t type = product->schema->fields[i].type;
        const bool is_clear =
            type == SG_FIELD_ROWS && fields[i].is_cleared && !fields[i].rows;
        if (sg_field_is_block(type) && !is_clear) {
            SG_TRY(resize_block(slot, product, fields, i, 0, true, error));
            SG_TRY(resize_block(slot, product, fields, i,
                                type == SG_FIELD_EVENTS, true, error));
            fields[i].is_cleared = true;
        }
    }
    return SG_OK;
}

void staging_free(const slot_t *slot, const product_t *product,
                  staged_t *fields)
{
    for (uint32_t i = 0; i < product->schema->n_fields; i++) {
        free(fields[i].room ? fields[i].data : NULL);
        unpin(slot, &fields[i]);
    }
}

/* Ordinary stores would first read what they overwrite. */
static void copy_past_cache(char *to, const char *from, size_t bytes)
{
    size_t at = 0;
#ifdef __SSE2__
    for (;
         (uintptr_t)to % sizeof(__m128i) == 0 && at + sizeof(__m128i) <= bytes;
         at += sizeof(__m128i)) {
        _mm_stream_si128((void *)(to + at),
                         _mm_loadu_si128((const void *)(from + at)));
    }
    _mm_sfence();
#endif
    memcpy(to + at, from + at, bytes - at);
}

sg_status_t staging_append(sg_batch_t *batch, uint32_t port, uint32_t field,
                           const void *data, uint64_t bytes, sg_error_t *error)
{
    const call_t *call = (call_t *)batch;
    if (step_kind(call->step) != SG_KIND_SOURCE || port >= batch->n_ports) {
        return SG_FAIL(error, SG_ERROR_MODULE,
                       "append is for the outputs of a source");
    }
    if (!batch->tables[port] || !bytes) {
        return SG_OK;
    }
    const product_t *product = call->step->links[port].product;
    staged_t *const fields = call->event->staged[product->index];
    if (field >= product->schema->n_fields ||
        bytes > fields[field].rows * width_of(product, field) -
                    fields[field].appended) {
        return SG_FAIL(error, SG_ERROR_MODULE,
                       "'%s': append goes past the end of field %u",
                       product->name, field);
    }
    staged_t *const column = &fields[field];
    char *const to = (char *)column->data + column->appended;
    if (column->room) {
        memcpy(to, data, bytes);
    } else {
        copy_past_cache(to, data, bytes);
    }
    column->sum =
        call->step->job->output ? sg_crc(column->sum, data, bytes) : 0;
    column->appended += bytes;
    return SG_OK;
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
            if (bytes > sizeof joined && field->appended == bytes) {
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
