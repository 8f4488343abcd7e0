/* The ports and faults of track_finding. */
#ifndef TRACK_FINDING_PORTS_H
#define TRACK_FINDING_PORTS_H

#include <sagitta/physics/beam.h>
#include <sagitta/physics/candidates.h>
#include <sagitta/physics/field.h>
#include <sagitta/physics/layers.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/physics/planes.h>
#include <sagitta/physics/real.h>
#include <sagitta/physics/search_region.h>

#define SEED_POINTS(X)                                                         \
    X(ROWS, rows, "", "one row per point")                                     \
    X(INDEX, measurement, "measurements", "the point's measurement")
SG_COLLECTION(seed_points, SEED_POINTS)

#define SEED_TRIPLES(X)                                                        \
    X(ROWS, rows, "", "one row per seed")                                      \
    X(INDEX, bottom, "spacepoints", "the innermost point")                     \
    X(INDEX, middle, "spacepoints", "the point in between")                    \
    X(INDEX, top, "spacepoints", "the outermost point")
SG_COLLECTION(seed_triples, SEED_TRIPLES)

#define SEED_VERDICTS(X)                                                       \
    X(ROWS, rows, "", "one row per seed")                                      \
    X(U8, rejected, "?", "not 0 for a seed to leave out")
SG_COLLECTION(seed_verdicts, SEED_VERDICTS)

#define PORTS(X)                                                               \
    X(INPUT, input, "measurements", sg_hit_input,                              \
      "pixel and strip measurements")                                          \
    X(OPTIONAL_INPUT, shapes, "cluster_shapes", sg_cluster_shapes,             \
      "the lengths of the clusters")                                           \
    X(OPTIONAL_INPUT, depths, "depths", sg_depths,                             \
      "of hits that are off their planes")                                     \
    X(CONDITIONS, planes, SG_PLANES_PORT(SG_INPUT | SG_OPTIONAL))              \
    X(CONDITIONS, layers, SG_LAYERS_PORT(SG_INPUT))                            \
    X(CONDITIONS, field, SG_BFIELD_PORT(SG_INPUT))                             \
    X(CONDITIONS, beam, SG_BEAM_PORT(SG_INPUT | SG_OPTIONAL))                  \
    X(CONDITIONS, region, SG_REGION_PORT(SG_INPUT | SG_OPTIONAL))              \
    X(OPTIONAL_INPUT, given, "seeds", seed_triples,                            \
      "triples of points to follow, in place of the finder's own")             \
    X(OPTIONAL_INPUT, given_points, "spacepoints", seed_points,                \
      "the points that those refer to")                                        \
    X(OPTIONAL_INPUT, verdicts, "params", seed_verdicts,                       \
      "which of those to leave out")                                           \
    X(OUTPUT, out, "candidates", sg_track_candidates,                          \
      "by the layer and azimuth of their first hits")                          \
    X(OPTIONAL_OUTPUT, report, "passes", sg_passes, "what each pass did")

enum {
    FAULT_SEED_INDEX = SG_HIT_FAULTS,
    FAULT_SEED_PARAMS,
    FAULT_TOO_MANY,
    FAULT_TOO_DENSE,
    FAULT_CROWDED_PLANES
};

#endif
