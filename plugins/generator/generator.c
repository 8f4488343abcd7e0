/* The `generator` source: a particle gun, with pile-up collisions around it. */
#include <sagitta/physics/random.h>
#include <sagitta/physics/truth.h>
#include <sagitta/plugin.h>

enum { MOMENTUM_PT, MOMENTUM_P };
enum { CHARGE_BOTH, CHARGE_POSITIVE, CHARGE_NEGATIVE };
enum { ELECTRON, MUON, PION, KAON, PROTON };

/* Each with positive charge. */
static const struct {
    int32_t code;
    float mass;
} species[] = {{-11, 0.00051099895f},
               {-13, 0.1056583755f},
               {211, 0.13957039f},
               {321, 0.493677f},
               {2212, 0.93827209f}};

/* Pile-up roughly as in proton collisions at 14 TeV. */
#define KAON_SHARE 0.10
#define PROTON_SHARE 0.05
#define LEAST_PT 0.1

typedef struct {
    int64_t count, seed, particles;
    uint32_t particle, charge, momentum;
    double p_min, p_max, eta_min, eta_max, phi_min, phi_max;
    sg_reals_t vertex, vertex_sigma;
    double pileup, pileup_particles, pileup_mean_pt, pileup_eta_max;
} settings_t;

#define S settings_t
static const sg_param_t params[] = {
    SG_INT(S, count, "10", 0, 1e15, "events, numbered from 0"),
    SG_INT(S, seed, "1", 0, 1e18, "an event depends on this and its number"),
    SG_INT(S, particles, "100", 0, 1e7,
           "from the gun in each event, all at one vertex"),
    SG_CHOICE(S, particle, "muon", "electron|muon|pion|kaon|proton",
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
    SG_REALS(S, vertex, 3, "[0, 0, 0]", "mm", -1e6, 1e6,
             "the middle of the beam spot"),
    SG_REALS(S, vertex_sigma, 3, "[0.015, 0.015, 55]", "mm", 0, 1e6,
             "its Gaussian widths"),
    SG_REAL(S, pileup, "0", "", 0, 3000,
            "the mean number of further collisions in an event"),
    SG_REAL(S, pileup_particles, "50", "", 0, 1000,
            "the mean number of charged hadrons from each"),
    SG_REAL(S, pileup_mean_pt, "0.6", "GeV", 0.11, 1e3,
            "their mean pT; none has less than 0.1 GeV"),
    SG_REAL(S, pileup_eta_max, "4", "", 0, 10, "their greatest |eta|"),
};

static const sg_port_t ports[] = {
    SG_PORT(SG_OUTPUT, "particles", sg_particles_schema,
            "the gun's, then those of each collision"),
};

static sg_status_t check_range(const char *name, double low, double high,
                               sg_error_t *error)
{
    return low <= high
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_WORKFLOW,
                         "%s_max: found %g, expected at least %s_min, %g", name,
                         high, name, low);
}

static sg_status_t check(const void *settings, sg_error_t *error)
{
    const settings_t *s = settings;
    SG_TRY(check_range("p", s->p_min, s->p_max, error));
    SG_TRY(check_range("eta", s->eta_min, s->eta_max, error));
    return check_range("phi", s->phi_min, s->phi_max, error);
}

typedef struct {
    uint32_t species;
    bool positive;
    double pt, sinh_eta, phi;
} particle_t;

static double sinh_of(double x)
{
    return (sg_exp(x) - sg_exp(-x)) / 2;
}

static particle_t fire_gun(const settings_t *s, sg_random_t *random)
{
    particle_t made = {.species = s->particle};
    const bool heads = sg_uniform(random) < 0.5;
    made.positive =
        s->charge == CHARGE_BOTH ? heads : s->charge == CHARGE_POSITIVE;
    made.pt =
        s->p_min * sg_exp(sg_uniform(random) * sg_log(s->p_max / s->p_min));
    made.sinh_eta = sinh_of(sg_between(random, s->eta_min, s->eta_max));
    made.phi = sg_between(random, s->phi_min, s->phi_max);
    if (s->momentum == MOMENTUM_P) {
        made.pt /= sg_sqrt(1 + made.sinh_eta * made.sinh_eta);
    }
    return made;
}

