/* Sorts the hits by surface, and runs the filter over each seed's own three. */
#define SG_CPU_VECTORS
#include "branch.h"
#include "kalman/travel.h"

/* The variance that a seed's position starts with, in those of its first hit.
 */
#define START_WIDTH 100.0f
/* Of the many seeds along one track, only the innermost should be followed. So
 * a seed's priority falls by this much with the log of its squared radius. */
#define INNER_FIRST 10.0f

SG_FN uint32_t bin_of(const finding_t *a, uint32_t event, uint32_t row)
{
    return event * a->world.transport.geometry.n_surfaces + a->surfaces[row];
}

SG_FN void list_hit(sg_ctx_t ctx, const finding_t *a, uint32_t row)
{
    (void)ctx;
    const uint32_t event = SG_EVENT_OF(a->hit_rows, row);
    const uint32_t volume = (uint32_t)(a->geometry_ids[row] >> 56);
    uint32_t *word = &a->read_volumes[event * VOLUME_WORDS + volume / 32];
    a->tickets[row] = sg_atomic_add(&a->starts[bin_of(a, event, row)], 1);
    if (!(sg_atomic_load(word) >> volume % 32 & 1)) {
        sg_atomic_or(word, 1u << volume % 32);
    }
}
SG_ITEM_KERNEL(list_hit, finding_t, 256, 4)

SG_FN void file_hit(sg_ctx_t ctx, const finding_t *a, uint32_t row)
{
    (void)ctx;
    const uint32_t event = SG_EVENT_OF(a->hit_rows, row);
    a->listed[a->starts[bin_of(a, event, row)] + a->tickets[row]] = row;
}
SG_ITEM_KERNEL(file_hit, finding_t, 256, 4)

/* A point's row among the batch's measurements, or SG_NONE. */
SG_FN uint32_t hit_of_point(const finding_t *a, uint32_t event, uint32_t point)
{
    if (point >= SG_EVENT_SIZE(a->points.rows, event)) {
        return SG_NONE;
    }
    const uint32_t row =
        a->points.measurement[a->points.rows.offsets[event] + point];
    return row < SG_EVENT_SIZE(a->hit_rows, event)
               ? a->hit_rows.offsets[event] + row
               : SG_NONE;
}

/* Starts a branch on the bottom hit, from row `row` of the parameters. */
SG_FN branch_t open_branch(const finding_t *a, uint32_t row, uint32_t bottom)
{
    const seed_params_const_t *p = &a->params;
    const hit_t hit = a->hits[bottom];
    const sg_surface_t *surface = surface_of(a, a->surfaces[bottom]);
    const sg_vec_t d = direction_of(p->phi[row], p->theta[row]);
    const sg_local_t local = {hit.local[0], hit.local[1]};
    const vector_t variances = {{START_WIDTH * sg_minf(hit.variance[0], 100),
                                 START_WIDTH * sg_minf(hit.variance[1], 100),
                                 p->var_phi[row] * sg_dot_xy(d, d),
                                 p->var_theta[row], p->var_qop[row]}};
    branch_t b;
    memset(&b, 0, sizeof b);
    b.track = track_at(&a->world, sg_global(surface, local, d), d, p->qop[row]);
    b.covariance = diagonal_matrix(variances);
    const sg_frame_t frame = frame_on(surface, &b.track);
    b.score = start_score(variances, &frame, d);
    return b;
}

/* Takes the branch to the surface of `hit`, through all material on the way. */
SG_FN bool travel_to(const finding_t *a, branch_t *b, sg_frame_t *frame,
                     uint32_t hit)
{
    const uint32_t to = a->surfaces[hit];
    const sg_surface_t surface = *surface_of(a, to);
    const sg_local_t local = {a->hits[hit].local[0], a->hits[hit].local[1]};
    const sg_vec_t goal = sg_global(&surface, local, b->track.d);
    traveller_t t = start_on(&a->world, b->track, b->surface);
    t.frame = *frame;
    t.scattering = a->cuts.scattering_scale;
    t.noise = b->covariance;
    const bool arrived = travel(&a->world, &t, b->surface, to, &surface,
                                path_limit(t.track.r, goal));
    b->track = t.track;
    b->covariance = t.noise;
    *frame = t.frame;
    return arrived;
}

