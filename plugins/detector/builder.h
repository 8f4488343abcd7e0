/* Collects a detector volume by volume, and packs it into one block. */
#ifndef SAGITTA_DETECTOR_BUILDER_H
#define SAGITTA_DETECTOR_BUILDER_H

#include "shapes/shapes.h"
#include "text/buffer.h"

/* Lengths beyond this stand for "no limit", and are cut to it. */
#define MAX_LENGTH 1e12

/* A zeroed builder is empty. */
typedef struct {
    sg_buffer_t volumes, surfaces, masks, slabs, maps, edges, names;
    char name[128];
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

/* Adds a sensitive or passive surface with one mask and its material. */
sg_status_t build_part(builder_t *builder, uint32_t type, uint32_t shape,
                       const sg_placement_t *placement, const double *bounds,
                       uint64_t source, const sg_detector_slab_t *slab,
                       sg_error_t *error);

/* The caller frees `*detector`. */
sg_status_t builder_pack(const builder_t *builder, sg_detector_t **detector,
                         sg_error_t *error);
void builder_free(builder_t *builder);

/* Puts "PLACE: " before the text of a failure, and passes the status on. */
__attribute__((format(printf, 3, 4))) sg_status_t
failed_at(sg_status_t status, sg_error_t *error, const char *format, ...);

#endif
