/* The report as one page. Its size is bounded for any number of sensors. */
#include "report.h"

#define MOST_LISTED 64 /* sensors or layers in a table */

#define NUMBER "<td class=\"number\">"
#define HEAD "<th class=\"number\">"

static const char *unit_of(size_t move)
{
    return move < RX ? "&#181;m" : "mrad";
}

static void add_tile(page_t *page, const char *name, uint64_t value,
                     const char *note)
{
    page_add(page,
             "<div><dt>%s</dt><dd><b>%" PRIu64
             "</b><small>%s</small></dd></div>\n",
             name, value, note);
}

static void add_summary(const job_t *job, page_t *page)
{
    if (*job->failure) {
        page_add(page, "<div class=\"notice\"><h2>Not aligned</h2><p>");
        report_text(page, job->failure);
        page_add(page, "</p></div>\n");
    }
    page_add(page, "<dl id=\"summary\">\n");
    add_tile(page, "Events", job->rounds[0].n_events, "in each round");
    add_tile(page, "Tracks before", job->rounds[0].n_found, "at the start");
    add_tile(page, "Tracks after", job->rounds[job->n_rounds - 1].n_found,
             "in the last round");
    add_tile(page, "Rounds", job->n_rounds,
             *job->failure ? "until it failed" : "until it settled");
    add_tile(page, "Sensors", job->n_sensors, "in the detector");
    add_tile(page, "Without tracks", n_unseen(job),
             "sensors left as they were");
    page_add(page, "</dl>\n");
}

static void add_rounds(const job_t *job, page_t *page)
{
    double most = 1;
    for (uint32_t i = 0; i < job->n_rounds; i++) {
        most = greater(most, (double)job->rounds[i].n_found);
    }
    page_add(
        page,
        "<h2>Rounds</h2>\n<p>Each finds the tracks anew, with the constants "
        "of the one before.</p>\n<div id=\"times\"><table><tr><th>round"
        "<th>moves the sensors" HEAD "tracks" HEAD "used<th>\n");
    for (uint32_t i = 0; i < job->n_rounds; i++) {
        const round_t *round = &job->rounds[i];
        page_add(page, "<tr><td>%u<td>", i + 1);
        if (round->hit_scale > 0) {
            page_add(page, "by the fit, %.*f times their errors",
                     round->change < 10 ? 2 : 0, round->change);
        } else {
            page_add(page, "%s",
                     round->is_correlation ? "by the correlations" : "no");
        }
        page_add(page,
                 NUMBER "%" PRIu64 NUMBER "%" PRIu64
                        "<td><div style=\"width:%.1f%%\"></div>\n",
                 round->n_found, round->n_used,
                 100 * (double)round->n_found / most);
    }
    page_add(page, "</table></div>\n");
}

static void list_constants(const job_t *job, page_t *page)
{
    static const char *const states[] = {[IS_FIXED] = "fixed",
                                         [IS_REFERENCE] = "reference",
                                         [IS_UNMEASURED] = "held"};
    page_add(page, "<div class=\"wide\"><table><tr><th>sensor" HEAD "hits");
    for (size_t k = 0; k < N_MOVES; k++) {
        page_add(page, HEAD "%s (%s)", move_names[k], unit_of(k));
    }
    for (uint32_t i = 0; i < job->n_sensors; i++) {
        const sensor_t *sensor = &job->sensors[i];
        const layer_t *layer = &job->layers[sensor->layer];
        double errors[N_MOVES];
        errors_of(job, sensor, errors);
        page_add(page, "\n<tr><td>%s%s", layer->name,
                 layer->is_under_test ? ", under test" : "");
        if (job->n_sensors > job->n_layers) {
            page_add(page, ", module %u",
                     sg_sensitive_of(sensor->start.geometry_id));
        }
        page_add(page, NUMBER "%u", sensor->n_hits);
        for (size_t k = 0; k < N_MOVES; k++) {
            const uint8_t state = job->bodies[sensor->body].states[k];
            const int digits = k < RX ? 2 : 3;
            page_add(page, NUMBER "%.*f <small>", digits,
                     1000 * constant_of(job, i, k));
            if (state == IS_FREE) {
                page_add(page, "&#177; %.*f</small>", digits, 1000 * errors[k]);
            } else {
                page_add(page, "%s</small>", states[state]);
            }
        }
    }
    page_add(page, "</table></div>\n");
}

