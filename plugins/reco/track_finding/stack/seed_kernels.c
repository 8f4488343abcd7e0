/* Finds the likeliest triplet around each hit on pixels, and picks those that
 * are worth following. */
#include "windows.h"

/* A hit with more partners on a plane, or a pair with more third hits, is in no
 * real event. */
#define MAX_PARTNERS 1000u
/* Of a pair around collisions: the difference in azimuth that is always tried.
 */
#define LEAST_TURN 0.02f
#define ROW_MASK ((1u << ROW_BITS) - 1)

SG_FN float variance_along(const search_t *a, const spot_t *spot, int axis)
{
    const sg_plane_frame_t *f =
        &sg_plane_sensors(a->model.block)[spot->sensor].frame;
    return spot->variance[0] * square(f->u[axis]) +
           spot->variance[1] * square(f->v[axis]);
}

/* Of two spots, the second on a later plane. */
typedef struct {
    uint32_t middle, upper, event;
    float odds;
} couple_t;

/* A pair, as a line at the middle hit. */
typedef struct {
    couple_t spots;
    uint32_t planes[2]; /* of the middle hit and the upper one, as are */
    float var_x[2], var_y[2];
    line_t line;
    float per_dz, kick;
} doublet_t;

/* Beyond the second plane, which may be the other side's, a hit is missing. */
SG_FN float odds_of_link(const search_t *a, uint32_t link)
{
    return link < 2 ? 1 : a->hole_odds;
}

SG_FN doublet_t doublet_of(const search_t *a, couple_t spots)
{
    const spot_t *m = &a->spots[spots.middle], *upper = &a->spots[spots.upper];
    const float dz = upper->z - m->z;
    const float per_dz = sg_div(1, sg_absf(dz) > 1e-3f ? dz : 1e-3f);
    doublet_t d = {spots,
                   {plane_of(a, m), plane_of(a, upper)},
                   {variance_along(a, m, 0), variance_along(a, upper, 0)},
                   {variance_along(a, m, 1), variance_along(a, upper, 1)},
                   {{m->x, m->y, (upper->x - m->x) * per_dz,
                     (upper->y - m->y) * per_dz, 0},
                    m->z},
                   per_dz,
                   0};
    const float t2 = slope2(&d.line);
    d.kick = a->stations[d.planes[0]].kick * usual_softness(&a->model, t2) *
             square(1 + t2);
    return d;
}

SG_FN float odds_of_pair(const search_t *a, couple_t spots)
{
    const doublet_t d = doublet_of(a, spots);
    const float var_at = (d.var_x[0] + d.var_y[0]) / 2,
                per_dz2 = square(d.per_dz);
    const float var_slope =
        (var_at + (d.var_x[1] + d.var_y[1]) / 2) * per_dz2 + d.kick;
    const bool is_far = d.planes[1] > a->stations[d.planes[0]].links[1][1];
    return slope2(&d.line) > MAX_SLOPE
               ? 0
               : slope_density(a, &d.line, var_at, var_slope, 1) * per_dz2 *
                     a->rooms[spots.upper] * odds_of_link(a, is_far ? 2 : 0);
}

SG_FN void offer(const search_t *a, const doublet_t *d, uint32_t lower,
                 float odds)
{
    const uint32_t begin = a->input.rows.offsets[d->spots.event];
    const uint64_t upper = a->spots[d->spots.upper].row - begin;
    sg_atomic_max64(&a->triplets[d->spots.middle],
                    (uint64_t)(sg_float_bits(odds) >> 15) << 2 * ROW_BITS |
                        upper << ROW_BITS | (a->spots[lower].row - begin));
}

/* The covariance of a third hit's offset from the line, but for its own error:
 * xx, xy, yy. */
SG_FN void spread_on(const search_t *a, const doublet_t *d,
                     const station_t *station, float v[3])
{
    const float dz = station->z - d->line.z, f = dz * d->per_dz;
    const float spread = d->kick * dz * dz;
    v[0] = d->var_x[0] * square(1 - f) + d->var_x[1] * f * f + spread;
    v[1] = 0;
    v[2] = d->var_y[0] * square(1 - f) + d->var_y[1] * f * f + spread;
    if (a->model.field) {
        const float *own = a->stations[d->planes[0]].bend;
        const float *other = a->stations[d->planes[1]].bend;
        const float bx = station->bend[0] - own[0] - f * (other[0] - own[0]);
        const float by = station->bend[1] - own[1] - f * (other[1] - own[1]);
        /* Steep tracks also bend across the field's main way. */
        const float across =
            0.01f * (bx * bx + by * by) * (1e-4f + slope2(&d->line));
        v[0] += a->qop_variance * (bx * bx + across);
        v[1] += a->qop_variance * bx * by;
        v[2] += a->qop_variance * (by * by + across);
    }
}

