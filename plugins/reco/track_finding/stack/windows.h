/* The free hits of a plane: those near a point, and how dense they are. And how
 * many lines are to be expected. */
#ifndef TRACK_FINDING_STACK_WINDOWS_H
#define TRACK_FINDING_STACK_WINDOWS_H

#include "search.h"
#include "stack/information.h"

/* Of a test beam's slopes, which are taken to be as likely in any decade from
 * here up to 1. */
#define LEAST_DIVERGENCE 2e-3f
#define DIVERGENCE_DECADES 6.2f /* as a natural logarithm */
/* Of tracks that do not come from the luminous region. */
#define DISPLACED 0.15f
#define LEAST_IMPACT 0.3f   /* mm */
#define IMPACT_DECADES 4.5f /* from there on */
#define BEFORE_STACK 0.05f  /* mm: the blur of an impact by unseen material */

/* Between two directions it grows by their angle, or by down to half that. */
SG_FN float key_of(const search_t *a, float x, float y)
{
    if (!a->model.has_collisions) {
        return sg_clamp(1 + (x - a->x_low) * a->key_per_x, 0.5f, 3.5f);
    }
    const float dx = x - a->model.beam_x, dy = y - a->model.beam_y;
    const float part = sg_div(dx, sg_absf(dx) + sg_absf(dy) + SG_TINY);
    return sg_min(dy < 0 ? 3 + part : 1 - part, 0.999999f * TURN);
}

SG_FN float radius2(const search_t *a, float x, float y)
{
    return square(x - a->model.beam_x) + square(y - a->model.beam_y);
}

/* The change of the key within `distance` of a point. */
SG_FN float key_reach(const search_t *a, float x, float y, float distance)
{
    if (!a->model.has_collisions) {
        return distance * a->key_per_x;
    }
    const float sine = distance * sg_inverse_root(radius2(a, x, y) + SG_TINY);
    return sine < 0.7f ? 1.11f * sine : TURN;
}

/* How far along z an event's hits may lie from their planes. */
SG_FN float depth_in(const search_t *a, uint32_t event)
{
    return sg_bits_float(a->events[event].deepest) + SG_SAME_PLANE;
}

/* The cells of one event and plane. */
SG_FN const uint32_t *cells_of(const search_t *a, uint32_t event,
                               uint32_t plane)
{
    return a->first_spots + (event * a->model.n_planes + plane) * a->n_bins;
}

SG_FN float spots_in(const search_t *a, const uint32_t *cells)
{
    return (float)(cells[a->n_bins] - cells[0]);
}

/* A short cut past a plane without hits. A GPU would only wait for it. */
SG_FN bool is_void(const search_t *a, const uint32_t *cells)
{
    return !SG_GPU && cells[0] == cells[a->n_bins];
}

typedef struct {
    uint32_t next, left, begin, end;
    float key, reach;
} range_t;

SG_FN range_t range_around(const search_t *a, const uint32_t *cells, float key,
                           float reach)
{
    const uint32_t n = a->n_bins;
    range_t r = {cells[0], 0, cells[0], cells[n], key, reach};
    r.left = r.end - r.begin;
    if (n > 1 && reach < TURN / 4) {
        const float per = (float)n / TURN, wide = reach + 1e-5f;
        const uint32_t low = (uint32_t)((key + TURN - wide) * per) & (n - 1);
        const uint32_t high = (uint32_t)((key + TURN + wide) * per) & (n - 1);
        r.next = cells[low];
        r.left = cells[high + 1] - r.next + (high < low ? r.left : 0);
    }
    return r;
}

/* The next spot of the range, or SG_NONE. */
SG_FN uint32_t next_in(const search_t *a, range_t *r)
{
    while (r->left) {
        const uint32_t at = r->next == r->end ? r->begin : r->next;
        const float off = sg_absf(a->spots[at].key - r->key);
        r->next = at + 1;
        r->left--;
        if (sg_min(off, TURN - off) <= r->reach) {
            return at;
        }
    }
    return SG_NONE;
}

/* The next spot of the range within `reach` of the line, or SG_NONE. */
SG_FN uint32_t next_near(const search_t *a, range_t *range, const line_t *l,
                         float reach)
{
    uint32_t i;
    bool is_near = false;
    while (!is_near && (i = next_in(a, range)) != SG_NONE) {
        const spot_t *spot = &a->spots[i];
        const float dz = spot->z - l->z;
        is_near = square(spot->x - l->p[X] - dz * l->p[TX]) +
                      square(spot->y - l->p[Y] - dz * l->p[TY]) <=
                  reach * reach;
    }
    return i;
}

