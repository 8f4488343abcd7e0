/* Covariance transport, material interaction and reset, as one actor that
 * others can be built on. Call sg_errors_follow from sg_actors_follow and
 * sg_errors_stop from sg_actors_run. */
#ifndef SAGITTA_PHYSICS_ACTORS_H
#define SAGITTA_PHYSICS_ACTORS_H

#include <sagitta/physics/material.h>
#include <sagitta/physics/transport.h>

/* The surfaces at which a covariance is usually wanted. */
#define SG_IS_STOP (SG_IS_SENSITIVE | SG_HAS_MATERIAL)

typedef struct {
    sg_covariance_t covariance; /* at the last stop */
    sg_jacobian_t jacobian;     /* from there on */
} sg_errors_t;

/* The material at a stop; a thickness of 0 for none. */
typedef struct {
    sg_real_t path, thickness, x0, l0;
} sg_traversal_t;

/* For a track that sg_transport_start took from row `row`. */
SG_FN void sg_errors_start(const sg_transport_config_t *config,
                           const sg_tracks_const_t *tracks, uint32_t row,
                           const sg_transport_t *transport, sg_errors_t *errors)
{
    const sg_track_t *track = &transport->track;
    sg_frame_t frame = sg_curvilinear_frame(track->d);
    memset(&errors->covariance, 0, sizeof errors->covariance);
    if (transport->status != SG_TRACK_BAD_START) {
        double elements[SG_COVARIANCE_SIZE];
        sg_track_covariance(tracks, SG_EVENT_OF(tracks->rows, row), row,
                            (double)track->qop, elements);
        SG_UNROLL
        for (int i = 0; i < SG_COVARIANCE_SIZE; i++) {
            errors->covariance.at[i] = SG_R(elements[i]);
        }
        if (tracks->surface[row] != SG_NONE) {
            frame = sg_surface_frame(
                &config->geometry.surfaces[tracks->surface[row]], track->r,
                track->d);
        }
    }
    sg_jacobian_reset(&errors->jacobian, &frame);
}

SG_FN void sg_errors_follow(const sg_transport_config_t *config,
                            uint32_t motion, sg_errors_t *errors,
                            const sg_track_t *track, const sg_step_t *step)
{
    sg_jacobian_follow(config, motion, &errors->jacobian, track, step);
}

SG_FN sg_traversal_t sg_traverse_slab(const sg_transport_config_t *config,
                                      uint32_t motion, uint32_t tasks,
                                      const sg_surface_t *surface,
                                      sg_slab_t slab, const sg_frame_t *frame,
                                      sg_transport_t *transport,
                                      sg_covariance_t *covariance)
{
    const sg_track_t *track = &transport->track;
    const sg_traversal_t traversal = {
        sg_path_in_material(surface, frame, track->d, slab.thickness),
        slab.thickness, slab.x0, slab.l0};
    if (!(traversal.path > 0 && track->charge > 0)) {
        return traversal;
    }
    const sg_interaction_t interaction =
        sg_interact(config, track, &slab, traversal.path);
    if (interaction.stopped) {
        transport->status = SG_TRACK_STOPPED;
        return traversal;
    }
    if (tasks & SG_DO_COVARIANCE) {
        if (tasks & SG_DO_LOSS_JACOBIAN) {
            sg_apply_loss(covariance, &interaction, surface, frame, track->d);
        }
        sg_apply_noise(covariance, &interaction, frame);
    }
    sg_transport_set_qop(config, motion, transport, interaction.qop);
    return traversal;
}

SG_FN sg_traversal_t sg_traverse(const sg_transport_config_t *config,
                                 uint32_t motion, uint32_t tasks,
                                 const sg_surface_t *surface,
                                 const sg_frame_t *frame,
                                 sg_transport_t *transport,
                                 sg_covariance_t *covariance)
{
    const sg_track_t *track = &transport->track;
    return sg_traverse_slab(
        config, motion, tasks, surface,
        sg_slab_at(&config->geometry, surface, track->r, track->d), frame,
        transport, covariance);
}

/* Makes the track's present place a stop, on a surface or not. A particle
 * that stops in the material keeps the state with which it arrived. */
SG_FN sg_traversal_t sg_errors_stop(const sg_transport_config_t *config,
                                    uint32_t motion, uint32_t tasks,
                                    sg_transport_t *transport,
                                    sg_errors_t *errors)
{
    const sg_track_t *track = &transport->track;
    const uint32_t index = transport->navigator.surface;
    const sg_surface_t surface =
        config->geometry.surfaces[index == SG_NONE ? 0 : index];
    const sg_frame_t frame =
        index == SG_NONE ? sg_curvilinear_frame(track->d)
                         : sg_surface_frame(&surface, track->r, track->d);
    if (tasks & SG_DO_COVARIANCE) {
        const sg_bound_jacobian_t jacobian =
            sg_bound_jacobian(config, motion, errors->jacobian, track, &frame);
        errors->covariance =
            sg_transport_covariance(&jacobian, &errors->covariance);
    }
    sg_traversal_t traversal = {0, 0, 0, 0};
    if (tasks & SG_DO_MATERIAL &&
        transport->navigator.flags & SG_HAS_MATERIAL) {
        traversal = sg_traverse(config, motion, tasks, &surface, &frame,
                                transport, &errors->covariance);
    }
    sg_jacobian_reset(&errors->jacobian, &frame);
    return traversal;
}

#endif
