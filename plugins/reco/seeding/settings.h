/* The seeding's parameters, and the values that the kernels get from them. */
#ifndef SEEDING_SETTINGS_H
#define SEEDING_SETTINGS_H

#include "seeding.h"
#include <sagitta/physics/beam.h>

typedef struct {
    double z_min, z_max, r_max, phi_min, phi_max;
    sg_reals_t beam_pos;
    double phi_bin_deflection_coverage;
    sg_ints_t neighbor_scope;

    sg_reals_t b_field_in_z;
    double field; /* T; no parameter, but chosen by settle_field */
    double min_pt, cot_theta_max, impact_max;
    sg_reals_t collision_region_min, collision_region_max;
    double delta_r_min, delta_r_max, delta_z_max;
    double sigma_scattering, max_pt_scattering, rad_length_per_seed;

    double impact_weight_factor, delta_inv_helix_diameter, filter_delta_r_min;
    double compat_seed_weight;
    int64_t compat_seed_limit, max_seeds_per_middle;
    double good_sp_b_min_radius, good_sp_b_weight_increase;
    double good_sp_t_max_radius, good_sp_t_weight_increase;
    double good_sp_b_min_weight, seed_min_weight, sp_b_min_radius;

    /* Chosen by settle_beam. */
    sg_beam_t beam;
    double region_min, region_max;
} settings_t;

sg_status_t check_settings(const void *settings, sg_error_t *error);

/* Takes from the beam what the parameters leave open. */
sg_status_t settle_beam(settings_t *s, sg_beam_t beam, sg_error_t *error);

/* Chooses the field, and checks what depends on it. `conditions` is NULL in a
 * workflow without a field. */
sg_status_t settle_field(settings_t *s, const sg_conditions_t *conditions,
                         sg_error_t *error);

/* These take settings whose beam and field are settled. The grid is as fine as
 * pays for events of `points` points. */
grid_t derive_grid(const settings_t *s, uint32_t points);
cuts_t derive_cuts(const settings_t *s);
filter_t derive_filter(const settings_t *s);

#endif