/* The density of a hit's residuals, but for their errors. Its tails are
 * Student's, with four degrees of freedom. */
SG_FN float tails(float chi2, bool is_strip)
{
    const float t = sg_div(1, 1 + chi2 / 4);
    return is_strip ? 0.375f * t * t * sg_root(t) : t * t * t / (2 * SG_PI_F);
}

/* The density of a track's slopes, given its point. `var_at` and `var_slope`
 * are the errors of both, along any axis. `unseen` is the chance that a track
 * from the beam leaves no hits before this point; a decay needs no excuse. */
SG_FN float slope_density(const search_t *a, const line_t *l, float var_at,
                          float var_slope, float unseen)
{
    const model_t *m = &a->model;
    const float t2 = slope2(l) + 1e-10f;
    if (!m->has_collisions) {
        return sg_div(unseen / (2 * SG_PI_F * DIVERGENCE_DECADES),
                      t2 + square(LEAST_DIVERGENCE) + var_slope);
    }
    const float x = l->p[X] - m->beam_x, y = l->p[Y] - m->beam_y;
    const float per_t = sg_inverse_root(t2);
    const float d0 = sg_absf(x * l->p[TY] - y * l->p[TX]) * per_t;
    const float back = (x * l->p[TX] + y * l->p[TY]) * square(per_t);
    const float var_d0 = var_at + var_slope * square(back) +
                         square(m->beam_width) + square(BEFORE_STACK);
    const float var_z0 = square(m->beam_length) + var_d0 * square(per_t);
    const float per_z0 = sg_inverse_root(var_z0);
    const float z2 = square((l->z - back - m->beam_z) * per_z0);
    const float prompt = tails(sg_div(d0 * d0, var_d0), true) *
                         sg_inverse_root(var_d0) * tails(z2, true);
    const float displaced = sg_div(1 / (2 * IMPACT_DECADES * 3 * SG_PI_F),
                                   (d0 + LEAST_IMPACT) * (1 + z2 / 9));
    return ((1 - DISPLACED) * prompt * unseen +
            DISPLACED * displaced * sg_max(unseen, 0.5f)) *
           per_z0 * (x * x + y * y) * per_t * square(per_t);
}

SG_FN plane_hit_t hit_of(const search_t *a, const spot_t *spot)
{
    const plane_hit_t hit = {spot->x,
                             spot->y,
                             spot->z,
                             {spot->variance[0], spot->variance[1]},
                             sg_plane_sensors(a->model.block) + spot->sensor};
    return hit;
}

SG_FN uint32_t plane_of(const search_t *a, const spot_t *spot)
{
    return sg_plane_sensors(a->model.block)[spot->sensor].plane;
}

/* The event of a measurement whose cell is known. */
SG_FN uint32_t event_of(const search_t *a, uint32_t row)
{
    return a->cells[row] / (a->model.n_planes * a->n_bins);
}

SG_FN uint64_t bid_of(const search_t *a, uint32_t index)
{
    const uint32_t bits = sg_float_bits(a->candidates[index].score);
    const uint32_t rank = bits >> 31 ? ~bits : bits | 1u << 31;
    return (uint64_t)rank << 32 | ~a->origins[index].row;
}

/* The event's other hits then need not find that out again. */
SG_FN void refuse(sg_ctx_t ctx, const search_t *a, uint32_t event)
{
    sg_fault(ctx, event, SG_NONE, FAULT_CROWDED_PLANES);
    sg_atomic_swap(&a->events[event].is_refused, 1);
}

SG_FN bool is_refused(const search_t *a, uint32_t event)
{
    return sg_atomic_load(&a->events[event].is_refused) != 0;
}

SG_FN void enqueue(sg_ctx_t ctx, const search_t *a, const origin_t *origin)
{
    const uint32_t index = sg_atomic_add(a->n_candidates, 1);
    if (sg_fits(ctx, a->room, index + 1ull)) {
        a->origins[index] = *origin;
    }
    sg_atomic_max(&a->events[origin->event].n_passes, a->pass_index + 1);
}

#endif
