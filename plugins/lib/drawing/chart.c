#include "chart.h"

#include "shapes/vector.h"

#define LEFT 80.0
#define TOP 64.0
#define RIGHT 24.0
#define BOTTOM 56.0
#define LEAST_WIDTH 640.0 /* for the title and the legend */

static double to_pixels(const chart_axis_t *axis, double value)
{
    const double share = axis->logarithmic
                             ? sg_log(greater(value / axis->low, 1)) /
                                   sg_log(axis->high / axis->low)
                             : (value - axis->low) / (axis->high - axis->low);
    const double pixels = share * axis->pixels;
    return sg_floor(10 * greater(-1e5, lesser(pixels, 1e5)) + 0.5) / 10;
}

pixel_t chart_pixel(const chart_t *chart, double x, double y)
{
    return (pixel_t){LEFT + to_pixels(&chart->x, x),
                     TOP + chart->y.pixels - to_pixels(&chart->y, y)};
}

void chart_path(chart_t *chart, const char *command, double x, double y)
{
    const pixel_t at = chart_pixel(chart, x, y);
    page_add(&chart->page, "%s%g %g", command, at.x, at.y);
}

/* Ticks are 50 pixels or more apart, in steps of 1, 2 or 5 times a power of
 * ten. On a logarithmic axis they are at 1 and 3 times those powers. */
static double tick(const chart_axis_t *axis, int index)
{
    const double least = axis->logarithmic
                             ? axis->low / 1.001
                             : (axis->high - axis->low) * 50 / axis->pixels;
    double decade = 1e-12;
    while (10 * decade < least) {
        decade *= 10;
    }
    if (axis->logarithmic) {
        index += 3 * decade < least ? 2 : 1;
        for (; index >= 2; index -= 2) {
            decade *= 10;
        }
        return index ? 3 * decade : decade;
    }
    const double step = decade * (2 * decade >= least   ? 2
                                  : 5 * decade >= least ? 5
                                                        : 10);
    return (index - sg_floor(-axis->low / step)) * step + 0.0;
}

static void add_ticks(chart_t *chart, bool vertical)
{
    const chart_axis_t *axis = vertical ? &chart->y : &chart->x;
    for (int i = 0; i < 100 && tick(axis, i) <= axis->high; i++) {
        const double value = tick(axis, i);
        const pixel_t at = vertical ? chart_pixel(chart, chart->x.low, value)
                                    : chart_pixel(chart, value, chart->y.low);
        page_add(&chart->page,
                 "<path d=\"M%g %g%s\" stroke=\"#333\"/>"
                 "<text x=\"%g\" y=\"%g\" text-anchor=\"%s\">%g</text>\n",
                 at.x, at.y, vertical ? "h-5" : "v5", at.x - (vertical ? 8 : 0),
                 at.y + (vertical ? 4 : 19), vertical ? "end" : "middle",
                 value);
    }
}

void chart_open(chart_t *chart, const char *title, const char *subject)
{
    page_t *page = &chart->page;
    chart->x.pixels = sg_floor(chart->x.pixels + 0.5);
    chart->y.pixels = sg_floor(chart->y.pixels + 0.5);
    const double width = LEFT + greater(chart->x.pixels, LEAST_WIDTH) + RIGHT;
    const double height = TOP + chart->y.pixels + BOTTOM;
    page_add(page,
             "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%g\" "
             "height=\"%g\" viewBox=\"0 0 %g %g\" font-family=\"sans-serif\" "
             "font-size=\"12\">\n"
             "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
             "<text x=\"%g\" y=\"26\" font-size=\"16\">",
             width, height, width, height, LEFT);
    page_add_xml(page, subject);
    page_add(page, "%s%s</text>\n", *subject ? ": " : "", title);
    page_add(page,
             "<clipPath id=\"frame\"><rect x=\"%g\" y=\"%g\" width=\"%g\" "
             "height=\"%g\"/></clipPath>\n"
             "<g clip-path=\"url(#frame)\" fill=\"none\" "
             "stroke-linejoin=\"round\" stroke-linecap=\"round\">\n",
             LEFT, TOP, chart->x.pixels, chart->y.pixels);
}

void chart_close(chart_t *chart)
{
    page_add(&chart->page,
             "</g>\n<rect x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\" "
             "fill=\"none\" stroke=\"#333\"/>\n",
             LEFT, TOP, chart->x.pixels, chart->y.pixels);
    add_ticks(chart, false);
    add_ticks(chart, true);
    page_add(&chart->page,
             "<g font-size=\"14\" text-anchor=\"middle\">"
             "<text x=\"%g\" y=\"%g\">%s</text>",
             LEFT + chart->x.pixels / 2, TOP + chart->y.pixels + 44,
             chart->x.label);
    if (*chart->y.label) {
        page_add(&chart->page,
                 "<text transform=\"translate(20 %g) rotate(-90)\">%s</text>",
                 TOP + chart->y.pixels / 2, chart->y.label);
    }
    page_add(&chart->page, "</g>\n");
}

void chart_embed(chart_t *chart, page_t *page)
{
    const double left = *chart->y.label ? 0 : LEFT - 56;
    page_add(
        page, "<svg role=\"img\" aria-label=\"%s\" viewBox=\"%g %g %g %g\"><g>",
        chart->x.label, left, TOP - 12, LEFT - left + chart->x.pixels + RIGHT,
        12 + chart->y.pixels + BOTTOM);
    chart_close(chart);
    page_append(page, &chart->page);
    page_add(page, "</svg>\n");
    free(chart->page.text.data);
}

void chart_legend(chart_t *chart, const char *colour, const char *label)
{
    const double x = LEFT + chart->legend_at;
    page_add(&chart->page,
             "<path d=\"M%g 47h18\" stroke=\"%s\" stroke-width=\"4\"/>"
             "<text x=\"%g\" y=\"51\">%s</text>\n",
             x, colour, x + 24, label);
    chart->legend_at += 44 + 6.5 * (double)strlen(label);
}

sg_status_t chart_write(chart_t *chart, const sg_batch_t *batch,
                        const char *name, sg_error_t *error)
{
    page_add(&chart->page, "</svg>\n");
    return page_write(&chart->page, batch, name, error);
}
