/* The fit and its residuals in a field. */
#include "fit.h"
#include "residuals.h"

SG_ITEM_KERNEL(fit_bent, plane_fit_t, 128, 4)
SG_ITEM_KERNEL(cross_bent, plane_fit_t, 128, 4)
