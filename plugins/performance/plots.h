/* The report's plots, as SVG for a page that has the report's style sheet. */
#ifndef PERFORMANCE_PLOTS_H
#define PERFORMANCE_PLOTS_H

#include "figures.h"

/* One rate of seeds and tracks, against pT or eta. */
void plot_rate(page_t *page, const figures_t *figures, int rate, bool by_pt,
               const char *title);

/* `scale` turns values into the label's unit. */
void plot_residual(page_t *page, const spread_t *spread, double scale,
                   const char *label);
void plot_pull(page_t *page, const spread_t *spread, const char *name);

/* The least of 1, 2 or 5 times a power of ten that reaches `least`. */
double round_step(double least);

#endif
