/* Finds for each strip the stereo sensor behind it, as seen from the beam, and
 * the points where they cross. */
#include <sagitta/kalman/hit_kernels.h>
#include <sagitta/physics/navigator.h>

#include "points.h"

#define LEAST_STEREO 2e-3f    /* the sine of the angle between two strips */
#define LEAST_PARALLEL 0.995f /* the cosine of that between their sensors */
#define MOST_SIGMAS                                                            \
    3.0f /* by which a crossing may lie beyond a strip's end                   \
          */
#define SAME_PLANE                                                             \
    0.01f             /* mm; of such sensors the first counts as in front      \
                       */
#define OVERHANG 5.0f /* mm; of a strip's middle beyond the sensor behind */
#define MOST_STEPS 32u

typedef struct {
    sg_vec_t middle, along, across, normal;
    float half_length, sigma; /* mm */
} strip_t;

/* A strip that is no straight line on a sensor has no length. */
SG_FN strip_t strip_of(const spacepoints_args_t *a, const sg_sensor_t *sensor,
                       const sg_surface_t *surface, uint32_t row)
{
    const bool is_second = a->input.subspace && a->input.subspace[row];
    const sg_readout_axis_t axis = sensor->axes[!is_second];
    const float *edges = sg_edges(a->detector) + axis.first_edge;
    const float middle = sg_axis_middle(a->detector, axis);
    const sg_local_t local = {is_second ? middle : a->input.local0[row],
                              is_second ? a->input.local1[row] : middle};
    const bool is_straight =
        !(surface->flags &
          (SG_IS_WIRE | (is_second ? SG_IS_CYLINDER : SG_IS_ROUND)));
    strip_t strip;
    strip.middle = sg_global(surface, local, surface->u);
    const sg_frame_t frame =
        sg_surface_frame(surface, strip.middle, surface->u);
    strip.along = is_second ? frame.axis[0] : frame.axis[1];
    strip.across = is_second ? frame.axis[1] : frame.axis[0];
    strip.normal = frame.normal;
    strip.half_length = is_straight ? (edges[axis.bins] - edges[0]) / 2 : 0;
    strip.sigma = sigma_of(a, row, is_second) *
                  (is_second ? frame.scale[1] : frame.scale[0]);
    return strip;
}

SG_FN bool is_stereo(const strip_t *front, const strip_t *back)
{
    return back->half_length > 0 &&
           sg_absf(sg_dot(front->normal, back->normal)) > LEAST_PARALLEL &&
           sg_absf(sg_dot(front->along, back->across)) > LEAST_STEREO;
}

/* The place on the front strip from which a line from the origin meets the
 * back one. False if that is beyond the end of either. It has no `local`. */
SG_FN bool cross_strips(const spacepoints_args_t *a, const strip_t *front,
                        const strip_t *back, point_t *p)
{
    const sg_vec_t plane =
        sg_cross(sg_sub(back->middle, a->origin), back->along);
    const sg_vec_t apart = sg_sub(back->middle, front->middle);
    const float along =
        sg_fast_divf(sg_dot(plane, apart), sg_dot(plane, front->along));
    const sg_vec_t way =
        sg_sub(sg_along(front->middle, along, front->along), a->origin);
    const sg_vec_t to_back = sg_sub(back->middle, a->origin);
    const float growth =
        sg_fast_divf(sg_dot(back->normal, to_back), sg_dot(back->normal, way));
    const float along_back =
        sg_dot(back->along, sg_sub(sg_scale(growth, way), to_back));

    const float per_sine =
        sg_fast_divf(1.0f, sg_dot(front->along, back->across));
    const float stray = a->strip_slope * sg_dot(back->normal, apart);
    const sg_vec_t slide = sg_scale(per_sine, front->along);
    const float sigma =
        sg_fast_sqrtf(back->sigma * back->sigma + stray * stray);
    const float margin =
        MOST_SIGMAS * sg_absf(per_sine) * (sigma + front->sigma);
    p->r = sg_along(front->middle,
                    sg_clamp(along, -front->half_length, front->half_length),
                    front->along);
    p->errors[0] = sg_scale(
        front->sigma,
        sg_along(front->across, -sg_dot(front->across, back->across), slide));
    p->errors[1] = sg_scale(sigma, slide);
    return sg_absf(along) < front->half_length + margin &&
           sg_absf(along_back) < back->half_length + margin;
}

/* The measurements of one module, one after another. */
typedef struct {
    uint32_t row, end; /* of the event; both in the batch */
    uint64_t geometry_id;
    const sg_sensor_t *sensor; /* NULL if the detector lacks it */
    const sg_surface_t *surface;
} module_t;

SG_FN module_t module_from(const spacepoints_args_t *a, uint32_t event,
                           uint32_t row)
{
    const uint64_t id = a->input.geometry_id[row];
    const uint32_t sensor = sg_find_sensor(a->detector, id);
    const uint32_t surface = sg_surface_with_id(&a->surfaces, id);
    const bool is_known = sensor != SG_NONE && surface != SG_NONE;
    const module_t module = {row, a->input.rows.offsets[event + 1], id,
                             is_known ? sg_sensors(a->detector) + sensor : NULL,
                             is_known ? a->surfaces.geometry.surfaces + surface
                                      : NULL};
    return module;
}

