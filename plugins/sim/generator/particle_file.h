/* A CSV file of particles; docs/simulation.md lists its columns. */
#ifndef GENERATOR_PARTICLE_FILE_H
#define GENERATOR_PARTICLE_FILE_H

#include "collisions/collisions.h"

typedef struct {
    sg_sample_t sample; /* at least one event */
    uint32_t has;       /* SG_HAS_ */
} particle_file_t;

/* `number` is the event's if no column says otherwise. The caller frees the
 * sample, after a failure too. */
sg_status_t read_particle_file(const char *path, uint64_t number,
                               particle_file_t *file, sg_error_t *error);

#endif
