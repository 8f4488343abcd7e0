/* The report's resolutions against pT and eta. */
#include "drawing/chart.h"
#include "event.h"

#include <inttypes.h>

/* A bin with fewer tracks has no core to speak of. */
#define FEWEST 10

static const char *const keys[N_RESOLVED] = {"pt", "d0", "z0"};

/* The statistical error of a Gaussian's core width. */
static double core_error(const spread_t *spread)
{
    const size_t count = SG_BUFFER_COUNT(spread->sample, float);
    return 0.962 * spread_core(spread) / sg_sqrt((double)count);
}

void resolutions_as_json(const figures_t *figures, json_object *root)
{
    if (!figures->n_with_truth || !figures->findings[TRACKS].present) {
        return;
    }
    json_object *const all = sg_json_map(root, "resolution");
    for (int k = 0; k < N_RESOLVED; k++) {
        json_object *const curves = sg_json_map(all, keys[k]);
        for (int axis = 0; axis < N_RESOLUTION_AXES; axis++) {
            const binning_t *binning = &binnings[axis];
            json_object *const list = sg_json_list(curves, binning->key);
            for (uint32_t i = 0; i < binning->n_bins; i++) {
                const spread_t *spread = &figures->resolutions[k][axis][i];
                if (spread->count < FEWEST) {
                    continue;
                }
                json_object *const bin = sg_json_entry(list);
                sg_json_number(bin, "low", binning->edges[i]);
                sg_json_number(bin, "high", binning->edges[i + 1]);
                sg_json_number(bin, "value", spread_core(spread));
                sg_json_number(bin, "error", core_error(spread));
                sg_json_number(bin, "width", spread_width(spread));
                sg_json_number(bin, "mean", spread->mean);
                sg_json_count(bin, "count", spread->count);
            }
        }
    }
}

static void add_point(chart_t *chart, const double *edges,
                      const spread_t *spread, double scale)
{
    const double value = scale * spread_core(spread);
    const double error = scale * core_error(spread);
    const pixel_t left = chart_pixel(chart, edges[0], value);
    const pixel_t low = chart_pixel(chart, edges[1], value - error);
    const double x = (left.x + low.x) / 2;
    page_add(
        &chart->page,
        "<g class=\"point tracks\"><title>%g to %g: %.3g &#177; %.2g (%" PRIu64
        " tracks)</title><path d=\"M%g %gH%gM%g %gV%g\"/>"
        "<circle cx=\"%g\" cy=\"%g\" r=\"3\"/></g>\n",
        edges[0], edges[1], value, error, spread->count, left.x, left.y, low.x,
        x, low.y, chart_pixel(chart, edges[1], value + error).y, x, left.y);
}

static void plot_curve(page_t *page, const binning_t *binning,
                       const spread_t *bins, double scale)
{
    chart_t chart = {
        .x = {binning->label, 1e9, -1e9, 380, binning->logarithmic},
        .y = {"", 0, 1e-9, 252, false}};
    for (uint32_t i = 0; i < binning->n_bins; i++) {
        if (bins[i].count >= FEWEST) {
            const double top = spread_core(&bins[i]) + core_error(&bins[i]);
            chart.x.low = lesser(chart.x.low, binning->edges[i]);
            chart.x.high = binning->edges[i + 1];
            chart.y.high = greater(chart.y.high, 1.1 * scale * top);
        }
    }
    if (chart.x.low > chart.x.high) {
        page_add(page, "<p>Too few tracks.</p>");
        return;
    }
    for (uint32_t i = 0; i < binning->n_bins; i++) {
        if (bins[i].count >= FEWEST) {
            add_point(&chart, binning->edges + i, &bins[i], scale);
        }
    }
    chart_embed(&chart, page);
}

void resolutions_as_html(const figures_t *figures, page_t *page)
{
    static const char *const titles[N_RESOLVED] = {
        "&#963;(pT)/pT (%)", "&#963;(d0) (&#181;m)", "&#963;(z0) (&#181;m)"};
    if (!figures->n_with_truth || !figures->findings[TRACKS].present) {
        return;
    }
    page_add(page,
             "<h2>Resolution</h2>\n<p>Half the range that holds the middle "
             "68.3%% of the selected particles' residuals, in bins of the true "
             "values that have %d tracks or more.</p>\n<div class=\"plots\">\n",
             FEWEST);
    for (int axis = 0; axis < N_RESOLUTION_AXES; axis++) {
        for (int k = 0; k < N_RESOLVED; k++) {
            page_add(page,
                     "<figure class=\"resolution\"><figcaption>%s</figcaption>",
                     titles[k]);
            plot_curve(page, &binnings[axis], figures->resolutions[k][axis],
                       k == OF_PT ? 100 : 1000);
            page_add(page, "</figure>\n");
        }
    }
    page_add(page, "</div>\n");
}
