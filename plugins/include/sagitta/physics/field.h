/* The "field" conditions: a magnetic field, in GeV / (e mm).
 *
 *     sg_bfield_at(field, position, b)                  on double[3]
 *     sg_bfield_gradient(field, position, b, gradient)  also dB_i/dx_j, as
 *                                                       gradient[3 * i + j]
 *
 * sg_bfield_atf and sg_bfield_gradientf do the same on float. A map is
 * interpolated linearly along each axis, and the gradient is that of the
 * interpolation. Beyond a map's edge the field is that at the edge. */
#ifndef SAGITTA_PHYSICS_FIELD_H
#define SAGITTA_PHYSICS_FIELD_H

#include <sagitta/math.h>
#include <sagitta/plugin.h>

#define SG_BFIELD_LAYOUT "sagitta.field"
#define SG_BFIELD_VERSION 1
#define SG_BFIELD_PORT(flags)                                                  \
    SG_CONDITIONS_PORT(flags, "field", SG_BFIELD_LAYOUT, SG_BFIELD_VERSION,    \
                       "the magnetic field")

enum {
    SG_BFIELD_CONSTANT = 0,
    SG_BFIELD_XYZ = 1, /* nodes hold (Bx, By, Bz) */
    /* The position is (r, 0, z), n[1] is 1 and nodes hold (Br, 0, Bz). */
    SG_BFIELD_RZ = 2
};

/* Padded, so that a device fetches a node with one load. */
typedef struct __attribute__((aligned(16))) {
    float b[4];
} sg_bfield_node_t;

/* The block's header. The nodes follow it; node (i, j, k) has the number
 * (i * n[1] + j) * n[2] + k. Members that end in f are rounded copies. */
typedef struct __attribute__((aligned(16))) {
    uint32_t kind;
    uint32_t n[3]; /* at least 2 on each axis in use */
    /* Grid coordinate i is to_grid[i] . (x, y, z, 1). */
    float to_gridf[3][4];
    float constantf[4];
    double to_grid[3][4];
    double constant[4]; /* the field everywhere or, of a map, at the origin */
} sg_bfield_t;

SG_INLINE const sg_bfield_node_t *sg_bfield_nodes(const sg_bfield_t *field)
{
    return (const sg_bfield_node_t *)(field + 1);
}

/* Whether it can bend a track at all. */
SG_HOST_INLINE bool sg_bfield_bends(const sg_bfield_t *field)
{
    return field->kind != SG_BFIELD_CONSTANT || field->constant[0] != 0 ||
           field->constant[1] != 0 || field->constant[2] != 0;
}

#define SG_B_REAL float
#define SG_B(name) name##f
#include <sagitta/physics/field_lookup.h>
#undef SG_B_REAL
#undef SG_B

#define SG_B_REAL double
#define SG_B(name) name
#include <sagitta/physics/field_lookup.h>
#undef SG_B_REAL
#undef SG_B

#endif
