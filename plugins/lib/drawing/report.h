/* A report as one HTML page with nothing to fetch, and figures for it. Captions
 * and labels are HTML. Put figures in a <div class="plots four">. */
#ifndef SAGITTA_DRAWING_REPORT_H
#define SAGITTA_DRAWING_REPORT_H

#include "chart.h"
#include "histogram.h"

/* Up to the heading, with the style sheet. */
void report_open(page_t *page, const char *title);
/* Users' text stays text. */
void report_text(page_t *page, const char *text);
/* Ends the page, writes it as a file of the whole job, and frees it. */
sg_status_t report_write(page_t *page, const sg_host_t *host, const char *name,
                         sg_error_t *error);
/* Names that file in the step's summary. */
void report_tell(const sg_host_t *host, const char *page);

/* Opens a path of the class "bars", which the caller closes. */
void chart_bars(chart_t *chart, bins_t bins, const double *values);

/* A histogram of one dimension. */
void figure_bars(page_t *page, const histogram_t *histogram, const char *label,
                 const char *caption);

/* One of two, in colours. With `high` 0 it holds counts: empty bins are blank,
 * and the few fullest do not set the scale. Otherwise NaN is blank. */
typedef struct {
    const char *x, *y; /* labels */
    double low, high;
    const char *unit; /* of the colours; may be NULL */
} map_style_t;

void figure_map(page_t *page, const histogram_t *histogram, map_style_t style,
                const char *caption);

#endif
