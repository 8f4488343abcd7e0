/* From cells in any order to pieces of whole modules. */
#define SG_CPU_VECTORS
#include "rows.h"

#define SURVEY_LANES 256
#define SURVEY_DEPTH 16u /* cells that a lane looks at in one go */

SG_FN void look_up(sg_ctx_t ctx, const ccl_args_t *a, const tile_t *tile,
                   uint32_t row)
{
    const uint32_t event = tile->event, module = tile->first_row + row;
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
        found,
        id,
        sensor->dimensions,
        sensor->swapped};
    a->readouts[module] = readout;
    if (axes[0].bins == CCL_KEY_ROW) {
        sg_atomic_swap(&a->events[event].full_width, 1);
    }
}

/* A run of cells adds its end to its module's count and takes off its start,
 * so only the rows where the module changes cost anything. */
SG_FN void count_change(sg_ctx_t ctx, const ccl_args_t *a, const tile_t *tile,
                        uint32_t row, uint32_t before, uint32_t after)
{
    const uint32_t n_modules = SG_EVENT_SIZE(a->cells.modules, tile->event);
    uint32_t *counts = a->counts + a->cells.modules.offsets[tile->event];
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

#if !SG_GPU
#define MOST_SEARCHES (CCL_SURVEY_TILE / 8)

SG_FN bool ascends(const uint32_t *module, size_t count)
{
    uint32_t falls = 0;
    for (size_t i = 1; i < count; i++) {
        falls |= module[i] < module[i - 1];
    }
    return !falls;
}

/* Sets `end[k]` to the last row whose module is at most k above the first
 * row's. The searches go in step, so that their loads overlap. Meanwhile it
 * asks for the rows from `count` up to `far`. */
SG_FN void find_ends(const uint32_t *module, uint32_t count, uint32_t far,
                     uint32_t n_modules, uint32_t *end)
{
    uint32_t asked = count;
    memset(end, 0, n_modules * sizeof *end);
    for (; count > 1; count -= count / 2) {
        const uint32_t half = count / 2;
        for (uint32_t k = 0; k < n_modules; k++) {
            end[k] += module[end[k] + half] <= module[0] + k ? half : 0;
            if (asked < far) {
                sg_prefetch(module + asked);
                asked += 64 / sizeof *module;
            }
        }
    }
}

/* A CPU is quicker to search for the changes up to row `last`. Returns false,
 * with nothing counted, if the modules fall or are too many. */
SG_FN bool count_by_search(sg_ctx_t ctx, const ccl_args_t *a,
                           const tile_t *tile, uint32_t last)
{
    const uint32_t *module = a->cells.module + tile->first_row + tile->begin;
    const uint32_t count = last - tile->begin + 1;
    const uint32_t n_modules = module[count - 1] - module[0];
    if (n_modules > MOST_SEARCHES || !ascends(module, count)) {
        return false;
    }
    uint32_t end[MOST_SEARCHES];
    find_ends(module, count, sg_min_u32(2 * count, tile->n_rows - tile->begin),
              n_modules, end);
    for (uint32_t k = 0; k < n_modules; k++) {
        const uint32_t *at = module + end[k];
        if (at[0] == module[0] + k) {
            count_change(ctx, a, tile, tile->begin + end[k] + 1, at[0], at[1]);
        }
    }
    return true;
}
#endif

/* Returns whether the module ever falls from one cell to the next. */
SG_FN bool count_cells(sg_ctx_t ctx, const ccl_args_t *a, const tile_t *tile)
{
    const uint32_t *module = a->cells.module + tile->first_row;
    const uint32_t last = sg_min_u32(tile->end, tile->n_rows - 1);
    if (ctx.lane == 0 && tile->begin == 0) {
        count_change(ctx, a, tile, 0, SG_NONE, module[0]);
        count_change(ctx, a, tile, tile->n_rows, module[tile->n_rows - 1], 0);
    }
#if !SG_GPU
    if (count_by_search(ctx, a, tile, last)) {
        return false;
    }
#endif
    bool falls = false;
    for (uint32_t base = tile->begin + ctx.lane; base < last;
         base += SURVEY_DEPTH * ctx.lanes) {
        uint32_t changes = 0;
        if (base + (SURVEY_DEPTH - 1) * ctx.lanes < last) {
            SG_VECTOR_LOOP
            for (uint32_t k = 0; k < SURVEY_DEPTH; k++) {
                const uint32_t *at = module + base + (size_t)k * ctx.lanes;
                changes |= at[0] != at[1] ? 1u << k : 0;
            }
        } else {
            changes = (1u << sg_pieces(last - base, ctx.lanes)) - 1;
        }
        for (; changes; changes &= changes - 1) {
            const uint32_t row = base + sg_mask_first(changes) * ctx.lanes;
            if (module[row] != module[row + 1]) {
                count_change(ctx, a, tile, row + 1, module[row],
                             module[row + 1]);
                falls |= module[row + 1] < module[row];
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
    if (group < a->n_module_tiles) {
        const tile_t tile = find_tile(a->cells.modules, CCL_MODULE_TILE, group);
        SG_FOR_LANES (ctx, row, tile.begin, tile.end) {
            look_up(ctx, a, &tile, row);
        }
        return;
    }
    const tile_t tile =
        find_tile(a->cells.rows, CCL_SURVEY_TILE, group - a->n_module_tiles);
    const bool falls = tile.begin < tile.end && count_cells(ctx, a, &tile);
    if (sg_group_any(ctx, falls) && ctx.lane == 0) {
        sg_atomic_swap(&a->events[tile.event].scattered, 1);
        sg_atomic_swap(&a->totals->n_regroup_tiles, SG_NONE);
    }
}
SG_GROUP_KERNEL(ccl_survey, ccl_args_t, nothing_t, SURVEY_LANES, 4)

/* What an event's pieces have in common. */
SG_FN ccl_piece_t blank_piece(const ccl_args_t *a, const tile_t *modules)
{
    const uint32_t event = modules->event;
    const ccl_piece_t piece = {
        0,
        0,
        {event, a->cells.rows.offsets[event], modules->first_row,
         2 * first_tile(a->cells.rows, CCL_TILE, event),
         a->events[event].scattered, a->events[event].full_width}};
    return piece;
}

/* A module with the places `module` ends the tile in which it starts, and those
 * after it, which stay empty, up to tile `last`. Where a tile begins is written
 * by whoever ends the one before. */
SG_FN void end_tiles(const ccl_args_t *a, ccl_piece_t piece, range_t module,
                     uint32_t last, uint32_t n_tiles)
{
    const uint32_t first = module.begin / CCL_TILE;
    if (module.end - module.begin > CCL_ROOM) {
        a->large[sg_atomic_add(&a->totals->n_large, 1)] =
            piece.owner.first_piece + 2 * first + 1;
    }
    for (uint32_t t = first; t < last; t++) {
        const bool overfills =
            t == first && module.end - t * CCL_TILE > CCL_ROOM;
        ccl_piece_t *pair = a->pieces + piece.owner.first_piece + 2 * t;
        piece.begin = overfills ? module.begin : module.end;
        piece.end = module.end;
        pair[1] = piece;
        pair[0].end = piece.begin;
        pair[0].owner = piece.owner;
        if (t + 1 < n_tiles) {
            pair[2].begin = module.end;
        }
    }
}

/* Does what is left for an event once its modules have ended their tiles. */
SG_FN void close_event(const ccl_args_t *a, ccl_piece_t piece, uint32_t n_tiles)
{
    const uint32_t event = piece.owner.event;
    const uint32_t n_cells = SG_EVENT_SIZE(a->cells.rows, event);
    const range_t rest = {n_cells, n_cells};
    a->pieces[piece.owner.first_piece].begin = 0;
    end_tiles(a, piece, rest, n_tiles, n_tiles);
    if (n_cells == 0) {
        a->event_reports[event] = report_of(0);
    }
    if (event + 1 == a->cells.rows.n_events) {
        a->totals->n_pieces = piece.owner.first_piece + 2 * n_tiles;
    }
}

SG_FN void place_module(const ccl_args_t *a, uint32_t module, range_t places)
{
    const uint32_t last_key = a->readouts[module].last_key;
    const uint32_t bins0 = key_channel(last_key, 0) + 1;
    const float channels = (float)bins0 * (float)(key_channel(last_key, 1) + 1);
    const ccl_spread_t spread = {places.end - places.begin, bins0,
                                 1.0f / channels};
    a->firsts[module] = places.begin;
    a->spreads[module] = spread;
}

/* A group per tile of modules. Each adds up the counts before its own, which is
 * quicker than another launch. */
SG_FN void ccl_cut(sg_ctx_t ctx, const ccl_args_t *a, nothing_t *shared,
                   uint32_t group)
{
    (void)shared;
    const tile_t tile = find_tile(a->cells.modules, CCL_MODULE_TILE, group);
    const ccl_piece_t piece = blank_piece(a, &tile);
    const uint32_t n_tiles =
        first_tile(a->cells.rows, CCL_TILE, tile.event + 1) -
        piece.owner.first_piece / 2;
    if (ctx.lane == 0 &&
        group == first_tile(a->cells.modules, CCL_MODULE_TILE, tile.event)) {
        close_event(a, piece, n_tiles);
    }
    const uint32_t *counts = a->counts + tile.first_row;
    uint32_t mine = 0, placed, total;
    SG_FOR_LANES (ctx, row, 0, tile.begin) {
        mine += counts[row];
    }
    sg_group_scan(ctx, mine, &placed);
    for (uint32_t base = tile.begin; base < tile.end; base += ctx.lanes) {
        const uint32_t row = base + ctx.lane;
        const uint32_t count = row < tile.end ? counts[row] : 0;
        const uint32_t first = placed + sg_group_scan(ctx, count, &total);
        const range_t places = {first, first + count};
        if (row < tile.end) {
            place_module(a, tile.first_row + row, places);
            end_tiles(a, piece, places, places.end / CCL_TILE, n_tiles);
        }
        placed += total;
    }
}
SG_GROUP_KERNEL(ccl_cut, ccl_args_t, nothing_t, SURVEY_LANES, 4)

/* The order within a module is left to chance; ccl_cluster sorts it. */
SG_FN void ccl_regroup(sg_ctx_t ctx, const ccl_args_t *a, nothing_t *shared,
                       uint32_t group)
{
    (void)shared;
    const tile_t tile = find_tile(a->cells.rows, CCL_SURVEY_TILE, group);
    if (!a->events[tile.event].scattered) {
        return;
    }
    const uint32_t first_module = a->cells.modules.offsets[tile.event];
    SG_FOR_LANES (ctx, row, tile.begin, tile.end) {
        const uint32_t module =
            first_module + a->cells.module[tile.first_row + row];
        const uint32_t place =
            a->firsts[module] + sg_atomic_add(&a->cursors[module], 1);
        a->regrouped[tile.first_row + place] = row;
    }
}
SG_GROUP_KERNEL(ccl_regroup, ccl_args_t, nothing_t, SURVEY_LANES, 4)
