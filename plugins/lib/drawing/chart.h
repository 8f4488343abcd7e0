/* An SVG chart with two axes: a file with a title and a legend, or a part of an
 * HTML page. */
#ifndef SAGITTA_DRAWING_CHART_H
#define SAGITTA_DRAWING_CHART_H

#include "page.h"

typedef struct {
    const char *label;
    double low, high;
    double pixels;
    bool logarithmic;
} chart_axis_t;

typedef struct {
    page_t page;
    chart_axis_t x, y; /* the caller sets both, with low < high */
    double legend_at;
} chart_t;

typedef struct {
    double x, y;
} pixel_t;

/* What is added to the page between these two is clipped to the frame. */
void chart_open(chart_t *chart, const char *title, const char *subject);
void chart_close(chart_t *chart);

/* After chart_close. */
void chart_legend(chart_t *chart, const char *colour, const char *label);

/* Ends the page, and writes it like page_write. */
sg_status_t chart_write(chart_t *chart, const sg_batch_t *batch,
                        const char *name, sg_error_t *error);

/* In place of all those: moves what was drawn into `page`, with the axes. */
void chart_embed(chart_t *chart, page_t *page);

/* Adds a path's command, such as "M" or "L", and a point. */
void chart_path(chart_t *chart, const char *command, double x, double y);

/* To a tenth of a pixel. */
pixel_t chart_pixel(const chart_t *chart, double x, double y);

#endif
