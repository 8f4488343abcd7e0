/* Finds the likeliest triplet around each hit on pixels, and picks those that
 * are worth following. */
#include "windows.h"

/* A hit with more pairs and third hits than this is in no real event. */
#define MAX_TRIES 1000000u
/* Of a pair around collisions: the difference in azimuth that is always tried.
 */
#define LEAST_TURN 0.02f

typedef struct {
    const spot_t *middle;
    uint32_t event, plane, n_tries;
    float var_x, var_y; /* of the middle hit */
    float odds;         /* of the best, which is */
    uint64_t rows;
    triplet_t best;
} seeding_t;

SG_FN float variance_along(const search_t *a, const spot_t *spot, int axis)
{
    const sg_plane_frame_t *f =
        &sg_plane_sensors(a->model.block)[spot->sensor].frame;
    return spot->variance[0] * square(f->u[axis]) +
           spot->variance[1] * square(f->v[axis]);
}

/* A pair, as a line at the middle hit. */
typedef struct {
    line_t line;
    uint32_t spot, plane;
    float per_dz, var_x, var_y; /* of its other hit */
    float kick, odds;
} doublet_t;

SG_FN void offer(const search_t *a, seeding_t *s, const doublet_t *d,
                 uint32_t third, float odds)
{
    const uint64_t rows =
        (uint64_t)a->spots[d->spot].row << 32 | a->spots[third].row;
    if (odds > s->odds || (odds == s->odds && rows < s->rows)) {
        const bool is_forward = way_of(&a->model, &d->line) > 0;
        s->odds = odds;
        s->rows = rows;
        s->best.inner = is_forward ? third : d->spot;
        s->best.outer = is_forward ? d->spot : third;
    }
}

SG_FN void try_thirds(const search_t *a, seeding_t *s, const doublet_t *d,
                      uint32_t plane, float odds)
{
    const uint32_t *cells = cells_of(a, s->event, plane);
    if (cells[0] == cells[a->n_bins]) {
        return;
    }
    const station_t *station = &a->stations[plane];
    const line_t *l = &d->line;
    const float dz = station->z - l->z, f = dz * d->per_dz;
    const float x = l->p[X] + dz * l->p[TX], y = l->p[Y] + dz * l->p[TY];
    /* The third hit's own error is added once it is known. */
    const float spread = d->kick * dz * dz;
    float xx = s->var_x * square(1 - f) + d->var_x * f * f + spread, xy = 0;
    float yy = s->var_y * square(1 - f) + d->var_y * f * f + spread;
    if (a->model.field) {
        const float *own = a->stations[s->plane].bend;
        const float *other = a->stations[d->plane].bend;
        const float bx = station->bend[0] - own[0] - f * (other[0] - own[0]);
        const float by = station->bend[1] - own[1] - f * (other[1] - own[1]);
        /* Steep tracks also bend across the field's main way. */
        const float across = (bx * bx + by * by) * (1e-4f + slope2(l));
        xx += a->qop_variance * (bx * bx + 0.01f * across);
        xy += a->qop_variance * bx * by;
        yy += a->qop_variance * (by * by + 0.01f * across);
    }
    const sg_plane_t *about = &a->model.planes[plane];
    const float pitch = sg_max(about->pitch[0], about->pitch[1]);
    const float reach =
        a->pass.sigmas * sg_root(sg_max(xx, yy) + pitch * pitch / 12) +
        station->depth * sg_root(slope2(l));
    range_t range =
        range_around(a, cells, key_of(a, x, y), key_reach(a, x, y, reach));
    for (uint32_t i; (i = next_in(a, &range)) != SG_NONE;) {
        const spot_t *third = &a->spots[i];
        const float rx = third->x - x - (third->z - station->z) * l->p[TX];
        const float ry = third->y - y - (third->z - station->z) * l->p[TY];
        s->n_tries++;
        if (rx * rx + ry * ry > reach * reach) {
            continue;
        }
        const float sxx = xx + variance_along(a, third, 0);
        const float syy = yy + variance_along(a, third, 1);
        const float per_root = sg_inverse_root(sxx * syy - xy * xy + SG_TINY);
        const float chi2 = (rx * rx * syy - 2 * rx * ry * xy + ry * ry * sxx) *
                           square(per_root);
        offer(a, s, d, i, odds * tails(chi2, false) * per_root * a->rooms[i]);
    }
}

