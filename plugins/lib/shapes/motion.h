/* Alignment constants as motions of a frame. */
#ifndef SAGITTA_SHAPES_MOTION_H
#define SAGITTA_SHAPES_MOTION_H

#include "vector.h"

#include <sagitta/physics/alignment.h>

sg_placement_t placement_moved(const sg_placement_t *nominal,
                               const sg_constants_t *by);

/* The reverse, for a turn of less than pi. Its geometry id is 0. */
sg_constants_t constants_between(const sg_placement_t *nominal,
                                 const sg_placement_t *moved);

#endif
