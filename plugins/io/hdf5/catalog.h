/* Which events there are in a file, or in a folder of *.h5 and *.hdf5. */
#ifndef SAGITTA_HDF5_CATALOG_H
#define SAGITTA_HDF5_CATALOG_H

#include "datasets.h"
#include <sagitta/text/buffer.h>

#include <limits.h>

typedef struct {
    sg_event_id_t id;
    uint64_t path;  /* where it starts in the catalog's `paths` */
    uint64_t place; /* among the events of the file */
    uint64_t count; /* of those */
} entry_t;

typedef struct {
    sg_buffer_t entries; /* by ascending id */
    sg_buffer_t paths;
} catalog_t;

/* The file whose name sorts first. */
sg_status_t catalog_first(const char *path, char first[PATH_MAX],
                          sg_error_t *error);

/* A file of a folder that is named as the writer names them is not opened. Free
 * the catalog after a failure too. */
sg_status_t catalog_read(const char *path, catalog_t *catalog,
                         sg_error_t *error);
void catalog_free(catalog_t *catalog);

/* Checks that an open file holds what the entry says. */
sg_status_t catalog_confirm(file_t *file, const entry_t *entry,
                            sg_error_t *error);

#endif
