/* A telescope's first constants. Hits of one track lie near each other on
 * neighbouring planes, so their differences have a peak that those of hits
 * from two events lack. Its place is the shift, and its slant the rotation. */
#include "alignment.h"

#define MOST_PAIRS 1000000
#define BINS 2048
#define SIGNIFICANT 6.0 /* standard deviations of a peak */
#define PARTNERS 3      /* planes that each is tried against */
#define PASSES 3
#define THIN 1.0        /* mm, of a beam that shows the planes' places */
#define PARALLEL 0.9999 /* the cosine between strips that can be compared */

/* A plane's place across the beam, as far as it has been found. */
typedef struct {
    const layer_t *layer;
    vec_t shift;
    double turns[2], weights[2]; /* what each axis says of the rotation */
    double reaches[2];           /* of the peaks; 0 until they are found */
    bool is_placed[2];
} place_t;

typedef struct {
    float difference, across;
} pair_t;

typedef struct {
    sg_buffer_t pairs[2]; /* of one event, and of two */
    uint32_t n_events;
    /* A beam too thin to correlate is its own peak, above its two sides. */
    bool by_spots;
} work_t;

typedef struct {
    double significance, excess, middle, reach;
} peak_t;

static bool is_pixels(const layer_t *layer)
{
    return layer->measures[0] && layer->measures[1];
}

static vec_t axis_of(const layer_t *layer, int axis)
{
    const double *d = axis ? layer->frame.v : layer->frame.u;
    return vec_unit(vec(d[0], d[1], 0));
}

static vec_t left_of(vec_t v)
{
    return vec(-v.y, v.x, 0);
}

static double turn_of(const place_t *p)
{
    return (p->turns[0] * p->weights[0] + p->turns[1] * p->weights[1]) /
           (p->weights[0] + p->weights[1] + 1e-30);
}

static vec_t placed(const place_t *p, double turn, const spot_t *spot)
{
    const vec_t at = {(double)spot->at[0], (double)spot->at[1], 0};
    return vec_along(vec_add(at, p->shift), turn,
                     left_of(vec_sub(at, p->layer->middle)));
}

