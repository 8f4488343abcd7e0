/* The ids that a file defines, for the files that refer to them. */
#ifndef SAGITTA_READERS_ID_LIST_H
#define SAGITTA_READERS_ID_LIST_H

#include <sagitta/text/buffer.h>

typedef struct {
    uint64_t id, line;
} sg_id_t;

/* Zero it, name the column, and free `ids.data`. */
typedef struct {
    const char *column;
    const char *path; /* NULL until the list is closed */
    sg_buffer_t ids;
    /* After the ids in their buffer: a hash table of rows plus 1. NULL if the
     * ids just count upwards. */
    uint32_t *slots;
    size_t mask;
    bool is_dense; /* each id is its own slot */
    size_t n_sought, n_missed;
    sg_id_t first_missed;
} sg_id_list_t;

SG_HOST_INLINE sg_status_t sg_add_id(sg_id_list_t *list, sg_id_t id,
                                     sg_error_t *error)
{
    return sg_buffer_add(&list->ids, &id, sizeof id, error);
}

/* Call it once the file is read. An id that occurs twice is an error. */
sg_status_t sg_close_ids(sg_id_list_t *list, const char *path,
                         sg_error_t *error);

uint32_t sg_search_id(sg_id_list_t *list, uint64_t id, uint64_t line);

/* The row of an id that another file names in `line`, or SG_NONE. */
SG_HOST_INLINE uint32_t sg_find_id(sg_id_list_t *list, uint64_t id,
                                   uint64_t line)
{
    const sg_id_t *const ids = SG_BUFFER_ITEMS(list->ids, sg_id_t);
    list->n_sought++;
    return ids && !list->slots &&
                   id - ids[0].id < SG_BUFFER_COUNT(list->ids, sg_id_t)
               ? (uint32_t)(id - ids[0].id)
               : sg_search_id(list, id, line);
}

/* Call it once that file is read. An id that was not found is an error. */
sg_status_t sg_check_found(sg_id_list_t *list, const char *path,
                           sg_error_t *error);

#endif
