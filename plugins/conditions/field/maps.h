/* The ways to make a "field" block. The caller frees `*field`, after a failure
 * too. */
#ifndef SAGITTA_FIELD_MAPS_H
#define SAGITTA_FIELD_MAPS_H

#include "grid.h"

#include <sagitta/host.h>
#include <sagitta/physics/detector.h>

/* `given` has the factor of each unit that the workflow names, or else 0. */
bool is_covfie(const sg_buffer_t *content);
sg_status_t read_covfie(const sg_buffer_t *content, const double given[UNITS],
                        sg_bfield_t **field, sg_error_t *error);
sg_status_t read_text_map(const char *path, const double given[UNITS],
                          sg_bfield_t **field, sg_error_t *error);

/* A thin coil along z with the field `central` at its `centre`. The table
 * reaches `reach` beyond it, in r and in z. */
sg_status_t tabulate_solenoid(const sg_host_t *host, double radius,
                              double length, const double centre[3],
                              double reach, double central, sg_bfield_t **field,
                              sg_error_t *error);

/* Refuses a map that leaves out nearly all of a detector, or one half. */
sg_status_t check_coverage(const sg_bfield_t *map,
                           const sg_detector_t *detector, sg_error_t *error);

#endif
