/* The material that a track meets on a surface, and what it does to it: mean
 * energy loss after Bethe and Bloch, straggling, and multiple scattering. */
#ifndef SAGITTA_PHYSICS_MATERIAL_H
#define SAGITTA_PHYSICS_MATERIAL_H

#include <sagitta/physics/covariance.h>

SG_FN uint32_t sg_map_bin(const sg_geometry_t *geometry, sg_map_axis_t axis,
                          sg_real_t value)
{
    if (axis.circular) {
        value -= axis.range *
                 SG_REAL_NAME(sg_floor)(sg_div(value - axis.min, axis.range));
    }
    if (axis.first_edge == SG_NONE) {
        return (uint32_t)(int32_t)sg_clamp((value - axis.min) * axis.scale, 0,
                                           SG_R(axis.bins - 1));
    }
    const sg_real_t *edges = geometry->edges + axis.first_edge;
    uint32_t low = 0;
    for (uint32_t count = axis.bins; count > 1;) {
        const uint32_t half = count / 2;
        low += edges[low + half] <= value ? half : 0;
        count -= half;
    }
    return low;
}

/* Of a surface that has material. A thickness of 0 means that it has none at
 * this point. */
SG_FN sg_slab_t sg_slab_at(const sg_geometry_t *geometry,
                           const sg_surface_t *surface, sg_vec_t r, sg_vec_t d)
{
    uint32_t index = surface->material;
    if (surface->flags & SG_HAS_MAP) {
        const sg_map_axis_t first = geometry->axes[index];
        const sg_map_axis_t second = geometry->axes[index + 1];
        const sg_local_t local = sg_local(surface, r, d);
        index = first.first_slab + sg_map_bin(geometry, first, local.l0) +
                sg_map_bin(geometry, second, local.l1) * first.bins;
    }
    return geometry->slabs[index];
}

SG_FN sg_real_t sg_path_in_material(const sg_surface_t *surface,
                                    const sg_frame_t *frame, sg_vec_t d,
                                    sg_real_t thickness)
{
    const bool is_wire = surface->flags & SG_IS_WIRE;
    if (surface->flags & SG_IS_HEAD_ON) {
        return thickness;
    }
    if (!(surface->flags & SG_HAS_ROD)) {
        const sg_real_t cosine =
            sg_dot(d, is_wire ? surface->w : frame->normal);
        return sg_div(thickness, sg_max(sg_size(cosine), SG_R(1e-12)));
    }
    const sg_vec_t across = sg_across(d, surface->w);
    const sg_real_t l0 = sg_dot(frame->offset, frame->axis[0]);
    const sg_real_t half2 = sg_max((thickness - l0) * (thickness + l0), 0);
    return 2 * sg_root(sg_div(half2, sg_dot(across, across) + SG_TINY));
}

typedef struct {
    bool stopped;
    sg_real_t qop;             /* afterwards */
    sg_real_t by_qop, by_path; /* its derivatives by q/p and by ln(path) */
    sg_real_t var_qop, var_angle;
} sg_interaction_t;

/* The variance of the angle in one plane: Highland's, or for electrons Rossi
 * and Greisen's. */
SG_FN sg_real_t sg_scattering(bool is_electron, sg_real_t p, sg_real_t lengths,
                              sg_real_t strength)
{
    const sg_real_t y = lengths * strength;
    const sg_real_t ln = sg_ln(sg_max(is_electron ? 10 * lengths : y, SG_TINY));
    const sg_real_t scale = sg_div(
        is_electron ? SG_R(0.0175) * (1 + SG_R(0.125 / 2.302585092994046) * ln)
                    : SG_R(0.0136) * (1 + SG_R(0.038) * ln),
        p);
    return scale * scale * y;
}

