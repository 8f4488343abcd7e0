/* What a validation finds, and the verdict that follows from it. */
#ifndef SAGITTA_VALIDATE_FINDINGS_H
#define SAGITTA_VALIDATE_FINDINGS_H

#include "drawing/picture.h"

typedef enum {
    FINDING_ERROR,
    FINDING_WARNING,
    FINDING_NEAR_EDGE /* a difference that rounding explains */
} severity_t;

/* What a finding is about; SG_NONE where it has no such thing. */
typedef struct {
    const char *check;
    uint32_t track; /* a row of the event's tracks */
    uint32_t volume, surface;
    const vec_t *position; /* or NULL */
} subject_t;

typedef struct {
    severity_t severity;
    const char *check;
    uint32_t track, volume;
    mark_t mark;
    char text[256];
} finding_t;

/* A zeroed list is empty. A lack of memory shows when it is written. */
typedef struct {
    sg_buffer_t items;
    bool failed;
} findings_t;

__attribute__((format(printf, 4, 5))) void
findings_add(findings_t *findings, severity_t severity, subject_t subject,
             const char *format, ...);

/* Moves all of `more` to the end of `findings`. */
void findings_take(findings_t *findings, findings_t *more);

/* Marks the errors and warnings in a picture. */
sg_status_t findings_mark(const findings_t *findings, picture_t *picture,
                          sg_error_t *error);

/* A validating sink's state. */
typedef struct {
    const sg_host_t *host;
    const void *settings;
    uint64_t counts[3];         /* by severity */
    uint64_t tracks, crossings; /* that were compared */
    double worst;               /* mm between a crossing and the exact curve */
    sg_error_t listed;          /* the first errors */
} verdict_t;

/* For the vtable; free() destroys it. */
sg_status_t verdict_create(const sg_setup_t *setup, void **self,
                           sg_error_t *error);

/* Writes an event's findings.csv and, if there are tracks, its near_edge.csv.
 */
sg_status_t verdict_record(verdict_t *verdict, const findings_t *findings,
                           const sg_batch_t *batch,
                           const sg_detector_t *detector,
                           const uint64_t *track_ids, sg_error_t *error);

/* Fails, with a list, if there was any error. */
sg_status_t verdict_finish(void *self, sg_error_t *error);
const void *verdict_extension(const char *name);

#endif
