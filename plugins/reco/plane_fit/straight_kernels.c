/* The fit and its residuals where there is no field. */
#define STRAIGHT
#include "fit.h"
#include "residuals.h"

SG_ITEM_KERNEL(fit_straight, plane_fit_t, 128, 4)
SG_ITEM_KERNEL(cross_straight, plane_fit_t, 128, 4)
