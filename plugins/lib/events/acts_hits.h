/* ACTS's true hits, and the map that ties them to measurements or cells. */
#ifndef SAGITTA_EVENTS_ACTS_HITS_H
#define SAGITTA_EVENTS_ACTS_HITS_H

#include "particles.h"

typedef struct {
    sg_true_hit_t truth;       /* its hit id is its row */
    const sg_sensor_t *sensor; /* NULL if the detector lacks it */
    float local[3];
    bool is_linked;
} hit_t;

/* Zero it but for `event`, and free `rows.data`. */
typedef struct {
    sg_event_t *event;
    const char *path;
    sg_buffer_t rows;
    bool need_sensors;
    bool name_particles;
    sg_places_t places;
} hits_t;

/* After the particles. */
sg_status_t sg_acts_read_hits(hits_t *hits, const char *path,
                              sg_error_t *error);

/* Makes the truth of the event's sightings, which are of cells or else of
 * measurements. */
sg_status_t sg_acts_read_map(hits_t *hits, const char *path, bool cells,
                             sg_error_t *error);

#endif
