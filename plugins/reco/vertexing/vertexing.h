/* What the host side of `vertexing` and its kernels share.
 *
 * axis_kernels.c   finds the line that an event's tracks come from, takes each
 *                  track there, and orders them along it
 * find_kernels.c   fits a mixture of too many vertices to the tracks' z, and
 *                  removes those that the likelihood can do without
 * fit_kernels.c    fits the rest in space, and writes them
 *
 * An event has as many slots for vertices as it has tracks, at the same rows.
 * A vertex is summed by one warp in a fixed order, so results repeat. */
#ifndef VERTEXING_VERTEXING_H
#define VERTEXING_VERTEXING_H

#include <sagitta/physics/beam.h>
#include <sagitta/physics/field.h>
#include <sagitta/physics/vertices.h>

#define PORTS(X)                                                               \
    X(INPUT, tracks, "tracks", sg_perigees, "at the beam line")                \
    X(CONDITIONS, beam, SG_BEAM_PORT(SG_INPUT | SG_OPTIONAL))                  \
    X(CONDITIONS, field, SG_BFIELD_PORT(SG_INPUT | SG_OPTIONAL))               \
    X(OUTPUT, vertices, "vertices", sg_vertices, "the collisions")             \
    X(OUTPUT, links, "vertex_tracks", sg_vertex_tracks, "their tracks")

#define NOWHERE 1e15f    /* the z of a track that is of no use */
#define LONGEST_STRIP 8u /* rows that may be read past the last */
#define REACH 5.0f       /* in errors of z; a track has no say beyond it */

typedef struct {
    double at[2], tilt[2]; /* at z = 0 */
} axis_t;

typedef struct {
    axis_t axis;
    float var_across; /* of collisions about the axis */
    float widest;     /* a track with a greater error of z finds no vertex */
    uint32_t n_vertices;
    bool constrained, settled;
} event_t;

/* A track as a straight line near the axis. Its two distances from a vertex
 * are independent, and have the errors 1 / by_left and 1 / by_z. */
typedef struct {
    float x, y, z, cosine, sine, cot;
    float lean; /* the error in z that goes with one to the left */
    float by_left, by_z;
    float pt2;
    uint32_t track_id;
    float z_on_axis, by_z_on_axis,
        miss2; /* the last is of the axis, in errors */
} ray_t;

typedef struct {
    float z, size;   /* the latter is the sum of its tracks' weights */
    float precision; /* of z */
    float cost;      /* the log likelihood that it takes to be rid of it */
    bool merges;     /* that is with the next one, and not by deleting it */
} seed_t;

typedef struct {
    float at[3], size; /* what the weights follow from; a size of 0 for none */
    float fitted[3], covariance[6], chi2, ndf;
    float free[3], var_free[3];
    float sum_pt2;
    uint32_t n_tracks, leading_track;
} vertex_t;

typedef struct {
    SG_VIEWS(PORTS)
    sg_beam_t beam;
    double bz;
    bool constrains;
    event_t *events;
    uint32_t groups; /* that share an event's vertices */

    ray_t *unsorted;
    uint64_t *keys, *sorted_keys;
    uint32_t *rows, *sorted_rows;
    /* By event and z. */
    ray_t *rays;
    float *z, *by_z;
    float *stray; /* the density of tracks from no vertex, by the error of z */
    float *floor; /* the same, given how far the track misses the axis */
    float *share; /* 1 / the density of all that may explain the track */

    seed_t *seeds, *moved; /* a launch reads the first and writes the second */
    vertex_t *slots;
    float worth; /* the least cost of a seed that stays */
    bool judges, is_first, is_last, writes;
} vertexing_t;

SG_KERNEL(vertexing_axis, vertexing_t);
SG_KERNEL(vertexing_project, vertexing_t);
SG_KERNEL(vertexing_arrange, vertexing_t);
SG_KERNEL(vertexing_sow, vertexing_t);
SG_KERNEL(vertexing_explain, vertexing_t);
SG_KERNEL(vertexing_move, vertexing_t);
SG_KERNEL(vertexing_prune, vertexing_t);
SG_KERNEL(vertexing_place, vertexing_t);
SG_KERNEL(vertexing_share, vertexing_t);
SG_KERNEL(vertexing_fit, vertexing_t);
SG_KERNEL(vertexing_cull, vertexing_t);
SG_KERNEL(vertexing_list, vertexing_t);

SG_INLINE axis_t stated_axis(const sg_beam_t *beam)
{
    const axis_t axis = {
        {beam->position[0] - beam->tilt[0] * beam->position[2],
         beam->position[1] - beam->tilt[1] * beam->position[2]},
        {beam->tilt[0], beam->tilt[1]}};
    return axis;
}

typedef struct {
    uint32_t begin, end;
} range_t;

/* The first row in a range whose z is not below this one. `step` is how many
 * floats a row has. */
SG_INLINE uint32_t first_from(const float *values, size_t step, range_t range,
                              float z)
{
    uint32_t low = range.begin;
    for (uint32_t count = range.end - low + 1; count > 1;) {
        const uint32_t half = count / 2;
        low += values[step * (low + half - 1)] < z ? half : 0;
        count -= half;
    }
    return low;
}

SG_INLINE uint32_t first_seed(const seed_t *seeds, range_t slots, float z)
{
    return first_from((const float *)seeds, sizeof *seeds / sizeof(float),
                      slots, z);
}

SG_INLINE uint32_t first_track(const vertexing_t *a, uint32_t event, float z)
{
    const range_t all = {a->tracks.rows.offsets[event],
                         a->tracks.rows.offsets[event + 1]};
    return first_from(a->z, 1, all, z);
}

/* The tracks that may have a say between two values of z. */
SG_INLINE range_t tracks_near(const vertexing_t *a, uint32_t event, float low,
                              float high)
{
    const float reach = REACH * a->events[event].widest;
    const range_t near = {first_track(a, event, low - reach),
                          first_track(a, event, high + reach)};
    return near;
}

SG_INLINE range_t slots_of(const vertexing_t *a, uint32_t event)
{
    const uint32_t first = a->tracks.rows.offsets[event];
    const range_t slots = {first, first + a->events[event].n_vertices};
    return slots;
}

/* Shares an event's slots among the warps of its groups. */
#define FOR_WARP_SLOTS(ctx, a, group, slots, k)                                \
    for (uint32_t k = (slots).begin +                                          \
                      (group) % (a)->groups * sg_warp_count(ctx) +             \
                      sg_warp_index(ctx);                                      \
         k < (slots).end; k += (a)->groups * sg_warp_count(ctx))

#endif
