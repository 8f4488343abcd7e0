/* Clusters the pieces that fit in shared memory. */
#include <sagitta/kernel.h>

typedef uint16_t cell_t;

#include "cluster.h"

#ifndef LANES
#define LANES 256
#define GROUPS 5
#endif

typedef struct {
    uint32_t key[CCL_KEY_MARGIN + CCL_ROOM];
    uint32_t row[CCL_ROOM], charge[CCL_ROOM], parent[CCL_ROOM];
    cell_t module_start[CCL_ROOM], bucket[CCL_ROOM], next[CCL_ROOM];
    counters_t counters;
} shared_t;

SG_FN void ccl_cluster(sg_ctx_t ctx, const ccl_args_t *a, shared_t *s,
                       uint32_t tile)
{
    const uint32_t n_pieces =
        1 + (a->tiles[tile].cuts[1] < a->tiles[tile].cuts[2]);
    ROLLED
    for (uint32_t k = 0; k < n_pieces; k++) {
        piece_t p = make_piece(a, tile, k);
        p.key = s->key + CCL_KEY_MARGIN;
        p.row = s->row;
        p.charge = s->charge;
        p.parent = s->parent;
        p.module_start = s->module_start;
        p.bucket = s->bucket;
        p.next = s->next;
        if (k > 0) {
            sg_barrier(ctx);
        }
        if (p.n_cells > 0 && p.n_cells <= CCL_ROOM) {
            cluster_piece(ctx, &p, &s->counters, tile, k);
        }
    }
}
SG_GROUP_KERNEL(ccl_cluster, ccl_args_t, shared_t, LANES, GROUPS)
