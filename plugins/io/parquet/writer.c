/* Writes any collections as Parquet: one flat table each, for all events. */
#include "library.h"

#include <sagitta/plugin.h>
#include <sagitta/text/buffer.h>

typedef struct {
    sg_texts_t collections;
} settings_t;

static const sg_param_t params[] = {
    SG_COLLECTIONS(settings_t, collections, SG_REQUIRED,
                   "each becomes COLLECTION.parquet; they wait in memory"),
};

/* The columns before a collection's own. `run` is left out if all are 0. */
enum { RUN, EVENT, N_LABELS };

typedef struct {
    const char *name;
    uint32_t n_columns;
    parquet_column_t *columns;
    sg_buffer_t *values; /* by column */
} pile_t;

typedef struct {
    const sg_host_t *host;
    bool has_runs;
    uint32_t n_piles;
    pile_t piles[];
} writer_t;

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    writer_t *const writer = *self =
        calloc(1, sizeof *writer + setup->n_ports * sizeof(pile_t));
    if (!writer) {
        return SG_NO_MEMORY(error);
    }
    writer->host = setup->host;
    writer->n_piles = setup->n_ports;
    return SG_OK;
}

static void destroy(void *self)
{
    writer_t *const writer = self;
    for (pile_t *pile = writer->piles; pile < writer->piles + writer->n_piles;
         pile++) {
        for (uint32_t i = 0; i < pile->n_columns; i++) {
            free(pile->values[i].data);
        }
        free(pile->columns);
        free(pile->values);
    }
    free(writer);
}

/* An index is written with a sign, so that none is -1 as in CSV. */
static parquet_column_t column_of(const sg_field_t *field)
{
    return field->type == SG_FIELD_INDEX
               ? (parquet_column_t){field->name, "", .type = SG_FIELD_I32}
           : field->type == SG_FIELD_LIST
               ? (parquet_column_t){field->name, "", .type = SG_FIELD_U32}
               : (parquet_column_t){field->name, field->unit,
                                    .type = field->type};
}

static sg_status_t open_pile(pile_t *pile, const sg_table_t *table,
                             sg_error_t *error)
{
    const sg_schema_t *schema = table->schema;
    pile->name = table->name;
    pile->columns = calloc(N_LABELS + schema->n_fields, sizeof *pile->columns);
    pile->values = calloc(N_LABELS + schema->n_fields, sizeof *pile->values);
    if (!pile->columns || !pile->values) {
        return SG_NO_MEMORY(error);
    }
    pile->columns[RUN] = (parquet_column_t){"run", "", .type = SG_FIELD_U64};
    pile->columns[EVENT] =
        (parquet_column_t){"event", "", .type = SG_FIELD_U64};
    pile->n_columns = N_LABELS;
    for (uint32_t i = 1;
         i < schema->n_fields && !sg_field_is_block(sg_field(schema, i)->type);
         i++) {
        const sg_field_t *field = sg_field(schema, i);
        if (!strcmp(field->name, "event") || !strcmp(field->name, "run")) {
            return SG_FAIL(
                error, SG_ERROR_WORKFLOW,
                "'%s' has a column '%s', which is the name of one that "
                "the file adds",
                table->name, field->name);
        }
        pile->columns[pile->n_columns++] = column_of(field);
    }
    return SG_OK;
}

static sg_status_t add_rows(pile_t *pile, const sg_table_t *table,
                            sg_event_id_t id, sg_error_t *error)
{
    const uint32_t *const offsets = table->data[0];
    const bool has_rows = sg_field(table->schema, 0)->type == SG_FIELD_ROWS;
    const size_t first = has_rows ? offsets[0] : 0;
    const size_t count = has_rows ? offsets[1] - first : 1;
    for (size_t row = 0; row < count; row++) {
        SG_TRY(
            sg_buffer_add(&pile->values[RUN], &id.run, sizeof id.run, error));
        SG_TRY(sg_buffer_add(&pile->values[EVENT], &id.event, sizeof id.event,
                             error));
    }
    for (uint32_t i = N_LABELS; count && i < pile->n_columns; i++) {
        const size_t width = sg_field_width(pile->columns[i].type);
        const char *const values = table->data[i - N_LABELS + 1];
        SG_TRY(sg_buffer_add(&pile->values[i], values + first * width,
                             count * width, error));
    }
    return SG_OK;
}

static sg_status_t write_event(void *self, sg_batch_t *batch, sg_error_t *error)
{
    writer_t *const writer = self;
    writer->has_runs |= batch->events[0].run != 0;
    for (uint32_t i = 0; i < writer->n_piles; i++) {
        pile_t *const pile = &writer->piles[i];
        SG_TRY(pile->name ? SG_OK : open_pile(pile, batch->tables[i], error));
        SG_TRY(add_rows(pile, batch->tables[i], batch->events[0], error));
    }
    return SG_OK;
}

static sg_status_t finish(void *self, sg_error_t *error)
{
    writer_t *const writer = self;
    const uint32_t first = writer->has_runs ? RUN : EVENT;
    for (pile_t *pile = writer->piles;
         pile < writer->piles + writer->n_piles && pile->name; pile++) {
        for (uint32_t i = 0; i < pile->n_columns; i++) {
            pile->columns[i].values = pile->values[i].data;
            pile->columns[i].count =
                SG_BUFFER_COUNT(pile->values[EVENT], uint64_t);
        }
        char name[256];
        (void)snprintf(name, sizeof name, "%s.parquet", pile->name);
        SG_TRY(parquet_write(writer->host, name, pile->columns + first,
                             pile->n_columns - first, error));
    }
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_SINK, .name = "parquet_writer",
          .help = "Writes each collection as one Parquet table for all events.",
          SG_VTABLE(.create = create, .finish = finish, .destroy = destroy,
                    .write = write_event),
          SG_PARAMS(settings_t, params));
