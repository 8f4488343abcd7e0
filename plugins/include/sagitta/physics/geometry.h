/* The "geometry" conditions: a detector as kernels read it. The block holds
 * each table in both precisions, and real.h decides which one a file sees.
 * Volumes and surfaces have the numbers that they have in detector.h.
 *
 * Each volume is cut into zones: tubes around the z axis, at most one layer of
 * surfaces thick. A track leaves a zone through a door in one of its four
 * walls, which names the next zone and the portal, if any, to report. A grid
 * over each zone lists in every cell the surfaces that reach into it. Where a
 * volume is no tube, its portals are in the grids like other surfaces.
 *
 * Each row is reals followed by 32-bit words, aligned for 16-byte loads. */
#ifndef SAGITTA_PHYSICS_GEOMETRY_H
#define SAGITTA_PHYSICS_GEOMETRY_H

#include <sagitta/physics/detector.h>
#include <sagitta/physics/real.h>

#define SG_GEOMETRY_LAYOUT "sagitta.geometry"
#define SG_GEOMETRY_VERSION 1
#define SG_GEOMETRY_PORT(flags)                                                \
    SG_CONDITIONS_PORT(flags, "geometry", SG_GEOMETRY_LAYOUT,                  \
                       SG_GEOMETRY_VERSION, "the detector, ready to navigate")

/* The flags of a surface. */
enum {
    SG_IS_SENSITIVE = 1 << 0,
    SG_IS_PASSIVE = 1 << 1,
    SG_IS_PORTAL = 1 << 2,
    SG_IS_CYLINDER = 1 << 3,
    SG_IS_WIRE = 1 << 4,
    SG_IS_ROUND = 1 << 5, /* a ring, an annulus or a straw */
    SG_IS_ANNULUS = 1 << 6,
    SG_IS_CONCENTRIC = 1 << 7, /* a cylinder whose l0 is an angle */
    SG_HAS_SLAB = 1 << 8,
    SG_HAS_ROD = 1 << 9,
    SG_HAS_MAP = 1 << 10,
    SG_HAS_MATERIAL = SG_HAS_SLAB | SG_HAS_ROD | SG_HAS_MAP,
    SG_HAS_MASKS = 1 << 11, /* more than its own three bounds can describe */
    SG_LEADS_IN = 1 << 12,  /* a portal whose normal points into its volume */
    SG_IS_SPLIT = 1 << 13,  /* of a wall alone; see sg_door_t */
    SG_IS_SECTOR = 1 << 14, /* a part of a cylinder */
    SG_IS_MOVED = 1 << 15,  /* a flat mask that is off its frame, or turned */
    SG_IS_HEAD_ON = 1 << 16 /* its slab is as thick at any angle */
};

/* The bounds of its first mask fill the gaps between the vectors. */
typedef struct __attribute__((aligned(16))) {
    sg_vec_t centre;
    sg_real_t bound0;
    sg_vec_t w;
    sg_real_t bound1;
    sg_vec_t u;
    sg_real_t bound2;
    sg_vec_t v;
    sg_real_t reserved;
    uint32_t flags;
    uint32_t material; /* a slab or a map */
    uint32_t first_mask, n_masks;
} sg_surface_t;

/* rectangle, trapezoid  hx at y = 0, hy, slope of hx; if moved, from 4 on, x
 *                       and y of the middle and the angle's cosine and sine
 * ring                  rmin, rmax
 * annulus               rmin, rmax, x and y of the beam line, then the cosine
 *                       and sine of the middle angle and of half the opening
 * cylinder              R, zmin, zmax; of a sector, from 4 on, as the annulus
 * straw, drift cell     R or half width, hz */
typedef struct __attribute__((aligned(16))) {
    sg_real_t bounds[8];
    uint32_t link; /* the volume behind it, or SG_NONE */
    uint32_t reserved[3];
} sg_mask_bounds_t;

typedef struct __attribute__((aligned(16))) {
    sg_real_t thickness, x0, l0; /* mm; of a rod, the radius */
    sg_real_t loss;              /* (K / 2) electron density, GeV / mm */
    sg_real_t ln_excitation;     /* ln(I / GeV) */
    sg_real_t ln_plasma;         /* ln(plasma energy / I) */
    sg_real_t reserved[2];
} sg_slab_t;

/* A map is two rows in a row, one for each local coordinate. */
typedef struct __attribute__((aligned(16))) {
    sg_real_t min, range, scale, reserved; /* `scale` is bins / range */
    uint32_t bins, circular;
    uint32_t first_edge; /* SG_NONE if regular */
    uint32_t first_slab;
} sg_map_axis_t;

