/* Tracks in CSV: free or bound parameters, with or without a covariance. */
#include "starts.h"

#include "events/particle_id.h"

#include <inttypes.h>

/* Both forms open with these columns. */
enum {
    ID,
    TIME = SG_N_ID_COLUMNS,
    ELEMENTS,
    CHARGE = ELEMENTS + SG_COVARIANCE_SIZE,
    COMMON
};
enum { SURFACE = COMMON, L0, L1, PHI, THETA, QOP };
enum { POSITION = L1 + 1, MOMENTUM = POSITION + 3 };

/* clang-format off */
#define REAL(column, unit) {column, SG_CSV_F64, false, unit}
#define UNIT_0 "mm"
#define UNIT_1 "mm"
#define UNIT_2 "rad"
#define UNIT_3 "rad"
#define UNIT_4 "e/GeV"
#define UNIT_5 SG_UNIT_TIME
#define C(i, j) {"c" #i #j "|c" #j #i, SG_CSV_F64, true, UNIT_##i " " UNIT_##j}
#define COMMON_COLUMNS                                                         \
    SG_ID_COLUMNS("track_id|particle_id"),                                     \
    {"t", SG_CSV_F64, true, SG_UNIT_TIME},                                     \
    C(0, 0), C(1, 0), C(1, 1), C(2, 0), C(2, 1), C(2, 2), C(3, 0), C(3, 1),    \
    C(3, 2), C(3, 3), C(4, 0), C(4, 1), C(4, 2), C(4, 3), C(4, 4), C(5, 0),    \
    C(5, 1), C(5, 2), C(5, 3), C(5, 4), C(5, 5)

static const sg_csv_column_t free_columns[] = {
    COMMON_COLUMNS, REAL("q", "e"), {"surface", SG_CSV_I64, true, NULL},
    {"l0", SG_CSV_F64, true, "mm|rad"}, {"l1", SG_CSV_F64, true, "mm|rad"},
    REAL("x|vx", "mm"), REAL("y|vy", "mm"), REAL("z|vz", "mm"),
    REAL("px", "GeV"), REAL("py", "GeV"), REAL("pz", "GeV")};

static const sg_csv_column_t bound_columns[] = {
    COMMON_COLUMNS, {"q", SG_CSV_F64, true, "e"},
    {"surface", SG_CSV_U64, false, NULL},
    REAL("l0", "mm|rad"), REAL("l1", "mm|rad"),
    REAL("phi", "rad"), REAL("theta", "rad"), REAL("qop", "e/GeV")};
/* clang-format on */

/* Single precision has to hold the squares of these. */
#define MIN_MOMENTUM 1e-12
#define MAX_VALUE 1e15

/* A file has all six variances or none; covariances that it lacks are 0. */
static sg_status_t add_covariance(starts_t *starts, const sg_csv_row_t *row,
                                  uint32_t *first, sg_error_t *error)
{
    double elements[SG_COVARIANCE_SIZE];
    bool any = false;
    for (int i = 0; i < SG_COVARIANCE_SIZE; i++) {
        elements[i] = row->values[ELEMENTS + i].f64;
        any |= row->present[ELEMENTS + i];
    }
    *first =
        any ? (uint32_t)SG_BUFFER_COUNT(starts->elements, double) : SG_NONE;
    for (int i = 0; any && i < 6; i++) {
        const int at = SG_COVARIANCE_AT(i, i);
        if (!row->present[ELEMENTS + at]) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found part of a covariance, expected the column "
                           "c%d%d too",
                           i, i);
        }
        if (elements[at] < 0) {
            return SG_FAIL(
                error, SG_ERROR_INPUT,
                "found %g for the variance c%d%d, expected 0 or more",
                elements[at], i, i);
        }
    }
    return any ? sg_buffer_add(&starts->elements, elements, sizeof elements,
                               error)
               : SG_OK;
}

