/* The `hepmc_events` source: a generator's collisions, with pile-up. */
#include "listing.h"

#include <sagitta/given.h>

typedef struct {
    sg_collisions_t collisions;
    const char *path, *pileup_path;
} settings_t;

static const sg_param_t params[] = {
    SG_PATH(settings_t, path, SG_REQUIRED,
            "a text file of HepMC2 or HepMC3, plain or gzip"),
    SG_PATH(settings_t, pileup_path, SG_UNSET,
            "another, from which pile-up is drawn in place of simple hadrons"),
    SG_COLLISION_PARAMS,
};

SG_PORT_TABLE(ports, SG_COLLISION_PORTS)

typedef struct {
    const settings_t *settings;
    listing_t events, pileup;
} source_t;

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    static const char *const names[N_COUNTS] = {
        "hepmc_events", "hepmc_particles",     "hepmc_vertices",
        "hepmc_final",  "hepmc_final_charged", "hepmc_k0s",
        "hepmc_lambda"};
    const settings_t *s = setup->settings;
    source_t *const source = *self = calloc(1, sizeof *source);
    SG_GOT(source);
    source->settings = s;
    if (s->pileup_path && *s->pileup_path) {
        SG_TRY(sg_overrules(
            setup->host, "pileup_path",
            "pileup_particles|pileup_v0s|pileup_mean_pt|pileup_eta_max",
            "the file gives the pile-up's particles", error));
        if (s->collisions.pileup == 0) {
            SG_TRY(sg_overrules(setup->host, "pileup", "pileup_path",
                                "there is no pile-up to draw", error));
        }
        SG_TRY(read_listing(s->pileup_path, &source->pileup, error));
    }
    SG_TRY(read_listing(s->path, &source->events, error));
    for (int i = 0; i < N_COUNTS; i++) {
        setup->host->report_number(setup->host, names[i],
                                   (double)source->events.counts[i]);
    }
    return SG_OK;
}

static void destroy(void *self)
{
    source_t *const source = self;
    sg_sample_free(&source->events.sample);
    sg_sample_free(&source->pileup.sample);
    free(source);
}

static uint64_t count(const void *self)
{
    return SG_SAMPLE_SIZE(((const source_t *)self)->events.sample);
}

static sg_event_id_t identify(const void *self, uint64_t index)
{
    const source_t *source = self;
    return (sg_event_id_t){.event =
                               SG_SAMPLED(source->events.sample)[index].number};
}

typedef struct {
    const sg_sample_t *sample;
    size_t index;
} choice_t;

static sg_status_t copy_chosen(const void *data, SG_UNUSED sg_random_t *random,
                               sg_buffer_t *particles, SG_UNUSED uint32_t *has,
                               sg_error_t *error)
{
    const choice_t *choice = data;
    return sg_sample_copy(choice->sample, choice->index, particles, error);
}

static void turn(float vector[2], double sine, double cosine)
{
    const double x = (double)vector[0], y = (double)vector[1];
    vector[0] = (float)(cosine * x - sine * y);
    vector[1] = (float)(sine * x + cosine * y);
}

/* Turned about z, so that a small sample does not put one track on another. */
static sg_status_t copy_any(const void *data, sg_random_t *random,
                            sg_buffer_t *particles, SG_UNUSED uint32_t *has,
                            sg_error_t *error)
{
    const sg_sample_t *sample = data;
    const size_t first = SG_PARTICLE_COUNT(*particles);
    const size_t size = SG_SAMPLE_SIZE(*sample);
    const size_t index = (size_t)(sg_uniform(random) * (double)size) % size;
    double sine, cosine;
    sg_sincos(sg_between(random, -SG_PI, SG_PI), &sine, &cosine);
    SG_TRY(sg_sample_copy(sample, index, particles, error));
    for (size_t i = first; i < SG_PARTICLE_COUNT(*particles); i++) {
        turn(SG_PARTICLES_IN(*particles)[i].at, sine, cosine);
        turn(SG_PARTICLES_IN(*particles)[i].p, sine, cosine);
    }
    return SG_OK;
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    const source_t *source = self;
    const sg_collisions_t *settings = &source->settings->collisions;
    const choice_t choice = {&source->events.sample, index};
    const sg_collider_t pileup =
        SG_SAMPLE_SIZE(source->pileup.sample)
            ? (sg_collider_t){copy_any, &source->pileup.sample}
            : (sg_collider_t){sg_collide_softly, settings};
    return sg_make_event(settings, (sg_collider_t){copy_chosen, &choice},
                         pileup, batch, error);
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "hepmc_events",
          .help = "Reads a generator's events to simulate, and adds pile-up.",
          SG_VTABLE(.create = create, .destroy = destroy, .count = count,
                    .identify = identify, .read = read_event),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
