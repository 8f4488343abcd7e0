/* Finds the peak of two planes' differences, and moves one plane by it. */
#include "peaks.h"

#define MOST_PAIRS 1000000
#define BINS 2048
#define THIN 1.0 /* mm, of a beam that shows the planes' places */

static vec_t placed(const place_t *p, double turn, const spot_t *spot)
{
    const vec_t at = {(double)spot->at[0], (double)spot->at[1], 0};
    return vec_along(vec_add(at, p->shift), turn,
                     left_of(vec_sub(at, p->layer->middle)));
}

/* The spots of one event, which are looked for from `*at` on. */
static size_t spots_of(const layer_t *layer, uint32_t event, size_t *at)
{
    const spot_t *spots = SG_BUFFER_ITEMS(layer->spots, spot_t);
    const size_t count = SG_BUFFER_COUNT(layer->spots, spot_t);
    *at = *at > 0 && spots[*at - 1].event >= event ? 0 : *at;
    while (*at < count && spots[*at].event < event) {
        ++*at;
    }
    size_t end = *at;
    while (end < count && spots[end].event == event) {
        end++;
    }
    return end;
}

/* Pairs each spot of `own`, read along `read`, with those of `other` along the
 * axis, `apart` events later. Where the second axis has a peak, only pairs in
 * it count. */
static sg_status_t pair_up(const place_t *own, const place_t *other, int axis,
                           vec_t read, uint32_t apart, uint32_t n_events,
                           sg_buffer_t *pairs, sg_error_t *error)
{
    const vec_t along = axis_of(own->layer, axis), left = left_of(along);
    const double gate = is_pixels(other->layer) ? own->reaches[!axis] : 0;
    const double turns[2] = {turn_of(own), turn_of(other)};
    const spot_t *others = SG_BUFFER_ITEMS(other->layer->spots, spot_t);
    size_t first = 0, n_tried = 0;
    pairs->bytes = 0;
    for (size_t i = 0;
         i < SG_BUFFER_COUNT(own->layer->spots, spot_t) && n_tried < MOST_PAIRS;
         i++) {
        const spot_t *spot = SG_BUFFER_ITEMS(own->layer->spots, spot_t) + i;
        const vec_t a = placed(own, turns[0], spot);
        const size_t end =
            spots_of(other->layer, (spot->event + apart) % n_events, &first);
        for (size_t j = first; j < end; j++, n_tried++) {
            const vec_t b = placed(other, turns[1], &others[j]);
            const vec_t known = is_pixels(own->layer) ? a : b;
            const pair_t pair = {
                (float)(vec_dot(b, along) - vec_dot(a, read)),
                (float)vec_dot(vec_sub(known, own->layer->middle), left)};
            if (gate == 0 || sg_abs(vec_dot(vec_sub(b, a), left)) < gate) {
                SG_TRY(sg_buffer_add(pairs, &pair, sizeof pair, error));
            }
        }
    }
    return SG_OK;
}

#define PAIRS(w, k) SG_BUFFER_ITEMS((w)->pairs[k], pair_t)
#define N_PAIRS(w, k) SG_BUFFER_COUNT((w)->pairs[k], pair_t)

