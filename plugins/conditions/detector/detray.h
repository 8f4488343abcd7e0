/* Reading detray's JSON files. */
#ifndef SAGITTA_DETECTOR_DETRAY_H
#define SAGITTA_DETECTOR_DETRAY_H

#include "detector/builder.h"
#include "document.h"

/* The kinds of file, in the order in which they are read. */
enum {
    DETRAY_GEOMETRY,
    DETRAY_GRIDS,
    DETRAY_HOMOGENEOUS,
    DETRAY_MAPS,
    DETRAY_KINDS
};

/* Fills `paths` with those of the files found, which the caller frees. */
sg_status_t read_detray_folder(builder_t *builder, const char *folder,
                               char *paths[DETRAY_KINDS], sg_error_t *error);

/* Each takes one entry of its file's list, and the builder as `data`. */
document_item_fn read_detray_volume;
document_item_fn read_detray_grids;
document_item_fn read_detray_homogeneous;
document_item_fn read_detray_maps;

/* What grids and material share. */

typedef struct {
    builder_t *builder;
    uint32_t index;
    uint32_t first_surface, n_surfaces;
    const char *name;
} detray_volume_t;

/* The volume that an entry's "volume_link" names. */
sg_status_t detray_linked_volume(builder_t *builder, json_object *entry,
                                 detray_volume_t *volume, sg_error_t *error);

/* The global index for a local one. */
sg_status_t detray_surface_index(const detray_volume_t *volume,
                                 json_object *number, const char *name,
                                 uint32_t *surface, sg_error_t *error);

typedef sg_status_t detray_grid_fn(const detray_volume_t *volume,
                                   json_object *grid, sg_error_t *error);

/* Visits the grids of one entry of data.grids. */
sg_status_t detray_visit_grids(builder_t *builder, json_object *entry,
                               detray_grid_fn *visit, sg_error_t *error);

enum { AXIS_OPEN = 0, AXIS_CLOSED = 1, AXIS_CIRCULAR = 2 };

typedef struct {
    uint32_t bounds; /* AXIS_ */
    uint32_t bins;   /* without an open axis' underflow and overflow */
    uint32_t slots;  /* with them */
    bool regular;
    json_object *edges;
} detray_axis_t;

#define DETRAY_MAX_AXES 3

sg_status_t detray_read_axes(json_object *grid,
                             detray_axis_t axes[DETRAY_MAX_AXES],
                             uint32_t *n_axes, sg_error_t *error);
double detray_edge(const detray_axis_t *axis, uint32_t number);

/* A bin's "loc_index". */
sg_status_t detray_read_bin(json_object *bin, const detray_axis_t *axes,
                            uint32_t n_axes, uint32_t at[DETRAY_MAX_AXES],
                            sg_error_t *error);

#endif
