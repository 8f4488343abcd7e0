/* The `generator` source: a particle gun or a file of particles, with pile-up
 * collisions around it. */
#include "particle_file.h"

#include <sagitta/given.h>
#include <sagitta/physics/planes.h>
#include <sagitta/text/event_files.h>

#define UPSTREAM 0.1 /* mm from a test beam's start to the first plane */

enum { MOMENTUM_PT, MOMENTUM_P };
enum { CHARGE_BOTH, CHARGE_POSITIVE, CHARGE_NEGATIVE };

/* What `particle` chooses from, each with positive charge or baryon number. */
static const int32_t species[] = {-SG_ELECTRON, -SG_MUON, SG_PION,  SG_KAON,
                                  SG_PROTON,    SG_K0S,   SG_LAMBDA};

typedef struct {
    sg_collisions_t collisions;
    const char *path;
    int64_t count, particles;
    uint32_t particle, charge, momentum;
    double p_min, p_max, eta_min, eta_max, phi_min, phi_max;
    sg_reals_t divergence;
} settings_t;

#define S settings_t
static const sg_param_t params[] = {
    SG_PATH(S, path, SG_UNSET,
            "in place of the gun: a CSV file of particles, or a folder of "
            "eventNNNNNNNNN-particles.csv or -particles_initial.csv"),
    SG_INT(S, count, "10", 0, 1e15, "events, numbered from 0"),
    SG_INT(S, particles, "100", 0, 1e7,
           "from the gun in each event, all at one vertex unless they are a "
           "test beam"),
    SG_CHOICE(S, particle, "muon", "electron|muon|pion|kaon|proton|k0s|lambda",
              "what the gun fires"),
    SG_CHOICE(S, charge, "both", "both|positive|negative", "their charge"),
    SG_CHOICE(S, momentum, "pt", "pt|p", "what p_min and p_max limit"),
    SG_REAL(S, p_min, "1", "GeV", 1e-6, 1e6,
            "the logarithm of the momentum is uniform from here"),
    SG_REAL(S, p_max, "10", "GeV", 1e-6, 1e6, "up to here"),
    SG_REAL(S, eta_min, "-2.5", "", -20, 20, "pseudorapidity is uniform"),
    SG_REAL(S, eta_max, "2.5", "", -20, 20, "up to here"),
    SG_REAL(S, phi_min, "-3.141592653589793", "rad", -7, 7,
            "azimuth is uniform"),
    SG_REAL(S, phi_max, "3.141592653589793", "rad", -7, 7, "up to here"),
    SG_REALS(
        S, divergence, 0, SG_UNSET, "rad", 0, 0.3,
        "makes the gun a test beam along z, with this Gaussian width of dx/dz "
        "and dy/dz, or one for each. Its spot and momentum are the beam's"),
    SG_COLLISION_PARAMS,
};

#define PORTS(X)                                                               \
    SG_COLLISION_PORTS(X)                                                      \
    X(CONDITIONS, planes, SG_PLANES_PORT(SG_INPUT | SG_OPTIONAL))
SG_PORT_TABLE(ports, PORTS)

typedef struct {
    const settings_t *settings;
    sg_event_files_t files; /* of a folder */
    particle_file_t file;   /* or else the one file, if any */
} source_t;

static sg_gun_t gun_of(const settings_t *s)
{
    return (sg_gun_t){SG_GUN_RANGES(s), .spectrum = SG_EVEN_LOG_P,
                      .is_transverse = s->momentum == MOMENTUM_PT};
}

static sg_status_t check(const void *settings, sg_error_t *error)
{
    const settings_t *s = settings;
    if (s->divergence.count > 2) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "divergence: expected one width, or two for x and y");
    }
    return sg_check_gun(gun_of(s), true, error);
}

static sg_status_t refuse_idle_in_beam(const sg_host_t *host, sg_error_t *error)
{
    SG_TRY(sg_overrules(host, "divergence",
                        "momentum|eta_min|eta_max|phi_min|phi_max",
                        "a test beam runs along z", error));
    return sg_given(host, "beam.momentum")
               ? sg_overrules(host, "beam.momentum", "p_min|p_max",
                              "the beam states its momentum", error)
               : SG_OK;
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    source_t *const source = *self = calloc(1, sizeof *source);
    SG_GOT(source);
    source->settings = setup->settings;
    const char *path = source->settings->path;
    if (!path || !*path) {
        return source->settings->divergence.count
                   ? refuse_idle_in_beam(setup->host, error)
                   : SG_OK;
    }
    SG_TRY(sg_overrules(setup->host, "path",
                        "count|particles|particle|charge|momentum|p_min|p_max|"
                        "eta_min|eta_max|phi_min|phi_max|divergence",
                        "the file takes the gun's place", error));
    if (sg_find_event_files(path, "particles_initial", &source->files, error)) {
        sg_free_event_files(&source->files);
        source->files = (sg_event_files_t){0};
        SG_TRY(sg_find_event_files(path, "particles", &source->files, error));
    }
    if (source->files.count > 1) {
        return SG_OK;
    }
    const sg_event_file_t only = source->files.items[0];
    return read_particle_file(only.path, only.event, &source->file, error);
}

static void destroy(void *self)
{
    source_t *const source = self;
    sg_free_event_files(&source->files);
    sg_sample_free(&source->file.sample);
    free(source);
}

