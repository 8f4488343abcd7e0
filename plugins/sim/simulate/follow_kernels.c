/* Carries each particle through the detector, with random scattering and
 * energy loss, and records where it meets sensors. */
#include "simulate.h"

#include <sagitta/physics/material.h>
#include <sagitta/physics/sensor_id.h>
#include <sagitta/physics/transport.h>

#define PION_MASS 0.13957039 /* for a particle whose mass is not known */
#define USUAL_THICKNESS 0.15 /* mm, of a sensor that states none */
#define LEAST_COSINE 1e-3    /* keeps a grazing path through a sensor finite */
#define PROBE 1e-3           /* mm, to tell how local coordinates change */

/* The loop below does all the work itself. */
SG_FN void sg_actors_follow(SG_UNUSED sg_actors_t *actors,
                            SG_UNUSED uint32_t motion,
                            SG_UNUSED const sg_track_t *track,
                            SG_UNUSED const sg_step_t *step)
{
}

SG_FN bool sg_actors_wanted(SG_UNUSED const sg_actors_t *actors,
                            SG_UNUSED const sg_transport_t *transport)
{
    return false;
}

SG_FN void sg_actors_run(SG_UNUSED sg_actors_t *actors,
                         SG_UNUSED uint32_t motion,
                         SG_UNUSED sg_transport_t *transport)
{
}

/* Tells whether the particle's numbers are in range. */
SG_FN bool set_out(const sg_generated_const_t *in, uint32_t row,
                   sg_transport_config_t *config, sg_transport_t *transport)
{
    sg_track_t *track = &transport->track;
    const sg_vec_t p =
        sg_vec((double)in->px[row], (double)in->py[row], (double)in->pz[row]);
    const double size = sg_sqrt(sg_dot(p, p)), q = (double)in->q[row];
    const int32_t type = in->particle_type[row];
    memset(transport, 0, sizeof *transport);
    track->r =
        sg_vec((double)in->vx[row], (double)in->vy[row], (double)in->vz[row]);
    if (!sg_in_range(size) || !sg_in_range(sg_abs(q)) || !(in->m[row] >= 0) ||
        !(sg_dot(track->r, track->r) < SG_LARGEST_START * SG_LARGEST_START)) {
        return false;
    }
    config->mass.value = in->m[row] > 0 ? (double)in->m[row] : PION_MASS;
    config->is_electron = type == 11 || type == -11;
    if (in->flight && in->flight[row] > 0) {
        config->path_limit.value =
            sg_min((double)in->flight[row], config->path_limit.value);
    }
    track->d = sg_scale(1 / size, p);
    track->t = (double)in->vt[row];
    track->charge = sg_abs(q);
    sg_set_qop(config, track, q / size);
    sg_transport_begin(config, config->motion, transport, SG_NONE);
    return true;
}

SG_FN void cross_material(const simulate_args_t *a,
                          const sg_transport_config_t *config,
                          const sg_surface_t *surface,
                          sg_transport_t *transport, sg_random_t *random)
{
    sg_track_t *track = &transport->track;
    const sg_frame_t frame = sg_surface_frame(surface, track->r, track->d);
    const sg_slab_t slab =
        sg_slab_at(&config->geometry, surface, track->r, track->d);
    const double path =
        sg_path_in_material(surface, &frame, track->d, slab.thickness);
    if (!(path > 0)) {
        return;
    }
    const sg_interaction_t effect = sg_interact(config, track, &slab, path);
    if (a->scattering) {
        const double sigma = sg_sqrt(effect.var_angle);
        const sg_vec_t turned =
            sg_along(track->d, sigma * sg_gauss(random), frame.phi);
        track->d =
            sg_unit(sg_along(turned, sigma * sg_gauss(random), frame.theta));
        sg_navigator_distrust(&transport->navigator, SG_TRUST_FAIR);
    }
    if (a->energy_loss) {
        const double qop =
            effect.qop + sg_sqrt(effect.var_qop) * sg_gauss(random);
        if (effect.stopped || !(qop * track->qop > 0)) {
            transport->status = SG_TRACK_STOPPED;
        } else {
            sg_transport_set_qop(config, config->motion, transport, qop);
        }
    }
}

SG_FN void put_momentum(const sg_transport_config_t *config,
                        const sg_track_t *track, double momentum[4])
{
    const double p = sg_momentum(track), mass = config->mass.value;
    momentum[0] = p * track->d.x;
    momentum[1] = p * track->d.y;
    momentum[2] = p * track->d.z;
    momentum[3] = sg_sqrt(p * p + mass * mass);
}