static void draw_constants(const job_t *job, page_t *page)
{
    sample_t sample = {.width = 2 * N_MOVES, .most = 20000};
    for (uint32_t i = 0; i < job->n_sensors; i++) {
        double errors[N_MOVES];
        float row[2 * N_MOVES];
        sg_error_t error;
        errors_of(job, &job->sensors[i], errors);
        for (size_t k = 0; k < N_MOVES; k++) {
            row[k] = (float)constant_of(job, i, k);
            row[N_MOVES + k] = (float)errors[k];
        }
        page->failed |=
            job->sensors[i].n_hits && sample_add(&sample, row, &error);
    }
    page_add(page, "<div class=\"plots\">\n");
    for (uint32_t k = 0; k < 2 * N_MOVES; k++) {
        char name[32];

        (void)snprintf(name, sizeof name, "<b>%s%s</b>",
                       k < N_MOVES ? "" : "error of ", move_names[k % N_MOVES]);
        draw_sample(page, &sample, k, unit_of(k % N_MOVES), name);
    }
    page_add(page, "</div>\n");
    free(sample.rows.data);
}

static void add_constants(const job_t *job, page_t *page)
{
    page_add(
        page,
        "<h2>Constants</h2>\n<p>As in alignment.csv: each sensor is turned "
        "about its centre and then shifted, along the global axes. The "
        "residuals call for %.2f times the hits' stated errors, and %.2f "
        "times the expected scattering",
        sg_sqrt(job->scales[OF_HITS]), sg_sqrt(job->scales[OF_SCATTERING]));
    if (!job->has_field && job->beam.momentum == 0) {
        page_add(
            page,
            " of %g GeV; with no other material, the beam would have %.2g GeV",
            SG_ASSUMED_MOMENTUM,
            SG_ASSUMED_MOMENTUM / sg_sqrt(job->scales[OF_SCATTERING]));
    }
    page_add(page, ".</p>\n");
    (job->n_sensors <= MOST_LISTED ? list_constants : draw_constants)(job,
                                                                      page);
}

static void add_modes(const job_t *job, page_t *page)
{
    page_add(page, "<h2>Weak modes</h2>\n<p>Tracks hardly see these. ");
    if (job->has_references) {
        page_add(page,
                 "The constants marked as a reference, held or fixed keep "
                 "them at their start, and the errors count from those.");
    } else {
        page_add(
            page,
            "The start holds them, as a survey with errors of %.3g &#181;m "
            "and %.3g mrad. The constants' errors include what that leaves "
            "of each, given here as the sensors' rms shift.",
            1000 * job->survey[0], 1000 * job->survey[1]);
    }
    page_add(page, "</p>\n<ul style=\"columns:16em\">\n");
    for (uint32_t i = 0; i < job->n_modes; i++) {
        page_add(page, "<li>%s", job->modes[i].name);
        if (job->modes[i].error > 0) {
            page_add(page, " <small>&#177; %.1f &#181;m</small>",
                     1000 * job->modes[i].error);
        }
    }
    page_add(page, "</ul>\n");
}

static void list_layers(const report_t *report, page_t *page)
{
    const job_t *job = report->job;
    page_add(
        page,
        "<h2>Residuals</h2>\n<p>Each hit less the track through the others, "
        "for the last round's tracks, with the constants of the start and of "
        "the end. The core is half the range that holds the middle 68%%. "
        "Medians and <b>cores</b> are in &#181;m.</p>\n<div class=\"wide\">"
        "<table><tr><th>" HEAD "hits" HEAD "on tracks" HEAD
        "local 0 before" HEAD "after" HEAD "local 1 before" HEAD "after");
    for (uint32_t i = 0; i < job->n_layers && i < MOST_LISTED; i++) {
        const layer_t *layer = &job->layers[i];
        page_add(page, "\n<tr><td>%s" NUMBER "%" PRIu64 NUMBER "%" PRIu64,
                 layer->name, layer->n_measurements, layer->n_hits);
        for (int k = 0; k < 4; k++) {
            const residuals_t *own = &report->residuals[i][k / 2];
            page_add(page, NUMBER);
            if (sample_size(&own->sample)) {
                page_add(page, "%.1f, <b>%.1f</b>",
                         1000 * own->spreads[k % 2].median,
                         1000 * own->spreads[k % 2].core);
            }
        }
    }
    page_add(page, "</table></div>\n%s",
             job->n_layers > MOST_LISTED
                 ? "<p>alignment.json has the rest.</p>\n"
                 : "");
}

void report_as_html(const report_t *report, page_t *page)
{
    const job_t *job = report->job;
    report_open(page, job->settings->title);
    add_summary(job, page);
    if (!*job->failure) {
        add_constants(job, page);
        add_modes(job, page);
    }
    add_rounds(job, page);
    list_layers(report, page);
    if (job->rounds[job->n_rounds - 1].hit_scale > 0) {
        draw_layers(report, false, page);
        page_add(
            page,
            "<h2>Residuals against position</h2>\n<p class=\"key\">Means in "
            "&#181;m. A slope across the measured direction is a rotation."
            "<i class=\"seeds\">before, less their median</i><i "
            "class=\"tracks\">after</i></p>\n");
        draw_layers(report, true, page);
    }
    if (job->is_stack) {
        hit_maps_as_html(&job->maps, page);
        correlations_as_html(&job->maps, page);
    }
}
