/* What transport writes: records along each track, and a summary of it.
 *
 * Records are grouped by track, in the order of the tracks, and ordered along
 * each. Real columns have the precision of the step that made them, so each
 * collection has two schemas: sg_crossings_f32 and sg_crossings_f64, and so on.
 */
#ifndef SAGITTA_PHYSICS_RECORDS_H
#define SAGITTA_PHYSICS_RECORDS_H

#include <sagitta/soa.h>

/* Why a track ended. */
enum {
    SG_TRACK_RUNNING = 0,
    SG_TRACK_LEFT_WORLD = 1,
    SG_TRACK_PATH_LIMIT = 2,
    SG_TRACK_MOMENTUM_LIMIT = 3,
    SG_TRACK_STOPPED = 4, /* it lost all its energy in material */
    SG_TRACK_STEP_LIMIT = 5,
    SG_TRACK_OUTSIDE = 6,   /* it starts in no volume */
    SG_TRACK_NO_PORTAL = 7, /* it met a hole in its volume's portals */
    SG_TRACK_BAD_START = 8, /* numbers out of range, or no such surface */
    SG_TRACK_BY_ACTOR = 100 /* this and higher numbers are for other actors */
};

#define SG_RECORD_HEAD(X)                                                      \
    X(ROWS, rows, "", "one row per record")                                    \
    X(U64, track_id, "", "the track's number in its source")                   \
    X(U32, step, "", "the record's number along the track")                    \
    X(I32, volume, "", "the volume; -1 for a start outside the world")         \
    X(I32, surface, "", "the surface's global index; -1 if on none")           \
    X(I32, type, "", "0 portal, 1 sensitive, 2 passive, -1 no surface")        \
    X(U64, geometry_id, "", "the surface's foreign id; all ones if none")

#define SG_POSITION(X, REAL)                                                   \
    X(REAL, x, "mm", "global position")                                        \
    X(REAL, y, "mm", "global position")                                        \
    X(REAL, z, "mm", "global position")

#define SG_MOTION(X, REAL)                                                     \
    X(REAL, t, "mm", "time, multiplied by c")                                  \
    X(REAL, px, "GeV", "momentum")                                             \
    X(REAL, py, "GeV", "momentum")                                             \
    X(REAL, pz, "GeV", "momentum")

#define SG_PATH_LENGTH(X, REAL)                                                \
    X(REAL, path, "mm", "from the start; negative going backwards")

#define SG_LOCAL(X, REAL)                                                      \
    X(REAL, l0, "", "first local coordinate, in mm or rad")                    \
    X(REAL, l1, "", "second local coordinate, in mm or rad")

#define SG_CROSSINGS(X, REAL)                                                  \
    SG_RECORD_HEAD(X)                                                          \
    SG_PATH_LENGTH(X, REAL)                                                    \
    SG_POSITION(X, REAL)                                                       \
    SG_LOCAL(X, REAL)                                                          \
    SG_MOTION(X, REAL)

