/* Takes each fitted track to the beam line, and writes its rows. */
#include "output.h"

/* The world must be the backward one. */
SG_FN bool reach_beam(const fit_t *a, const solution_t *solution,
                      uint32_t surface, result_t *result)
{
    sg_surface_t beam;
    memset(&beam, 0, sizeof beam);
    beam.centre = sg_vec(a->beam_x, a->beam_y, 0);
    beam.u.x = beam.v.y = beam.w.z = 1;
    beam.flags = SG_IS_WIRE | SG_IS_ROUND;
    const place_t *first = &solution->fitted;
    sg_traveller_t t =
        sg_start_on(&a->world, track_on(a, surface, first), surface);
    t.frame.phi = first->sideways;
    t.frame.theta = sg_cross(first->sideways, first->d);
    if (!sg_travel(&a->world, &t, surface, SG_NONE, &beam, 0,
                   sg_path_limit(t.track.r, beam.centre, true))) {
        return false;
    }
    const place_t perigee = place_of(&beam, &t);
    const result_t found = result_at(
        &perigee,
        sg_matrix_sum(sg_sandwich(&t.leg, &solution->covariance), &t.noise));
    if (!is_finite_matrix(&found.covariance)) {
        return false;
    }
    *result = found;
    return true;
}

SG_FN void write_event(const fit_t *a, uint32_t event)
{
    const uint32_t first = a->in.rows.offsets[event];
    a->tracks.rows.offsets[event] = first;
    if (a->kept.rows.offsets) {
        a->kept.rows.offsets[event] = a->first_kept[first];
    }
    if (a->states.rows.offsets) {
        a->states.rows.offsets[event] = a->first_kept[first];
    }
    if (event < a->in.rows.n_events) {
        a->tracks.beam_x[event] = a->beam_x;
        a->tracks.beam_y[event] = a->beam_y;
    }
}

SG_FN void list_kept(const fit_t *a, members_t m, uint32_t row)
{
    for (uint32_t i = m.begin, to = a->first_kept[row]; i < m.end; i++) {
        if (!a->dropped[i]) {
            a->kept.track_id[to] = row - a->in.rows.offsets[m.event];
            a->kept.measurement[to++] = a->in.measurement[i];
        }
    }
}

SG_FN void fit_finish(SG_UNUSED sg_ctx_t ctx, const fit_t *a, uint32_t item)
{
    const fit_input_const_t *in = &a->in;
    const fit_output_t *out = &a->tracks;
    if (item <= in->rows.n_events) {
        write_event(a, item);
    }
    if (item >= SG_SIZE(in->rows)) {
        return;
    }
    const uint32_t row = a->ordered[item];
    const members_t m = members_of(a, row);
    const solution_t *solution = &a->solutions[row];
    const bool is_fitted = solution->status == SG_FIT_DONE;
    result_t result = blank_result(solution);
    const bool misses_beam =
        is_fitted &&
        !reach_beam(a, solution, a->surfaces[hit_of(a, m, m.begin)], &result);
    write_perigee(out, row, &result);
    write_kinematics(out, row, &result);
    const uint32_t first = in->rows.offsets[m.event];
    out->track_id[row] = row - first;
    out->status[row] =
        (uint8_t)(misses_beam ? (uint32_t)SG_FIT_NO_PERIGEE : solution->status);
    out->chi2[row] = is_fitted ? solution->chi2 : 0;
    out->ndf[row] = is_fitted ? solution->ndf : 0;
    out->n_measurements[row] = m.end - m.begin - solution->n_outliers;
    out->n_outliers[row] = solution->n_outliers;
    out->line_x[row] = a->beam_x;
    out->line_y[row] = a->beam_y;
    out->first_measurement[row] =
        m.begin < m.end ? in->measurement[m.begin] : SG_NONE;
    out->n_holes[row] = in->n_holes ? in->n_holes[row] : 0;
    out->seed[row] = in->seed ? in->seed[row] : SG_NONE;
    out->first_state[row] = a->first_kept[row] - a->first_kept[first];
    if (a->kept.measurement) {
        list_kept(a, m, row);
    }
}
SG_ITEM_KERNEL(fit_finish, fit_t, 64, 4)
