/* Follows each candidate's hits, for the trajectory that the fit starts from.
 */
#define SG_CPU_VECTORS
#include "start.h"

/* The trace only has to stay near the hits. Its momentum sets the scattering,
 * so that is held to within a few percent of the start's. */
#define START_POSITION 1.0f   /* mm */
#define START_ANGLE 0.01f     /* rad */
#define START_MOMENTUM 0.02f  /* relative */
#define START_CURVATURE 1e-4f /* 1/GeV */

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

SG_FN bool trace_hits(const fit_t *a, members_t m, const solution_t *start)
{
    uint32_t from = a->surfaces[hit_of(a, m, m.begin)];
    traveller_t t = start_from(a, start, from);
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
