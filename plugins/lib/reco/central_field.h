/* The field for steps that take it as uniform, and can do without a `field`. */
#ifndef SEEDING_CENTRAL_FIELD_H
#define SEEDING_CENTRAL_FIELD_H

#include <sagitta/physics/field.h>
#include <sagitta/physics/units.h>

#define CENTRAL_FIELD_HELP                                                     \
    "for this step alone. If unset, the workflow's field at the origin, or "   \
    "without one 1.99724 T along z"

/* One component at the origin, in tesla. `conditions` may be NULL. */
SG_HOST_INLINE double central_field(const sg_conditions_t *conditions,
                                    uint32_t axis)
{
    if (!conditions) {
        return axis == 2 ? 1.99724 : 0;
    }
    return ((const sg_bfield_t *)conditions->host)->constant[axis] / SG_TESLA;
}

#endif
