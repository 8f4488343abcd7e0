/* The track_params plugin: a first estimate of each seed's track. */
#include "track_params.h"
#include "reco/central_field.h"
#include <sagitta/math.h>
#include <sagitta/physics/units.h>
#include <sagitta/plugin.h>

typedef struct {
    sg_reals_t b_field, initial_inflation;
    double initial_sigma_local0, initial_sigma_local1;
    double initial_sigma_phi, initial_sigma_theta;
    double initial_sigma_qop, initial_sigma_time;
    double initial_sigma_qopt, initial_sigma_pt_rel;
} settings_t;

#define SIGMA(name, fallback, unit, help)                                      \
    SG_REAL(settings_t, initial_sigma_##name, fallback, unit, 0, 1e6, help)
#define ONE_DEGREE "0.017453292519943295"

static const sg_param_t params[] = {
    SG_REALS(settings_t, b_field, 3, SG_UNSET, "T", -1e3, 1e3,
             "a uniform field " CENTRAL_FIELD_HELP),
    SIGMA(local0, "1", "mm", "uncertainty of local0"),
    SIGMA(local1, "1", "mm", "uncertainty of local1"),
    SIGMA(phi, ONE_DEGREE, "rad", "uncertainty of phi"),
    SIGMA(theta, ONE_DEGREE, "rad", "uncertainty of theta"),
    SIGMA(qop, "0", "1/GeV", "constant part of the uncertainty of q/p"),
    SIGMA(time, "1", "ns", "uncertainty of the time"),
    SIGMA(qopt, "0.1", "1/GeV", "uncertainty of q/pT, added to that of q/p"),
    SIGMA(pt_rel, "0.1", "", "relative uncertainty of pT, added likewise"),
    SG_REALS(settings_t, initial_inflation, N_PARAMETERS,
             "[1, 1, 1, 1, 1, 100]", "", 0, 1e12,
             "factors on the variances of local0, local1, phi, theta, q/p and "
             "time"),
};

SG_PORT_TABLE(ports, PORTS)

static const char *const faults[] = {
    [FAULT_INDEX] = "a seed refers to a spacepoint that its event lacks",
};

static void set_field(estimate_args_t *args, sg_reals_t given,
                      const sg_conditions_t *conditions)
{
    double b[3];
    for (uint32_t i = 0; i < 3; i++) {
        b[i] = given.count ? given.items[i] : central_field(conditions, i);
    }
    const double strength = sg_sqrt(b[0] * b[0] + b[1] * b[1] + b[2] * b[2]);
    args->field = (float)(strength * SG_TESLA);
    if (args->field > 0) {
        args->along =
            (sg_vec_t){(float)(b[0] / strength), (float)(b[1] / strength),
                       (float)(b[2] / strength)};
    }
}

static float inflated(double sigma, double inflation)
{
    return (float)(sigma * sigma * inflation);
}

static void set_variances(estimate_args_t *args, const settings_t *s)
{
    const double *inflation = s->initial_inflation.items;
    const double sigmas[N_PARAMETERS] = {
        s->initial_sigma_local0, s->initial_sigma_local1,
        s->initial_sigma_phi,    s->initial_sigma_theta,
        s->initial_sigma_qop,    s->initial_sigma_time * SG_NANOSECOND};
    for (uint32_t i = 0; i < N_PARAMETERS; i++) {
        args->variance[i] = inflated(sigmas[i], inflation[i]);
    }
    args->var_qopt = inflated(s->initial_sigma_qopt, inflation[QOP]);
    args->var_pt_rel = inflated(s->initial_sigma_pt_rel, inflation[QOP]);
    args->qop_inflation = (float)inflation[QOP];
}

static sg_status_t run(const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    const settings_t *settings = self;
    estimate_args_t args = {SG_BIND(PORTS)};
    const uint32_t n = SG_CAPACITY(args.seeds.rows);
    SG_RESERVE(batch, args, params, rows, n);
    set_field(&args, settings->b_field, batch->conditions[PORT_field]);
    set_variances(&args, settings);
    SG_LAUNCH(batch, estimate_params, &args, sg_max_u32(n, batch->n_events + 1),
              NULL);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "track_params",
          .help = "estimates track parameters and their covariance from seeds",
          SG_VTABLE(.run = run), SG_PORTS(ports), SG_PARAMS(settings_t, params),
          SG_FAULTS(faults));
