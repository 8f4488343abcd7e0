/* Generated tracks. Each number is a hash of the seed, the event, the track and
 * its purpose, so that it depends on no order of work. */
#include "starts.h"

enum { DRAW_P, DRAW_PHI, DRAW_THETA, DRAW_CHARGE, DRAW_VERTEX };

/* SplitMix64's output number `counter` of the sequence that starts at `key`. */
static uint64_t mix(uint64_t key, uint64_t counter)
{
    uint64_t x = key + (counter + 1) * 0x9e3779b97f4a7c15ull;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
    x = (x ^ x >> 27) * 0x94d049bb133111ebull;
    return x ^ x >> 31;
}

/* Above 0 and below 1. */
static double uniform(uint64_t key, uint32_t draw)
{
    return ((double)(mix(key, draw) >> 12) + 0.5) * 0x1p-52;
}

static double gaussian(uint64_t key, uint32_t draw)
{
    return sg_sqrt(-2 * sg_log(uniform(key, draw))) *
           sg_cos(2 * SG_PI * uniform(key, draw + 1));
}

static double between(double low, double high, double fraction)
{
    return low + (high - low) * fraction;
}

static double theta_of(double eta)
{
    return 2 * sg_atan2(sg_exp(-eta), 1);
}

static start_t generate(const settings_t *s, uint64_t event_key, uint64_t id)
{
    const uint64_t key = mix(event_key, id);
    double polar = uniform(key, DRAW_THETA), azimuth = uniform(key, DRAW_PHI);
    if (s->generate == GENERATE_GRID) {
        const uint64_t row = id / (uint64_t)s->phi_steps;
        const uint64_t column = id % (uint64_t)s->phi_steps;
        polar = ((double)row + 0.5) / (double)s->theta_steps;
        azimuth = ((double)column + 0.5) / (double)s->phi_steps;
    }
    const double theta =
        s->uniform == UNIFORM_ETA
            ? theta_of(between(s->eta_max, s->eta_min, polar))
            : between(theta_of(s->eta_max), theta_of(s->eta_min), polar);
    const double p = between(s->p_min, s->p_max, uniform(key, DRAW_P)) /
                     (s->momentum == MOMENTUM_PT ? sg_sin(theta) : 1);
    double vertex[3];
    for (uint32_t i = 0; i < 3; i++) {
        const double spread = s->vertex_spread.items[i];
        vertex[i] =
            s->vertex.items[i] +
            (spread > 0 ? spread * gaussian(key, DRAW_VERTEX + 2 * i) : 0);
    }
    return (start_t){
        .id = id,
        .position = vec_of(vertex),
        .momentum = momentum_towards(
            p, between(s->phi_min, s->phi_max, azimuth), theta),
        .q = s->charges.items[mix(key, DRAW_CHARGE) % s->charges.count],
        .surface = SG_NONE,
        .covariance = SG_NONE};
}

static int central_first(const void *left, const void *right)
{
    const start_t *a = left, *b = right;
    const double slope_a = sg_abs(a->momentum.z) / vec_norm(a->momentum);
    const double slope_b = sg_abs(b->momentum.z) / vec_norm(b->momentum);
    if (slope_a != slope_b) {
        return slope_a < slope_b ? -1 : 1;
    }
    return (a->id > b->id) - (a->id < b->id);
}

sg_status_t generate_starts(const settings_t *settings, uint64_t event,
                            starts_t *starts, sg_error_t *error)
{
    const uint64_t count =
        (uint64_t)(settings->generate == GENERATE_GRID
                       ? settings->theta_steps * settings->phi_steps
                       : settings->count);
    SG_TRY(sg_buffer_reserve(&starts->rows, count * sizeof(start_t), error));
    starts->rows.bytes = count * sizeof(start_t);
    start_t *rows = SG_BUFFER_ITEMS(starts->rows, start_t);
    const uint64_t key = mix(mix(0, (uint64_t)settings->seed), event);
    for (uint64_t i = 0; i < count; i++) {
        rows[i] = generate(settings, key, i);
    }
    if (settings->sorted) {
        qsort(rows, count, sizeof *rows, central_first);
        for (uint64_t i = 0; i < count; i++) {
            rows[i].id = i;
        }
    }
    return SG_OK;
}
