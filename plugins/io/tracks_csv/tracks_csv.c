/* Fitted tracks from CSV files: Sagitta's own, or ACTS's for vertexing. */

#include <inttypes.h>
#include <sagitta/math.h>
#include <sagitta/physics/beam.h>
#include <sagitta/physics/vertices.h>
#include <sagitta/text/csv.h>
#include <sagitta/text/file_source.h>

/* Correlations that were rounded for a file may be this far from possible. */
#define ROUNDING 1e-3

typedef struct {
    const char *path;
    sg_reals_t line;
} settings_t;

static const sg_param_t params[] = {
    SG_PATH(settings_t, path, SG_REQUIRED,
            "one event's file, or a folder of eventNNNNNNNNN-tracks.csv[.gz]"),
    SG_REALS(settings_t, line, 2, SG_UNSET, "mm", -1e6, 1e6,
             "x and y of the line from which d0 counts, for files that do not "
             "state it; by default the beam's position"),
};

#define PORTS(X)                                                               \
    X(OUTPUT, tracks, "tracks", sg_perigees, "in the file's order")            \
    X(CONDITIONS, beam, SG_BEAM_PORT(SG_INPUT | SG_OPTIONAL))
SG_PORT_TABLE(ports, PORTS)

/* Each real column: its name and unit here and in ACTS, and the two parameters
 * whose covariance it is. */
enum { D0, Z0, PHI, THETA, QOP, N_PARAMETERS, NONE = N_PARAMETERS };
#define REALS(X)                                                               \
    X(d0, "mm", "d0", "mm", D0, NONE)                                          \
    X(z0, "mm", "z0", "mm", Z0, NONE)                                          \
    X(phi, "rad", "phi", "rad", PHI, NONE)                                     \
    X(theta, "rad", "theta", "rad", THETA, NONE)                               \
    X(qop, "1/GeV", "q/p", "1/MeV", QOP, NONE)                                 \
    X(var_d0, "mm^2", "covD0D0", "mm^2", D0, D0)                               \
    X(var_z0, "mm^2", "covZ0Z0", "mm^2", Z0, Z0)                               \
    X(var_phi, "rad^2", "covPhiPhi", "rad^2", PHI, PHI)                        \
    X(var_theta, "rad^2", "covThetaTheta", "rad^2", THETA, THETA)              \
    X(var_qop, "1/GeV^2", "covQovPQovP", "1/MeV^2", QOP, QOP)                  \
    X(cov_d0_z0, "mm^2", "covD0Z0", "mm^2", Z0, D0)                            \
    X(cov_d0_phi, "mm rad", "covD0Phi", "mm rad", PHI, D0)                     \
    X(cov_z0_phi, "mm rad", "covZ0Phi", "mm rad", PHI, Z0)                     \
    X(cov_d0_theta, "mm rad", "covD0Theta", "mm rad", THETA, D0)               \
    X(cov_z0_theta, "mm rad", "covZ0Theta", "mm rad", THETA, Z0)               \
    X(cov_phi_theta, "rad^2", "covPhiTheta", "rad^2", THETA, PHI)              \
    X(cov_d0_qop, "mm/GeV", "covD0QovP", "mm/MeV", QOP, D0)                    \
    X(cov_z0_qop, "mm/GeV", "covZ0QovP", "mm/MeV", QOP, Z0)                    \
    X(cov_phi_qop, "rad/GeV", "covPhiQovP", "rad/MeV", QOP, PHI)               \
    X(cov_theta_qop, "rad/GeV", "covThetaQovP", "rad/MeV", QOP, THETA)

#define OWN_COLUMN(own, own_unit, acts, acts_unit, i, j)                       \
    {.name = #own, .type = SG_CSV_F32, .optional = (i) > (j), .unit = own_unit},
#define ACTS_COLUMN(own, own_unit, acts, acts_unit, i, j)                      \
    {.name = acts,                                                             \
     .type = SG_CSV_F32,                                                       \
     .optional = (i) > (j),                                                    \
     .unit = acts_unit},
#define PLACE(own, own_unit, acts, acts_unit, i, j) {i, j},
#define MEMBER(own, ...) out.own,

static const int places[][2] = {REALS(PLACE)};
enum {
    N_REALS = SG_COUNT(places),
    ID = N_REALS,
    STATUS,
    EVENT,
    LINE_X,
    LINE_Y,
    N_COLUMNS
};

#define LABELS                                                                 \
    {.name = "track_id", .type = SG_CSV_U32, .optional = true},                \
        {.name = "status", .type = SG_CSV_U32, .optional = true},              \
        {.name = "event|event_id", .type = SG_CSV_U64, .optional = true},      \
        {.name = "line_x",                                                     \
         .type = SG_CSV_F32,                                                   \
         .optional = true,                                                     \
         .unit = "mm"},                                                        \
    {                                                                          \
        .name = "line_y", .type = SG_CSV_F32, .optional = true, .unit = "mm"   \
    }
static const sg_csv_column_t own_columns[] = {REALS(OWN_COLUMN) LABELS};
static const sg_csv_column_t acts_columns[] = {REALS(ACTS_COLUMN) LABELS};

typedef struct {
    float reals[N_REALS];
    uint32_t id;
    uint8_t status;
} track_t;

typedef struct {
    sg_buffer_t tracks;
    const sg_csv_column_t *columns;
    double first_z; /* from which z0 counts */
    double line[2];
    uint64_t event;
} reading_t;

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    return sg_create_file_source(setup, settings->path, "tracks", self, error);
}

