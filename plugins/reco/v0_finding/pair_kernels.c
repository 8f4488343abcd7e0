/* Picks the tracks that miss the beam, and the pairs of them worth a fit. */
#include "v0_finding.h"
#include "vertex/helix.h"

#include <sagitta/kernel.h>

#define LARGEST_RADIUS 1e7 /* mm; a straighter track has no known charge */
#define MASS_MARGIN 0.04   /* GeV, for what the fit may change */
#define LOOSENESS 2.0      /* of the fit's chi2, likewise */

SG_FN void v0_select(SG_UNUSED sg_ctx_t ctx, const v0_finding_t *a,
                     uint32_t row)
{
    const uint32_t event = SG_EVENT_OF(a->tracks.rows, row);
    const helix_t helix = helix_of(&a->tracks, event, row, a->beam.position);
    const double bz = a->field->constant[2], qop = helix.at[QOP];
    if (!is_usable(&a->tracks, row, &helix) ||
        !(sg_abs(qop * bz) * LARGEST_RADIUS > 1)) {
        return;
    }
    double axis[2];
    v0_axis(a, event, helix.at[Z0], axis);
    const passage_t p = pass(&helix, bz, axis[0], axis[1]);
    const double miss = p.cosine * (p.position[1] - axis[1]) -
                        p.sine * (p.position[0] - axis[0]);
    const double var_beam = v0_beam_variance(a);
    const double least = v0_cut(a, event, a->cuts.min_impact, 1, 2.5);
    if (!has_errors(&p) ||
        !(miss * miss >= least * least * (p.var_left + var_beam))) {
        return;
    }
    const double radius = (qop > 0 ? -p.pt : p.pt) / bz;
    const double sine2 = 1 / (1 + p.cot * p.cot);
    const daughter_t daughter = {
        {p.position[0] - radius * p.sine, p.position[1] + radius * p.cosine},
        radius,
        {(float)axis[0], (float)axis[1]},
        (float)p.position[2],
        (float)p.cosine,
        (float)p.sine,
        (float)p.pt,
        (float)(p.pt * p.cot),
        (float)(p.var_left + p.var_z * sine2),
        (float)(helix.covariance[PHI][PHI] * sine2 +
                helix.covariance[THETA][THETA]),
        row};
    double slopes[N_PARAMETERS];
    for (int i = 0; i < N_PARAMETERS; i++) {
        slopes[i] = p.pt * (1 + miss / radius) * p.slopes[0][i];
    }
    slopes[THETA] += p.pt * miss * p.cot;
    slopes[QOP] -= p.pt * miss / qop;
    const moment_t moment = {(float)(p.pt * miss * (1 + miss / (2 * radius))),
                             (float)(spread_of(&helix, slopes, slopes) +
                                     2 * p.pt * p.pt * var_beam)};
    const uint32_t before =
        sg_atomic_add(&a->counts[N_DAUGHTERS + 2 * event + (qop < 0)], 1);
    const uint32_t slot = qop > 0
                              ? a->tracks.rows.offsets[event] + before
                              : a->tracks.rows.offsets[event + 1] - 1 - before;
    a->daughters[slot] = daughter;
    a->moments[slot] = moment;
}
SG_ITEM_KERNEL(v0_select, v0_finding_t, 128, 1)

/* A daughter at a point of its circle. */
typedef struct {
    double p[3], p2;
} motion_t;

SG_FN motion_t motion_at(const daughter_t *d, const double at[2])
{
    const double pt = (double)d->pt, pz = (double)d->pz, scale = pt / d->radius;
    const motion_t motion = {
        {(d->centre[1] - at[1]) * scale, (at[0] - d->centre[0]) * scale, pz},
        pt * pt + pz * pz};
    return motion;
}

/* Its z there. Adds the variance of its place. */
SG_FN double height_of(const daughter_t *d, const motion_t *m, double *variance)
{
    const double c = (double)d->cosine, s = (double)d->sine;
    const double turn =
        sg_atan2(c * m->p[1] - s * m->p[0], c * m->p[0] + s * m->p[1]);
    const double by_pt = turn * d->radius / (double)d->pt;
    *variance +=
        (double)d->var_place + by_pt * by_pt * m->p2 * (double)d->var_angle;
    return (double)d->z + by_pt * (double)d->pz;
}

/* A chi2, rather too small, for two daughters to come from where their circles
 * meet; or a negative number if no V0 could have decayed there. */