typedef struct __attribute__((aligned(16))) {
    sg_real_t r_min, r_max, z_min, z_max;
} sg_tube_t;

typedef struct __attribute__((aligned(16))) {
    sg_tube_t tube; /* the volume itself, or else a tube around it */
    uint32_t first_zone, n_zones;
    uint32_t first_portal, n_portals; /* in `entries` */
    uint32_t is_tube;
    uint32_t reserved[3];
} sg_volume_t;

/* A grid has `n_rows` rows along z or r, each of `n_columns` cells in
 * sg_turn(x, y). Each row is stored twice over, so that ranges never wrap. */
typedef struct __attribute__((aligned(16))) {
    sg_tube_t tube;
    sg_real_t row_min, row_scale, last_row, column_scale;
    uint32_t n_rows, n_columns; /* no rows if the zone is empty */
    uint32_t first_cell;
    uint32_t rows_in_r;
} sg_zone_t;

enum { SG_WALL_INNER, SG_WALL_OUTER, SG_WALL_LOW, SG_WALL_HIGH, SG_WALLS };

/* Door SG_WALLS * zone + wall is that whole wall. If it has the flag
 * SG_IS_SPLIT, it stands for `surface` doors from number `zone` on. */
typedef struct __attribute__((aligned(16))) {
    sg_real_t from;   /* its least z or, on a disc, its least r^2 */
    uint32_t zone;    /* behind it; SG_NONE outside the world or at a hole */
    uint32_t surface; /* to report; SG_NONE inside a volume or at a hole */
    uint32_t flags;   /* that surface's */
} sg_door_t;

/* An entry of a cell is a surface's index and these bits, which tell that the
 * cell before, or the one in the row before, lists it too. */
#define SG_ENTRY_LEFT 0x80000000u
#define SG_ENTRY_BELOW 0x40000000u
#define SG_ENTRY_SURFACE 0x3fffffffu

/* The first eight exist in both precisions. Cell i has the entries from
 * cells[i] up to cells[i + 1]. */
#define SG_GEOMETRY_TABLES(X)                                                  \
    X(sg_surface_t, surfaces)                                                  \
    X(sg_mask_bounds_t, masks)                                                 \
    X(sg_slab_t, slabs)                                                        \
    X(sg_map_axis_t, axes)                                                     \
    X(sg_real_t, edges)                                                        \
    X(sg_volume_t, volumes)                                                    \
    X(sg_zone_t, zones)                                                        \
    X(sg_door_t, doors)                                                        \
    X(uint32_t, cells)                                                         \
    X(uint32_t, entries)                                                       \
    X(uint32_t, zone_volumes)                                                  \
    X(uint32_t, surface_volumes)                                               \
    X(uint64_t, sources)

/* The block's header. Offsets count bytes from its start, for single and for
 * double precision. */
#define SG_X_OFFSETS(type, name) uint64_t name##_at[2];
typedef struct {
    uint32_t n_volumes, n_surfaces, n_zones;
    float extent; /* mm; no coordinate in any volume is larger */
    SG_GEOMETRY_TABLES(SG_X_OFFSETS)
} sg_geometry_block_t;

/* What kernels take, by value. */
#define SG_X_POINTER(type, name) const type *name;
typedef struct {
    uint32_t n_volumes, n_surfaces;
    SG_GEOMETRY_TABLES(SG_X_POINTER)
} sg_geometry_t;

/* Pointers into the device's copy, for kernels of the given precision. */
SG_HOST_INLINE sg_geometry_t sg_geometry_view(const sg_conditions_t *conditions,
                                              bool is_double)
{
    const sg_geometry_block_t *block =
        (const sg_geometry_block_t *)conditions->host;
    const char *base = (const char *)conditions->device;
    sg_geometry_t view;
    view.n_volumes = block->n_volumes;
    view.n_surfaces = block->n_surfaces;
#define SG_X_VIEW(type, name)                                                  \
    view.name =                                                                \
        (const type *)(const void *)(base + block->name##_at[is_double]);
    SG_GEOMETRY_TABLES(SG_X_VIEW)
    return view;
}

/* A stand-in for the azimuth that needs no arc tangent. It rises from 0 to 4
 * over a turn, by between 0.5 and 1 per radian. */
SG_INLINE sg_real_t sg_turn(sg_real_t x, sg_real_t y)
{
    const sg_real_t t = sg_div(y, sg_size(x) + sg_size(y) + SG_TINY);
    return x < 0 ? 3 - t : 1 + t;
}

#endif
