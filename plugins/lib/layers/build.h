/* Makes the "layers" block of physics/layers.h from a detector. */
#ifndef SAGITTA_LAYERS_BUILD_H
#define SAGITTA_LAYERS_BUILD_H

#include <sagitta/host.h>
#include <sagitta/physics/modules.h>
#include <sagitta/text/buffer.h>

#include <sagitta/physics/layers.h>

/* Sensors that `modules` lacks or masks are dead. They are grouped as they lie
 * in `nominal`, the same detector before alignment. The caller frees
 * `block->data`, after a failure too. */
sg_status_t sg_layers_build(const sg_host_t *host,
                            const sg_detector_t *detector,
                            const sg_detector_t *nominal,
                            const sg_modules_t *modules, sg_buffer_t *block,
                            sg_error_t *error);

/* The same for the "planes" block of physics/planes.h. `under_test` has the
 * numbers of planes. */
sg_status_t sg_planes_build(const sg_detector_t *detector,
                            const sg_detector_t *nominal,
                            const sg_modules_t *modules, sg_ints_t under_test,
                            sg_buffer_t *block, sg_error_t *error);

#endif
