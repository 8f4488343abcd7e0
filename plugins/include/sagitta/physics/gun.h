/* The particle gun: momenta drawn at random within ranges. */
#ifndef SAGITTA_PHYSICS_GUN_H
#define SAGITTA_PHYSICS_GUN_H

#include <sagitta/base.h>
#include <sagitta/physics/random.h>

/* What is spread evenly: the momentum, its logarithm or its inverse. */
enum { SG_EVEN_P, SG_EVEN_LOG_P, SG_EVEN_INVERSE_P };

typedef struct {
    double p_min, p_max, eta_min, eta_max, phi_min, phi_max;
    uint32_t spectrum;  /* SG_EVEN_ */
    bool is_transverse; /* p_min and p_max limit pT */
    bool even_in_theta; /* and not in eta */
} sg_gun_t;

/* For an initialiser: the six limits, from settings of the same names. */
#define SG_GUN_RANGES(s)                                                       \
    .p_min = (s)->p_min, .p_max = (s)->p_max, .eta_min = (s)->eta_min,         \
    .eta_max = (s)->eta_max, .phi_min = (s)->phi_min, .phi_max = (s)->phi_max

typedef struct {
    double pt, cot_theta, phi;
} sg_shot_t;

/* A range that descends is blamed on its upper or on its lower limit. */
SG_HOST_INLINE sg_status_t sg_check_gun(sg_gun_t gun, bool upper,
                                        sg_error_t *error)
{
    const char *const names[][2] = {
        {"p_min", "p_max"}, {"eta_min", "eta_max"}, {"phi_min", "phi_max"}};
    const double limits[][2] = {{gun.p_min, gun.p_max},
                                {gun.eta_min, gun.eta_max},
                                {gun.phi_min, gun.phi_max}};
    for (int i = 0; i < 3; i++) {
        if (limits[i][0] > limits[i][1]) {
            return SG_FAIL(
                error, SG_ERROR_WORKFLOW, "%s: found %g, expected at %s %s, %g",
                names[i][upper], limits[i][upper], upper ? "least" : "most",
                names[i][!upper], limits[i][!upper]);
        }
    }
    return SG_OK;
}

SG_INLINE double sg_theta_of_eta(double eta)
{
    return 2 * sg_atan2(sg_exp(-eta), 1);
}

/* A value between p_min and p_max. */
SG_INLINE double sg_draw_p(const sg_gun_t *gun, sg_random_t *random)
{
    switch (gun->spectrum) {
    case SG_EVEN_LOG_P:
        return gun->p_min *
               sg_exp(sg_uniform(random) * sg_log(gun->p_max / gun->p_min));
    case SG_EVEN_INVERSE_P:
        return 1 / sg_between(random, 1 / gun->p_max, 1 / gun->p_min);
    default:
        return sg_between(random, gun->p_min, gun->p_max);
    }
}

SG_INLINE sg_shot_t sg_fire(const sg_gun_t *gun, sg_random_t *random)
{
    sg_shot_t shot = {sg_draw_p(gun, random), 0, 0};
    if (gun->even_in_theta) {
        const double theta = sg_between(random, sg_theta_of_eta(gun->eta_max),
                                        sg_theta_of_eta(gun->eta_min));
        shot.cot_theta = sg_cos(theta) / sg_sin(theta);
    } else {
        const double eta = sg_between(random, gun->eta_min, gun->eta_max);
        shot.cot_theta = (sg_exp(eta) - sg_exp(-eta)) / 2;
    }
    shot.phi = sg_between(random, gun->phi_min, gun->phi_max);
    if (!gun->is_transverse) {
        shot.pt /= sg_sqrt(1 + shot.cot_theta * shot.cot_theta);
    }
    return shot;
}

#endif
