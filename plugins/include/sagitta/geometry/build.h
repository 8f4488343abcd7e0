/* Makes the "geometry" block of physics/geometry.h from a detector. */
#ifndef SAGITTA_GEOMETRY_BUILD_H
#define SAGITTA_GEOMETRY_BUILD_H

#include <sagitta/physics/detector.h>

/* `detector` must be as physics/detector.h guarantees. A provider hands out the
 * block at SG_GEOMETRY_PORT. The caller frees `*block` with free(). */
sg_status_t sg_geometry_build(const sg_detector_t *detector, void **block,
                              uint64_t *bytes, sg_error_t *error);

#endif
