/* Makes the "planes" block of physics/planes.h. */
#include "parts.h"

#include <sagitta/physics/planes.h>
#include <sagitta/physics/sensor_id.h>

typedef struct {
    const sg_detector_t *detector, *nominal;
    const sg_modules_t *modules;
    sg_buffer_t pieces, sensors, planes;
    bool has_tiles, meets_axis;
} stacking_t;

static sg_plane_frame_t frame_of(const sg_placement_t *at)
{
    sg_plane_frame_t frame;
    for (int i = 0; i < 3; i++) {
        frame.centre[i] = (float)at->centre[i];
        frame.u[i] = (float)at->u[i];
        frame.v[i] = (float)at->v[i];
        frame.w[i] = (float)at->w[i];
    }
    return frame;
}

static bool faces_z(const sg_detector_surface_t *s)
{
    return surface_form(s) == FORM_PLANE &&
           sg_abs(s->placement.w[2]) > SG_LEAST_FACING;
}

/* Leaves none if a sensor does not fit into a stack. */
static sg_status_t list_pieces(stacking_t *stack, sg_error_t *error)
{
    for (uint32_t i = 0; i < stack->detector->n_surfaces; i++) {
        const sg_detector_surface_t *s =
            &sg_detector_surfaces(stack->nominal)[i];
        const bool is_sensor = s->type == SG_SURFACE_SENSITIVE;
        if (is_sensor && (!faces_z(s) || (s->shape != SG_SHAPE_RECTANGLE &&
                                          s->shape != SG_SHAPE_TRAPEZOID))) {
            stack->pieces.bytes = 0;
            return SG_OK;
        }
        if (is_sensor || (s->material_kind != SG_MATERIAL_NONE && faces_z(s))) {
            const piece_t piece = {
                .surface = &sg_detector_surfaces(stack->detector)[i],
                .id = is_sensor ? sg_sensor_id(s->source, s->volume, i) : 0,
                .at = s->placement.centre[2],
                .volume = is_sensor ? 0 : SG_NONE};
            SG_TRY(sg_buffer_add(&stack->pieces, &piece, sizeof piece, error));
        }
    }
    return SG_OK;
}

static int by_z(const void *first, const void *second)
{
    const piece_t *a = first, *b = second;
    return a->at != b->at ? SG_ORDER(a->at, b->at)
                          : SG_ORDER(a->surface, b->surface);
}

static int by_id(const void *first, const void *second)
{
    const sg_plane_sensor_t *a = first, *b = second;
    return a->id != b->id ? SG_ORDER(a->id, b->id)
                          : SG_ORDER(a->plane, b->plane);
}

static bool joins(const piece_t *first, const piece_t *next)
{
    return next->volume == first->volume &&
           next->at - first->at < (double)SG_SAME_PLANE &&
           !((next->id ^ first->id) & (SG_ID_VOLUME | SG_ID_LAYER));
}

static sg_plane_t open_plane(const stacking_t *stack, const piece_t *piece)
{
    const sg_detector_surface_t *s = piece->surface;
    const vec_t middle = shape_point(
        s->shape, surface_masks(stack->detector, s)->bounds, 0.5, 0.5);
    return (sg_plane_t){
        .frame = frame_of(&s->placement),
        .low = {(float)SG_ANY, (float)SG_ANY},
        .high = {(float)-SG_ANY, (float)-SG_ANY},
        .x0 = layers_matter_at(stack->detector, s, middle).x0 /
              (float)sg_abs(s->placement.w[2]),
        .number = piece->volume == SG_NONE ? SG_NONE : sg_layer_of(piece->id)};
}

static void take_readout(sg_plane_t *plane, const sg_modules_t *modules,
                         uint64_t id)
{
    const uint32_t index = sg_find_sensor(modules, id);
    if (index == SG_NONE || sg_is_dead(modules, index) ||
        plane->kind != SG_PLANE_PASSIVE) {
        return;
    }
    const sg_sensor_t *sensor = &sg_sensors(modules)[index];
    plane->kind = sensor->dimensions == 1 ? SG_PLANE_STRIPS : SG_PLANE_PIXELS;
    for (int axis = 0; axis < 2; axis++) {
        plane->pitch[axis] =
            sg_resolution(modules, sensor->axes[axis]) * sg_sqrtf(12);
    }
}

