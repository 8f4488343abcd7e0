/* The geometry of a detector whose sensors have been aligned. */
#ifndef SAGITTA_GEOMETRY_MOVED_H
#define SAGITTA_GEOMETRY_MOVED_H

#include <sagitta/physics/detector.h>

/* As sg_geometry_build, but a sensor is met in every volume that it reaches
 * into. */
sg_status_t geometry_build_moved(const sg_detector_t *detector, void **block,
                                 uint64_t *bytes, sg_error_t *error);

#endif
