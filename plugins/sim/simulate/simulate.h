/* What the host side of `simulate` and its kernels share.
 *
 * `follow` carries each particle through the detector and leaves its hits in
 * any free slots. They are then put in the particles' order, and sorted by
 * event, sensor and channel; a hit's place in its event is its id. */
#ifndef SIMULATE_SIMULATE_H
#define SIMULATE_SIMULATE_H

#define SG_DOUBLE

#include <sagitta/physics/cells.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/physics/modules.h>
#include <sagitta/physics/random.h>
#include <sagitta/physics/transport_config.h>
#include <sagitta/physics/truth.h>

/* Both channels, below the module in a key. */
#define SIMULATE_CHANNEL_BITS 32

#define PORTS(X)                                                               \
    X(INPUT, particles, "particles", sg_generated,                             \
      "neutral ones leave no hits")                                            \
    X(CONDITIONS, geometry, SG_GEOMETRY_PORT(SG_INPUT))                        \
    X(CONDITIONS, field, SG_BFIELD_PORT(SG_INPUT | SG_OPTIONAL))               \
    X(CONDITIONS, modules, SG_MODULES_PORT(SG_INPUT))                          \
    X(OUTPUT, truth, "truth", sg_truth,                                        \
      "one row per hit, by geometry id; its row is its hit id")                \
    X(OPTIONAL_OUTPUT, deposits, "deposits", sg_deposits,                      \
      "more about each hit")                                                   \
    X(OPTIONAL_OUTPUT, measurements, "given_measurements", sg_measurements,    \
      "one per hit; none if the readout is cells")                             \
    X(OPTIONAL_OUTPUT, hit_ids, "given_hit_ids", sg_hit_ids, "their ids")      \
    X(OPTIONAL_OUTPUT, cells, "cells", sg_cells,                               \
      "repeated where hits overlap; none unless the readout is cells")         \
    X(OPTIONAL_OUTPUT, cell_hits, "cell_hits", sg_hit_ids,                     \
      "the hit of each cell")

/* The streams of random numbers in one event. */
enum { RANDOM_MATERIAL = 1 << 20, RANDOM_READOUT, RANDOM_NOISE, RANDOM_LOSS };

enum { SIMULATE_FAULT_PARTICLE, SIMULATE_FAULT_OUTSIDE };

typedef struct {
    uint32_t particle; /* its row in the batch */
    uint32_t index;    /* along the particle */
    uint32_t event, sensor;
    double local[2];
    /* The way through the sensor's thickness: its length, and how much each
     * local coordinate changes. */
    float path, across[2];
    float position[3], time;
    float momentum[4], change[4]; /* the energy is last */
} simulate_hit_t;

typedef struct {
    SG_VIEWS(PORTS)
    sg_transport_config_t transport;
    const sg_modules_t *modules;
    uint32_t n_sensors;
    uint64_t seed;
    bool scattering, energy_loss, as_cells;
    double efficiency;
    double sigma[2]; /* 0 for that of a channel */
    double thickness, diffusion, charge_noise, threshold, noise_cells;

    sg_extent_t room; /* for hits */
    simulate_hit_t *hits;
    uint32_t *n_hits;
    uint32_t *first_hit; /* by particle, and a spare; counts before the scan */
    uint64_t *keys, *sorted_keys;
    uint32_t *slots, *sorted_slots;

    /* By event and sensor, and a spare; counts before the scans. */
    uint32_t n_places;
    uint32_t *first_cell, *first_module;
    bool counting; /* the first of the two launches of `digitize` */
} simulate_args_t;

SG_INLINE sg_random_t simulate_random(const simulate_args_t *a, uint32_t event,
                                      uint32_t purpose, uint32_t item)
{
    return sg_random_for(
        sg_random_for(sg_random(a->seed, a->particles.event[event]), purpose),
        item);
}

/* With `event` one past the last, this is the number of hits. */
SG_INLINE uint32_t simulate_first_hit(const simulate_args_t *a, uint32_t event)
{
    return a->first_hit[a->particles.rows.offsets[event]];
}

/* Numbers that belong to one hit, whatever else its event holds. */
SG_INLINE sg_random_t simulate_random_of(const simulate_args_t *a,
                                         const simulate_hit_t *hit)
{
    const uint32_t row = hit->particle - a->particles.rows.offsets[hit->event];
    return sg_random_for(simulate_random(a, hit->event, RANDOM_READOUT, row),
                         hit->index);
}

/* The channel that holds a local coordinate, or else the nearest. */
SG_INLINE uint32_t simulate_channel(const float *edges, uint32_t bins,
                                    double value)
{
    uint32_t low = 0;
    for (uint32_t count = bins; count > 1;) {
        const uint32_t half = count / 2;
        low += (double)edges[low + half] <= value ? half : 0;
        count -= half;
    }
    return low;
}

SG_KERNEL(simulate_follow, simulate_args_t);
SG_KERNEL(simulate_key, simulate_args_t);
SG_KERNEL(simulate_emit, simulate_args_t);
SG_KERNEL(simulate_digitize, simulate_args_t);

#endif
