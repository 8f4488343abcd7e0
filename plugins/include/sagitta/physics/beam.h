/* The "beam" conditions: where collisions happen, and what particle a track is
 * taken to be. Steps take them through an optional port. */
#ifndef SAGITTA_PHYSICS_BEAM_H
#define SAGITTA_PHYSICS_BEAM_H

#include <sagitta/plugin.h>

#define SG_BEAM_LAYOUT "sagitta.beam"
#define SG_BEAM_VERSION 1
#define SG_BEAM_PORT(flags)                                                    \
    SG_CONDITIONS_PORT(flags, "beam", SG_BEAM_LAYOUT, SG_BEAM_VERSION,         \
                       "the luminous region and the particle assumed")

/* GeV: assumed of a test beam where neither it nor a field tells its momentum.
 */
#define SG_ASSUMED_MOMENTUM 2.0

typedef struct {
    double position[3]; /* mm: the middle of the luminous region */
    double sigma[3];    /* mm: its size; 0 where that is not known */
    double tilt[2];     /* dx/dz and dy/dz of its axis */
    double mass;        /* GeV */
    double momentum;    /* GeV: of a test beam; 0 where that is not known */
} sg_beam_t;

/* The beam at `port`. With none there, it is at the origin, of unknown size,
 * and tracks are pions. */
SG_HOST_INLINE sg_beam_t sg_beam_of(const sg_batch_t *batch, uint32_t port)
{
    const sg_beam_t none = {{0, 0, 0}, {0, 0, 0}, {0, 0}, 0.13957039, 0};
    const sg_conditions_t *given = batch->conditions[port];
    return given ? *(const sg_beam_t *)given->host : none;
}

#endif