/* Whether a plane measures along a direction, and is in place there. */
static bool can_tell(const place_t *p, vec_t along, bool must_be_placed)
{
    if (is_pixels(p->layer)) {
        return !must_be_placed || (p->is_placed[0] && p->is_placed[1]);
    }
    const int axis = p->layer->measures[1];
    return p->layer->measures[axis] &&
           (!must_be_placed || p->is_placed[axis]) &&
           sg_abs(vec_dot(axis_of(p->layer, axis), along)) > PARALLEL;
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

static sg_status_t compare(work_t *w, const place_t *own, const place_t *other,
                           int axis, vec_t read, peak_t *peak,
                           sg_error_t *error)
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
static void follow_peak(const work_t *w, peak_t peak, const place_t *other,
                        int axis, place_t *own)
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
    const double ratio = ((double)N_PAIRS(w, 0) - s[0][0]) /
                         greater((double)N_PAIRS(w, 1) - s[1][0], 1);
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

/* Tries the axis as stated, and then mirrored or exchanged with the other. */
static sg_status_t try_link(work_t *w, place_t *own, const place_t *other,
                            int axis, uint8_t *link, peak_t *peak,
                            sg_error_t *error)
{
    const vec_t along = axis_of(own->layer, axis), left = left_of(along);
    const vec_t reads[] = {vec_scale(along, -1), left, vec_scale(left, -1)};
    double most = SIGNIFICANT;
    *link = LINK_NONE;
    for (int i = 0; !own->is_placed[axis] && !w->by_spots &&
                    i < (is_pixels(own->layer) ? 3 : 1);
         i++) {
        SG_TRY(compare(w, own, other, axis, reads[i], peak, error));
        if (peak->significance > most) {
            most = peak->significance;
            *link = i ? LINK_SWAPPED : LINK_MIRRORED;
        }
    }
    SG_TRY(compare(w, own, other, axis, along, peak, error));
    *link = peak->significance > most ? LINK_FOUND : *link;
    return SG_OK;
}

/* The planes around one, nearest first; SG_NONE beyond the stack. */
static uint32_t neighbour(const job_t *job, uint32_t plane, uint32_t turn)
{
    const uint32_t away = turn / 2 + 1;
    const uint32_t other = turn % 2 ? plane + away : plane - away;
    return other < job->n_layers && !job->layers[other].is_under_test ? other
                                                                      : SG_NONE;
}

/* Against planes that are placed. If there are none, it is the first, provided
 * that it correlates with any. */
static sg_status_t place_axis(job_t *job, work_t *w, place_t *places,
                              uint32_t plane, int axis, bool may_lead,
                              sg_error_t *error)
{
    layer_t *const layer = &job->layers[plane];
    place_t *const own = &places[plane];
    uint32_t n_tried = 0;
    for (uint32_t turn = 0; turn < 2 * job->n_layers && n_tried < PARTNERS;
         turn++) {
        const uint32_t at = neighbour(job, plane, turn);
        if (at == SG_NONE ||
            !can_tell(&places[at], axis_of(layer, axis), !may_lead)) {
            continue;
        }
        uint8_t link;
        peak_t peak;
        n_tried++;
        SG_TRY(try_link(w, own, &places[at], axis, &link, &peak, error));
        if (link == LINK_FOUND) {
            if (!may_lead) {
                follow_peak(w, peak, &places[at], axis, own);
            }
            own->is_placed[axis] = true;
            layer->link[axis] = w->by_spots ? layer->link[axis] : link;
            layer->n_correlated = peak.excess;
            break;
        }
        if (!own->is_placed[axis] && link > layer->link[axis]) {
            layer->link[axis] = link;
        }
    }
    return SG_OK;
}

static sg_status_t place_plane(job_t *job, work_t *w, place_t *places,
                               uint32_t plane, sg_error_t *error)
{
    const layer_t *layer = &job->layers[plane];
    bool may_lead[2] = {!layer->is_under_test, !layer->is_under_test};
    for (uint32_t i = 0; i < 2 * job->n_layers; i++) {
        may_lead[i % 2] &=
            i / 2 == plane || job->layers[i / 2].is_under_test ||
            !can_tell(&places[i / 2], axis_of(layer, i % 2), true);
    }
    for (int i = 0; i < 2 * PASSES; i++) {
        const place_t *own = &places[plane];
        const bool is_worth =
            i < 2 ||
            (!may_lead[i % 2] && (own->is_placed[0] || own->is_placed[1]));
        if (layer->measures[i % 2] && is_worth) {
            SG_TRY(place_axis(job, w, places, plane, i % 2, may_lead[i % 2],
                              error));
        }
    }
    return SG_OK;
}

static bool is_placed(const place_t *p)
{
    return p->is_placed[0] == p->layer->measures[0] &&
           p->is_placed[1] == p->layer->measures[1];
}

/* Pixels first, which strips can then lean on; then again those that failed. */
static sg_status_t place_all(job_t *job, work_t *w, place_t *places,
                             sg_error_t *error)
{
    for (uint32_t i = 0; i < 4 * job->n_layers; i++) {
        w->by_spots = i >= 3 * job->n_layers;
        const uint32_t plane = i % job->n_layers;
        const layer_t *layer = &job->layers[plane];
        const uint32_t pass = layer->is_under_test ? 2 : !is_pixels(layer);
        if (i / job->n_layers >= pass && !is_placed(&places[plane])) {
            SG_TRY(place_plane(job, w, places, plane, error));
        }
    }
    return SG_OK;
}

static void move_bodies(job_t *job, const place_t *places)
{
    for (uint32_t b = 0; b < beam_body(job); b++) {
        body_t *const body = &job->bodies[b];
        const place_t *p = &places[body->layer];
        const vec_t lever = vec_sub(body->pivot, p->layer->middle);
        vec_store(vec_along(p->shift, turn_of(p), left_of(lever)), body->moved);
        body->moved[RZ] = turn_of(p);
    }
}

sg_status_t prealign(job_t *job, bool *has_moved, sg_error_t *error)
{
    work_t w = {.n_events = job->maps.n_kept};
    place_t *const places = calloc(job->n_layers, sizeof *places);
    SG_GOT(places);
    for (uint32_t i = 0; i < job->n_layers; i++) {
        layer_t *const layer = &job->layers[i];
        const uint32_t at = hit_maps_index(&job->maps, layer->number);
        layer->spots =
            at == SG_NONE ? layer->spots : job->maps.planes[at].spots;
        layer->measures[0] &= layer->spots.bytes > 0;
        layer->measures[1] &= layer->spots.bytes > 0;
        places[i].layer = layer;
    }
    const sg_status_t status = place_all(job, &w, places, error);
    *has_moved = false;
    for (uint32_t i = 0; i < job->n_layers; i++) {
        const layer_t *layer = &job->layers[i];
        const double share =
            (double)layer->n_hits / greater((double)layer->n_measurements, 1);
        *has_moved |= share * (double)SG_BUFFER_COUNT(layer->spots, spot_t) <
                      0.7 * layer->n_correlated;
    }
    if (*has_moved) {
        move_bodies(job, places);
    }
    free(w.pairs[0].data);
    free(w.pairs[1].data);
    free(places);
    return status;
}
