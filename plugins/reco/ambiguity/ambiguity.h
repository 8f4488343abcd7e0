/* What the host code and the kernels of ambiguity share. */
#ifndef AMBIGUITY_H
#define AMBIGUITY_H

#include <sagitta/physics/candidates.h>
#include <sagitta/ports.h>

#define COUNTED_ROWS(X) X(ROWS, rows, "", "one row per measurement")
SG_COLLECTION(counted_rows, COUNTED_ROWS)

enum { FAULT_MEMBERS };

#define PORTS(X)                                                               \
    X(INPUT, hits, "measurements", counted_rows,                               \
      "what the candidates refer to")                                          \
    X(INPUT, in, "found", sg_track_candidates,                                 \
      "candidates that may share measurements")                                \
    X(OUTPUT, out, "candidates", sg_track_candidates,                          \
      "the survivors, in the same order")

typedef struct {
    SG_VIEWS(PORTS)
    /* By measurement: the candidates that hold it, and the worst of them. */
    uint32_t *uses, *worst_share, *worst_score, *worst_row;
    /* By candidate. `kept` and `n_kept_members` become their sums. */
    uint32_t *kept, *n_kept_members;
    uint32_t *shares; /* the bits of its shared fraction; 0 once it is safe */
    uint32_t min_measurements, max_shared;
    float max_fraction;
} ambiguity_t;

SG_KERNEL(resolve_event, ambiguity_t);
SG_KERNEL(copy_survivor, ambiguity_t);

#endif
