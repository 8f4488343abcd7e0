/* A detector as a table with a row for each plane. */
#ifndef SAGITTA_DETECTOR_PLANE_TABLE_H
#define SAGITTA_DETECTOR_PLANE_TABLE_H

#include "detector/settings.h"

bool is_plane_table(const char *path);
sg_status_t read_plane_table(builder_t *builder, const settings_t *settings,
                             const sg_host_t *host, sg_error_t *error);

#endif
