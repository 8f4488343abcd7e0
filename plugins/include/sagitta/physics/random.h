/* Counter-based random numbers, for kernels and host code.
 *
 * The n-th number of a stream is a hash of its key and of n, so it depends on
 * nothing else that was drawn. Name a stream by what it is for:
 *
 *     sg_random_t random = sg_random_for(sg_random(seed, event), particle);
 *     const double shift = sigma * sg_gauss(&random); */
#ifndef SAGITTA_PHYSICS_RANDOM_H
#define SAGITTA_PHYSICS_RANDOM_H

#include <sagitta/math.h>

typedef struct {
    uint64_t key, counter;
} sg_random_t;

/* SplitMix64's output function: a bijection in which every bit affects all. */
SG_INLINE uint64_t sg_scramble(uint64_t x)
{
    x += 0x9e3779b97f4a7c15ull;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
    x = (x ^ x >> 27) * 0x94d049bb133111ebull;
    return x ^ x >> 31;
}

/* One of a stream's independent children. */
SG_INLINE sg_random_t sg_random_for(sg_random_t parent, uint64_t name)
{
    const sg_random_t child = {sg_scramble(sg_scramble(parent.key) + name), 0};
    return child;
}

SG_INLINE sg_random_t sg_random(uint64_t seed, uint64_t event)
{
    const sg_random_t root = {seed, 0};
    return sg_random_for(root, event);
}

/* Above 0 and below 1. */
SG_INLINE double sg_uniform(sg_random_t *random)
{
    const uint64_t bits =
        sg_scramble(random->key ^ sg_scramble(random->counter++));
    return ((double)(bits >> 12) + 0.5) * (1.0 / 4503599627370496.0);
}

SG_INLINE double sg_between(sg_random_t *random, double low, double high)
{
    return low + (high - low) * sg_uniform(random);
}

SG_INLINE double sg_exponential(sg_random_t *random)
{
    return -sg_log(sg_uniform(random));
}

SG_INLINE double sg_gauss(sg_random_t *random)
{
    const double radius = sg_sqrt(2 * sg_exponential(random));
    return radius * sg_cos(sg_between(random, -SG_PI, SG_PI));
}

/* Takes time in proportion to the mean. */
SG_INLINE uint32_t sg_poisson(sg_random_t *random, double mean)
{
    uint32_t count = 0;
    for (double left = mean; left > 0; count += left > 0) {
        left -= sg_exponential(random);
    }
    return count;
}

#endif
