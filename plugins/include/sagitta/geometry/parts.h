/* A provider of a detector, from a list of its sensors and passive surfaces.
 * It can stand in any workflow in place of the plugin `detector`.
 *
 *     static sg_status_t create(const sg_setup_t *setup, void **self,
 *                               sg_error_t *error)
 *     {
 *         ... fill `parts` ...
 *         return sg_create_detector(setup, parts, n_parts, self, error);
 *     }
 *     SG_PORT_TABLE(ports, SG_DETECTOR_PORTS)
 *     SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "mine", SG_PORTS(ports),
 *               SG_VTABLE(.create = create, .destroy = sg_destroy_detector,
 *                         .provide = sg_provide_detector)); */
#ifndef SAGITTA_GEOMETRY_PARTS_H
#define SAGITTA_GEOMETRY_PARTS_H

#include <sagitta/physics/alignment.h>
#include <sagitta/physics/geometry.h>
#include <sagitta/physics/layers.h>
#include <sagitta/physics/modules.h>
#include <sagitta/physics/planes.h>

/* physics/detector.h explains the first four. */
typedef struct {
    uint32_t shape; /* SG_SHAPE_ */
    double bounds[SG_MAX_BOUNDS];
    sg_placement_t placement;
    sg_detector_slab_t slab; /* of thickness 0 for no material */
    /* mm along the two local coordinates. Both are 0 on a passive surface, and
     * a strip's is the sensor's length. */
    double pitch[2];
    uint64_t id; /* of a sensor; see physics/geometry_id.h */
} sg_detector_part_t;

#define SG_DETECTOR_PORTS(X)                                                   \
    X(CONDITIONS, detector, SG_DETECTOR_PORT(SG_OUTPUT | SG_OPTIONAL))         \
    X(CONDITIONS, geometry, SG_GEOMETRY_PORT(SG_OUTPUT | SG_OPTIONAL))         \
    X(CONDITIONS, modules, SG_MODULES_PORT(SG_OUTPUT | SG_OPTIONAL))           \
    X(CONDITIONS, layers, SG_LAYERS_PORT(SG_OUTPUT | SG_OPTIONAL))             \
    X(CONDITIONS, planes, SG_PLANES_PORT(SG_OUTPUT | SG_OPTIONAL))             \
    X(CONDITIONS, nominal, SG_NOMINAL_PORT(SG_OUTPUT | SG_OPTIONAL))

/* Puts the parts into one volume around them, and builds the block of each
 * connected port. An error names the first part that is unfit. */
sg_status_t sg_create_detector(const sg_setup_t *setup,
                               const sg_detector_part_t *parts, size_t n_parts,
                               void **self, sg_error_t *error);
sg_status_t sg_provide_detector(void *self, uint32_t port,
                                const sg_batch_t *batch,
                                sg_conditions_t *conditions, sg_error_t *error);
void sg_destroy_detector(void *self);

#endif
