/* What the sources of particles share: collisions in the beam spot, pile-up
 * around the first, and the decays of K0S and Lambda. */
#ifndef SAGITTA_COLLISIONS_COLLISIONS_H
#define SAGITTA_COLLISIONS_COLLISIONS_H

#include <sagitta/physics/beam.h>
#include <sagitta/physics/gun.h>
#include <sagitta/physics/truth.h>
#include <sagitta/text/buffer.h>

/* PDG codes. */
enum {
    SG_ELECTRON = 11,
    SG_MUON = 13,
    SG_NEUTRAL_PION = 111,
    SG_PION = 211,
    SG_K0S = 310,
    SG_KAON = 321,
    SG_NEUTRON = 2112,
    SG_PROTON = 2212,
    SG_LAMBDA = 3122
};

/* In e, of any code; and in GeV, of the above and a few more, or else 0. */
float sg_charge_of(int32_t type);
float sg_mass_of(int32_t type);

/* A row of SG_GENERATED. */
typedef struct {
    uint64_t id, parent;
    int32_t type;
    float at[3], time, p[3], mass, charge, flight;
} sg_particle_t;

/* At the origin, and with no id. */
sg_particle_t sg_launched(int32_t type, sg_shot_t shot);

#define SG_PARTICLES_IN(buffer) SG_BUFFER_ITEMS(buffer, sg_particle_t)
#define SG_PARTICLE_COUNT(buffer) SG_BUFFER_COUNT(buffer, sg_particle_t)

/* Ids are laid out as ACTS's barcodes are. This is that of a collision's
 * particle, before the collision's number is known. */
#define SG_NTH_PARTICLE(n) (((uint64_t)(n) + 1) << 24)

/* The first member of a source's settings. */
typedef struct {
    int64_t seed;
    sg_reals_t vertex, vertex_sigma;
    double pileup, pileup_particles, pileup_v0s, pileup_mean_pt, pileup_eta_max;
    bool decays;
} sg_collisions_t;

#define SG_COLLISION_PARAMS                                                    \
    SG_INT(sg_collisions_t, seed, "1", 0, 1e18,                                \
           "an event depends on this and its number"),                         \
        SG_REALS(sg_collisions_t, vertex, 3, SG_UNSET, "mm", -1e6, 1e6,        \
                 "the middle of the beam spot, in place of the beam's; with "  \
                 "no beam, the origin"),                                       \
        SG_REALS(sg_collisions_t, vertex_sigma, 3, SG_UNSET, "mm", 0, 1e6,     \
                 "its Gaussian widths, likewise; with no beam, "               \
                 "[0.015, 0.015, 55]"),                                        \
        SG_REAL(sg_collisions_t, pileup, "0", "", 0, 3000,                     \
                "the mean number of further collisions in an event"),          \
        SG_REAL(sg_collisions_t, pileup_particles, "50", "", 0, 1000,          \
                "the mean number of charged hadrons from each"),               \
        SG_REAL(sg_collisions_t, pileup_v0s, "0", "", 0, 1000,                 \
                "and that of K0S and Lambda, as two to one"),                  \
        SG_REAL(sg_collisions_t, pileup_mean_pt, "0.6", "GeV", 0.11, 1e3,      \
                "their mean pT; none has less than 0.1 GeV"),                  \
        SG_REAL(sg_collisions_t, pileup_eta_max, "4", "", 0, 10,               \
                "their greatest |eta|"),                                       \
        SG_BOOL(sg_collisions_t, decays, "true",                               \
                "K0S and Lambda that have not decayed do so in flight")

#define SG_COLLISION_PORTS(X)                                                  \
    X(OUTPUT, particles, "particles", sg_generated,                            \
      "collision by collision, then the daughters of those decayed here")      \
    X(CONDITIONS, beam, SG_BEAM_PORT(SG_INPUT | SG_OPTIONAL))

enum { SG_HAS_PLACES = 1, SG_HAS_IDS = 2 };

/* Appends the particles of one collision. They have places about the origin and
 * ids from SG_NTH_PARTICLE, unless it says in `*has` that theirs are final. */
typedef sg_status_t sg_collide_fn(const void *data, sg_random_t *random,
                                  sg_buffer_t *particles, uint32_t *has,
                                  sg_error_t *error);

typedef struct {
    sg_collide_fn *collide;
    const void *data;
} sg_collider_t;

/* Pile-up roughly as in proton collisions at 14 TeV, from `pileup_particles`
 * and the settings after it. Its data are the sg_collisions_t. */
sg_collide_fn sg_collide_softly;

/* A point of the beam spot, or of its cross-section. */
void sg_draw_vertex(const sg_collisions_t *settings, const sg_batch_t *batch,
                    bool has_length, sg_random_t *random, float at[3]);

/* Fills a batch whose ports open with SG_COLLISION_PORTS. */
sg_status_t sg_make_event(const sg_collisions_t *settings, sg_collider_t first,
                          sg_collider_t pileup, sg_batch_t *batch,
                          sg_error_t *error);

/* Appends the daughters of the K0S and Lambda that have none. */
sg_status_t sg_decay(sg_buffer_t *particles, sg_random_t random,
                     sg_error_t *error);

/* Events that are kept in memory. A zeroed sample is empty. */
typedef struct {
    sg_buffer_t particles;
    sg_buffer_t events; /* of sg_sampled_t */
} sg_sample_t;

typedef struct {
    uint64_t number;
    size_t first; /* of its particles */
} sg_sampled_t;

#define SG_SAMPLE_SIZE(sample) SG_BUFFER_COUNT((sample).events, sg_sampled_t)
#define SG_SAMPLED(sample) SG_BUFFER_ITEMS((sample).events, sg_sampled_t)

/* The particles that are added from now on are this event's. */
sg_status_t sg_sample_open(sg_sample_t *sample, uint64_t number,
                           sg_error_t *error);
sg_status_t sg_sample_copy(const sg_sample_t *sample, size_t index,
                           sg_buffer_t *particles, sg_error_t *error);
void sg_sample_free(sg_sample_t *sample);

#endif
