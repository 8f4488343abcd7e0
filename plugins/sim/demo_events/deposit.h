/* The cells that an ideal helix lights up. */
#ifndef SAGITTA_DEMO_DEPOSIT_H
#define SAGITTA_DEMO_DEPOSIT_H

#include "events/cell_list.h"

/* It starts on the z axis, in a field along z. */
typedef struct {
    double z, phi, cot_theta;
    double curvature; /* 1/mm, positive if phi grows along the track */
} helix_t;

/* Follows the first half turn through the list's detector. A cell's charge is
 * the path in it, in mm. */
sg_status_t deposit(const helix_t *helix, sg_cell_list_t *cells,
                    sg_error_t *error);

#endif
