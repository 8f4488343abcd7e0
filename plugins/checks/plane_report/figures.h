/* What the report of a stack of planes sums up, and what it makes of that. */
#ifndef PLANE_REPORT_FIGURES_H
#define PLANE_REPORT_FIGURES_H

#include "hit_maps/history.h"
#include "hit_maps/hit_maps.h"
#include "shapes/vector.h"
#include "stack/model.h"

#include <sagitta/physics/modules.h>
#include <sagitta/physics/plane_tracks.h>

#define PORTS(X)                                                               \
    X(CONDITIONS, planes, SG_PLANES_PORT(SG_INPUT))                            \
    X(CONDITIONS, modules, SG_MODULES_PORT(SG_INPUT))                          \
    X(CONDITIONS, field, SG_BFIELD_PORT(SG_INPUT | SG_OPTIONAL))               \
    X(CONDITIONS, beam, SG_BEAM_PORT(SG_INPUT | SG_OPTIONAL))                  \
    X(INPUT, measurements, "measurements", sg_measurements, "all hits")        \
    X(INPUT, tracks, "tracks", sg_plane_tracks, "of plane_fit")                \
    X(INPUT, residuals, "residuals", sg_plane_residuals, "of plane_fit")

enum { MOST_OTHERS = 12, MOST_REASONS = 8, REASON_BYTES = 320 };

typedef struct {
    uint64_t passed, total;
} ratio_t;

static inline double ratio_value(ratio_t ratio)
{
    return (double)ratio.passed / (double)ratio.total;
}

/* Half of Wilson's interval of one sigma. */
static inline double ratio_error(ratio_t ratio)
{
    const double n = (double)ratio.total, k = (double)ratio.passed;
    return sg_sqrt(k * (n - k) / n + 0.25) / (n + 1);
}

typedef struct {
    histogram_t passed, total;
} efficiency_map_t;

/* The columns of a plane's sample, and of the tracks'. */
enum { LOCAL = 0, RESIDUAL = 2, N_RESIDUAL_COLUMNS = 4 };
enum { CHI2, SLOPE, N_HITS = SLOPE + 2, N_TRACK_COLUMNS };

typedef struct {
    uint32_t first_sensor; /* among those of the planes; see `next_sensor` */
    uint64_t n_on_tracks;
    sample_t matched;
    ratio_t by_others[MOST_OTHERS + 1]; /* by a track's hits on other planes */
    history_t history;
    /* Only under test. `nearest` has the hits beyond the window too. */
    sample_t nearest;
    efficiency_map_t over_sensor, in_pixel;
    double windows[2]; /* their sum over the tracks that count */

    /* At the end. */
    ratio_t efficiency;
    quantiles_t residuals[2], nearest_residuals[2];
} plane_figures_t;

typedef struct {
    const sg_setup_t *setup;
    hit_maps_t hits;
    plane_figures_t *planes; /* as in `hits` */
    uint32_t *next_sensor;   /* on the same plane, or SG_NONE */
    uint64_t n_tracks, n_events_with_tracks, n_on_all_planes;
    uint32_t n_tracking;  /* planes that are not under test */
    uint32_t fewest_hits; /* of a track */
    bool assumes_momentum;
    sample_t tracks, counts;
    history_t history; /* of all hits, and those on tracks */

    /* At the end. */
    quantiles_t of_tracks[N_TRACK_COLUMNS], of_counts;
    char reasons[MOST_REASONS][REASON_BYTES];
    uint32_t n_reasons;
} figures_t;

typedef struct {
    SG_VIEWS(PORTS)
    const sg_planes_t *planes;
    const sg_modules_t *modules;
    sg_event_id_t id;
} event_t;

/* count.c. The event is in `figures->hits` already. */
sg_status_t figures_add(figures_t *figures, const event_t *event,
                        sg_error_t *error);
sg_status_t figures_close(figures_t *figures, sg_error_t *error);
void figures_free(figures_t *figures);

/* reasons.c: why few tracks were found, or a plane is on few. */
void find_reasons(figures_t *figures);

/* html.c */
void figures_as_html(const figures_t *figures, const char *title, page_t *page);

#endif
