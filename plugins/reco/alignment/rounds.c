/* What each round does, and when the rounds end. */
#include "alignment.h"

#include <sagitta/physics/geometry_id.h>

#define MOST_MEMBERS 2000000 /* hits on the tracks that a round keeps */
#define MOST_IN_A_STACK 1000000
#define LEAST_TRACKS 20
#define LEAST_COMPLETE 200
#define MOST_FITTED 0.5 /* of the tracks' degrees of freedom, for constants */
#define SETTLED 0.3     /* errors by which the constants still change */
#define PATIENCE 6      /* rounds, after which a whole error will do */
#define GROWTH 1.01     /* of the number of tracks, in a round that settles */
#define TRACKED 0.3     /* share of hits on tracks that chance does not give */

static uint64_t most_members(const job_t *job)
{
    return job->is_stack ? MOST_IN_A_STACK : MOST_MEMBERS;
}

static sg_status_t check_event(const job_t *job, const event_t *event,
                               sg_error_t *error)
{
    const sg_track_candidates_const_t *in = &event->candidates;
    const uint32_t n_hits = SG_SIZE(event->hits.rows);
    for (uint32_t i = 0; i < n_hits; i++) {
        if (!sensor_with_id(job, event->hits.geometry_id[i])) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found a measurement on %s, expected a sensor of "
                           "the detector",
                           sg_id_name(event->hits.geometry_id[i]).text);
        }
    }
    bool is_valid = true;
    for (uint32_t i = 0; i < SG_SIZE(in->rows); i++) {
        is_valid &= (uint64_t)in->first_member[i] + in->n_measurements[i] <=
                    SG_SIZE(in->members);
    }
    for (uint32_t i = 0; i < SG_SIZE(in->members); i++) {
        is_valid &= in->measurement[i] < n_hits;
    }
    return is_valid ? SG_OK
                    : SG_FAIL(error, SG_ERROR_INPUT,
                              "a candidate names a measurement that the event "
                              "lacks");
}

static uint32_t n_tracking_layers(const job_t *job)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < job->n_layers; i++) {
        count += job->layers[i].n_measurements && !job->layers[i].is_under_test;
    }
    return count;
}

static void open_round(job_t *job)
{
    job->tracks.bytes = job->rows.bytes = job->noise.bytes = 0;
    job->tallies.bytes = 0;
    job->n_kept = 0;
    if (job->histories) {
        memset(job->histories, 0, job->n_layers * sizeof *job->histories);
    }
    for (uint32_t i = 0; i < job->n_sensors; i++) {
        sensor_t *const sensor = &job->sensors[i];
        layer_t *const layer = &job->layers[sensor->layer];
        sensor->n_measurements = sensor->n_hits =
            job->bodies[sensor->body].n_hits = 0;
        layer->n_hits = layer->n_measurements = 0;
    }
}

sg_status_t observe_event(job_t *job, const event_t *event, sg_error_t *error)
{
    round_t *const round = &job->rounds[job->n_rounds];
    SG_TRY(check_event(job, event, error));
    if (round->n_events == 0) {
        open_round(job);
    }
    round->n_found += SG_SIZE(event->candidates.rows);
    round->n_members += SG_SIZE(event->candidates.members);
    for (uint32_t i = 0; i < SG_SIZE(event->candidates.rows); i++) {
        round->n_holes += event->candidates.n_holes[i];
    }
    if (round->n_events++ % job->stride || job->n_kept > most_members(job)) {
        return SG_OK;
    }
    job->n_kept += SG_SIZE(event->candidates.members);
    for (uint32_t i = 0; i < SG_SIZE(event->hits.rows); i++) {
        sensor_t *const sensor =
            sensor_with_id(job, event->hits.geometry_id[i]);
        sensor->n_measurements++;
        job->layers[sensor->layer].n_measurements++;
    }
    const size_t first = N_TRACKS(job);
    SG_TRY(trace_event(job, event, error));
    note_event(job, event->id, first);
    /* Before the first fit, a vertex is too blurred to find. */
    return job->is_stack || job->n_rounds == 0
               ? SG_OK
               : tie_to_vertices(job, first, error);
}

