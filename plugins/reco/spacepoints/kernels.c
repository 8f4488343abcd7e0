/* Counts the points and modules of each tile of measurements, then places them.
 */
#include "points.h"

#define LANES 256

/* A tile's points and modules share a word, so that one scan numbers both. */
#define ONE_MODULE (2 * SPACEPOINTS_TILE * MOST_CROSSINGS)
SG_STATIC_ASSERT(SPACEPOINTS_TILE <= UINT32_MAX / ONE_MODULE,
                 "counts must fit");

typedef struct {
    uint32_t unused;
} shared_t;

SG_FN uint32_t points_of(const spacepoints_args_t *a, uint32_t row)
{
    return a->input.dimensions[row] == 2 ? 1
           : a->partners                 ? a->partners[row].count
                                         : 0;
}

/* What the measurement in row `row` of the event adds to the output. */
SG_FN uint32_t yield_of(const spacepoints_args_t *a, const tile_t *tile,
                        uint32_t row)
{
    const uint64_t *ids = a->input.geometry_id + tile->first_row;
    const uint32_t count =
        row < tile->end ? points_of(a, tile->first_row + row) : 0;
    for (; count > 0 && row > 0 && ids[row - 1] == ids[row]; row--) {
        if (points_of(a, tile->first_row + row - 1) > 0) {
            return count;
        }
    }
    return count > 0 ? count + ONE_MODULE : 0;
}

SG_FN void spacepoints_count(sg_ctx_t ctx, const spacepoints_args_t *a,
                             shared_t *shared, uint32_t group)
{
    (void)shared;
    const tile_t tile = find_tile(a->input.rows, SPACEPOINTS_TILE, group);
    uint32_t mine = 0, total;
    SG_FOR_LANES (ctx, row, tile.begin, tile.end) {
        mine += yield_of(a, &tile, row);
    }
    sg_group_scan(ctx, mine, &total);
    if (ctx.lane == 0) {
        a->counts[group] = total % ONE_MODULE;
        a->counts[a->n_tiles + 1 + group] = total / ONE_MODULE;
        if (group < a->input.rows.n_events) {
            a->points.n_innermost[group] = 0;
            a->points.beyond_innermost[group] = 0;
        }
    }
}
SG_GROUP_KERNEL(spacepoints_count, spacepoints_args_t, shared_t, LANES, 4)

/* A hit and a module, counted from the start of the batch. */
typedef struct {
    uint32_t hit, module;
} rows_t;

SG_FN rows_t rows_before(const spacepoints_args_t *a, uint32_t tile)
{
    const uint32_t *modules = a->counts + a->n_tiles + 1;
    const rows_t rows = {a->counts[tile], modules[tile] - modules[0]};
    return rows;
}

SG_FN rows_t advanced(rows_t rows, uint32_t yield)
{
    const rows_t after = {rows.hit + yield % ONE_MODULE,
                          rows.module + yield / ONE_MODULE};
    return after;
}

/* What a lane carries from one measurement to its next. */
typedef struct {
    const sg_sensor_t *sensor;   /* NULL before the first */
    const sg_surface_t *surface; /* unless the sensor is placed */
    uint64_t geometry_id;
    uint32_t n_innermost, beyond_innermost;
} memory_t;

/* Leaves the measurement's sensor in `memory`, or reports why there is none. */
SG_FN bool find_sensor(sg_ctx_t ctx, const spacepoints_args_t *a,
                       const tile_t *tile, uint32_t row, memory_t *memory)
{
    const uint64_t id = a->input.geometry_id[tile->first_row + row];
    if (memory->sensor && memory->geometry_id == id) {
        return true;
    }
    const uint32_t found = sg_find_sensor(a->detector, id);
    memory->sensor = found == SG_NONE ? NULL : sg_sensors(a->detector) + found;
    memory->geometry_id = id;
    if (memory->sensor && memory->sensor->placed) {
        return true;
    }
    const uint32_t surface = memory->sensor && a->surfaces.slots
                                 ? sg_surface_with_id(&a->surfaces, id)
                                 : SG_NONE;
    if (surface == SG_NONE ||
        a->surfaces.geometry.surfaces[surface].flags & SG_IS_WIRE) {
        sg_fault(ctx, tile->event, row,
                 memory->sensor ? SPACEPOINTS_FAULT_UNPLACED
                                : SPACEPOINTS_FAULT_UNKNOWN_MODULE);
        memory->sensor = NULL;
        return false;
    }
    memory->surface = &a->surfaces.geometry.surfaces[surface];
    return true;
}

