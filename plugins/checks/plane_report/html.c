/* The figures as one page. */
#include "figures.h"

#include <inttypes.h>

#define MICRONS "&#181;m"
#define TRACKS_A_BIN 25.0 /* of an efficiency map */

enum { BARS = 50, POSITION_BINS = 32 };

#define TILE(name, value, note)                                                \
    "<div><dt>" name "</dt><dd><b>" value "</b><small>" note                   \
    "</small></dd></div>\n"

static void add_summary(page_t *page, const figures_t *figures)
{
    page_add(page, "<p>%" PRIu64 " events on %u planes.</p>\n",
             figures->hits.n_events, figures->hits.n_planes);
    if (figures->n_reasons) {
        page_add(
            page,
            "<div class=\"notice\"><b>Why tracks or hits are missing</b><ul>");
        for (uint32_t i = 0; i < figures->n_reasons; i++) {
            page_add(page, "<li>%s\n", figures->reasons[i]);
        }
        page_add(page, "</ul></div>\n");
    }
    page_add(page, "<dl id=\"summary\">\n");
    page_add(page, TILE("Tracks", "%" PRIu64, "in %" PRIu64 " events"),
             figures->n_tracks, figures->n_events_with_tracks);
    page_add(page,
             TILE("On all planes", "%" PRIu64, "of the %u that make tracks"),
             figures->n_on_all_planes, figures->n_tracking);
    if (figures->n_tracks) {
        page_add(page, TILE("&#967;&#178; / ndf", "%.2f", "median"),
                 figures->of_tracks[CHI2].median);
    }
    for (uint32_t i = 0; i < figures->hits.n_planes; i++) {
        const sg_plane_t *plane = &figures->hits.planes[i].plane;
        const ratio_t ratio = figures->planes[i].efficiency;
        if (plane->is_under_test && ratio.total) {
            page_add(page,
                     TILE("Efficiency of plane %u", "%.2f &#177; %.2f%%",
                          "%" PRIu64 " of %" PRIu64),
                     plane->number, 100 * ratio_value(ratio),
                     100 * ratio_error(ratio), ratio.passed, ratio.total);
        }
    }
    page_add(page, "</dl>\n");
}

#define CELL "<td class=\"number\">"
#define HEAD "<th class=\"number\">"

static void add_table(page_t *page, const figures_t *figures)
{
    page_add(page, "<h2>Planes</h2>\n<p>Residuals are unbiased, in " MICRONS
                   ", along each plane's own axes; "
                   "the core is half the range that holds the middle 68%%. "
                   "Efficiency is the share of tracks "
                   "with a hit nearby, without those that point at the edge or "
                   "at masked channels. It is too low where an outline is only "
                   "a box.</p>\n"
                   "<div class=\"wide\"><table><tr><th>plane" HEAD "z (mm)" HEAD
                   "hits per event" HEAD "on tracks" HEAD "efficiency (%%)" HEAD
                   "mean 0" HEAD "core 0" HEAD "mean 1" HEAD "core 1\n");
    for (uint32_t i = 0; i < figures->hits.n_planes; i++) {
        const plane_hits_t *hits = &figures->hits.planes[i];
        const plane_figures_t *own = &figures->planes[i];
        page_add(
            page, "<tr><td>%u%s" CELL "%.1f" CELL "%.2f" CELL "%" PRIu64 CELL,
            hits->plane.number, hits->plane.is_under_test ? ", under test" : "",
            (double)hits->plane.frame.centre[2],
            (double)hits->n_hits / (double)figures->hits.n_events,
            own->n_on_tracks);
        if (own->efficiency.total) {
            page_add(page, "%.2f <small>&#177; %.2f</small>",
                     100 * ratio_value(own->efficiency),
                     100 * ratio_error(own->efficiency));
        }
        for (int k = 0; k < 2; k++) {
            if (own->matched.n_seen && plane_measures(&hits->plane, k)) {
                page_add(page, CELL "%.1f" CELL "%.1f",
                         1e3 * own->residuals[k].mean,
                         1e3 * own->residuals[k].core);
            } else {
                page_add(page, "<td><td>");
            }
        }
    }
    page_add(page, "</table></div>\n");
}

/* One column of a sample, times `scale`, along an axis. */
typedef struct {
    uint32_t column;
    double scale;
    bins_t bins;
    const char *label;
} axis_t;

