/* The figures as one page, with no script and nothing to fetch. */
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
    "figcaption{text-align:center;font-size:14px}svg{display:block;width:100%}"
    "text{font-size:12px;fill:var(--faint)}.grid{stroke:var(--line)}"
    ".axis{stroke:var(--faint)}.tracks{color:var(--tracks)}"
    ".seeds{color:var(--seeds)}.point{stroke:currentColor;fill:currentColor}"
    ".point.seeds{fill:var(--paper)}"
    ".bars{stroke:var(--tracks);fill:var(--tracks);fill-opacity:.25}"
    ".normal{stroke:var(--seeds);stroke-width:1.5;fill:none}"
    ".key i{font-style:normal;margin-left:14px;white-space:nowrap}"
    ".key i:before{content:'';display:inline-block;width:18px;"
    "margin:0 5px 4px 0;border-top:3px solid var(--hue,currentColor)}",

    "#display{display:flex;gap:16px;background:#0d1522;border-radius:8px;"
    "padding:12px;--faint:#a0abba}#display svg{min-width:0}"
    ".soft{--hue:#3d78c4;opacity:.75}.medium{--hue:#2fc9b2}.hard{--hue:#f5c542}"
    ".fake{--hue:#ff5470}.key i.soft{opacity:1}"
    ".track{fill:none;stroke:var(--hue);stroke-width:.7}"
    ".track:hover{stroke:#fff;stroke-width:2.5}"
    ".hits{stroke:#dfe8f5;stroke-width:1.2;stroke-linecap:round;opacity:.6;"
    "pointer-events:none}#times{overflow-x:auto}"
    "table{border-collapse:collapse;width:100%}td,th{text-align:left;"
    "padding:3px 12px 3px 0;border-bottom:1px solid var(--line)}"
    ".number{text-align:right;font-variant-numeric:tabular-nums}"
    "td:last-child{width:40%}td div{height:10px;background:var(--tracks)}"
    "@media(max-width:760px){.plots{grid-template-columns:1fr}"
    ".five{grid-template-columns:1fr 1fr}#display{display:block}}"};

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

static void add_rates(page_t *page, const figures_t *figures)
{
    static const char *const titles[N_RATES] = {"Efficiency", "Fake rate",
                                                "Duplicate rate"};
    const settings_t *s = figures->settings;
    page_add(page,
             "<h2>Finding</h2>\n<p>%" PRIu64 " charged particles are selected: "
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
             "the cut on its own variable.</p>\n<p class=\"key\"><i "
             "class=\"tracks\">tracks</i><i class=\"seeds\">seeds</i></p>\n"
             "<div class=\"plots\">\n",
             100 * s->completeness);
    for (int i = 0; i < 2 * N_RATES; i++) {
        plot_rate(page, figures, i % N_RATES, i < N_RATES, titles[i % N_RATES]);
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
    sg_error_t error;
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
    const sg_buffer_t *display = &figures->display.text;
    page->failed |= figures->display.failed ||
                    (display->bytes && sg_buffer_add(&page->text, display->data,
                                                     display->bytes, &error));
    if (figures->n_with_truth) {
        add_rates(page, figures);
    }
    for (int place = 0; place < N_PLACES; place++) {
        if (figures->parameters[place][0].residual.count) {
            add_fit(page, figures, place);
        }
    }
    const sg_step_times_t *times =
        figures->host->extension(figures->host, SG_STEP_TIMES);
    if (times && figures->n_events) {
        add_times(page, figures, times);
    }
    page_add(page, "</html>\n");
}
