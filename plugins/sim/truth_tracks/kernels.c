/* Groups measurements by their true particle. */
#include <sagitta/kalman/hit_kernels.h>
#include <sagitta/physics/random.h>
#include <sagitta/physics/shapes.h>

#include "truth_tracks.h"

#define LAST_KEY 0xffffffffffffffffull

/* The first of the values from `low` up to `high` that is not below `value`. */
SG_FN uint32_t first_from(const uint64_t *values, uint32_t low, uint32_t high,
                          uint64_t value)
{
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (values[middle] < value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

SG_FN void truth_tracks_list(sg_ctx_t ctx, const truth_tracks_args_t *a,
                             uint32_t row)
{
    (void)ctx;
    const bool real = row < SG_SIZE(a->particles.rows);
    a->by_id.keys[row] = real ? a->particles.particle_id[row] : LAST_KEY;
    a->by_id.rows[row] = row;
}
SG_ITEM_KERNEL(truth_tracks_list, truth_tracks_args_t, 256, 1)

/* Rows count from the start of the batch; SG_NONE if there is no such row. */
SG_FN uint32_t truth_of(const truth_tracks_args_t *a, uint32_t event,
                        uint32_t measurement)
{
    const uint32_t end = a->truth.rows.offsets[event + 1];
    const uint64_t id = a->ids.hit_id[measurement];
    const uint32_t row =
        first_from(a->truth.hit_id, a->truth.rows.offsets[event], end, id);
    return row < end && a->truth.hit_id[row] == id ? row : SG_NONE;
}

SG_FN uint32_t particle_with(const truth_tracks_args_t *a, uint32_t event,
                             uint64_t id)
{
    const truth_tracks_sort_t *list = &a->by_id;
    const uint32_t *offsets = a->particles.rows.offsets;
    for (uint32_t i = first_from(list->sorted_keys, 0, list->count, id);
         i < list->count && list->sorted_keys[i] == id; i++) {
        const uint32_t row = list->sorted_rows[i];
        if (row >= offsets[event] && row < offsets[event + 1]) {
            return row;
        }
    }
    return SG_NONE;
}

SG_FN void truth_tracks_assign(sg_ctx_t ctx, const truth_tracks_args_t *a,
                               uint32_t row)
{
    const sg_const_rows_t rows = a->measurements.input.rows;
    a->by_path.keys[row] = LAST_KEY;
    a->by_path.rows[row] = row;
    if (row >= SG_SIZE(rows)) {
        return;
    }
    const uint32_t event = SG_EVENT_OF(rows, row);
    if (a->ids.rows.offsets[event + 1] != rows.offsets[event + 1]) {
        sg_fault(ctx, event, SG_NONE, FAULT_HIT_IDS);
        return;
    }
    const uint32_t hit = truth_of(a, event, row);
    const uint32_t particle =
        hit == SG_NONE ? SG_NONE
                       : particle_with(a, event, a->truth.particle_id[hit]);
    if (particle != SG_NONE) {
        const float x = a->truth.tx[hit] - a->particles.vx[particle];
        const float y = a->truth.ty[hit] - a->particles.vy[particle];
        const float z = a->truth.tz[hit] - a->particles.vz[particle];
        a->by_path.keys[row] =
            (uint64_t)particle << 32 | sg_float_bits(x * x + y * y + z * z);
    }
}
SG_ITEM_KERNEL(truth_tracks_assign, truth_tracks_args_t, 256, 1)

SG_FN uint32_t first_of_particle(const truth_tracks_args_t *a,
                                 uint32_t particle)
{
    return first_from(a->by_path.sorted_keys, 0, a->by_path.count,
                      (uint64_t)particle << 32);
}

SG_FN void truth_tracks_count(sg_ctx_t ctx, const truth_tracks_args_t *a,
                              uint32_t particle)
{
    (void)ctx;
    const sg_particles_const_t *in = &a->particles;
    const uint32_t count =
        first_of_particle(a, particle + 1) - first_of_particle(a, particle);
    const bool kept = count >= a->min_measurements && in->q[particle] != 0 &&
                      (in->px[particle] != 0 || in->py[particle] != 0 ||
                       in->pz[particle] != 0);
    a->first_candidate[particle] = kept;
    a->first_member[particle] = kept ? count : 0;
}
SG_ITEM_KERNEL(truth_tracks_count, truth_tracks_args_t, 256, 1)

/* The measurement's position. What it does not tell comes from the true hit, if
 * that is known: the place along a strip or wire, and the side of a wire. */
SG_FN sg_local_t start_position(const truth_tracks_args_t *a,
                                uint32_t measurement, uint32_t hit, sg_vec_t d)
{
    const sg_hit_table_t *table = &a->measurements;
    sg_local_t local = {table->input.local0[measurement],
                        table->input.local1[measurement]};
    const sg_vec_t r =
        sg_vec(a->truth.tx[hit], a->truth.ty[hit], a->truth.tz[hit]);
    if (sg_dot(r, r) == 0) {
        return local;
    }
    const sg_surface_t *surface =
        &table->geometry.surfaces[table->surfaces[measurement]];
    const sg_local_t truth = sg_local(surface, r, d);
    const float *variance = table->hits[measurement].variance;
    if (surface->flags & SG_IS_WIRE && local.l0 * truth.l0 < 0) {
        local.l0 = -local.l0;
    }
    local.l0 = variance[0] < SG_UNMEASURED ? local.l0 : truth.l0;
    local.l1 = variance[1] < SG_UNMEASURED ? local.l1 : truth.l1;
    return local;
}

/* Where the truth has no momentum at the hit, that at the vertex serves. */
SG_FN void put_start(const truth_tracks_args_t *a, uint32_t event,
                     uint32_t particle, uint32_t measurement, uint32_t row)
{
    const sg_truth_const_t *truth = &a->truth;
    const uint32_t hit = truth_of(a, event, measurement);
    const bool known =
        truth->tpx[hit] != 0 || truth->tpy[hit] != 0 || truth->tpz[hit] != 0;
    const double x =
        (double)(known ? truth->tpx[hit] : a->particles.px[particle]);
    const double y =
        (double)(known ? truth->tpy[hit] : a->particles.py[particle]);
    const double z =
        (double)(known ? truth->tpz[hit] : a->particles.pz[particle]);
    const double p = sg_sqrt(x * x + y * y + z * z);
    sg_random_t random =
        sg_random_for(sg_random(~a->seed, a->particles.event[event]),
                      a->particles.particle_id[particle]);
    const double dx = x / p + a->sigma_angle * sg_gauss(&random);
    const double dy = y / p + a->sigma_angle * sg_gauss(&random);
    const double dz = z / p + a->sigma_angle * sg_gauss(&random);
    const sg_local_t local = start_position(
        a, measurement, hit, sg_vec((float)x, (float)y, (float)z));
    a->out.local0[row] = local.l0;
    a->out.local1[row] = local.l1;
    a->out.phi[row] = (float)sg_atan2(dy, dx);
    a->out.theta[row] = (float)sg_atan2(sg_sqrt(dx * dx + dy * dy), dz);
    a->out.qop[row] =
        (float)((double)a->particles.q[particle] / p *
                sg_exp(a->sigma_qop_relative * sg_gauss(&random)));
}

SG_FN void truth_tracks_emit(sg_ctx_t ctx, const truth_tracks_args_t *a,
                             uint32_t particle)
{
    (void)ctx;
    const sg_const_rows_t rows = a->particles.rows;
    const sg_track_candidates_t *out = &a->out;
    if (particle <= rows.n_events) {
        out->rows.offsets[particle] =
            a->first_candidate[rows.offsets[particle]];
        out->members.offsets[particle] =
            a->first_member[rows.offsets[particle]];
    }
    if (particle >= SG_SIZE(rows) ||
        a->first_member[particle + 1] == a->first_member[particle]) {
        return;
    }
    const uint32_t event = SG_EVENT_OF(rows, particle);
    const uint32_t row = a->first_candidate[particle];
    const uint32_t first = a->first_member[particle];
    const uint32_t count = a->first_member[particle + 1] - first;
    const uint32_t *members =
        a->by_path.sorted_rows + first_of_particle(a, particle);
    for (uint32_t i = 0; i < count; i++) {
        out->measurement[first + i] =
            members[i] - a->measurements.input.rows.offsets[event];
    }
    put_start(a, event, particle, members[0], row);
    out->seed[row] = SG_NONE;
    out->chi2[row] = out->score[row] = 0;
    out->n_holes[row] = 0;
    out->n_measurements[row] = count;
    out->first_member[row] = first - a->first_member[rows.offsets[event]];
}
SG_ITEM_KERNEL(truth_tracks_emit, truth_tracks_args_t, 256, 1)
