#include "builder.h"

#include <stdlib.h>

sg_status_t geometry_append(builder_t *builder, array_t *array, const void *row,
                            size_t bytes)
{
    if (array->count >= SG_ENTRY_SURFACE) {
        return SG_FAIL(builder->error, SG_ERROR_INPUT,
                       "the detector needs a table of more than %u rows",
                       SG_ENTRY_SURFACE);
    }
    if (array->count == array->room) {
        const size_t room = 2 * array->room + 64;
        void *rows = realloc(array->rows, room * bytes);
        if (!rows) {
            return SG_NO_MEMORY(builder->error);
        }
        array->rows = rows;
        array->room = room;
    }
    memcpy((char *)array->rows + array->count++ * bytes, row, bytes);
    return SG_OK;
}

sg_geometry_t geometry_so_far(const builder_t *builder)
{
#define X_ROWS(type, name) .name = builder->name.rows,
    return (sg_geometry_t){.n_volumes = (uint32_t)builder->volumes.count,
                           .n_surfaces = (uint32_t)builder->surfaces.count,
                           SG_GEOMETRY_TABLES(X_ROWS)};
}

int geometry_compare(const void *a, const void *b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}
