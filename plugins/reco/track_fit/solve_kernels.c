/* Fits each candidate on its first surface, and lists those to be mended. */
#include "clusters.h"
#include "solve.h"

SG_FN void fit_model(SG_UNUSED sg_ctx_t ctx, const fit_t *a, uint32_t member)
{
    const uint32_t event = SG_EVENT_OF(a->in.members, member);
    const members_t m = {event, member, member + 1};
    model_cluster(a, event, hit_of(a, m, member), a->clusters[member],
                  a->nodes[member].residual, a->nodes[member].variance);
}
SG_ITEM_KERNEL(fit_model, fit_t, 128, 6)

SG_FN void fit_solve(SG_UNUSED sg_ctx_t ctx, const fit_t *a, uint32_t item)
{
    const uint32_t row = a->ordered[item];
    solution_t *s = &a->solutions[row];
    if (s->status != SG_FIT_DONE) {
        return;
    }
    members_t m = members_of(a, row);
    m.end = s->end;
    if (solve(a, m, s) != SG_NONE || needs_new_reference(a, s, 1)) {
        a->waiting[sg_atomic_add(a->n_waiting, 1)] = row;
    }
}
SG_ITEM_KERNEL(fit_solve, fit_t, 64, 8)