/* The window, of any width, with the most significant excess. */
static peak_t find_peak(const work_t *w)
{
    double low = SG_ANY, high = -SG_ANY, sums[2][BINS + 1] = {{0}};
    for (int k = 0; k < 2; k++) {
        for (size_t i = 0; i < N_PAIRS(w, k); i++) {
            low = lesser(low, (double)PAIRS(w, k)[i].difference);
            high = greater(high, (double)PAIRS(w, k)[i].difference);
        }
    }
    const double bin = greater(high - low, 1e-3) / (BINS - 1);
    for (int k = 0; k < 2; k++) {
        for (size_t i = 0; i < N_PAIRS(w, k); i++) {
            sums[k]
                [1 + (int)(((double)PAIRS(w, k)[i].difference - low) / bin)]++;
        }
        for (int i = 0; i < BINS; i++) {
            sums[k][i + 1] += sums[k][i];
        }
    }
    const double ratio = sums[0][BINS] / greater(sums[1][BINS], 1);
    peak_t best = {0};
    for (int width = 1; width <= BINS / 2; width += (width + 1) / 2) {
        for (int i = 0; i + width <= BINS; i++) {
            const double same = sums[0][i + width] - sums[0][i];
            const double sides =
                sums[0][sg_min_u32((uint32_t)(i + 2 * width), BINS)] -
                sums[0][i > width ? i - width : 0] - same;
            const double mixed =
                w->by_spots ? 2 * sides
                            : ratio * (sums[1][i + width] - sums[1][i]);
            const double z =
                (same - mixed) /
                sg_sqrt(same + (w->by_spots ? 2 : ratio) * mixed + 1);
            if (z > best.significance && (!w->by_spots || bin * width < THIN)) {
                best = (peak_t){z, same - mixed, low + bin * (i + width / 2.0),
                                bin * width};
            }
        }
    }
    return best;
}

sg_status_t compare(work_t *w, const place_t *own, const place_t *other,
                    int axis, vec_t read, peak_t *peak, sg_error_t *error)
{
    w->pairs[1].bytes = 0;
    for (uint32_t k = 0; k < (w->by_spots ? 1 : 2); k++) {
        SG_TRY(pair_up(own, other, axis, read, k * (w->n_events / 2),
                       w->n_events, &w->pairs[k], error));
    }
    *peak = find_peak(w);
    return SG_OK;
}

/* A straight line through the peak's differences, less the mixed ones. */
void follow_peak(const work_t *w, peak_t peak, const place_t *other, int axis,
                 place_t *own)
{
    const double reach =
        1.5 * peak.reach + own->layer->pitch[axis] +
        greater(other->layer->pitch[0], other->layer->pitch[1]) *
            is_pixels(other->layer);
    double s[2][5] = {{0}};
    for (int k = 0; k < 2; k++) {
        for (size_t i = 0; i < N_PAIRS(w, k); i++) {
            const double d = (double)PAIRS(w, k)[i].difference - peak.middle;
            const double t = (double)PAIRS(w, k)[i].across;
            const double terms[5] = {1, d, t, t * t, t * d};
            for (int j = 0; j < 5 && sg_abs(d) < reach; j++) {
                s[k][j] += terms[j];
            }
        }
    }
    const size_t counts[2] = {N_PAIRS(w, 0), N_PAIRS(w, 1)};
    const double ratio =
        ((double)counts[0] - s[0][0]) / greater((double)counts[1] - s[1][0], 1);
    const double n = greater(s[0][0] - ratio * s[1][0], peak.excess);
    double mean[5];
    for (int j = 0; j < 5; j++) {
        mean[j] = (s[0][j] - ratio * s[1][j]) / n;
    }
    const double lever = mean[3] - mean[2] * mean[2];
    /* Accidental pairs add to the noise of the slant, and of the lever. */
    const double all = s[0][3] + s[1][3] - 2 * mean[2] * (s[0][2] + s[1][2]) +
                       mean[2] * mean[2] * (s[0][0] + s[1][0]);
    const double weight = lever * n * lever * n / (reach * reach * all + 1e-30);
    const double slant = (mean[4] - mean[2] * mean[1]) / greater(lever, 1e-9);
    const double before = turn_of(own);
    if (!w->by_spots && lever * n > 5 * all / sg_sqrt(s[0][0]) &&
        slant * slant * weight > 1) {
        own->turns[axis] = before - slant;
        own->weights[axis] = weight;
    }
    const double shift = peak.middle + greater(-reach, lesser(mean[1], reach)) +
                         (turn_of(own) - before) * mean[2];
    own->shift = vec_along(own->shift, shift, axis_of(own->layer, axis));
    own->reaches[axis] = reach;
}