/* `at` is what precedes this measurement, and `first` what precedes its event.
 */
SG_FN void write_hits(sg_ctx_t ctx, const spacepoints_args_t *a,
                      const tile_t *tile, uint32_t row, uint32_t yield,
                      rows_t first, rows_t at, memory_t *memory)
{
    const sg_spacepoints_t *out = &a->points;
    const rows_t after = advanced(at, yield);
    if (a->input.dimensions[tile->first_row + row] == 2) {
        const point_t point = pixel_point(a, memory->sensor, memory->surface,
                                          tile->first_row + row);
        if (!write_point(a, at.hit, &point, SG_NONE)) {
            sg_fault(ctx, tile->event, row, SPACEPOINTS_FAULT_POSITION);
        }
    }
    for (uint32_t hit = at.hit; hit < after.hit; hit++) {
        out->geometry_id[hit] = memory->geometry_id;
        out->measurement[hit] = row;
        out->module[hit] = after.module - 1 - first.module;
    }
    if (a->partners) {
        a->partners[tile->first_row + row].hit = at.hit;
    }
    if (yield >= ONE_MODULE) {
        out->module_id[at.module] = memory->geometry_id;
        out->first_hit[at.module] = at.hit - first.hit;
    }
    if (memory->sensor->innermost) {
        memory->n_innermost += after.hit - at.hit;
        memory->beyond_innermost = after.hit - first.hit;
    }
}

SG_FN void write_offsets(const spacepoints_args_t *a, uint32_t event)
{
    const rows_t rows =
        rows_before(a, first_tile(a->input.rows, SPACEPOINTS_TILE, event));
    a->points.rows.offsets[event] = rows.hit;
    if (a->errors.rows.offsets) {
        a->errors.rows.offsets[event] = rows.hit;
    }
    a->points.modules.offsets[event] = rows.module;
}

SG_FN void spacepoints_place(sg_ctx_t ctx, const spacepoints_args_t *a,
                             shared_t *shared, uint32_t group)
{
    (void)shared;
    const rows_t all = rows_before(a, a->n_tiles);
    bool fits = sg_fits(ctx, a->points.modules.extent, all.module);
    fits &= sg_fits(ctx, a->points.rows.extent, all.hit);
    fits &=
        !a->errors.rows.offsets || sg_fits(ctx, a->errors.rows.extent, all.hit);
    if (!fits) {
        return;
    }
    if (group == 0) {
        SG_FOR_LANES (ctx, event, 0, a->input.rows.n_events + 1) {
            write_offsets(a, event);
        }
    }
    const tile_t tile = find_tile(a->input.rows, SPACEPOINTS_TILE, group);
    const rows_t first =
        rows_before(a, first_tile(a->input.rows, SPACEPOINTS_TILE, tile.event));
    rows_t next = rows_before(a, group);
    memory_t memory = {NULL, NULL, 0, 0, 0};
    for (uint32_t base = tile.begin; base < tile.end; base += ctx.lanes) {
        const uint32_t row = base + ctx.lane, yield = yield_of(a, &tile, row);
        uint32_t total;
        const rows_t at = advanced(next, sg_group_scan(ctx, yield, &total));
        next = advanced(next, total);
        if (yield > 0 && find_sensor(ctx, a, &tile, row, &memory)) {
            write_hits(ctx, a, &tile, row, yield, first, at, &memory);
        }
    }
    if (memory.n_innermost > 0) {
        sg_atomic_add(&a->points.n_innermost[tile.event], memory.n_innermost);
        sg_atomic_max(&a->points.beyond_innermost[tile.event],
                      memory.beyond_innermost);
    }
}
SG_GROUP_KERNEL(spacepoints_place, spacepoints_args_t, shared_t, LANES, 4)
