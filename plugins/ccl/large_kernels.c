/* Clusters the modules that shared memory cannot hold, one to a group. */
#include <sagitta/kernel.h>

typedef uint32_t cell_t;

#include "cluster.h"

#ifndef LARGE_LANES
#define LARGE_LANES 1024
#define LARGE_GROUPS 1
#endif

/* Such a module is always the second piece of its tile. */
SG_FN void ccl_cluster_large(sg_ctx_t ctx, const ccl_args_t *a,
                             counters_t *counters, uint32_t group)
{
    const uint32_t tile = a->large_tiles[group];
    piece_t p = make_piece(a, tile, 1);
    p.key = a->work + (size_t)(p.first_row + p.first_place) * CCL_WORK_ARRAYS +
            (tile + 1) * CCL_KEY_MARGIN;
    p.row = p.key + p.n_cells;
    p.charge = p.row + p.n_cells;
    p.parent = p.charge + p.n_cells;
    p.module_start = p.parent + p.n_cells;
    p.bucket = p.module_start + p.n_cells;
    p.next = p.bucket + p.n_cells;
    cluster_piece(ctx, &p, counters, tile, 1);
}
SG_GROUP_KERNEL(ccl_cluster_large, ccl_args_t, counters_t, LARGE_LANES,
                LARGE_GROUPS)
