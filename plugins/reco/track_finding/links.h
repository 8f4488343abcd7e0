/* What the two stages of seeding share.
 *
 * A track from the beam line is a straight line in its path s, its azimuth as
 * seen from there, and z. So a middle hit and one further out fix a track, and
 * say where an inner layer has its third hit. How far that is off gives d0. */
#ifndef FINDING_LINKS_H
#define FINDING_LINKS_H

#include "pool.h"
#include "priors.h"
#include "queues.h"

#define N_SIGMA 3.2f

SG_FN range_t range(float low, float high)
{
    const range_t r = {low, high};
    return r;
}

SG_FN range_t overlap(range_t a, range_t b)
{
    return range(sg_maxf(a.low, b.low), sg_minf(a.high, b.high));
}

SG_FN range_t hull(range_t a, range_t b)
{
    return range(sg_minf(a.low, b.low), sg_maxf(a.high, b.high));
}

SG_FN range_t scaled(range_t r, float factor)
{
    return range(sg_minf(r.low * factor, r.high * factor),
                 sg_maxf(r.low * factor, r.high * factor));
}

SG_FN bool is_empty(range_t r)
{
    return r.low > r.high;
}

SG_FN sg_vec_t place_of(const point_t *point)
{
    return sg_vec(point->x, point->y, point->z);
}

#endif
