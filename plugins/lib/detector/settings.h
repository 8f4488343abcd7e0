/* The provider's parameters, and the detectors that are made from them. */
#ifndef SAGITTA_DETECTOR_SETTINGS_H
#define SAGITTA_DETECTOR_SETTINGS_H

#include "builder.h"

#include <sagitta/physics/geometry_id.h>

enum { BUILTIN_NONE, BUILTIN_BARREL, BUILTIN_TELESCOPE };

typedef struct {
    const char *path;
    uint32_t builtin;

    double thickness;
    sg_reals_t material;
    sg_ints_t thickness_volumes;
    sg_reals_t thickness_values;
    sg_reals_t tube_radii, tube_thicknesses, tube_half_lengths, tube_material;
    double head_on_radius;

    sg_reals_t layer_radii, disc_positions;
    double barrel_half_length, tilt, beam_pipe_radius, beam_pipe_thickness;
    sg_reals_t module_size;

    sg_ints_t under_test;
    const char *alignment, *mask;
    sg_reals_t misalign_shift, misalign_rotation;
    int64_t misalign_seed;

    int64_t planes;
    double plane_spacing;
    sg_reals_t plane_size;

    const char *digitization, *conditions;
    sg_reals_t pitch, pitch_local0, pitch_local1, shift_local0, shift_local1;
    sg_ints_t pitch_volumes, shift_volumes;
} settings_t;

SG_HOST_INLINE bool is_path(const char *setting)
{
    return setting && *setting;
}

/* Volumes of the geometry ids, as TrackML numbers its pixels. */
enum { NEGATIVE_ENDCAP = 7, BARREL = 8, POSITIVE_ENDCAP = 9 };

/* detray's numbers for the form of a volume. */
enum { VOLUME_CYLINDER = 0, VOLUME_CUBOID = 4 };

/* X0 and L0 in mm, A, Z, and the density in g/cm^3. */
extern const double silicon[5];
sg_detector_slab_t slab_of(const double material[5], double thickness);

sg_placement_t placement_of(vec_t centre, vec_t u, vec_t v);

/* Gives the shape, which is a rectangle if the half widths are equal. */
uint32_t set_trapezoid(double *bounds, double h0, double h1, double hy);

/* The slab of a sensor with this geometry id. */
sg_detector_slab_t sensor_slab(const settings_t *settings, uint64_t id);

/* Adds a passive cylinder around the z axis to the latest volume. */
sg_status_t build_tube(builder_t *builder, const settings_t *settings,
                       double radius, double thickness, double half_length,
                       sg_error_t *error);

/* The space between two cylinders around the z axis and two discs. */
typedef struct {
    double r_min, r_max, z_min, z_max;
} cell_t;

/* Closes the latest volume, which is cells[own]. Volume i is cells[i], and
 * each of a cell's walls is either all covered by other cells or not at all. */
sg_status_t build_cell_portals(builder_t *builder, const cell_t *cells,
                               uint32_t count, uint32_t own, sg_error_t *error);

/* A cylinder around the origin, every sensor and every tube. */
cell_t world_around(const builder_t *builder, const settings_t *settings);

/* One volume for all that is built between the two. The second adds the
 * settings' tubes. */
sg_status_t open_world(builder_t *builder, const char *name, sg_error_t *error);
sg_status_t close_world(builder_t *builder, const settings_t *settings,
                        sg_error_t *error);

sg_status_t read_surface_list(builder_t *builder, const settings_t *settings,
                              sg_error_t *error);

sg_status_t check_barrel(const settings_t *settings, sg_error_t *error);
sg_status_t build_barrel(builder_t *builder, const settings_t *settings,
                         sg_error_t *error);
/* Its layers alone, in a volume that is not closed. */
sg_status_t build_layers(builder_t *builder, const settings_t *settings,
                         sg_error_t *error);
sg_status_t build_telescope(builder_t *builder, const settings_t *settings,
                            sg_error_t *error);

#endif
