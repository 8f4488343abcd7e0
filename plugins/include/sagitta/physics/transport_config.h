/* What the host gives a transport kernel of either precision, by value. */
#ifndef SAGITTA_PHYSICS_TRANSPORT_CONFIG_H
#define SAGITTA_PHYSICS_TRANSPORT_CONFIG_H

#include <sagitta/physics/field.h>
#include <sagitta/physics/geometry.h>

/* The kinds of motion: no field, a constant one, or a map. */
enum { SG_STRAIGHT, SG_UNIFORM, SG_MAPPED, SG_MOTIONS };

/* The tasks of sg_errors_stop, in actors.h. */
enum {
    SG_DO_COVARIANCE = 1,
    SG_DO_MATERIAL = 2,
    SG_DO_LOSS_JACOBIAN = 4 /* lets the energy loss act on the covariance */
};

#define SG_ELECTRON_MASS 0.51099895069e-3
#define SG_MUON_MASS 0.1056583755

/* A step spans at most this many cells of a map, lest it jump a magnet. */
#define SG_CELLS_PER_STEP 4

/* Lengths are in mm, masses and momenta in GeV. */
typedef struct {
    sg_geometry_t geometry;
    const sg_bfield_t *map;
    sg_number_t field[3]; /* a constant one */
    sg_number_t map_reach;
    sg_number_t sign;           /* 1 forwards, -1 backwards */
    sg_number_t step_tolerance; /* of the error estimate of one step */
    sg_number_t path_tolerance; /* what is nearer counts as the same place */
    sg_number_t max_step, path_limit, min_momentum;
    sg_number_t mass;
    uint32_t max_steps;
    uint32_t motion;
    uint32_t is_electron; /* or a positron, for scattering */
    uint32_t frozen_time;
    uint32_t synchronised; /* a warp's lanes run their actors together */
} sg_transport_config_t;

/* The defaults: a muon, forwards. Without a field the tracks are straight. */
SG_HOST_INLINE sg_transport_config_t
sg_transport_config(const sg_conditions_t *geometry,
                    const sg_conditions_t *field, bool is_double)
{
    sg_transport_config_t config;
    memset(&config, 0, sizeof config);
    config.geometry = sg_geometry_view(geometry, is_double);
    config.sign = sg_number(1);
    config.step_tolerance = sg_number(1e-4);
    /* In a large detector, single precision cannot tell a micron. */
    const float noise =
        3e-7f * ((const sg_geometry_block_t *)geometry->host)->extent;
    config.path_tolerance =
        sg_number(!is_double && noise > 1e-3f ? (double)noise : 1e-3);
    config.max_step = config.path_limit = sg_number(5000);
    config.mass = sg_number(SG_MUON_MASS);
    config.max_steps = 100000;
    if (!field) {
        return config;
    }
    const sg_bfield_t *header = (const sg_bfield_t *)field->host;
    double cells_per_mm = 1e-9;
    for (int i = 0; i < 3; i++) {
        config.field[i] = sg_number(header->constant[i]);
        for (int j = 0; j < 3; j++) {
            const double rate = sg_abs(header->to_grid[i][j]);
            cells_per_mm = rate > cells_per_mm ? rate : cells_per_mm;
        }
    }
    config.map = (const sg_bfield_t *)field->device;
    config.map_reach = sg_number(SG_CELLS_PER_STEP / cells_per_mm);
    config.motion = header->kind == SG_BFIELD_CONSTANT ? SG_UNIFORM : SG_MAPPED;
    return config;
}

#endif
