/* Checks the candidates, and takes their starts. */
#include <sagitta/kalman/hit_kernels.h>
#include <sagitta/kalman/leg.h>

#include "fit.h"

#define THETA_BINS 64u
#define LONGEST ((1u << KEY_BITS) / THETA_BINS - 1) /* of those told apart */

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

/* Tracks of one length and polar angle take the same branches. The longest go
 * first, and rows beyond the last candidate last. */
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
    a->keys[row] = (1u << KEY_BITS) - 1;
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
    const float turn = sg_theta_of(a->solutions[row].start.d) / SG_PI_F;
    a->keys[row] =
        (LONGEST - sg_min_u32(m.end - m.begin, LONGEST)) * THETA_BINS +
        (uint32_t)(turn * (THETA_BINS - 2));
    a->first_kept[row] = m.end - m.begin;
}
SG_ITEM_KERNEL(fit_open, fit_t, 256, 4)
