/* From cells in any order to pieces of whole modules. */
#include "ccl.h"
#include "lanes.h"

#define SURVEY_LANES 256
#define SURVEY_DEPTH (SG_GPU ? 8 : 1) /* loads that a lane keeps in flight */
#define CUT_LANES 1024

SG_FN void look_up(sg_ctx_t ctx, const ccl_args_t *a, uint32_t module)
{
    const uint32_t event = SG_EVENT_OF(a->cells.modules, module);
    const uint32_t row = module - a->cells.modules.offsets[event];
    const uint64_t id = a->cells.geometry_id[module];
    if (row > 0 && a->cells.geometry_id[module - 1] >= id) {
        sg_fault(ctx, event, row, CCL_FAULT_MODULE_ORDER);
    }
    const uint32_t found = sg_find_sensor(a->detector, id);
    if (found == SG_NONE) {
        sg_fault(ctx, event, row, CCL_FAULT_UNKNOWN_MODULE);
        return;
    }
    const sg_sensor_t *sensor = sg_sensors(a->detector) + found;
    const sg_readout_axis_t *axes = sensor->axes;
    const float *edges = sg_edges(a->detector);
    const ccl_readout_t readout = {
        {edges[axes[0].first_edge], edges[axes[1].first_edge]},
        {axes[0].pitch, axes[1].pitch},
        {sensor->shift[0], sensor->shift[1]},
        make_key(axes[0].bins - 1, axes[1].bins - 1),
        found};
    a->readouts[module] = readout;
    a->modules[module].bins0 = axes[0].bins;
    a->modules[module].per_channel =
        1.0f / ((float)axes[0].bins * (float)axes[1].bins);
    if (axes[0].bins == CCL_KEY_ROW) {
        sg_atomic_swap(&a->events[event].full_width, 1);
    }
    a->kinds[module] = (uint8_t)(2 * sensor->dimensions + sensor->swapped);
}

/* A run of cells adds its end to its module's count and takes off its start,
 * so only the rows where the module changes cost anything. */
SG_FN void count_change(sg_ctx_t ctx, const ccl_args_t *a, const tile_t *tile,
                        uint32_t row, uint32_t before, uint32_t after)
{
    const uint32_t n_modules = SG_EVENT_SIZE(a->cells.modules, tile->event);
    uint32_t *counts = a->cursors + a->cells.modules.offsets[tile->event];
    if (before < n_modules) {
        sg_atomic_add(&counts[before], row);
    }
    if (row == tile->n_rows) {
        return;
    }
    if (after < n_modules) {
        sg_atomic_add(&counts[after], 0 - row);
    } else {
        sg_fault(ctx, tile->event, row, CCL_FAULT_MODULE_INDEX);
    }
}

/* Returns whether the module ever falls from one cell to the next. */
SG_FN bool count_cells(sg_ctx_t ctx, const ccl_args_t *a, const tile_t *tile)
{
    const uint32_t *module = a->cells.module + tile->first_row;
    const uint32_t last = sg_min_u32(tile->end, tile->n_rows - 1);
    if (ctx.lane == 0 && tile->begin == 0) {
        count_change(ctx, a, tile, 0, SG_NONE, module[0]);
        count_change(ctx, a, tile, tile->n_rows, module[tile->n_rows - 1], 0);
    }
    bool falls = false;
    for (uint32_t base = tile->begin + ctx.lane; base < last;
         base += SURVEY_DEPTH * ctx.lanes) {
        uint32_t before[SURVEY_DEPTH], after[SURVEY_DEPTH];
        SG_UNROLL
        for (uint32_t k = 0; k < SURVEY_DEPTH; k++) {
            const uint32_t row = base + k * ctx.lanes;
            before[k] = row < last ? module[row] : 0;
            after[k] = row < last ? module[row + 1] : 0;
        }
        SG_UNROLL
        for (uint32_t k = 0; k < SURVEY_DEPTH; k++) {
            if (before[k] != after[k]) {
                count_change(ctx, a, tile, base + k * ctx.lanes + 1, before[k],
                             after[k]);
                falls |= after[k] < before[k];
            }
        }
    }
    return falls;
}

