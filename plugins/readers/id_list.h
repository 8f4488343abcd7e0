/* The ids that a file defines, for the files that refer to them. */
#ifndef SAGITTA_READERS_ID_LIST_H
#define SAGITTA_READERS_ID_LIST_H

#include "text/buffer.h"

typedef struct {
    uint64_t id, line;
    uint64_t value; /* the caller's */
} sg_id_t;

/* Zero it, name the column, and free `ids.data`. */
typedef struct {
    const char *column;
    const char *path; /* NULL until the list is closed */
    sg_buffer_t ids;
    bool shuffled; /* the ids came in other than ascending order */
    size_t cursor; /* the id last found */
} sg_id_list_t;

sg_status_t sg_add_id(sg_id_list_t *list, sg_id_t id, sg_error_t *error);

/* Call it once the file is read. An id that occurs twice is an error. */
sg_status_t sg_close_ids(sg_id_list_t *list, const char *path,
                         sg_error_t *error);

/* An id that the list lacks is an error. Fastest for ascending ids. */
sg_status_t sg_require_id(sg_id_list_t *list, uint64_t id, uint64_t *value,
                          sg_error_t *error);

#endif
