/* How much of a detector lies within a map. Beyond its edges a map only repeats
 * them, so one in the wrong unit of length would pass for a field. */
#include "maps.h"

#include "shapes/shapes.h"

/* The least shares of the detector: along its length, along its better covered
 * other axis, and along any. A dipole's gap is narrow on one axis. */
#define LEAST_ALONG 0.3
#define LEAST_ACROSS 0.2
#define LEAST_ANY 0.05

/* Along one axis of the grid, in steps from its first node. */
typedef struct {
    double low, high;
} span_t;

static void widen(span_t spans[3], const sg_bfield_t *map, vec_t point)
{
    if (map->kind == SG_BFIELD_RZ) {
        point = (vec_t){vec_rho(point), 0, point.z};
    }
    for (int i = 0; i < 3; i++) {
        const double at =
            vec_dot(vec_of(map->to_grid[i]), point) + map->to_grid[i][3];
        spans[i] =
            (span_t){lesser(spans[i].low, at), greater(spans[i].high, at)};
    }
}

static double share_of(span_t span, uint32_t nodes)
{
    const double inside = lesser(span.high, nodes - 1) - greater(span.low, 0);
    return inside < 0             ? 0
           : span.high > span.low ? inside / (span.high - span.low)
                                  : 1;
}

static bool is_covered(const sg_bfield_t *map, const span_t spans[3],
                       double shares[3])
{
    int longest = 0;
    double lengths[3];
    for (int i = 0; i < 3; i++) {
        const int own = map->kind == SG_BFIELD_RZ && i == 1 ? 0 : i;
        const double steps = vec_norm(vec_of(map->to_grid[own]));
        shares[i] = share_of(spans[own], map->n[own]);
        lengths[i] = steps > 0 ? (spans[own].high - spans[own].low) / steps : 0;
        longest = lengths[i] > lengths[longest] ? i : longest;
    }
    const double a = shares[(longest + 1) % 3], b = shares[(longest + 2) % 3];
    return shares[longest] >= LEAST_ALONG && greater(a, b) >= LEAST_ACROSS &&
           lesser(a, b) >= LEAST_ANY;
}

static sg_status_t check_halves(const sg_bfield_t *map, const span_t spans[3],
                                sg_error_t *error)
{
    for (uint32_t i = map->kind == SG_BFIELD_RZ ? 2 : 0; i < 3; i++) {
        const double zero = map->to_grid[i][3];
        const double beyond =
            zero < 0.5 ? zero - spans[i].low : spans[i].high - zero;
        if (field_is_half(map, i) &&
            beyond > (spans[i].high - spans[i].low) / 4) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found a map that ends at %c = 0, and covers one "
                           "half of the detector; `mirror: true` completes it",
                           "xyz"[i]);
        }
    }
    return SG_OK;
}

sg_status_t check_coverage(const sg_bfield_t *map,
                           const sg_detector_t *detector, sg_error_t *error)
{
    const span_t empty = {INFINITY, -INFINITY};
    span_t spans[3] = {empty, empty, empty};
    const sg_detector_surface_t *surfaces = sg_detector_surfaces(detector);
    for (const sg_detector_surface_t *s = surfaces;
         s < surfaces + detector->n_surfaces; s++) {
        for (int i = 0; s->type == SG_SURFACE_SENSITIVE && i < 10; i++) {
            widen(spans, map,
                  mask_point(s, surface_masks(detector, s), i % 2,
                             (i >> 1) / 4.0));
        }
    }
    if (map->kind == SG_BFIELD_CONSTANT || spans[0].low > spans[0].high) {
        return SG_OK;
    }
    double shares[3];
    if (!is_covered(map, spans, shares)) {
        widen(spans, map,
              (vec_t){0, 0, 0}); /* the magnet may lie before them */
    }
    if (!is_covered(map, spans, shares)) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "found a map that covers %.0f%% of the detector's extent "
            "in x, %.0f%% in y and %.0f%% in z, expected more than a "
            "sliver; if its lengths are in another unit, give "
            "length_unit",
            100 * shares[0], 100 * shares[1], 100 * shares[2]);
    }
    return check_halves(map, spans, error);
}