/* Leaves the state predicted on the top hit, and tells if the seed is worth
 * following. Unless it `navigates`, it meets only its own sensors' material. */
SG_FN bool filter_seed(const finding_t *a, uint32_t seed, uint32_t row,
                       bool navigates, record_t *record)
{
    branch_t b = open_branch(a, row, record->seed_hits[0]);
    const sg_track_t start = b.track;
    sg_jacobian_t jacobian;
    sg_frame_t frame;
    for (uint32_t i = 0; i < 3; i++) {
        const uint32_t hit = i == 0   ? record->seed_hits[0]
                             : i == 1 ? record->seed_hits[1]
                                      : record->seed_hits[2];
        if (i > 0 && navigates && !travel_to(a, &b, &frame, hit)) {
            return false;
        }
        b.surface = a->surfaces[hit];
        const sg_surface_t surface = *surface_of(a, b.surface);
        const bool hops = i > 0 && !navigates;
        if (hops && !hop(&a->world, &surface, &b.track, &jacobian)) {
            return false;
        }
        frame = frame_on(&surface, &b.track);
        if (hops) {
            const matrix_t leg =
                end_leg(&a->world, &jacobian, &b.track, &frame);
            b.covariance = sandwich(&leg, &b.covariance);
        }
        const option_t option = given_hit(a, record->event, &b, &surface, hit);
        if (!(option.chi2 <= a->cuts.chi2_max)) {
            return false;
        }
        if (i == 2) {
            a->states[seed] = state_of(&b);
        }
        take_hit(a, &b, option, &surface, &frame);
        if (cross_material(&a->world, &surface, &frame,
                           a->cuts.scattering_scale, &b.track,
                           &b.covariance) == 0) {
            return false;
        }
        sg_jacobian_reset(&jacobian, &frame);
    }
    record->chi2 = b.chi2;
    record->score = b.score + origin_score(a, record->event, &start,
                                           b.covariance.at[SIDEWAYS][SIDEWAYS]);
    const sg_vec_t top = from_beam(&a->world, b.track.r);
    record->priority =
        record->score - INNER_FIRST * sg_logf(sg_dot_xy(top, top) + 1);
    return record->score >= a->cuts.min_seed_score;
}

SG_FN void open_seed(sg_ctx_t ctx, const finding_t *a, uint32_t seed,
                     bool navigates)
{
    const uint32_t event = SG_EVENT_OF(a->seeds.rows, seed);
    const uint32_t in_event = seed - a->seeds.rows.offsets[event];
    record_t record;
    memset(&record, 0, sizeof record);
    record.event = event;
    record.seed_hits[0] = hit_of_point(a, event, a->seeds.bottom[seed]);
    record.seed_hits[1] = hit_of_point(a, event, a->seeds.middle[seed]);
    record.seed_hits[2] = hit_of_point(a, event, a->seeds.top[seed]);
    a->stages[seed] = DROPPED;
    if (record.seed_hits[0] == SG_NONE || record.seed_hits[1] == SG_NONE ||
        record.seed_hits[2] == SG_NONE) {
        sg_fault(ctx, event, in_event, FAULT_SEED_INDEX);
        return;
    }
    if (in_event >= SG_EVENT_SIZE(a->params.rows, event)) {
        sg_fault(ctx, event, in_event, FAULT_SEED_PARAMS);
        return;
    }
    const uint32_t row = a->params.rows.offsets[event] + in_event;
    if (!(a->params.rejected && a->params.rejected[row]) &&
        filter_seed(a, seed, row, navigates, &record)) {
        a->records[seed] = record;
        a->stages[seed] = WAITING;
    }
}

SG_FN void start_seed(sg_ctx_t ctx, const finding_t *a, uint32_t seed)
{
    open_seed(ctx, a, seed, false);
}
SG_ITEM_KERNEL(start_seed, finding_t, 128, 3)

SG_FN void navigate_seed(sg_ctx_t ctx, const finding_t *a, uint32_t seed)
{
    open_seed(ctx, a, seed, true);
}
SG_ITEM_KERNEL(navigate_seed, finding_t, 64, 4)
