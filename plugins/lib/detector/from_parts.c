/* The provider of sagitta/geometry/parts.h. */
#include "blocks.h"

#include "shapes/faults.h"

static bool are_numbers(const double *values, size_t count)
{
    bool all = true;
    for (size_t i = 0; i < count; i++) {
        all &= sg_abs(values[i]) <= SG_ANY;
    }
    return all;
}

static sg_status_t add_part(builder_t *builder, const sg_detector_part_t *part,
                            sg_error_t *error)
{
    const sg_placement_t *at = &part->placement;
    const double *pitch = part->pitch;
    const bool is_sensor = pitch[0] > 0 && pitch[1] > 0;
    if (!shape_numbered(part->shape)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found the shape %u, expected an SG_SHAPE_",
                       part->shape);
    }
    if (!are_numbers(part->bounds, SG_MAX_BOUNDS) || !are_numbers(pitch, 2) ||
        !are_numbers(at->centre, 3) || !are_numbers(at->u, 3) ||
        !are_numbers(at->v, 3) || !are_numbers(at->w, 3)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found a number that is not finite");
    }
    if (!is_sensor && (pitch[0] != 0 || pitch[1] != 0)) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "found the pitch [%g, %g], expected both above 0, or both 0",
            pitch[0], pitch[1]);
    }
    /* A concentric cylinder ignores its placement, so it cannot have one. */
    const sg_placement_t origin = placement_at(0);
    if (part->shape == SG_SHAPE_CONCENTRIC_CYLINDER) {
        if (vec_norm(vec_of(at->centre)) > 0) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found a concentric cylinder off the origin, "
                           "expected SG_SHAPE_CYLINDER");
        }
        at = &origin;
    }
    SG_TRY(build_part(builder,
                      is_sensor ? SG_SURFACE_SENSITIVE : SG_SURFACE_PASSIVE,
                      part->shape, at, part->bounds,
                      is_sensor ? part->id : SG_NO_SOURCE, &part->slab, error));
    return build_readout(builder, (readout_t){.pitch = {pitch[0], pitch[1]}},
                         error);
}

static void keep_first(void *data, SG_UNUSED fault_kind_t kind,
                       uint32_t surface, const char *text)
{
    sg_error_t *error = data;
    if (!error->text[0]) {
        sg_error_set(error, "part %u: %s", surface, text);
    }
}

static sg_status_t build(blocks_t *self, builder_t *builder,
                         const sg_setup_t *setup,
                         const sg_detector_part_t *parts, size_t n_parts,
                         sg_error_t *error)
{
    const settings_t plain = {.pitch = {(const double[]){0, 0}, 2}};
    SG_TRY(open_world(builder, setup->step, error));
    for (size_t i = 0; i < n_parts; i++) {
        SG_TRY(sg_failed_at(add_part(builder, &parts[i], error), error,
                            "part %zu", i));
    }
    SG_TRY(close_world(builder, &plain, error));
    SG_TRY(builder_pack(builder, &self->detector, error));
    error->text[0] = 0;
    if (find_faults(self->detector, keep_first, error)) {
        return SG_ERROR_INPUT;
    }
    self->origin = "its parts";
    return derive_blocks(self, builder, &plain, setup, error);
}

sg_status_t sg_create_detector(const sg_setup_t *setup,
                               const sg_detector_part_t *parts, size_t n_parts,
                               void **self, sg_error_t *error)
{
    *self = calloc(1, sizeof(blocks_t));
    builder_t builder = {0};
    const sg_status_t status =
        *self ? build(*self, &builder, setup, parts, n_parts, error)
              : SG_NO_MEMORY(error);
    builder_free(&builder);
    return status;
}
