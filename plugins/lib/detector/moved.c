#include "moved.h"

#include "shapes/motion.h"
#include "shapes/shapes.h"
#include <sagitta/physics/sensor_id.h>
#include <sagitta/text/buffer.h>

#define CLEARANCE 0.5  /* mm from a moved sensor to the world's walls */
#define SAME_WALL 1e-3 /* mm */

/* The ranges of x, y, z and r. */
enum { R = 3 };
typedef struct {
    double low[4], high[4];
} reach_t;

static const reach_t nowhere = {{SG_ANY, SG_ANY, SG_ANY, SG_ANY},
                                {-SG_ANY, -SG_ANY, -SG_ANY, -SG_ANY}};

static void widen(reach_t *reach, const sg_detector_t *detector,
                  const sg_detector_surface_t *s, double clearance)
{
    for (uint32_t m = 0; m < s->n_masks; m++) {
        const sg_detector_mask_t *mask = surface_masks(detector, s) + m;
        const box_t box = mask_box(s, mask);
        for (int i = 0; i < 3; i++) {
            reach->low[i] = lesser(reach->low[i], box.low[i] - clearance);
            reach->high[i] = greater(reach->high[i], box.high[i] + clearance);
        }
        reach->high[R] =
            greater(reach->high[R], mask_extent_rz(s, mask).r_max + clearance);
    }
}

typedef struct {
    reach_t was, is;
} world_t;

/* Where a coordinate goes if it lies on one of the world's walls. */
static double pushed(const world_t *world, int axis, double at)
{
    return sg_abs(at - world->was.low[axis]) < SAME_WALL
               ? lesser(at, world->is.low[axis])
           : sg_abs(at - world->was.high[axis]) < SAME_WALL
               ? greater(at, world->is.high[axis])
               : at;
}

/* A cylinder or a ring around the z axis. */
static void push_round(const world_t *world, sg_detector_surface_t *s,
                       sg_detector_mask_t *masks)
{
    double *z = &s->placement.centre[2];
    const double sense = s->placement.w[2];
    for (uint32_t m = 0; m < s->n_masks; m++) {
        double *b = masks[m].bounds;
        const int radius = s->shape == SG_SHAPE_RING;
        b[radius] = pushed(world, R, b[radius]);
        for (int i = 1; i < 3 && s->shape != SG_SHAPE_RING; i++) {
            const double end = *z + sense * b[i];
            b[i] += sense * (pushed(world, 2, end) - end);
        }
    }
    *z = s->shape == SG_SHAPE_RING ? pushed(world, 2, *z) : *z;
}

/* A face of a box. */
static void push_flat(const world_t *world, sg_detector_surface_t *s,
                      sg_detector_mask_t *mask)
{
    const box_t box = mask_box(s, mask);
    sg_placement_t *at = &s->placement;
    for (int i = 0; i < 3; i++) {
        const double low = pushed(world, i, box.low[i]) - box.low[i];
        const double high = pushed(world, i, box.high[i]) - box.high[i];
        at->centre[i] += (low + high) / 2;
        mask->bounds[0] += sg_abs(at->u[i]) * (high - low) / 2;
        mask->bounds[1] += sg_abs(at->v[i]) * (high - low) / 2;
    }
}

static void make_room(sg_detector_t *detector, const reach_t *sensors)
{
    sg_detector_surface_t *first = (void *)sg_detector_surfaces(detector);
    const sg_detector_surface_t *end = first + detector->n_surfaces;
    world_t world = {nowhere, *sensors};
    for (const sg_detector_surface_t *s = first; s < end; s++) {
        if (s->type == SG_SURFACE_PORTAL) {
            widen(&world.was, detector, s, 0);
        }
    }
    for (sg_detector_surface_t *s = first; s < end; s++) {
        sg_detector_mask_t *masks = (void *)surface_masks(detector, s);
        if (s->type != SG_SURFACE_PORTAL) {
            continue;
        }
        if (s->shape == SG_SHAPE_RECTANGLE && s->n_masks == 1) {
            push_flat(&world, s, masks);
        } else if (shape_numbered(s->shape)->round &&
                   is_on_z_axis(&s->placement)) {
            push_round(&world, s, masks);
        }
    }
}

static bool is_zero(const sg_constants_t *c)
{
    return vec_norm(vec_of(c->shift)) + vec_norm(vec_of(c->rotation)) == 0;
}

static int with_id(const void *id, const void *constants)
{
    return SG_ORDER(*(const uint64_t *)id,
                    ((const sg_constants_t *)constants)->geometry_id);
}

sg_status_t move_sensors(const sg_detector_t *nominal,
                         const sg_constants_t *constants, size_t count,
                         sg_detector_t **moved, sg_error_t *error)
{
    reach_t reach = nowhere;
    for (uint32_t i = 0; count && i < nominal->n_surfaces; i++) {
        const sg_detector_surface_t *s = sg_detector_surfaces(nominal) + i;
        const uint64_t id = sg_sensor_id(s->source, s->volume, i);
        const sg_constants_t *by =
            bsearch(&id, constants, count, sizeof *by, with_id);
        if (s->type != SG_SURFACE_SENSITIVE || !by || is_zero(by)) {
            continue;
        }
        if (s->shape == SG_SHAPE_CONCENTRIC_CYLINDER) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found constants for sensor %s, which as a cylinder "
                           "around the z axis (shape 4) cannot be moved",
                           sg_id_name(id).text);
        }
        if (!*moved) {
            SG_GOT(*moved = malloc(nominal->bytes));
            memcpy(*moved, nominal, nominal->bytes);
        }
        sg_detector_surface_t *to = (void *)(sg_detector_surfaces(*moved) + i);
        to->placement = placement_moved(&s->placement, by);
        widen(&reach, *moved, to, CLEARANCE);
    }
    if (*moved) {
        make_room(*moved, &reach);
    }
    return SG_OK;
}
