/* The modules of a TrackML detectors.csv. */
#ifndef SAGITTA_READERS_TRACKML_MODULES_H
#define SAGITTA_READERS_TRACKML_MODULES_H

#include "modules_builder.h"

/* Fills an empty builder, and finishes it. */
sg_status_t sg_read_trackml_modules(const char *path,
                                    sg_modules_builder_t *builder,
                                    sg_error_t *error);

#endif
