/* Tracks to be transported: where each starts, and how well that is known.
 *
 * A free start has a position. A bound start has a surface and local
 * coordinates instead, and a position of zero. Both have a momentum, which is
 * never zero. A kernel reads `l0` and `l1` only where there is a surface. */
#ifndef SAGITTA_PHYSICS_TRACKS_H
#define SAGITTA_PHYSICS_TRACKS_H

#include <sagitta/math.h>
#include <sagitta/soa.h>

/* A covariance of (l0, l1, phi, theta, q/p, t) is kept as its lower triangle,
 * row by row. For a free start l0 and l1 lie across the direction, along
 * increasing phi and decreasing theta. */
#define SG_COVARIANCE_SIZE 21
#define SG_COVARIANCE_AT(row, column) ((row) * ((row) + 1) / 2 + (column))

#define SG_TRACKS(X)                                                           \
    X(ROWS, rows, "", "one row per track")                                     \
    X(U64, track_id, "", "the track's number in its source")                   \
    X(F64, x, "mm", "global position of a free start")                         \
    X(F64, y, "mm", "global position of a free start")                         \
    X(F64, z, "mm", "global position of a free start")                         \
    X(F64, t, "mm", "time, multiplied by c")                                   \
    X(F64, px, "GeV", "momentum")                                              \
    X(F64, py, "GeV", "momentum")                                              \
    X(F64, pz, "GeV", "momentum")                                              \
    X(F64, q, "e", "charge; 0 for a neutral particle")                         \
    X(INDEX, surface, "detector", "surface of a bound start; else none")       \
    X(F64, l0, "", "first local coordinate of a bound start")                  \
    X(F64, l1, "", "second local coordinate of a bound start")                 \
    X(INDEX, covariance, "elements", "first of 21; none for the defaults")     \
    X(ROWS, elements, "", "one row per element of a covariance")               \
    X(F64, element, "", "lower triangle, row by row")                          \
    X(EVENTS, defaults, "", "errors of the tracks that have no covariance")    \
    X(F64, sigma_l0, "", "standard deviation, in l0's own unit")               \
    X(F64, sigma_l1, "", "standard deviation, in l1's own unit")               \
    X(F64, sigma_phi, "rad", "standard deviation")                             \
    X(F64, sigma_theta, "rad", "standard deviation")                           \
    X(F64, sigma_qop_relative, "", "standard deviation over |q/p|")            \
    X(F64, sigma_t, "mm", "standard deviation")
SG_COLLECTION(sg_tracks, SG_TRACKS)

/* The start covariance of row `row` of the batch, which is in event `event`
 * and has the given q/p. */
SG_INLINE void sg_track_covariance(const sg_tracks_const_t *tracks,
                                   uint32_t event, uint32_t row, double qop,
                                   double covariance[SG_COVARIANCE_SIZE])
{
    const uint32_t first = tracks->covariance[row];
    if (first != SG_NONE) {
        const double *elements =
            tracks->element + tracks->elements.offsets[event] + first;
        for (int i = 0; i < SG_COVARIANCE_SIZE; i++) {
            covariance[i] = elements[i];
        }
        return;
    }
    const double sigma[6] = {tracks->sigma_l0[event],
                             tracks->sigma_l1[event],
                             tracks->sigma_phi[event],
                             tracks->sigma_theta[event],
                             tracks->sigma_qop_relative[event] * qop,
                             tracks->sigma_t[event]};
    for (int i = 0; i < SG_COVARIANCE_SIZE; i++) {
        covariance[i] = 0;
    }
    for (int i = 0; i < 6; i++) {
        covariance[SG_COVARIANCE_AT(i, i)] = sigma[i] * sigma[i];
    }
}

#endif
