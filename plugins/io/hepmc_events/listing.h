/* A HepMC2 or HepMC3 text file, read into memory. */
#ifndef HEPMC_EVENTS_LISTING_H
#define HEPMC_EVENTS_LISTING_H

#include "collisions/collisions.h"

/* What the file holds, whether it is simulated or not. */
enum {
    COUNT_EVENTS,
    COUNT_PARTICLES,
    COUNT_VERTICES,
    COUNT_FINAL,
    COUNT_CHARGED,
    COUNT_K0S,
    COUNT_LAMBDA,
    N_COUNTS
};

typedef struct {
    sg_sample_t sample;
    uint64_t counts[N_COUNTS];
} listing_t;

/* Events keep their numbers if those ascend, and else count from 0. */
sg_status_t read_listing(const char *path, listing_t *listing,
                         sg_error_t *error);

#endif
