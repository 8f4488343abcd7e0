/* The material against eta. */
#include "budget.h"

#include "drawing/chart.h"

#define BAND_COLOUR "#c6dbef"
#define SCAN_COLOUR "#2166ac"
#define NAVIGATOR_COLOUR "#e08214"

/* Of sX0 and sL0. */
typedef struct {
    uint32_t count;
    double scanned[2], navigated[2], least[2], most[2];
} bin_t;

typedef struct {
    bin_t *bins;
    uint32_t count;
    double low, high;
} profile_t;

static double eta_at(const profile_t *profile, double bin)
{
    return profile->low + (profile->high - profile->low) * bin / profile->count;
}

static void set_range(profile_t *profile, const track_sums_t *tracks,
                      uint32_t count)
{
    double low = SG_ANY, high = -SG_ANY;
    for (uint32_t i = 0; i < count; i++) {
        low = tracks[i].valid ? lesser(low, tracks[i].eta) : low;
        high = tracks[i].valid ? greater(high, tracks[i].eta) : high;
    }
    profile->low = low <= high ? sg_floor(10 * low) / 10 : 0;
    profile->high = low <= high ? sg_floor(10 * high + 1) / 10 : 1;
}

static void fill(profile_t *profile, const track_sums_t *tracks, uint32_t count)
{
    for (const track_sums_t *t = tracks; t < tracks + count; t++) {
        if (!t->valid) {
            continue;
        }
        const double at =
            (t->eta - profile->low) / (profile->high - profile->low);
        bin_t *bin = &profile->bins[sg_min_u32(
            (uint32_t)greater(at * profile->count, 0), profile->count - 1)];
        bin->count++;
        for (int i = 0; i < 2; i++) {
            bin->scanned[i] += (t->scanned[i] - bin->scanned[i]) / bin->count;
            bin->navigated[i] +=
                (t->navigated[i] - bin->navigated[i]) / bin->count;
            bin->least[i] = bin->count > 1
                                ? lesser(bin->least[i], t->scanned[i])
                                : t->scanned[i];
            bin->most[i] = greater(bin->most[i], t->scanned[i]);
        }
    }
}

static void draw_bin(chart_t *chart, const profile_t *profile, uint32_t index,
                     int sum)
{
    const bin_t *bin = &profile->bins[index];
    const double left = eta_at(profile, index),
                 right = eta_at(profile, index + 1);
    const pixel_t top = chart_pixel(chart, left, bin->most[sum]);
    const pixel_t bottom = chart_pixel(chart, right, bin->least[sum]);
    const pixel_t dot =
        chart_pixel(chart, (left + right) / 2, bin->navigated[sum]);
    page_add(&chart->page,
             "<path d=\"M%g %gH%gV%gH%gz\" fill=\"" BAND_COLOUR
             "\" shape-rendering=\"crispEdges\"/>"
             "<path d=\"M%g %gH%g\" stroke=\"" SCAN_COLOUR
             "\" stroke-width=\"2\" stroke-linecap=\"butt\"/>"
             "<circle cx=\"%g\" cy=\"%g\" r=\"2.5\" fill=\"" NAVIGATOR_COLOUR
             "\"/>\n",
             top.x, top.y, bottom.x, bottom.y, top.x, top.x,
             chart_pixel(chart, left, bin->scanned[sum]).y, bottom.x, dot.x,
             dot.y);
}

/* A ray that grazes a slab has no upper limit, so the means set the scale. */
static sg_status_t write_plot(const profile_t *profile, int sum,
                              const char *detector_name,
                              const sg_batch_t *batch, sg_error_t *error)
{
    double mean = 0, most = 0;
    for (uint32_t i = 0; i < profile->count; i++) {
        const bin_t *bin = &profile->bins[i];
        mean = greater(greater(bin->scanned[sum], bin->navigated[sum]), mean);
        most = greater(most, bin->most[sum]);
    }
    const double top =
        mean > 0 ? 1.05 * greater(mean, lesser(most, 2 * mean)) : 1;
    chart_t chart = {
        .x = {"&#951;", profile->low, profile->high, 800, false},
        .y = {sum == S_X0 ? "path / X0" : "path / L0", 0, top, 450, false}};
    chart_open(&chart,
               sum == S_X0 ? "radiation lengths"
                           : "nuclear interaction lengths",
               detector_name);
    for (uint32_t i = 0; i < profile->count; i++) {
        if (profile->bins[i].count) {
            draw_bin(&chart, profile, i, sum);
        }
    }
    chart_close(&chart);
    chart_legend(&chart, SCAN_COLOUR, "mean of the scan");
    chart_legend(&chart, BAND_COLOUR, "its least to most");
    chart_legend(&chart, NAVIGATOR_COLOUR, "mean of the material step");
    return chart_write(&chart, batch,
                       sum == S_X0 ? "material-X0.svg" : "material-L0.svg",
                       error);
}

static sg_status_t write_table(const profile_t *profile,
                               const sg_batch_t *batch, sg_error_t *error)
{
    page_t page = {0};
    page_add(
        &page,
        "eta_min,eta_max,n_tracks,sX0,sX0_min,sX0_max,sL0,sL0_min,sL0_max\n");
    for (uint32_t i = 0; i < profile->count; i++) {
        const bin_t *bin = &profile->bins[i];
        page_add(&page, "%.6g,%.6g,%u", eta_at(profile, i),
                 eta_at(profile, i + 1), bin->count);
        for (int sum = 0; sum < 2; sum++) {
            page_add(&page, ",%.9g,%.9g,%.9g", bin->scanned[sum],
                     bin->least[sum], bin->most[sum]);
        }
        page_add(&page, "\n");
    }
    return page_write(&page, batch, "material_profile.csv", error);
}

sg_status_t write_profiles(const track_sums_t *tracks, uint32_t count,
                           uint32_t bins, const char *detector_name,
                           const sg_batch_t *batch, sg_error_t *error)
{
    profile_t profile = {.bins = calloc(bins, sizeof(bin_t)), .count = bins};
    SG_GOT(profile.bins);
    set_range(&profile, tracks, count);
    fill(&profile, tracks, count);
    sg_status_t status = write_table(&profile, batch, error);
    for (int sum = S_X0; sum <= S_L0 && status == SG_OK; sum++) {
        status = write_plot(&profile, sum, detector_name, batch, error);
    }
    free(profile.bins);
    return status;
}
