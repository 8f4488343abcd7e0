/* What is left once all pieces are clustered. */
#include "rows.h"

#define LANES 256

SG_FN uint32_t total_of(sg_ctx_t ctx, const uint32_t *reports, uint32_t begin,
                        uint32_t end)
{
    uint32_t tries = 1, total;
    sg_group_scan(ctx, sum_reports(ctx, reports, begin, end, &tries), &total);
    return total;
}

SG_FN void set_offset(sg_rows_t rows, uint32_t index, uint32_t offset)
{
    if (rows.offsets) {
        rows.offsets[index] = offset;
    }
}

SG_FN void write_offsets(sg_ctx_t ctx, const ccl_args_t *a)
{
    const ccl_table_t *out = &a->tables[CCL_OUTPUT];
    const uint32_t n_events = a->cells.rows.n_events;
    uint32_t n_rows = 0, total;
    for (uint32_t base = 0; base <= n_events; base += ctx.lanes) {
        const uint32_t e = base + ctx.lane;
        const uint32_t count = e < n_events ? a->event_reports[e] - 1 : 0;
        const uint32_t offset = n_rows + sg_group_scan(ctx, count, &total);
        if (e <= n_events) {
            set_offset(out->measurements.rows, e, offset);
            set_offset(out->sizes.rows, e, offset);
            set_offset(out->shapes.rows, e, offset);
            set_offset(a->clusters.rows, e, a->cells.rows.offsets[e]);
            set_offset(a->labels.rows, e, a->cells.rows.offsets[e]);
        }
        n_rows += total;
    }
    sg_fits(ctx, out->measurements.rows.extent, n_rows);
    if (out->sizes.rows.offsets) {
        sg_fits(ctx, out->sizes.rows.extent, n_rows);
    }
    if (out->shapes.rows.offsets) {
        sg_fits(ctx, out->shapes.rows.extent, n_rows);
    }
}

#define MOVE_COLUMN(type, name, unit, help)                                    \
    SG_IF_##type((void)0, to->name[row] = from->name[staged]);

SG_FN void move_measurement(const sg_measurements_t *to, uint32_t row,
                            const sg_measurements_t *from,
                            uint32_t staged){SG_MEASUREMENTS(MOVE_COLUMN)}

SG_FN void move_size(const sg_cluster_sizes_t *to, uint32_t row,
                     const sg_cluster_sizes_t *from,
                     uint32_t staged){SG_CLUSTER_SIZES(MOVE_COLUMN)}

SG_FN void move_shape(const sg_cluster_shapes_t *to, uint32_t row,
                      const sg_cluster_shapes_t *from,
                      uint32_t staged){SG_CLUSTER_SHAPES(MOVE_COLUMN)}

/* A staged piece has numbered its measurements from 0. */
SG_FN void settle_piece(sg_ctx_t ctx, const ccl_args_t *a,
                        ccl_deferred_t deferred)
{
    const ccl_piece_t piece = a->pieces[deferred.piece];
    const uint32_t count = a->piece_reports[deferred.piece] - 1;
    const uint32_t number = total_of(ctx, a->piece_reports,
                                     piece.owner.first_piece, deferred.piece);
    uint32_t tries = 1, row;
    sg_group_scan(
        ctx, rows_before(ctx, a, piece.owner.event, UINT32_MAX, &tries), &row);
    row += number;
    if (sg_max_u32(row, deferred.first_staged) + count > a->room) {
        return;
    }
    const ccl_table_t *to = &a->tables[CCL_OUTPUT],
                      *from = &a->tables[CCL_STAGING];
    SG_FOR_LANES (ctx, i, 0, count) {
        move_measurement(&to->measurements, row + i, &from->measurements,
                         deferred.first_staged + i);
        if (to->sizes.size) {
            move_size(&to->sizes, row + i, &from->sizes,
                      deferred.first_staged + i);
        }
        if (to->shapes.length0) {
            move_shape(&to->shapes, row + i, &from->shapes,
                       deferred.first_staged + i);
        }
    }
    if (a->clusters.measurement) {
        uint32_t *numbers = a->clusters.measurement + piece.owner.first_row;
        SG_FOR_LANES (ctx, place, piece.begin, piece.end) {
            numbers[place] += numbers[place] != SG_NONE ? number : 0;
        }
    }
}

SG_FN void ccl_settle(sg_ctx_t ctx, const ccl_args_t *a, nothing_t *shared,
                      uint32_t group)
{
    (void)shared;
    if (group == 0) {
        write_offsets(ctx, a);
    }
    for (uint32_t i = group; i < a->totals->n_deferred;
         i += a->n_settle_groups) {
        settle_piece(ctx, a, a->deferred[i]);
    }
}
SG_GROUP_KERNEL(ccl_settle, ccl_args_t, nothing_t, LANES, 4)

SG_FN void ccl_label(sg_ctx_t ctx, const ccl_args_t *a, nothing_t *shared,
                     uint32_t group)
{
    (void)shared;
    const tile_t tile = find_tile(a->cells.rows, CCL_SURVEY_TILE, group);
    uint32_t *labels = a->labels.measurement + tile.first_row;
    SG_FOR_LANES (ctx, row, tile.first_row + tile.begin,
                  tile.first_row + tile.end) {
        labels[a->clusters.cell[row]] = a->clusters.measurement[row];
    }
}
SG_GROUP_KERNEL(ccl_label, ccl_args_t, nothing_t, LANES, 4)