/* Without a label for `y`, as bars. */
static void add_plot(page_t *page, const sample_t *sample, axis_t x, axis_t y,
                     const char *caption)
{
    histogram_t histogram;
    sg_error_t error;
    if (histogram_open(&histogram, x.bins, y.label ? y.bins : ONE_BIN,
                       &error) != SG_OK) {
        page->failed = true;
        return;
    }
    for (size_t i = 0; i < sample_size(sample); i++) {
        histogram_add(&histogram, x.scale * sample_at(sample, i, x.column),
                      y.scale * sample_at(sample, i, y.column));
    }
    if (y.label) {
        figure_map(page, &histogram, (map_style_t){.x = x.label, .y = y.label},
                   caption);
    } else {
        figure_bars(page, &histogram, x.label, caption);
    }
    free(histogram.values);
}

static axis_t whole_numbers(uint32_t column, double most, const char *label)
{
    return (axis_t){column, 1,
                    bins_of_channels(-0.5, greater(most, 4) + 1.5, 1, BARS),
                    label};
}

static bins_t slopes(quantiles_t q)
{
    const double margin = 200 * (q.high - q.low) + 0.01;
    return (bins_t){1e3 * q.low - margin, 1e3 * q.high + margin, BARS};
}

static void add_tracks(page_t *page, const figures_t *figures)
{
    const quantiles_t *q = figures->of_tracks;
    const axis_t none = {0};
    page_add(page, "<h2>Tracks</h2>\n<div class=\"plots four\">\n");
    add_plot(page, &figures->counts,
             whole_numbers(0, figures->of_counts.high, "tracks"), none,
             "<b>Events</b>, by their tracks");
    add_plot(page, &figures->tracks,
             whole_numbers(N_HITS, q[N_HITS].high, "hits"), none,
             "<b>Tracks</b>, by their hits");
    add_plot(page, &figures->tracks,
             (axis_t){CHI2,
                      1,
                      {0, greater(8 * q[CHI2].median, 3), BARS},
                      "&#967;&#178; / ndf"},
             none, "<b>Tracks</b>, by their fit");
    add_plot(page, &figures->tracks,
             (axis_t){SLOPE, 1e3, slopes(q[SLOPE]), "dx/dz (mrad)"},
             (axis_t){SLOPE + 1, 1e3, slopes(q[SLOPE + 1]), "dy/dz (mrad)"},
             "<b>Slopes</b>");
    page_add(page, "</div>\n");
}

static axis_t residual_axis(const sg_plane_t *plane, const plane_figures_t *own,
                            uint32_t axis)
{
    const quantiles_t q = own->residuals[axis];
    const double reach = 1e3 * greater((double)plane->pitch[axis],
                                       sg_abs(q.median) + 5 * q.core);
    return (axis_t){RESIDUAL + axis,
                    1e3,
                    {-reach, reach, BARS},
                    axis ? "residual 1 (" MICRONS ")"
                         : "residual 0 (" MICRONS ")"};
}

/* Of one plane: as bars or else against both coordinates. */
static void add_residuals(page_t *page, const figures_t *figures,
                          uint32_t index, bool as_bars)
{
    const sg_plane_t *plane = &figures->hits.planes[index].plane;
    const plane_figures_t *own = &figures->planes[index];
    for (uint32_t axis = 0; axis < 2 && own->matched.n_seen; axis++) {
        if (!plane_measures(plane, (int)axis)) {
            continue;
        }
        const axis_t residual = residual_axis(plane, own, axis);
        page_t caption = {0};
        page_add(&caption, "<b>Plane %u</b>", plane->number);
        if (as_bars) {
            page_add(&caption, ", mean %.1f, core <b>%.1f</b>",
                     1e3 * own->residuals[axis].mean,
                     1e3 * own->residuals[axis].core);
        }
        page->failed |= caption.failed;
        for (uint32_t k = 0; k < 2u - as_bars && !caption.failed; k++) {
            const axis_t place = {
                LOCAL + k,
                1,
                {(double)plane->low[k], (double)plane->high[k], POSITION_BINS},
                k ? "local 1 (mm)" : "local 0 (mm)"};
            add_plot(page, &own->matched, as_bars ? residual : place,
                     as_bars ? (axis_t){0} : residual, caption.text.data);
        }
        free(caption.text.data);
    }
}

static bins_t coarser(bins_t bins, uint32_t factor)
{
    const uint32_t count = sg_pieces(bins.count, factor);
    return (bins_t){bins.low, bin_edge(bins, count * factor), count};
}

/* Joins so many bins along each axis, into `values`: the tracks, and after them
 * those with a hit. Gives the bins that have a track. */
