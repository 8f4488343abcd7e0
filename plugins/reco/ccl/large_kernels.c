/* Clusters the modules that shared memory cannot hold. It runs before
 * ccl_cluster, which needs its reports, and so always stages its rows. */
#include <sagitta/kernel.h>

#define LANES 512
typedef uint32_t cell_t;

#include "cluster.h"

typedef struct {
    counters_t counters;
    giants_t giants;
} shared_t;

SG_FN void ccl_cluster_large(sg_ctx_t ctx, const ccl_args_t *a, shared_t *s,
                             uint32_t group)
{
    for (uint32_t i = group; i < a->totals->n_large; i += a->n_large_groups) {
        piece_t p = make_piece(a, &s->counters, a->large[i]);
        p.giants = &s->giants;
        p.key = a->work +
                (size_t)(p.owner.first_row + p.first_place) * CCL_WORK_ARRAYS +
                (p.index + 1) * CCL_KEY_MARGIN;
        p.row = p.key + p.n_cells;
        p.charge = p.row + p.n_cells;
        p.parent = p.charge + p.n_cells;
        p.module_start = p.parent + p.n_cells;
        p.bucket = p.module_start + p.n_cells;
        p.next = p.bucket + p.n_cells;
        cluster_piece(ctx, &p, 0);
        sg_barrier(ctx);
    }
}
SG_GROUP_KERNEL(ccl_cluster_large, ccl_args_t, shared_t, LANES, 2)
