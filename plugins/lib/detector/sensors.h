/* How a detector's sensors are read out. */
#ifndef SAGITTA_DETECTOR_SENSORS_H
#define SAGITTA_DETECTOR_SENSORS_H

#include "settings.h"

#include "sensors/modules_builder.h"

sg_status_t check_sensors(const settings_t *settings, sg_error_t *error);

/* Fills an empty builder, and finishes it. */
sg_status_t build_sensors(sg_modules_builder_t *modules, const builder_t *built,
                          const settings_t *settings, const sg_host_t *host,
                          sg_error_t *error);

/* Puts the sensors of a block where the detector has them. */
void place_sensors(sg_modules_t *modules, const sg_detector_t *detector);

#endif
