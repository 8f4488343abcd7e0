#include <sagitta/kernel.h>

#include "track_hits.h"

SG_FN void track_hits_name(sg_ctx_t ctx, const track_hits_args_t *a,
                           uint32_t row)
{
    const sg_const_rows_t rows = a->states.rows;
    if (row <= rows.n_events) {
        a->out.rows.offsets[row] = rows.offsets[row];
    }
    if (row >= SG_SIZE(rows)) {
        return;
    }
    const uint32_t event = SG_EVENT_OF(rows, row);
    const uint32_t measurement = a->states.measurement[row];
    if (measurement >= SG_EVENT_SIZE(a->ids.rows, event)) {
        sg_fault(ctx, event, row - rows.offsets[event], 0);
        return;
    }
    a->out.track_id[row] = a->states.track_id[row];
    a->out.hit_id[row] =
        a->ids.hit_id[a->ids.rows.offsets[event] + measurement];
    a->out.measurement[row] = measurement;
}
SG_ITEM_KERNEL(track_hits_name, track_hits_args_t, 256, 1)
