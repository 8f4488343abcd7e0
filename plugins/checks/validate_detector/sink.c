/* The `validate_detector` sink. */
#include "survey.h"

#include "shapes/faults.h"

typedef struct {
    double tolerance;
} settings_t;

static const sg_param_t params[] = {
    SG_REAL(settings_t, tolerance, "0.001", "mm", 1e-9, 1,
            "the widest gap at which two portals still meet")};

static const sg_port_t ports[] = {UNCHECKED_DETECTOR_PORT(SG_INPUT)};

typedef struct {
    findings_t findings;
    bool malformed; /* the geometry cannot be surveyed */
} faults_t;

static void add_fault(void *data, fault_kind_t kind, uint32_t surface,
                      const char *text)
{
    static const char *const checks[] = {[FAULT_PLACEMENT] = "placement",
                                         [FAULT_MASK] = "mask",
                                         [FAULT_LINK] = "link",
                                         [FAULT_MATERIAL] = "material"};
    faults_t *faults = data;
    faults->malformed |= kind != FAULT_MATERIAL;
    findings_add(&faults->findings, FINDING_ERROR,
                 about_surface(checks[kind], surface, NULL), "%s", text);
}

static sg_status_t survey_all(const sg_detector_t *detector,
                              const settings_t *settings, findings_t *findings,
                              sg_error_t *error)
{
    scanner_t scanner;
    const survey_t survey = {&scanner, settings->tolerance, findings};
    const sg_status_t status = scanner_init(&scanner, detector, error);
    if (status == SG_OK) {
        for (uint32_t volume = 0; volume < detector->n_volumes; volume++) {
            if (survey_portals(&survey, volume)) {
                survey_contents(&survey, volume);
            }
        }
        survey_reach(&survey);
        survey_material(&survey);
        survey_ids(&survey);
    }
    scanner_free(&scanner);
    return status;
}

static sg_status_t validate(verdict_t *verdict, const sg_batch_t *batch,
                            faults_t *faults, picture_t *picture,
                            sg_error_t *error)
{
    const sg_detector_t *detector = picture->detector;
    verdict->host->report_number(verdict->host, "volumes", detector->n_volumes);
    verdict->host->report_number(verdict->host, "surfaces",
                                 detector->n_surfaces);
    find_faults(detector, add_fault, faults);
    if (!faults->malformed) {
        SG_TRY(
            survey_all(detector, verdict->settings, &faults->findings, error));
    }
    SG_TRY(verdict_record(verdict, &faults->findings, batch, detector, NULL,
                          error));
    SG_TRY(findings_mark(&faults->findings, picture, error));
    return picture_write(picture, batch, "detector", error);
}

static sg_status_t write_event(void *self, sg_batch_t *batch, sg_error_t *error)
{
    faults_t faults = {0};
    picture_t picture = {.detector = batch->conditions[0]->host};
    const sg_status_t status = validate(self, batch, &faults, &picture, error);
    free(faults.findings.items.data);
    picture_free(&picture);
    return status;
}

SG_MODULE(
        .kind = SG_KIND_SINK, .name = "validate_detector",
        .help =
            "Checks a detector's links, masks, portals, sensors and material.",
        SG_VTABLE(.create = verdict_create, .finish = verdict_finish,
                  .destroy = free, .extension = verdict_extension,
                  .write = write_event),
        SG_PORTS(ports), SG_PARAMS(settings_t, params));
