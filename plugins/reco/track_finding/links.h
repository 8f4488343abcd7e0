/* What the two stages of seeding share.
 *
 * A track from the beam line is a straight line in its path s, its azimuth as
 * seen from there, and z. So a middle hit and one further out fix a track, and
 * say where an inner layer has its third hit. How far that is off gives d0. */
#ifndef FINDING_LINKS_H
#define FINDING_LINKS_H

#include "priors.h"
#include "queues.h"

#define N_SIGMA 3.2f

SG_FN sg_vec_t place_of(const point_t *point)
{
    return sg_vec(point->x, point->y, point->z);
}

/* `skips` are those of the seed's other link. */
SG_FN bool is_open(const finding_t *a, const sg_link_t *link, uint32_t skips)
{
    return link->skips + skips <= a->pass.max_skips &&
           (link->rank + link->skips + skips <= a->pass.max_rank ||
            a->pass.max_rank == SG_MAX_RANK);
}

#endif
