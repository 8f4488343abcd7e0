/* Seeds: three spacepoints that one track may have left. */
#ifndef SAGITTA_PHYSICS_SEEDS_H
#define SAGITTA_PHYSICS_SEEDS_H

#include <sagitta/soa.h>

#define SG_SEEDS(X)                                                            \
    X(ROWS, rows, "", "one row per seed")                                      \
    X(INDEX, bottom, "spacepoints", "the innermost point")                     \
    X(INDEX, middle, "spacepoints", "the point in between")                    \
    X(INDEX, top, "spacepoints", "the outermost point")                        \
    X(F32, weight, "", "quality; higher is better")                            \
    X(F32, z_vertex, "mm", "z at the beam line, from bottom and middle")
SG_COLLECTION(sg_seeds, SG_SEEDS)

#endif
