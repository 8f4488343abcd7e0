/* ACTS digitization and conditions JSON. Link with json-c and zlib. */
#ifndef SAGITTA_READERS_DIGITIZATION_H
#define SAGITTA_READERS_DIGITIZATION_H

#include "modules_builder.h"

/* Fills an empty builder with patterns, and finishes it. `conditions` may be
 * NULL. The entries have no placement; to give them one, copy what
 * sg_find_sensor finds for each surface. */
sg_status_t sg_read_digitization(const char *path, const char *conditions,
                                 sg_modules_builder_t *builder,
                                 sg_error_t *error);

#endif
