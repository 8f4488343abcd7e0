/* Matches seeds and tracks to particles, and counts the rates. */
#include "event.h"

typedef struct {
    double pt, eta;
} kinematics_t;

static kinematics_t kinematics(double pt, double pz)
{
    const double slope = sg_abs(pz) / greater(pt, 1e-12);
    const double eta = sg_log(slope + sg_sqrt(1 + slope * slope));
    return (kinematics_t){pt, pz < 0 ? -eta : eta};
}

static kinematics_t reconstructed(float theta, float qop)
{
    return kinematics(pt_of(theta, qop),
                      sg_cos((double)theta) /
                          greater(sg_abs((double)qop), 1e-9));
}

static void count_in(ratio_t *ratio, bool passed)
{
    ratio->passed += passed;
    ratio->total++;
}

static void count_by_pt(rate_t *rate, double pt, bool passed)
{
    uint32_t bin = 0;
    while (bin + 1 < PT_BINS && pt >= pt_edges[bin + 1]) {
        bin++;
    }
    count_in(&rate->by_pt[bin], passed);
}

static void count_by_eta(rate_t *rate, double eta, bool passed)
{
    const double bin = (eta / ETA_LIMIT + 1) / 2 * ETA_BINS;
    count_in(&rate->by_eta[(uint32_t)lesser(greater(bin, 0), ETA_BINS - 1)],
             passed);
}

static bool is_over(uint32_t part, double share, uint32_t whole)
{
    return part > share * whole;
}

/* Tells whether a seed or track is a fake. `motion` may be NULL. */
static bool count_one(figures_t *figures, event_t *event, uint32_t kind,
                      uint32_t row, verdict_t verdict,
                      const kinematics_t *motion)
{
    const settings_t *s = event->settings;
    const bool judged =
        verdict.n_judged >= (kind == SEEDS ? 3 : s->min_track_hits);
    const bool led = is_over(verdict.n_leading, s->purity, verdict.n_judged);
    rate_t *const fakes = &figures->findings[kind].rates[FAKE_RATE];
    if (judged) {
        count_in(&fakes->all, !led);
    }
    if (judged && motion) {
        count_by_pt(fakes, motion->pt, !led);
        count_by_eta(fakes, motion->eta, !led);
    }
    if (!led) {
        return judged;
    }
    origin_t *const origin = &event->origins[verdict.leader];
    found_t *const found = &origin->found[kind];
    const bool matches =
        kind == SEEDS
            ? verdict.n_leading >= 2
            : is_over(verdict.n_leading, s->completeness, origin->n_hits);
    found->led += judged || matches;
    found->matched += matches;
    if (matches && verdict.n_leading > found->best_hits) {
        found->best = row;
        found->best_hits = verdict.n_leading;
    }
    return false;
}

static void count_seeds(figures_t *figures, event_t *event)
{
    const sg_seeds_const_t *seeds = &event->seeds;
    const uint32_t *of_point = event->points.measurement;
    const bool has_params = ROWS_OF(event->params) == ROWS_OF(*seeds);
    for (uint32_t i = 0; of_point && i < ROWS_OF(*seeds); i++) {
        const uint32_t members[] = {of_point[seeds->bottom[i]],
                                    of_point[seeds->middle[i]],
                                    of_point[seeds->top[i]]};
        const kinematics_t motion =
            has_params
                ? reconstructed(event->params.theta[i], event->params.qop[i])
                : (kinematics_t){0};
        count_one(figures, event, SEEDS, i, judge(event, members, 3),
                  has_params ? &motion : NULL);
    }
}

/* The weight of the leader's hits on a track that no other has scored. */
static double take_weight(event_t *event, const uint32_t *members,
                          uint32_t count, uint32_t leader)
{
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        const range_t rows = truth_of(event, members[i]);
        for (uint32_t row = rows.begin; row < rows.end; row++) {
            label_t *const label = &event->labels[row];
            if (label->origin == leader && !label->scored) {
                label->scored = true;
                sum += (double)event->truth.weight[row];
            }
        }
    }
    return sum;
}

