/* Into the grid and out of it: a counting sort of the points, and the seeds'
 * way back to the input's row numbers. */
#include "grid.h"

SG_FN float radius(float x, float y)
{
    return sg_sqrtf(sg_mulf(x, x) + sg_mulf(y, y));
}

SG_FN point_t read_point(const seeding_args_t *a, uint32_t row)
{
    const grid_t *g = &a->grid;
    const float z = a->input.z[row];
    const float x = a->input.x[row] - mul_add(g->tilt_x, z, g->beam_x);
    const float y = a->input.y[row] - mul_add(g->tilt_y, z, g->beam_y);
    const point_t p = {x, y, z, radius(x, y)};
    return p;
}

SG_FN origin_t read_origin(const sg_points_const_t *input, uint32_t row,
                           uint32_t sector)
{
    const origin_t origin = {row, sector, input->var_r ? input->var_r[row] : 0,
                             input->var_z ? input->var_z[row] : 0};
    return origin;
}

SG_FN bool is_variance(float value)
{
    return sg_finitef(value) && value >= 0;
}

/* SG_NONE for a point that takes no part. */
SG_FN uint32_t cell_of(const grid_t *g, uint32_t event, point_t p)
{
    if (p.z < g->z_min || p.z > g->z_max || p.r >= g->radius_limit) {
        return SG_NONE;
    }
    const float phi = sg_minf(sg_maxf(sg_atan2f(p.y, p.x), -SG_PI_F), SG_PI_F);
    if (phi < g->phi_min || phi > g->phi_max) {
        return SG_NONE;
    }
    const float share = (phi - g->phi_min) / (g->phi_max - g->phi_min);
    const uint32_t bin = step_of(share * (float)g->phi_bins, g->phi_bins + 1);
    const uint32_t sector = event * g->phi_bins + (bin < g->phi_bins ? bin : 0);
    return first_cell(g, sector, band_of(g, p.r)) + z_cell_of(g, p.z);
}

SG_FN void count_points(sg_ctx_t ctx, const seeding_args_t *a, uint32_t row)
{
    a->seed_counts[row] = 0;
    if (row >= SG_SIZE(a->input.rows)) {
        return;
    }
    const uint32_t event = SG_EVENT_OF(a->input.rows, row);
    const point_t p = read_point(a, row);
    const origin_t o = read_origin(&a->input, row, 0);
    const bool finite = sg_finitef(p.x) && sg_finitef(p.y) && sg_finitef(p.z);
    if (!finite || !is_variance(o.var_r) || !is_variance(o.var_z)) {
        sg_fault(ctx, event, row - a->input.rows.offsets[event],
                 finite ? FAULT_VARIANCE : FAULT_POSITION);
        return;
    }
    if (o.var_r + o.var_z > 0 && !sg_atomic_load(&a->has_variances[event])) {
        sg_atomic_swap(&a->has_variances[event], 1);
    }
    ticket_t ticket = {cell_of(&a->grid, event, p), 0};
    if (ticket.cell != SG_NONE) {
        ticket.rank = sg_atomic_add(&a->cell_counts[ticket.cell], 1);
    }
    a->tickets[row] = ticket;
}
SG_ITEM_KERNEL(count_points, seeding_args_t, 256, 6)

SG_FN void place_points(sg_ctx_t ctx, const seeding_args_t *a, uint32_t row)
{
    (void)ctx;
    if (row == 0) {
        a->work->groups =
            sg_pieces(a->cell_starts[a->n_cells], MIDDLES_PER_GROUP);
    }
    const ticket_t ticket = a->tickets[row];
    if (ticket.cell == SG_NONE) {
        return;
    }
    const uint32_t place = a->cell_starts[ticket.cell] + ticket.rank;
    const uint32_t sector = ticket.cell / (a->grid.bands * a->grid.z_cells);
    store_point(a, place, read_point(a, row));
    a->origins[place] = read_origin(&a->input, row, sector);
}
SG_ITEM_KERNEL(place_points, seeding_args_t, 256, 6)

SG_FN float z_vertex(point_t bottom, point_t middle)
{
    const float dx = bottom.x - middle.x, dy = bottom.y - middle.y;
    const float w = sg_sqrtf(1 / mul_add(dx, dx, dy * dy));
    return mul_add(-middle.r, (middle.z - bottom.z) * w, middle.z);
}

SG_FN void gather_seeds(sg_ctx_t ctx, const seeding_args_t *a, uint32_t row)
{
    const sg_const_rows_t *rows = &a->input.rows;
    const sg_seeds_t *seeds = &a->seeds;
    const uint32_t total = a->seed_starts[SG_SIZE(*rows)];
    if (total > SG_CAPACITY(seeds->rows)) {
        if (row == 0) {
            sg_fits(ctx, seeds->rows.extent, total);
        }
        return;
    }
    if (row <= rows->n_events) {
        seeds->rows.offsets[row] = a->seed_starts[rows->offsets[row]];
    }
    const uint32_t count = row < SG_SIZE(*rows) ? a->seed_counts[row] : 0;
    if (count == 0) {
        return;
    }
    const uint32_t first_row = rows->offsets[SG_EVENT_OF(*rows, row)];
    const uint32_t start = a->seed_starts[row];
    const point_t middle = read_point(a, row);
    for (uint32_t i = 0; i < count; i++) {
        const triplet_t t = a->chosen[row * a->chosen_pitch + i];
        const uint32_t bottom = a->origins[t.bottom].row;
        const uint32_t top = a->origins[t.top].row;
        const float z = z_vertex(load_point(a, t.bottom), middle);
        seeds->bottom[start + i] = bottom - first_row;
        seeds->middle[start + i] = row - first_row;
        seeds->top[start + i] = top - first_row;
        seeds->weight[start + i] = t.weight;
        seeds->z_vertex[start + i] = z;
    }
}
SG_ITEM_KERNEL(gather_seeds, seeding_args_t, 256, 6)
