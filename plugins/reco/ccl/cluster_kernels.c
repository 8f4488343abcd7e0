/* Clusters the pieces that fit in shared memory. */
#define SG_CPU_VECTORS
#include <sagitta/kernel.h>

#define LANES 256
#define GROUPS 5
typedef uint16_t cell_t;

#include "cluster.h"
#if !SG_GPU
#include "sweep.h"
#endif

/* A try takes a third of a microsecond, and a whole piece some tens. */
#define TRIES (SG_GPU ? 256 : 1)

/* Once masked, so few cells do not pay for a CPU's vectors. */
#define FEW_CELLS 64

/* A CPU wants each array to start a line of its cache. */
#define ALIGNMENT (SG_GPU ? 4 : 64)
#define MARGIN (SG_GPU ? CCL_KEY_MARGIN : 16)

typedef struct {
    counters_t counters;
    uint32_t key[MARGIN + CCL_ROOM] __attribute__((aligned(ALIGNMENT)));
    uint32_t row[CCL_ROOM], charge[CCL_ROOM], parent[CCL_ROOM];
    cell_t module_start[CCL_ROOM], bucket[CCL_ROOM], next[CCL_ROOM];
} shared_t;

SG_FN void ccl_cluster(sg_ctx_t ctx, const ccl_args_t *a, shared_t *s,
                       uint32_t group)
{
    piece_t p = make_piece(a, &s->counters, group);
    p.key = s->key + MARGIN;
    p.row = s->row;
    p.charge = s->charge;
    p.parent = s->parent;
    p.module_start = s->module_start;
    p.bucket = s->bucket;
    p.next = s->next;
    if (p.n_cells == 0 && ctx.lane == 0) {
        sg_atomic_swap(&a->piece_reports[group], report_of(0));
    }
    if (p.n_cells > 0 && p.n_cells <= CCL_ROOM) {
#if !SG_GPU
        if ((!a->has_mask || p.n_cells > FEW_CELLS) && !has_thresholds(a) &&
            !p.owner.scattered) {
            sweep_piece(ctx, &p, TRIES);
            return;
        }
#endif
        cluster_piece(ctx, &p, TRIES);
    }
}
SG_GROUP_KERNEL(ccl_cluster, ccl_args_t, shared_t, LANES, GROUPS)
