/* A vector in three columns of a CSV file. */
#ifndef SAGITTA_EVENTS_VECTOR_H
#define SAGITTA_EVENTS_VECTOR_H

#include <sagitta/text/csv.h>
#include <string.h>

/* A vector's three optional columns come together or not at all. */
SG_HOST_INLINE sg_status_t sg_read_vector(const sg_csv_row_t *row,
                                          const sg_csv_column_t *names,
                                          uint32_t first, float vector[3],
                                          sg_error_t *error)
{
    for (uint32_t i = 0; i < 3; i++) {
        const uint32_t own = first + i, next = first + (i + 1) % 3;
        vector[i] = row->values[own].f32;
        if (row->present[own] && !row->present[next]) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found a column '%.*s', expected '%.*s' too",
                           (int)strcspn(names[own].name, "|"), names[own].name,
                           (int)strcspn(names[next].name, "|"),
                           names[next].name);
        }
    }
    return SG_OK;
}

#endif