/* If a telescope has enough tracks on all planes, the rest only add accidents.
 * A margin keeps the choice from swinging between rounds. */
static void keep_complete(job_t *job)
{
    size_t count = 0;
    const uint32_t n_layers = n_tracking_layers(job);
    for (size_t i = 0; i < N_TRACKS(job); i++) {
        count += TRACKS(job)[i].n_layers >= n_layers;
    }
    const size_t margin = job->wants_complete ? 2 : 1;
    job->wants_complete =
        margin * count >= LEAST_COMPLETE && 5 * margin * count >= N_TRACKS(job);
    if (job->wants_complete) {
        count = 0;
        for (size_t i = 0; i < N_TRACKS(job); i++) {
            TRACKS(job)[count] = TRACKS(job)[i];
            count += TRACKS(job)[i].n_layers >= n_layers;
        }
        job->tracks.bytes = count * sizeof(track_t);
    }
}

/* In a parallel beam, a cluster's size on one plane tells where the track meets
 * the pixels of the next. Weights that followed it would bias the shifts. */
static sg_status_t weigh_alike(job_t *job, sg_error_t *error)
{
    row_t *const rows = SG_BUFFER_ITEMS(job->rows, row_t);
    const size_t n_rows = SG_BUFFER_COUNT(job->rows, row_t);
    struct {
        double weight, count;
    } *const means = calloc(2ul * job->n_bodies, sizeof *means);
    SG_GOT(means);
    for (const row_t *row = rows; row < rows + n_rows; row++) {
        means[2 * row->body + row->axis].weight += 1 / (double)row->variance;
        means[2 * row->body + row->axis].count++;
    }
    for (row_t *row = rows; row < rows + n_rows; row++) {
        const uint32_t at = 2 * row->body + row->axis;
        if (job->bodies[row->body].n_sensors == 1) {
            row->variance = (float)(means[at].count / means[at].weight);
        }
    }
    free(means);
    return SG_OK;
}

#define SET_ASIDE                                                              \
    ", or set the plane aside with `detector.under_test=%u` and "              \
    "`align.fix=%u`"

bool is_left_alone(const job_t *job, uint32_t layer)
{
    for (uint32_t b = 0; b < beam_body(job); b++) {
        for (int k = 0; job->bodies[b].layer == layer && k < N_MOVES; k++) {
            if (job->bodies[b].states[k] != IS_FIXED) {
                return false;
            }
        }
    }
    return true;
}

/* Names the first plane whose link is `link` or worse. */
static void judge_links(job_t *job, uint8_t link)
{
    static const char *const findings[] = {
        [LINK_NONE] = "does not correlate with its neighbours: is it out of "
                      "step with their events, out of the beam, or noisy",
        [LINK_MIRRORED] = "anticorrelates with its neighbours: is it flipped",
        [LINK_SWAPPED] = "correlates with its neighbours' other axis: is it "
                         "turned by a right angle"};
    for (uint32_t i = 0; i < job->n_layers && !*job->failure; i++) {
        const layer_t *layer = &job->layers[i];
        const int axis = layer->link[1] > layer->link[0];
        if (layer->link[axis] >= link && !is_left_alone(job, i) &&
            (double)layer->n_hits <= TRACKED * (double)layer->n_measurements) {
            GIVE_UP(job,
                    "%s, along its %s, %s? Correct the detector's file or the "
                    "events" SET_ASIDE,
                    layer->name, axis ? "rows" : "columns",
                    findings[layer->link[axis]], layer->number, layer->number);
        }
    }
}

