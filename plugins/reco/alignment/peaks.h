/* The differences between the hits of two planes. */
#ifndef ALIGNMENT_PEAKS_H
#define ALIGNMENT_PEAKS_H

#include "alignment.h"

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

SG_HOST_INLINE bool is_pixels(const layer_t *layer)
{
    return layer->measures[0] && layer->measures[1];
}

SG_HOST_INLINE vec_t axis_of(const layer_t *layer, int axis)
{
    const double *d = axis ? layer->frame.v : layer->frame.u;
    return vec_unit(vec(d[0], d[1], 0));
}

SG_HOST_INLINE vec_t left_of(vec_t v)
{
    return vec(-v.y, v.x, 0);
}

SG_HOST_INLINE double turn_of(const place_t *p)
{
    return (p->turns[0] * p->weights[0] + p->turns[1] * p->weights[1]) /
           (p->weights[0] + p->weights[1] + 1e-30);
}

/* Pairs the planes along an axis of `own`, whose hits are read along `read`. */
sg_status_t compare(work_t *w, const place_t *own, const place_t *other,
                    int axis, vec_t read, peak_t *peak, sg_error_t *error);
/* With the pairs of the latest comparison. */
void follow_peak(const work_t *w, peak_t peak, const place_t *other, int axis,
                 place_t *own);

#endif
