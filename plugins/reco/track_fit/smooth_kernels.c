/* The smoothed state at each measurement that a track keeps. */
#include <sagitta/kalman/smoother.h>

#include "output.h"

/* Leaves in each stop what it and those beyond it tell. */
SG_FN void gather_information(const fit_t *a, members_t m, float noise_scale)
{
    sg_information_t known = sg_no_information();
    for (uint32_t i = m.end; i-- > m.begin;) {
        const sg_node_t node = a->nodes[i];
        known =
            sg_absorb(&known, node.residual, node.variance, &a->stops[i].chi2);
        a->stops[i].known = known;
        if (i > m.begin) {
            known = sg_step_back(&known, &node, noise_scale);
        }
    }
}

SG_FN float residual_left(const sg_node_t *node, sg_vector5_t e, int axis)
{
    return node->variance[axis] < SG_UNMEASURED
               ? node->residual[axis] - e.at[axis]
               : 0;
}

SG_FN void fit_smooth(SG_UNUSED sg_ctx_t ctx, const fit_t *a, uint32_t item)
{
    const sg_track_states_t *out = &a->states;
    const uint32_t row = a->ordered[item];
    const members_t m = members_of(a, row);
    const solution_t *solution = &a->solutions[row];
    const members_t fitted = {m.event, m.begin,
                              solution->status == SG_FIT_DONE ? solution->end
                                                              : m.begin};
    sg_estimate_t s = {sg_filled_vector(0),
                       sg_diagonal_matrix(sg_filled_vector(0))};
    if (fitted.end > m.begin) {
        gather_information(a, fitted, solution->noise_scale);
        s = sg_estimate_from(&a->stops[m.begin].known);
    }
    for (uint32_t i = m.begin, to = a->first_kept[row]; i < m.end; i++) {
        const bool is_fitted = i < fitted.end;
        const sg_node_t *node = &a->nodes[i];
        const stop_t *stop = &a->stops[i];
        if (is_fitted && i > m.begin) {
            sg_step_on(&s, &stop->known, node, solution->noise_scale);
        }
        if (a->dropped[i]) {
            continue;
        }
        const place_t place =
            is_fitted ? moved(stop->place, s.e) : solution->fitted;
        const result_t result = is_fitted ? result_at(&place, s.covariance)
                                          : blank_result(solution);
        write_state(out, to, &result);
        out->track_id[to] = row - a->in.rows.offsets[m.event];
        out->measurement[to] = a->in.measurement[i];
        out->geometry_id[to] = a->measurements.geometry_id[hit_of(a, m, i)];
        out->residual0[to] = is_fitted ? residual_left(node, s.e, 0) : 0;
        out->residual1[to] = is_fitted ? residual_left(node, s.e, 1) : 0;
        out->chi2[to++] = is_fitted ? stop->chi2 : 0;
    }
}
SG_ITEM_KERNEL(fit_smooth, fit_t, 64, 4)