#define SG_COVARIANCE_ROW(X, REAL, i)                                          \
    X(REAL, c##i##0, "", "covariance with l0")                                 \
    X(REAL, c##i##1, "", "covariance with l1")                                 \
    X(REAL, c##i##2, "", "covariance with phi")                                \
    X(REAL, c##i##3, "", "covariance with theta")                              \
    X(REAL, c##i##4, "", "covariance with q/p")                                \
    X(REAL, c##i##5, "", "covariance with t")

/* Off any surface, l0 and l1 are 0 and lie across the direction, along
 * increasing phi and decreasing theta. */
#define SG_BARE_STATES(X, REAL)                                                \
    SG_RECORD_HEAD(X)                                                          \
    SG_PATH_LENGTH(X, REAL)                                                    \
    SG_POSITION(X, REAL)                                                       \
    SG_LOCAL(X, REAL)                                                          \
    X(REAL, phi, "rad", "azimuth of the direction")                            \
    X(REAL, theta, "rad", "polar angle of the direction")                      \
    X(REAL, qop, "1/GeV", "q/p; 1/p of a neutral particle")                    \
    X(REAL, t, "mm", "time, multiplied by c")

#define SG_STATES(X, REAL)                                                     \
    SG_BARE_STATES(X, REAL)                                                    \
    SG_COVARIANCE_ROW(X, REAL, 0)                                              \
    SG_COVARIANCE_ROW(X, REAL, 1)                                              \
    SG_COVARIANCE_ROW(X, REAL, 2)                                              \
    SG_COVARIANCE_ROW(X, REAL, 3)                                              \
    SG_COVARIANCE_ROW(X, REAL, 4)                                              \
    SG_COVARIANCE_ROW(X, REAL, 5)

#define SG_MATERIAL_STEPS(X, REAL)                                             \
    SG_RECORD_HEAD(X)                                                          \
    X(REAL, path_in_material, "mm", "what the track traverses")                \
    X(REAL, thickness, "mm", "of the slab, or the radius of the rod")          \
    X(REAL, X0, "mm", "radiation length")                                      \
    X(REAL, L0, "mm", "nuclear interaction length")

#define SG_TRACK_HEAD(X)                                                       \
    X(ROWS, rows, "", "one row per track")                                     \
    X(U64, track_id, "", "the track's number in its source")                   \
    X(U32, status, "",                                                         \
      "1 left the world, 2 path limit, 3 momentum limit, 4 stopped in "        \
      "material, 5 step limit, 6 starts outside, 7 no portal, 8 bad start")    \
    X(U32, finished, "", "1 if it left the world, else 0")

#define SG_SUMMARY(X, REAL)                                                    \
    SG_TRACK_HEAD(X)                                                           \
    X(U32, n_surfaces, "", "surfaces crossed, portals included")               \
    X(U32, n_steps, "", "steps taken")                                         \
    SG_PATH_LENGTH(X, REAL)                                                    \
    SG_POSITION(X, REAL)                                                       \
    SG_MOTION(X, REAL)

#define SG_MATERIAL_SUMS(X, REAL)                                              \
    SG_TRACK_HEAD(X)                                                           \
    X(REAL, eta, "", "pseudorapidity at the start")                            \
    X(REAL, phi, "rad", "azimuth at the start")                                \
    X(REAL, sX0, "", "path in material, in radiation lengths")                 \
    X(REAL, sL0, "", "path in material, in interaction lengths")               \
    X(REAL, tX0, "", "nominal thickness, in radiation lengths")                \
    X(REAL, tL0, "", "nominal thickness, in interaction lengths")              \
    X(U32, n_records, "", "surfaces with material")                            \
    X(REAL, qop, "1/GeV", "q/p at the end")                                    \
    X(REAL, var_l0, "", "variance at the last sensor or material")             \
    X(REAL, var_l1, "", "variance there")                                      \
    X(REAL, var_phi, "rad^2", "variance there")                                \
    X(REAL, var_theta, "rad^2", "variance there")                              \
    X(REAL, var_qop, "1/GeV^2", "variance there")

#define SG_CROSSINGS_F32(X) SG_CROSSINGS(X, F32)
#define SG_CROSSINGS_F64(X) SG_CROSSINGS(X, F64)
#define SG_BARE_STATES_F32(X) SG_BARE_STATES(X, F32)
#define SG_BARE_STATES_F64(X) SG_BARE_STATES(X, F64)
#define SG_STATES_F32(X) SG_STATES(X, F32)
#define SG_STATES_F64(X) SG_STATES(X, F64)
#define SG_MATERIAL_STEPS_F32(X) SG_MATERIAL_STEPS(X, F32)
#define SG_MATERIAL_STEPS_F64(X) SG_MATERIAL_STEPS(X, F64)
#define SG_SUMMARY_F32(X) SG_SUMMARY(X, F32)
#define SG_SUMMARY_F64(X) SG_SUMMARY(X, F64)
#define SG_MATERIAL_SUMS_F32(X) SG_MATERIAL_SUMS(X, F32)
#define SG_MATERIAL_SUMS_F64(X) SG_MATERIAL_SUMS(X, F64)
SG_COLLECTION(sg_crossings_f32, SG_CROSSINGS_F32)
SG_COLLECTION(sg_crossings_f64, SG_CROSSINGS_F64)
SG_COLLECTION(sg_bare_states_f32, SG_BARE_STATES_F32)
SG_COLLECTION(sg_bare_states_f64, SG_BARE_STATES_F64)
SG_COLLECTION(sg_states_f32, SG_STATES_F32)
SG_COLLECTION(sg_states_f64, SG_STATES_F64)
SG_COLLECTION(sg_material_steps_f32, SG_MATERIAL_STEPS_F32)
SG_COLLECTION(sg_material_steps_f64, SG_MATERIAL_STEPS_F64)
SG_COLLECTION(sg_summary_f32, SG_SUMMARY_F32)
SG_COLLECTION(sg_summary_f64, SG_SUMMARY_F64)
SG_COLLECTION(sg_material_sums_f32, SG_MATERIAL_SUMS_F32)
SG_COLLECTION(sg_material_sums_f64, SG_MATERIAL_SUMS_F64)

#endif
