/* Writing a detector as detray JSON. */
#ifndef SAGITTA_DETRAY_WRITER_WRITER_H
#define SAGITTA_DETRAY_WRITER_WRITER_H

#include "shapes/shapes.h"
#include <sagitta/text/json.h>

void put_reals(json_object *to, const char *key, const double *values,
               uint32_t count);
/* {"type": ..., "index": ...} */
json_object *link_to(uint32_t type, uint32_t index);
/* Begins a bin of a grid, and gives its list of contents. */
json_object *begin_bin(json_object *bin, uint32_t first, uint32_t second);

/* What a file's header counts, and its links number, by detray's type. */
typedef struct {
    uint32_t of_type[10];
    uint32_t total;
} counts_t;

SG_HOST_INLINE uint32_t count_one(counts_t *counts, uint32_t type)
{
    counts->total++;
    return counts->of_type[type]++;
}

enum { GRID_NONE = 0, GRID_DISC = 3, GRID_CYLINDER = 4 };
enum { MATERIAL_SLAB = 6, MATERIAL_ROD = 7 };

/* The type of the surface grid that a volume gets. */
uint32_t grid_type(const sg_detector_t *detector, uint32_t volume);
uint32_t material_type(const sg_detector_surface_t *surface);

void put_axes(json_object *grid, const sg_detector_t *detector,
              const sg_detector_axis_t axes[2]);

/* Each adds a volume's entry to a file's list, if it has one. */
typedef void volume_fn(json_object *list, const sg_detector_t *detector,
                       uint32_t volume, counts_t counts[2]);
volume_fn put_geometry;
volume_fn put_surface_grid;
volume_fn put_homogeneous;
volume_fn put_maps;

#endif
