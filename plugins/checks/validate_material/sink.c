/* The `validate_material` sink. */
#include "budget.h"

#include <inttypes.h>

#define MAX_ETA 20.0 /* stands for a ray along z */

typedef struct {
    sg_texts_t sums;
    double tolerance, relative_tolerance;
    int64_t eta_bins;
    bool write_scan;
} settings_t;

static const sg_param_t params[] = {
    SG_COLLECTIONS(settings_t, sums, "[material]",
                   "the material budget of each ray"),
    TOLERANCE_PARAM(settings_t),
    SG_REAL(settings_t, relative_tolerance, "0.001", "", 0, 1,
            "how far a sum may be from the scan's"),
    SG_INT(settings_t, eta_bins, "80", 1, 10000, "bins of the plots"),
    SG_BOOL(settings_t, write_scan, "false",
            "also write the scan's own sums, as material_scan.csv"),
};

#define PORTS(X)                                                               \
    X(CONDITIONS, detector, SG_DETECTOR_PORT(SG_INPUT))                        \
    X(INPUT, starts, "tracks", sg_tracks, "the starts of the rays")
SG_PORT_TABLE(ports, PORTS)
enum { PORT_SUMS = SG_COUNT(ports) };

enum { STATUS = SUMS, COLUMNS };
static const char *const names[COLUMNS] = {"sX0", "sL0", "tX0", "tL0",
                                           "status"};

typedef struct {
    const settings_t *settings;
    scanner_t scanner;
    sg_tracks_const_t tracks;
    column_t columns[COLUMNS];
    track_sums_t *sums;
} event_t;

static sg_status_t check(const void *data, sg_error_t *error)
{
    const settings_t *settings = data;
    return settings->sums.count == 1 ? SG_OK
                                     : SG_FAIL(error, SG_ERROR_WORKFLOW,
                                               "sums: expected one collection");
}

static bool lies_within(double value, double least, double most,
                        double tolerance)
{
    return value >= least * (1 - tolerance) && value <= most * (1 + tolerance);
}

/* A track gets one finding: its first error, or else its first difference. */
static void judge(const track_sums_t *sums, const budget_t *budget,
                  double tolerance, subject_t subject, findings_t *findings)
{
    for (int pass = 0; pass < 2; pass++) {
        const double *least = pass ? budget->exact : budget->least;
        const double *most = pass ? budget->exact : budget->most;
        for (int i = 0; i < SUMS; i++) {
            if (!lies_within(sums->navigated[i], least[i], most[i],
                             tolerance)) {
                findings_add(
                    findings, pass ? FINDING_NEAR_EDGE : FINDING_ERROR, subject,
                    "found %s = %.6g at eta %.4f; the scan has %.6g, and "
                    "%.6g to %.6g within the margin",
                    names[i], sums->navigated[i], sums->eta, budget->exact[i],
                    budget->least[i], budget->most[i]);
                return;
            }
        }
    }
}

static double eta_of(vec_t direction)
{
    const double size =
        sg_log((1 + sg_abs(direction.z)) / greater(vec_rho(direction), 1e-30));
    return direction.z < 0 ? -lesser(size, MAX_ETA) : lesser(size, MAX_ETA);
}

static void try_track(const void *data, uint32_t track, tally_t *tally)
{
    const event_t *event = data;
    const sg_detector_t *detector = event->scanner.detector;
    const subject_t subject = {"material", track, SG_NONE, SG_NONE, NULL};
    const uint32_t status =
        (uint32_t)column_value(event->columns[STATUS], track);
    point_t start;
    if (!track_start(&event->tracks, track, detector, &start) ||
        status != SG_TRACK_LEFT_WORLD) {
        findings_add(&tally->findings, FINDING_ERROR, subject,
                     "it does not leave the world: %s", track_ending(status));
        return;
    }
    const curve_t ray =
        curve_from(start.position, start.direction, (vec_t){0, 0, 0});
    const allowance_t allowance = {.fixed = event->settings->tolerance,
                                   .rounding =
                                       column_rounding(event->columns[S_X0])};
    tally->findings.failed |=
        !scan_curve(&event->scanner, &ray, SCAN_LONGEST, &tally->hits);
    const budget_t budget =
        material_budget(detector, &ray, allowance, &tally->hits);
    track_sums_t *sums = &event->sums[track];
    *sums = (track_sums_t){.eta = eta_of(start.direction), .valid = true};
    for (int i = 0; i < SUMS; i++) {
        sums->scanned[i] = budget.exact[i];
        sums->navigated[i] = column_value(event->columns[i], track);
    }
    judge(sums, &budget, event->settings->relative_tolerance, subject,
          &tally->findings);
    if (event->settings->write_scan) {
        page_add(
            &tally->page, "%" PRIu64 ",%.13g,%.13g,%.13g,%.13g,%.13g,%.13g\n",
            event->tracks.track_id[track], sums->eta,
            sg_atan2(start.direction.y, start.direction.x), budget.exact[S_X0],
            budget.exact[S_L0], budget.exact[T_X0], budget.exact[T_L0]);
    }
}

static sg_status_t validate(verdict_t *self, const sg_batch_t *batch,
                            event_t *event, tally_t *tally, sg_error_t *error)
{
    const sg_detector_t *detector = batch->conditions[PORT_detector]->host;
    const uint32_t count = SG_SIZE(event->tracks.rows);
    SG_TRY(find_track_columns(batch->tables[PORT_SUMS], names, COLUMNS,
                              event->columns, count, error));
    SG_TRY(scanner_init(&event->scanner, detector, error));
    event->sums = calloc((size_t)count + 1, sizeof *event->sums);
    SG_GOT(event->sums);
    page_add(&tally->page, "track_id,eta,phi,sX0,sL0,tX0,tL0\n");
    SG_TRY(try_tracks(batch->host, count, try_track, event, tally, error));
    if (event->settings->write_scan) {
        SG_TRY(page_write(&tally->page, batch, "material_scan.csv", error));
    }
    self->tracks += count;
    SG_TRY(verdict_record(self, &tally->findings, batch, detector,
                          event->tracks.track_id, error));
    return write_profiles(event->sums, count,
                          (uint32_t)event->settings->eta_bins,
                          sg_detector_name(detector), batch, error);
}

static sg_status_t write_event(void *data, sg_batch_t *batch, sg_error_t *error)
{
    verdict_t *self = data;
    event_t event = {.settings = self->settings,
                     .tracks = tracks_at(batch, PORT_starts)};
    tally_t tally = {0};
    const sg_status_t status = validate(self, batch, &event, &tally, error);
    tally_free(&tally);
    free(event.sums);
    scanner_free(&event.scanner);
    return status;
}

static sg_status_t finish(void *data, sg_error_t *error)
{
    const verdict_t *self = data;
    const sg_host_t *host = self->host;
    host->report_number(host, "tracks", (double)self->tracks);
    host->report_number(host, "near_edge",
                        (double)self->counts[FINDING_NEAR_EDGE]);
    return verdict_finish(data, error);
}

SG_MODULE(.kind = SG_KIND_SINK, .name = "validate_material",
          .help =
              "Holds the material budget against exact rays that are tried on "
              "every surface, and plots it against eta.",
          SG_VTABLE(.check = check, .create = verdict_create, .finish = finish,
                    .destroy = free, .extension = verdict_extension,
                    .write = write_event),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