static void explain_no_tracks(job_t *job, const round_t *round)
{
    const uint32_t n_hit = n_tracking_layers(job);
    if (n_hit < 3) {
        GIVE_UP(job,
                "found hits on %u %s that can make tracks, expected 3 or more",
                n_hit, job->is_stack ? "planes" : "layers");
    }
    if (round->n_events >= LEAST_TRACKS) {
        judge_links(job, LINK_NONE);
    }
    char of_stack[128];
    (void)snprintf(
        of_stack, sizeof of_stack,
        ", the planes' z and `beam.momentum`, and that `find.min_measurements` "
        "is at most the %u planes that make tracks",
        n_hit);
    if (!*job->failure) {
        GIVE_UP(job,
                "found %" PRIu64 " tracks in %" PRIu64 " events, expected %d "
                "or more. Give more events, or check that they belong to this "
                "detector and field%s",
                round->n_used, round->n_events, LEAST_TRACKS,
                job->is_stack ? of_stack : "");
    }
}

/* Sensors too far off for the finder leave both holes in tracks and spare hits.
 * Either alone may be a dead sensor, or one at the edge of the acceptance. */
static void judge_holes(job_t *job, const round_t *round)
{
    uint64_t n_all = 0, n_spare = 0;
    uint32_t n_missed = 0;
    for (const sensor_t *s = job->sensors; s < job->sensors + job->n_sensors;
         s++) {
        n_all += s->n_measurements;
        n_spare += is_missed(s) ? s->n_measurements : 0;
        n_missed += is_missed(s);
    }
    if (20 * n_spare > n_all && 5 * round->n_holes > round->n_found) {
        GIVE_UP(job,
                "%u sensors have hits that the tracks pass by, so they seem "
                "too far off to be found. Align with `level: layer` first, and "
                "start from that; or mask them if they are noisy",
                n_missed);
    }
}

static void judge_result(job_t *job, const round_t *round)
{
    if (!job->has_references) {
        judge_holes(job, round);
    }
    judge_runs(job);
    judge_links(job, LINK_NONE);
    for (uint32_t i = 0;
         job->has_references && i < job->n_layers && !*job->failure; i++) {
        const layer_t *layer = &job->layers[i];
        if (layer->n_measurements >= LEAST_HITS && layer->n_hits < LEAST_HITS &&
            !is_left_alone(job, i)) {
            GIVE_UP(job,
                    "%s has %" PRIu64 " hits, but only %" PRIu64
                    " on tracks. Check its z and orientation" SET_ASIDE,
                    layer->name, layer->n_measurements, layer->n_hits,
                    layer->number, layer->number);
        }
    }
    if (!*job->failure && job->n_fitted > MOST_FITTED * job->n_dof) {
        GIVE_UP(job,
                "%" PRIu64 " tracks are too few: the constants take %.0f of "
                "their %.0f degrees of freedom, and may take half. Give more "
                "events, or move whole layers with `level: layer`",
                round->n_used, job->n_fitted, job->n_dof);
    }
    judge_bending(job);
}

/* The rms change of the constants that tracks measure, in their errors. */
static double size_of(const job_t *job, const double *step)
{
    double sum = 0;
    for (size_t i = 0;
         job->has_references && i < (size_t)job->n_bodies * N_MOVES; i++) {
        const double variance =
            job->bodies[i / N_MOVES].covariance[i % N_MOVES][i % N_MOVES];
        sum += variance > 0 ? step[i] * step[i] / variance : 0;
    }
    const size_t stride = N_TRACKS(job) / 5000 + 1;
    fit_t fit;
    for (size_t t = 0; !job->has_references && t < N_TRACKS(job); t += stride) {
        const uint32_t n = fit_track(job, t, &fit) ? fit.n : 0;
        double moves[MAX_ROWS];
        for (uint32_t i = 0; i < n; i++) {
            const row_t *row = &fit.rows[fit.used[i]];
            moves[i] = by_move(row, step + (size_t)row->body * N_MOVES);
        }
        for (uint32_t k = 0; k < n * n; k++) {
            sum += (double)stride * job->worth * fit.trust * moves[k / n] *
                   fit.weights[k] * moves[k % n];
        }
    }
    return sg_sqrt(greater(sum, 0) / greater(job->n_fitted, 1));
}

static void take_step(job_t *job, const double *step, double *total)
{
    row_t *const rows = SG_BUFFER_ITEMS(job->rows, row_t);
    for (size_t i = 0; i < SG_BUFFER_COUNT(job->rows, row_t); i++) {
        rows[i].residual +=
            by_move(&rows[i], step + (size_t)rows[i].body * N_MOVES);
    }
    for (size_t i = 0; i < (size_t)job->n_bodies * N_MOVES; i++) {
        job->bodies[i / N_MOVES].moved[i % N_MOVES] += step[i];
        total[i] += step[i];
    }
}

