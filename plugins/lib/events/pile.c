#include "pile.h"

uint32_t sg_block_end(const sg_schema_t *schema, uint32_t block)
{
    uint32_t end = block + 1;
    while (end < schema->n_fields &&
           !sg_field_is_block(sg_field(schema, end)->type)) {
        end++;
    }
    return end;
}

const sg_field_t *sg_pile_field(const sg_pile_t *pile, uint32_t column)
{
    static const sg_field_t labels[PILE_LABELS] = {
        {.name = "run", .type = SG_FIELD_U64, .unit = ""},
        {.name = "event", .type = SG_FIELD_U64, .unit = ""}};
    return column < PILE_LABELS
               ? &labels[column]
               : sg_field(pile->schema, pile->block + 1 + column - PILE_LABELS);
}

sg_status_t sg_pile_open(sg_pile_t *pile, const char *name,
                         const sg_schema_t *schema, uint32_t block,
                         sg_error_t *error)
{
    const uint32_t count =
        PILE_LABELS + sg_block_end(schema, block) - block - 1;
    *pile = (sg_pile_t){.name = name, .schema = schema, .block = block};
    SG_GOT(pile->values = calloc(count, sizeof *pile->values));
    pile->n_columns = count;
    for (uint32_t i = PILE_LABELS; i < count; i++) {
        const char *own = sg_pile_field(pile, i)->name;
        if (!strcmp(own, "event") || !strcmp(own, "run")) {
            return SG_FAIL(
                error, SG_ERROR_WORKFLOW,
                "'%s' has a column '%s', which is the name of one that "
                "the file adds",
                name, own);
        }
    }
    return SG_OK;
}

sg_status_t sg_pile_add(sg_pile_t *pile, const sg_table_t *table,
                        sg_event_id_t id, sg_error_t *error)
{
    const uint32_t *const offsets = table->data[pile->block];
    const bool has_rows =
        sg_field(pile->schema, pile->block)->type == SG_FIELD_ROWS;
    const size_t first = has_rows ? offsets[0] : 0;
    const size_t count = has_rows ? offsets[1] - first : 1;
    for (size_t row = 0; row < count; row++) {
        SG_TRY(sg_buffer_add(&pile->values[PILE_RUN], &id.run, sizeof id.run,
                             error));
        SG_TRY(sg_buffer_add(&pile->values[PILE_EVENT], &id.event,
                             sizeof id.event, error));
    }
    for (uint32_t i = PILE_LABELS; count && i < pile->n_columns; i++) {
        const size_t width = sg_field_width(sg_pile_field(pile, i)->type);
        const char *const values =
            table->data[pile->block + 1 + i - PILE_LABELS];
        SG_TRY(sg_buffer_add(&pile->values[i], values + first * width,
                             count * width, error));
    }
    pile->n_rows += count;
    return SG_OK;
}

void sg_pile_clear(sg_pile_t *pile)
{
    for (uint32_t i = 0; i < pile->n_columns; i++) {
        pile->values[i].bytes = 0;
    }
    pile->n_rows = 0;
}

void sg_pile_free(sg_pile_t *pile)
{
    for (uint32_t i = 0; i < pile->n_columns; i++) {
        free(pile->values[i].data);
    }
    free(pile->values);
}
