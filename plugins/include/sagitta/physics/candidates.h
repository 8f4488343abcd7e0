/* Track candidates: lists of measurements, each with a start for its fit.
 *
 * A measurement lies on the sensitive surface whose `source` is its geometry
 * id. A candidate's measurements are in the order in which it passes them. */
#ifndef SAGITTA_PHYSICS_CANDIDATES_H
#define SAGITTA_PHYSICS_CANDIDATES_H

#include <sagitta/soa.h>

#define SG_CANDIDATE_FIELDS(X)                                                 \
    X(ROWS, rows, "", "one row per candidate")                                 \
    X(INDEX, seed, "seeds", "the seed that led to it, if any")                 \
    X(F32, local0, "mm", "position on the first measurement's surface")        \
    X(F32, local1, "mm", "position on the first measurement's surface")        \
    X(F32, phi, "rad", "azimuth of the direction there")                       \
    X(F32, theta, "rad", "polar angle of the direction there")                 \
    X(F32, qop, "1/GeV", "charge over momentum there")                         \
    X(F32, chi2, "", "sum over its measurements")                              \
    X(F32, score, "", "log of the odds that it is no accident")                \
    X(U32, n_holes, "", "sensors crossed between measurements without one")    \
    X(U32, n_measurements, "", "its rows of `members`")                        \
    X(LIST, first_member, "members", "its measurements")                       \
    X(ROWS, members, "", "one row per measurement of a candidate")             \
    X(INDEX, measurement, "measurements", "the measurement")
SG_COLLECTION(sg_track_candidates, SG_CANDIDATE_FIELDS)

#endif
