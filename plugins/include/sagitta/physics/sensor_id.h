/* The geometry id by which cells and measurements name a sensitive surface. */
#ifndef SAGITTA_PHYSICS_SENSOR_ID_H
#define SAGITTA_PHYSICS_SENSOR_ID_H

#include <sagitta/physics/detector.h>
#include <sagitta/physics/geometry_id.h>

/* It is the surface's source. A surface without one gets an id of ACTS's form:
 * its volume's index as the volume (what exceeds 8 bits goes into the layer,
 * which starts at 1), and its global index plus 1 as the module. */
SG_INLINE uint64_t sg_sensor_id(uint64_t source, uint32_t volume,
                                uint32_t surface)
{
    if (source != SG_NO_SOURCE && source != 0) {
        return source;
    }
    return sg_geometry_id(volume % 256, volume / 256 + 1, surface + 1ull);
}

#endif
