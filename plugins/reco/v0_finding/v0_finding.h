/* What the host side of `v0_finding` and its kernels share.
 *
 * Daughters, pairs and fitted pairs each take any free slot of their list. The
 * last are sorted by their tracks' rows, so results repeat. */
#ifndef V0_FINDING_V0_FINDING_H
#define V0_FINDING_V0_FINDING_H

#include <sagitta/physics/beam.h>
#include <sagitta/physics/field.h>
#include <sagitta/physics/vertices.h>

#define PORTS(X)                                                               \
    X(INPUT, tracks, "tracks", sg_perigees, "displaced ones among them")       \
    X(OPTIONAL_INPUT, vertices, "vertices", sg_vertices,                       \
      "for the beam's axis, should it not be as stated")                       \
    X(CONDITIONS, beam, SG_BEAM_PORT(SG_INPUT | SG_OPTIONAL))                  \
    X(CONDITIONS, field, SG_BFIELD_PORT(SG_INPUT))                             \
    X(OUTPUT, v0s, "v0s", sg_v0s, "K0S and Lambda candidates")

#define V0_CROWD 1000.0 /* tracks */

typedef struct {
    double min_impact, min_flight, max_chi2, max_pointing;
    double k0s_window, lambda_window;
} settings_t;

/* A track that misses the axis, as a circle. */
typedef struct {
    double centre[2], radius; /* the radius is negative if it turns clockwise */
    float axis[2];            /* where the axis is, at its z */
    float z, cosine, sine;    /* where it passes the axis */
    float pt, pz;
    float var_place, var_angle; /* at least those in any direction */
    uint32_t row;
} daughter_t;

/* The canonical angular momentum about the axis, which a field along z keeps.
 * Those of two daughters cancel if their mother came from the axis. */
typedef struct {
    float value, variance;
} moment_t;

typedef struct {
    uint32_t positive, negative; /* rows of the batch's tracks */
    float at[3];
} pair_t;

typedef struct {
    float at[3], variance[3], momenta[2][3], masses[3], chi2;
} decay_t;

enum { N_PAIRS, N_DECAYS, N_DAUGHTERS /* two for each event */ };

typedef struct {
    SG_VIEWS(PORTS)
    settings_t cuts;
    sg_beam_t beam;
    const sg_bfield_t *field;
    uint32_t groups; /* that share an event's pairs */
    uint32_t *counts;
    /* Positive ones from an event's first row on, negative ones from its last
     * row back. */
    daughter_t *daughters;
    moment_t *moments;
    sg_extent_t pair_room, decay_room;
    pair_t *pairs;
    decay_t *decays;
    uint64_t *keys, *sorted_keys;
    uint32_t *slots, *sorted_slots;
    uint32_t *places; /* of the sorted decays in the output, and a spare */
} v0_finding_t;

SG_KERNEL(v0_select, v0_finding_t);
SG_KERNEL(v0_pair, v0_finding_t);
SG_KERNEL(v0_fit, v0_finding_t);
SG_KERNEL(v0_mark, v0_finding_t);
SG_KERNEL(v0_write, v0_finding_t);

SG_INLINE void v0_axis(const v0_finding_t *a, uint32_t event, double z,
                       double at[2])
{
    const sg_vertices_const_t *v = &a->vertices;
    const sg_beam_t *beam = &a->beam;
    at[0] = v->axis_x
                ? (double)v->axis_x[event] + (double)v->tilt_x[event] * z
                : beam->position[0] + beam->tilt[0] * (z - beam->position[2]);
    at[1] = v->axis_y
                ? (double)v->axis_y[event] + (double)v->tilt_y[event] * z
                : beam->position[1] + beam->tilt[1] * (z - beam->position[2]);
}

/* A cut that the workflow leaves open rises from `least` to `most` with the
 * event's tracks, as chance pairs grow with their square. */
SG_INLINE double v0_cut(const v0_finding_t *a, uint32_t event, double given,
                        double least, double most)
{
    const double own =
        most * sg_sqrt(SG_EVENT_SIZE(a->tracks.rows, event) / V0_CROWD);
    return given > 0 ? given : own < least ? least : own < most ? own : most;
}

SG_INLINE double v0_beam_variance(const v0_finding_t *a)
{
    return (a->beam.sigma[0] * a->beam.sigma[0] +
            a->beam.sigma[1] * a->beam.sigma[1]) /
           2;
}

/* Of a positive and a negative particle, from their squared momenta and the
 * product of those: the masses as K0S, Lambda and anti-Lambda. Tells whether
 * one is within its window and a margin. */
SG_INLINE bool v0_masses(const settings_t *cuts, double first2, double second2,
                         double product, double margin, float masses[3])
{
    const double pion2 = SG_PION_MASS * SG_PION_MASS;
    const double proton2 = SG_PROTON_MASS * SG_PROTON_MASS;
    bool fits = false;
    for (int i = 0; i < 3; i++) {
        const double m1 = i == 1 ? proton2 : pion2;
        const double m2 = i == 2 ? proton2 : pion2;
        const double mass = sg_sqrt(sg_abs(
            m1 + m2 + 2 * (sg_sqrt((first2 + m1) * (second2 + m2)) - product)));
        masses[i] = (float)mass;
        fits |= sg_abs(mass - (i ? SG_LAMBDA_MASS : SG_K0S_MASS)) <
                (i ? cuts->lambda_window : cuts->k0s_window) + margin;
    }
    return fits;
}

#endif
