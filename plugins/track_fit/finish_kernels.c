/* Takes each fitted track to the beam line, and writes its row. */
#include "output.h"
#include "start.h"

/* The world must be the backward one. */
SG_FN bool reach_beam(const fit_t *a, const solution_t *solution,
                      uint32_t surface, result_t *result)
{
    sg_surface_t beam;
    memset(&beam, 0, sizeof beam);
    beam.centre = sg_vec(a->world.beam_x, a->world.beam_y, 0);
    beam.u.x = beam.v.y = beam.w.z = 1;
    beam.flags = SG_IS_WIRE | SG_IS_ROUND;
    traveller_t t = start_from(a, solution, surface);
    t.frame.phi = solution->sideways;
    t.frame.theta = sg_cross(solution->sideways, solution->d);
    if (!travel(&a->world, &t, surface, SG_NONE, &beam,
                path_limit(solution->r, beam.centre))) {
        return false;
    }
    const sg_local_t local = sg_local(&beam, t.track.r, t.track.d);
    const result_t found = {
        {local.l0, local.l1},
        phi_of(t.track.d),
        theta_of(t.track.d),
        t.track.qop,
        in_angles(matrix_sum(sandwich(&t.leg, &solution->covariance), &t.noise),
                  t.track.d, t.frame.phi)};
    if (!is_finite_matrix(&found.covariance)) {
        return false;
    }
    *result = found;
    return true;
}

/* The columns of the states that need no fit; without one, the others too. */
SG_FN void label_states(const fit_t *a, members_t m, uint32_t track_id,
                        const result_t *blank)
{
    const sg_track_states_t *out = &a->states;
    for (uint32_t i = m.begin; i < m.end; i++) {
        out->track_id[i] = track_id;
        out->measurement[i] = a->in.measurement[i];
        out->geometry_id[i] = a->geometry_ids[hit_of(a, m, i)];
        if (blank) {
            write_state(out, i, blank);
            out->residual0[i] = out->residual1[i] = out->chi2[i] = 0;
        }
    }
}

SG_FN void finish(sg_ctx_t ctx, const fit_t *a, uint32_t row)
{
    const fit_input_const_t *in = &a->in;
    const sg_fitted_tracks_t *out = &a->tracks;
    if (row <= in->rows.n_events) {
        out->rows.offsets[row] = in->rows.offsets[row];
        a->states.rows.offsets[row] = in->members.offsets[row];
    }
    if (row < in->rows.n_events && SG_EVENT_SIZE(in->rows, row) == 0 &&
        SG_EVENT_SIZE(in->members, row) > 0) {
        sg_fault(ctx, row, SG_NONE, FAULT_MEMBERS);
    }
    if (row >= SG_SIZE(in->rows)) {
        return;
    }
    const members_t m = members_of(a, row);
    const solution_t solution = a->solutions[row];
    const bool is_fitted = solution.status == SG_FIT_DONE;
    result_t result = {{0, 0},
                       phi_of(solution.d),
                       theta_of(solution.d),
                       solution.qop,
                       diagonal_matrix(filled_vector(0))};
    out->track_id[row] = row - in->rows.offsets[m.event];
    label_states(a, m, out->track_id[row], is_fitted ? NULL : &result);
    const bool misses_beam =
        is_fitted &&
        !reach_beam(a, &solution, a->surfaces[hit_of(a, m, m.begin)], &result);
    write_perigee(out, row, &result);
    out->status[row] =
        (uint8_t)(misses_beam ? (uint32_t)SG_FIT_NO_PERIGEE : solution.status);
    out->chi2[row] = is_fitted ? solution.chi2 : 0;
    out->ndf[row] = is_fitted ? solution.ndf : 0;
    out->n_measurements[row] = m.end - m.begin;
    out->n_holes[row] = in->n_holes ? in->n_holes[row] : 0;
    out->seed[row] = in->seed ? in->seed[row] : SG_NONE;
    out->first_state[row] = in->first_member[row];
}
SG_ITEM_KERNEL(finish, fit_t, 64, 4)
