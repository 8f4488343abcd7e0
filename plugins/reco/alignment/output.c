/* The constants as CSV, and the job's summary. */
#include "report.h"

#include <sagitta/text/write.h>

static sg_status_t write_constants(const job_t *job, sg_error_t *error)
{
    static const char *const errors[N_MOVES] = {
        "sigma_dx", "sigma_dy", "sigma_dz", "sigma_rx", "sigma_ry", "sigma_rz"};
    enum { N_VALUES = 2 * N_MOVES };
    const size_t n = job->n_sensors;
    double *const values = calloc(n * (N_VALUES + 3), sizeof *values);
    SG_GOT(values);
    uint64_t *const counts = (uint64_t *)(values + n * N_VALUES);
    for (size_t i = 0; i < n; i++) {
        const sensor_t *sensor = &job->sensors[i];
        double sigmas[N_MOVES];
        errors_of(job, sensor, sigmas);
        for (size_t k = 0; k < N_MOVES; k++) {
            values[k * n + i] = constant_of(job, i, k);
            values[(N_MOVES + k) * n + i] = sigmas[k];
        }
        counts[i] = sensor->start.geometry_id;
        counts[n + i] = job->layers[sensor->layer].number;
        counts[2 * n + i] = sensor->n_hits;
    }
    sg_csv_output_t columns[N_VALUES + 3] = {
        SG_CSV_OUTPUT("geometry_id", U64, counts),
        SG_CSV_OUTPUT("plane", U64, counts + n)};
    uint32_t at = job->is_stack ? 2 : 1;
    for (size_t k = 0; k < N_VALUES; k++) {
        columns[at++] = (sg_csv_output_t)SG_CSV_OUTPUT(
            k < N_MOVES ? move_names[k] : errors[k - N_MOVES], F64,
            values + k * n);
    }
    columns[at++] =
        (sg_csv_output_t)SG_CSV_OUTPUT("n_hits", U64, counts + 2 * n);
    sg_buffer_t text = {0};
    sg_status_t status = sg_csv_format(&text, columns, at, n, error);
    if (status == SG_OK) {
        status = sg_write_file(job->setup->host, "alignment.csv", &text, error);
    }
    free(text.data);
    free(values);
    return status;
}

static void summarise(const job_t *job)
{
    const sg_host_t *host = job->setup->host;
    host->report_number(host, "tracks_before", (double)job->rounds[0].n_found);
    host->report_number(host, "tracks_after",
                        (double)job->rounds[job->n_rounds - 1].n_found);
    if (n_unseen(job)) {
        host->report_number(host, "sensors_without_tracks", n_unseen(job));
    }
    uint32_t n_missed = 0;
    for (uint32_t i = 0; !job->has_references && i < job->n_sensors; i++) {
        n_missed += is_missed(&job->sensors[i]);
    }
    if (n_missed) {
        host->report_number(host, "sensors_with_few_hits_on_tracks", n_missed);
    }
    for (uint32_t i = 0; job->histories && i < job->n_layers; i++) {
        char key[32], text[320];
        const uint32_t plane = job->layers[i].number;
        if (history_tell(&job->histories[i], plane, text, sizeof text)) {
            (void)snprintf(key, sizeof key, "plane_%u_lapse", plane);
            host->report_text(host, key, text);
        }
    }
    char modes[MAX_MODES * 24] = "none";
    for (size_t i = 0, at = 0; i < job->n_modes; i++) {
        at += (size_t)snprintf(modes + at, sizeof modes - at, "%s%s",
                               i ? ", " : "", job->modes[i].name);
    }
    host->report_text(host, "weak_modes", modes);
}

sg_status_t write_results(const job_t *job, sg_error_t *error)
{
    if (job->n_rounds == 0) {
        return SG_FAIL(error, SG_ERROR_INPUT, "found no event to align with");
    }
    SG_TRY(write_report(job, error));
    if (*job->failure) {
        return SG_FAIL(error, SG_ERROR_INPUT, "%s", job->failure);
    }
    summarise(job);
    return write_constants(job, error);
}
