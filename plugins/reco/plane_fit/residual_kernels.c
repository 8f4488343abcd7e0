/* Finds the rows of each plane, and lists the residuals. */
#include "track.h"

SG_FN void span_plane(sg_ctx_t ctx, const plane_fit_t *a, uint32_t row)
{
    const uint32_t event = SG_EVENT_OF(a->input.rows, row);
    const sg_plane_sensor_t *sensor =
        sg_plane_sensor(a->model.block, a->input.geometry_id[row]);
    if (!sensor) {
        sg_fault(ctx, event, row - a->input.rows.offsets[event],
                 SG_FAULT_UNKNOWN_SURFACE);
        return;
    }
    /* Only the ends of a run of one sensor's rows can be ends of the span. */
    const uint64_t *ids = a->input.geometry_id;
    span_t *span = &a->spans[event * a->model.n_planes + sensor->plane];
    if (row == a->input.rows.offsets[event] || ids[row - 1] != ids[row]) {
        sg_atomic_max(&span->not_begin, ~row);
    }
    if (row + 1 == a->input.rows.offsets[event + 1] ||
        ids[row + 1] != ids[row]) {
        sg_atomic_max(&span->end, row + 1);
    }
}
SG_ITEM_KERNEL(span_plane, plane_fit_t, 256, 4)

SG_FN void write_residuals(sg_ctx_t ctx, const plane_fit_t *a, uint32_t index)
{
    (void)ctx;
    const sg_const_rows_t tracks = a->candidates.rows;
    const sg_plane_residuals_t *out = &a->residuals;
    if (index <= tracks.n_events) {
        out->rows.offsets[index] = a->before[tracks.offsets[index]];
    }
    if (index >= SG_SIZE(tracks)) {
        return;
    }
    const uint32_t event = SG_EVENT_OF(tracks, index);
    const node_t *node = a->nodes + (uint64_t)index * a->model.n_planes;
    for (uint32_t plane = 0, row = a->before[index]; plane < a->model.n_planes;
         plane++, node++) {
        if (!node->is_met) {
            continue;
        }
        out->track_id[row] = index - tracks.offsets[event];
        out->plane[row] = a->model.planes[plane].number;
        out->local0[row] = node->local[0];
        out->local1[row] = node->local[1];
        out->var_local0[row] = node->variance[0];
        out->var_local1[row] = node->variance[1];
        out->measurement[row] =
            node->nearest == SG_NONE
                ? SG_NONE
                : node->nearest - a->input.rows.offsets[event];
        out->on_track[row] = node->hit != SG_NONE;
        out->residual0[row] = node->residual[0];
        out->residual1[row++] = node->residual[1];
    }
}
SG_ITEM_KERNEL(write_residuals, plane_fit_t, 128, 4)
