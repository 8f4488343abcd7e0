/* What is expected of tracks before any hit is seen: how they scatter, and how
 * they spread over their parameters. A score changes only with the log of these
 * densities, so their rough shapes are enough. */
#ifndef FINDING_PRIORS_H
#define FINDING_PRIORS_H

#include "grid.h"

#define HITS_PER_TRACK 15.0f /* free hits, for each track still to be found */
#define ETA_RANGE 8.0f
#define TRACK_VOTES 8 /* for its z0, where a seed in a crowd has one */
#define FEW_VOTES 100.0f
#define DISPLACED_SHARE 0.1f /* of all tracks */
#define LATE_SHARE 0.5f      /* of those that the prompt passes leave */

/* The variance of the scattering angle is this, times the radiation lengths and
 * (q / p beta)^2: Highland's, for layers of about a hundredth of one. */
#define HIGHLAND 1.3e-4f

/* (q / p beta)^2 */
SG_FN float softness(const finding_t *a, float kappa2, float slope)
{
    const float qop2 = sg_fast_divf(kappa2, 1 + slope * slope);
    return qop2 * (1 + a->cuts.mass2 * qop2);
}

/* A Gaussian's density in two dimensions, times its 2 pi sigma^2, but with the
 * tails of Student's distribution: hits and scattering both have them. */
SG_FN float falloff(float chi2)
{
    const float base = sg_fast_divf(1, 1 + chi2 * (1.0f / 6));
    return square(base * base);
}

/* The same in one dimension, as a density. */
SG_FN float bell(float offset, float variance)
{
    const float base =
        sg_fast_divf(variance, variance + 0.2f * offset * offset);
    return 0.38f * sg_fast_rsqrtf(variance) * base * base * base;
}

/* The hits per unit of azimuth and slope around one that is in a crowd; else 0.
 */
SG_FN float crowd_at(const finding_t *a, uint32_t index)
{
    if (a->pass.kind != SG_PASS_CROWDS) {
        return 0;
    }
    const hit_t *hit = &a->hits[index];
    const float r2 = sg_dot_xy(hit->at, hit->at);
    const float area =
        is_disc(a, hit->layer)
            ? r2 * sg_fast_divf(sg_fast_sqrtf(r2), sg_absf(hit->at.z) + 1)
            : r2;
    return 0.5f * a->hazes[index].density * area;
}

/* The tracks that are still to be found, per unit of azimuth and eta. */
SG_FN float tracks_left(const finding_t *a, uint32_t event)
{
    return (1 + (float)tally_of(a, event)->n_free_hits * (1 / HITS_PER_TRACK)) *
           (1 / (TWO_PI * ETA_RANGE));
}

/* Tracks per unit of azimuth, q/pT and slope. The hits of a crowd, such as a
 * jet's, are on that many more tracks. */
SG_FN float track_density(float n_tracks, float kappa2, float slope,
                          float crowd)
{
    return sg_fast_divf(
        0.1f * sg_maxf(n_tracks * sg_fast_rsqrtf(1 + slope * slope), crowd),
        1 + square(kappa2 * (1.0f / 25)));
}

/* The place of z0 among an event's bins, which span the luminous region. */
SG_FN float origin_place(const finding_t *a, float z0)
{
    return (z0 - a->beam.z) * a->beam.per_bin + 0.5f * ORIGIN_BINS;
}

SG_FN void note_origin(const finding_t *a, uint32_t event, float z0,
                       uint32_t votes)
{
    const uint32_t bin = sg_bin_of(origin_place(a, z0), ORIGIN_BINS);
    event_t *e = &a->events[event];
    sg_atomic_add(&a->origins[event * ORIGIN_BINS + bin], votes);
    sg_atomic_max(&e->most_votes,
                  sg_atomic_add(&e->stretches[bin / STRETCH_BINS], votes) +
                      votes);
}

