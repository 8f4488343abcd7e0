/* Writes any collection as CSV: a file per block, of each event or of all. */
#include "one_file.h"

#include <sagitta/extensions.h>
#include <sagitta/plugin.h>
#include <sagitta/text/write.h>

typedef struct {
    sg_texts_t collections;
    bool all_blocks, gzip, one_file;
} settings_t;

static const sg_param_t params[] = {
    SG_COLLECTIONS(settings_t, collections, SG_REQUIRED,
                   "each becomes eventNNNNNNNNN-COLLECTION.csv"),
    SG_BOOL(settings_t, all_blocks, "false",
            "also write a collection's other blocks, as "
            "eventNNNNNNNNN-COLLECTION.BLOCK.csv"),
    SG_BOOL(settings_t, gzip, "false", "pack each file, as .csv.gz"),
    SG_BOOL(settings_t, one_file, "false",
            "write all events into COLLECTION.csv, with a column `event`"),
};

typedef struct {
    const sg_host_t *host;
    const settings_t *settings;
    sg_buffer_t files; /* one_file_t for each block to write, in either mode */
} writer_t;

#define EACH(file, writer)                                                     \
    for (one_file_t *file = SG_BUFFER_ITEMS((writer)->files, one_file_t);      \
         file && (char *)file < (writer)->files.data + (writer)->files.bytes;  \
         file++)

static sg_status_t add_file(writer_t *writer, const sg_parts_t *parts,
                            uint32_t port, uint32_t block, sg_error_t *error)
{
    const char *name;
    const sg_schema_t *schema = parts->input(writer->host, port, &name);
    SG_TRY(sg_buffer_reserve(&writer->files, sizeof(one_file_t), error));
    one_file_t *file = SG_BUFFER_ITEMS(writer->files, one_file_t) +
                       SG_BUFFER_COUNT(writer->files, one_file_t);
    writer->files.bytes += sizeof *file;
    *file = (one_file_t){.port = port,
                         .pile.block = block,
                         .has_runs = parts->has_runs(writer->host)};
    (void)snprintf(file->name, sizeof file->name, "%s%s%s.csv%s", name,
                   block ? "." : "", block ? sg_field(schema, block)->name : "",
                   writer->settings->gzip ? ".gz" : "");
    return writer->settings->one_file
               ? sg_pile_open(&file->pile, name, schema, block, error)
               : SG_OK;
}

static sg_status_t add_files(writer_t *writer, uint32_t port, sg_error_t *error)
{
    const sg_parts_t *parts = writer->host->extension(writer->host, SG_PARTS);
    const bool all_blocks = writer->settings->all_blocks;
    const char *name;
    const sg_schema_t *schema = parts->input(writer->host, port, &name);
    uint32_t end = 0;
    do {
        const uint32_t block = end;
        end = sg_block_end(schema, block);
        if (end > block + 1) {
            SG_TRY(add_file(writer, parts, port, block, error));
        } else if (!all_blocks) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "the first block of '%s' has no columns; set "
                           "all_blocks to write the others",
                           name);
        }
    } while (all_blocks && end < schema->n_fields);
    return SG_OK;
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    writer_t *writer = *self = calloc(1, sizeof *writer);
    SG_GOT(writer);
    writer->host = setup->host;
    writer->settings = setup->settings;
    for (uint32_t i = 0; i < setup->n_ports; i++) {
        SG_TRY(add_files(writer, i, error));
    }
    return SG_OK;
}

static void destroy(void *self)
{
    writer_t *writer = self;
    EACH (file, writer) {
        sg_pile_free(&file->pile);
        free(file->text.data);
    }
    free(writer->files.data);
    free(writer);
}

static sg_status_t write_alone(const one_file_t *file, const sg_batch_t *batch,
                               sg_error_t *error)
{
    const sg_table_t *table = batch->tables[file->port];
    const uint32_t block = file->pile.block;
    const uint32_t count = sg_block_end(table->schema, block) - block - 1;
    const sg_field_t *const head = sg_field(table->schema, block);
    const uint32_t *const offsets = table->data[block];
    const size_t first = head->type == SG_FIELD_ROWS ? offsets[0] : 0;
    const size_t end = head->type == SG_FIELD_ROWS ? offsets[1] : 1;
    sg_csv_output_t *const columns = calloc(count, sizeof *columns);
    SG_GOT(columns);
    for (uint32_t i = 0; i < count; i++) {
        const sg_field_t *const field = sg_field(table->schema, block + 1 + i);
        const char *const values = table->data[block + 1 + i];
        columns[i] = (sg_csv_output_t){
            field->name, field->type,
            values ? values + first * sg_field_width(field->type) : NULL, NULL};
    }
    const sg_status_t status =
        sg_csv_write(batch, file->name, columns, count, end - first, error);
    free(columns);
    return status;
}

static sg_status_t write_event(void *self, sg_batch_t *batch, sg_error_t *error)
{
    writer_t *writer = self;
    EACH (file, writer) {
        if (writer->settings->one_file) {
            SG_TRY(sg_pile_add(&file->pile, batch->tables[file->port],
                               batch->events[0], error));
            SG_TRY(one_file_flush(file, writer->host, false, error));
        } else {
            SG_TRY(write_alone(file, batch, error));
        }
    }
    return SG_OK;
}

static sg_status_t finish(void *self, sg_error_t *error)
{
    writer_t *writer = self;
    EACH (file, writer) {
        SG_TRY(one_file_flush(file, writer->host, true, error));
    }
    return SG_OK;
}

static bool is_one_file(const void *settings)
{
    return ((const settings_t *)settings)->one_file;
}

static const void *extension(const char *name)
{
    static const sg_finishing_t finishing = {sizeof finishing, is_one_file};
    return strcmp(name, SG_FINISHING) == 0 ? &finishing : NULL;
}

SG_MODULE(.kind = SG_KIND_SINK, .flags = SG_CONCURRENT, .name = "csv_writer",
          .help = "Writes collections as CSV files, per event or for all.",
          SG_VTABLE(.create = create, .finish = finish, .destroy = destroy,
                    .extension = extension, .write = write_event),
          SG_PARAMS(settings_t, params));
