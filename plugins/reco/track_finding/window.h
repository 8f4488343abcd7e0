/* The free hits near a track that stands at a layer. */
#ifndef FINDING_WINDOW_H
#define FINDING_WINDOW_H

#include "route.h"

#define WINDOW_CHI2 16.0f /* where a window ends, for a hit without errors */
#define MAX_NEAR 10       /* hits that are tried in one window */
#define MAX_SWEPT 300     /* and that are looked at */

/* Where a track crosses a layer, as a line through the layer's depth. */
typedef struct {
    float phi, along, level;    /* at the track's point */
    float phi_rate, along_rate; /* per mm of depth */
    float half_phi, half_along; /* about that line */
    bool is_grazing;
} window_t;

SG_FN window_t window_on(const finding_t *a, const filter_t *f,
                         const grid_t *grid, bool on_disc)
{
    const helix_t *h = &f->h;
    const bearing_t b = bearing_of(h);
    const float per_r = sg_fast_rsqrtf(b.r2 + 1e-6f), r = b.r2 * per_r;
    const float cosine = b.outwards * per_r, sine = -b.left * per_r;
    const float rate = sg_fast_divf(1, on_disc ? off_zero(h->slope, 0.05f)
                                               : off_zero(cosine, GRAZING));
    window_t w;
    w.phi = angle_of(h->at.y, h->at.x);
    w.along = on_disc ? r : h->at.z;
    w.level = on_disc ? h->at.z : r;
    w.phi_rate = sine * per_r * rate;
    w.along_rate = (on_disc ? cosine : h->slope) * rate;
    const float s = (sg_absf(grid->at - w.level) + grid->depth) * sg_absf(rate);
    const float left = f->c[LEFT][LEFT] +
                       s * (2 * sg_absf(f->c[LEFT][PHI]) + s * f->c[PHI][PHI]);
    const float height =
        f->c[HEIGHT][HEIGHT] +
        s * (2 * sg_absf(f->c[HEIGHT][SLOPE]) + s * f->c[SLOPE][SLOPE]);
    const float across =
        on_disc ? left * cosine * cosine + height * square(sine * rate)
                : left * rate * rate;
    const float along =
        on_disc ? left * sine * sine + height * square(cosine * rate)
                : height + left * square(sine * w.along_rate);
    const float sag = 0.5f * s * s *
                      (sg_absf(omega_of(f)) + 2 * sg_absf(sine) * per_r) *
                      (on_disc ? 1 : sg_absf(rate));
    const float gate = sg_minf(a->cuts.chi2_max, WINDOW_CHI2);
    w.half_phi = sg_minf((sg_fast_sqrtf(gate * sg_maxf(across, 0)) + sag +
                          sg_bits_float(grid->reach_across)) *
                             per_r,
                         0.5f);
    w.half_along = sg_fast_sqrtf(gate * sg_maxf(along, 0)) +
                   sg_bits_float(grid->reach_along) +
                   sag * (on_disc ? 1 : sg_absf(sine * h->slope));
    w.is_grazing = !on_disc && sg_absf(cosine) < GRAZING;
    if (w.is_grazing) { /* it stays in the layer for an arc, not for a line */
        const float within = sg_absf(grid->at - r) + 2 * grid->depth +
                             sg_fast_sqrtf(gate * sg_absf(f->c[LEFT][LEFT]));
        const float parting =
            sg_maxf(sg_absf(omega_of(f) - with_sign(per_r, sine)), per_r);
        const float arc = sg_fast_sqrtf(sg_fast_divf(2 * within, parting)) +
                          sg_fast_divf(sg_absf(cosine), parting);
        w.phi_rate = w.along_rate = 0;
        w.half_phi = sg_minf(arc * per_r, 0.7f);
        w.half_along = sg_fast_sqrtf(gate * sg_absf(height)) +
                       arc * sg_absf(h->slope) +
                       sg_bits_float(grid->reach_along);
    }
    return w;
}

typedef struct {
    uint32_t hits[MAX_NEAR];
    float distances[MAX_NEAR]; /* squared, in half widths */
    uint32_t count;            /* of all in the window */
    bool is_cut;
} near_t;

SG_FN void keep_nearest(near_t *near, uint32_t hit, float distance)
{
    uint32_t at = near->count++;
    if (at >= MAX_NEAR) {
        at = 0;
        for (uint32_t i = 1; i < MAX_NEAR; i++) {
            at = near->distances[i] > near->distances[at] ? i : at;
        }
        if (distance >= near->distances[at]) {
            return;
        }
    }
    near->hits[at] = hit;
    near->distances[at] = distance;
}

/* `own` is a hit to leave out. */
SG_FN void find_near(const finding_t *a, const grid_t *grid, bool on_disc,
                     const window_t *w, uint32_t own, near_t *near)
{
    const float gap = grid->at - w->level;
    const float along = w->along + gap * w->along_rate;
    const float half = w->half_along + grid->depth * sg_absf(w->along_rate);
    const float per_phi = sg_fast_divf(1, w->half_phi),
                per_along = sg_fast_divf(1, w->half_along);
    const box_t box = box_on(
        grid, on_disc, wrapped(w->phi + sg_clamp(gap * w->phi_rate, -1, 1)),
        w->half_phi + grid->depth * sg_absf(w->phi_rate), along - half,
        along + half);
    prefetch_box(a, &box);
    uint32_t n_swept = 0;
    run_t run = {0, 0};
    for (uint32_t row = 0;; run.at++) {
        while (run.at >= run.end && row < box.height) {
            run = run_in(a, &box, row++);
        }
        if (run.at >= run.end || n_swept++ >= MAX_SWEPT) {
            break;
        }
        const point_t point = a->points[run.at];
        const float depth = (on_disc ? point.z : point.r) - w->level;
        const float x2 = square(
            (wrapped(point.phi - w->phi) - depth * w->phi_rate) * per_phi);
        const float y2 = square(
            (along_of(&point, on_disc) - w->along - depth * w->along_rate) *
            per_along);
        if (sg_maxf(x2, y2) <= 1 && point.hit != own &&
            (a->round == 0 || a->is_free[point.hit])) {
            sg_prefetch(&a->hits[point.hit]);
            sg_prefetch(&a->hazes[point.hit]);
            keep_nearest(near, point.hit, x2 + y2);
        }
    }
    near->is_cut = n_swept > MAX_SWEPT || near->count > MAX_NEAR;
}

/* The chance that a track at a stop gives a measurement. */
SG_FN float hit_chance(const finding_t *a, uint32_t event, const stop_t *stop,
                       float phi)
{
    const sg_layer_t *layer = &a->layers.layers[stop->layer];
    const uint32_t turn =
        sg_bin_of((phi + SG_PI_F) * (SG_LAYER_TURNS / TWO_PI), SG_LAYER_TURNS);
    const float cover =
        a->layers.cover[(stop->layer * SG_LAYER_TURNS + turn) * SG_LAYER_STEPS +
                        sg_layer_step(layer, stop->along)];
    const bool is_read = a->events[event].read_volumes[layer->volume / 32] >>
                             layer->volume % 32 &
                         1;
    const bool is_inside =
        stop->along > layer->low && stop->along < layer->high;
    return is_read && is_inside ? a->cuts.efficiency * cover *
                                      (stop->is_sure ? 1.0f / SG_FULL_COVER
                                                     : 0.5f / SG_FULL_COVER)
                                : 0;
}

#endif
