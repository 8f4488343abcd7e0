/* The names in a file; docs/hdf5.md describes it. */
#ifndef SAGITTA_HDF5_FORMAT_H
#define SAGITTA_HDF5_FORMAT_H

#include <inttypes.h>
#include <sagitta/soa.h>

#define FORMAT_VERSION 1

/* Datasets. */
#define EVENT_IDS "event_id"
#define RUN_IDS "run_id"
#define OFFSETS "event_offsets"

/* Attributes. */
#define VERSION "sagitta_format"
#define POSITION "position"
#define HELP "help"
#define UNIT "unit"
#define INDEX_INTO "index_into"
#define LIST_INTO "list_into"

enum { FILE_NAME_BYTES = 64 };

/* Of the file that holds this one event. */
SG_HOST_INLINE void event_file_name(sg_event_id_t id,
                                    char name[FILE_NAME_BYTES])
{
    if (id.run) {
        (void)snprintf(name, FILE_NAME_BYTES,
                       "event%09" PRIu64 "-run%" PRIu64 ".h5", id.event,
                       id.run);
    } else {
        (void)snprintf(name, FILE_NAME_BYTES, "event%09" PRIu64 ".h5",
                       id.event);
    }
}

/* The attribute that holds a column's `unit`. */
SG_HOST_INLINE const char *unit_attribute(uint32_t type)
{
    return type == SG_FIELD_INDEX  ? INDEX_INTO
           : type == SG_FIELD_LIST ? LIST_INTO
                                   : UNIT;
}

#endif
