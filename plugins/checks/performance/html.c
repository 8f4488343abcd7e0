/* The figures as one page, with nothing to fetch. */
#include "plots.h"

#include "drawing/report.h"

#include <inttypes.h>
#include <sagitta/extensions.h>
#include <sagitta/plugin.h>

static void add_ratio(page_t *page, const char *subject, const char *name,
                      ratio_t ratio)
{
    if (ratio.total) {
        page_add(page,
                 "<div><dt>%s %s</dt><dd><b>%.2f%%</b><small>%" PRIu64
                 " of %" PRIu64 "</small></dd></div>\n",
                 subject, name, 100 * ratio_value(ratio), ratio.passed,
                 ratio.total);
    }
}

static void add_summary(page_t *page, const figures_t *figures)
{
    const finding_t *tracks = &figures->findings[TRACKS];
    const finding_t *seeds = &figures->findings[SEEDS];
    const finding_t *last = tracks->present ? tracks : seeds;
    const char *const subject = tracks->present ? "Track" : "Seed";
    page_add(page,
             "<p>%" PRIu64 " event%s, %" PRIu64 " measurements, %" PRIu64
             " seeds and %" PRIu64 " tracks.%s</p>\n<dl id=\"summary\">\n",
             figures->n_events, figures->n_events == 1 ? "" : "s",
             figures->n_measurements, seeds->count, tracks->count,
             figures->n_with_truth
                 ? ""
                 : " The input has no truth, so nothing is matched.");
    if (last->present) {
        add_ratio(page, "All", "particles", last->classes[ALL].efficiency.all);
        add_ratio(page, subject, "efficiency", last->rates[EFFICIENCY].all);
        add_ratio(page, subject, "fake rate", last->rates[FAKE_RATE].all);
        add_ratio(page, subject, "duplicates", last->rates[DUPLICATE_RATE].all);
    }
    if (tracks->split.total) {
        page_add(
            page,
            "<div><dt>Hit efficiency</dt><dd><b>%.2f%%</b><small>of a found "
            "particle's hits</small></dd></div>\n",
            100 * tracks->coverage / (double)tracks->split.total);
    }
    if (tracks->present && seeds->present) {
        add_ratio(page, "Seed", "efficiency", seeds->rates[EFFICIENCY].all);
    }
    add_ratio(page, "Collisions", "found", figures->vertices.rates[FOUND].all);
    if (figures->n_scored) {
        page_add(page,
                 "<div><dt>TrackML score</dt><dd><b>%.4f</b><small>of all "
                 "particles</small></dd></div>\n",
                 figures->score / (double)figures->n_scored);
    }
    page_add(page, "</dl>\n");
}

static void add_volumes(page_t *page, const char *before, sg_ints_t volumes)
{
    for (uint64_t i = 0; i < volumes.count; i++) {
        page_add(page, "%s%" PRId64, i ? ", " : before, volumes.items[i]);
    }
}

#define KEY                                                                    \
    "<p class=\"key\"><i class=\"tracks\">tracks</i><i "                       \
    "class=\"seeds\">seeds</i></p>\n"

static void add_cell(page_t *page, ratio_t ratio)
{
    page_add(page, "<td class=\"number\">");
    if (ratio.total) {
        page_add(page,
                 "<b>%.2f%%</b> <small>%" PRIu64 " of %" PRIu64 "</small>",
                 100 * ratio_value(ratio), ratio.passed, ratio.total);
    }
}

static void add_classes(page_t *page, const figures_t *figures)
{
    static const char *const cuts[N_CLASSES] = {
        "none", "r &lt; 1 mm, pT &lt; 0.2 GeV",
        "r &lt; 1 mm, pT &gt; 1 GeV, |&#951;| &lt; 2.5", "r &#8805; 1 mm"};
    const finding_t *seeds = &figures->findings[SEEDS];
    const finding_t *tracks = &figures->findings[TRACKS];
    const settings_t *s = figures->settings;
    page_add(
        page,
        "<h2>All particles</h2>\n<p>Charged particles with at least %" PRId64
        " hits and %" PRId64 " layers",
        s->min_hits, s->min_layers);
    add_volumes(page, " of volumes ", s->layer_volumes);
    page_add(page,
             ". Each is made at a distance r from the beam line.</p>\n"
             "<div id=\"classes\"><table><tr><th>class<th>further cuts<th "
             "class=\"number\">seeded<th class=\"number\">found<th "
             "class=\"number\">with a second track\n");
    for (int i = 0; i < N_CLASSES; i++) {
        page_add(page, "<tr><td>%s<td>%s", class_names[i], cuts[i]);
        add_cell(page, seeds->classes[i].efficiency.all);
        add_cell(page, tracks->classes[i].efficiency.all);
        add_cell(page, tracks->classes[i].second);
    }
    page_add(page, "</table></div>\n" KEY "<div class=\"plots\">\n");
    for (int axis = 0; axis < N_AXES; axis++) {
        plot_rate(page, &seeds->classes[ALL].efficiency,
                  &tracks->classes[ALL].efficiency, axis, "Efficiency");
    }
    page_add(page, "</div>\n");
}