static void widen(stacking_t *stack, sg_plane_t *plane, const piece_t *first,
                  const piece_t *piece)
{
    const sg_detector_surface_t *s = piece->surface;
    const sg_detector_mask_t *mask = surface_masks(stack->detector, s);
    const int n = shape_numbered(s->shape)->curved ? 16 : 1;
    for (int i = 0; i < 2 * (n + 1); i++) {
        const int along = i / 2;
        const vec_t corner =
            to_local(&first->surface->placement,
                     mask_point(s, mask, i % 2, (double)along / n));
        for (int axis = 0; axis < 2; axis++) {
            const float at = (float)(axis ? corner.y : corner.x);
            plane->low[axis] = sg_minf(plane->low[axis], at);
            plane->high[axis] = sg_maxf(plane->high[axis], at);
        }
    }
    const sg_detector_surface_t *nominal =
        sg_detector_surfaces(stack->nominal) +
        (s - sg_detector_surfaces(stack->detector));
    const vec_t axis = to_local(&nominal->placement, (vec_t){0, 0, piece->at});
    stack->meets_axis |= piece->volume != SG_NONE &&
                         shape_margin(s->shape, mask->bounds, axis) > -1e-3;
}

static sg_status_t group(stacking_t *stack, sg_error_t *error)
{
    piece_t *next = SG_BUFFER_ITEMS(stack->pieces, piece_t);
    const size_t count = SG_BUFFER_COUNT(stack->pieces, piece_t);
    const piece_t *end = next + count;
    qsort(next, count, sizeof *next, by_z);
    for (uint32_t index = 0; next < end; index++) {
        const piece_t *first = next;
        sg_plane_t plane = open_plane(stack, first);
        for (; next < end && joins(first, next); next++) {
            widen(stack, &plane, first, next);
            if (next->volume != SG_NONE) {
                const sg_plane_sensor_t sensor = {
                    next->id, frame_of(&next->surface->placement), index, 0};
                take_readout(&plane, stack->modules, next->id);
                stack->has_tiles |= next != first;
                SG_TRY(sg_buffer_add(&stack->sensors, &sensor, sizeof sensor,
                                     error));
            }
        }
        SG_TRY(sg_buffer_add(&stack->planes, &plane, sizeof plane, error));
    }
    return SG_OK;
}

static void number_apart(sg_plane_t *planes, uint32_t count)
{
    bool is_taken[SG_MAX_LAYER + 1] = {false}, is_shared = false;
    for (uint32_t i = 0; i < count; i++) {
        if (planes[i].number != SG_NONE) {
            is_shared |= is_taken[planes[i].number];
            is_taken[planes[i].number] = true;
        }
    }
    for (uint32_t i = 0, next = 0; is_shared && i < count; i++) {
        planes[i].number = planes[i].number == SG_NONE ? SG_NONE : next++;
    }
}

static sg_status_t mark_under_test(sg_plane_t *planes, uint32_t count,
                                   sg_ints_t numbers, sg_error_t *error)
{
    for (uint64_t k = 0; k < numbers.count; k++) {
        uint32_t i = 0;
        while (i < count && planes[i].number != numbers.items[k]) {
            i++;
        }
        if (i == count) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "under_test: found plane %" PRId64 ", expected %s",
                           numbers.items[k],
                           count ? "one that the detector has"
                                 : "a detector that is a stack of planes");
        }
        planes[i].is_under_test = true;
    }
    return SG_OK;
}

static sg_status_t build(stacking_t *stack, sg_ints_t under_test,
                         sg_buffer_t *block, sg_error_t *error)
{
    SG_TRY(sg_buffer_reserve(&stack->pieces, 0, error));
    SG_TRY(sg_buffer_reserve(&stack->sensors, 0, error));
    SG_TRY(list_pieces(stack, error));
    SG_TRY(group(stack, error));
    if (!stack->sensors.bytes || (stack->has_tiles && !stack->meets_axis)) {
        stack->sensors.bytes = stack->planes.bytes = 0;
    }
    const sg_planes_t header = {
        (uint32_t)SG_BUFFER_COUNT(stack->planes, sg_plane_t),
        (uint32_t)SG_BUFFER_COUNT(stack->sensors, sg_plane_sensor_t)};
    sg_plane_t *planes = SG_BUFFER_ITEMS(stack->planes, sg_plane_t);
    number_apart(planes, header.n_planes);
    SG_TRY(mark_under_test(planes, header.n_planes, under_test, error));
    qsort(stack->sensors.data, header.n_sensors, sizeof(sg_plane_sensor_t),
          by_id);
    SG_TRY(sg_buffer_add(block, &header, sizeof header, error));
    SG_TRY(
        sg_buffer_add(block, stack->sensors.data, stack->sensors.bytes, error));
    return sg_buffer_add(block, planes, stack->planes.bytes, error);
}

sg_status_t sg_planes_build(const sg_detector_t *detector,
                            const sg_detector_t *nominal,
                            const sg_modules_t *modules, sg_ints_t under_test,
                            sg_buffer_t *block, sg_error_t *error)
{
    stacking_t stack = {
        .detector = detector, .nominal = nominal, .modules = modules};
    const sg_status_t status = build(&stack, under_test, block, error);
    free(stack.pieces.data);
    free(stack.sensors.data);
    free(stack.planes.data);
    return status;
}
