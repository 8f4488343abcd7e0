/* The forms that a detector comes in, and the settings that each leaves idle.
 */
#ifndef SAGITTA_DETECTOR_IDLE_H
#define SAGITTA_DETECTOR_IDLE_H

#include "detector/settings.h"

/* Built in; read, with no material; read with its material. */
typedef enum {
    FROM_BARREL,
    FROM_TELESCOPE,
    FROM_LIST,
    FROM_PLANES,
    FROM_LAYERS,
    FROM_DETRAY,
    FROM_DETRAY_FILE
} source_t;

sg_status_t refuse_idle_settings(source_t source, const settings_t *settings,
                                 const sg_host_t *host, sg_error_t *error);

/* Those that depend on the sensors. It also says what material is assumed. */
sg_status_t refuse_idle_for_sensors(source_t source, const builder_t *built,
                                    const settings_t *settings,
                                    const sg_host_t *host, sg_error_t *error);

/* Given whether any row of a table of planes takes these two settings. */
sg_status_t refuse_idle_for_table(bool takes_thickness, bool takes_material,
                                  const settings_t *settings,
                                  const sg_host_t *host, sg_error_t *error);

#endif
