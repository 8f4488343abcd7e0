/* A detector with its sensors where alignment constants put them. */
#ifndef SAGITTA_DETECTOR_MOVED_H
#define SAGITTA_DETECTOR_MOVED_H

#include <sagitta/physics/alignment.h>

/* `constants` ascend by id. `*moved` stays NULL if they are all 0, and else the
 * caller frees it, after a failure too. Its outer walls give way to the
 * sensors; those between volumes stay. */
sg_status_t move_sensors(const sg_detector_t *nominal,
                         const sg_constants_t *constants, size_t count,
                         sg_detector_t **moved, sg_error_t *error);

#endif
