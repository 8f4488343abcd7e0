#include <sagitta/kernel.h>

#include "probe.h"

SG_FN void probe_field(sg_ctx_t ctx, const probe_args_t *a, uint32_t item)
{
    (void)ctx;
    if (item <= a->tracks.rows.n_events) {
        a->probes.rows.offsets[item] =
            PROBE_VALUES * a->tracks.rows.offsets[item];
    }
    if (item >= SG_SIZE(a->tracks.rows)) {
        return;
    }
    const double at[3] = {a->tracks.x[item], a->tracks.y[item],
                          a->tracks.z[item]};
    const float atf[3] = {(float)at[0], (float)at[1], (float)at[2]};
    double *full = a->probes.full + PROBE_VALUES * item;
    float *single = a->probes.single + PROBE_VALUES * item;
    sg_bfield_gradient(a->field, at, full, full + 3);
    sg_bfield_gradientf(a->field, atf, single, single + 3);
    sg_bfield_atf(a->field, atf, single);
}
SG_ITEM_KERNEL(probe_field, probe_args_t, 64, 1)