/* By elimination. Without a field, q/p has no variance. */
static bool is_positive(const track_t *track)
{
    double m[N_PARAMETERS][N_PARAMETERS];
    for (int i = N_PARAMETERS; i < N_REALS; i++) {
        const int row = places[i][0], column = places[i][1];
        m[row][column] =
            (double)track->reals[i] * (row == column ? 1 + ROUNDING : 1);
    }
    for (int k = 0; k < QOP; k++) {
        if (!(m[k][k] > 0)) {
            return false;
        }
        for (int i = k + 1; i < N_PARAMETERS; i++) {
            for (int j = k + 1; j <= i; j++) {
                m[i][j] -= m[i][k] * m[j][k] / m[k][k];
            }
        }
    }
    return m[QOP][QOP] >= 0;
}

static sg_status_t check_track(const reading_t *reading, const track_t *track,
                               sg_error_t *error)
{
    const double theta = (double)track->reals[THETA];
    if (theta < 0 || theta > (double)SG_PI_F) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "column 'theta': found %g, expected 0 to pi", theta);
    }
    for (int i = N_PARAMETERS; i < N_PARAMETERS + QOP; i++) {
        if (!(track->reals[i] > 0)) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "column '%s': found %g, expected a positive "
                           "variance in the covariance",
                           reading->columns[i].name, (double)track->reals[i]);
        }
    }
    return is_positive(track) ? SG_OK
                              : SG_FAIL(error, SG_ERROR_INPUT,
                                        "found a covariance that is not "
                                        "positive definite");
}

static sg_status_t add_track(void *data, const sg_csv_row_t *row,
                             sg_error_t *error)
{
    reading_t *const reading = data;
    const size_t count = SG_BUFFER_COUNT(reading->tracks, track_t);
    const uint64_t event = row->values[EVENT].u64;
    if (count && event != reading->event) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found event %" PRIu64 " after %" PRIu64
                       ", expected a file for each event",
                       event, reading->event);
    }
    reading->event = event;
    for (int i = 0; i < 2; i++) {
        const double own = (double)row->values[LINE_X + i].f32;
        if (row->present[LINE_X + i] && count && own != reading->line[i]) {
            return SG_FAIL(
                error, SG_ERROR_INPUT,
                "column '%s': found %g, expected %g as in the rows above",
                own_columns[LINE_X + i].name, own, reading->line[i]);
        }
        reading->line[i] = row->present[LINE_X + i] ? own : reading->line[i];
    }
    const uint64_t status = row->values[STATUS].u64;
    track_t track = {
        .id = (uint32_t)(row->present[ID] ? row->values[ID].u64 : count),
        .status = (uint8_t)(status < SG_FIT_BROKEN ? status : SG_FIT_BROKEN)};
    const double to_gev = reading->columns == acts_columns ? 1000 : 1;
    for (int i = 0; i < N_REALS; i++) {
        track.reals[i] = (float)((double)row->values[i].f32 *
                                     (places[i][0] == QOP ? to_gev : 1) *
                                     (places[i][1] == QOP ? to_gev : 1) +
                                 (i == Z0 ? reading->first_z : 0));
    }
    if (track.status == SG_FIT_DONE) {
        SG_TRY(check_track(reading, &track, error));
    }
    return sg_buffer_add(&reading->tracks, &track, sizeof track, error);
}

static sg_status_t deliver(const sg_buffer_t *tracks, const double line[2],
                           sg_batch_t *batch, sg_error_t *error)
{
    const size_t count = SG_BUFFER_COUNT(*tracks, track_t);
    SG_TRY(batch->host->resize(batch, PORT_tracks, "rows", count, error));
    const sg_perigees_t out = sg_perigees_view(batch->tables[PORT_tracks]);
    float *const reals[] = {REALS(MEMBER)};
    if (!out.beam_x) {
        return SG_OK;
    }
    *out.beam_x = (float)line[0];
    *out.beam_y = (float)line[1];
    for (size_t row = 0; row < count; row++) {
        const track_t *track = &SG_BUFFER_ITEMS(*tracks, track_t)[row];
        out.track_id[row] = track->id;
        out.status[row] = track->status;
        for (int i = 0; i < N_REALS; i++) {
            reals[i][row] = track->reals[i];
        }
    }
    return SG_OK;
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    const settings_t *settings = ((const sg_file_source_t *)self)->settings;
    const sg_reals_t line = settings->line;
    const sg_beam_t beam = sg_beam_of(batch, PORT_beam);
    const char *path = sg_file_at(self, index)->path;
    const bool is_acts = sg_csv_has(path, "covD0D0");
    const double *usual = line.count ? line.items : beam.position;
    reading_t reading = {.line = {usual[0], usual[1]},
                         .columns = is_acts ? acts_columns : own_columns,
                         .first_z = is_acts ? beam.position[2] : 0};
    sg_status_t status = sg_csv_read(path, reading.columns, N_COLUMNS,
                                     add_track, &reading, error);
    if (status == SG_OK) {
        status = deliver(&reading.tracks, reading.line, batch, error);
    }
    free(reading.tracks.data);
    return status;
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "tracks_csv",
          .help = "Reads fitted tracks, as perigee parameters with their "
                  "covariance, from CSV files.",
          SG_VTABLE(.create = create, .destroy = sg_destroy_file_source,
                    SG_FILE_SOURCE, .read = read_event),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
