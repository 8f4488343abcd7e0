/* The figures as one page, with nothing to fetch. */
#include "plots.h"

#include <inttypes.h>
#include <sagitta/extensions.h>
#include <sagitta/plugin.h>

static const char *const style[] = {
    ":root{color-scheme:light dark;--ink:#1c2430;--faint:#5b6675;"
    "--line:#dde2e9;--paper:#fff;--tracks:#1565c0;--seeds:#d9730d}"
    "@media(prefers-color-scheme:dark){:root{--ink:#e6eaf0;--faint:#a0abba;"
    "--line:#323b49;--paper:#161b24;--tracks:#64b0ff;--seeds:#ffa94d}}"
    "body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);"
    "background:var(--paper);max-width:1200px;margin:auto;padding:16px 24px}"
    "h1{font-size:26px;margin:8px 0 0;overflow-wrap:anywhere}"
    "h2{font-size:19px;margin:32px 0 4px}p{color:var(--faint);margin:4px 0 "
    "12px}"
    "#summary{display:flex;flex-wrap:wrap;gap:12px;margin:16px 0}"
    "#summary div{flex:1 0 130px;border:1px solid var(--line);"
    "border-radius:8px;padding:8px 14px}dt,small{color:var(--faint)}"
    "dd{margin:0}dd b{display:block;font-size:26px;font-weight:600}",

    ".plots{display:grid;gap:8px 16px;grid-template-columns:repeat(3,1fr)}"
    ".five{grid-template-columns:repeat(5,1fr);gap:8px 4px}figure{margin:0}"
    ".four{grid-template-columns:repeat(4,1fr)}"
    ".six{grid-template-columns:repeat(6,1fr);gap:8px 4px}"
    "figcaption{text-align:center;font-size:14px}svg{display:block;width:100%}"
    "text{font-size:15px;fill:var(--faint)}"
    "[stroke='#333']{stroke:var(--faint);stroke-width:.6}.tracks{color:var(--"
    "tracks)}"
    ".seeds{color:var(--seeds)}.point{stroke:currentColor;fill:currentColor}"
    ".point.seeds{fill:var(--paper)}"
    ".bars{stroke:var(--tracks);fill:var(--tracks);fill-opacity:.25}"
    ".normal{stroke:var(--seeds);stroke-width:1.5;fill:none}"
    ".key i{font-style:normal;margin-left:14px;white-space:nowrap}"
    ".key i:before{content:'';display:inline-block;width:18px;"
    "margin:0 5px 4px 0;border-top:3px solid var(--hue,currentColor)}",

    "#display{background:#0d1522;color:#dfe8f5;border-radius:8px;padding:12px;"
    "--faint:#a0abba}#display svg{height:560px;cursor:grab;touch-action:none}"
    "#display p{min-height:1.45em;margin:6px 0 0}button{font:inherit}"
    ".sensors{fill:none;stroke:#7d8ea6;stroke-width:.5;opacity:.55}"
    ".area{fill:currentColor;fill-opacity:.25;stroke:currentColor}"
    ".soft{--hue:#3d78c4;opacity:.75}.medium{--hue:#2fc9b2}.hard{--hue:#f5c542}"
    ".fake{--hue:#ff5470}.key i.soft{opacity:1}"
    ".track{fill:none;stroke:var(--hue);stroke-width:.7}"
    ".track:hover,.chosen{stroke:#fff;stroke-width:2.5}"
    ".hits{stroke:#dfe8f5;stroke-width:1.2;stroke-linecap:round;opacity:.6;"
    "pointer-events:none}#times,#classes{overflow-x:auto}"
    "table{border-collapse:collapse;width:100%}td,th{text-align:left;"
    "padding:3px 12px 3px 0;border-bottom:1px solid var(--line)}"
    ".number{text-align:right;font-variant-numeric:tabular-nums}"
    "#times td:last-child{width:40%}td "
    "div{height:10px;background:var(--tracks)}"
    "@media(max-width:760px){.plots{grid-template-columns:1fr}"
    ".five,.six{grid-template-columns:1fr 1fr}}"};

/* Users' text stays text. HTML, unlike XML, bears bytes that are not UTF-8. */
static void add_text(page_t *page, const char *text)
{
    for (; text && *text; text++) {
        page_add(page, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
    }
}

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
            add_text(page, texts[k]);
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
    page_add(page, "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">"
                   "<meta name=\"viewport\" content=\"width=device-width\">"
                   "<link rel=\"icon\" href=\"data:,\">\n<title>");
    add_text(page, figures->settings->title);
    page_add(page, "</title>\n<style>\n");
    for (uint32_t i = 0; i < SG_COUNT(style); i++) {
        page_add(page, "%s\n", style[i]);
    }
    page_add(page, "</style>\n<h1>");
    add_text(page, figures->settings->title);
    page_add(page, "</h1>\n");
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
    page_add(page, "</html>\n");
}
