/* The "modules" conditions: how each sensor is segmented and where it is. */
#ifndef SAGITTA_PHYSICS_MODULES_H
#define SAGITTA_PHYSICS_MODULES_H

#include <sagitta/physics/geometry_id.h>
#include <sagitta/plugin.h>

#define SG_MODULES_LAYOUT "sagitta.modules"
#define SG_MODULES_VERSION 1
#define SG_MODULES_PORT(flags)                                                 \
    SG_CONDITIONS_PORT(flags, "modules", SG_MODULES_LAYOUT,                    \
                       SG_MODULES_VERSION,                                     \
                       "segmentation and placement of the sensors")

#define SG_MAX_CHANNELS 65536u /* on one axis */

/* An axis has bins + 1 edges, from `first_edge` on in the block's edges. */
typedef struct {
    uint32_t bins;
    uint32_t first_edge;
    /* If edge k is edge 0 + k * pitch, each step rounded to float; else 0. */
    float pitch;
} sg_readout_axis_t;

/* One sensor, or all sensors of a layer, of a volume or of the detector. */
typedef struct {
    uint64_t key; /* the geometry id, with zeros for the parts left open */
    sg_readout_axis_t axes[2];
    float shift[2];     /* mm, added to each cluster's position */
    uint8_t dimensions; /* 1 for strips, else 2 */
    uint8_t swapped;    /* 1 where local 1 is the first measured coordinate */
    uint8_t placed;     /* 1 if the rest is known */
    uint8_t innermost;  /* 1 on the barrel layer nearest to the beam */
    float centre[3], u[3], v[3];
} sg_sensor_t;

/* The block's header. Sensors ascend by key. */
typedef struct {
    uint32_t n_sensors;
    uint32_t sensors_at; /* bytes from the start of the block */
    uint32_t edges_at;
    uint32_t has_patterns; /* 0 if each entry is one sensor, by its full id */
    /* Of a float for each sensor; 0 for none. A header that ends before it,
     * as `sensors_at` tells, has none either. */
    uint32_t thicknesses_at;
    uint32_t masks_at;   /* likewise, of a sg_channel_mask_t for each sensor */
    uint32_t nominal_at; /* likewise, of such a block from before alignment */
    uint32_t reserved;
} sg_modules_t;

SG_INLINE const sg_sensor_t *sg_sensors(const sg_modules_t *modules)
{
    return (const sg_sensor_t *)((const char *)modules + modules->sensors_at);
}

SG_INLINE const float *sg_edges(const sg_modules_t *modules)
{
    return (const float *)((const char *)modules + modules->edges_at);
}

/* The same sensors where the detector's files put them, and with no mask if
 * that is elsewhere. Points in files of events are in that frame. */
SG_INLINE const sg_modules_t *sg_nominal_modules(const sg_modules_t *modules)
{
    return modules->sensors_at < sizeof *modules
               ? modules
               : (const sg_modules_t *)((const char *)modules +
                                        modules->nominal_at);
}

/* How deep a sensor collects charge, in mm from face to face; 0 if unknown. */
SG_INLINE float sg_sensor_thickness(const sg_modules_t *modules,
                                    uint32_t sensor)
{
    if (modules->sensors_at < sizeof *modules || !modules->thicknesses_at) {
        return 0;
    }
    return ((const float *)((const char *)modules +
                            modules->thicknesses_at))[sensor];
}

/* The width of an axis's mean channel, over sqrt(12). */
SG_INLINE float sg_resolution(const sg_modules_t *modules,
                              sg_readout_axis_t axis)
{
    const float *edges = sg_edges(modules) + axis.first_edge;
    return (edges[axis.bins] - edges[0]) / (float)axis.bins * 0.28867513f;
}

SG_INLINE float sg_axis_middle(const sg_modules_t *modules,
                               sg_readout_axis_t axis)
{
    const float *edges = sg_edges(modules) + axis.first_edge;
    return (edges[0] + edges[axis.bins]) / 2;
}

SG_INLINE uint32_t sg_sensor_with_key(const sg_modules_t *modules, uint64_t key)
{
    const sg_sensor_t *sensors = sg_sensors(modules);
    uint32_t low = 0;
    for (uint32_t count = modules->n_sensors; count > 1;) {
        const uint32_t half = count / 2;
        low += sensors[low + half].key <= key ? half : 0;
        count -= half;
    }
    return modules->n_sensors && sensors[low].key == key ? low : SG_NONE;
}

/* The entry for some leading parts of an id: that with its extra byte, or else
 * that for any. */
