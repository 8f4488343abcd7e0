#include "plots.h"

#include "drawing/report.h"
#include "shapes/vector.h"

#include <inttypes.h>

#define HISTOGRAM_BINS 40
#define PULL_LIMIT 5.0

/* An end of Wilson's interval of one sigma, in per cent, within the axis. */
static double wilson(const chart_axis_t *axis, ratio_t ratio, double side)
{
    const double n = (double)ratio.total, k = (double)ratio.passed;
    const double end = k + 0.5 + side * sg_sqrt(k * (n - k) / n + 0.25);
    return greater(axis->low, lesser(100 * end / (n + 1), axis->high));
}

static void add_point(chart_t *chart, const char *series, const double *edges,
                      ratio_t ratio)
{
    if (!ratio.total) {
        return;
    }
    const double value = 100 * ratio_value(ratio);
    const pixel_t left = chart_pixel(chart, edges[0], value);
    const pixel_t low =
        chart_pixel(chart, edges[1], wilson(&chart->y, ratio, -1));
    const double x = (left.x + low.x) / 2;
    page_add(&chart->page,
             "<g class=\"point %s\"><title>%s, %g to %g: %.2f%% (%" PRIu64
             " of %" PRIu64 ")</title><path d=\"M%g %gH%gM%g %gV%g\"/>"
             "<circle cx=\"%g\" cy=\"%g\" r=\"3\"/></g>\n",
             series, series, edges[0], edges[1], value, ratio.passed,
             ratio.total, left.x, left.y, low.x, x, low.y,
             chart_pixel(chart, edges[1], wilson(&chart->y, ratio, 1)).y, x,
             left.y);
}

static void fit_axes(chart_t *chart, const binning_t *binning,
                     const ratio_t *bins)
{
    for (uint32_t i = 0; i < binning->n_bins; i++) {
        const double value = 100 * ratio_value(bins[i]);
        if (bins[i].total) {
            chart->x.low = lesser(chart->x.low, binning->edges[i]);
            chart->x.high = greater(chart->x.high, binning->edges[i + 1]);
            chart->y.low =
                lesser(chart->y.low, greater(sg_floor(value) - 2, 0));
            chart->y.high =
                greater(chart->y.high, lesser(1.1 * value + 1, 100));
        }
    }
}

void plot_bins(page_t *page, const binning_t *binning, const ratio_t *seeds,
               const ratio_t *tracks, const char *title)
{
    chart_t chart = {
        .x = {binning->label, 1e9, -1e9, 380, binning->logarithmic},
        .y = {"", 100, 0, 252, false}};
    fit_axes(&chart, binning, seeds);
    fit_axes(&chart, binning, tracks);
    page_add(page, "<figure class=\"rate\"><figcaption>%s (%%)</figcaption>",
             title);
    if (chart.x.low > chart.x.high) {
        page_add(page, "<p>Nothing to count.</p></figure>\n");
        return;
    }
    if (binning->logarithmic && chart.x.low == 0) {
        chart.x.low = binning->edges[1] / 2;
    }
    for (uint32_t i = 0; i < binning->n_bins; i++) {
        add_point(&chart, "seeds", binning->edges + i, seeds[i]);
        add_point(&chart, "tracks", binning->edges + i, tracks[i]);
    }
    chart_embed(&chart, page);
    page_add(page, "</figure>\n");
}

void plot_rate(page_t *page, const rate_t *seeds, const rate_t *tracks,
               int axis, const char *title)
{
    plot_bins(page, &binnings[axis], seeds->bins[axis], tracks->bins[axis],
              title);
}

/* Values count from the middle of the axis. A unit Gaussian is drawn too if
 * `normal` is set. */
static void add_histogram(page_t *page, const spread_t *spread, double scale,
                          chart_axis_t axis, bool normal)
{
    const double limit = (axis.high - axis.low) / 2;
    const size_t count = SG_BUFFER_COUNT(spread->sample, float);
    const double step = 2 * limit / HISTOGRAM_BINS;
    const double peak = normal ? (double)count * step / sg_sqrt(2 * SG_PI) : 0;
    double bins[HISTOGRAM_BINS] = {0}, most = greater(5, peak);
    for (size_t i = 0; i < count; i++) {
        const double value = (double)SG_BUFFER_ITEMS(spread->sample, float)[i];
        const double bin = greater((scale * value + limit) / step, 0);
        most = greater(most, ++bins[(int)lesser(bin, HISTOGRAM_BINS - 1)]);
    }
    chart_t chart = {
        .x = axis,
        .y = {"", 0, 1.12 * most, axis.pixels > 220 ? 252 : 170, false}};
    chart_bars(&chart, (bins_t){axis.low, axis.high, HISTOGRAM_BINS}, bins);
    for (int i = -50; normal && i <= 50; i++) {
        const double x = limit * i / 50;
        chart_path(&chart, i == -50 ? "\"/><path class=\"normal\" d=\"M" : "L",
                   x, peak * sg_exp(-x * x / 2));
    }
    page_add(&chart.page, "\"/>");
    page_add(page, "</figcaption>");
    chart_embed(&chart, page);
    page_add(page, "</figure>\n");
}

static chart_axis_t about_zero(const char *label, double limit)
{
    return (chart_axis_t){label, -limit, limit, 220, false};
}

void plot_residual(page_t *page, const spread_t *spread, double scale,
                   const char *label)
{
    const double reach = scale * greater(sg_abs(spread_quantile(spread, 0.01)),
                                         sg_abs(spread_quantile(spread, 0.99)));
    page_add(
        page,
        "<figure class=\"residual\"><figcaption>mean %.2g, core <b>%.3g</b>",
        scale * spread->mean, scale * spread_core(spread));
    add_histogram(page, spread, scale,
                  about_zero(label, greater(1.3 * reach, 1e-6)), false);
}

void plot_pull(page_t *page, const spread_t *spread, const char *name)
{
    char label[64];
    (void)snprintf(label, sizeof label, "pull of %s", name);
    page_add(page, "<figure class=\"pull\"><figcaption>");
    if (spread->count) {
        page_add(page, "mean %.3f<br>width <b>%.3f</b>, core <b>%.3f</b>",
                 spread->mean, spread_width(spread), spread_core(spread));
    } else {
        page_add(page, "not fitted");
    }
    add_histogram(page, spread, 1, about_zero(label, PULL_LIMIT), true);
}

void plot_mass(page_t *page, const spread_t *masses, const species_t *kind)
{
    const chart_axis_t axis = {"mass (MeV)", 1000 * (kind->mass - kind->reach),
                               1000 * (kind->mass + kind->reach), 380, false};
    add_histogram(page, masses, 1000, axis, false);
}
