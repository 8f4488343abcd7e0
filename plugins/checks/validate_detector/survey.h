/* The checks of a detector's geometry, which has no faults of form. */
#ifndef SAGITTA_VALIDATE_SURVEY_H
#define SAGITTA_VALIDATE_SURVEY_H

#include "validate/findings.h"

#include "scan/scan.h"

typedef struct {
    const scanner_t *scanner;
    double tolerance; /* mm within which two surfaces meet */
    findings_t *findings;
} survey_t;

SG_HOST_INLINE subject_t about_surface(const char *check, uint32_t surface,
                                       const vec_t *position)
{
    return (subject_t){check, SG_NONE, SG_NONE, surface, position};
}

/* Checks closure and links, and returns whether the volume is closed. */
bool survey_portals(const survey_t *survey, uint32_t volume);

/* Whether a point lies on one of a volume's portals. */
bool on_portals(const survey_t *survey, uint32_t volume, vec_t position);

/* Checks that a closed volume holds its sensitive and passive surfaces. */
void survey_contents(const survey_t *survey, uint32_t volume);

/* Checks that links lead from volume 0 to every other. */
void survey_reach(const survey_t *survey);

/* Checks that each material could exist. */
void survey_material(const survey_t *survey);

/* Checks that no two sensors have one foreign id. */
void survey_ids(const survey_t *survey);

#endif