SG_INLINE uint32_t sg_sensor_like(const sg_modules_t *modules, uint64_t id,
                                  uint64_t parts)
{
    const uint32_t found =
        sg_sensor_with_key(modules, id & (parts | SG_ID_EXTRA));
    return found == SG_NONE && id & SG_ID_EXTRA
               ? sg_sensor_with_key(modules, id & parts)
               : found;
}

/* The most specific entry for a geometry id, or SG_NONE. */
SG_INLINE uint32_t sg_find_sensor(const sg_modules_t *modules, uint64_t id)
{
    if (!modules->has_patterns) {
        return sg_sensor_with_key(modules, id);
    }
    uint32_t found = sg_sensor_like(
        modules, id, SG_ID_VOLUME | SG_ID_LAYER | SG_ID_SENSITIVE);
    if (found == SG_NONE) {
        found = sg_sensor_like(modules, id, SG_ID_VOLUME | SG_ID_LAYER);
    }
    if (found == SG_NONE) {
        found = sg_sensor_like(modules, id, SG_ID_VOLUME);
    }
    return found == SG_NONE ? sg_sensor_like(modules, id, 0) : found;
}

/* In place of a channel: all of them on that axis. */
#define SG_ALL_CHANNELS SG_MAX_CHANNELS

enum { SG_MASKS_CHANNELS = 1, SG_MASKS_LINES = 2, SG_MASKS_SENSOR = 4 };

/* A sensor's dead and hot channels, as a hash table of sg_channel_key. */
typedef struct {
    uint32_t kinds;     /* SG_MASKS_; 0 if it has none */
    uint32_t keys_at;   /* bytes from the start of the block */
    uint32_t last_slot; /* one less than a power of two */
    uint32_t sieve[2];  /* by axis, a bit for each masked channel modulo 32 */
} sg_channel_mask_t;

/* By sensor, or NULL if no channel is masked. */
SG_INLINE const sg_channel_mask_t *sg_channel_masks(const sg_modules_t *modules)
{
    return modules->sensors_at < sizeof *modules || !modules->masks_at
               ? NULL
               : (const sg_channel_mask_t *)((const char *)modules +
                                             modules->masks_at);
}

/* 0 for most channels that are not masked, if few are. */
SG_INLINE uint32_t sg_may_be_masked(sg_channel_mask_t mask, uint32_t channel0,
                                    uint32_t channel1)
{
    return mask.sieve[0] >> channel0 % 32 & mask.sieve[1] >> channel1 % 32 & 1;
}

SG_INLINE uint64_t sg_channel_key(uint32_t channel0, uint32_t channel1)
{
    return ((uint64_t)channel1 << 17 | channel0) + 1;
}

/* The slot that holds a key, or else the empty one where it would go. */
SG_INLINE const uint64_t *sg_mask_slot(const sg_modules_t *modules,
                                       sg_channel_mask_t mask, uint64_t key)
{
    const uint64_t *keys =
        (const uint64_t *)((const char *)modules + mask.keys_at);
    uint32_t slot = (uint32_t)(key * 0x9e3779b97f4a7c15ull >> 32);
    for (;; slot++) {
        const uint64_t held = keys[slot &= mask.last_slot];
        const uint64_t unlike = held ^ key;
        /* One branch for both ends of the search, which a CPU can foresee. */
        if ((held < unlike ? held : unlike) == 0) {
            return keys + slot;
        }
    }
}

SG_INLINE bool sg_mask_has(const sg_modules_t *modules, sg_channel_mask_t mask,
                           uint32_t channel0, uint32_t channel1)
{
    return *sg_mask_slot(modules, mask, sg_channel_key(channel0, channel1)) !=
           0;
}

/* Whether a channel of a sensor, as sg_find_sensor gives it, is dead or hot. */
SG_INLINE bool sg_is_masked(const sg_modules_t *modules, uint32_t sensor,
                            uint32_t channel0, uint32_t channel1)
{
    const sg_channel_mask_t *masks = sg_channel_masks(modules);
    if (!masks || !sg_may_be_masked(masks[sensor], channel0, channel1)) {
        return false;
    }
    const sg_channel_mask_t mask = masks[sensor];
    const bool has = sg_mask_has(modules, mask, channel0, channel1);
    if (mask.kinds == SG_MASKS_CHANNELS) {
        return has;
    }
    return has || mask.kinds & SG_MASKS_SENSOR ||
           sg_mask_has(modules, mask, channel0, SG_ALL_CHANNELS) ||
           sg_mask_has(modules, mask, SG_ALL_CHANNELS, channel1);
}

/* Whether it is masked as a whole. */
SG_INLINE bool sg_is_dead(const sg_modules_t *modules, uint32_t sensor)
{
    const sg_channel_mask_t *masks = sg_channel_masks(modules);
    return masks && masks[sensor].kinds & SG_MASKS_SENSOR;
}

#endif
