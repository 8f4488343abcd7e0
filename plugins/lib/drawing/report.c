#include "report.h"

#include "shapes/vector.h"

#include <sagitta/extensions.h>
#include <sagitta/text/write.h>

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
    ".map image{image-rendering:pixelated}.map i{display:inline-block;"
    "width:90px;height:8px}.notice{border-left:4px solid var(--seeds);"
    "padding:2px 14px;margin:16px 0}.wide{overflow-x:auto}"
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

/* HTML, unlike XML, bears bytes that are not UTF-8. */
void report_text(page_t *page, const char *text)
{
    for (; text && *text; text++) {
        page_add(page, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
    }
}

void report_open(page_t *page, const char *title)
{
    page_add(page, "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">"
                   "<meta name=\"viewport\" content=\"width=device-width\">"
                   "<link rel=\"icon\" href=\"data:,\">\n<title>");
    report_text(page, title);
    page_add(page, "</title>\n<style>\n");
    for (uint32_t i = 0; i < SG_COUNT(style); i++) {
        page_add(page, "%s\n", style[i]);
    }
    page_add(page, "</style>\n<h1>");
    report_text(page, title);
    page_add(page, "</h1>\n");
}

sg_status_t report_write(page_t *page, const sg_host_t *host, const char *name,
                         sg_error_t *error)
{
    page_add(page, "</html>\n");
    const sg_status_t status =
        page->failed ? SG_NO_MEMORY(error)
                     : sg_write_file(host, name, &page->text, error);
    free(page->text.data);
    *page = (page_t){0};
    return status;
}

void report_tell(const sg_host_t *host, const char *page)
{
    const sg_step_times_t *times = host->extension(host, SG_STEP_TIMES);
    const char *folder = times ? times->output_folder(host) : NULL;
    char *path = NULL;
    if (folder && asprintf(&path, "%s/%s", folder, page) >= 0) {
        host->report_text(host, "report", path);
        free(path);
    }
}

void chart_bars(chart_t *chart, bins_t bins, const double *values)
{
    chart_path(chart, "<path class=\"bars\" d=\"M", bins.low, 0);
    for (uint32_t i = 0; i < bins.count; i++) {
        chart_path(chart, "L", bin_edge(bins, i), values[i]);
        chart_path(chart, "L", bin_edge(bins, i + 1), values[i]);
    }
    chart_path(chart, "L", bins.high, 0);
}

void figure_bars(page_t *page, const histogram_t *histogram, const char *label,
                 const char *caption)
{
    const bins_t bins = histogram->x;
    double most = 5;
    for (uint32_t i = 0; i < bins.count; i++) {
        most = greater(most, histogram->values[i]);
    }
    chart_t chart = {.x = {label, bins.low, bins.high, 284, false},
                     .y = {"", 0, 1.12 * most, 220, false}};
    chart_bars(&chart, bins, histogram->values);
    page_add(&chart.page, "\"/>");
    page_add(page, "<figure><figcaption>%s</figcaption>", caption);
    chart_embed(&chart, page);
    page_add(page, "</figure>\n");
}