/* The first groups look up modules, and the others go through the cells. */
SG_FN void ccl_survey(sg_ctx_t ctx, const ccl_args_t *a, nothing_t *shared,
                      uint32_t group)
{
    (void)shared;
    if (group < a->n_lookup_tiles) {
        const uint32_t end = sg_min_u32((group + 1) * CCL_LOOKUP_TILE,
                                        SG_SIZE(a->cells.modules));
        SG_FOR_LANES (ctx, module, group * CCL_LOOKUP_TILE, end) {
            look_up(ctx, a, module);
        }
        return;
    }
    const tile_t tile =
        find_tile(a->cells.rows, CCL_SURVEY_TILE, group - a->n_lookup_tiles);
    const bool falls = tile.begin < tile.end && count_cells(ctx, a, &tile);
    if (sg_group_any(ctx, falls) && ctx.lane == 0) {
        sg_atomic_swap(&a->events[tile.event].scattered, 1);
        sg_atomic_swap(&a->totals->n_regroup_tiles, SG_NONE);
    }
}
SG_GROUP_KERNEL(ccl_survey, ccl_args_t, nothing_t, SURVEY_LANES, 4)

/* A module that reaches a multiple of CCL_TILE ends the tile in which it starts
 * and leaves those that it covers empty. */
SG_FN void cut_after(const ccl_args_t *a, uint32_t first, uint32_t begin,
                     uint32_t end)
{
    ccl_tile_t *tiles = a->tiles + first;
    if (end - begin > CCL_ROOM) {
        a->large_tiles[sg_atomic_add(&a->totals->n_large_tiles, 1)] =
            first + begin / CCL_TILE;
    }
    for (uint32_t t = begin / CCL_TILE; t < end / CCL_TILE; t++) {
        const bool overfills =
            t == begin / CCL_TILE && end - t * CCL_TILE > CCL_ROOM;
        tiles[t].cuts[1] = overfills ? begin : end;
        tiles[t].cuts[2] = end;
        tiles[t + 1].cuts[0] = end;
    }
}

/* Writes the offsets of the outputs that have a row per cell. */
SG_FN void copy_offset(const ccl_args_t *a, uint32_t index)
{
    if (a->clusters.rows.offsets) {
        a->clusters.rows.offsets[index] = a->cells.rows.offsets[index];
    }
    if (a->labels.rows.offsets) {
        a->labels.rows.offsets[index] = a->cells.rows.offsets[index];
    }
}

SG_FN void ccl_cut(sg_ctx_t ctx, const ccl_args_t *a, nothing_t *shared,
                   uint32_t event)
{
    (void)shared;
    const uint32_t n_cells = SG_EVENT_SIZE(a->cells.rows, event);
    const uint32_t first = first_tile(a->cells.rows, CCL_TILE, event);
    const uint32_t last = first_tile(a->cells.rows, CCL_TILE, event + 1);
    const uint32_t base = a->cells.modules.offsets[event];
    SG_FOR_LANES (ctx, t, first, last) {
        const ccl_tile_t empty = {{t == first ? 0 : n_cells, n_cells, n_cells},
                                  event,
                                  a->cells.rows.offsets[event],
                                  base,
                                  a->events[event].scattered,
                                  a->events[event].full_width,
                                  {0},
                                  {0}};
        a->tiles[t] = empty;
        a->n_kept[t] = 0;
    }
    if (ctx.lane == 0) {
        copy_offset(a, event);
        if (event + 1 == a->cells.rows.n_events) {
            copy_offset(a, event + 1);
            a->totals->n_tiles = last;
        }
    }

    const range_t mine =
        lane_share(ctx, SG_EVENT_SIZE(a->cells.modules, event));
    uint32_t sum = 0, total;
    for (uint32_t m = base + mine.begin; m < base + mine.end; m++) {
        sum += a->cursors[m];
    }
    uint32_t place = sg_group_scan(ctx, sum, &total);
    for (uint32_t m = base + mine.begin; m < base + mine.end; m++) {
        const uint32_t count = a->cursors[m];
        a->cursors[m] = a->modules[m].first = place;
        a->modules[m].n_cells = count;
        cut_after(a, first, place, place + count);
        place += count;
    }
}
SG_GROUP_KERNEL(ccl_cut, ccl_args_t, nothing_t, CUT_LANES, 1)

/* The order within a module is left to chance; ccl_cluster sorts it. */
SG_FN void ccl_regroup(sg_ctx_t ctx, const ccl_args_t *a, nothing_t *shared,
                       uint32_t group)
{
    (void)shared;
    const tile_t tile = find_tile(a->cells.rows, CCL_SURVEY_TILE, group);
    if (!a->events[tile.event].scattered) {
        return;
    }
    uint32_t *cursors = a->cursors + a->cells.modules.offsets[tile.event];
    SG_FOR_LANES (ctx, row, tile.begin, tile.end) {
        const uint32_t module = a->cells.module[tile.first_row + row];
        a->regrouped[tile.first_row + sg_atomic_add(&cursors[module], 1)] = row;
    }
}
SG_GROUP_KERNEL(ccl_regroup, ccl_args_t, nothing_t, SURVEY_LANES, 4)
