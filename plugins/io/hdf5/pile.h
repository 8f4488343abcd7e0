/* The events that go into one file, column by column. */
#ifndef SAGITTA_HDF5_PILE_H
#define SAGITTA_HDF5_PILE_H

#include <sagitta/extensions.h>
#include <sagitta/text/buffer.h>

typedef struct {
    const char *name;
    const sg_schema_t *schema;
    /* By field: a column's values, or a ROWS block's offsets as uint64_t. */
    sg_buffer_t *fields;
} collection_t;

typedef struct {
    sg_buffer_t runs, events; /* of uint64_t */
    collection_t *collections;
    uint32_t n_collections;
    char *store; /* the memory of all fields */
} pile_t;

/* Adds the batch's event, whole or not at all. The pile is to hold a `group` of
 * events; if that is one, the columns stay in the batch's memory. */
sg_status_t pile_add(pile_t *pile, const sg_batch_t *batch, uint32_t group,
                     sg_error_t *error);
/* Keeps the memory for the next events. */
void pile_clear(pile_t *pile);
void pile_free(pile_t *pile);

/* A file's pieces lie in `frame`, and in the pile. */
typedef struct {
    char *frame;
    sg_piece_t *pieces;
    uint32_t n_pieces;
} image_t;

/* image.c: the caller frees both arrays, after a failure too. */
sg_status_t pile_as_file(const pile_t *pile, image_t *file, sg_error_t *error);

#endif
