/* Where the hits of a stack of planes lie, and how those of one plane follow
 * those of the one before. It needs no tracks. */
#ifndef SAGITTA_HIT_MAPS_HIT_MAPS_H
#define SAGITTA_HIT_MAPS_HIT_MAPS_H

#include "drawing/report.h"

#include <sagitta/physics/measurements.h>
#include <sagitta/physics/planes.h>

typedef struct {
    uint32_t event;
    float at[2]; /* x and y */
} spot_t;

typedef struct {
    sg_plane_t plane; /* as it was in the first event */
    uint64_t n_hits;
    bool is_shown;     /* of many planes, only some get plots */
    histogram_t map;   /* in the plane's coordinates, if it is shown */
    sg_buffer_t spots; /* of the first events */
} plane_hits_t;

/* It starts as zeros. */
typedef struct {
    plane_hits_t *planes; /* those that are read out, by z */
    uint32_t n_planes;
    uint64_t n_events;
    uint32_t n_kept; /* events among the spots */
    size_t n_spots;
    uint16_t index_of[SG_MAX_LAYER + 1]; /* by number: plus 1, or 0 */
} hit_maps_t;

/* Takes one event. */
sg_status_t hit_maps_add(hit_maps_t *maps, const sg_planes_t *planes,
                         const sg_table_t *measurements, sg_error_t *error);
void hit_maps_free(hit_maps_t *maps);

/* The place among `maps->planes` of the plane with this number, or SG_NONE. */
SG_HOST_INLINE uint32_t hit_maps_index(const hit_maps_t *maps, uint32_t number)
{
    return number <= SG_MAX_LAYER ? maps->index_of[number] - 1u : SG_NONE;
}

/* A plane's range along a local axis, in at most so many bins. */
SG_HOST_INLINE bins_t plane_bins(const sg_plane_t *plane, int axis,
                                 uint32_t most)
{
    return bins_of_channels((double)plane->low[axis], (double)plane->high[axis],
                            (double)plane->pitch[axis], most);
}

/* False along a strip. */
SG_HOST_INLINE bool plane_measures(const sg_plane_t *plane, int axis)
{
    return plane->kind != SG_PLANE_STRIPS ||
           1.5f * plane->pitch[axis] < plane->high[axis] - plane->low[axis];
}

/* The nearest plane before this one that has hits and measures x (0) or y (1),
 * if this one does; else NULL. */
const plane_hits_t *plane_before(const hit_maps_t *maps,
                                 const plane_hits_t *plane, int axis);

/* Whether the beam covers under three channels along a unit vector in x and y.
 * Its correlations then cannot tell which way an axis points. */
bool is_beam_narrow(const sg_buffer_t *spots, double x, double y, double pitch);

/* How a plane's x or y goes with a coordinate of another plane. */
typedef struct {
    bool is_found; /* beyond chance; if not, the rest means nothing */
    bool is_swapped, is_flipped; /* it goes with the other axis; against it */
    double offset;               /* mm, of the plane's hits from the other's */
    double n_pairs;              /* beyond chance, in an event */
} correlation_t;

correlation_t correlate(const hit_maps_t *maps, const plane_hits_t *plane,
                        const plane_hits_t *other, int axis);

/* The sections "Hit maps" and "Correlations". */
void hit_maps_as_html(const hit_maps_t *maps, page_t *page);
void correlations_as_html(const hit_maps_t *maps, page_t *page);

#endif