SG_FN void try_thirds(sg_ctx_t ctx, const search_t *a, const doublet_t *d,
                      uint32_t plane, float odds)
{
    const uint32_t *cells = cells_of(a, d->spots.event, plane);
    if (is_void(a, cells)) {
        return;
    }
    const station_t *station = &a->stations[plane];
    line_t l = d->line;
    l.p[X] += (station->z - l.z) * l.p[TX];
    l.p[Y] += (station->z - l.z) * l.p[TY];
    l.z = station->z;
    float v[3];
    spread_on(a, d, station, v);
    const float reach =
        a->pass.sigmas * sg_root(sg_max(v[0], v[2]) + station->variance) +
        (station->depth + depth_in(a, d->spots.event)) * sg_root(slope2(&l));
    range_t range = range_around(a, cells, key_of(a, l.p[X], l.p[Y]),
                                 key_reach(a, l.p[X], l.p[Y], reach));
    uint32_t count = 0;
    for (uint32_t i; count <= MAX_PARTNERS &&
                     (i = next_near(a, &range, &l, reach)) != SG_NONE;
         count++) {
        const spot_t *third = &a->spots[i];
        const float rx = third->x - l.p[X] - (third->z - l.z) * l.p[TX];
        const float ry = third->y - l.p[Y] - (third->z - l.z) * l.p[TY];
        const float xx = v[0] + variance_along(a, third, 0);
        const float yy = v[2] + variance_along(a, third, 1);
        const float per_root = sg_inverse_root(xx * yy - v[1] * v[1] + SG_TINY);
        const float chi2 = (rx * rx * yy - 2 * rx * ry * v[1] + ry * ry * xx) *
                           square(per_root);
        const float all = odds * tails(chi2, false) * per_root * a->rooms[i];
        if (all > a->pass.min_seed_odds) {
            offer(a, d, i, all);
        }
    }
    if (count > MAX_PARTNERS) {
        refuse(ctx, a, d->spots.event);
    }
}

SG_FN void extend(sg_ctx_t ctx, const search_t *a, const doublet_t *d)
{
    const uint16_t *links = a->stations[d->planes[0]].links[0];
    for (uint32_t k = 0; k < a->pass.reach && links[k] != NO_PLANE &&
                         !is_refused(a, d->spots.event);
         k++) {
        try_thirds(ctx, a, d, links[k], d->spots.odds * odds_of_link(a, k));
    }
}

SG_FN bool has_thirds(const search_t *a, uint32_t event, uint32_t plane)
{
    const uint16_t *links = a->stations[plane].links[0];
    bool has_any = false;
    for (uint32_t k = 0; k < a->pass.reach && links[k] != NO_PLANE; k++) {
        const uint32_t *cells = cells_of(a, event, links[k]);
        has_any |= cells[0] < cells[a->n_bins];
    }
    return has_any;
}

/* Goes through the partners of a hit, link by link. */
typedef struct {
    couple_t spots;
    range_t range;
    uint32_t plane, link, count;
} pairing_t;

SG_FN pairing_t pairing_of(const search_t *a, uint32_t spot)
{
    pairing_t p = {{spot, SG_NONE, 0, 0}, {0, 0, 0, 0, 0, 0}, 0, MAX_REACH, 0};
    if (spot < a->first_spots[a->n_cells]) {
        p.spots.event = event_of(a, a->spots[spot].row);
        p.plane = plane_of(a, &a->spots[spot]);
        const bool is_middle =
            a->model.planes[p.plane].kind == SG_PLANE_PIXELS &&
            has_thirds(a, p.spots.event, p.plane) &&
            !is_refused(a, p.spots.event);
        p.link = is_middle ? 0 : MAX_REACH;
    }
    return p;
}

/* Sets `upper` to the next partner, or to SG_NONE. */
SG_FN void next_partner(sg_ctx_t ctx, const search_t *a, pairing_t *p)
{
    const uint16_t *links = a->stations[p->plane].links[1];
    while ((p->spots.upper = next_in(a, &p->range)) == SG_NONE &&
           p->link < a->pass.reach && links[p->link] != NO_PLANE) {
        const uint32_t *cells = cells_of(a, p->spots.event, links[p->link++]);
        p->range = range_around(
            a, cells, a->spots[p->spots.middle].key,
            sg_max(sg_div(a->pass.partners, spots_in(a, cells) + 1),
                   LEAST_TURN));
        p->count = 0;
    }
    if (p->spots.upper != SG_NONE && ++p->count > MAX_PARTNERS) {
        refuse(ctx, a, p->spots.event);
        p->spots.upper = SG_NONE;
    }
}