static void add_rates(page_t *page, const figures_t *figures)
{
    static const char *const titles[N_RATES] = {"Efficiency", "Fake rate",
                                                "Duplicate rate"};
    const settings_t *s = figures->settings;
    page_add(page,
             "<h2>Selected particles</h2>\n<p>%" PRIu64
             " charged particles are selected: "
             "pT &gt; %g GeV, |&#951;| &lt; %g, a vertex at r &lt; %g mm and "
             "|z| &lt; %g mm, and at least %" PRId64 " hits and %" PRId64
             " layers",
             figures->n_selected, s->min_pt, s->max_eta, s->max_vertex_r,
             s->max_vertex_z, s->min_hits, s->min_layers);
    add_volumes(page, " of volumes ", s->layer_volumes);
    page_add(page,
             ". A track matches a particle that made over %g%% of its "
             "labelled hits",
             100 * s->purity);
    add_volumes(page, " in volumes ", s->volumes);
    page_add(page,
             ", if they are over %g%% of the particle's. Each curve leaves out "
             "the cut on its own variable.</p>\n" KEY "<div class=\"plots\">\n",
             100 * s->completeness);
    for (int i = 0; i < 2 * N_RATES; i++) {
        plot_rate(page, &figures->findings[SEEDS].rates[i % N_RATES],
                  &figures->findings[TRACKS].rates[i % N_RATES],
                  i < N_RATES ? BY_PT : BY_ETA, titles[i % N_RATES]);
    }
    page_add(page, "</div>\n");
}

static void add_fit(page_t *page, const figures_t *figures, int place)
{
    static const char *const symbols[] = {NULL, NULL, "&#966;", "&#952;",
                                          "q/p"};
    static const char *const units[] = {"&#181;m", "&#181;m", "mrad", "mrad",
                                        "1/TeV"};
    const parameter_t *parameters = figures->parameters[place];
    page_add(
        page,
        "<h2>Fit at the %s</h2>\n<p>Fitted less true parameters of %" PRIu64
        " tracks, and the same over the fit's error, beside a unit "
        "Gaussian. The core is half the range that holds the middle 68%%. "
        "The outermost bins also hold what lies beyond.</p>\n<div "
        "class=\"plots five\">\n",
        place == AT_PERIGEE ? "beam line" : "first measurement",
        parameters[0].residual.count);
    for (int k = 0; k < 2 * N_PARAMETERS; k++) {
        const int i = k % N_PARAMETERS;
        const char *name = symbols[i] ? symbols[i] : parameter_names[place][i];
        char label[64];
        (void)snprintf(label, sizeof label, "&#916; %s (%s)", name, units[i]);
        if (k < N_PARAMETERS) {
            plot_residual(page, &parameters[i].residual, 1000, label);
        } else {
            plot_pull(page, &parameters[i].pull, name);
        }
    }
    page_add(page, "</div>\n");
}

static void add_times(page_t *page, const figures_t *figures,
                      const sg_step_times_t *times)
{
    sg_step_time_t time = {.size = sizeof time};
    double longest = 1e-9;
    for (uint32_t i = 0; times->get(figures->host, i, &time); i++) {
        longest = time.kind != SG_KIND_PROVIDER && time.seconds > longest
                      ? time.seconds
                      : longest;
    }
    page_add(page,
             "<h2>Time per step</h2>\n<p>In this run, warm-up included. Steps "
             "of different events overlap; <code>sagitta bench</code> measures "
             "throughput.</p>\n<div id=\"times\"><table><tr><th>step<th>plugin"
             "<th>back end<th>device<th class=\"number\">ms per event<th>\n");
    for (uint32_t i = 0; times->get(figures->host, i, &time); i++) {
        const char *const texts[] = {time.step, time.plugin, time.backend,
                                     time.device};
        if (time.kind == SG_KIND_PROVIDER) {
            continue;
        }
        page_add(page, "<tr>");
        for (uint32_t k = 0; k < SG_COUNT(texts); k++) {
            page_add(page, "<td>");
            report_text(page, texts[k]);
        }
        page_add(
            page,
            "<td class=\"number\">%.3f<td><div style=\"width:%.1f%%\"></div>\n",
            1e3 * time.seconds / (double)figures->n_events,
            100 * time.seconds / longest);
    }
    page_add(page, "</table></div>\n");
}

void figures_as_html(const figures_t *figures, page_t *page)
{
    report_open(page, figures->settings->title);
    add_summary(page, figures);
    display_as_html(&figures->display, page);
    if (figures->n_with_truth) {
        add_classes(page, figures);
        add_rates(page, figures);
    }
    resolutions_as_html(figures, page);
    material_as_html(&figures->material, page);
    for (int place = 0; place < N_PLACES; place++) {
        if (figures->parameters[place][0].residual.count) {
            add_fit(page, figures, place);
        }
    }
    vertices_as_html(figures, page);
    const sg_step_times_t *times =
        figures->host->extension(figures->host, SG_STEP_TIMES);
    if (times && figures->n_events) {
        add_times(page, figures, times);
    }
}