/* Where bodies of many sensors leave residuals far too wide, the sensors are
 * off within them. All hits of one share that error, so more of them tell no
 * more. */
static double worth_of_tracks(const job_t *job)
{
    double sum = 1, squares = 0;
    for (uint32_t i = 0; beam_body(job) < job->n_sensors && i < job->n_sensors;
         i++) {
        sum += job->sensors[i].n_hits;
        squares += (double)job->sensors[i].n_hits * job->sensors[i].n_hits;
    }
    return 1 / (1 + greater(1 - 2 / job->scales[OF_HITS], 0) * squares / sum);
}

/* The tracks stay, while their weights follow the residuals as they shrink. */
static sg_status_t iterate(job_t *job, round_t *round, double *step,
                           double *total, sg_error_t *error)
{
    for (int i = 0; i < (job->has_references ? 8 : 3); i++) {
        calibrate(job);
        job->worth = worth_of_tracks(job);
        SG_TRY(job->has_references ? step_by_references(job, step, error)
                                   : step_by_survey(job, step, error));
        take_step(job, step, total);
        if (size_of(job, step) < SETTLED / (job->has_references ? 3 : 1)) {
            break;
        }
    }
    round->change = size_of(job, total);
    round->hit_scale = sg_sqrt(job->scales[OF_HITS]);
    return SG_OK;
}

static sg_status_t fit_round(job_t *job, round_t *round, bool *settled,
                             sg_error_t *error)
{
    const size_t n = (size_t)job->n_bodies * N_MOVES;
    double *const steps = calloc(2 * n, sizeof *steps);
    SG_GOT(steps);
    const sg_status_t status = iterate(job, round, steps, steps + n, error);
    free(steps);
    SG_TRY(status);
    const bool is_first = job->n_rounds == 1 || round[-1].is_correlation;
    *settled = round->change < (job->n_rounds > PATIENCE ? 1 : SETTLED) &&
               (is_first || (double)round->n_found <=
                                GROWTH * (double)round[-1].n_found + 2);
    if (*settled || job->n_rounds == job->settings->max_rounds) {
        judge_result(job, round);
    }
    if (!*settled && job->n_rounds == job->settings->max_rounds &&
        !*job->failure) {
        GIVE_UP(job,
                "the constants have not settled: in round %u, the last that "
                "`max_rounds` allows, they changed by %.2g of their errors",
                job->n_rounds, round->change);
    }
    /* The beam's place is known once most tracks are found. */
    if (!job->is_stack && !job->is_beam_judged && !*settled && !is_first &&
        (double)round->n_found < 1.2 * (double)round[-1].n_found) {
        return hold_beam(job, error);
    }
    return *settled && !*job->failure && !job->has_references
               ? errors_by_survey(job, error)
               : SG_OK;
}

sg_status_t conclude_round(job_t *job, bool *settled, sg_error_t *error)
{
    round_t *const round = &job->rounds[job->n_rounds++];
    SG_TRY(close_run(job, error));
    if (job->is_telescope) {
        keep_complete(job);
        SG_TRY(weigh_alike(job, error));
    }
    round->n_used = N_TRACKS(job);
    *settled = false;
    if (job->n_rounds == 1 && job->is_telescope) {
        SG_TRY(prealign(job, &round->is_correlation, error));
        judge_links(job, LINK_MIRRORED);
    }
    if (!round->is_correlation && !*job->failure) {
        if (round->n_used < LEAST_TRACKS) {
            explain_no_tracks(job, round);
        } else {
            SG_TRY(fit_round(job, round, settled, error));
        }
    }
    *settled |= *job->failure != 0;
    const uint64_t stride = round->n_members / most_members(job) + 1;
    job->stride = stride > job->stride ? stride : job->stride;
    update_constants(job);
    return SG_OK;
}
