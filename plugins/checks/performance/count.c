/* Matches seeds and tracks to particles, and counts the rates. */
#include "event.h"

/* clang-format off */
const binning_t binnings[N_AXES] = {
    {"by_pt", "pT (GeV)", true, 18,
     {0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7, 10, 15, 30, 50, 80,
      200}},
    {"by_eta", "&#951;", false, 32,
     {-4, -3.75, -3.5, -3.25, -3, -2.75, -2.5, -2.25, -2, -1.75, -1.5, -1.25, -1,
      -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.25, 2.5,
      2.75, 3, 3.25, 3.5, 3.75, 4}},
    {"by_vertex_r", "production radius (mm)", true, 14,
     {0, 1, 2, 5, 10, 20, 30, 50, 70, 100, 150, 200, 300, 500, 1000}}};
/* clang-format on */

static kinematics_t kinematics(double pt, double pz, double vertex_r)
{
    const double slope = sg_abs(pz) / greater(pt, 1e-12);
    const double eta = sg_log(slope + sg_sqrt(1 + slope * slope));
    return (kinematics_t){{pt, pz < 0 ? -eta : eta, vertex_r}};
}

static kinematics_t reconstructed(float theta, float qop)
{
    return kinematics(pt_of(theta, qop),
                      sg_cos((double)theta) /
                          greater(sg_abs((double)qop), 1e-9),
                      (double)NAN);
}

/* `failed` has a bit for each axis on which a cut is failed. A curve leaves out
 * the cut on its own variable. */
static void count_rate(rate_t *rate, kinematics_t motion, uint32_t failed,
                       bool passed)
{
    if (!failed) {
        count_in(&rate->all, passed);
    }
    for (uint32_t axis = 0; axis < N_AXES; axis++) {
        const uint32_t bin = bin_of(&binnings[axis], motion.at[axis]);
        if (!(failed & ~(1u << axis)) && !isnan(motion.at[axis])) {
            count_in(&rate->bins[axis][bin], passed);
        }
    }
}

static bool is_over(uint32_t part, double share, uint32_t whole)
{
    return part > share * whole;
}

/* Tells whether a seed or track is a fake. */
static bool count_one(figures_t *figures, event_t *event, uint32_t kind,
                      uint32_t row, verdict_t verdict, kinematics_t motion)
{
    const settings_t *s = event->settings;
    const bool judged =
        verdict.n_judged >= (kind == SEEDS ? 3 : s->min_track_hits);
    const bool led = is_over(verdict.n_leading, s->purity, verdict.n_judged);
    if (judged) {
        count_rate(&figures->findings[kind].rates[FAKE_RATE], motion, 0, !led);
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
                : (kinematics_t){{(double)NAN, (double)NAN, (double)NAN}};
        count_one(figures, event, SEEDS, i, judge(event, members, 3), motion);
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
    const sg_tracks_and_line_const_t *tracks = &event->tracks;
    double score = 0, possible = 0;
    for (uint32_t i = 0; i < ROWS_OF(*tracks); i++) {
        const uint32_t *members =
            event->states.measurement + tracks->first_state[i];
        const uint32_t count = tracks->n_measurements[i];
        const verdict_t verdict = judge(event, members, count);
        const kinematics_t motion =
            reconstructed(tracks->theta[i], tracks->qop[i]);
        event->is_fake[i] =
            count_one(figures, event, TRACKS, i, verdict, motion);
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

bool is_findable(const event_t *event, const origin_t *origin)
{
    return origin->row != SG_NONE && event->particles.q[origin->row] != 0 &&
           origin->n_hits >= event->settings->min_hits &&
           origin->n_layers >= event->settings->min_layers;
}

static void count_classes(finding_t *finding, const found_t *found,
                          kinematics_t motion)
{
    const double pt = motion.at[BY_PT];
    const bool prompt = motion.at[BY_VERTEX_R] < 1;
    const bool is_in[N_CLASSES] = {[ALL] = true,
                                   [SOFT] = prompt && pt < 0.2,
                                   [STIFF] = prompt && pt > 1 &&
                                             sg_abs(motion.at[BY_ETA]) < 2.5,
                                   [DISPLACED] = !prompt};
    for (int i = 0; i < N_CLASSES; i++) {
        if (is_in[i]) {
            count_rate(&finding->classes[i].efficiency, motion, 0,
                       found->matched);
        }
        if (is_in[i] && found->led) {
            count_in(&finding->classes[i].second, found->led > 1);
        }
    }
}

static sg_status_t count_origin(figures_t *figures, const event_t *event,
                                const origin_t *origin, sg_error_t *error)
{
    const settings_t *s = event->settings;
    const sg_particles_const_t *p = &event->particles;
    const uint32_t row = origin->row;
    const vec_t momentum = vec_of_floats(p->px[row], p->py[row], p->pz[row]);
    vec_t vertex = vec_sub(vec_of_floats(p->vx[row], p->vy[row], p->vz[row]),
                           vec_of(event->beam.position));
    vertex.x -= event->beam.tilt[0] * vertex.z;
    vertex.y -= event->beam.tilt[1] * vertex.z;
    const kinematics_t motion =
        kinematics(vec_rho(momentum), momentum.z, vec_rho(vertex));
    const uint32_t failed =
        (motion.at[BY_PT] > s->min_pt ? 0 : 1u << BY_PT) |
        (sg_abs(motion.at[BY_ETA]) < s->max_eta ? 0 : 1u << BY_ETA) |
        (motion.at[BY_VERTEX_R] < s->max_vertex_r ? 0 : 1u << BY_VERTEX_R) |
        (sg_abs(vertex.z) < s->max_vertex_z ? 0 : 1u << N_AXES);
    figures->n_selected += !failed;
    for (uint32_t kind = 0; kind < N_FINDINGS; kind++) {
        finding_t *const finding = &figures->findings[kind];
        const found_t *found = &origin->found[kind];
        if (finding->present) {
            count_classes(finding, found, motion);
            count_rate(&finding->rates[EFFICIENCY], motion, failed,
                       found->matched);
        }
        if (found->matched) {
            count_rate(&finding->rates[DUPLICATE_RATE], motion, failed,
                       found->matched > 1);
        }
        if (found->matched && !failed) {
            count_in(&finding->split, found->led > 1);
            finding->coverage += (double)found->best_hits / origin->n_hits;
        }
    }
    if (!origin->found[TRACKS].matched) {
        return SG_OK;
    }
    SG_TRY(add_resolutions(figures, event, origin, motion, failed, error));
    return failed ? SG_OK : add_residuals(figures, event, origin, error);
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
