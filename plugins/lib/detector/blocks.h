/* The conditions that a provider makes of one detector. */
#ifndef SAGITTA_DETECTOR_BLOCKS_H
#define SAGITTA_DETECTOR_BLOCKS_H

#include "sensors.h"

#include <sagitta/geometry/parts.h>

/* sg_provide_detector and sg_destroy_detector take a `self` that opens with
 * this. Any port after those of SG_DETECTOR_PORTS gets `detector`. */
typedef struct {
    sg_detector_t *detector;
    void *geometry;
    uint64_t geometry_bytes;
    sg_modules_builder_t modules;
    sg_buffer_t layers, planes;
} blocks_t;

/* Given `detector`, builds the others whose ports are connected. Errors name
 * `origin`. */
sg_status_t derive_blocks(blocks_t *blocks, const builder_t *builder,
                          const settings_t *settings, const sg_setup_t *setup,
                          const char *origin, sg_error_t *error);

#endif
