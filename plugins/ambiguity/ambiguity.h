/* What the host code and the kernels of ambiguity share. */
#ifndef AMBIGUITY_H
#define AMBIGUITY_H

#include <sagitta/host.h>
#include <sagitta/physics/candidates.h>

#define COUNTED_ROWS(X) X(ROWS, rows, "", "one row per measurement")
SG_COLLECTION(counted_rows, COUNTED_ROWS)

enum { FAULT_MEMBERS };

typedef struct {
    sg_const_rows_t hits;
    sg_track_candidates_const_t in;
    sg_track_candidates_t out;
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
