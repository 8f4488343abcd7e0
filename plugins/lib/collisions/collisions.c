/* Puts an event together from its collisions. */
#include "collisions.h"

#define KAON_SHARE 0.10
#define PROTON_SHARE 0.05
#define LEAST_PT 0.1

/* Names of random streams, beyond those of collisions and particles. */
#define RANDOM_V0S (1ull << 32)
#define RANDOM_DECAYS (1ull << 33)

enum { SG_COLLISION_PORTS(SG_X_PORT_NUMBER) };

sg_particle_t sg_launched(int32_t type, sg_shot_t shot)
{
    return (sg_particle_t){.type = type,
                           .p = {(float)(shot.pt * sg_cos(shot.phi)),
                                 (float)(shot.pt * sg_sin(shot.phi)),
                                 (float)(shot.pt * shot.cot_theta)},
                           .mass = sg_mass_of(type),
                           .charge = sg_charge_of(type)};
}

static int32_t draw_hadron(sg_random_t *random)
{
    const double kind = sg_uniform(random);
    const int32_t type = kind < PROTON_SHARE                ? SG_PROTON
                         : kind < PROTON_SHARE + KAON_SHARE ? SG_KAON
                                                            : SG_PION;
    return sg_uniform(random) < 0.5 ? type : -type;
}

static int32_t draw_v0(sg_random_t *random)
{
    const double kind = 6 * sg_uniform(random);
    return kind < 4 ? SG_K0S : kind < 5 ? SG_LAMBDA : -SG_LAMBDA;
}

sg_status_t sg_collide_softly(const void *data, sg_random_t *random,
                              sg_buffer_t *particles, SG_UNUSED uint32_t *has,
                              sg_error_t *error)
{
    const sg_collisions_t *s = data;
    sg_random_t of_v0s = sg_random_for(*random, RANDOM_V0S);
    const uint32_t n_charged = sg_poisson(random, s->pileup_particles);
    const uint32_t count = n_charged + sg_poisson(&of_v0s, s->pileup_v0s);
    for (uint32_t i = 0; i < count; i++) {
        sg_random_t own = sg_random_for(*random, i);
        const int32_t type = i < n_charged ? draw_hadron(&own) : draw_v0(&own);
        double gamma = sg_exponential(&own);
        gamma += sg_exponential(&own);
        const double pt = LEAST_PT + (s->pileup_mean_pt - LEAST_PT) * gamma / 2;
        const double eta = s->pileup_eta_max * sg_between(&own, -1, 1);
        const double phi = sg_between(&own, -SG_PI, SG_PI);
        sg_particle_t made = sg_launched(
            type, (sg_shot_t){pt, (sg_exp(eta) - sg_exp(-eta)) / 2, phi});
        made.id = SG_NTH_PARTICLE(i);
        SG_TRY(sg_buffer_add(particles, &made, sizeof made, error));
    }
    return SG_OK;
}

void sg_draw_vertex(const sg_collisions_t *s, const sg_batch_t *batch,
                    bool has_length, sg_random_t *random, float at[3])
{
    static const double usual_sigma[3] = {0.015, 0.015, 55};
    const sg_beam_t beam = sg_beam_of(batch, PORT_beam);
    const double *middle = s->vertex.count ? s->vertex.items : beam.position;
    const double *sigma = s->vertex_sigma.count          ? s->vertex_sigma.items
                          : batch->conditions[PORT_beam] ? beam.sigma
                                                         : usual_sigma;
    double off[3];
    for (int i = 0; i < 3; i++) {
        off[i] = i < 2 || has_length ? sigma[i] * sg_gauss(random) : 0;
    }
    for (int i = 0; i < 3; i++) {
        at[i] =
            (float)(middle[i] + off[i] + (i < 2 ? beam.tilt[i] * off[2] : 0));
    }
}