/* Moves on to the next strip that crosses `front`, if there is one. */
SG_FN bool next_crossing(const spacepoints_args_t *a, const strip_t *front,
                         module_t *back, point_t *p)
{
    for (; back->sensor && back->row < back->end &&
           a->input.geometry_id[back->row] == back->geometry_id;
         back->row++) {
        const strip_t strip =
            strip_of(a, back->sensor, back->surface, back->row);
        if (a->input.dimensions[back->row] == 1 && is_stereo(front, &strip) &&
            cross_strips(a, front, &strip, p)) {
            return true;
        }
    }
    return false;
}

SG_FN uint32_t *first_on(const spacepoints_args_t *a, uint32_t event,
                         uint32_t surface)
{
    return &a->first_on[(size_t)event * a->surfaces.geometry.n_surfaces +
                        surface];
}

SG_FN void spacepoints_mark(SG_UNUSED sg_ctx_t ctx, const spacepoints_args_t *a,
                            uint32_t row)
{
    if (a->input.dimensions[row] == 1) {
        const uint32_t surface =
            sg_surface_with_id(&a->surfaces, a->input.geometry_id[row]);
        if (surface != SG_NONE) {
            sg_atomic_min(first_on(a, SG_EVENT_OF(a->input.rows, row), surface),
                          row);
        }
    }
}
SG_ITEM_KERNEL(spacepoints_mark, spacepoints_args_t, 256, 4)

SG_FN bool is_partner(const spacepoints_args_t *a, uint32_t event, uint32_t row,
                      const strip_t *front)
{
    const module_t back = module_from(a, event, row);
    if (!back.sensor) {
        return false;
    }
    const strip_t strip = strip_of(a, back.sensor, back.surface, row);
    return is_stereo(front, &strip);
}

/* Goes along the normal. Returns the first row of the nearest stereo sensor
 * with measurements, or SG_NONE. */
SG_FN uint32_t find_partner(const spacepoints_args_t *a, uint32_t event,
                            uint32_t own, const strip_t *front)
{
    const sg_transport_config_t *config = &a->transport;
    const bool leads_out =
        sg_dot(front->normal, sg_sub(front->middle, a->origin)) > 0;
    sg_track_t track;
    memset(&track, 0, sizeof track);
    track.d = sg_scale(leads_out ? 1.0f : -1.0f, front->normal);
    track.r = sg_along(front->middle, -SAME_PLANE, track.d);
    sg_navigator_t navigator;
    uint32_t status = sg_navigator_start(config, &navigator, track.r, track.d,
                                         config->geometry.surface_volumes[own]);
    float gone = -SAME_PLANE;
    for (uint32_t steps = 0; steps < MOST_STEPS && status == SG_TRACK_RUNNING;
         steps++) {
        if (sg_navigator_needs_init(config, &navigator)) {
            const sg_vec_t zero = sg_vec(0, 0, 0);
            const sg_arc_t arc = {{track.r, track.d, zero},
                                  zero,
                                  a->strip_gap + 1 - gone,
                                  OVERHANG};
            sg_navigator_init(config, SG_STRAIGHT, &navigator, &arc);
        }
        const float distance = sg_navigator_distance(&navigator);
        gone += distance;
        if (!(gone <= a->strip_gap + SAME_PLANE)) {
            break;
        }
        track.r = sg_along(track.r, distance, track.d);
        status = sg_navigator_update(config, SG_STRAIGHT, &navigator, &track);
        if (navigator.flags & SG_IS_SENSITIVE &&
            (gone > SAME_PLANE || navigator.surface > own)) {
            const uint32_t row = *first_on(a, event, navigator.surface);
            if (row != SG_NONE && is_partner(a, event, row, front)) {
                return row;
            }
        }
    }
    return SG_NONE;
}

/* One kernel both counts and writes, so that both launches see the same
 * numbers. */
SG_FN void spacepoints_pair(sg_ctx_t ctx, const spacepoints_args_t *a,
                            uint32_t row)
{
    partners_t *partners = &a->partners[row];
    if (a->counts_pairs) {
        partners->count = 0;
    }
    if (a->input.dimensions[row] != 1 ||
        !(a->counts_pairs || partners->count > 0)) {
        return;
    }
    const uint32_t event = SG_EVENT_OF(a->input.rows, row),
                   first_row = a->input.rows.offsets[event];
    const module_t own = module_from(a, event, row);
    if (!own.sensor) {
        return;
    }
    const strip_t front = strip_of(a, own.sensor, own.surface, row);
    if (a->counts_pairs) {
        const bool is_sound = front.half_length > 0 &&
                              sg_finitef(sg_dot(front.middle, front.middle));
        partners->first =
            is_sound ? find_partner(a, event,
                                    (uint32_t)(own.surface -
                                               a->surfaces.geometry.surfaces),
                                    &front)
                     : SG_NONE;
    }
    if (partners->first == SG_NONE) {
        return;
    }
    point_t point;
    module_t back = module_from(a, event, partners->first);
    for (uint32_t i = 0; next_crossing(a, &front, &back, &point);
         i++, back.row++) {
        if (i == MOST_CROSSINGS) {
            sg_fault(ctx, event, row - first_row, SPACEPOINTS_FAULT_CROSSINGS);
            return;
        }
        if (a->counts_pairs) {
            partners->count++;
        } else {
            point.local = sg_local(own.surface, point.r, front.normal);
            write_point(a, partners->hit + i, &point, back.row - first_row);
        }
    }
}
SG_ITEM_KERNEL(spacepoints_pair, spacepoints_args_t, 64, 4)
