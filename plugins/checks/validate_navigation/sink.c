/* The `validate_navigation` sink. */
#include "compare.h"

#include <sagitta/physics/field.h>

#define PICTURED_TRACKS 20

typedef struct {
    sg_texts_t rays, helices;
    double tolerance, step_tolerance;
    bool write_scan;
} settings_t;

static const sg_param_t params[] = {
    SG_COLLECTIONS(
        settings_t, rays, SG_UNSET,
        "the crossings and the summary of a navigator with the line stepper"),
    SG_COLLECTIONS(settings_t, helices, SG_UNSET,
                   "the crossings and the summary of a navigator in the field"),
    TOLERANCE_PARAM(settings_t),
    SG_REAL(settings_t, step_tolerance, "0.0001", "mm", 0, 0.1,
            "the error that each step in the field may add"),
    SG_BOOL(settings_t, write_scan, "false",
            "also write the scan's own crossings, as ray_scan.csv and "
            "helix_scan.csv"),
};

#define PORTS(X)                                                               \
    X(CONDITIONS, detector, SG_DETECTOR_PORT(SG_INPUT))                        \
    X(CONDITIONS, field, SG_BFIELD_PORT(SG_INPUT | SG_OPTIONAL))               \
    X(INPUT, starts, "tracks", sg_tracks, "the starts that were navigated")
SG_PORT_TABLE(ports, PORTS)
enum { FIRST_COLLECTION = SG_COUNT(ports) };

static sg_status_t check(const void *data, sg_error_t *error)
{
    const settings_t *s = data;
    if ((s->rays.count != 0 && s->rays.count != 2) ||
        (s->helices.count != 0 && s->helices.count != 2) ||
        s->rays.count + s->helices.count == 0) {
        return SG_FAIL(
            error, SG_ERROR_WORKFLOW,
            "rays: expected [CROSSINGS, SUMMARY] here, in helices, or in both");
    }
    return SG_OK;
}

/* The tracks with errors or, if there are none, the first ones. */
static sg_status_t draw(const navigation_t *navigation,
                        const findings_t *findings, picture_t *picture,
                        sg_error_t *error)
{
    const finding_t *items = SG_BUFFER_ITEMS(findings->items, finding_t);
    uint32_t tracks[PICTURED_TRACKS], count = 0;
    for (size_t i = 0; i < SG_BUFFER_COUNT(findings->items, finding_t) &&
                       count < PICTURED_TRACKS;
         i++) {
        if (items[i].severity == FINDING_ERROR &&
            (!count || tracks[count - 1] != items[i].track)) {
            tracks[count++] = items[i].track;
        }
    }
    const bool sample = count == 0;
    count = sample
                ? sg_min_u32(SG_SIZE(navigation->tracks->rows), PICTURED_TRACKS)
                : count;
    for (uint32_t i = 0; i < count; i++) {
        SG_TRY(picture_add_track(picture, navigation->tracks,
                                 sample ? i : tracks[i], &navigation->crossings,
                                 error));
    }
    return findings_mark(findings, picture, error);
}

static sg_status_t compare(navigation_t *navigation, const sg_batch_t *batch,
                           uint32_t port, tally_t *tally, sg_error_t *error)
{
    static const char *const names[SUMMARY_COLUMNS] = {"status", "path",
                                                       "n_steps"};
    const uint32_t n_tracks = SG_SIZE(navigation->tracks->rows);
    SG_TRY(crossings_open(&navigation->crossings, batch->tables[port],
                          navigation->tracks, navigation->scanner->detector,
                          error));
    SG_TRY(find_track_columns(batch->tables[port + 1], names, SUMMARY_COLUMNS,
                              navigation->summary, n_tracks, error));
    navigation->allowance.rounding =
        column_rounding(navigation->crossings.columns[X]);
    page_add(&tally->page, SCAN_HEADER);
    SG_TRY(try_tracks(batch->host, n_tracks, compare_track, navigation, tally,
                      error));
    char file[32];
    (void)snprintf(file, sizeof file, "%s_scan.csv", navigation->name);
    return navigation->write_scan ? page_write(&tally->page, batch, file, error)
                                  : SG_OK;
}

