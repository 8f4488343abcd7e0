/* Checks a program's columns, and points the slot's events at them. */
#include "embed/embed.h"

#include <inttypes.h>
#include <sagitta/text/units.h>
#include <string.h>

#define WRONG(...) SG_FAIL(error, SG_ERROR_USAGE, __VA_ARGS__)

static sg_column_t column_at(const sg_feed_t *feed, uint64_t index)
{
    sg_column_t column;
    sg_copy_sized(&column, sizeof column,
                  sg_table_row(feed->columns, (uint32_t)index),
                  feed->columns->size);
    column.memory_space = column.memory_space ? column.memory_space : "host";
    return column;
}

/* Its name is NULL if the feed lacks it. */
static sg_column_t find_column(const sg_feed_t *feed, const product_t *product,
                               uint32_t field)
{
    for (uint64_t i = 0; i < feed->n_columns; i++) {
        const sg_column_t column = column_at(feed, i);
        if (strcmp(column.collection, product->name) == 0 &&
            strcmp(column.name, product->schema->fields[field].name) == 0) {
            return column;
        }
    }
    return (sg_column_t){0};
}

static sg_status_t check_column(const slot_t *slot, const sg_column_t *column,
                                sg_error_t *error)
{
    const link_t *link =
        column->collection && column->name
            ? step_link(slot->job->inputs_step, column->collection, true)
            : NULL;
    if (!link || (column->count && !column->data)) {
        return WRONG(
            "each column needs its size, a name, data, and a collection among "
            "the job's inputs");
    }
    const device_t *device =
        &slot->replica->devices[slot->replica->main_device];
    if (strcmp(column->memory_space, "host") != 0 &&
        (column->type == SG_FIELD_ROWS ||
         strcmp(column->memory_space, device->info.memory_space) != 0)) {
        return WRONG("%s.%s: found memory of %s, expected that of %s",
                     column->collection, column->name, column->memory_space,
                     column->type == SG_FIELD_ROWS ? "host"
                                                   : device->info.memory_space);
    }
    sg_guess_t guess = {.word = column->name};
    for (uint32_t i = 0; i < link->port.schema->n_fields; i++) {
        const sg_field_t *field = &link->port.schema->fields[i];
        if (sg_guess_offer(&guess, field->name)) {
            const char *found = field_type_name(column->type);
            return field->type == column->type
                       ? SG_OK
                       : WRONG("%s.%s: found %s, expected %s",
                               column->collection, column->name,
                               found ? found : "an unknown type",
                               field_type_name(field->type));
        }
    }
    return SG_UNKNOWN(&guess, error, SG_ERROR_USAGE, "'%s' has no column '%s'",
                      column->collection, column->name);
}

static bool is_needed(const sg_job_t *job, const product_t *product,
                      uint32_t field)
{
    for (const step_t *step = job->steps; step < job->steps + job->n_steps;
         step++) {
        for (uint32_t i = 0; !step->is_program && i < step->n_links; i++) {
            const link_t *link = &step->links[i];
            for (uint32_t k = 0;
                 link->product == product && k < link->port.schema->n_fields;
                 k++) {
                if (link->field_of[k] == field &&
                    *link->port.schema->fields[k].unit != '?') {
                    return true;
                }
            }
        }
    }
    return false;
}

static bool in_block(const product_t *product, uint32_t field, uint32_t block)
{
    return field < product->schema->n_fields &&
           product->block_of[field] == block;
}

/* The rows of a block, on which its columns must agree. */
static sg_status_t count_rows(const slot_t *slot, const sg_feed_t *feed,
                              const product_t *product, uint32_t block,
                              uint64_t *rows, sg_error_t *error)
{
    bool known = product->schema->fields[block].type == SG_FIELD_EVENTS;
    *rows = known ? feed->n_events : 0;
    for (uint32_t i = block + 1; in_block(product, i, block); i++) {
        const sg_column_t column = find_column(feed, product, i);
        const char *name = product->schema->fields[i].name;
        if (!column.name && is_needed(slot->job, product, i)) {
            return WRONG("%s.%s is needed, but is not fed", product->name,
                         name);
        }
        if (column.name &&
            ((known && column.count != *rows) || column.count > MAX_ROWS)) {
            return WRONG("%s.%s: found %" PRIu64 " values, expected %" PRIu64,
                         product->name, name, column.count,
                         known ? *rows : MAX_ROWS);
        }
        *rows = column.name ? column.count : *rows;
        known = known || column.name;
    }
    return SG_OK;
}

