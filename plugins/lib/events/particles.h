/* Reading an event's particles, and holding its true hits to them. */
#ifndef SAGITTA_EVENTS_PARTICLES_H
#define SAGITTA_EVENTS_PARTICLES_H

#include "event.h"
#include "particle_id.h"
#include "vector.h"

/* Reads the event's file with `suffix`, if it is wanted and there. */
sg_status_t sg_read_particles(sg_event_t *event, const char *suffix,
                              sg_error_t *error);

/* Notes a hit of a particle, with a momentum of 0 if that is not known. */
void sg_note_origin(sg_event_t *event, const sg_true_hit_t *hit,
                    const float *point, uint64_t line);

/* Refuses particles that cannot have made the hits noted, those of `path`. */
sg_status_t sg_check_origins(const sg_event_t *event, const char *path,
                             sg_error_t *error);

#endif
