/* From staged clusters to the rows of the outputs. */
#include "ccl.h"
#include "lanes.h"

#ifndef EMIT_LANES
#define EMIT_LANES 128
#endif

/* Where a tile's output goes. */
typedef struct {
    uint32_t first_row;         /* the event's, in the batch's cells */
    uint32_t first_measurement; /* the event's, in the batch's measurements */
    uint32_t next;              /* measurement, counted within the event */
    bool drops;                 /* whether a threshold drops any cluster */
} target_t;

SG_FN void write_measurement(const ccl_args_t *a, uint32_t row,
                             ccl_position_t position, ccl_summary_t summary)
{
    const sg_measurements_t *out = &a->measurements;
    const uint8_t kind = a->kinds[summary.module];
    out->geometry_id[row] = a->cells.geometry_id[summary.module];
    out->local0[row] = position.local[0];
    out->local1[row] = position.local[1];
    out->var_local0[row] = position.variance[0];
    out->var_local1[row] = position.variance[1];
    out->n_cells[row] = summary.n_cells;
    out->dimensions[row] = kind / 2;
    out->subspace[row] = kind % 2;
    out->diameter[row] = summary.diameter;
    out->charge[row] = summary.charge;
}

/* Each lane holds a cluster, and together their places form one run. The warp
 * walks along that run, so that its stores are neighbours. */
SG_FN void label_places(sg_ctx_t ctx, const ccl_args_t *a, uint32_t first_row,
                        range_t places, uint32_t measurement)
{
    const uint32_t end = sg_warp_read(ctx, places.end, SG_WARP - 1);
    ROLLED
    for (uint32_t base = sg_warp_read(ctx, places.begin, 0); base < end;
         base += SG_WARP) {
        const uint32_t place = base + sg_warp_lane(ctx);
        uint32_t owner = 0;
        SG_UNROLL
        for (uint32_t step = SG_WARP / 2; step > 0; step /= 2) {
            owner += sg_warp_read(ctx, places.begin, owner + step) <= place
                         ? step
                         : 0;
        }
        const uint32_t label = sg_warp_read(ctx, measurement, owner);
        if (place < end && a->clusters.measurement) {
            a->clusters.measurement[first_row + place] = label;
        }
        if (place < end && a->labels.measurement) {
            a->labels.measurement[first_row + a->members[first_row + place]] =
                label;
        }
    }
}

SG_FN void emit_piece(sg_ctx_t ctx, const ccl_args_t *a, const ccl_tile_t *tile,
                      uint32_t piece, target_t *target)
{
    const uint32_t count = tile->n_staged[piece];
    for (uint32_t base = 0; base < count; base += ctx.lanes) {
        const uint32_t c = base + ctx.lane,
                       slot = tile->first_staged[piece] + c;
        range_t places = {tile->cuts[piece + 1], tile->cuts[piece + 1]};
        ccl_summary_t summary = {0, 0, 0, 0};
        ccl_position_t position = {{0, 0}, {0, 0}};
        if (c < count) {
            places.begin = c > 0 ? a->ends[slot - 1] : tile->cuts[piece];
            places.end = a->ends[slot];
            summary = a->summaries[slot];
            position = a->positions[slot];
        }
        const bool kept = summary.n_cells > 0;
        uint32_t n_kept = sg_min_u32(ctx.lanes, count - base);
        const uint32_t measurement =
            target->next +
            (target->drops ? sg_group_scan(ctx, kept, &n_kept) : ctx.lane);
        target->next += n_kept;
        const uint32_t row = target->first_measurement + measurement;
        if (kept) {
            write_measurement(a, row, position, summary);
        }
        if (kept && a->sizes.size) {
            a->sizes.first[row] = places.begin;
            a->sizes.size[row] = places.end - places.begin;
        }
        if (a->members) {
            label_places(ctx, a, target->first_row, places,
                         kept ? measurement : SG_NONE);
        }
    }
}

/* Sets the event's offsets in a block with a row per measurement. */
SG_FN bool claim_rows(sg_ctx_t ctx, sg_rows_t rows, uint32_t event,
                      range_t range, bool writes)
{
    if (!rows.offsets) {
        return true;
    }
    if (writes && event == 0) {
        rows.offsets[0] = 0;
    }
    if (writes) {
        rows.offsets[event + 1] = range.end;
    }
    return sg_fits(ctx, rows.extent, range.end);
}

/* Each group adds up the measurements before its own, which is quicker than a
 * launch for a scan. */
SG_FN void ccl_emit(sg_ctx_t ctx, const ccl_args_t *a, nothing_t *shared,
                    uint32_t group)
{
    (void)shared;
    const ccl_tile_t *tile = &a->tiles[group];
    const uint32_t event = tile->event;
    const uint32_t first = first_tile(a->cells.rows, CCL_TILE, event);
    const uint32_t n_staged = tile->n_staged[0] + tile->n_staged[1];
    if (n_staged == 0 && group != first) {
        return;
    }
    uint32_t in_events = 0, in_tiles = 0;
    ROLLED
    SG_FOR_LANES (ctx, e, 0, event) {
        in_events += a->events[e].n_measurements;
    }
    ROLLED
    SG_FOR_LANES (ctx, t, first, group) {
        in_tiles += a->n_kept[t];
    }
    target_t target = {tile->first_row, 0, 0, a->n_kept[group] != n_staged};
    sg_group_scan(ctx, in_events, &target.first_measurement);
    sg_group_scan(ctx, in_tiles, &target.next);

    const range_t rows = {target.first_measurement,
                          target.first_measurement +
                              a->events[event].n_measurements};
    const bool writes = group == first && ctx.lane == 0;
    const bool fits =
        claim_rows(ctx, a->measurements.rows, event, rows, writes);
    if (claim_rows(ctx, a->sizes.rows, event, rows, writes) && fits) {
        ROLLED
        for (uint32_t piece = 0; piece < 2; piece++) {
            emit_piece(ctx, a, tile, piece, &target);
        }
    }
}
SG_GROUP_KERNEL(ccl_emit, ccl_args_t, nothing_t, EMIT_LANES, 8)
