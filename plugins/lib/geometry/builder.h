/* What the parts of sg_geometry_build share. They work in double precision. */
#ifndef SAGITTA_GEOMETRY_BUILDER_H
#define SAGITTA_GEOMETRY_BUILDER_H

#define SG_DOUBLE
#include <sagitta/physics/locate.h>

/* Walls closer than this, in mm, are one. Files hold rounded numbers. */
#define SAME_PLACE 1e-3

typedef struct {
    void *rows;
    size_t count, room;
} array_t;

/* The extent of a small piece of a surface. */
typedef struct {
    sg_tube_t tube;
    double turn_min, turn_max; /* of sg_turn; 4 apart if all round */
    double column_width;       /* of a grid that would suit it */
} patch_t;

/* A surface that belongs in its volume's grids. */
typedef struct {
    sg_tube_t tube;
    uint32_t surface;
    size_t first_patch, n_patches;
    bool is_small; /* such surfaces decide where zones end */
} item_t;

#define X_ARRAY(type, name) array_t name;
typedef struct {
    const sg_detector_t *detector;
    SG_GEOMETRY_TABLES(X_ARRAY)
    array_t patches, items; /* of the volume in hand */
    array_t
        movable; /* item_t of all sensors, if they may leave their volumes */
    sg_error_t *error;
} builder_t;

#define ROWS(array, type) ((type *)(array).rows)
#define APPEND(builder, array, row)                                            \
    geometry_append(builder, &(array), &(row), sizeof(row))

sg_status_t geometry_append(builder_t *builder, array_t *array, const void *row,
                            size_t bytes);
/* Valid until the next row is appended. */
sg_geometry_t geometry_so_far(const builder_t *builder);
int geometry_compare(const void *a, const void *b); /* doubles, for qsort */

/* Surfaces, masks and material. */
sg_status_t geometry_add_surfaces(builder_t *builder);
/* Appends a surface to `items`, and its pieces to `patches`. */
sg_status_t geometry_add_item(builder_t *builder, uint32_t index);
/* Fills `movable`. */
sg_status_t geometry_list_movable(builder_t *builder);
/* A volume, with its zones and their grids. */
sg_status_t geometry_add_volume(builder_t *builder, uint32_t index);
/* Cuts a tube into zones that suit `items`, and appends them. */
sg_status_t geometry_add_zones(builder_t *builder, sg_tube_t tube);
sg_status_t geometry_add_grid(builder_t *builder, sg_zone_t *zone);
sg_status_t geometry_add_doors(builder_t *builder);

/* Whether a surface is a cylinder or a ring around the z axis. */
bool geometry_is_aligned(const sg_surface_t *surface);
/* The exact extent of one mask of such a surface. */
sg_tube_t geometry_aligned_tube(const sg_surface_t *surface,
                                const sg_mask_bounds_t *mask);

static inline sg_tube_t tube_empty(void)
{
    return (sg_tube_t){SG_FAR, -SG_FAR, SG_FAR, -SG_FAR};
}

static inline sg_tube_t tube_union(sg_tube_t a, sg_tube_t b)
{
    return (sg_tube_t){sg_min(a.r_min, b.r_min), sg_max(a.r_max, b.r_max),
                       sg_min(a.z_min, b.z_min), sg_max(a.z_max, b.z_max)};
}

static inline bool tubes_touch(sg_tube_t a, sg_tube_t b, double within)
{
    return a.r_min <= b.r_max + within && b.r_min <= a.r_max + within &&
           a.z_min <= b.z_max + within && b.z_min <= a.z_max + within;
}

static inline double tube_low(sg_tube_t tube, bool in_r)
{
    return in_r ? tube.r_min : tube.z_min;
}

static inline double tube_high(sg_tube_t tube, bool in_r)
{
    return in_r ? tube.r_max : tube.z_max;
}

#endif
