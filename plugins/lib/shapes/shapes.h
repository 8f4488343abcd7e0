/* The eight shapes in double precision, for the tools that check, draw and
 * write detectors. The navigator shares none of this, so that it can be
 * validated against it. Points are in a surface's local Cartesian frame. */
#ifndef SAGITTA_SHAPES_SHAPES_H
#define SAGITTA_SHAPES_SHAPES_H

#include "vector.h"

#define GEV_IN_GRAMS 1.782662e-24
#define GRAM_PER_CM3 (1e-3 / GEV_IN_GRAMS) /* GeV / mm^3 */

typedef enum { FORM_PLANE, FORM_CYLINDER, FORM_LINE } shape_form_t;

typedef struct {
    const char *name;
    const char *rule; /* its boundaries, and what they must satisfy */
    uint32_t n_bounds;
    shape_form_t form;
    bool round;  /* it goes all the way around its axis */
    bool curved; /* some of its edges are arcs */
} shape_t;

/* NULL if no surface can have this shape number. */
const shape_t *shape_numbered(uint64_t number);

SG_HOST_INLINE shape_form_t surface_form(const sg_detector_surface_t *surface)
{
    return shape_numbered(surface->shape)->form;
}

SG_HOST_INLINE const sg_detector_mask_t *
surface_masks(const sg_detector_t *detector,
              const sg_detector_surface_t *surface)
{
    return sg_detector_masks(detector) + surface->first_mask;
}

const char *surface_type_name(const sg_detector_surface_t *surface);

bool shape_is_valid(uint32_t shape, const double *bounds);

/* Whether a mask uses the further bounds, which detray lacks. */
bool shape_is_moved(uint32_t shape, const double *bounds);
bool shape_is_sector(uint32_t shape, const double *bounds);
/* Takes a point from a moved mask's own frame to the surface's. */
vec_t shape_from_mask(const double *bounds, vec_t point);

/* How far, in mm, a point on the surface is inside the mask; negative outside.
 * For a line, the point is that of closest approach. */
double shape_margin(uint32_t shape, const double *bounds, vec_t point);

/* How far a point is from the plane or cylinder, whatever its edges. */
double shape_height(uint32_t shape, const double *bounds, vec_t point);

/* The direction gives l0 its sign on a line. */
void shape_coordinates(uint32_t shape, const double *bounds, vec_t point,
                       vec_t direction, double local[2]);

/* The reverse of shape_coordinates. */
vec_t shape_position(uint32_t shape, const double *bounds,
                     const double local[2], vec_t direction);

/* Maps the unit square onto the mask, or onto the wall of a line's cell. Arcs
 * run along `b`. */
vec_t shape_point(uint32_t shape, const double *bounds, double a, double b);

/* The point at (a, b) of one of a surface's masks, in global coordinates. */
SG_HOST_INLINE vec_t mask_point(const sg_detector_surface_t *surface,
                                const sg_detector_mask_t *mask, double a,
                                double b)
{
    return to_global(&surface->placement,
                     shape_point(surface->shape, mask->bounds, a, b));
}

typedef struct {
    double low[3], high[3];
} box_t;

/* A box, along the global axes, that holds all of a mask. */
box_t mask_box(const sg_detector_surface_t *surface,
               const sg_detector_mask_t *mask);

/* The ranges that a surface covers around the global z axis. They are taken
 * from points on it, so they are for drawing and binning, not for proofs. */
typedef struct {
    double r_min, r_max, z_min, z_max;
    double phi_min, phi_max; /* they may pass +-pi */
} extent_t;

extent_t extent_empty(void);
void extent_join(extent_t *extent, const extent_t *other);
/* Its azimuths are 0. */
extent_t mask_extent_rz(const sg_detector_surface_t *surface,
                        const sg_detector_mask_t *mask);
extent_t surface_extent(const sg_detector_t *detector,
                        const sg_detector_surface_t *surface);

#endif
