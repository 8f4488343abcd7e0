/* The conditions that a provider makes of one detector. */
#ifndef SAGITTA_DETECTOR_BLOCKS_H
#define SAGITTA_DETECTOR_BLOCKS_H

#include "sensors.h"

#include <sagitta/geometry/parts.h>

/* sg_provide_detector and sg_destroy_detector take a `self` that opens with
 * this. Any port after those of SG_DETECTOR_PORTS gets `detector`. */
typedef struct {
    sg_detector_t *detector;      /* nominal */
    sg_modules_builder_t modules; /* nominal, and with no mask */
    sg_detector_t *aligned;       /* NULL while no sensor is moved */
    sg_buffer_t adjusted; /* the modules, if any is moved or masked; or empty */
    void *geometry;
    uint64_t geometry_bytes;
    sg_buffer_t layers, planes;

    const sg_host_t *host;
    const bool *connected;
    sg_ints_t under_test;
    const char *origin; /* for errors to name */
} blocks_t;

/* Given `detector` and `origin`, builds the others whose ports are connected.
 */
sg_status_t derive_blocks(blocks_t *blocks, const builder_t *builder,
                          const settings_t *settings, const sg_setup_t *setup,
                          sg_error_t *error);

/* Builds them anew. `constants` has sg_constants_t by ascending id, and `mask`
 * sg_channel_t in any order. */
sg_status_t adjust_blocks(blocks_t *blocks, const sg_buffer_t *constants,
                          bool have_changed, const sg_buffer_t *mask,
                          sg_error_t *error);

#endif
