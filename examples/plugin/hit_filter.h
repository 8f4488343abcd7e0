/* What the host code and the kernels of hit_filter share. */
#ifndef HIT_FILTER_H_INCLUDED
#define HIT_FILTER_H_INCLUDED

#include <sagitta/physics/points.h>
#include <sagitta/ports.h>

/* A collection of our own. With x, y and z, it can stand in for spacepoints. */
#define KEPT_HITS(X)                                                           \
    X(ROWS, rows, "", "one row per hit that passes")                           \
    X(F32, x, "mm", "global position")                                         \
    X(F32, y, "mm", "global position")                                         \
    X(F32, z, "mm", "global position")                                         \
    X(INDEX, hit, "spacepoints", "the hit's row in the input")
SG_COLLECTION(kept_hits, KEPT_HITS)

#define PORTS(X)                                                               \
    X(INPUT, hits, "spacepoints", sg_points, "all hits")                       \
    X(OUTPUT, kept, "kept_hits", kept_hits, "those that pass")

/* Kernels get this by value. Its pointers lead to device memory. */
typedef struct {
    SG_VIEWS(PORTS)
    uint32_t *places; /* per hit: 1 if it passes; after the scan, its new row */
    float max_z;
} filter_args_t;

SG_KERNEL(mark_hits, filter_args_t);
SG_KERNEL(count_events, filter_args_t);
SG_KERNEL(copy_hits, filter_args_t);

#endif
