/* The "detector" conditions: a detector as its files describe it, in double
 * precision and with no acceleration data.
 *
 * The provider guarantees finite numbers, orthonormal right-handed placements,
 * ordered boundaries, and links and indices that are in range. It does not
 * guarantee that portals close their volume: validation checks that. */
#ifndef SAGITTA_PHYSICS_DETECTOR_H
#define SAGITTA_PHYSICS_DETECTOR_H

#include <sagitta/math.h>
#include <sagitta/plugin.h>

#define SG_DETECTOR_LAYOUT "sagitta.detector"
#define SG_DETECTOR_VERSION 1
#define SG_DETECTOR_PORT(flags)                                                \
    SG_CONDITIONS_PORT(flags, "detector", SG_DETECTOR_LAYOUT,                  \
                       SG_DETECTOR_VERSION,                                    \
                       "volumes, surfaces and material in double precision")

#define SG_NO_SOURCE 0xffffffffffffffffull
#define SG_MAX_BOUNDS 7

/* These numbers, and those of the shapes, are detray's. */
enum {
    SG_SURFACE_PORTAL = 0,
    SG_SURFACE_SENSITIVE = 1,
    SG_SURFACE_PASSIVE = 2
};

/* Each with its bounds, then its local coordinates. rho and psi are the polar
 * form of the placement's x and y. */
enum {
    /* rmin, rmax, psi min, psi max, mean psi, ox, oy; (rho, psi) */
    SG_SHAPE_ANNULUS = 0,
    SG_SHAPE_CYLINDER = 2, /* R, zmin, zmax; (R psi, z) */
    /* R, zmin, zmax; (phi, z). Its placement is always the identity. */
    SG_SHAPE_CONCENTRIC_CYLINDER = 4,
    SG_SHAPE_RECTANGLE = 5, /* hx, hy; (x, y) */
    SG_SHAPE_RING = 6,      /* rmin, rmax; (rho, psi) */
    /* hx at -hy, hx at +hy, hy, 1 / (2 hy); (x, y) */
    SG_SHAPE_TRAPEZOID = 7,
    SG_SHAPE_DRIFT_CELL = 8, /* half width, hz; (signed rho, z) */
    SG_SHAPE_STRAW = 9       /* R, hz; (signed rho, z) */
};

/* Further bounds, for masks of ACTS's that detray lacks. All are 0 otherwise.
 */
enum {
    /* Of a cylinder that does not go all round: half the angle that it spans,
     * and the psi of its middle. */
    SG_MASK_HALF_PSI = 3,
    SG_MASK_MIDDLE_PSI = 4,
    /* A rectangle or trapezoid holds a local point if its other bounds hold
     * that point less (x, y), turned by the angle. */
    SG_MASK_X = 4,
    SG_MASK_Y = 5,
    SG_MASK_ANGLE = 6
};

enum {
    SG_MATERIAL_NONE = 0,
    SG_MATERIAL_SLAB = 1, /* the surface's `material` is a slab's index */
    SG_MATERIAL_ROD = 2,  /* the same; the thickness is the rod's radius */
    SG_MATERIAL_MAP = 3,  /* it is a map's index */
    /* A slab whose thickness is the path through it at any angle. */
    SG_MATERIAL_HEAD_ON = 4
};

/* The origin and the axes of a local frame, in global coordinates. */
typedef struct {
    double centre[3], u[3], v[3], w[3];
} sg_placement_t;

typedef struct {
    sg_placement_t placement;
    uint32_t first_surface, n_surfaces;
    uint32_t name_at; /* bytes from the start of the block; ends with a NUL */
    uint32_t type;    /* detray's number for the volume's form */
} sg_detector_volume_t;

/* A surface's index in the block is its global index. */
typedef struct {
    sg_placement_t placement;
    uint64_t source; /* a foreign id, such as ACTS's, or SG_NO_SOURCE */
    uint32_t volume;
    uint32_t first_mask, n_masks; /* at least one; the first that holds wins */
    uint32_t material;            /* see material_kind; else SG_NONE */
    uint32_t type;                /* SG_SURFACE_ */
    uint16_t shape;               /* SG_SHAPE_ */
    uint16_t material_kind;       /* SG_MATERIAL_ */
} sg_detector_surface_t;

