#include "settings.h"
#include "reco/central_field.h"
#include <sagitta/math.h>
#include <sagitta/physics/units.h>

#define MAX_BINS 1000000.0
/* Stands for the diameter of a track in no field; its square fits a float. */
#define STRAIGHT 1e12

static double clamp(double value, double low, double high)
{
    return value < low ? low : value > high ? high : value;
}

static double helix_diameter(const settings_t *s)
{
    const double field = sg_abs(s->field) * SG_TESLA;
    return 2 * s->min_pt < STRAIGHT * field ? 2 * s->min_pt / field : STRAIGHT;
}

/* The azimuth that a track may sweep between two points of a doublet. */
static double phi_bin_width(const settings_t *s)
{
    const double diameter = helix_diameter(s);
    const double inner = s->r_max - s->delta_r_max;
    double sweep = sg_asin(s->r_max / diameter);
    if (inner > 0) {
        sweep += sg_asin(clamp(s->impact_max / inner, 0, 1)) -
                 sg_asin(clamp(s->impact_max / s->r_max, 0, 1)) -
                 sg_asin(inner / diameter);
    }
    return sweep / s->phi_bin_deflection_coverage;
}

static double phi_bins(const settings_t *s)
{
    return s->field == 0 ? 100 : sg_floor(2 * SG_PI / phi_bin_width(s)) + 1;
}

static sg_status_t check_order(const char *low_name, double low,
                               const char *high_name, double high,
                               sg_error_t *error)
{
    return low < high ? SG_OK
                      : SG_FAIL(error, SG_ERROR_WORKFLOW,
                                "%s is %g, expected less than %s, which is %g",
                                low_name, low, high_name, high);
}

#define CHECK_ORDER(s, low, high, error)                                       \
    SG_TRY(check_order(#low, (s)->low, #high, (s)->high, error))

sg_status_t settle_beam(settings_t *s, sg_beam_t beam, sg_error_t *error)
{
    for (uint64_t i = 0; i < s->beam_pos.count; i++) {
        beam.position[i] = s->beam_pos.items[i];
        beam.tilt[i] = 0;
    }
    s->beam = beam;
    const double reach = clamp(4 * beam.sigma[2], 250, SG_ANY);
    const sg_reals_t low = s->collision_region_min,
                     high = s->collision_region_max;
    s->region_min = low.count ? low.items[0] : beam.position[2] - reach;
    s->region_max = high.count ? high.items[0] : beam.position[2] + reach;
    return check_order("collision_region_min", s->region_min,
                       "collision_region_max", s->region_max, error);
}

sg_status_t settle_field(settings_t *s, const sg_conditions_t *conditions,
                         sg_error_t *error)
{
    const bool is_set = s->b_field_in_z.count > 0;
    s->field = is_set ? s->b_field_in_z.items[0] : central_field(conditions, 2);
    if (!is_set && s->field == 0) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "the field at the origin is 0 T along z, in which only "
                       "exactly straight triplets pass; set b_field_in_z to a "
                       "nominal value");
    }
    if (helix_diameter(s) < s->r_max) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "min_pt is %g GeV, expected at least %g GeV, with which "
                       "a track reaches r_max = %g mm in a field of %g T",
                       s->min_pt, s->min_pt * s->r_max / helix_diameter(s),
                       s->r_max, s->field);
    }
    if (!(phi_bins(s) >= 1 && phi_bins(s) <= MAX_BINS)) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "phi_bin_deflection_coverage, min_pt and impact_max "
                       "give %g bins in phi, expected at most %.0f",
                       phi_bins(s), MAX_BINS);
    }
    return SG_OK;
}

sg_status_t check_settings(const void *settings, sg_error_t *error)
{
    settings_t s = *(const settings_t *)settings;
    CHECK_ORDER(&s, z_min, z_max, error);
    CHECK_ORDER(&s, phi_min, phi_max, error);
    if (s.collision_region_min.count && s.collision_region_max.count) {
        SG_TRY(settle_beam(&s, s.beam, error));
    }
    CHECK_ORDER(&s, delta_r_min, delta_r_max, error);
    return s.b_field_in_z.count ? settle_field(&s, NULL, error) : SG_OK;
}

/* About eight bands cover the radial reach of a doublet, so that a warp looks
 * up one side of a middle in one go. */
