/* What `performance` is asked for, and what it has counted so far. */
#ifndef PERFORMANCE_FIGURES_H
#define PERFORMANCE_FIGURES_H

#include "drawing/page.h"

#include <sagitta/math.h>
#include <sagitta/param.h>

typedef struct {
    const char *title, *name;
    double min_pt, max_eta, max_vertex_r, max_vertex_z;
    int64_t min_hits, min_layers;
    sg_ints_t layer_volumes, volumes;
    double purity, completeness;
    int64_t min_track_hits, display_event;
} settings_t;

/* Bins of pT in GeV, and of eta. The outermost also take what lies beyond. */
#define PT_BINS 18
#define ETA_BINS 32
#define ETA_LIMIT 4.0
static const double pt_edges[PT_BINS + 1] SG_UNUSED = {
    0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1,  1.5, 2,
    3,   5,    7,   10,  15,  30,  50,  80, 200};

SG_HOST_INLINE double eta_edge(uint32_t index)
{
    return ETA_LIMIT * (2.0 * index / ETA_BINS - 1);
}

typedef struct {
    uint64_t passed, total;
} ratio_t;

/* NaN if there is nothing to divide by. */
SG_HOST_INLINE double ratio_value(ratio_t ratio)
{
    return ratio.total ? (double)ratio.passed / (double)ratio.total
                       : (double)NAN;
}

typedef struct {
    ratio_t all, by_pt[PT_BINS], by_eta[ETA_BINS];
} rate_t;

enum { EFFICIENCY, FAKE_RATE, DUPLICATE_RATE, N_RATES };
static const char *const rate_names[N_RATES] SG_UNUSED = {
    "efficiency", "fake_rate", "duplicate_rate"};

/* Of seeds or of tracks. */
typedef struct {
    const char *name;
    bool present;
    uint64_t count;
    rate_t rates[N_RATES];
    ratio_t split;   /* found particles that lead a second track */
    double coverage; /* sum over found particles of their share of hits */
} finding_t;

enum { SEEDS, TRACKS, N_FINDINGS };

/* Plots and core widths are of this many first values; moments are of all. */
#define MAX_SAMPLE 200000

typedef struct {
    uint64_t count;
    double mean, squares; /* the latter about the mean */
    sg_buffer_t sample;   /* of float; ascending after sort_samples */
} spread_t;

#define N_PARAMETERS 5
enum { AT_PERIGEE, AT_FIRST_STATE, N_PLACES };
static const char *const place_names[N_PLACES] SG_UNUSED = {"perigee",
                                                            "first_state"};
static const char *const parameter_names[N_PLACES][N_PARAMETERS] SG_UNUSED = {
    {"d0", "z0", "phi", "theta", "qop"},
    {"local0", "local1", "phi", "theta", "qop"}};

typedef struct {
    spread_t residual, pull;
} parameter_t;

typedef struct {
    const settings_t *settings;
    const sg_host_t *host;
    uint64_t n_events, n_with_truth, n_measurements, n_selected, n_failed_fits;
    finding_t findings[N_FINDINGS];
    uint64_t n_scored; /* events with weights */
    double score;      /* summed over those */
    parameter_t parameters[N_PLACES][N_PARAMETERS];
    page_t display;
} figures_t;

sg_status_t spread_add(spread_t *spread, double value, sg_error_t *error);
void sort_samples(figures_t *figures);
/* The standard deviation. */
double spread_width(const spread_t *spread);
/* Half the range that holds the middle 68.3%. */
double spread_core(const spread_t *spread);
double spread_quantile(const spread_t *spread, double share);

/* The caller frees `*text`. */
sg_status_t figures_as_json(const figures_t *figures, char **text,
                            sg_error_t *error);
void figures_as_html(const figures_t *figures, page_t *page);

#endif