static uint32_t join_bins(const efficiency_map_t *map, uint32_t factor,
                          histogram_t *joined)
{
    const bins_t x = map->total.x, y = map->total.y;
    joined->x = coarser(x, factor);
    joined->y = coarser(y, factor);
    const size_t count = (size_t)joined->x.count * joined->y.count;
    uint32_t n_filled = 0;
    memset(joined->values, 0, 2 * count * sizeof(double));
    for (uint32_t i = 0; i < x.count * y.count; i++) {
        double *bin = &joined->values[i % x.count / factor +
                                      i / x.count / factor * joined->x.count];
        n_filled += !*bin && map->total.values[i];
        bin[0] += map->total.values[i];
        bin[count] += map->passed.values[i];
    }
    return n_filled;
}

/* With bins as fine as the tracks allow. */
static void add_efficiency(page_t *page, const efficiency_map_t *map,
                           ratio_t all, bool in_pixel)
{
    static const uint32_t factors[] = {1, 2, 3, 4, 6, 8, 12};
    histogram_t joined = {.values =
                              malloc(2 * sizeof(double) * map->total.x.count *
                                     map->total.y.count)};
    if (!joined.values) {
        page->failed = true;
        return;
    }
    for (uint32_t i = 0; i < SG_COUNT(factors); i++) {
        if (join_bins(map, factors[i], &joined) * TRACKS_A_BIN <=
            (double)all.total) {
            break;
        }
    }
    const size_t count = (size_t)joined.x.count * joined.y.count;
    double least = 95;
    for (size_t i = 0; i < count; i++) {
        const double total = joined.values[i];
        joined.values[i] =
            total ? 100 * joined.values[count + i] / total : (double)NAN;
        least =
            total >= TRACKS_A_BIN / 2 ? lesser(least, joined.values[i]) : least;
    }
    figure_map(
        page, &joined,
        (map_style_t){in_pixel ? "local 0 (" MICRONS ")" : "local 0 (mm)",
                      in_pixel ? "local 1 (" MICRONS ")" : "local 1 (mm)",
                      5 * sg_floor(lesser(least, 100 * ratio_value(all)) / 5),
                      100, "%"},
        in_pixel ? "<b>Efficiency</b> within a pixel"
                 : "<b>Efficiency</b> over the sensor");
    free(joined.values);
}

static void add_under_test(page_t *page, const figures_t *figures,
                           uint32_t index)
{
    const plane_figures_t *own = &figures->planes[index];
    const double scale = 1e3 / (double)own->efficiency.total;
    page_add(page,
             "<h2>Plane %u, under test</h2>\n<p>Its hits are on no track. One "
             "is matched within 1.5 pitches "
             "and five errors of the track: on average &#177;%.0f " MICRONS
             " along local 0 and &#177;%.0f " MICRONS
             " along local 1. The track's error blurs the map of a "
             "pixel.</p>\n<div class=\"plots four\">\n",
             figures->hits.planes[index].plane.number, scale * own->windows[0],
             scale * own->windows[1]);
    add_efficiency(page, &own->over_sensor, own->efficiency, false);
    add_efficiency(page, &own->in_pixel, own->efficiency, true);
    add_residuals(page, figures, index, true);
    page_add(page, "</div>\n");
}

static void add_all_residuals(page_t *page, const figures_t *figures,
                              bool as_bars)
{
    page_add(page, "%s</p>\n<div class=\"plots four\">\n",
             as_bars ? "<h2>Unbiased residuals</h2>\n<p>A hit less its track, "
                       "which is fitted without it."
                     : "<h2>Residuals against position</h2>\n<p>A slope "
                       "against the other axis is a rotation "
                       "about z, and one against the same axis a tilt or a "
                       "wrong pitch.");
    for (uint32_t i = 0; i < figures->hits.n_planes; i++) {
        if (figures->hits.planes[i].is_shown) {
            add_residuals(page, figures, i, as_bars);
        }
    }
    page_add(page, "</div>\n");
}

void figures_as_html(const figures_t *figures, const char *title, page_t *page)
{
    report_open(page, title);
    add_summary(page, figures);
    if (!figures->hits.n_planes) {
        return;
    }
    add_table(page, figures);
    for (uint32_t i = 0; i < figures->hits.n_planes; i++) {
        if (figures->planes[i].in_pixel.total.values &&
            figures->planes[i].efficiency.total) {
            add_under_test(page, figures, i);
        }
    }
    if (figures->n_tracks) {
        add_tracks(page, figures);
    }
    hit_maps_as_html(&figures->hits, page);
    correlations_as_html(&figures->hits, page);
    if (figures->n_tracks) {
        add_all_residuals(page, figures, true);
        add_all_residuals(page, figures, false);
    }
}
