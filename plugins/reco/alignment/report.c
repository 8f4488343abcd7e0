/* The residuals of the last round's tracks, and the report as JSON. */
#include "report.h"

#include <sagitta/text/json.h>
#include <sagitta/text/write.h>

#define MOST_SAMPLED 8192   /* residuals of a layer and axis */
#define MOST_REFITTED 50000 /* tracks */

static double undone(const job_t *job, const row_t *row)
{
    return by_move(row, job->bodies[row->body].moved);
}

static sg_status_t add_residual(report_t *report, const row_t *row,
                                double after, double change, sg_error_t *error)
{
    const float values[N_COLUMNS] = {(float)(after - change), (float)after,
                                     row->at[0], row->at[1]};
    return sample_add(&report->residuals[row->layer][row->axis].sample, values,
                      error);
}

/* The same hits give the residuals before, with the bodies moved back. */
static sg_status_t add_track(report_t *report, const fit_t *fit,
                             sg_error_t *error)
{
    const job_t *job = report->job;
    for (uint32_t i = 0; i < fit->n; i++) {
        const row_t *row = &fit->rows[fit->used[i]];
        const double *weights = &fit->weights[(size_t)i * fit->n];
        double change = 0;
        for (uint32_t j = 0; j < fit->n; j++) {
            change += weights[j] * undone(job, &fit->rows[fit->used[j]]);
        }
        if (row->kind == ROW_HIT && weights[i] * (double)row->variance > 1e-6) {
            SG_TRY(add_residual(report, row, fit->weighted[i] / weights[i],
                                change / weights[i], error));
        }
    }
    for (uint32_t i = 0; i < fit->n_rows; i++) {
        if (fit->rows[i].kind == ROW_UNDER_TEST) {
            const miss_t miss = miss_of(job, fit, i);
            double change = undone(job, &fit->rows[i]);
            for (uint32_t j = 0; j < fit->n; j++) {
                change -= miss.gain[j] * undone(job, &fit->rows[fit->used[j]]);
            }
            SG_TRY(add_residual(report, &fit->rows[i], miss.residual, change,
                                error));
        }
    }
    return SG_OK;
}

static sg_status_t gather(report_t *report, sg_error_t *error)
{
    const job_t *job = report->job;
    for (uint32_t i = 0; i < 2 * job->n_layers; i++) {
        report->residuals[i / 2][i % 2].sample =
            (sample_t){.width = N_COLUMNS, .most = MOST_SAMPLED};
    }
    fit_t fit;
    for (size_t t = 0;
         t < N_TRACKS(job) && job->rounds[job->n_rounds - 1].hit_scale > 0;
         t += N_TRACKS(job) / MOST_REFITTED + 1) {
        if (fit_track(job, t, &fit)) {
            SG_TRY(add_track(report, &fit, error));
        }
    }
    for (uint32_t i = 0; i < 2 * job->n_layers; i++) {
        residuals_t *const own = &report->residuals[i / 2][i % 2];
        for (uint32_t k = 0; k < N_COLUMNS; k++) {
            SG_TRY(sample_quantiles(&own->sample, k, &own->spreads[k], error));
        }
    }
    return SG_OK;
}

static void put_layer(const report_t *report, uint32_t index, json_object *to)
{
    static const char *const links[] = {NULL, "found", "none", "mirrored",
                                        "swapped"};
    const layer_t *layer = &report->job->layers[index];
    sg_json_text(to, "name", layer->name);
    sg_json_flag(to, "under_test", layer->is_under_test);
    sg_json_count(to, "measurements", layer->n_measurements);
    sg_json_count(to, "on_tracks", layer->n_hits);
    for (int axis = 0; axis < 2; axis++) {
        const residuals_t *own = &report->residuals[index][axis];
        json_object *const map = sg_json_map(to, axis ? "local1" : "local0");
        if (links[layer->link[axis]]) {
            sg_json_text(map, "correlation", links[layer->link[axis]]);
        }
        for (int k = BEFORE; k <= AFTER && own->sample.n_seen; k++) {
            json_object *const spread =
                sg_json_map(map, k ? "after" : "before");
            sg_json_number(spread, "median", own->spreads[k].median);
            sg_json_number(spread, "core", own->spreads[k].core);
        }
    }
}

static void put_estimates(const job_t *job, json_object *to)
{
    sg_json_number(to, "hit_errors", sg_sqrt(job->scales[OF_HITS]));
    sg_json_number(to, "scattering", sg_sqrt(job->scales[OF_SCATTERING]));
    if (!job->has_references) {
        sg_json_number(to, "survey_shift", job->survey[0]);
        sg_json_number(to, "survey_rotation", job->survey[1]);
    }
    if (!job->is_stack) {
        const body_t *beam = &job->bodies[beam_body(job)];
        sg_json_number(to, "beam_x", beam->pivot.x + beam->moved[DX]);
        sg_json_number(to, "beam_y", beam->pivot.y + beam->moved[DY]);
        sg_json_number(to, "beam_extra_width", sg_sqrt(job->scales[OF_BEAM]));
    }
}

static json_object *as_json(const report_t *report)
{
    const job_t *job = report->job;
    json_object *const root = json_object_new_object();
    sg_json_flag(root, "aligned", !*job->failure);
    if (*job->failure) {
        sg_json_text(root, "reason", job->failure);
    } else {
        put_estimates(job, sg_json_map(root, "estimates"));
    }
    sg_json_count(root, "events", job->rounds[0].n_events);
    sg_json_count(root, "sensors", job->n_sensors);
    sg_json_count(root, "sensors_without_tracks", n_unseen(job));
    json_object *list = sg_json_list(root, "rounds");
    for (const round_t *r = job->rounds; r < job->rounds + job->n_rounds; r++) {
        json_object *const entry = sg_json_entry(list);
        sg_json_count(entry, "tracks", r->n_found);
        sg_json_count(entry, "tracks_used", r->n_used);
        sg_json_flag(entry, "from_correlations", r->is_correlation);
        sg_json_number(entry, "change", r->change);
    }
    list = sg_json_list(root, "weak_modes");
    for (uint32_t i = 0; i < job->n_modes; i++) {
        json_object *const entry = sg_json_entry(list);
        sg_json_text(entry, "name", job->modes[i].name);
        sg_json_number(entry, "error", job->modes[i].error);
    }
    list = sg_json_list(root, "layers");
    for (uint32_t i = 0; i < job->n_layers; i++) {
        put_layer(report, i, sg_json_entry(list));
    }
    return root;
}

static sg_status_t write_both(const report_t *report, sg_error_t *error)
{
    const sg_host_t *host = report->job->setup->host;
    char *text = NULL;
    SG_TRY(sg_json_finish(as_json(report), &text, error));
    const sg_status_t status =
        host->write_file(host, "alignment.json", text, strlen(text), error);
    free(text);
    SG_TRY(status);
    page_t page = {0};
    report_as_html(report, &page);
    return report_write(&page, host, "alignment.html", error);
}

sg_status_t write_report(const job_t *job, sg_error_t *error)
{
    report_t report = {job, calloc(job->n_layers, sizeof *report.residuals)};
    SG_GOT(report.residuals);
    sg_status_t status = gather(&report, error);
    if (status == SG_OK) {
        status = write_both(&report, error);
    }
    for (uint32_t i = 0; i < 2 * job->n_layers; i++) {
        free(report.residuals[i / 2][i % 2].sample.rows.data);
    }
    free(report.residuals);
    return status;
}