/* Beyond the second plane, which may be the other side's, a hit is missing. */
SG_FN float odds_of_link(const search_t *a, uint32_t link)
{
    return link < 2 ? 1 : a->hole_odds;
}

SG_FN void try_pairs(const search_t *a, seeding_t *s, uint32_t link)
{
    const station_t *own = &a->stations[s->plane];
    const spot_t *m = s->middle;
    doublet_t d;
    d.plane = own->links[1][link];
    const uint32_t *cells = cells_of(a, s->event, d.plane);
    const float count = spots_in(a, cells);
    if (count == 0) {
        return;
    }
    range_t range =
        range_around(a, cells, m->key,
                     sg_max(sg_div(a->pass.partners, count + 1), LEAST_TURN));
    while ((d.spot = next_in(a, &range)) != SG_NONE &&
           s->n_tries <= MAX_TRIES) {
        const spot_t *other = &a->spots[d.spot];
        const float dz = other->z - m->z;
        s->n_tries++;
        d.per_dz = sg_div(1, sg_absf(dz) > 1e-3f ? dz : 1e-3f);
        const line_t line = {{m->x, m->y, (other->x - m->x) * d.per_dz,
                              (other->y - m->y) * d.per_dz, 0},
                             m->z};
        const float t2 = slope2(&line), per_dz2 = square(d.per_dz);
        d.line = line;
        d.var_x = variance_along(a, other, 0);
        d.var_y = variance_along(a, other, 1);
        d.kick = own->kick * usual_softness(&a->model, t2) * square(1 + t2);
        const float var_at = (s->var_x + s->var_y) / 2;
        const float var_slope =
            (var_at + (d.var_x + d.var_y) / 2) * per_dz2 + d.kick;
        d.odds = slope_density(a, &line, var_at, var_slope, 1) * per_dz2 *
                 a->rooms[d.spot] * odds_of_link(a, link);
        if (d.odds < a->pass.min_pair_odds || t2 > MAX_SLOPE) {
            continue;
        }
        for (uint32_t k = 0; k < a->pass.reach && own->links[0][k] != NO_PLANE;
             k++) {
            try_thirds(a, s, &d, own->links[0][k], d.odds * odds_of_link(a, k));
        }
    }
}

SG_FN bool has_thirds(const search_t *a, const seeding_t *s)
{
    const uint16_t *links = a->stations[s->plane].links[0];
    bool has_any = false;
    for (uint32_t k = 0; k < a->pass.reach && links[k] != NO_PLANE; k++) {
        const uint32_t *cells = cells_of(a, s->event, links[k]);
        has_any |= cells[0] < cells[a->n_bins];
    }
    return has_any;
}

SG_FN void seed_spot(sg_ctx_t ctx, const search_t *a, uint32_t spot)
{
    const spot_t *middle = &a->spots[spot];
    seeding_t s = {middle,
                   event_of(a, middle->row),
                   plane_of(a, middle),
                   0,
                   variance_along(a, middle, 0),
                   variance_along(a, middle, 1),
                   a->pass.min_seed_odds,
                   0,
                   {SG_NONE, SG_NONE}};
    const station_t *own = &a->stations[s.plane];
    if (a->model.planes[s.plane].kind == SG_PLANE_PIXELS && has_thirds(a, &s) &&
        !sg_atomic_load(&a->events[s.event].is_refused)) {
        for (uint32_t k = 0; k < a->pass.reach && own->links[1][k] != NO_PLANE;
             k++) {
            try_pairs(a, &s, k);
        }
    }
    if (s.n_tries > MAX_TRIES) {
        refuse(ctx, a, s.event);
    }
    a->triplets[spot] = s.best;
}
SG_ITEM_KERNEL(seed_spot, search_t, 128, 8)

/* A track has a seed at each of its inner hits, and the last one will do. */
SG_FN void pick_triplet(sg_ctx_t ctx, const search_t *a, uint32_t spot)
{
    const triplet_t t = a->triplets[spot];
    if (t.inner == SG_NONE ||
        (!a->pass.follows_all && a->triplets[t.outer].inner == spot)) {
        return;
    }
    const uint32_t row = a->spots[spot].row;
    const origin_t origin = {
        {t.inner, spot, t.outer, SG_NONE, SG_NONE}, event_of(a, row), row};
    enqueue(ctx, a, &origin);
}
SG_ITEM_KERNEL(pick_triplet, search_t, 256, 4)
