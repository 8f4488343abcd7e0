/* The material along an exact ray. */
#ifndef SAGITTA_VALIDATE_BUDGET_H
#define SAGITTA_VALIDATE_BUDGET_H

#include "validate/trial.h"

enum { S_X0, S_L0, T_X0, T_L0, SUMS };

/* The exact sums, and the least and most for a ray within the allowance. */
typedef struct {
    double exact[SUMS], least[SUMS], most[SUMS];
} budget_t;

budget_t material_budget(const sg_detector_t *detector, const curve_t *ray,
                         allowance_t allowance, const sg_buffer_t *hits);

typedef struct {
    double eta;
    double scanned[SUMS], navigated[SUMS];
    bool valid;
} track_sums_t;

/* Writes the plots of sX0 and sL0 against eta, and their numbers. */
sg_status_t write_profiles(const track_sums_t *tracks, uint32_t count,
                           uint32_t bins, const char *detector_name,
                           const sg_batch_t *batch, sg_error_t *error);

#endif
