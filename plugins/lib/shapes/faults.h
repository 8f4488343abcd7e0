/* The faults that make a detector unfit for any use. */
#ifndef SAGITTA_SHAPES_FAULTS_H
#define SAGITTA_SHAPES_FAULTS_H

#include "shapes.h"

/* A "detector" block that may have such faults, for validation to list. */
#define UNCHECKED_DETECTOR_PORT(flags)                                         \
    SG_CONDITIONS_PORT(flags, "unchecked_detector",                            \
                       SG_DETECTOR_LAYOUT ".unchecked", SG_DETECTOR_VERSION,   \
                       "the detector as read, faults included")

/* How far from orthonormal a rotation in a file may be. */
#define ROTATION_TOLERANCE 1e-3

typedef enum {
    FAULT_PLACEMENT,
    FAULT_MASK,
    FAULT_LINK,
    FAULT_MATERIAL
} fault_kind_t;

typedef void fault_fn(void *data, fault_kind_t kind, uint32_t surface,
                      const char *text);

/* Calls `on_fault` in surface order, and returns the number of calls. */
uint32_t find_faults(const sg_detector_t *detector, fault_fn *on_fault,
                     void *data);

/* The largest departure of a product of two axes from 0 or 1. */
double placement_error(const sg_placement_t *placement);

typedef struct {
    char text[192];
} label_t;

/* "volume 3 (endcap_3)" and "volume 3 (endcap_3), surface 5 (global 121)". */
label_t volume_label(const sg_detector_t *detector, uint32_t volume);
label_t surface_label(const sg_detector_t *detector, uint32_t surface);

#endif