typedef struct {
    double bounds[SG_MAX_BOUNDS]; /* unused ones are 0 */
    /* Of a portal: the volume behind this mask, or SG_NONE outside the world.
     * Of other surfaces: their own volume. */
    uint32_t link;
    uint32_t reserved;
} sg_detector_mask_t;

/* A slab of vacuum, or of no density, has thickness 0: no material. */
typedef struct {
    double thickness; /* mm */
    double x0, l0;    /* radiation and nuclear interaction length, mm */
    double a, z;      /* relative atomic mass, atomic number */
    double density;   /* GeV / mm^3 */
} sg_detector_slab_t;

/* A value outside goes to the nearest bin or, if circular, wraps around. */
typedef struct {
    double min, max;
    uint32_t bins;
    uint32_t circular;
    uint32_t first_edge; /* of its bins + 1 edges; SG_NONE if regular */
    uint32_t reserved;
} sg_detector_axis_t;

/* The axes are the surface's two local coordinates. Bin (i, j) has the slab
 * first_slab + i + j * axes[0].bins. */
typedef struct {
    sg_detector_axis_t axes[2];
    uint32_t first_slab;
    uint32_t reserved;
} sg_detector_map_t;

/* The block's header. Each `_at` counts bytes from its start. */
typedef struct {
    uint32_t n_volumes, n_surfaces, n_masks, n_slabs, n_maps, n_edges;
    uint64_t volumes_at, surfaces_at, masks_at, slabs_at, maps_at, edges_at;
    uint64_t name_at;
    uint64_t bytes; /* of the whole block */
} sg_detector_t;

#define SG_DETECTOR_ARRAY(type, name)                                          \
    SG_INLINE const type *sg_detector_##name(const sg_detector_t *detector)    \
    {                                                                          \
        return (const type *)((const char *)detector + detector->name##_at);   \
    }
SG_DETECTOR_ARRAY(sg_detector_volume_t, volumes)
SG_DETECTOR_ARRAY(sg_detector_surface_t, surfaces)
SG_DETECTOR_ARRAY(sg_detector_mask_t, masks)
SG_DETECTOR_ARRAY(sg_detector_slab_t, slabs)
SG_DETECTOR_ARRAY(sg_detector_map_t, maps)
SG_DETECTOR_ARRAY(double, edges)
SG_DETECTOR_ARRAY(char, name)

SG_INLINE const char *sg_detector_volume_name(const sg_detector_t *detector,
                                              uint32_t volume)
{
    return (const char *)detector +
           sg_detector_volumes(detector)[volume].name_at;
}

SG_INLINE uint32_t sg_detector_bin(const sg_detector_t *detector,
                                   const sg_detector_axis_t *axis, double value)
{
    const double range = axis->max - axis->min;
    if (axis->circular) {
        value -= range * sg_floor((value - axis->min) / range);
    }
    if (axis->first_edge == SG_NONE) {
        const double bin = axis->bins * (value - axis->min) / range;
        return bin >= axis->bins ? axis->bins - 1 : bin > 0 ? (uint32_t)bin : 0;
    }
    const double *edges = sg_detector_edges(detector) + axis->first_edge;
    uint32_t low = 0;
    for (uint32_t count = axis->bins; count > 1;) {
        const uint32_t half = count / 2;
        low += edges[low + half] <= value ? half : 0;
        count -= half;
    }
    return low;
}

/* The slab or rod at a surface's local position, or NULL if there is none. */
SG_INLINE const sg_detector_slab_t *
sg_detector_slab_at(const sg_detector_t *detector,
                    const sg_detector_surface_t *surface, double l0, double l1)
{
    if (surface->material_kind == SG_MATERIAL_NONE) {
        return NULL;
    }
    uint32_t index = surface->material;
    if (surface->material_kind == SG_MATERIAL_MAP) {
        const sg_detector_map_t *map = &sg_detector_maps(detector)[index];
        index =
            map->first_slab + sg_detector_bin(detector, &map->axes[0], l0) +
            sg_detector_bin(detector, &map->axes[1], l1) * map->axes[0].bins;
    }
    const sg_detector_slab_t *slab = &sg_detector_slabs(detector)[index];
    return slab->thickness > 0 ? slab : NULL;
}

#endif
