/* Alignment constants and hot channels, as steps that learn them from the
 * events hand them to `detector`. */
#ifndef SAGITTA_PHYSICS_ALIGNMENT_H
#define SAGITTA_PHYSICS_ALIGNMENT_H

#include <sagitta/physics/detector.h>

/* The detector as its files describe it, before any alignment. */
#define SG_NOMINAL_PORT(flags)                                                 \
    SG_CONDITIONS_PORT(flags, "nominal_detector", SG_DETECTOR_LAYOUT,          \
                       SG_DETECTOR_VERSION, "the detector before alignment")

/* A sensor is turned about its nominal centre, and then shifted. Both are along
 * the global axes; the rotation is its axis times its angle. */
typedef struct {
    uint64_t geometry_id;
    double shift[3];    /* mm */
    double rotation[3]; /* rad */
} sg_constants_t;

/* The block is an array of sg_constants_t by ascending id, which may be empty.
 * Each takes the place of what the alignment's file says of that sensor. */
#define SG_CORRECTIONS_PORT(flags)                                             \
    SG_CONDITIONS_PORT(flags, "corrections", "sagitta.corrections", 1,         \
                       "alignment constants that a step has learnt")

typedef struct {
    uint64_t geometry_id;
    uint32_t channel0, channel1;
} sg_channel_t;

/* The block is an array of sg_channel_t, which may be empty. They are masked
 * beside those of the mask's file. */
#define SG_HOT_CHANNELS_PORT(flags)                                            \
    SG_CONDITIONS_PORT(flags, "hot_channels", "sagitta.hot_channels", 1,       \
                       "channels that a step has found to be hot")

#endif
