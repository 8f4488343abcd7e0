/* The report's histograms and profiles. */
#include "report.h"

#define MOST_DRAWN 20 /* layers, besides those under test */
#define BINS 40
#define PROFILE_BINS 10

/* One column of a sample, in thousandths of its unit. */
void draw_sample(page_t *page, const sample_t *sample, uint32_t column,
                 const char *label, const char *name)
{
    quantiles_t q;
    sg_error_t error;
    page->failed |= sample_quantiles(sample, column, &q, &error) != SG_OK;
    const double reach =
        greater(lesser(0.65 * (q.high - q.low), 6 * q.core), 1e-5);
    const double low =
        q.low > 0 ? greater(q.median - reach, 0) : q.median - reach;
    double values[BINS] = {0};
    histogram_t histogram = {
        {1000 * low, 1000 * (q.median + reach), BINS}, ONE_BIN, values};
    for (size_t i = 0; i < sample_size(sample); i++) {
        histogram_add(&histogram, 1000 * sample_at(sample, i, column), 0);
    }
    page_t caption = {0};
    page_add(&caption, "%s<br>median %.*f, core <b>%.3g</b>", name,
             q.core < 1e-3 ? 3 : 1, 1000 * q.median, 1000 * q.core);
    page->failed |= caption.failed;
    figure_bars(page, &histogram, label,
                caption.failed ? "" : caption.text.data);
    free(caption.text.data);
}

typedef struct {
    double middle, error;
} mean_t;

/* In thousandths. Before, they count from the median, to fit the same axis. */
static void take_profile(const residuals_t *own, uint32_t when, uint32_t along,
                         bins_t bins, mean_t *means)
{
    const quantiles_t *q = &own->spreads[when];
    double counts[PROFILE_BINS] = {0};
    for (size_t i = 0; i < sample_size(&own->sample); i++) {
        const double off = sample_at(&own->sample, i, when) - q->median;
        const uint32_t bin = bin_at(bins, sample_at(&own->sample, i, along));
        if (bin != SG_NONE && sg_abs(off) <= 4 * q->core) {
            counts[bin]++;
            means[bin].middle += 1000 * off;
            means[bin].error += 1e6 * off * off;
        }
    }
    for (uint32_t i = 0; i < PROFILE_BINS; i++) {
        const double n = greater(counts[i], 1), mean = means[i].middle / n;
        const double variance =
            greater(means[i].error / n - mean * mean, 1e-12);
        means[i] = counts[i] < 5
                       ? (mean_t){0, 0}
                       : (mean_t){mean + (when == AFTER) * 1000 * q->median,
                                  sg_sqrt(variance / n)};
    }
}

static void draw_profile(page_t *page, const residuals_t *own, uint32_t along,
                         const char *label, const char *name)
{
    const quantiles_t *q = &own->spreads[along];
    const bins_t bins = {q->low, greater(q->high, q->low + 1e-3), PROFILE_BINS};
    mean_t means[2][PROFILE_BINS] = {{{0, 0}}};
    double reach = 0.1;
    for (uint32_t when = BEFORE; when <= AFTER; when++) {
        take_profile(own, when, along, bins, means[when]);
        for (uint32_t i = 0; i < PROFILE_BINS; i++) {
            reach = greater(reach, sg_abs(means[when][i].middle) +
                                       means[when][i].error);
        }
    }
    chart_t chart = {.x = {label, bins.low, bins.high, 284, false},
                     .y = {"", -1.1 * reach, 1.1 * reach, 190, false}};
    for (uint32_t k = 0; k < 2 * PROFILE_BINS; k++) {
        const mean_t mean = means[k / PROFILE_BINS][k % PROFILE_BINS];
        const double x = bin_edge(bins, k % PROFILE_BINS + 0.5);
        const pixel_t at = chart_pixel(&chart, x, mean.middle);
        if (mean.error > 0) {
            page_add(&chart.page,
                     "<g class=\"point %s\"><path d=\"M%g %gV%g\"/><circle "
                     "cx=\"%g\" "
                     "cy=\"%g\" r=\"3\"/></g>",
                     k < PROFILE_BINS ? "seeds" : "tracks", at.x,
                     chart_pixel(&chart, x, mean.middle - mean.error).y,
                     chart_pixel(&chart, x, mean.middle + mean.error).y, at.x,
                     at.y);
        }
    }
    page_add(page, "<figure><figcaption>%s</figcaption>", name);
    chart_embed(&chart, page);
    page_add(page, "</figure>\n");
}

void draw_layers(const report_t *report, bool is_profile, page_t *page)
{
    static const char *const places[2][2] = {
        {"&#966; (rad)", "z, or r on a disc (mm)"},
        {"local 0 (mm)", "local 1 (mm)"}};
    const job_t *job = report->job;
    page_add(page, "<div class=\"plots four\">\n");
    for (uint32_t i = 0, n_tested = 0; i < job->n_layers; i++) {
        const bool is_drawn =
            i * MOST_DRAWN % job->n_layers < MOST_DRAWN ||
            (job->layers[i].is_under_test && n_tested++ < MOST_DRAWN);
        for (uint32_t k = 0; is_drawn && k < 4; k++) {
            const residuals_t *own = &report->residuals[i][k / 2];
            char name[96];
            (void)snprintf(name, sizeof name, "<b>%s</b>, local %u%s",
                           job->layers[i].name, k / 2,
                           is_profile ? ""
                           : k % 2    ? " after"
                                      : " before");
            if (sample_size(&own->sample) && is_profile) {
                draw_profile(page, own, AT0 + k % 2,
                             places[job->is_stack][k % 2], name);
            } else if (sample_size(&own->sample)) {
                draw_sample(page, &own->sample, k % 2, "&#181;m", name);
            }
        }
    }
    page_add(page, "</div>\n");
}
