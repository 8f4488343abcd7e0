#include "pile.h"

static sg_status_t lay_out(pile_t *pile, const sg_batch_t *batch,
                           sg_error_t *error)
{
    if (!pile->collections) {
        pile->n_collections = 0;
        pile->collections = calloc(batch->n_ports + 1, sizeof(collection_t));
    }
    while (pile->collections && pile->n_collections < batch->n_ports) {
        const sg_table_t *table = batch->tables[pile->n_collections];
        sg_buffer_t *fields = calloc(table->schema->n_fields, sizeof *fields);
        SG_GOT(fields);
        pile->collections[pile->n_collections++] =
            (collection_t){table->name, table->schema, fields};
    }
    return pile->collections ? SG_OK : SG_NO_MEMORY(error);
}

static void append(sg_buffer_t *to, const void *data, size_t bytes)
{
    if (bytes) {
        memcpy(to->data + to->bytes, data, bytes);
        to->bytes += bytes;
    }
}

static size_t column_bytes(const sg_table_t *table, uint32_t field)
{
    return (size_t)table->capacity[field] *
           sg_field_width(sg_field(table->schema, field)->type);
}

static sg_status_t make_room(sg_buffer_t *fields, const sg_table_t *table,
                             bool alone, sg_error_t *error)
{
    for (uint32_t i = 0; i < table->schema->n_fields; i++) {
        if (sg_field(table->schema, i)->type == SG_FIELD_ROWS) {
            SG_TRY(sg_buffer_reserve(&fields[i], 2 * sizeof(uint64_t), error));
        } else if (!alone) {
            SG_TRY(
                sg_buffer_reserve(&fields[i], column_bytes(table, i), error));
        }
    }
    return SG_OK;
}

static void add_table(sg_buffer_t *fields, const sg_table_t *table, bool alone)
{
    for (uint32_t i = 0; i < table->schema->n_fields; i++) {
        sg_buffer_t *const field = &fields[i];
        if (sg_field(table->schema, i)->type == SG_FIELD_ROWS) {
            uint64_t end = 0;
            append(field, &end, field->bytes ? 0 : sizeof end);
            memcpy(&end, field->data + field->bytes - sizeof end, sizeof end);
            end += table->capacity[i];
            append(field, &end, sizeof end);
        } else if (alone) {
            *field = (sg_buffer_t){table->data[i], column_bytes(table, i), 0};
        } else {
            append(field, table->data[i], column_bytes(table, i));
        }
    }
}

sg_status_t pile_add(pile_t *pile, const sg_batch_t *batch, bool alone,
                     sg_error_t *error)
{
    SG_TRY(lay_out(pile, batch, error));
    SG_TRY(sg_buffer_reserve(&pile->runs, sizeof(uint64_t), error));
    SG_TRY(sg_buffer_reserve(&pile->events, sizeof(uint64_t), error));
    for (uint32_t i = 0; i < pile->n_collections; i++) {
        SG_TRY(make_room(pile->collections[i].fields, batch->tables[i], alone,
                         error));
    }
    append(&pile->runs, &batch->events->run, sizeof(uint64_t));
    append(&pile->events, &batch->events->event, sizeof(uint64_t));
    for (uint32_t i = 0; i < pile->n_collections; i++) {
        add_table(pile->collections[i].fields, batch->tables[i], alone);
    }
    return SG_OK;
}

void pile_clear(pile_t *pile)
{
    pile->runs.bytes = pile->events.bytes = 0;
    for (uint32_t i = 0; i < pile->n_collections; i++) {
        for (uint32_t k = 0; k < pile->collections[i].schema->n_fields; k++) {
            pile->collections[i].fields[k].bytes = 0;
        }
    }
}

void pile_free(pile_t *pile)
{
    for (uint32_t i = 0; i < pile->n_collections; i++) {
        sg_buffer_t *const fields = pile->collections[i].fields;
        for (uint32_t k = 0; k < pile->collections[i].schema->n_fields; k++) {
            free(fields[k].capacity ? fields[k].data : NULL);
        }
        free(fields);
    }
    free(pile->collections);
    free(pile->runs.data);
    free(pile->events.data);
}
