/* Counts the hits and modules of each tile of measurements, then places them.
 */
#include <sagitta/kernel.h>

#include "spacepoints.h"

#define LANES 256

/* A tile's hits and modules share a word, so that one scan numbers both. */
#define ONE_HIT 1u
#define ONE_MODULE 0x10000u
SG_STATIC_ASSERT(SPACEPOINTS_TILE < ONE_MODULE, "counts must not mix");

typedef struct {
    uint32_t unused;
} shared_t;

/* What the measurement in row `row` of the event adds to the output. */
SG_FN uint32_t yield_of(const spacepoints_args_t *a, const tile_t *tile,
                        uint32_t row)
{
    const spacepoints_input_const_t *in = &a->input;
    const uint32_t at = tile->first_row + row;
    if (row >= tile->end || in->dimensions[at] != 2) {
        return 0;
    }
    const bool continues = row > 0 && in->dimensions[at - 1] == 2 &&
                           in->geometry_id[at - 1] == in->geometry_id[at];
    return continues ? ONE_HIT : ONE_HIT + ONE_MODULE;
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
    const sg_sensor_t *sensor; /* NULL before the first */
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
    if (found == SG_NONE || !sg_sensors(a->detector)[found].placed) {
        sg_fault(ctx, tile->event, row,
                 found == SG_NONE ? SPACEPOINTS_FAULT_UNKNOWN_MODULE
                                  : SPACEPOINTS_FAULT_UNPLACED);
        return false;
    }
    memory->sensor = sg_sensors(a->detector) + found;
    memory->geometry_id = id;
    return true;
}

SG_FN float to_global(const sg_sensor_t *sensor, float local0, float local1,
                      uint32_t axis)
{
    return (sg_mulf(sensor->u[axis], local0) +
            sg_mulf(sensor->v[axis], local1)) +
           sensor->centre[axis];
}

/* Rounds to the nearest; pi itself becomes -pi. */
SG_FN int16_t integer_azimuth(float x, float y)
{
    const float turned = sg_atan2f(y, x) * (SG_IPHI_HALF_TURN / SG_PI_F);
    const int32_t rounded = (int32_t)(turned + (turned < 0 ? -0.5f : 0.5f));
    return (int16_t)(rounded < SG_IPHI_HALF_TURN ? rounded
                                                 : -SG_IPHI_HALF_TURN);
}

/* Returns false if the position is not finite. */
SG_FN bool write_position(const spacepoints_args_t *a,
                          const sg_sensor_t *sensor, uint32_t measurement,
                          uint32_t hit)
{
    const sg_spacepoints_t *out = &a->points;
    const float local0 = a->input.local0[measurement];
    const float local1 = a->input.local1[measurement];
    const float x = to_global(sensor, local0, local1, 0);
    const float y = to_global(sensor, local0, local1, 1);
    const float z = to_global(sensor, local0, local1, 2);
    if (!sg_finitef(x + y + z)) {
        return false;
    }
    out->x[hit] = x;
    out->y[hit] = y;
    out->z[hit] = z;
    out->var_r[hit] = 0;
    out->var_z[hit] = 0;
    out->local0[hit] = local0;
    out->local1[hit] = local1;
    out->iphi[hit] = integer_azimuth(x, y);
    return true;
}

/* `at` is what precedes this measurement, and `first` what precedes its event.
 */
SG_FN void write_hit(sg_ctx_t ctx, const spacepoints_args_t *a,
                     const tile_t *tile, uint32_t row, uint32_t yield,
                     rows_t first, rows_t at, memory_t *memory)
{
    const sg_spacepoints_t *out = &a->points;
    if (!write_position(a, memory->sensor, tile->first_row + row, at.hit)) {
        sg_fault(ctx, tile->event, row, SPACEPOINTS_FAULT_POSITION);
    }
    out->geometry_id[at.hit] = memory->geometry_id;
    out->measurement[at.hit] = row;
    out->module[at.hit] = advanced(at, yield).module - 1 - first.module;
    if (yield >= ONE_MODULE) {
        out->module_id[at.module] = memory->geometry_id;
        out->first_hit[at.module] = at.hit - first.hit;
    }
    if (memory->sensor->innermost) {
        memory->n_innermost++;
        memory->beyond_innermost = at.hit - first.hit + 1;
    }
}

SG_FN void write_offsets(const spacepoints_args_t *a, uint32_t event)
{
    const rows_t rows =
        rows_before(a, first_tile(a->input.rows, SPACEPOINTS_TILE, event));
    a->points.rows.offsets[event] = rows.hit;
    a->points.modules.offsets[event] = rows.module;
}

SG_FN void spacepoints_place(sg_ctx_t ctx, const spacepoints_args_t *a,
                             shared_t *shared, uint32_t group)
{
    (void)shared;
    if (!sg_fits(ctx, a->points.modules.extent,
                 rows_before(a, a->n_tiles).module)) {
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
    memory_t memory = {NULL, 0, 0, 0};
    for (uint32_t base = tile.begin; base < tile.end; base += ctx.lanes) {
        const uint32_t row = base + ctx.lane, yield = yield_of(a, &tile, row);
        uint32_t total;
        const rows_t at = advanced(next, sg_group_scan(ctx, yield, &total));
        next = advanced(next, total);
        if (yield > 0 && find_sensor(ctx, a, &tile, row, &memory)) {
            write_hit(ctx, a, &tile, row, yield, first, at, &memory);
        }
    }
    if (memory.n_innermost > 0) {
        sg_atomic_add(&a->points.n_innermost[tile.event], memory.n_innermost);
        sg_atomic_max(&a->points.beyond_innermost[tile.event],
                      memory.beyond_innermost);
    }
}
SG_GROUP_KERNEL(spacepoints_place, spacepoints_args_t, shared_t, LANES, 4)
