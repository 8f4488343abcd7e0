#include "plots.h"

#include "shapes/vector.h"

#include <inttypes.h>

#define LEFT 46.0
#define RIGHT 12.0
#define TOP 10.0
#define BOTTOM 38.0
#define HISTOGRAM_BINS 40
#define PULL_LIMIT 5.0

typedef struct {
    double low, high;
    bool logarithmic;
} axis_t;

typedef struct {
    page_t *page;
    double width, height;
    axis_t x, y;
} plot_t;

double round_step(double least)
{
    double decade = 1e-30;
    while (10 * decade < least && decade < 1e300) {
        decade *= 10;
    }
    return decade * (2 * decade >= least ? 2 : 5 * decade >= least ? 5 : 10);
}

static double share_of(axis_t axis, double value)
{
    return axis.logarithmic
               ? sg_log(value / axis.low) / sg_log(axis.high / axis.low)
               : (value - axis.low) / (axis.high - axis.low);
}

static double x_at(const plot_t *plot, double value)
{
    return LEFT + share_of(plot->x, value) * (plot->width - LEFT - RIGHT);
}

static double y_at(const plot_t *plot, double value)
{
    const double share = lesser(greater(share_of(plot->y, value), 0), 1);
    return plot->height - BOTTOM - share * (plot->height - TOP - BOTTOM);
}

static void add_tick(const plot_t *plot, bool vertical, double value)
{
    if (vertical) {
        page_add(plot->page,
                 "<path class=\"grid\" d=\"M%g %.1fH%g\"/><text x=\"%g\" "
                 "y=\"%.1f\" text-anchor=\"end\">%g</text>",
                 LEFT, y_at(plot, value), plot->width - RIGHT, LEFT - 6,
                 y_at(plot, value) + 4, value);
    } else {
        const double x = x_at(plot, value);
        const bool cramped = x > plot->width - 2 * RIGHT;
        page_add(plot->page,
                 "<path class=\"axis\" d=\"M%.1f %gv4\"/><text x=\"%.1f\" "
                 "y=\"%g\" text-anchor=\"%s\">%g</text>",
                 x, plot->height - BOTTOM, cramped ? x + RIGHT / 2 : x,
                 plot->height - BOTTOM + 16, cramped ? "end" : "middle", value);
    }
}

static void add_ticks(const plot_t *plot, bool vertical)
{
    static const double momenta[] = {0.1, 0.3, 1, 3, 10, 30, 100};
    const axis_t axis = vertical ? plot->y : plot->x;
    for (uint32_t i = 0; axis.logarithmic && i < SG_COUNT(momenta); i++) {
        if (momenta[i] >= axis.low && momenta[i] <= axis.high) {
            add_tick(plot, vertical, momenta[i]);
        }
    }
    const double step = round_step((axis.high - axis.low) / 5.01);
    const double first = -sg_floor(1e-9 - axis.low / step);
    for (int i = 0;
         !axis.logarithmic && i < 9 && first + i < axis.high / step + 1e-9;
         i++) {
        add_tick(plot, vertical, (first + i) * step + 0.0);
    }
}

/* Ends the caption that the caller began. */
static void open_plot(const plot_t *plot, const char *x_label)
{
    page_add(plot->page,
             "</figcaption><svg role=\"img\" aria-label=\"%s\" viewBox=\"0 0 "
             "%g %g\">",
             x_label, plot->width, plot->height);
    add_ticks(plot, true);
    add_ticks(plot, false);
    page_add(plot->page,
             "<path class=\"axis\" d=\"M%g %gH%g\"/><text x=\"%g\" y=\"%g\" "
             "text-anchor=\"middle\">%s</text>\n",
             LEFT, plot->height - BOTTOM, plot->width - RIGHT,
             (LEFT + plot->width - RIGHT) / 2, plot->height - 5, x_label);
}

/* A bin of a rate, in per cent, with Wilson's interval of one sigma. */
typedef struct {
    ratio_t ratio;
    double from, to, value, low, high;
} bin_t;

static bin_t bin_of(const finding_t *finding, int rate, bool by_pt, uint32_t i)
{
    const rate_t *counts = &finding->rates[rate];
    bin_t bin = {.ratio = by_pt ? counts->by_pt[i] : counts->by_eta[i],
                 .from = by_pt ? pt_edges[i] : eta_edge(i),
                 .to = by_pt ? pt_edges[i + 1] : eta_edge(i + 1)};
    bin.ratio.total *= finding->present;
    const double n = (double)bin.ratio.total, k = (double)bin.ratio.passed;
    if (n > 0) {
        const double half = sg_sqrt(k * (n - k) / n + 0.25);
        bin.value = 100 * k / n;
        bin.low = 100 * (k + 0.5 - half) / (n + 1);
        bin.high = 100 * (k + 0.5 + half) / (n + 1);
    }
    return bin;
}

static void add_point(const plot_t *plot, const char *series, bin_t bin)
{
    const double left = x_at(plot, bin.from), right = x_at(plot, bin.to);
    const double x = (left + right) / 2, y = y_at(plot, bin.value);
    page_add(plot->page,
             "<g class=\"point %s\"><title>%s, %g to %g: %.2f%% (%" PRIu64
             " of %" PRIu64 ")</title><path d=\"M%.1f %.1fH%.1fM%.1f "
             "%.1fV%.1f\"/><circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.6\"/></g>\n",
             series, series, bin.from, bin.to, bin.value, bin.ratio.passed,
             bin.ratio.total, left, y, right, x, y_at(plot, bin.low),
             y_at(plot, bin.high), x, y);
}