SG_FN double try_meeting(const v0_finding_t *a, const daughter_t *first,
                         const daughter_t *second, double at[2][2],
                         float middle[3])
{
    const motion_t m = motion_at(first, at[0]), n = motion_at(second, at[1]);
    const double outwards =
        (m.p[0] + n.p[0]) * (at[0][0] - (double)first->axis[0]) +
        (m.p[1] + n.p[1]) * (at[0][1] - (double)first->axis[1]);
    float masses[3];
    if (!(outwards > 0) ||
        !v0_masses(&a->cuts, m.p2, n.p2,
                   m.p[0] * n.p[0] + m.p[1] * n.p[1] + m.p[2] * n.p[2],
                   MASS_MARGIN, masses)) {
        return -1;
    }
    double variance = 0;
    const double z[2] = {height_of(first, &m, &variance),
                         height_of(second, &n, &variance)};
    const double apart[3] = {at[0][0] - at[1][0], at[0][1] - at[1][1],
                             z[0] - z[1]};
    double across = 0, size2 = 1e-30;
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        const double normal = m.p[j] * n.p[k] - m.p[k] * n.p[j];
        across += normal * apart[i];
        size2 += normal * normal;
        middle[i] = (float)((i < 2 ? at[1][i] : z[1]) + apart[i] / 2);
    }
    return across * across / (size2 * variance);
}

/* Two circles cross twice. If they do not, their nearest points stand in. */
SG_FN void try_pair(sg_ctx_t ctx, const v0_finding_t *a,
                    const daughter_t *first, const daughter_t *second)
{
    const double dx = second->centre[0] - first->centre[0];
    const double dy = second->centre[1] - first->centre[1];
    const double apart = sg_sqrt(dx * dx + dy * dy) + 1e-30;
    const double c = dx / apart, s = dy / apart;
    const double r1 = sg_abs(first->radius), r2 = sg_abs(second->radius);
    const double along = (r1 * r1 - r2 * r2 + apart * apart) / (2 * apart);
    const bool cross = along * along < r1 * r1;
    const double aside = cross ? sg_sqrt(r1 * r1 - along * along) : 0;
    const double reach[2] = {cross       ? along
                             : along > 0 ? r1
                                         : -r1,
                             cross ? along
                                   : apart + (along > apart ? r2 : -r2)};
    for (int side = 1; side >= (cross ? -1 : 1); side -= 2) {
        double at[2][2];
        for (int i = 0; i < 2; i++) {
            at[i][0] = first->centre[0] + reach[i] * c - side * aside * s;
            at[i][1] = first->centre[1] + reach[i] * s + side * aside * c;
        }
        pair_t pair = {first->row, second->row, {0, 0, 0}};
        const double chi2 = try_meeting(a, first, second, at, pair.at);
        if (chi2 >= 0 && chi2 < LOOSENESS * a->cuts.max_chi2) {
            const uint32_t slot = sg_atomic_add(&a->counts[N_PAIRS], 1);
            if (sg_fits(ctx, a->pair_room, slot + 1ull)) {
                a->pairs[slot] = pair;
            }
        }
    }
}

#define LANES 128
#define TILE                                                                   \
    256 /* negative daughters that a warp sifts before it tries any            \
         */

typedef struct {
    uint32_t slots[SG_WARPS(LANES)][TILE];
} sifted_t;

SG_FN void v0_pair(sg_ctx_t ctx, const v0_finding_t *a, sifted_t *shared,
                   uint32_t group)
{
    const uint32_t event = group / a->groups;
    const uint32_t *counts = a->counts + N_DAUGHTERS + 2 * event;
    const uint32_t begin = a->tracks.rows.offsets[event];
    const uint32_t end = a->tracks.rows.offsets[event + 1];
    const float most2 = (float)(a->cuts.max_pointing * a->cuts.max_pointing);
    uint32_t *const sifted = shared->slots[sg_warp_index(ctx)];
    for (uint32_t i = begin + group % a->groups * sg_warp_count(ctx) +
                      sg_warp_index(ctx);
         i < begin + counts[0]; i += a->groups * sg_warp_count(ctx)) {
        const moment_t own = a->moments[i];
        for (uint32_t next = end - counts[1]; next < end;) {
            uint32_t count = 0;
            for (; next < end && count + SG_WARP <= TILE; next += SG_WARP) {
                const uint32_t j = next + sg_warp_lane(ctx);
                const moment_t other = a->moments[sg_min_u32(j, end - 1)];
                const float sum = own.value + other.value;
                const bool points =
                    j < end &&
                    sum * sum < most2 * (own.variance + other.variance);
                const sg_mask_t mask = sg_warp_ballot(ctx, points);
                if (points) {
                    sifted[count + sg_mask_rank(ctx, mask)] = j;
                }
                count += sg_mask_count(mask);
            }
            sg_warp_barrier(ctx);
            SG_FOR_WARP_LANES (ctx, k, 0, count) {
                try_pair(ctx, a, &a->daughters[i], &a->daughters[sifted[k]]);
            }
            sg_warp_barrier(ctx);
        }
    }
}
SG_GROUP_KERNEL(v0_pair, v0_finding_t, sifted_t, LANES, 1)
