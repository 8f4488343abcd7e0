/* Exact rays and helices, and where they meet a surface. */
#ifndef SAGITTA_SCAN_CURVE_H
#define SAGITTA_SCAN_CURVE_H

#include "shapes/shapes.h"

typedef struct {
    vec_t start;
    vec_t along, across; /* the first direction: along the field and across */
    vec_t sideways;      /* `across`, turned a quarter around the field */
    vec_t axis;          /* the field's direction */
    double turn;         /* rad / mm around it; 0 for a ray */
    double curvature;
} curve_t;

typedef struct {
    double path;
    vec_t position, direction;
} point_t;

/* `bending` is q/p times the field. */
curve_t curve_from(vec_t start, vec_t direction, vec_t bending);
point_t curve_at(const curve_t *curve, double path);

/* `incidence` is the cosine to the normal or, on a line, the sine to the wire:
 * moving the curve by 1 moves the crossing by up to 1 / incidence. */
typedef void crossing_fn(void *data, uint32_t surface, const point_t *point,
                         double incidence);

typedef struct {
    const sg_detector_t *detector;
    const curve_t *curve;
    crossing_fn *on_crossing;
    void *data;
} meeting_t;

/* Calls `on_crossing`, in order, wherever the curve crosses a surface's plane
 * or cylinder, or comes closest to its wire, between two of its points. Masks
 * play no part. A crossing just at one of the points counts on one side of it.
 */
void curve_meet(const meeting_t *meeting, uint32_t surface, const point_t *from,
                const point_t *to);

#endif