/* The bins that a track's z0 may be in. */
SG_FN run_t origin_bins(const finding_t *a, float z0, float var_z0)
{
    const float place = origin_place(a, z0),
                half = 1.5f * sg_fast_sqrtf(var_z0) * a->beam.per_bin + 0.5f;
    const uint32_t first =
        sg_max_u32(sg_bin_of(place - half, ORIGIN_BINS - 1), 1);
    const run_t bins = {
        first, sg_max_u32(sg_bin_of(place + half, ORIGIN_BINS - 1), first) + 1};
    return bins;
}

SG_FN const uint32_t *votes_before(const finding_t *a, uint32_t event)
{
    return a->origins_before + event * ORIGIN_BINS;
}

SG_FN float votes_in(const uint32_t *before, uint32_t first, uint32_t end)
{
    return (float)(before[end] - before[first]);
}

/* Blends the votes per mm `near` some z0 with the luminous region's bell. */
SG_FN float blended(float near, float all, float offset, float variance)
{
    const float doubt = FEW_VOTES + all;
    return sg_fast_divf(near + doubt * bell(offset, variance), all + doubt);
}

/* prompt_density, from the `votes` in a z0's bins. */
SG_FN float voted_density(const finding_t *a, float z0, float var_z0,
                          run_t bins, float votes, float all)
{
    return blended(
        sg_fast_divf(votes * a->beam.per_bin, (float)(bins.end - bins.at)), all,
        z0 - a->beam.z, a->beam.var_z + var_z0);
}

/* The density of tracks in z0, if they come from the luminous region. They are
 * likelier where those of earlier passes come from. */
SG_FN float prompt_density(const finding_t *a, uint32_t event, float z0,
                           float var_z0)
{
    const uint32_t *before = votes_before(a, event);
    const run_t bins = origin_bins(a, z0, var_z0);
    const float all = votes_in(before, 0, ORIGIN_BINS);
    return voted_density(a, z0, var_z0, bins,
                         votes_in(before, bins.at, bins.end), all);
}

/* About the most that it is anywhere. */
SG_FN float peak_density(const finding_t *a, uint32_t event)
{
    const float all = votes_in(votes_before(a, event), 0, ORIGIN_BINS);
    const float near = (float)a->events[event].most_votes * a->beam.per_bin *
                       (1.0f / STRETCH_BINS);
    return blended(near, all, 0, a->beam.var_z);
}

/* Their density in d0 and z0 if they do not. Decays and interactions spread
 * about evenly over the log of the distance. */
SG_FN float displaced_density(const finding_t *a, float d0, float var_d0,
                              float z0, float slope)
{
    const float distance = sg_absf(d0) + 0.3f + sg_fast_sqrtf(var_d0);
    const float var_z =
        1.5f * a->beam.var_z + square(distance) * 4 * (1 + slope * slope);
    const float share =
        a->pass.kind == SG_PASS_DISPLACED ? LATE_SHARE : DISPLACED_SHARE;
    return sg_fast_divf(share * 0.1f * sg_fast_sqrtf(var_z),
                        distance * SG_PI_F * (var_z + square(z0 - a->beam.z)));
}

/* The log of the density of tracks like one, by where it passes the beam line.
 */
SG_FN float origin_score(const finding_t *a, uint32_t event, const helix_t *h,
                         float bend, float var_d0, float var_z0, float crowd,
                         bool may_be_prompt)
{
    const float omega = off_zero(h->kappa * bend, LEAST_OMEGA);
    const bearing_t b = bearing_of(h);
    const float d0 = impact_of(b, omega);
    const float z0 = h->at.z + h->slope * path_to_perigee(b, omega);
    const float density =
        (may_be_prompt ? bell(d0, var_d0 + a->beam.var_across) *
                             prompt_density(a, event, z0, var_z0)
                       : 0) +
        displaced_density(a, d0, var_d0, z0, h->slope);
    return sg_ln(density * track_density(tracks_left(a, event),
                                         square(h->kappa), h->slope, crowd) +
                 SG_TINY);
}

#endif