static sg_status_t add_start(starts_t *starts, const sg_csv_row_t *row,
                             start_t start, sg_error_t *error)
{
    const double p = vec_norm(start.momentum);
    if (!(p >= MIN_MOMENTUM && p <= MAX_VALUE)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found a momentum of %g GeV, expected %g to %g", p,
                       MIN_MOMENTUM, MAX_VALUE);
    }
    bool named = false;
    SG_TRY(sg_read_particle_id(row, ID, &start.id, &named, error));
    start.id = named ? start.id : SG_BUFFER_COUNT(starts->rows, start_t);
    start.t = row->values[TIME].f64;
    const double largest =
        greater(vec_norm(start.position),
                greater(vec_norm((vec_t){start.l0, start.l1, start.t}),
                        sg_abs(start.q)));
    if (largest > MAX_VALUE) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found a position, time or charge of %g, expected at "
                       "most %g",
                       largest, MAX_VALUE);
    }
    SG_TRY(add_covariance(starts, row, &start.covariance, error));
    return sg_buffer_add(&starts->rows, &start, sizeof start, error);
}

static vec_t vector_at(const sg_csv_value_t *values)
{
    return (vec_t){values[0].f64, values[1].f64, values[2].f64};
}

static sg_status_t put_on_surface(start_t *start, const sg_csv_value_t *values,
                                  sg_error_t *error)
{
    if (values[SURFACE].u64 >= SG_NONE) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found surface %" PRIu64
                       ", expected a surface's global index",
                       values[SURFACE].u64);
    }
    start->surface = (uint32_t)values[SURFACE].u64;
    start->position = (vec_t){0, 0, 0};
    start->l0 = values[L0].f64;
    start->l1 = values[L1].f64;
    return SG_OK;
}

/* The collection itself, written as CSV, has bound starts in this form. */
static sg_status_t add_free(void *data, const sg_csv_row_t *row,
                            sg_error_t *error)
{
    const sg_csv_value_t *v = row->values;
    start_t start = {.position = vector_at(v + POSITION),
                     .momentum = vector_at(v + MOMENTUM),
                     .q = v[CHARGE].f64,
                     .surface = SG_NONE};
    if (row->present[SURFACE] && row->present[L0] && row->present[L1] &&
        v[SURFACE].i64 >= 0) {
        SG_TRY(put_on_surface(&start, v, error));
    }
    return add_start(data, row, start, error);
}

/* A neutral particle's qop is 1 / p. */
static sg_status_t add_bound(void *data, const sg_csv_row_t *row,
                             sg_error_t *error)
{
    const sg_csv_value_t *v = row->values;
    const double qop = v[QOP].f64;
    const double q = row->present[CHARGE] ? v[CHARGE].f64 : qop < 0 ? -1 : 1;
    if (qop == 0 || q * qop < 0) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found qop %g, expected a number other than 0 with the "
                       "sign of the charge, %g",
                       qop, q);
    }
    if (v[THETA].f64 < 0 || v[THETA].f64 > SG_PI + 1e-6 ||
        sg_abs(v[PHI].f64) > 2 * SG_PI + 1e-6) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found phi %g and theta %g, expected radians: at most 2 "
                       "pi either way, and 0 to pi",
                       v[PHI].f64, v[THETA].f64);
    }
    const double p = sg_abs((q != 0 ? q : 1) / qop);
    start_t start = {.momentum = momentum_towards(p, v[PHI].f64, v[THETA].f64),
                     .q = q};
    SG_TRY(put_on_surface(&start, v, error));
    return add_start(data, row, start, error);
}

sg_status_t read_starts(const char *path, starts_t *starts, sg_error_t *error)
{
    return sg_csv_has(path, "qop") && !sg_csv_has(path, "px")
               ? sg_csv_read(path, bound_columns, SG_COUNT(bound_columns),
                             add_bound, starts, error)
               : sg_csv_read(path, free_columns, SG_COUNT(free_columns),
                             add_free, starts, error);
}
