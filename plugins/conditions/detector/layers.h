/* A detector as a list of barrels, discs and planes. */
#ifndef SAGITTA_DETECTOR_LAYERS_H
#define SAGITTA_DETECTOR_LAYERS_H

#include "detector/settings.h"

typedef enum { LAYER_BARREL, LAYER_DISC, LAYER_PLANE } layer_kind_t;

/* Pairs are for local 0 and 1: around and along a barrel, around and outwards
 * on a disc, x and y on a plane. */
typedef struct {
    layer_kind_t kind;
    double at;           /* a barrel's r, or else z */
    double ranges[2][2]; /* from and to; the first of a plane alone */
    double x_over_x0;
    double pitch[2];  /* 0 if passive; the second is 0 for strips */
    double module[2]; /* the greatest size of a sensor */
    double stereo;    /* between the strips of two sides; 0 for one side */
    double gap;       /* between those sides */
    double thickness; /* that collects charge; 0 if not given */
    uint32_t volume;
    uint32_t line;
} layer_t;

/* Appends a YAML file's layers to a buffer of layer_t. */
sg_status_t read_layers(const char *path, sg_buffer_t *layers,
                        sg_error_t *error);

sg_status_t read_layer_list(builder_t *builder, const char *path,
                            sg_error_t *error);

#endif
