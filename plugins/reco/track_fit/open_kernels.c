/* Checks the candidates, and takes their starts. */
#include <sagitta/kalman/hit_kernels.h>
#include <sagitta/kalman/leg.h>
#include <sagitta/physics/layers.h>

#include "fit.h"

SG_FN bool has_valid_members(const fit_t *a, members_t m, uint32_t row)
{
    const uint32_t *offsets = a->in.members.offsets + m.event;
    const bool is_first = row == a->in.rows.offsets[m.event];
    bool valid = (is_first ? m.begin == offsets[0] : m.begin >= offsets[0]) &&
                 m.begin <= m.end && m.end <= offsets[1];
    for (uint32_t i = m.begin; valid && i < m.end; i++) {
        valid =
            a->in.measurement[i] < SG_EVENT_SIZE(a->measurements.rows, m.event);
        a->dropped[i] = KEPT;
    }
    return valid;
}

SG_FN void open_solution(const fit_t *a, members_t m, uint32_t row)
{
    const fit_input_const_t *in = &a->in;
    const sg_local_t local = {in->local0[row], in->local1[row]};
    const float phi = in->phi[row], theta = in->theta[row], qop = in->qop[row];
    const bool sound = m.begin < m.end && sg_finitef(local.l0 + local.l1) &&
                       sg_absf(phi) + sg_absf(theta) + sg_absf(qop) < 1e6f;
    const sg_vec_t d = sound ? sg_direction_of(phi, theta) : sg_vec(0, 0, 1);
    const place_t start = {
        {local.l0, local.l1}, d, sg_curvilinear_frame(d).phi, sound ? qop : 0};
    solution_t *solution = &a->solutions[row];
    solution->start = solution->fitted = start;
    solution->status = sound ? SG_FIT_DONE : SG_FIT_BROKEN;
    solution->n_outliers = 0;
    solution->end = m.end;
}

/* Tracks of one stiffness, length and |eta| take the same branches. The slow
 * ones go first: the soft, and the long. Every other length goes down in |eta|,
 * so that a warp with two has like tracks too. */
SG_FN uint32_t kind_of(const place_t *start, uint32_t n_members)
{
    const float across = sg_fast_sqrtf(sg_dot_xy(start->d, start->d)) + 1e-3f;
    const float eta = sg_ln(sg_fast_divf(1.001f + sg_absf(start->d.z), across));
    const float kappa = sg_fast_divf(sg_absf(start->qop), across);
    const uint32_t length = sg_min_u32(n_members, 31),
                   bin = sg_bin_of(16 * eta, 64);
    return (3 - sg_bin_of(0.3f * kappa, 4)) << 11 | (31 - length) << 6 |
           (length % 2 ? bin : 63 - bin);
}

/* Rows beyond the last candidate are sorted last. */
SG_FN void fit_open(sg_ctx_t ctx, const fit_t *a, uint32_t row)
{
    const fit_input_const_t *in = &a->in;
    if (row < in->rows.n_events && SG_EVENT_SIZE(in->rows, row) == 0 &&
        SG_EVENT_SIZE(in->members, row) > 0) {
        sg_fault(ctx, row, SG_NONE, FAULT_MEMBERS);
    }
    if (row > SG_CAPACITY(in->rows)) {
        return;
    }
    a->rows[row] = row;
    a->keys[row] = UINT64_MAX;
    a->first_kept[row] = 0;
    if (row >= SG_SIZE(in->rows)) {
        return;
    }
    const members_t m = members_of(a, row);
    if (!has_valid_members(a, m, row)) {
        sg_fault(ctx, m.event, row - in->rows.offsets[m.event], FAULT_MEMBERS);
        return;
    }
    open_solution(a, m, row);
    a->keys[row] = (uint64_t)(in->rows.offsets[m.event] >> WINDOW_BITS)
                       << KEY_BITS |
                   kind_of(&a->solutions[row].start, m.end - m.begin);
    a->first_kept[row] = m.end - m.begin;
}
SG_ITEM_KERNEL(fit_open, fit_t, 256, 4)

SG_FN bool is_analog_cluster(const fit_t *a, uint32_t event, uint32_t row)
{
    const fit_hits_const_t *in = &a->measurements;
    return in->charge && in->n_cells &&
           SG_EVENT_SIZE(a->shapes.rows, event) ==
               SG_EVENT_SIZE(in->rows, event) &&
           in->charge[row] != (float)in->n_cells[row];
}

/* A member has no cluster until a reference reaches it. */
SG_FN void fit_find_sensor(SG_UNUSED sg_ctx_t ctx, const fit_t *a,
                           uint32_t member)
{
    const members_t m = {SG_EVENT_OF(a->in.members, member), member,
                         member + 1};
    const uint32_t row = hit_of(a, m, member);
    a->sensors[member] = is_analog_cluster(a, m.event, row)
                             ? sg_find_sensor(a->readout.modules,
                                              a->measurements.geometry_id[row])
                             : SG_NONE;
    a->clusters[member].path = 0;
}
SG_ITEM_KERNEL(fit_find_sensor, fit_t, 256, 4)
