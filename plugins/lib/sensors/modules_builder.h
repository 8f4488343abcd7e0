/* Builds the block of sagitta/physics/modules.h. A zeroed builder is empty. */
#ifndef SAGITTA_READERS_MODULES_BUILDER_H
#define SAGITTA_READERS_MODULES_BUILDER_H

#include <sagitta/physics/modules.h>
#include <sagitta/text/buffer.h>

#define SG_MAX_SENSORS (1u << 22)
#define SG_MAX_EDGES (1u << 26) /* of all distinct axes together */

typedef struct {
    sg_buffer_t entries, edges, even_axes;
    sg_buffer_t block;
    bool has_patterns;
    const char *origins; /* what sg_add_sensor's numbers count: "lines" */
} sg_modules_builder_t;

/* Equal bins from `low` to `high`. Equal axes share their edges. */
sg_status_t sg_add_even_axis(sg_modules_builder_t *builder, uint64_t bins,
                             float low, float high, sg_readout_axis_t *axis,
                             sg_error_t *error);
/* Channels from `low` on. The last sticks out if the pitch does not divide the
 * width. */
sg_status_t sg_add_pitched_axis(sg_modules_builder_t *builder, float low,
                                float high, float pitch,
                                sg_readout_axis_t *axis, sg_error_t *error);
sg_status_t sg_add_axis(sg_modules_builder_t *builder, const float *edges,
                        uint64_t bins, sg_readout_axis_t *axis,
                        sg_error_t *error);

/* In any order. The builder works out `dimensions`, `swapped` and
 * `innermost`. A thickness of 0 is unknown. */
sg_status_t sg_add_sensor(sg_modules_builder_t *builder,
                          const sg_sensor_t *sensor, float thickness,
                          uint64_t origin, sg_error_t *error);

/* Makes `block`. More sensors may be added, and it be called again. */
sg_status_t sg_finish_modules(sg_modules_builder_t *builder, sg_error_t *error);
void sg_clear_modules(sg_modules_builder_t *builder);

SG_HOST_INLINE sg_modules_t *sg_built_modules(const sg_modules_builder_t *built)
{
    return SG_BUFFER_ITEMS(built->block, sg_modules_t);
}

/* For a provider whose `self` is a builder. */
sg_status_t sg_create_modules(void **self, sg_error_t *error);
sg_status_t sg_provide_modules(void *self, uint32_t port,
                               const sg_batch_t *batch,
                               sg_conditions_t *conditions, sg_error_t *error);
void sg_destroy_modules(void *self);
#define SG_MODULES_VTABLE(...)                                                 \
    SG_VTABLE(.destroy = sg_destroy_modules, .provide = sg_provide_modules,    \
              __VA_ARGS__)

#endif
