#include "one_file.h"

#include <sagitta/extensions.h>
#include <sagitta/text/write.h>

enum { PART_ROWS = 4096 };

/* `event` comes first, and `run` only if some is not 0. */
static sg_status_t format(one_file_t *file, sg_error_t *error)
{
    const sg_pile_t *pile = &file->pile;
    sg_csv_output_t *const columns = calloc(pile->n_columns, sizeof *columns);
    SG_GOT(columns);
    uint32_t count = 0;
    for (uint32_t i = 0; i < pile->n_columns; i++) {
        const uint32_t own = i < PILE_LABELS ? !i : i;
        const sg_field_t *field = sg_pile_field(pile, own);
        if (own != PILE_RUN || file->has_runs) {
            columns[count++] = (sg_csv_output_t){field->name, field->type,
                                                 pile->values[own].data, NULL};
        }
    }
    file->text.bytes = 0;
    const sg_status_t status =
        (file->is_begun ? sg_csv_format_rows : sg_csv_format)(
            &file->text, columns, count, pile->n_rows, error);
    free(columns);
    return status;
}

/* The first part goes at once, so that a name that is taken shows early. */
sg_status_t one_file_flush(one_file_t *file, const sg_host_t *host,
                           bool is_last, sg_error_t *error)
{
    if (file->is_begun && !is_last && file->pile.n_rows < PART_ROWS) {
        return SG_OK;
    }
    SG_TRY(format(file, error));
    SG_TRY(sg_write_part(host, file->name, &file->text,
                         (file->is_begun ? 0 : SG_FIRST_PART) |
                             (is_last ? SG_LAST_PART : 0),
                         error));
    file->is_begun = true;
    sg_pile_clear(&file->pile);
    return SG_OK;
}
