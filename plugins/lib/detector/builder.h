/* Collects a detector volume by volume, and packs it into one block. */
#ifndef SAGITTA_DETECTOR_BUILDER_H
#define SAGITTA_DETECTOR_BUILDER_H

#include "shapes/shapes.h"
#include <sagitta/text/file.h>

/* Lengths beyond this stand for "no limit", and are cut to it. */
#define MAX_LENGTH 1e12

/* What a detector's file says of a sensor; 0 where it says nothing. */
typedef struct {
    double pitch[2];
    double thickness; /* that collects charge */
    uint64_t line;    /* of a list that has one for each sensor */
} readout_t;

/* A zeroed builder is empty. */
typedef struct {
    sg_buffer_t volumes, surfaces, masks, slabs, maps, edges, names, readouts;
    char name[128];
    /* No detector is to be packed, so rotations stay as the file has them. */
    bool modules_only;
} builder_t;

#define BUILT(builder, array, kind)                                            \
    SG_BUFFER_ITEMS((builder)->array, sg_detector_##kind##_t)
#define N_BUILT(builder, array, kind)                                          \
    ((uint32_t)SG_BUFFER_COUNT((builder)->array, sg_detector_##kind##_t))

sg_status_t build_volume(builder_t *builder, const char *name, uint32_t type,
                         const sg_placement_t *placement, sg_error_t *error);

/* Adds a surface to the latest volume. Rounding errors of its rotation are
 * removed. */
sg_status_t build_surface(builder_t *builder, uint32_t type, uint32_t shape,
                          const sg_placement_t *placement, uint64_t source,
                          sg_error_t *error);

/* Adds a mask to the latest surface. */
sg_status_t build_mask(builder_t *builder, const double *bounds, uint32_t link,
                       sg_error_t *error);

/* Gives a surface a slab or a rod. */
sg_status_t build_material(builder_t *builder, uint32_t surface, uint32_t kind,
                           const sg_detector_slab_t *slab, sg_error_t *error);

/* States the readout of the latest surface. */
sg_status_t build_readout(builder_t *builder, readout_t readout,
                          sg_error_t *error);
readout_t readout_of(const builder_t *builder, uint32_t surface);

/* Adds a sensitive or passive surface with one mask and its material. */
sg_status_t build_part(builder_t *builder, uint32_t type, uint32_t shape,
                       const sg_placement_t *placement,
                       const double bounds[SG_MAX_BOUNDS], uint64_t source,
                       const sg_detector_slab_t *slab, sg_error_t *error);

/* The caller frees `*detector`. */
sg_status_t builder_pack(const builder_t *builder, sg_detector_t **detector,
                         sg_error_t *error);
void builder_free(builder_t *builder);

#endif