/* Takes the two collections from `port` on. */
static sg_status_t validate(verdict_t *self, navigation_t navigation,
                            const sg_batch_t *batch, uint32_t port,
                            findings_t *findings, sg_error_t *error)
{
    tally_t tally = {0};
    picture_t picture = {.detector = navigation.scanner->detector};
    sg_status_t status = compare(&navigation, batch, port, &tally, error);
    if (status == SG_OK) {
        status = draw(&navigation, &tally.findings, &picture, error);
    }
    if (status == SG_OK) {
        status = picture_write(&picture, batch, navigation.name, error);
    }
    self->crossings += tally.compared;
    self->worst = greater(self->worst, tally.worst);
    findings_take(findings, &tally.findings);
    tally_free(&tally);
    picture_free(&picture);
    free(navigation.crossings.first);
    return status;
}

static sg_status_t constant_field(const sg_batch_t *batch, vec_t *b,
                                  sg_error_t *error)
{
    const sg_conditions_t *conditions = batch->conditions[PORT_field];
    const sg_bfield_t *field = conditions ? conditions->host : NULL;
    if (!field || field->kind != SG_BFIELD_CONSTANT) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "helices: found %s, expected a constant field, in which "
                       "a helix is exact",
                       field ? "a solenoid or a map" : "no field");
    }
    *b = vec_of(field->constant);
    return SG_OK;
}

static sg_status_t validate_both(verdict_t *self, const scanner_t *scanner,
                                 const sg_batch_t *batch, findings_t *findings,
                                 sg_error_t *error)
{
    const settings_t *settings = self->settings;
    const sg_tracks_const_t tracks = tracks_at(batch, PORT_starts);
    navigation_t navigation = {.name = "ray",
                               .scanner = scanner,
                               .tracks = &tracks,
                               .allowance = {.fixed = settings->tolerance},
                               .write_scan = settings->write_scan};
    if (settings->rays.count) {
        SG_TRY(validate(self, navigation, batch, FIRST_COLLECTION, findings,
                        error));
    }
    if (settings->helices.count) {
        navigation.name = "helix";
        navigation.allowance.step_error = settings->step_tolerance;
        SG_TRY(constant_field(batch, &navigation.field, error));
        SG_TRY(validate(self, navigation, batch,
                        FIRST_COLLECTION + (uint32_t)settings->rays.count,
                        findings, error));
    }
    self->tracks += SG_SIZE(tracks.rows);
    return verdict_record(self, findings, batch, scanner->detector,
                          tracks.track_id, error);
}

static sg_status_t write_event(void *self, sg_batch_t *batch, sg_error_t *error)
{
    scanner_t scanner;
    findings_t findings = {0};
    sg_status_t status =
        scanner_init(&scanner, batch->conditions[PORT_detector]->host, error);
    if (status == SG_OK) {
        status = validate_both(self, &scanner, batch, &findings, error);
    }
    free(findings.items.data);
    scanner_free(&scanner);
    return status;
}

static sg_status_t finish(void *data, sg_error_t *error)
{
    const verdict_t *self = data;
    const sg_host_t *host = self->host;
    host->report_number(host, "tracks", (double)self->tracks);
    host->report_number(host, "crossings", (double)self->crossings);
    host->report_number(host, "near_edge",
                        (double)self->counts[FINDING_NEAR_EDGE]);
    host->report_number(host, "greatest_distance_mm", self->worst);
    return verdict_finish(data, error);
}

SG_MODULE(.kind = SG_KIND_SINK, .name = "validate_navigation",
          .help =
              "Holds a navigator's crossings against exact rays and helices "
              "that are tried on every surface.",
          SG_VTABLE(.check = check, .create = verdict_create, .finish = finish,
                    .destroy = free, .extension = verdict_extension,
                    .write = write_event),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