static void count_tracks(figures_t *figures, event_t *event)
{
    const sg_fitted_tracks_const_t *tracks = &event->tracks;
    double score = 0, possible = 0;
    for (uint32_t i = 0; i < ROWS_OF(*tracks); i++) {
        const uint32_t *members =
            event->states.measurement + tracks->first_state[i];
        const uint32_t count = tracks->n_measurements[i];
        const verdict_t verdict = judge(event, members, count);
        const kinematics_t motion =
            reconstructed(tracks->theta[i], tracks->qop[i]);
        event->is_fake[i] =
            count_one(figures, event, TRACKS, i, verdict, &motion);
        if (is_over(verdict.n_leading, 0.5, verdict.n_judged) &&
            is_over(verdict.n_leading, 0.5,
                    event->origins[verdict.leader].n_hits)) {
            score += take_weight(event, members, count, verdict.leader);
        }
    }
    for (uint32_t row = 0; row < ROWS_OF(event->truth); row++) {
        possible += event->labels[row].origin != SG_NONE
                        ? (double)event->truth.weight[row]
                        : 0;
    }
    if (possible > 0 && figures->findings[TRACKS].present) {
        figures->n_scored++;
        figures->score += score / possible;
    }
}

/* All of the selection but pT and eta. */
static bool is_findable(const event_t *event, const origin_t *origin)
{
    const settings_t *s = event->settings;
    const sg_particles_const_t *p = &event->particles;
    const uint32_t row = origin->row;
    if (row == SG_NONE || p->q[row] == 0) {
        return false;
    }
    const vec_t vertex = vec_of_floats(p->vx[row], p->vy[row], p->vz[row]);
    return origin->n_hits >= s->min_hits && origin->n_layers >= s->min_layers &&
           vec_rho(vertex) < s->max_vertex_r &&
           sg_abs(vertex.z) < s->max_vertex_z;
}

/* A curve leaves out the cut on its own variable. */
static void count_particle(rate_t *rate, const settings_t *s,
                           kinematics_t motion, bool passed)
{
    const bool fast = motion.pt > s->min_pt;
    const bool central = sg_abs(motion.eta) < s->max_eta;
    if (fast && central) {
        count_in(&rate->all, passed);
    }
    if (central) {
        count_by_pt(rate, motion.pt, passed);
    }
    if (fast) {
        count_by_eta(rate, motion.eta, passed);
    }
}

static sg_status_t count_origin(figures_t *figures, const event_t *event,
                                const origin_t *origin, sg_error_t *error)
{
    const settings_t *s = event->settings;
    const sg_particles_const_t *p = &event->particles;
    const vec_t momentum = vec_of_floats(p->px[origin->row], p->py[origin->row],
                                         p->pz[origin->row]);
    const kinematics_t motion = kinematics(vec_rho(momentum), momentum.z);
    const bool selected =
        motion.pt > s->min_pt && sg_abs(motion.eta) < s->max_eta;
    figures->n_selected += selected;
    for (uint32_t kind = 0; kind < N_FINDINGS; kind++) {
        finding_t *const finding = &figures->findings[kind];
        const found_t *found = &origin->found[kind];
        count_particle(&finding->rates[EFFICIENCY], s, motion, found->matched);
        if (found->matched) {
            count_particle(&finding->rates[DUPLICATE_RATE], s, motion,
                           found->matched > 1);
        }
        if (found->matched && selected) {
            count_in(&finding->split, found->led > 1);
            finding->coverage += (double)found->best_hits / origin->n_hits;
        }
    }
    return selected && origin->found[TRACKS].matched
               ? add_residuals(figures, event, origin, error)
               : SG_OK;
}

sg_status_t count_event(figures_t *figures, event_t *event, sg_error_t *error)
{
    figures->n_with_truth++;
    count_seeds(figures, event);
    count_tracks(figures, event);
    for (uint32_t i = 0; i < event->n_origins; i++) {
        if (is_findable(event, &event->origins[i])) {
            SG_TRY(count_origin(figures, event, &event->origins[i], error));
        }
    }
    return SG_OK;
}
