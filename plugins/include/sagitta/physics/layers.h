/* The "layers" conditions: a detector as a track finder sees it.
 *
 * Surfaces are grouped into barrels and discs around the z axis, from their
 * places alone. A barrel stands `at` a radius and extends `along` z; a disc
 * stands at a z and extends along the radius. Each layer knows where it has
 * live sensors, what material it puts in a track's way, and which layers a
 * track may cross before and after it. */
#ifndef SAGITTA_PHYSICS_LAYERS_H
#define SAGITTA_PHYSICS_LAYERS_H

#include <sagitta/physics/detector.h>

#define SG_LAYERS_LAYOUT "sagitta.layers"
#define SG_LAYERS_VERSION 1
#define SG_LAYERS_PORT(flags)                                                  \
    SG_CONDITIONS_PORT(flags, "layers", SG_LAYERS_LAYOUT, SG_LAYERS_VERSION,   \
                       "the detector as barrels and discs, with their links")

#define SG_MAX_LAYERS 1024u
#define SG_LAYER_TURNS 128u /* bins in azimuth, from -pi */
#define SG_LAYER_STEPS 64u  /* bins along a layer */
#define SG_LINK_STEPS 16u   /* the same, for its links */
#define SG_FULL_COVER 255u
#define SG_MAX_RANK 3u

/* Barrels come first, by radius, and then discs, by z. */
typedef struct {
    float at, depth; /* its surfaces lie within `depth` of `at` */
    float low, high; /* its range along */
    float per_step;  /* SG_LAYER_STEPS over that range */
    uint32_t volume; /* as in the geometry ids; SG_NONE if it is passive */
    uint32_t n_sensors;
    uint32_t is_disc;
} sg_layer_t;

/* What a track meets at right angles. */
typedef struct {
    float x0; /* radiation lengths */
    float
        loss; /* GeV: the factor before Bethe's bracket, at the light's speed */
} sg_matter_t;

typedef struct {
    float centre[3], u[3], v[3];
    float radius;              /* of a cylinder */
    float middle[2], reach[2]; /* the range of each local coordinate */
    float area;                /* mm^2 */
    sg_matter_t matter;
    uint16_t layer;
    uint8_t shape;
    uint8_t is_masked; /* as a whole, so that its hits are on no track */
} sg_layer_sensor_t;

/* Straight lines in r and z through a step of a layer cross `layer` if they
 * meet the z axis between `low` and `high`. */
typedef struct {
    float low, high;
    float x0_between; /* on the way there, for such a line */
    float x0_beyond;  /* of an inward link: in that layer and inside it */
    uint16_t layer;
    uint8_t skips; /* whole layers of sensors on the way: 0 or 1 */
    uint8_t rank;  /* of an inward link: those inside it, to SG_MAX_RANK */
} sg_link_t;

enum { SG_INWARDS, SG_OUTWARDS };

/* `matter` has an entry for each layer and step, averaged over the azimuth, and
 * `cover` one for each layer, turn and step: the part of it that live sensors
 * cover. The links of a layer, a step and a way begin at their `first_link`.
 * Sensors ascend by their `ids`. */
#define SG_LAYER_TABLES(X)                                                     \
    X(sg_layer_t, layers)                                                      \
    X(sg_matter_t, matter)                                                     \
    X(uint8_t, cover)                                                          \
    X(uint32_t, first_link)                                                    \
    X(sg_link_t, links)                                                        \
    X(uint64_t, ids)                                                           \
    X(sg_layer_sensor_t, sensors)

typedef struct {
    uint32_t n_layers, n_barrels, n_sensors;
    float r_max, z_min, z_max; /* of all layers */
} sg_layers_size_t;

/* The block's header. Each `_at` counts bytes from its start. */
#define SG_X_LAYER_OFFSET(type, name) uint64_t name##_at;
typedef struct {
    sg_layers_size_t size;
    SG_LAYER_TABLES(SG_X_LAYER_OFFSET)
} sg_layers_block_t;

/* A view of the block, to pass to kernels. */
#define SG_X_LAYER_TABLE(type, name) const type *name;
typedef struct {
    sg_layers_size_t size;
    SG_LAYER_TABLES(SG_X_LAYER_TABLE)
} sg_layers_t;

#define SG_X_LAYER_VIEW(type, name)                                            \
    view.name = (const type *)((const char *)copy + block->name##_at);

/* `copy` is the conditions' `host` or `device`. */
SG_HOST_INLINE sg_layers_t sg_layers_view(const sg_conditions_t *conditions,
                                          const void *copy)
{
    const sg_layers_block_t *block =
        (const sg_layers_block_t *)conditions->host;
    sg_layers_t view;
    view.size = block->size;
    SG_LAYER_TABLES(SG_X_LAYER_VIEW)
    return view;
}

/* The bin of `count` that holds `at`, or the nearest. */
SG_INLINE uint32_t sg_bin_of(float at, uint32_t count)
{
    return (uint32_t)sg_minf(at > 0 ? at : 0, (float)(count - 1));
}

SG_INLINE uint32_t sg_layer_step(const sg_layer_t *layer, float along)
{
    return sg_bin_of((along - layer->low) * layer->per_step, SG_LAYER_STEPS);
}

SG_INLINE uint32_t sg_link_slot(uint32_t layer, uint32_t step, uint32_t way)
{
    return (layer * SG_LINK_STEPS + step / (SG_LAYER_STEPS / SG_LINK_STEPS)) *
               2 +
           way;
}

/* The sensor with a geometry id, or SG_NONE. */
SG_INLINE uint32_t sg_layer_sensor(const sg_layers_t *layers, uint64_t id)
{
    uint32_t low = 0;
    for (uint32_t count = layers->size.n_sensors; count > 1;) {
        const uint32_t half = count / 2;
        low += layers->ids[low + half] <= id ? half : 0;
        count -= half;
    }
    return layers->size.n_sensors && layers->ids[low] == id ? low : SG_NONE;
}

#endif