#define LISTED (4 * SEED_LANES)

/* A hit has few partners or none, and few of those make good pairs. So on a GPU
 * a group lists each kind, and its lanes share the list. */
typedef struct {
    uint32_t n_all, n_good;
    couple_t all[LISTED], good[LISTED];
} lists_t;

SG_FN void work_off(sg_ctx_t ctx, const search_t *a, lists_t *s)
{
    SG_FOR_LANES (ctx, i, 0, sg_min_u32(s->n_all, LISTED)) {
        couple_t spots = s->all[i];
        spots.odds = odds_of_pair(a, spots);
        if (spots.odds >= a->pass.min_pair_odds) {
            s->good[sg_shared_add(&s->n_good, 1)] = spots;
        }
    }
    sg_barrier(ctx);
    SG_FOR_LANES (ctx, i, 0, s->n_good) {
        const doublet_t d = doublet_of(a, s->good[i]);
        extend(ctx, a, &d);
    }
}

SG_FN void seed_spots(sg_ctx_t ctx, const search_t *a, lists_t *s,
                      uint32_t group)
{
    const uint32_t end =
        sg_min_u32((group + 1) * SEED_LANES, a->first_spots[a->n_cells]);
    for (uint32_t first = group * SEED_LANES; first < end; first += ctx.lanes) {
        pairing_t p =
            pairing_of(a, first + ctx.lane < end ? first + ctx.lane : SG_NONE);
        next_partner(ctx, a, &p);
        for (; !SG_GPU && p.spots.upper != SG_NONE; next_partner(ctx, a, &p)) {
            doublet_t d = doublet_of(a, p.spots);
            d.spots.odds = odds_of_pair(a, p.spots);
            if (d.spots.odds >= a->pass.min_pair_odds) {
                extend(ctx, a, &d);
            }
        }
        while (SG_GPU && sg_group_any(ctx, p.spots.upper != SG_NONE)) {
            if (ctx.lane == 0) {
                s->n_all = s->n_good = 0;
            }
            sg_barrier(ctx);
            for (uint32_t at; p.spots.upper != SG_NONE &&
                              (at = sg_shared_add(&s->n_all, 1)) < LISTED;) {
                s->all[at] = p.spots;
                next_partner(ctx, a, &p);
            }
            sg_barrier(ctx);
            work_off(ctx, a, s);
        }
    }
}
SG_GROUP_KERNEL(seed_spots, search_t, lists_t, SEED_LANES, 8)

/* The spot of a triplet's upper hit, or of its lower one. */
SG_FN uint32_t end_of(const search_t *a, uint32_t event, uint64_t triplet,
                      bool is_upper)
{
    const uint32_t row =
        a->input.rows.offsets[event] +
        ((uint32_t)(triplet >> (is_upper ? ROW_BITS : 0)) & ROW_MASK);
    return a->first_spots[a->cells[row]] + a->slots[row];
}

/* A track has a seed at each of its inner hits, and the last one will do. */
SG_FN void pick_triplet(sg_ctx_t ctx, const search_t *a, uint32_t spot)
{
    const uint64_t triplet = a->triplets[spot];
    if (!triplet) {
        return;
    }
    const spot_t *m = &a->spots[spot];
    const uint32_t event = event_of(a, m->row);
    const uint32_t upper = end_of(a, event, triplet, true);
    const uint32_t lower = end_of(a, event, triplet, false);
    const line_t l = {
        {m->x, m->y, a->spots[upper].x - m->x, a->spots[upper].y - m->y, 0},
        m->z};
    const bool flies_up = way_of(&a->model, &l) > 0;
    const uint32_t outer = flies_up ? upper : lower;
    if (!a->pass.follows_all && a->triplets[outer] &&
        end_of(a, event, a->triplets[outer], !flies_up) == spot) {
        return;
    }
    const origin_t origin = {
        {flies_up ? lower : upper, spot, outer, SG_NONE, SG_NONE},
        event,
        m->row};
    enqueue(ctx, a, &origin);
}
SG_ITEM_KERNEL(pick_triplet, search_t, 256, 4)
