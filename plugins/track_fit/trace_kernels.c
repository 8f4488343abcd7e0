/* The two kernels of the fit that move tracks: along the hits, and from the
 * first of them to the beam line. */
#include "output.h"
#include "travel.h"

/* The trace only has to stay near the hits. Its momentum sets the scattering,
 * so that is held to within a few percent of the start's. */
#define START_POSITION 1.0f   /* mm */
#define START_ANGLE 0.01f     /* rad */
#define START_MOMENTUM 0.02f  /* relative */
#define START_CURVATURE 1e-4f /* 1/GeV */
#define SPARE_PATH 1000.0f    /* mm; a strip's hit may be this far along it */

SG_FN bool has_valid_members(const fit_t *a, members_t m, uint32_t row)
{
    const uint32_t *offsets = a->in.members.offsets + m.event;
    const bool is_first = row == a->in.rows.offsets[m.event];
    bool valid = (is_first ? m.begin == offsets[0] : m.begin >= offsets[0]) &&
                 m.begin <= m.end && m.end <= offsets[1];
    for (uint32_t i = m.begin; valid && i < m.end; i++) {
        valid = a->in.measurement[i] < SG_EVENT_SIZE(a->hit_rows, m.event);
    }
    return valid;
}

/* The candidate's own start. */
SG_FN void open_solution(const fit_t *a, members_t m, uint32_t row)
{
    const fit_input_const_t *in = &a->in;
    const sg_local_t local = {in->local0[row], in->local1[row]};
    const float phi = in->phi[row], theta = in->theta[row], qop = in->qop[row];
    const bool sound = m.begin < m.end && sg_finitef(local.l0 + local.l1) &&
                       sg_absf(phi) + sg_absf(theta) + sg_absf(qop) < 1e6f;
    solution_t *solution = &a->solutions[row];
    solution->d = sound ? direction_of(phi, theta) : sg_vec(0, 0, 1);
    solution->qop = sound ? qop : 0;
    solution->status = sound ? SG_FIT_DONE : SG_FIT_BROKEN;
    solution->settled = !sound;
    if (sound) {
        const uint32_t surface = a->surfaces[hit_of(a, m, m.begin)];
        solution->r = sg_global(&a->world.transport.geometry.surfaces[surface],
                                local, solution->d);
    }
}

SG_FN traveller_t start_on(const fit_t *a, const solution_t *solution,
                           uint32_t surface)
{
    traveller_t t;
    t.track = track_at(&a->world, solution->r, solution->d, solution->qop);
    t.frame =
        frame_on(&a->world.transport.geometry.surfaces[surface], &t.track);
    t.outside = false;
    start_navigator(&a->world, &t.navigator, &t.track, surface);
    set_out(&t);
    return t;
}

SG_FN matrix_t start_covariance(const traveller_t *t)
{
    vector_t v = {{sg_fast_divf(START_POSITION, t->frame.scale[0]),
                   sg_fast_divf(START_POSITION, t->frame.scale[1]), START_ANGLE,
                   START_ANGLE,
                   START_MOMENTUM * sg_absf(t->track.qop) + START_CURVATURE}};
    EACH (i, 0, N_PARAMS) {
        v.at[i] *= v.at[i];
    }
    return diagonal_matrix(v);
}

/* Fills the node of the surface that the track has come to, and updates it. */
SG_FN void visit(node_t *node, const sg_surface_t *surface, hit_t hit,
                 traveller_t *t, matrix_t *covariance)
{
    const sg_local_t local = sg_local(surface, t->track.r, t->track.d);
    const sg_local_t residual = residual_of(surface, hit, local);
    *covariance = matrix_sum(sandwich(&t->leg, covariance), &t->noise);
    const vector_t change = filter(covariance, hit, residual);
    node->d = t->track.d;
    node->sideways = t->frame.phi;
    node->local[0] = local.l0;
    node->local[1] = local.l1;
    node->qop = t->track.qop;
    node->residual[0] = residual.l0;
    node->residual[1] = residual.l1;
    node->variance[0] = hit.variance[0];
    node->variance[1] = hit.variance[1];
    node->change = change;
    node->leg = t->leg;
    node->noise = t->noise;
    shift_track(surface, local, change, &t->track, &t->frame);
    set_out(t);
}

/* Twice the straight way, which a track that turns by half a circle needs. */
SG_FN float path_limit(sg_vec_t from, sg_vec_t to)
{
    const sg_vec_t way = sg_sub(to, from);
    return 2 * sg_fast_sqrtf(sg_dot(way, way)) + SPARE_PATH;
}

SG_FN bool trace_hits(const fit_t *a, members_t m, const solution_t *start)
{
    uint32_t from = a->surfaces[hit_of(a, m, m.begin)];
    traveller_t t = start_on(a, start, from);
    matrix_t covariance = start_covariance(&t);
    for (uint32_t i = m.begin; i < m.end; i++) {
        const hit_t hit = a->hits[hit_of(a, m, i)];
        const uint32_t to = a->surfaces[hit_of(a, m, i)];
        const sg_surface_t surface = a->world.transport.geometry.surfaces[to];
        const sg_local_t local = {hit.local[0], hit.local[1]};
        const sg_vec_t goal = sg_global(&surface, local, t.track.d);
        if (i > m.begin && !travel(&a->world, &t, from, to, &surface,
                                   path_limit(t.track.r, goal))) {
            return false;
        }
        visit(&a->nodes[i], &surface, hit, &t, &covariance);
        if (i + 1 < m.end && !pass_material(&a->world, &surface, &t)) {
            return false;
        }
        from = to;
    }
    return true;
}

SG_FN void trace(sg_ctx_t ctx, const fit_t *a, uint32_t row)
{
    const members_t m = members_of(a, row);
    solution_t *solution = &a->solutions[row];
    if (a->iteration == 0) {
        if (!has_valid_members(a, m, row)) {
            sg_fault(ctx, m.event, row - a->in.rows.offsets[m.event],
                     FAULT_MEMBERS);
            return;
        }
        open_solution(a, m, row);
    }
    if (!solution->settled && !trace_hits(a, m, solution)) {
        /* A later iteration that fails leaves the one before it standing. */
        solution->status = a->iteration == 0 ? SG_FIT_LOST : SG_FIT_DONE;
        solution->settled = true;
    }
}
SG_ITEM_KERNEL(trace, fit_t, 64, 4)

/* The world must be the backward one. */
SG_FN bool reach_beam(const fit_t *a, const solution_t *solution,
                      uint32_t surface, result_t *result)
{
    sg_surface_t beam;
    memset(&beam, 0, sizeof beam);
    beam.centre = sg_vec(a->world.beam_x, a->world.beam_y, 0);
    beam.u.x = beam.v.y = beam.w.z = 1;
    beam.flags = SG_IS_WIRE | SG_IS_ROUND;
    traveller_t t = start_on(a, solution, surface);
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
