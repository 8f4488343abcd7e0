/* One event as the HepMC3 library reads it. This is all that is C++. */
#ifndef HEPMC_EVENTS_RECORD_H
#define HEPMC_EVENTS_RECORD_H

#include <sagitta/base.h>

/* In GeV and mm. A place is x, y, z and c t. */
typedef struct {
    int32_t type, status;
    double p[3], mass, start[4], end[4];
    bool ends;
    uint32_t mother; /* the first that enters its start, or SG_NONE */
} hepmc_particle_t;

typedef struct {
    int64_t number;
    uint32_t n_vertices, n_particles;
    hepmc_particle_t *particles; /* from malloc */
} hepmc_record_t;

/* `text` has the lines of one event. `version` is 2 or 3. The caller frees the
 * particles, after a failure too. */
SG_EXTERN sg_status_t hepmc_parse(const char *text, size_t length, int version,
                                  hepmc_record_t *record, sg_error_t *error);

#endif
