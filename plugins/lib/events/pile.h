/* One block of a collection over many events, for a writer of flat tables. */
#ifndef SAGITTA_EVENTS_PILE_H
#define SAGITTA_EVENTS_PILE_H

#include <sagitta/soa.h>
#include <sagitta/text/buffer.h>

/* Its buffers of values open with those of these two columns. */
enum { PILE_RUN, PILE_EVENT, PILE_LABELS };

typedef struct {
    const char *name;
    const sg_schema_t *schema;
    uint32_t block, n_columns;
    sg_buffer_t *values; /* by column */
    size_t n_rows;
} sg_pile_t;

/* The field after the last column of the block that field `block` opens. */
uint32_t sg_block_end(const sg_schema_t *schema, uint32_t block);

/* The texts must outlast it. Free it after a failure too. */
sg_status_t sg_pile_open(sg_pile_t *pile, const char *name,
                         const sg_schema_t *schema, uint32_t block,
                         sg_error_t *error);
sg_status_t sg_pile_add(sg_pile_t *pile, const sg_table_t *table,
                        sg_event_id_t id, sg_error_t *error);
const sg_field_t *sg_pile_field(const sg_pile_t *pile, uint32_t column);
void sg_pile_clear(sg_pile_t *pile);
void sg_pile_free(sg_pile_t *pile);

#endif
