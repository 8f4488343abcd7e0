/* The exhaustive scan: a curve tried against every surface of a detector.
 *
 * Surfaces are skipped only where a box around them proves that the curve stays
 * away. Volumes, links and grids have no say in which crossings are found. */
#ifndef SAGITTA_SCAN_SCAN_H
#define SAGITTA_SCAN_SCAN_H

#include "curve.h"
#include <sagitta/text/buffer.h>

/* The farthest outside a mask that a hit may be, in mm. */
#define SCAN_REACH 1.0
/* No ray is followed further. */
#define SCAN_LONGEST 1e6
/* What double precision leaves open about a position, in mm. */
#define SCAN_ROUNDING 1e-9

typedef struct scan_node scan_node_t;

typedef struct {
    const sg_detector_t *detector;
    scan_node_t *nodes;
    uint32_t *portals;
    uint32_t *first_portal; /* by volume, and one more */
} scanner_t;

/* The detector has no faults. Free the scanner after a failure too. */
sg_status_t scanner_init(scanner_t *scanner, const sg_detector_t *detector,
                         sg_error_t *error);
void scanner_free(scanner_t *scanner);

typedef struct {
    point_t point;
    double incidence; /* see crossing_fn */
    double margin;    /* mm inside the mask; negative for a near miss */
    uint32_t surface;
    uint32_t link;
    /* Whether a navigator has to report it: it is inside a mask, between the
     * start and the world's exit and, of a wall's two copies, the one in the
     * volume being entered. */
    bool reported;
    bool astray; /* a sensor or passive, met outside its own volume */
} hit_t;

/* Replaces `hits` with the hit_t up to `length`, in order. Returns false if
 * memory ran out. Any number of threads may share a scanner. */
bool scan_curve(const scanner_t *scanner, const curve_t *curve, double length,
                sg_buffer_t *hits);

/* The margin of a global point on a surface, by the first mask that holds it or
 * else the nearest. */
double surface_margin(const sg_detector_t *detector, uint32_t surface,
                      vec_t position, uint32_t *link);

/* A hit's local coordinates. */
void hit_coordinates(const sg_detector_t *detector, uint32_t surface,
                     const point_t *point, double local[2]);

/* The slab or rod, if any, and the path through it, had the curve passed
 * through `point` on the hit's surface. `tilt` is added to the cosine of the
 * incidence. */
const sg_detector_slab_t *hit_material(const sg_detector_t *detector,
                                       const hit_t *hit, const point_t *point,
                                       double tilt, double *path);

/* Both need volumes that their portals close. */
bool volume_holds(const scanner_t *scanner, uint32_t volume, vec_t position);
uint32_t volume_at(const scanner_t *scanner, vec_t position); /* or SG_NONE */

/* For scan.c: calls curve_meet for each surface whose box comes within `reach`
 * of the chord between two points. */
void scan_near_chord(const scanner_t *scanner, const meeting_t *meeting,
                     const point_t *from, const point_t *to, double reach);

#endif
