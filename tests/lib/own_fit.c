/* A fitter as a third party would write it, from the installed headers alone.
 * It gives the smoothed position and q/p at each measurement. */
#include <sagitta/kalman/hit_kernels.h>
#include <sagitta/kalman/smoother.h>
#include <sagitta/kalman/trace.h>
#include <sagitta/physics/candidates.h>

#define OWN_STATES(X)                                                          \
    X(ROWS, rows, "", "one row per measurement of a candidate")                \
    X(F32, local0, "mm", "position on the surface")                            \
    X(F32, var_local0, "mm^2", "its variance")                                 \
    X(F32, qop, "1/GeV", "charge over momentum")                               \
    X(F32, chi2, "", "the measurement's share")
SG_COLLECTION(own_states, OWN_STATES)

#define PORTS(X)                                                               \
    X(INPUT, measurements, "measurements", sg_hit_input, "any")                \
    X(INPUT, in, "candidates", sg_track_candidates, "that reach their hits")   \
    X(CONDITIONS, geometry, SG_GEOMETRY_PORT(SG_INPUT))                        \
    X(CONDITIONS, field, SG_BFIELD_PORT(SG_INPUT))                             \
    X(OUTPUT, out, "own_states", own_states, "smoothed")
SG_PORT_TABLE(ports, PORTS)

enum { FAULT_LOST = SG_HIT_FAULTS };
static const char *const faults[] = {
    SG_HIT_FAULT_TEXTS, [FAULT_LOST] = "the track misses a surface"};

typedef struct {
    SG_VIEWS(PORTS)
    sg_world_t world;
    sg_hit_table_t table;
    sg_node_t *nodes;
    sg_information_t *known;
} args_t;

/* Leaves the reference in the output. */
SG_FN bool trace(const args_t *a, uint32_t event, uint32_t row, uint32_t begin,
                 uint32_t end)
{
    const sg_surface_t *surfaces = a->world.transport.geometry.surfaces;
    const sg_hit_t *hits = a->table.hits + a->measurements.rows.offsets[event];
    const uint32_t *on =
        a->table.surfaces + a->measurements.rows.offsets[event];
    const uint32_t first = on[a->in.measurement[begin]];
    const sg_local_t local = {a->in.local0[row], a->in.local1[row]};
    const sg_vec_t d = sg_direction_of(a->in.phi[row], a->in.theta[row]);
    const sg_track_t start = sg_track_at(
        &a->world, sg_global(&surfaces[first], local, d), d, a->in.qop[row]);
    sg_tracer_t tracer =
        sg_start_tracer(&a->world, start, first, SG_START_ANGLE);
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t hit = a->in.measurement[i];
        if (i > begin && !sg_go_to(&a->world, &tracer, on[hit], hits[hit])) {
            return false;
        }
        const sg_track_t *track = &tracer.t.track;
        a->out.local0[i] = sg_local(&surfaces[on[hit]], track->r, track->d).l0;
        a->out.qop[i] = track->qop;
        a->nodes[i] = sg_visit(&a->world, &tracer, hits[hit]);
    }
    return true;
}

SG_FN void own_fit(sg_ctx_t ctx, const args_t *a, uint32_t row)
{
    const sg_track_candidates_const_t *in = &a->in;
    const uint32_t event = SG_EVENT_OF(in->rows, row);
    const uint32_t begin =
        SG_LIST_BEGIN(in->first_member, in->members, event, row);
    const uint32_t end = begin + in->n_measurements[row];
    if (!trace(a, event, row, begin, end)) {
        sg_fault(ctx, event, row - in->rows.offsets[event], FAULT_LOST);
        return;
    }
    sg_information_t beyond = sg_no_information();
    for (uint32_t i = end; i-- > begin;) {
        const sg_node_t *node = &a->nodes[i];
        a->known[i] =
            sg_absorb(&beyond, node->residual, node->variance, &a->out.chi2[i]);
        beyond = sg_step_back(&a->known[i], node, 1);
    }
    sg_estimate_t estimate = sg_estimate_from(&a->known[begin]);
    for (uint32_t i = begin; i < end; i++) {
        if (i > begin) {
            sg_step_on(&estimate, &a->known[i], &a->nodes[i], 1);
        }
        a->out.local0[i] += estimate.e.at[SG_LOCAL0];
        a->out.qop[i] += estimate.e.at[SG_Q_OVER_P];
        a->out.var_local0[i] = estimate.covariance.at[SG_LOCAL0][SG_LOCAL0];
    }
}
SG_ITEM_KERNEL(own_fit, args_t, 64, 4)

static sg_status_t run(SG_UNUSED const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    const sg_conditions_t *geometry = batch->conditions[PORT_geometry];
    args_t a = {.world = sg_make_world(geometry, batch->conditions[PORT_field],
                                       SG_MUON_MASS, 1000, 1),
                SG_BIND(PORTS)};
    const uint32_t n =
        SG_RESERVE(batch, a, out, rows, SG_CAPACITY(a.in.members));
    a.table = sg_locate_hits(batch, a.measurements, geometry);
    a.nodes = SG_TAKE(batch, sg_node_t, n);
    a.known = SG_TAKE(batch, sg_information_t, n);
    batch->host->copy(batch, a.out.rows.offsets, a.in.members.offsets,
                      (batch->n_events + 1) * sizeof(uint32_t));
    SG_LAUNCH(batch, own_fit, &a, SG_CAPACITY(a.in.rows),
              SG_SIZE_AT(a.in.rows));
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "own_fit",
          .help = "a Kalman smoother made from the kit", SG_VTABLE(.run = run),
          SG_PORTS(ports), SG_FAULTS(faults));
