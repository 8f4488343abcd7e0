/* K0S and Lambda decay to two bodies, evenly in their own frame. They are
 * neutral, so the detector has no say in where that happens. */
#include "collisions.h"

#define COLLISION_SHIFT 52
#define N_COLLISIONS 4096

typedef struct {
    int32_t type;
    double length; /* c tau, in mm */
    double share;  /* of the first pair */
    int32_t pairs[2][2];
} decay_t;

static const decay_t decays[] = {
    {SG_K0S,
     26.844,
     0.692,
     {{SG_PION, -SG_PION}, {SG_NEUTRAL_PION, SG_NEUTRAL_PION}}},
    {SG_LAMBDA,
     78.9,
     0.639,
     {{SG_PROTON, -SG_PION}, {SG_NEUTRON, SG_NEUTRAL_PION}}},
    {-SG_LAMBDA,
     78.9,
     0.639,
     {{-SG_PROTON, SG_PION}, {-SG_NEUTRON, SG_NEUTRAL_PION}}},
};

static const decay_t *decay_of(const sg_particle_t *particle)
{
    for (uint32_t i = 0; i < SG_COUNT(decays) && particle->flight == 0; i++) {
        if (decays[i].type == particle->type) {
            return &decays[i];
        }
    }
    return NULL;
}

static double square(double value)
{
    return value * value;
}

static void split(const decay_t *decay, sg_random_t random,
                  sg_particle_t *mother, sg_particle_t daughters[2])
{
    const double mass = (double)sg_mass_of(decay->type);
    const double life = decay->length * sg_exponential(&random);
    const int32_t *types = decay->pairs[sg_uniform(&random) >= decay->share];
    const double masses[2] = {(double)sg_mass_of(types[0]),
                              (double)sg_mass_of(types[1])};
    const double size = sg_sqrt((mass * mass - square(masses[0] + masses[1])) *
                                (mass * mass - square(masses[0] - masses[1]))) /
                        (2 * mass);
    const double cosine = sg_between(&random, -1, 1);
    const double phi = sg_between(&random, -SG_PI, SG_PI);
    const double across = size * sg_sqrt(1 - cosine * cosine);
    const double own[3] = {across * sg_cos(phi), across * sg_sin(phi),
                           size * cosine};
    double boost[3], boost2 = 0, along = 0; /* beta gamma */
    for (int i = 0; i < 3; i++) {
        boost[i] = (double)mother->p[i] / mass;
        boost2 += square(boost[i]);
        along += boost[i] * own[i];
    }
    const double gamma = sg_sqrt(1 + boost2);
    mother->flight = (float)(life * sg_sqrt(boost2) + 1e-30);
    for (int k = 0; k < 2; k++) {
        const double sign = k ? -1 : 1;
        const double push = sign * along / (gamma + 1) +
                            sg_sqrt(square(size) + square(masses[k]));
        daughters[k] =
            (sg_particle_t){.parent = mother->id,
                            .type = types[k],
                            .time = mother->time + (float)(life * gamma),
                            .mass = (float)masses[k],
                            .charge = sg_charge_of(types[k])};
        for (int i = 0; i < 3; i++) {
            daughters[k].at[i] = mother->at[i] + (float)(life * boost[i]);
            daughters[k].p[i] = (float)(sign * own[i] + push * boost[i]);
        }
    }
}

/* A daughter's id follows the greatest one of its collision. */
sg_status_t sg_decay(sg_buffer_t *particles, sg_random_t random,
                     sg_error_t *error)
{
    const size_t count = SG_PARTICLE_COUNT(*particles);
    uint64_t last[N_COLLISIONS] = {0};
    for (size_t i = 0; i < count; i++) {
        const uint64_t id = SG_PARTICLES_IN(*particles)[i].id;
        uint64_t *const own = &last[id >> COLLISION_SHIFT];
        *own = id > *own ? id : *own;
    }
    for (size_t i = 0; i < count; i++) {
        sg_particle_t *const mother = &SG_PARTICLES_IN(*particles)[i];
        const decay_t *decay = decay_of(mother);
        if (!decay) {
            continue;
        }
        sg_particle_t daughters[2];
        uint64_t *const id = &last[mother->id >> COLLISION_SHIFT];
        split(decay, sg_random_for(random, i), mother, daughters);
        daughters[0].id = ++*id;
        daughters[1].id = ++*id;
        if ((*id ^ mother->id) >> COLLISION_SHIFT) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "particle %zu decays, and the ids leave no room for "
                           "its daughters; expected smaller ones",
                           i);
        }
        SG_TRY(sg_buffer_add(particles, daughters, sizeof daughters, error));
    }
    return SG_OK;
}
