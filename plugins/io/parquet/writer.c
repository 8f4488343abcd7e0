/* Writes any collections as Parquet: one flat table each, for all events. */
#include "library.h"

#include "events/pile.h"

#include <sagitta/plugin.h>
#include <sagitta/text/buffer.h>

typedef struct {
    sg_texts_t collections;
} settings_t;

static const sg_param_t params[] = {
    SG_COLLECTIONS(settings_t, collections, SG_REQUIRED,
                   "each becomes COLLECTION.parquet; they wait in memory"),
};

typedef struct {
    const sg_host_t *host;
    bool has_runs;
    uint32_t n_piles;
    sg_pile_t piles[];
} writer_t;

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    writer_t *const writer = *self =
        calloc(1, sizeof *writer + setup->n_ports * sizeof(sg_pile_t));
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
    for (uint32_t i = 0; i < writer->n_piles; i++) {
        sg_pile_free(&writer->piles[i]);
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

static sg_status_t write_event(void *self, sg_batch_t *batch, sg_error_t *error)
{
    writer_t *const writer = self;
    writer->has_runs |= batch->events[0].run != 0;
    for (uint32_t i = 0; i < writer->n_piles; i++) {
        sg_pile_t *const pile = &writer->piles[i];
        const sg_table_t *table = batch->tables[i];
        SG_TRY(pile->name
                   ? SG_OK
                   : sg_pile_open(pile, table->name, table->schema, 0, error));
        SG_TRY(sg_pile_add(pile, table, batch->events[0], error));
    }
    return SG_OK;
}

/* `run` is left out if all are 0. */
static sg_status_t write_pile(const writer_t *writer, const sg_pile_t *pile,
                              sg_error_t *error)
{
    const uint32_t first = writer->has_runs ? PILE_RUN : PILE_EVENT;
    parquet_column_t *columns = calloc(pile->n_columns, sizeof *columns);
    SG_GOT(columns);
    for (uint32_t i = 0; i < pile->n_columns; i++) {
        columns[i] = column_of(sg_pile_field(pile, i));
        columns[i].values = pile->values[i].data;
        columns[i].count = pile->n_rows;
    }
    char name[256];
    (void)snprintf(name, sizeof name, "%s.parquet", pile->name);
    const sg_status_t status = parquet_write(
        writer->host, name, columns + first, pile->n_columns - first, error);
    free(columns);
    return status;
}

static sg_status_t finish(void *self, sg_error_t *error)
{
    const writer_t *const writer = self;
    for (uint32_t i = 0; i < writer->n_piles && writer->piles[i].name; i++) {
        SG_TRY(write_pile(writer, &writer->piles[i], error));
    }
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_SINK, .name = "parquet_writer",
          .help = "Writes each collection as one Parquet table for all events.",
          SG_VTABLE(.create = create, .finish = finish, .destroy = destroy,
                    .write = write_event),
          SG_PARAMS(settings_t, params));