/* `*last` is the greatest number of a collision so far. */
static sg_status_t add_collision(const sg_collisions_t *s, sg_collider_t with,
                                 sg_random_t random, const sg_batch_t *batch,
                                 uint64_t *last, sg_buffer_t *particles,
                                 sg_error_t *error)
{
    const size_t first = SG_PARTICLE_COUNT(*particles);
    float at[3];
    uint32_t has = 0;
    sg_draw_vertex(s, batch, true, &random, at);
    SG_TRY(with.collide(with.data, &random, particles, &has, error));
    const uint64_t number = ++*last;
    if (number >> 12) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found more collisions than the 4095 that the upper 12 "
                       "bits of a particle's id can number");
    }
    for (size_t i = first; i < SG_PARTICLE_COUNT(*particles); i++) {
        sg_particle_t *const particle = &SG_PARTICLES_IN(*particles)[i];
        if (has & SG_HAS_IDS) {
            *last = particle->id >> 52 > *last ? particle->id >> 52 : *last;
        } else {
            particle->id |= number << 52;
            particle->parent |= particle->parent ? number << 52 : 0;
        }
        for (int k = 0; k < 3 && !(has & SG_HAS_PLACES); k++) {
            particle->at[k] += at[k];
        }
    }
    return SG_OK;
}

static sg_status_t deliver(const sg_buffer_t *particles, sg_batch_t *batch,
                           sg_error_t *error)
{
    const size_t count = SG_PARTICLE_COUNT(*particles);
    SG_TRY(batch->host->resize(batch, PORT_particles, "rows", count, error));
    const sg_generated_t out = sg_generated_view(batch->tables[PORT_particles]);
    if (!out.event) {
        return SG_OK;
    }
    out.event[0] = batch->events[0].event;
    for (size_t i = 0; i < count; i++) {
        const sg_particle_t *particle = &SG_PARTICLES_IN(*particles)[i];
        out.particle_id[i] = particle->id;
        out.particle_type[i] = particle->type;
        out.vx[i] = particle->at[0];
        out.vy[i] = particle->at[1];
        out.vz[i] = particle->at[2];
        out.vt[i] = particle->time;
        out.px[i] = particle->p[0];
        out.py[i] = particle->p[1];
        out.pz[i] = particle->p[2];
        out.m[i] = particle->mass;
        out.q[i] = particle->charge;
        out.parent_id[i] = particle->parent;
        out.flight[i] = particle->flight;
    }
    return SG_OK;
}

sg_status_t sg_make_event(const sg_collisions_t *settings, sg_collider_t first,
                          sg_collider_t pileup, sg_batch_t *batch,
                          sg_error_t *error)
{
    sg_random_t random =
        sg_random((uint64_t)settings->seed, batch->events[0].event);
    const uint32_t further = sg_poisson(&random, settings->pileup);
    sg_buffer_t particles = {0};
    uint64_t last = 0;
    sg_status_t status = SG_OK;
    for (uint32_t i = 0; i <= further && status == SG_OK; i++) {
        status = add_collision(settings, i ? pileup : first,
                               sg_random_for(random, i), batch, &last,
                               &particles, error);
    }
    if (status == SG_OK && settings->decays) {
        status =
            sg_decay(&particles, sg_random_for(random, RANDOM_DECAYS), error);
    }
    if (status == SG_OK) {
        status = deliver(&particles, batch, error);
    }
    free(particles.data);
    return status;
}

sg_status_t sg_sample_open(sg_sample_t *sample, uint64_t number,
                           sg_error_t *error)
{
    const sg_sampled_t event = {number, SG_PARTICLE_COUNT(sample->particles)};
    return sg_buffer_add(&sample->events, &event, sizeof event, error);
}

sg_status_t sg_sample_copy(const sg_sample_t *sample, size_t index,
                           sg_buffer_t *particles, sg_error_t *error)
{
    const size_t first = SG_SAMPLED(*sample)[index].first;
    const size_t end = index + 1 < SG_SAMPLE_SIZE(*sample)
                           ? SG_SAMPLED(*sample)[index + 1].first
                           : SG_PARTICLE_COUNT(sample->particles);
    return first == end
               ? SG_OK
               : sg_buffer_add(particles,
                               SG_PARTICLES_IN(sample->particles) + first,
                               (end - first) * sizeof(sg_particle_t), error);
}

void sg_sample_free(sg_sample_t *sample)
{
    free(sample->particles.data);
    free(sample->events.data);
}