static void divide_bins(grid_t *g, const settings_t *s, uint32_t points)
{
    const double cells = clamp(4.0 * points, 1, 1 << 18) / g->phi_bins;
    const double radius = (double)g->radius_limit;
    g->bands = (uint32_t)clamp(8 * radius / (s->delta_r_max - s->delta_r_min),
                               1, clamp(cells, 1, 256));
    g->band_width = (float)(radius / g->bands);
    g->band_reach = g->band_width / 2 + SLACK * g->radius_limit;
    g->bands_per_mm = (float)(g->bands / radius);

    const double reach = s->cot_theta_max * radius + 1;
    const double low = clamp(s->region_min - reach, s->z_min, SG_ANY);
    const double high = clamp(s->region_max + reach, -SG_ANY, s->z_max);
    g->z_cells = (uint32_t)clamp(cells / g->bands, 1, 256);
    g->z_origin = (float)low;
    g->z_cells_per_mm = (float)(g->z_cells / clamp(high - low, 1, SG_ANY));
}

grid_t derive_grid(const settings_t *s, uint32_t points)
{
    const double *beam = s->beam.position, *tilt = s->beam.tilt;
    const double offset = sg_sqrt(beam[0] * beam[0] + beam[1] * beam[1]);
    const double z_bins =
        (s->z_max - s->z_min) / (s->cot_theta_max * s->delta_r_max);
    grid_t g = {
        .z_min = (float)s->z_min,
        .z_max = (float)s->z_max,
        .phi_min = (float)s->phi_min,
        .phi_max = (float)s->phi_max,
        .beam_x = (float)(beam[0] - tilt[0] * beam[2]),
        .beam_y = (float)(beam[1] - tilt[1] * beam[2]),
        .tilt_x = (float)tilt[0],
        .tilt_y = (float)tilt[1],
        .phi_bins = (uint32_t)phi_bins(s),
        .z_bins = (uint32_t)clamp(z_bins, 1, MAX_BINS),
        .scope_below = (uint32_t)s->neighbor_scope.items[0],
        .scope_above = (uint32_t)s->neighbor_scope.items[1],
        .radius_limit = sg_floorf((float)(s->r_max + offset)),
    };
    g.phi_visits = sg_min_u32(g.scope_below + 1 + g.scope_above, g.phi_bins);
    g.per_visit = 1 / (float)g.phi_visits;
    /* A z bin is at least as long as any doublet. */
    g.z_bins_cut = g.z_bins > 1 && (!g.scope_below || !g.scope_above);
    divide_bins(&g, s, points);
    return g;
}

cuts_t derive_cuts(const settings_t *s)
{
    const double diameter = helix_diameter(s), impact = s->impact_max;
    const double thickness = s->rad_length_per_seed;
    const double highland = thickness > 0 ? 0.0136 * sg_sqrt(thickness) *
                                                (1 + 0.038 * sg_log(thickness))
                                          : 0;
    const double kink = s->sigma_scattering * highland / s->min_pt;
    const double share = clamp(s->min_pt / s->max_pt_scattering, 0, 1);
    const bool has_helix_test = diameter < STRAIGHT && 2 * impact < diameter;
    return (cuts_t){
        .delta_r_min = (float)s->delta_r_min,
        .delta_r_max = (float)s->delta_r_max,
        .delta_z_max = (float)s->delta_z_max,
        .cot_theta_max = (float)s->cot_theta_max,
        .collision_min = (float)s->region_min,
        .collision_max = (float)s->region_max,
        .impact_max = (float)impact,
        .helix_curvature = (float)(1 / diameter),
        .helix_margin =
            (float)(has_helix_test ? impact * (1 - impact / diameter)
                                   : STRAIGHT),
        .helix_diameter = (float)diameter,
        .scattering2 = (float)(kink * kink),
        .stiff_share = (float)(share * share),
    };
}

filter_t derive_filter(const settings_t *s)
{
    return (filter_t){
        .impact_factor = (float)s->impact_weight_factor,
        .curvature_window = (float)s->delta_inv_helix_diameter,
        .delta_r_min = (float)s->filter_delta_r_min,
        .confirmation = (float)s->compat_seed_weight,
        .outer_bottom_radius = (float)s->good_sp_b_min_radius,
        .outer_bottom_bonus = (float)s->good_sp_b_weight_increase,
        .outer_bottom_min_weight = (float)s->good_sp_b_min_weight,
        .inner_top_radius = (float)s->good_sp_t_max_radius,
        .inner_top_bonus = (float)s->good_sp_t_weight_increase,
        .extra_min_weight = (float)s->seed_min_weight,
        .extra_min_radius = (float)s->sp_b_min_radius,
        .max_confirmations = (uint32_t)s->compat_seed_limit,
        .max_seeds = (uint32_t)s->max_seeds_per_middle,
    };
}
