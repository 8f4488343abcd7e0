/* Whether one set of constants suits all runs of a telescope. If a plane has
 * moved far between two, the finder takes its hits in only one of them. */
#include "alignment.h"

#define LEAST_JUDGED 100 /* hits of a plane in a run */
#define POOR 0.3         /* of the best run's share of hits on tracks */
#define MOST_POOR 0.1    /* share of a plane's hits in such runs */

/* A plane's hits in this round, up to the end of a run. */
typedef struct {
    uint64_t run, n_measurements, n_hits;
} tally_t;

sg_status_t close_run(job_t *job, sg_error_t *error)
{
    for (uint32_t i = 0; job->is_telescope && i < job->n_layers; i++) {
        const tally_t tally = {job->run, job->layers[i].n_measurements,
                               job->layers[i].n_hits};
        SG_TRY(sg_buffer_add(&job->tallies, &tally, sizeof tally, error));
    }
    return SG_OK;
}

void note_event(job_t *job, sg_event_id_t id, size_t first)
{
    for (uint32_t i = 0; job->histories && i < job->n_layers; i++) {
        history_open_event(&job->histories[i], id);
        history_count(&job->histories[i], 0, N_TRACKS(job) - first);
    }
    for (size_t t = first; job->histories && t < N_TRACKS(job); t++) {
        const row_t *rows =
            SG_BUFFER_ITEMS(job->rows, row_t) + TRACKS(job)[t].first_row;
        for (uint32_t i = 0; i < TRACKS(job)[t].n_rows; i++) {
            history_count(&job->histories[rows[i].layer],
                          i == 0 || rows[i].layer != rows[i - 1].layer, 0);
        }
    }
}

static tally_t within_run(const job_t *job, size_t index)
{
    const tally_t *tallies = SG_BUFFER_ITEMS(job->tallies, tally_t);
    tally_t tally = tallies[index];
    if (index >= job->n_layers) {
        tally.n_measurements -= tallies[index - job->n_layers].n_measurements;
        tally.n_hits -= tallies[index - job->n_layers].n_hits;
    }
    return tally;
}

static double share_of(tally_t tally)
{
    return (double)tally.n_hits / greater((double)tally.n_measurements, 1);
}

static void judge_plane(job_t *job, uint32_t plane)
{
    const size_t count = SG_BUFFER_COUNT(job->tallies, tally_t);
    tally_t best = {0}, poor = {0};
    for (size_t i = plane; i < count; i += job->n_layers) {
        const tally_t tally = within_run(job, i);
        if (tally.n_hits >= LEAST_JUDGED && share_of(tally) > share_of(best)) {
            best = tally;
        }
    }
    uint64_t n_poor = 0;
    for (size_t i = plane; i < count; i += job->n_layers) {
        const tally_t tally = within_run(job, i);
        if (tally.n_measurements >= LEAST_JUDGED &&
            share_of(tally) < POOR * share_of(best)) {
            n_poor += tally.n_measurements;
            poor = tally;
        }
    }
    const layer_t *layer = &job->layers[plane];
    if ((double)n_poor > MOST_POOR * (double)layer->n_measurements) {
        GIVE_UP(job,
                "%s has %.0f%% of its hits on tracks in run %" PRIu64
                ", but %.0f%% in run %" PRIu64 ": have planes moved between "
                "them, or is it out of step? Align each run apart",
                layer->name, 100 * share_of(best), best.run,
                100 * share_of(poor), poor.run);
    }
}

void judge_runs(job_t *job)
{
    for (uint32_t i = 0; i < job->n_layers && !*job->failure; i++) {
        if (!is_left_alone(job, i)) {
            judge_plane(job, i);
        }
    }
}
