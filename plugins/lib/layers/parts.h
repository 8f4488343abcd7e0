/* What the parts of sg_layers_build share. */
#ifndef SAGITTA_LAYERS_PARTS_H
#define SAGITTA_LAYERS_PARTS_H

#include "build.h"
#include "shapes/shapes.h"

/* A surface that is a sensor or has material. */
typedef struct {
    const sg_detector_surface_t *surface;
    uint64_t id;
    extent_t extent;
    double at;       /* its middle's nominal radius or z */
    uint32_t volume; /* as in sg_layer_t */
    uint32_t layer;
    bool is_disc, is_live, is_masked;
} piece_t;

#define X_BUFFER(type, name) sg_buffer_t name;
typedef struct {
    const sg_host_t *host;
    const sg_detector_t *detector, *nominal;
    sg_layers_size_t size;
    sg_buffer_t pieces; /* those of a layer lie together */
    SG_LAYER_TABLES(X_BUFFER)
    sg_error_t *error;
} layering_t;

/* Each fills its tables from those of the ones before. */
sg_status_t layers_group(layering_t *l, const sg_modules_t *modules);
sg_status_t layers_survey(layering_t *l);
sg_status_t layers_link(layering_t *l);

/* The material at a point of a surface, given in its frame. */
sg_matter_t layers_matter_at(const sg_detector_t *detector,
                             const sg_detector_surface_t *surface, vec_t point);

#endif