static particle_t make_hadron(const settings_t *s, sg_random_t *random)
{
    const double kind = sg_uniform(random);
    particle_t made = {.species = kind < PROTON_SHARE                ? PROTON
                                  : kind < PROTON_SHARE + KAON_SHARE ? KAON
                                                                     : PION};
    made.positive = sg_uniform(random) < 0.5;
    double gamma = sg_exponential(random);
    gamma += sg_exponential(random);
    made.pt = LEAST_PT + (s->pileup_mean_pt - LEAST_PT) * gamma / 2;
    made.sinh_eta = sinh_of(s->pileup_eta_max * sg_between(random, -1, 1));
    made.phi = sg_between(random, -SG_PI, SG_PI);
    return made;
}

static void put_particle(const sg_particles_t *out, uint32_t row,
                         particle_t particle)
{
    const int32_t sign = particle.positive ? 1 : -1;
    out->particle_type[row] = sign * species[particle.species].code;
    out->m[row] = species[particle.species].mass;
    out->q[row] = (float)sign;
    out->px[row] = (float)(particle.pt * sg_cos(particle.phi));
    out->py[row] = (float)(particle.pt * sg_sin(particle.phi));
    out->pz[row] = (float)(particle.pt * particle.sinh_eta);
}

/* Vertex 0 is the gun's. Ids are laid out as ACTS's barcodes are. */
static sg_status_t add_vertex(const settings_t *s, uint64_t vertex,
                              sg_random_t random, sg_batch_t *batch,
                              uint32_t *n_rows, sg_error_t *error)
{
    float at[3];
    for (int i = 0; i < 3; i++) {
        at[i] = (float)(s->vertex.items[i] +
                        s->vertex_sigma.items[i] * sg_gauss(&random));
    }
    const uint32_t count = vertex ? sg_poisson(&random, s->pileup_particles)
                                  : (uint32_t)s->particles;
    const uint32_t first = *n_rows;
    *n_rows += count;
    SG_TRY(batch->host->resize(batch, 0, "rows", *n_rows, error));
    const sg_particles_t out = sg_particles_view(batch->tables[0]);
    if (!out.event) {
        return SG_OK;
    }
    out.event[0] = batch->events[0].event;
    for (uint32_t i = 0; i < count; i++) {
        sg_random_t own = sg_random_for(random, i);
        put_particle(&out, first + i,
                     vertex ? make_hadron(s, &own) : fire_gun(s, &own));
        out.particle_id[first + i] = (vertex + 1) << 52 | (i + 1ull) << 24;
        out.vx[first + i] = at[0];
        out.vy[first + i] = at[1];
        out.vz[first + i] = at[2];
    }
    return SG_OK;
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    const settings_t *s = self;
    sg_random_t random = sg_random((uint64_t)s->seed, index);
    const uint32_t collisions = sg_poisson(&random, s->pileup);
    uint32_t n_rows = 0;
    for (uint32_t vertex = 0; vertex <= collisions; vertex++) {
        SG_TRY(add_vertex(s, vertex, sg_random_for(random, vertex), batch,
                          &n_rows, error));
    }
    return SG_OK;
}

static uint64_t count(const void *self)
{
    return (uint64_t)((const settings_t *)self)->count;
}

static sg_event_id_t identify(SG_UNUSED const void *self, uint64_t index)
{
    return (sg_event_id_t){.event = index};
}

static const sg_vtable_t vtable = {.size = sizeof vtable,
                                   .check = check,
                                   .count = count,
                                   .identify = identify,
                                   .read = read_event};

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "generator",
          .help = "Makes particles to simulate: a gun, and pile-up.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params));
