/* Where hits came from. Reconstruction reads none of this.
 *
 * A hit id is the input's own name for a hit: TrackML's hit_id, or ACTS's
 * measurement_id. Cells and measurements carry hit ids whether or not there is
 * any truth, and `truth` ties hit ids to particles. */
#ifndef SAGITTA_PHYSICS_TRUTH_H
#define SAGITTA_PHYSICS_TRUTH_H

#include <sagitta/soa.h>

/* Of a cell whose file names no hit. */
#define SG_NO_HIT 0xffffffffffffffffull

/* "cell_hits" has a row per cell, and "hit_ids" one per measurement. */
#define SG_HIT_IDS(X)                                                          \
    X(ROWS, rows, "", "one row per cell or measurement, in the same order")    \
    X(U64, hit_id, "", "the input's hit or measurement id")
SG_COLLECTION(sg_hit_ids, SG_HIT_IDS)

#define SG_TRACK_HITS(X)                                                       \
    X(ROWS, rows, "", "one row per measurement on a track, track by track")    \
    X(U32, track_id, "", "the track's row in its event")                       \
    X(U64, hit_id, "", "for a cluster, the hit that gave most charge")         \
    X(INDEX, measurement, "measurements", "the measurement's row")
SG_COLLECTION(sg_track_hits, SG_TRACK_HITS)

#define SG_PARTICLE_ROWS(X)                                                    \
    X(ROWS, rows, "", "one row per particle; none if there is no truth")       \
    X(U64, particle_id, "", "not 0, and unique in its event")                  \
    X(I32, particle_type, "", "PDG code; 0 if not known")                      \
    X(F32, vx, "mm", "where it was made")                                      \
    X(F32, vy, "mm", "where it was made")                                      \
    X(F32, vz, "mm", "where it was made")                                      \
    X(F32, vt, "mm", "when it was made, multiplied by c")                      \
    X(F32, px, "GeV", "momentum there")                                        \
    X(F32, py, "GeV", "momentum there")                                        \
    X(F32, pz, "GeV", "momentum there")                                        \
    X(F32, m, "GeV", "mass; 0 if not known")                                   \
    X(F32, q, "e", "charge")
#define SG_PARTICLE_EVENTS(X)                                                  \
    X(EVENTS, events, "", "one row per event")                                 \
    X(U64, event, "", "the event's number, for random numbers")
#define SG_PARTICLES(X) SG_PARTICLE_ROWS(X) SG_PARTICLE_EVENTS(X)
SG_COLLECTION(sg_particles, SG_PARTICLES)

/* Particles that may decay. */
#define SG_GENERATED(X)                                                        \
    SG_PARTICLE_ROWS(X)                                                        \
    X(U64, parent_id, "?", "the particle in whose decay it was made, or 0")    \
    X(F32, flight, "?mm", "its path up to its decay; 0 if it has none")        \
    SG_PARTICLE_EVENTS(X)
SG_COLLECTION(sg_generated, SG_GENERATED)

/* Rows ascend by hit id. A hit that several particles made has a row for each.
 * A position or momentum that is not known is 0. */
#define SG_TRUTH(X)                                                            \
    X(ROWS, rows, "", "one row per hit of known origin")                       \
    X(U64, hit_id, "", "the input's hit or measurement id")                    \
    X(U64, particle_id, "", "the particle that made it; 0 for noise")          \
    X(U64, geometry_id, "", "ACTS geometry id of the module")                  \
    X(F32, tx, "mm", "true position")                                          \
    X(F32, ty, "mm", "true position")                                          \
    X(F32, tz, "mm", "true position")                                          \
    X(F32, tpx, "GeV", "true momentum on arrival")                             \
    X(F32, tpy, "GeV", "true momentum on arrival")                             \
    X(F32, tpz, "GeV", "true momentum on arrival")                             \
    X(F32, weight, "", "share of the TrackML score; 0 if there is none")       \
    X(EVENTS, events, "", "one row per event")                                 \
    X(U8, complete, "", "1 if hits with no row are noise, 0 if not known")
SG_COLLECTION(sg_truth, SG_TRUTH)

/* What a simulation knows besides: a row for each row of its truth. */
#define SG_DEPOSITS(X)                                                         \
    X(ROWS, rows, "", "one row per hit")                                       \
    X(F32, tt, "mm", "time, multiplied by c")                                  \
    X(F32, te, "GeV", "energy on arrival")                                     \
    X(F32, deltapx, "GeV", "change of momentum in the sensor")                 \
    X(F32, deltapy, "GeV", "change of momentum in the sensor")                 \
    X(F32, deltapz, "GeV", "change of momentum in the sensor")                 \
    X(F32, deltae, "GeV", "change of energy in the sensor")                    \
    X(U32, index, "", "the hit's number along its particle")                   \
    X(EVENTS, events, "", "one row per event")                                 \
    X(U8, as_cells, "", "1 if the hits became cells, 0 if measurements")
SG_COLLECTION(sg_deposits, SG_DEPOSITS)

#endif