void plot_rate(page_t *page, const figures_t *figures, int rate, bool by_pt,
               const char *title)
{
    const uint32_t n_bins = by_pt ? PT_BINS : ETA_BINS;
    plot_t plot = {page, 380, 220, {1e9, -1e9, by_pt}, {100, 1, false}};
    for (uint32_t i = 0; i < N_FINDINGS * n_bins; i++) {
        const bin_t bin =
            bin_of(&figures->findings[i / n_bins], rate, by_pt, i % n_bins);
        if (bin.ratio.total) {
            plot.x.low = lesser(plot.x.low, bin.from);
            plot.x.high = greater(plot.x.high, bin.to);
            plot.y.low = lesser(plot.y.low, bin.value);
            plot.y.high = greater(plot.y.high, bin.value);
        }
    }
    page_add(page, "<figure class=\"rate\"><figcaption>%s (%%)", title);
    if (plot.x.low > plot.x.high) {
        page_add(page, "</figcaption><p>Nothing to count.</p></figure>\n");
        return;
    }
    plot.y.low = rate == EFFICIENCY
                     ? greater(10 * sg_floor(plot.y.low / 10 - 0.1), 0)
                     : 0;
    plot.y.high =
        rate == EFFICIENCY ? 100 : lesser(round_step(1.1 * plot.y.high), 100);
    open_plot(&plot, by_pt ? "pT (GeV)" : "&#951;");
    for (uint32_t i = 0; i < N_FINDINGS * n_bins; i++) {
        const finding_t *finding = &figures->findings[i / n_bins];
        const bin_t bin = bin_of(finding, rate, by_pt, i % n_bins);
        if (bin.ratio.total) {
            add_point(&plot, finding->name, bin);
        }
    }
    page_add(page, "</svg></figure>\n");
}

/* Leaves the plot open, with room for a probability density of `peak`. Gives
 * the entries that one unit of x stands for. */
static double add_histogram(plot_t *plot, const spread_t *spread, double scale,
                            double peak, const char *label)
{
    const size_t count = SG_BUFFER_COUNT(spread->sample, float);
    const double step = (plot->x.high - plot->x.low) / HISTOGRAM_BINS;
    double bins[HISTOGRAM_BINS] = {0},
           most = greater(5, peak * (double)count * step);
    for (size_t i = 0; i < count; i++) {
        const double value = (double)SG_BUFFER_ITEMS(spread->sample, float)[i];
        const double bin = (scale * value - plot->x.low) / step;
        double *const at =
            &bins[(int)lesser(greater(bin, 0), HISTOGRAM_BINS - 1)];
        most = greater(most, ++*at);
    }
    plot->y = (axis_t){0, 1.12 * most, false};
    open_plot(plot, label);
    page_add(plot->page, "<path class=\"bars\" d=\"M%g %g", LEFT,
             y_at(plot, 0));
    for (int i = 0; i < HISTOGRAM_BINS; i++) {
        page_add(plot->page, "V%.1fH%.1f", y_at(plot, bins[i]),
                 x_at(plot, plot->x.low + (i + 1) * step));
    }
    page_add(plot->page, "V%g\"/>", y_at(plot, 0));
    return (double)count * step;
}

void plot_residual(page_t *page, const spread_t *spread, double scale,
                   const char *label)
{
    const double reach = scale * greater(sg_abs(spread_quantile(spread, 0.01)),
                                         sg_abs(spread_quantile(spread, 0.99)));
    const double limit = greater(1.3 * reach, 1e-6);
    plot_t plot = {page, 240, 180, {-limit, limit, false}, {0, 1, false}};
    page_add(
        page,
        "<figure class=\"residual\"><figcaption>mean %.2g, core <b>%.3g</b>",
        scale * spread->mean, scale * spread_core(spread));
    add_histogram(&plot, spread, scale, 0, label);
    page_add(page, "</svg></figure>\n");
}

void plot_pull(page_t *page, const spread_t *spread, const char *name)
{
    plot_t plot = {
        page, 240, 180, {-PULL_LIMIT, PULL_LIMIT, false}, {0, 1, false}};
    char label[64];
    (void)snprintf(label, sizeof label, "pull of %s", name);
    page_add(page, "<figure class=\"pull\"><figcaption>");
    if (spread->count) {
        page_add(page, "mean %.3f<br>width <b>%.3f</b>, core <b>%.3f</b>",
                 spread->mean, spread_width(spread), spread_core(spread));
    } else {
        page_add(page, "not fitted");
    }
    const double peak = 1 / sg_sqrt(2 * SG_PI);
    const double area = add_histogram(&plot, spread, 1, peak, label);
    page_add(page, "<path class=\"normal\" d=\"");
    for (int i = -50; i <= 50; i++) {
        const double x = PULL_LIMIT * i / 50;
        page_add(page, "%c%.1f %.1f", i == -50 ? 'M' : 'L', x_at(&plot, x),
                 y_at(&plot, area * peak * sg_exp(-x * x / 2)));
    }
    page_add(page, "\"/></svg></figure>\n");
}
