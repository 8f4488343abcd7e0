#include "findings.h"

#include "shapes/faults.h"

#include <inttypes.h>
#include <sagitta/ranks.h>

#define LISTED_ERRORS 12
#define MOST_MARKS 2000

void findings_add(findings_t *findings, severity_t severity, subject_t subject,
                  const char *format, ...)
{
    finding_t finding = {.severity = severity,
                         .check = subject.check,
                         .track = subject.track,
                         .volume = subject.volume,
                         .mark = {.surface = subject.surface}};
    if (subject.position) {
        finding.mark.has_position = true;
        finding.mark.position = *subject.position;
    }
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(finding.text, sizeof finding.text, format, arguments);
    va_end(arguments);
    sg_error_t error;
    findings->failed |= sg_buffer_add(&findings->items, &finding,
                                      sizeof finding, &error) != SG_OK;
}

void findings_take(findings_t *findings, findings_t *more)
{
    sg_error_t error;
    findings->failed |=
        more->failed || sg_buffer_add(&findings->items, more->items.data,
                                      more->items.bytes, &error) != SG_OK;
    free(more->items.data);
    *more = (findings_t){0};
}

sg_status_t findings_mark(const findings_t *findings, picture_t *picture,
                          sg_error_t *error)
{
    const finding_t *items = SG_BUFFER_ITEMS(findings->items, finding_t);
    for (size_t i = 0; i < SG_BUFFER_COUNT(findings->items, finding_t) &&
                       SG_BUFFER_COUNT(picture->marks, mark_t) < MOST_MARKS;
         i++) {
        if (items[i].severity != FINDING_NEAR_EDGE) {
            SG_TRY(sg_buffer_add(&picture->marks, &items[i].mark,
                                 sizeof(mark_t), error));
        }
    }
    return SG_OK;
}

sg_status_t verdict_create(const sg_setup_t *setup, void **self,
                           sg_error_t *error)
{
    verdict_t *verdict = *self = calloc(1, sizeof *verdict);
    SG_GOT(verdict);
    verdict->host = setup->host;
    verdict->settings = setup->settings;
    return SG_OK;
}

typedef struct {
    char text[512];
} sentence_t;

static sentence_t describe(const finding_t *finding,
                           const sg_detector_t *detector,
                           const uint64_t *track_ids)
{
    char track[40] = "";
    label_t place = {""};
    if (track_ids && finding->track != SG_NONE) {
        (void)snprintf(track, sizeof track, "track %" PRIu64 ": ",
                       track_ids[finding->track]);
    }
    if (finding->mark.surface != SG_NONE) {
        place = surface_label(detector, finding->mark.surface);
    } else if (finding->volume != SG_NONE) {
        place = volume_label(detector, finding->volume);
    }
    sentence_t sentence;
    (void)snprintf(sentence.text, sizeof sentence.text, "%s%s%s%s", track,
                   place.text, *place.text ? ": " : "", finding->text);
    return sentence;
}

static void add_index(page_t *page, uint32_t index)
{
    if (index != SG_NONE) {
        page_add(page, "%u", index);
    }
    page_add(page, ",");
}

static void add_row(page_t *page, const finding_t *finding,
                    const sg_detector_t *detector, const uint64_t *track_ids)
{
    static const char *const severities[] = {"error", "warning", "near_edge"};
    const mark_t *mark = &finding->mark;
    page_add(page, "%s,%s,", severities[finding->severity], finding->check);
    if (track_ids && finding->track != SG_NONE) {
        page_add(page, "%" PRIu64, track_ids[finding->track]);
    }
    page_add(page, ",");
    add_index(page, mark->surface != SG_NONE
                        ? sg_detector_surfaces(detector)[mark->surface].volume
                        : finding->volume);
    add_index(page, mark->surface);
    if (mark->has_position) {
        page_add(page, "%.4f,%.4f,%.4f,", mark->position.x, mark->position.y,
                 mark->position.z);
    } else {
        page_add(page, ",,,");
    }
    page_add_csv(page, describe(finding, detector, track_ids).text);
    page_add(page, "\n");
}

static sg_status_t write_rows(const findings_t *findings, bool near_edge,
                              const sg_batch_t *batch,
                              const sg_detector_t *detector,
                              const uint64_t *track_ids, sg_error_t *error)
{
    const finding_t *items = SG_BUFFER_ITEMS(findings->items, finding_t);
    page_t page = {.failed = findings->failed};
    page_add(&page, "severity,check,track_id,volume,surface,x,y,z,text\n");
    for (size_t i = 0; i < SG_BUFFER_COUNT(findings->items, finding_t); i++) {
        if ((items[i].severity == FINDING_NEAR_EDGE) == near_edge) {
            add_row(&page, &items[i], detector, track_ids);
        }
    }
    return page_write(&page, batch,
                      near_edge ? "near_edge.csv" : "findings.csv", error);
}

sg_status_t verdict_record(verdict_t *verdict, const findings_t *findings,
                           const sg_batch_t *batch,
                           const sg_detector_t *detector,
                           const uint64_t *track_ids, sg_error_t *error)
{
    const finding_t *items = SG_BUFFER_ITEMS(findings->items, finding_t);
    for (size_t i = 0; i < SG_BUFFER_COUNT(findings->items, finding_t); i++) {
        if (verdict->counts[items[i].severity]++ < LISTED_ERRORS &&
            items[i].severity == FINDING_ERROR) {
            const sg_error_t before = verdict->listed;
            sg_error_set(&verdict->listed, "%.3400s\n  %s: %s", before.text,
                         items[i].check,
                         describe(&items[i], detector, track_ids).text);
        }
    }
    SG_TRY(write_rows(findings, false, batch, detector, track_ids, error));
    return track_ids
               ? write_rows(findings, true, batch, detector, track_ids, error)
               : SG_OK;
}

sg_status_t verdict_finish(void *self, sg_error_t *error)
{
    const verdict_t *verdict = self;
    const uint64_t errors = verdict->counts[FINDING_ERROR];
    verdict->host->report_number(verdict->host, "errors", (double)errors);
    verdict->host->report_number(verdict->host, "warnings",
                                 (double)verdict->counts[FINDING_WARNING]);
    if (!errors) {
        return SG_OK;
    }
    return SG_FAIL(
        error, SG_ERROR_CHECK,
        "validation found %" PRIu64 " error%s; the output folder has "
        "%s in eventNNNNNNNNN-findings.csv:%.3900s%s",
        errors, errors == 1 ? "" : "s", errors == 1 ? "it" : "them all",
        verdict->listed.text, errors > LISTED_ERRORS ? "\n  ..." : "");
}

const void *verdict_extension(const char *name)
{
    static const sg_totals_t totals = {
        .size = sizeof totals,
        .summed = "tracks|crossings|near_edge|errors|warnings",
        .greatest = "greatest_distance_mm|volumes|surfaces"};
    return strcmp(name, SG_TOTALS) == 0 ? &totals : NULL;
}
