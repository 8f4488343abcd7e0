/* Writing a detector as detray JSON. */
#ifndef SAGITTA_DETRAY_WRITER_WRITER_H
#define SAGITTA_DETRAY_WRITER_WRITER_H

#include "shapes/shapes.h"
#include "text/buffer.h"

/* JSON text in the making. Values are added in order; a `key` is NULL inside a
 * list. A lack of memory sets `failed`. */
typedef struct {
    sg_buffer_t text;
    bool failed;
    bool after_value;
} output_t;

void put_raw(output_t *out, const char *text, size_t length);
void put_open(output_t *out, const char *key, char bracket);
void put_close(output_t *out, char bracket);
void put_index(output_t *out, const char *key, uint64_t value);
void put_real(output_t *out, const char *key, double value);
void put_reals(output_t *out, const char *key, const double *values,
               uint32_t count);
void put_text(output_t *out, const char *key, const char *text);
/* {"type": ..., "index": ...} */
void put_link(output_t *out, const char *key, uint32_t type, uint32_t index);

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

void put_axis(output_t *out, const sg_detector_t *detector,
              const sg_detector_axis_t *axis, uint32_t label);

/* Each adds a volume's entry to a file's list, if it has one. */
typedef void volume_fn(output_t *out, const sg_detector_t *detector,
                       uint32_t volume, counts_t counts[2]);
volume_fn put_geometry;
volume_fn put_surface_grid;
volume_fn put_homogeneous;
volume_fn put_maps;

#endif
