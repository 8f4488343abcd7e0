#include "motion.h"

/* Rodrigues's formula. */
static vec_t turned(vec_t v, vec_t rotation)
{
    const double angle = vec_norm(rotation);
    if (angle == 0) {
        return v;
    }
    const vec_t axis = vec_scale(rotation, 1 / angle);
    const vec_t side = vec_cross(axis, v), turn = vec_polar(1, angle, 0);
    return vec_along(vec_along(v, turn.y, side), 1 - turn.x,
                     vec_cross(axis, side));
}

sg_placement_t placement_moved(const sg_placement_t *nominal,
                               const sg_constants_t *by)
{
    const vec_t rotation = vec_of(by->rotation);
    sg_placement_t moved;
    vec_store(vec_add(vec_of(nominal->centre), vec_of(by->shift)),
              moved.centre);
    vec_store(turned(vec_of(nominal->u), rotation), moved.u);
    vec_store(turned(vec_of(nominal->v), rotation), moved.v);
    vec_store(turned(vec_of(nominal->w), rotation), moved.w);
    return moved;
}

sg_constants_t constants_between(const sg_placement_t *nominal,
                                 const sg_placement_t *moved)
{
    const double *const from[] = {nominal->u, nominal->v, nominal->w};
    const double *const to[] = {moved->u, moved->v, moved->w};
    vec_t axis = {0, 0, 0}; /* of length 2 sin(angle) */
    double trace = 0;       /* 1 + 2 cos(angle) */
    for (int i = 0; i < 3; i++) {
        axis = vec_add(axis, vec_cross(vec_of(from[i]), vec_of(to[i])));
        trace += vec_dot(vec_of(from[i]), vec_of(to[i]));
    }
    const double length = vec_norm(axis);
    sg_constants_t constants = {0};
    vec_store(vec_sub(vec_of(moved->centre), vec_of(nominal->centre)),
              constants.shift);
    if (length > 0) {
        vec_store(vec_scale(axis, sg_atan2(length, trace - 1) / length),
                  constants.rotation);
    }
    return constants;
}
