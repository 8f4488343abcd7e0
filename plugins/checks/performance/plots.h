/* The report's plots, as SVG for a page that has the report's style sheet. */
#ifndef PERFORMANCE_PLOTS_H
#define PERFORMANCE_PLOTS_H

#include "figures.h"

/* One rate of seeds and of tracks, along one of the binnings. */
void plot_rate(page_t *page, const rate_t *seeds, const rate_t *tracks,
               int axis, const char *title);

/* The same for any bins. */
void plot_bins(page_t *page, const binning_t *binning, const ratio_t *seeds,
               const ratio_t *tracks, const char *title);

/* `scale` turns values into the label's unit. */
void plot_residual(page_t *page, const spread_t *spread, double scale,
                   const char *label);
void plot_pull(page_t *page, const spread_t *spread, const char *name);
/* Ends a figure whose caption is open. */
void plot_mass(page_t *page, const spread_t *masses, const species_t *kind);

#endif