static uint64_t count(const void *self)
{
    const source_t *source = self;
    return source->files.count == 0   ? (uint64_t)source->settings->count
           : source->files.count == 1 ? SG_SAMPLE_SIZE(source->file.sample)
                                      : source->files.count;
}

static sg_event_id_t identify(const void *self, uint64_t index)
{
    const source_t *source = self;
    const sg_event_file_t *files = source->files.items;
    return source->files.count == 0 ? (sg_event_id_t){0, index}
           : source->files.count == 1
               ? (sg_event_id_t){files->run,
                                 SG_SAMPLED(source->file.sample)[index].number}
               : (sg_event_id_t){files[index].run, files[index].event};
}

/* Before the first plane, however that is turned. */
static double start_of(const sg_planes_t *planes)
{
    float z = (float)SG_ANY;
    for (uint32_t i = 0; i < planes->n_planes; i++) {
        const sg_plane_t *p = sg_plane_list(planes) + i;
        const float u = p->frame.u[2], v = p->frame.v[2];
        z = sg_minf(z, p->frame.centre[2] +
                           sg_minf(u * p->low[0], u * p->high[0]) +
                           sg_minf(v * p->low[1], v * p->high[1]));
    }
    return (double)z - UPSTREAM;
}

/* Gives a particle a place and a direction of its own in a test beam. */
static void join_beam(const settings_t *s, const sg_batch_t *batch,
                      sg_random_t *random, sg_particle_t *particle)
{
    const sg_beam_t beam = sg_beam_of(batch, PORT_beam);
    const sg_conditions_t *stack = batch->conditions[PORT_planes];
    const sg_planes_t *planes = stack ? stack->host : NULL;
    const sg_gun_t gun = gun_of(s);
    sg_draw_vertex(&s->collisions, batch, false, random, particle->at);
    if (planes && planes->n_planes && !s->collisions.vertex.count) {
        particle->at[2] = (float)start_of(planes);
    }
    double slopes[3] = {0, 0, 1}, length = 1;
    for (uint64_t i = 0; i < 2; i++) {
        slopes[i] =
            beam.tilt[i] +
            s->divergence.items[i % s->divergence.count] * sg_gauss(random);
        length += slopes[i] * slopes[i];
    }
    const double p =
        beam.momentum > 0 ? beam.momentum : sg_draw_p(&gun, random);
    for (int i = 0; i < 3; i++) {
        particle->p[i] = (float)(p * slopes[i] / sg_sqrt(length));
    }
}

static sg_particle_t fire_one(const settings_t *s, sg_random_t *random)
{
    const bool heads = sg_uniform(random) < 0.5;
    const bool positive =
        s->charge == CHARGE_BOTH ? heads : s->charge == CHARGE_POSITIVE;
    const int32_t code = species[s->particle];
    const int32_t type = positive || code == SG_K0S ? code : -code;
    const sg_gun_t gun = gun_of(s);
    return sg_launched(type, sg_fire(&gun, random));
}

typedef struct {
    const source_t *source;
    uint64_t index;
    const sg_batch_t *batch;
} choice_t;

static sg_status_t fire_gun(const void *data, sg_random_t *random,
                            sg_buffer_t *particles, uint32_t *has,
                            sg_error_t *error)
{
    const choice_t *choice = data;
    const settings_t *s = choice->source->settings;
    for (uint32_t i = 0; i < s->particles; i++) {
        sg_random_t own = sg_random_for(*random, i);
        sg_particle_t made = fire_one(s, &own);
        if (s->divergence.count) {
            join_beam(s, choice->batch, &own, &made);
            *has = SG_HAS_PLACES;
        }
        made.id = SG_NTH_PARTICLE(i);
        SG_TRY(sg_buffer_add(particles, &made, sizeof made, error));
    }
    return SG_OK;
}

static sg_status_t copy_chosen(const void *data, SG_UNUSED sg_random_t *random,
                               sg_buffer_t *particles, uint32_t *has,
                               sg_error_t *error)
{
    const choice_t *choice = data;
    const source_t *source = choice->source;
    if (source->files.count == 1) {
        *has = source->file.has;
        return sg_sample_copy(&source->file.sample, choice->index, particles,
                              error);
    }
    const char *path = source->files.items[choice->index].path;
    particle_file_t file = {0};
    sg_status_t status = read_particle_file(path, 0, &file, error);
    if (status == SG_OK && SG_SAMPLE_SIZE(file.sample) > 1) {
        status = SG_FAIL(error, SG_ERROR_INPUT,
                         "%s: found %zu events, expected one in a file of a "
                         "folder",
                         path, SG_SAMPLE_SIZE(file.sample));
    }
    if (status == SG_OK) {
        *has = file.has;
        status = sg_sample_copy(&file.sample, 0, particles, error);
    }
    sg_sample_free(&file.sample);
    return status;
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    const source_t *source = self;
    const settings_t *s = source->settings;
    const choice_t choice = {source, index, batch};
    return sg_make_event(
        &s->collisions,
        (sg_collider_t){source->files.count ? copy_chosen : fire_gun, &choice},
        (sg_collider_t){sg_collide_softly, &s->collisions}, batch, error);
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "generator",
          .help =
              "Makes particles to simulate: from a gun or a file, and pile-up.",
          SG_VTABLE(.check = check, .create = create, .destroy = destroy,
                    .count = count, .identify = identify, .read = read_event),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