/* For a charged track and a path above zero. Going backwards gains energy. */
SG_FN sg_interaction_t sg_interact(const sg_transport_config_t *config,
                                   const sg_track_t *track,
                                   const sg_slab_t *slab, sg_real_t path)
{
    const sg_real_t mass = SG_NUMBER(config->mass), p = sg_momentum(track);
    const sg_real_t per_mass = sg_div(SG_R(1), mass);
    const sg_real_t energy = sg_root(p * p + mass * mass);
    const sg_real_t per_p = sg_div(SG_R(1), p),
                    per_energy = sg_div(SG_R(1), energy);
    const sg_real_t beta2 = p * per_energy * p * per_energy;
    const sg_real_t per_beta2 = energy * per_p * energy * per_p;
    const sg_real_t strength = track->charge * track->charge * per_beta2;
    const sg_real_t xi = slab->loss * path * strength;

    const sg_real_t beta_gamma = p * per_mass;
    const sg_real_t ratio = SG_R(SG_ELECTRON_MASS) * per_mass;
    const sg_real_t recoil =
        sg_inverse_root(1 + ratio * (2 * energy * per_mass + ratio));
    const bool dense = beta_gamma >= 10;
    const sg_real_t bracket = sg_ln(2 * SG_R(SG_ELECTRON_MASS) * recoil *
                                    beta_gamma * (dense ? 1 : beta_gamma)) -
                              slab->ln_excitation - beta2 -
                              (dense ? slab->ln_plasma - SG_R(0.5) : 0);
    const sg_real_t factor = 2 * xi * SG_NUMBER(config->sign);
    const sg_real_t loss = factor * sg_max(bracket, 0);
    const sg_real_t d_beta2 =
        2 * mass * per_energy * mass * per_energy * per_energy;
    const sg_real_t d_loss =
        factor * ((dense ? SG_R(1) : SG_R(2)) * per_beta2 * per_energy -
                  ratio * per_mass * recoil * recoil -
                  d_beta2 * (1 + bracket * per_beta2));

    /* The loss is small, so it is kept apart from the 1 for its digits. */
    const sg_real_t fraction = loss * (2 * energy - loss) * per_p * per_p;
    sg_interaction_t result;
    result.stopped = (factor > 0) & ((loss >= energy - mass) | (fraction >= 1) |
                                     (bracket <= 0));
    const sg_real_t kept = sg_root(result.stopped ? 1 : 1 - fraction);
    const sg_real_t growth =
        result.stopped ? 0 : sg_div(fraction, kept * (1 + kept));
    const sg_real_t gain = 1 + growth;
    result.qop = track->qop + track->qop * growth;
    result.by_qop = gain * gain * gain * (1 - loss * per_energy) * (1 - d_loss);
    result.by_path =
        result.qop * (energy - loss) * loss * gain * per_p * gain * per_p;

    /* The Landau width 4 xi, read as the full width of a Gaussian. */
    const sg_real_t sigma = SG_R(4 / 2.3548200450309493) * xi * track->charge *
                            energy * per_p * per_p * per_p;
    result.var_qop = sigma * sigma;
    result.var_angle =
        sg_scattering(config->is_electron, p, sg_div(path, slab->x0), strength);
    return result;
}

/* The new q/p depends on the old one and, through the path in a slab, on the
 * angle of incidence. */
SG_FN void sg_apply_loss(sg_covariance_t *covariance,
                         const sg_interaction_t *interaction,
                         const sg_surface_t *surface, const sg_frame_t *frame,
                         sg_vec_t d)
{
    const sg_real_t cosine = sg_dot(frame->normal, d);
    const sg_real_t by_cosine = surface->flags & (SG_IS_WIRE | SG_IS_HEAD_ON) ||
                                        sg_size(cosine) < SG_LEAST_SINE
                                    ? 0
                                    : sg_div(-interaction->by_path, cosine);
    const sg_real_t roll = surface->flags & SG_IS_CYLINDER
                               ? sg_div(frame->scale[0], surface->bound0)
                               : 0;
    const sg_real_t by_l0 = by_cosine * roll * sg_dot(frame->axis[0], d);
    const sg_real_t by_phi =
        by_cosine * frame->sin_theta * sg_dot_xy(frame->normal, frame->phi);
    const sg_real_t by_theta = by_cosine * sg_dot(frame->normal, frame->theta);
    sg_real_t row[SG_BOUND];
    SG_UNROLL_FULLY
    for (int i = 0; i < SG_BOUND; i++) {
        row[i] = by_l0 * SG_ELEMENT(*covariance, SG_L0, i) +
                 by_phi * SG_ELEMENT(*covariance, SG_PHI, i) +
                 by_theta * SG_ELEMENT(*covariance, SG_THETA, i) +
                 interaction->by_qop * SG_ELEMENT(*covariance, SG_QOP, i);
    }
    row[SG_QOP] = by_l0 * row[SG_L0] + by_phi * row[SG_PHI] +
                  by_theta * row[SG_THETA] + interaction->by_qop * row[SG_QOP];
    SG_UNROLL_FULLY
    for (int i = 0; i < SG_BOUND; i++) {
        SG_ELEMENT(*covariance, SG_QOP, i) = row[i];
    }
}

SG_FN void sg_apply_noise(sg_covariance_t *covariance,
                          const sg_interaction_t *interaction,
                          const sg_frame_t *frame)
{
    SG_ELEMENT(*covariance, SG_PHI, SG_PHI) +=
        sg_div(interaction->var_angle, frame->sin_theta * frame->sin_theta);
    SG_ELEMENT(*covariance, SG_THETA, SG_THETA) += interaction->var_angle;
    SG_ELEMENT(*covariance, SG_QOP, SG_QOP) += interaction->var_qop;
}

#endif
