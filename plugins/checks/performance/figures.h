/* What `performance` is asked for, and what it has counted so far. */
#ifndef PERFORMANCE_FIGURES_H
#define PERFORMANCE_FIGURES_H

#include "drawing/page.h"

#include <sagitta/math.h>
#include <sagitta/param.h>
#include <sagitta/ranks.h>
#include <sagitta/text/json.h>

typedef struct {
    const char *title, *name;
    double min_pt, max_eta, max_vertex_r, max_vertex_z;
    int64_t min_hits, min_layers;
    sg_ints_t layer_volumes, volumes;
    double purity, completeness, vertex_window;
    int64_t min_track_hits, display_event, display_events;
} settings_t;

/* What rates are binned in. The outermost bins also take what lies beyond. */
enum { BY_PT, BY_ETA, BY_VERTEX_R, N_AXES };
#define MOST_BINS 32

typedef struct {
    const char *key, *label;
    bool logarithmic;
    uint32_t n_bins;
    double edges[MOST_BINS + 1];
} binning_t;

extern const binning_t binnings[N_AXES];

static inline uint32_t bin_of(const binning_t *binning, double value)
{
    uint32_t bin = 0;
    while (bin + 1 < binning->n_bins && value >= binning->edges[bin + 1]) {
        bin++;
    }
    return bin;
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

SG_HOST_INLINE void count_in(ratio_t *ratio, bool passed)
{
    ratio->passed += passed;
    ratio->total++;
}

typedef struct {
    ratio_t all, bins[N_AXES][MOST_BINS];
} rate_t;

enum { EFFICIENCY, FAKE_RATE, DUPLICATE_RATE, N_RATES };
static const char *const rate_names[N_RATES] SG_UNUSED = {
    "efficiency", "fake_rate", "duplicate_rate"};

/* Classes of particles, whose cuts are fixed so that finders can be compared.
 */
enum { ALL, SOFT, STIFF, DISPLACED, N_CLASSES };
static const char *const class_names[N_CLASSES] SG_UNUSED = {
    "all", "soft", "stiff", "displaced"};

typedef struct {
    rate_t efficiency;
    ratio_t second; /* those that lead a second one, of those that lead one */
} class_t;

/* Of seeds or of tracks. */
typedef struct {
    const char *name;
    bool present;
    uint64_t count;
    rate_t rates[N_RATES];
    class_t classes[N_CLASSES];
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

/* The first two are of collisions, and the others of vertices. */
enum { FOUND, MERGED, SPLIT, FAKE, N_VERTEX_RATES };

extern const binning_t density_binning;

typedef struct {
    ratio_t all, bins[MOST_BINS];
} vertex_rate_t;

typedef struct {
    const char *key, *label;
    double mass, reach; /* masses are kept this far to each side */
} species_t;

#define N_SPECIES 2
extern const species_t species[N_SPECIES];

typedef struct {
    bool present, has_v0s;
    uint64_t count, n_v0s;
    vertex_rate_t rates[N_VERTEX_RATES];
    ratio_t hardest_first;
    parameter_t coordinates[3];
    spread_t masses[N_SPECIES]; /* less the true one */
} vertex_figures_t;

typedef struct {
    double mass, signal, background;
} peak_t;

peak_t peak_of(const spread_t *masses, const species_t *kind);

/* Residuals in bins of the true pT and eta; that of pT is relative. */
enum { OF_PT, OF_D0, OF_Z0, N_RESOLVED };
#define N_RESOLUTION_AXES 2
typedef spread_t resolutions_t[N_RESOLVED][N_RESOLUTION_AXES][MOST_BINS];

/* X / X0 along rays from the middle of the beam, by eta, over all azimuths. */
#define MATERIAL_BINS 80
#define MATERIAL_ETA 4.0
typedef struct {
    bool is_known;
    double all[MATERIAL_BINS], sensors[MATERIAL_BINS];
} material_t;

#define MOST_SHOWN 50

/* The event display's data, as JavaScript. Its events ascend by number. */
typedef struct {
    page_t sensors, events[MOST_SHOWN];
    uint64_t numbers[MOST_SHOWN];
    uint32_t n_events;
} display_t;

/* What is counted here is also added up in merge.c. */
typedef struct {
    const settings_t *settings;
    const sg_host_t *host;
    uint64_t n_events, n_with_truth, n_measurements, n_selected, n_failed_fits;
    uint64_t n_unjudged; /* events with tracks or seeds, but with no truth */
    uint64_t first_unjudged;
    finding_t findings[N_FINDINGS];
    uint64_t n_scored; /* events with weights */
    double score;      /* summed over those */
    parameter_t parameters[N_PLACES][N_PARAMETERS];
    vertex_figures_t vertices;
    resolutions_t resolutions;
    material_t material;
    display_t display;
} figures_t;

sg_status_t spread_add(spread_t *spread, double value, sg_error_t *error);
#define N_PARAMETER_SPREADS (2 * (N_PLACES * N_PARAMETERS + 3))
#define N_PLAIN_SPREADS (N_PARAMETER_SPREADS + N_SPECIES)
#define N_SPREADS (N_PLAIN_SPREADS + N_RESOLVED * N_RESOLUTION_AXES * MOST_BINS)
spread_t *spread_at(figures_t *figures, int index);
void sort_samples(figures_t *figures);
/* The standard deviation. */
double spread_width(const spread_t *spread);
/* Half the range that holds the middle 68.3%. */
double spread_core(const spread_t *spread);
double spread_quantile(const spread_t *spread, double share);

sg_status_t figures_save(const void *self, uint32_t n_ranks, sg_part_t *part,
                         sg_error_t *error);
sg_status_t figures_add(figures_t *to, sg_part_t part, sg_error_t *error);

/* The caller frees `*text`. */
sg_status_t figures_as_json(const figures_t *figures, char **text,
                            sg_error_t *error);
void figures_as_html(const figures_t *figures, page_t *page);

void put_ratio(json_object *to, ratio_t ratio);
void put_bins(json_object *to, const binning_t *binning, const ratio_t *bins);
void put_spread(json_object *parameter, const char *name,
                const spread_t *spread);

void resolutions_as_json(const figures_t *figures, json_object *root);
void resolutions_as_html(const figures_t *figures, page_t *page);
void material_as_json(const material_t *material, json_object *root);
void material_as_html(const material_t *material, page_t *page);

/* The empty page for an event, or NULL if `most` earlier ones are shown. */
page_t *display_admit(display_t *display, uint64_t number, int64_t most);
void display_as_html(const display_t *display, page_t *page);
void display_free(display_t *display);

void vertices_as_json(const vertex_figures_t *figures, json_object *root);
void vertices_as_html(const figures_t *figures, page_t *page);
void summarise_vertices(const vertex_figures_t *figures, const sg_host_t *host);

#endif
