/* The schema of a collection, as a file shows it. */
#ifndef SAGITTA_HDF5_LAYOUT_H
#define SAGITTA_HDF5_LAYOUT_H

#include "datasets.h"

enum { MAX_FIELDS = 256, NAME_BYTES = 128, HELP_BYTES = 512 };

typedef struct {
    char name[NAME_BYTES], unit[NAME_BYTES], help[HELP_BYTES];
    uint32_t type;
    int64_t block_position, position;
    char block[NAME_BYTES];
} member_t;

/* It points into itself. */
typedef struct {
    sg_schema_t schema;
    sg_field_t fields[MAX_FIELDS];
    member_t members[MAX_FIELDS];
} layout_t;

SG_HOST_INLINE bool is_real(uint32_t type)
{
    return type == SG_FIELD_F32 || type == SG_FIELD_F64;
}

sg_status_t layout_read(const char *path, const char *collection,
                        layout_t *layout, sg_error_t *error);

#endif