SG_FN void locate_hit(const simulate_args_t *a, const sg_surface_t *surface,
                      const sg_track_t *track, simulate_hit_t *hit)
{
    const sg_frame_t frame = sg_surface_frame(surface, track->r, track->d);
    const double cosine = sg_abs(sg_dot(frame.normal, track->d));
    const double own = (double)sg_sensor_thickness(a->modules, hit->sensor);
    const double thickness = a->thickness > 0 ? a->thickness
                             : own > 0        ? own
                                              : USUAL_THICKNESS;
    const double path = thickness / sg_max(cosine, LEAST_COSINE);
    const sg_local_t here = sg_local(surface, track->r, track->d);
    const sg_local_t on =
        sg_local(surface, sg_along(track->r, PROBE, track->d), track->d);
    const double change[2] = {on.l0 - here.l0, on.l1 - here.l1};
    hit->local[0] = here.l0;
    hit->local[1] = here.l1;
    hit->path = (float)path;
    for (int i = 0; i < 2; i++) { /* a jump is an angle that wraps round */
        const bool smooth = sg_abs(change[i]) < 1000 * PROBE;
        hit->across[i] = smooth ? (float)(change[i] * path / PROBE) : 0;
    }
    hit->position[0] = (float)track->r.x;
    hit->position[1] = (float)track->r.y;
    hit->position[2] = (float)track->r.z;
    hit->time = (float)track->t;
}

typedef struct {
    sg_random_t material, loss;
} streams_t;

/* Counts in `hit->index`. */
SG_FN void meet_surface(sg_ctx_t ctx, const simulate_args_t *a,
                        const sg_transport_config_t *config,
                        sg_transport_t *transport, streams_t *random,
                        simulate_hit_t *hit)
{
    const sg_geometry_t *geometry = &config->geometry;
    const uint32_t index = transport->navigator.surface;
    const uint32_t flags = transport->navigator.flags;
    const sg_surface_t *surface = &geometry->surfaces[index];
    double before[4], after[4];
    hit->sensor =
        flags & SG_IS_SENSITIVE
            ? sg_find_sensor(a->modules,
                             sg_sensor_id(geometry->sources[index],
                                          geometry->surface_volumes[index],
                                          index))
            : SG_NONE;
    if (sg_uniform(&random->loss) > a->efficiency ||
        (hit->sensor != SG_NONE && sg_is_dead(a->modules, hit->sensor))) {
        hit->sensor = SG_NONE;
    }
    if (hit->sensor != SG_NONE) {
        locate_hit(a, surface, &transport->track, hit);
    }
    put_momentum(config, &transport->track, before);
    if (flags & SG_HAS_MATERIAL) {
        cross_material(a, config, surface, transport, &random->material);
    }
    if (hit->sensor == SG_NONE) {
        return;
    }
    put_momentum(config, &transport->track, after);
    for (int i = 0; i < 4; i++) {
        hit->momentum[i] = (float)before[i];
        hit->change[i] = (float)(after[i] - before[i]);
    }
    const uint32_t slot = sg_atomic_add(a->n_hits, 1);
    if (sg_fits(ctx, a->room, slot + 1ull)) {
        a->hits[slot] = *hit;
    }
    hit->index++;
}

SG_FN void simulate_follow(sg_ctx_t ctx, const simulate_args_t *a, uint32_t row)
{
    const sg_const_rows_t rows = a->particles.rows;
    a->first_hit[row] = 0;
    if (row >= SG_SIZE(rows) || a->particles.q[row] == 0) {
        return;
    }
    simulate_hit_t hit;
    memset(&hit, 0, sizeof hit);
    hit.particle = row;
    hit.event = SG_EVENT_OF(rows, row);
    const uint32_t in_event = row - rows.offsets[hit.event];
    sg_transport_config_t config = a->transport;
    sg_transport_t transport;
    if (!set_out(&a->particles, row, &config, &transport)) {
        sg_fault(ctx, hit.event, in_event, SIMULATE_FAULT_PARTICLE);
        return;
    }
    const bool is_daughter =
        a->particles.parent_id && a->particles.parent_id[row];
    if (transport.status == SG_TRACK_OUTSIDE && !is_daughter) {
        sg_fault(ctx, hit.event, in_event, SIMULATE_FAULT_OUTSIDE);
        return;
    }
    streams_t random = {
        simulate_random(a, hit.event, RANDOM_MATERIAL, in_event),
        simulate_random(a, hit.event, RANDOM_LOSS, in_event)};
    while (transport.status == SG_TRACK_RUNNING) {
        sg_transport_step(&config, config.motion, &transport, NULL);
        if (transport.navigator.surface != SG_NONE) {
            meet_surface(ctx, a, &config, &transport, &random, &hit);
        }
    }
    a->first_hit[row] = hit.index;
}
SG_ITEM_KERNEL(simulate_follow, simulate_args_t, 64, 1)
