/* The `generator` source: a particle gun or a file of particles, with pile-up
 * collisions around it. */
#include "particle_file.h"

#include <sagitta/given.h>
#include <sagitta/text/event_files.h>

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
} settings_t;

#define S settings_t
static const sg_param_t params[] = {
    SG_PATH(S, path, SG_UNSET,
            "in place of the gun: a CSV file of particles, or a folder of "
            "eventNNNNNNNNN-particles.csv or -particles_initial.csv"),
    SG_INT(S, count, "10", 0, 1e15, "events, numbered from 0"),
    SG_INT(S, particles, "100", 0, 1e7,
           "from the gun in each event, all at one vertex"),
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
    SG_COLLISION_PARAMS,
};

SG_PORT_TABLE(ports, SG_COLLISION_PORTS)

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
    return sg_check_gun(gun_of(settings), true, error);
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    source_t *const source = *self = calloc(1, sizeof *source);
    SG_GOT(source);
    source->settings = setup->settings;
    const char *path = source->settings->path;
    if (!path || !*path) {
        return SG_OK;
    }
    SG_TRY(sg_overrules(setup->host, "path",
                        "count|particles|particle|charge|momentum|p_min|p_max|"
                        "eta_min|eta_max|phi_min|phi_max",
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

static sg_status_t fire_gun(const void *data, sg_random_t *random,
                            sg_buffer_t *particles, SG_UNUSED uint32_t *has,
                            sg_error_t *error)
{
    const settings_t *s = data;
    for (uint32_t i = 0; i < s->particles; i++) {
        sg_random_t own = sg_random_for(*random, i);
        sg_particle_t made = fire_one(s, &own);
        made.id = SG_NTH_PARTICLE(i);
        SG_TRY(sg_buffer_add(particles, &made, sizeof made, error));
    }
    return SG_OK;
}

typedef struct {
    const source_t *source;
    uint64_t index;
} choice_t;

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
    const choice_t choice = {source, index};
    return sg_make_event(
        &s->collisions,
        source->files.count ? (sg_collider_t){copy_chosen, &choice}
                            : (sg_collider_t){fire_gun, s},
        (sg_collider_t){sg_collide_softly, &s->collisions}, batch, error);
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "generator",
          .help =
              "Makes particles to simulate: from a gun or a file, and pile-up.",
          SG_VTABLE(.check = check, .create = create, .destroy = destroy,
                    .count = count, .identify = identify, .read = read_event),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
