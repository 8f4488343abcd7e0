/* Writes any collection as CSV: a file per event and block. */
#include <sagitta/plugin.h>
#include <sagitta/text/write.h>

typedef struct {
    sg_texts_t collections;
    bool all_blocks, gzip;
} settings_t;

static const sg_param_t params[] = {
    SG_COLLECTIONS(settings_t, collections, SG_REQUIRED,
                   "each becomes eventNNNNNNNNN-COLLECTION.csv"),
    SG_BOOL(settings_t, all_blocks, "false",
            "also write a collection's other blocks, as "
            "eventNNNNNNNNN-COLLECTION.BLOCK.csv"),
    SG_BOOL(settings_t, gzip, "false", "pack each file, as .csv.gz"),
};

/* Writes the `count` columns after field `block`. */
static sg_status_t write_block(const settings_t *settings,
                               const sg_batch_t *batch, const sg_table_t *table,
                               uint32_t block, uint32_t count,
                               sg_error_t *error)
{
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
    char suffix[256];
    (void)snprintf(suffix, sizeof suffix, "%s%s%s.csv%s", table->name,
                   block ? "." : "", block ? head->name : "",
                   settings->gzip ? ".gz" : "");
    const sg_status_t status =
        sg_csv_write(batch, suffix, columns, count, end - first, error);
    free(columns);
    return status;
}

static sg_status_t write_table(const settings_t *settings,
                               const sg_batch_t *batch, const sg_table_t *table,
                               sg_error_t *error)
{
    const sg_schema_t *schema = table->schema;
    uint32_t end = 0;
    do {
        const uint32_t block = end++;
        while (end < schema->n_fields &&
               !sg_field_is_block(sg_field(schema, end)->type)) {
            end++;
        }
        if (end > block + 1) {
            SG_TRY(write_block(settings, batch, table, block, end - block - 1,
                               error));
        } else if (!settings->all_blocks) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "the first block of '%s' has no columns; set "
                           "all_blocks to write the others",
                           table->name);
        }
    } while (settings->all_blocks && end < schema->n_fields);
    return SG_OK;
}

static sg_status_t write_event(void *settings, sg_batch_t *batch,
                               sg_error_t *error)
{
    for (uint32_t i = 0; i < batch->n_ports; i++) {
        SG_TRY(write_table(settings, batch, batch->tables[i], error));
    }
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_SINK, .flags = SG_CONCURRENT, .name = "csv_writer",
          .help = "Writes collections as CSV files, one per event.",
          SG_VTABLE(.write = write_event), SG_PARAMS(settings_t, params));
