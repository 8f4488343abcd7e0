/* What the finder and the fit know of a stack of planes and its beam. */
#ifndef SAGITTA_STACK_MODEL_H
#define SAGITTA_STACK_MODEL_H

#include <sagitta/physics/beam.h>
#include <sagitta/physics/field.h>
#include <sagitta/physics/planes.h>

#define USUAL_PT 0.4f /* GeV: assumed of tracks from collisions */

typedef struct {
    const sg_planes_t *block;
    const sg_plane_t *planes;
    const sg_bfield_t *field; /* NULL if there is none */
    uint32_t n_planes;
    /* Tracks fly outwards from a luminous region within the stack; otherwise
     * they all fly along z. */
    uint32_t has_collisions;
    float beam_x, beam_y, beam_z, beam_width, beam_length;
    float per_momentum2;   /* of a test beam */
    uint32_t has_momentum; /* whether it states that */
    float mass2;
} model_t;

/* A measurement as a point. */
typedef struct {
    float x, y, z;
    float variance[2]; /* along u and v; 0 where it measures nothing */
    const sg_plane_sensor_t *sensor;
} plane_hit_t;

/* `field` may be NULL. */
SG_HOST_INLINE model_t model_of(const sg_conditions_t *planes,
                                const sg_conditions_t *field, sg_beam_t beam)
{
    const sg_planes_t *block = (const sg_planes_t *)planes->host;
    const sg_plane_t *list = sg_plane_list(block);
    const sg_bfield_t *b = field ? (const sg_bfield_t *)field->host : NULL;
    model_t m;
    m.block = (const sg_planes_t *)planes->device;
    m.planes =
        (const sg_plane_t *)(sg_plane_sensors(m.block) + block->n_sensors);
    m.field =
        b && sg_bfield_bends(b) ? (const sg_bfield_t *)field->device : NULL;
    m.n_planes = block->n_planes;
    m.beam_x = (float)beam.position[0];
    m.beam_y = (float)beam.position[1];
    m.beam_z = (float)beam.position[2];
    m.beam_width = sg_maxf((float)beam.sigma[0], (float)beam.sigma[1]);
    m.beam_length = (float)beam.sigma[2];
    m.has_collisions = m.beam_length > 0 && beam.momentum == 0 &&
                       m.beam_z > list[0].frame.centre[2] &&
                       m.beam_z < list[m.n_planes - 1].frame.centre[2];
    const float momentum =
        (float)(beam.momentum > 0 ? beam.momentum : SG_ASSUMED_MOMENTUM);
    m.per_momentum2 = 1 / (momentum * momentum);
    m.has_momentum = beam.momentum > 0;
    m.mass2 = (float)(beam.mass * beam.mass);
    return m;
}

#endif