static sg_status_t check_offsets(const sg_column_t *offsets, uint32_t n_events,
                                 uint64_t rows, sg_error_t *error)
{
    const uint32_t *values = offsets->data;
    bool sound = offsets->name ? offsets->count == n_events + 1u &&
                                     values[0] == 0 && values[n_events] == rows
                               : n_events == 1 || rows == 0;
    for (uint32_t e = 0; sound && offsets->name && e < n_events; e++) {
        sound = values[e] <= values[e + 1];
    }
    return sound ? SG_OK
                 : WRONG("expected %u offsets that rise from 0 to %" PRIu64,
                         n_events + 1, rows);
}

static sg_status_t stage_block(slot_t *slot, const sg_feed_t *feed,
                               const product_t *product, uint32_t block,
                               sg_error_t *error)
{
    const sg_field_t *fields = product->schema->fields;
    const bool scalars = fields[block].type == SG_FIELD_EVENTS;
    const sg_column_t given = find_column(feed, product, block);
    const uint32_t *offsets = scalars ? NULL : given.data;
    uint64_t rows;
    SG_TRY(count_rows(slot, feed, product, block, &rows, error));
    if (!scalars) {
        SG_TRY_AT(check_offsets(&given, feed->n_events, rows, error),
                  "%s.%s: ", product->name, fields[block].name);
    }
    for (uint32_t i = block; in_block(product, i, block); i++) {
        const sg_column_t column = find_column(feed, product, i);
        const size_t width = sg_field_width(fields[i].type);
        for (uint32_t e = 0; e < feed->n_events; e++) {
            const uint32_t first = offsets ? offsets[e] : scalars ? e : 0;
            const uint32_t end = offsets   ? offsets[e + 1]
                                 : scalars ? e + 1
                                           : (uint32_t)rows;
            slot->claimed[e].staged[product->index][i] = (staged_t){
                .data =
                    column.data ? (char *)column.data + first * width : NULL,
                .rows = end - first,
                .on_device =
                    column.data && strcmp(column.memory_space, "host") != 0};
        }
    }
    return SG_OK;
}

static sg_status_t stage_events(slot_t *slot, const sg_feed_t *feed,
                                sg_error_t *error)
{
    for (uint32_t e = 0; e < feed->n_events; e++) {
        event_t *event = &slot->claimed[e];
        event->id = feed->events ? feed->events[e] : (sg_event_id_t){0, e};
        if (!event->staged) {
            SG_TRY(event_create(slot, event, error));
        }
        SG_TRY(e ? SG_OK : conditions_take(slot, event->id, error));
        if (!conditions_hold(slot, event->id)) {
            return WRONG("%s has other conditions; feed it in another batch",
                         sg_event_name(event->id).text);
        }
    }
    slot->n_claimed = feed->n_events;
    return SG_OK;
}

sg_status_t feed_stage(slot_t *slot, const sg_feed_t *feed, sg_error_t *error)
{
    for (uint64_t i = 0; i < feed->n_columns; i++) {
        const sg_column_t column = column_at(feed, i);
        SG_TRY(check_column(slot, &column, error));
    }
    SG_TRY(stage_events(slot, feed, error));
    const step_t *source = slot->job->inputs_step;
    for (uint32_t i = 0; i < source->n_links; i++) {
        const product_t *product = source->links[i].product;
        for (uint32_t k = 0; k < product->schema->n_fields; k++) {
            if (product->block_of[k] == k) {
                SG_TRY(stage_block(slot, feed, product, k, error));
            }
        }
    }
    return SG_OK;
}

sg_status_t sg_unit_factor(const char *found, const char *wanted,
                           double *factor, sg_error_t *error)
{
    sg_scale_t scale;
    SG_TRY(sg_unit_scale(found, strlen(found), wanted, &scale, error));
    *factor = sg_scaled(1, scale);
    return SG_OK;
}
