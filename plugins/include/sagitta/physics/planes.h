/* The "planes" conditions: a detector that is a stack of planes across the z
 * axis, such as a telescope. Any other detector has no planes here.
 *
 * It is a stack if its sensors are all flat and face along z, and if one of
 * them stands in the z axis or no two share a plane. */
#ifndef SAGITTA_PHYSICS_PLANES_H
#define SAGITTA_PHYSICS_PLANES_H

#include <sagitta/physics/geometry_id.h>
#include <sagitta/plugin.h>

#define SG_PLANES_LAYOUT "sagitta.planes"
#define SG_PLANES_VERSION 1
#define SG_PLANES_PORT(flags)                                                  \
    SG_CONDITIONS_PORT(flags, "planes", SG_PLANES_LAYOUT, SG_PLANES_VERSION,   \
                       "the detector as a stack of planes, if it is one")

#define SG_LEAST_FACING 0.15 /* the z of a sensor's normal: 81 degrees */

/* The name of a "detector" block that was read from a table of planes. */
#define SG_PLANE_TABLE_NAME "table of planes"

#define SG_SAME_PLANE                                                          \
    0.25f /* mm along z, within which sensors share a plane                    \
           */

/* The sensor that a table of planes makes of its row `plane`. */
SG_INLINE uint64_t sg_plane_id(uint32_t plane)
{
    return sg_geometry_id(1, plane, 1);
}

typedef struct {
    float centre[3], u[3], v[3], w[3];
} sg_plane_frame_t;

enum {
    SG_PLANE_PASSIVE, /* material alone, or sensors that are all dead */
    SG_PLANE_PIXELS,
    SG_PLANE_STRIPS
};

typedef struct {
    sg_plane_frame_t frame; /* of its first sensor */
    float low[2], high[2];  /* the ranges of its sensors in that frame */
    float pitch[2];         /* of that sensor */
    float x0;               /* radiation lengths along z */
    /* As files name it: the layer of its geometry ids or, if planes share
     * those, its place among the planes with sensors. SG_NONE without any. */
    uint32_t number;
    uint32_t kind;          /* SG_PLANE_ */
    uint32_t is_under_test; /* its hits are on no track */
} sg_plane_t;

typedef struct {
    uint64_t id;
    sg_plane_frame_t frame;
    uint32_t plane; /* the index of its plane */
    uint32_t reserved;
} sg_plane_sensor_t;

/* The block's header. The sensors follow it by ascending id, and then the
 * planes by ascending z. */
typedef struct {
    uint32_t n_planes, n_sensors;
} sg_planes_t;

SG_INLINE const sg_plane_sensor_t *sg_plane_sensors(const sg_planes_t *planes)
{
    return (const sg_plane_sensor_t *)(planes + 1);
}

SG_INLINE const sg_plane_t *sg_plane_list(const sg_planes_t *planes)
{
    return (const sg_plane_t *)(sg_plane_sensors(planes) + planes->n_sensors);
}

/* The last sensor whose id is not above this one, or else the first. */
SG_INLINE const sg_plane_sensor_t *
sg_plane_sensor_near(const sg_planes_t *planes, uint64_t id)
{
    const sg_plane_sensor_t *low = sg_plane_sensors(planes);
    for (uint32_t count = planes->n_sensors; count > 1;) {
        const uint32_t half = count / 2;
        low += low[half].id <= id ? half : 0;
        count -= half;
    }
    return low;
}

/* The sensor with a geometry id, or NULL. */
SG_INLINE const sg_plane_sensor_t *sg_plane_sensor(const sg_planes_t *planes,
                                                   uint64_t id)
{
    const sg_plane_sensor_t *near = sg_plane_sensor_near(planes, id);
    return planes->n_sensors && near->id == id ? near : NULL;
}

/* "depths": of hits that a file gives as points, which need not lie in the
 * middle of their sensor. An event has no rows, or one for each measurement. */
#define SG_DEPTHS(X)                                                           \
    X(ROWS, rows, "", "one row per measurement, or none")                      \
    X(F32, depth, "mm", "its distance from the sensor, along the normal")
SG_COLLECTION(sg_depths, SG_DEPTHS)

#endif
