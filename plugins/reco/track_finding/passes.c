/* Turns what the user states into the passes of the search. */
#include "settings.h"

/* What is assumed of a beam whose size is not given, in mm. */
#define USUAL_WIDTH 0.02
#define USUAL_LENGTH 60.0

enum { CHOOSY = 1, FULL = 2, BOTH = CHOOSY | FULL }; /* rounds; see pass_t */

/* A pass for any detector. Easy tracks go first, and must be likely ones:
 * every hit that they take makes the next pass faster and surer. */
typedef struct {
    uint32_t kind;
    /* GeV: its least pT, or 0 for the user's. It is left out unless the user's
     * is under `max_pt`. */
    float min_pt, max_pt;
    uint32_t max_rank, max_skips, cuts_on_shapes, max_pairs;
    uint32_t max_free_hits; /* or 0: an event with more is left alone */
    float z_sigmas, scatter;
    float seed_caution, caution; /* over the least scores */
    uint32_t rounds;
} recipe_t;

#define ANY 1e6f

/* kind, pT, max pT, rank, skips, shapes, pairs, hits, z, scatter, cautions,
 * rounds */
static const recipe_t own_seeds[] = {
    /* Stiff, soft and softest tracks, from the innermost layers. */
    {SG_PASS_PROMPT, 1, ANY, 0, 0, false, 1000, 0, 4, 1, 5, 9, BOTH},
    {SG_PASS_PROMPT, 0.35f, 0.8f, 0, 0, true, 1000, 0, 4, 1, 4, 7, BOTH},
    {SG_PASS_PROMPT, 0, 0.28f, 0, 0, true, 1000, 0, 4, 1, 4, 5, BOTH},
    /* Jets, which each try thins out and points to their collision. */
    {SG_PASS_CROWDS, 0.5f, ANY, 1, 0, false, 2000, 0, 4, 1, -3, 8, BOTH},
    {SG_PASS_CROWDS, 0.5f, ANY, 1, 0, false, 2000, 0, 4, 1, 0, 5, BOTH},
    {SG_PASS_CROWDS, 0.5f, ANY, 1, 0, false, 2000, 0, 4, 1, 0, 2, BOTH},
    /* Tracks that lack a hit on the innermost layers, or have few. */
    {SG_PASS_PROMPT, 0, ANY, 1, 1, true, 400, 0, 4, 1, 5, 1, BOTH},
    {SG_PASS_PAIRS, 0, ANY, 0, 0, false, 0, 2000, 5, 1, -2, 0, FULL},
    {SG_PASS_DISPLACED, 0, ANY, SG_MAX_RANK, 0, true, 100, 0, 8, 1, 1.5f, 1,
     BOTH},
    /* Whatever is left, on any layers, however it scatters. */
    {SG_PASS_PROMPT, 0, ANY, SG_MAX_RANK, 1, false, 80, 15000, 10, 3, 3, 0,
     BOTH},
};

/* Each round takes as long as its longest track. The seeds that the first pass
 * leaves, the second makes again. */
static const recipe_t quick_seeds[] = {
    {SG_PASS_PROMPT, 0, ANY, 0, 0, false, 1000, 0, 4, 1, 6, 10, CHOOSY},
    {SG_PASS_PROMPT, 0, ANY, 1, 1, true, 200, 0, 4, 1, 5, 0, FULL},
};

static const recipe_t given_seeds[] = {
    {SG_PASS_GIVEN, 0, ANY, 0, 0, false, 0, 0, 0, 1, 0, 10, BOTH},
    {SG_PASS_GIVEN, 0, ANY, 0, 0, false, 0, 0, 0, 1, 0, 0, BOTH},
};

static double or_else(double given, double fallback)
{
    return given > 0 ? given : fallback;
}

static beam_t beam_of(const settings_t *s, const sg_region_t *region,
                      sg_beam_t beam)
{
    const double *at = s->beam_pos.count      ? s->beam_pos.items
                       : region->has_beam_pos ? region->beam_pos
                                              : beam.position;
    const double width =
        (double)sg_maxf((float)beam.sigma[0], (float)beam.sigma[1]);
    const double length = or_else(beam.sigma[2], USUAL_LENGTH);
    return (beam_t){(float)at[0],
                    (float)at[1],
                    (float)beam.position[2],
                    (float)beam.tilt[0],
                    (float)beam.tilt[1],
                    (float)(width * width + USUAL_WIDTH * USUAL_WIDTH),
                    (float)(length * length + 1),
                    (float)(ORIGIN_BINS / (10 * length + 10))};
}

static cuts_t cuts_of(const settings_t *s, const sg_region_t *region,
                      double mass)
{
    const uint32_t n_branches = (uint32_t)s->max_branches_per_seed;
    return (cuts_t){
        .max_work = (uint64_t)s->max_pairs,
        .chi2_max = (float)s->chi2_max,
        .max_kappa = (float)(1 / or_else(s->min_pt, or_else(region->min_pt,
                                                            SG_REGION_MIN_PT))),
        .scattering_scale = (float)s->scattering_scale,
        .mass2 = (float)(mass * mass),
        .efficiency = (float)s->sensor_efficiency,
        .end_score = (float)sg_log(s->end_probability),
        .least_fork = (float)sg_exp(-s->branch_margin),
        .r_max = sg_minf((float)or_else(s->seed_r_max, SG_ANY),
                         (float)or_else(region->r_max, SG_ANY)),
        .delta_r_max = (float)or_else(region->delta_r_max, 1e6),
        .max_slope = (float)or_else(region->cot_theta_max, SG_ANY),
        .per_step = (float)(1 / s->max_step),
        .seed_field = (float)region->b_field_in_z,
        .seeds_per_middle = region->max_seeds_per_middle,
        .max_branches = s->max_branches_per_surface > 1
                            ? sg_min_u32(n_branches, MAX_BRANCHES)
                            : 1,
        .max_holes = (uint32_t)s->max_holes,
        .max_consecutive_holes = (uint32_t)s->max_consecutive_holes,
        .min_measurements = (uint32_t)s->min_measurements,
        .max_measurements = (uint32_t)s->max_measurements};
}

/* A track that turns round inside this radius crosses too few barrels for a
 * triplet, or the last of them at a glancing angle. */
static float looper_reach(const sg_layers_t *layers)
{
    uint32_t count = 0;
    float last = 0;
    for (uint32_t i = 0; i < layers->size.n_barrels; i++) {
        const sg_layer_t *layer = &layers->layers[i];
        if (layer->n_sensors && layer->at > 1.1f * last) {
            last = layer->at;
            if (++count == 3) {
                return sg_minf(1.3f * last, layers->size.r_max);
            }
        }
    }
    return layers->size.r_max;
}

void plan_search(const settings_t *s, const facts_t *facts, finding_t *a,
                 pass_t passes[MAX_PASSES])
{
    static const sg_region_t anywhere = {.impact_max = SG_REGION_IMPACT_MAX,
                                         .z_min = -SG_ANY,
                                         .z_max = SG_ANY,
                                         .max_seeds_per_middle =
                                             SG_REGION_SEEDS};
    const sg_region_t *region = facts->region ? facts->region : &anywhere;
    a->beam = beam_of(s, region, facts->beam);
    a->cuts = cuts_of(s, region, or_else(s->mass, facts->beam.mass));
    a->cuts.looper_reach = looper_reach(&facts->layers);
    const float max_kappa =
        sg_minf(a->cuts.max_kappa, (float)(1 / or_else(region->min_pt, 1e-3)));
    const float length = sg_sqrtf(a->beam.var_z);

    const recipe_t *r = own_seeds, *end = r + SG_COUNT(own_seeds);
    if (facts->has_seeds) {
        r = given_seeds + (s->seed_rounds == 1);
        end = given_seeds + SG_COUNT(given_seeds);
    } else if (region->is_quick) {
        r = quick_seeds;
        end = r + SG_COUNT(quick_seeds);
    }
    for (; r < end; r++) {
        if (r->max_pt * max_kappa < 1 ||
            (r->kind == SG_PASS_DISPLACED && region->impact_max == 0)) {
            continue;
        }
        /* A first pass that is nearly the last does the work of both. */
        const bool is_least = r->min_pt * max_kappa < 1.25f;
        const float impact_max =
            r->kind == SG_PASS_DISPLACED ? (float)region->impact_max : 0;
        const float reach = r->z_sigmas * length + impact_max;
        const float min_seed_score = (float)s->min_seed_score + r->seed_caution;
        passes[a->n_passes++] = (pass_t){
            .kind = r->kind,
            .crowding = r->kind == SG_PASS_CROWDS ? IN_CROWDS
                        : r->max_skips || region->is_quick
                            ? IN_CROWDS | ELSEWHERE
                            : ELSEWHERE,
            .max_rank = r->max_rank,
            .max_skips = r->max_skips,
            .cuts_on_shapes = r->cuts_on_shapes,
            .n_choosy_rounds =
                r->rounds & CHOOSY ? (uint32_t)s->seed_rounds - 1 : 0,
            .n_full_rounds = (r->rounds & FULL) || s->seed_rounds == 1,
            .max_pairs = r->max_pairs,
            .max_free_hits = r->max_free_hits ? r->max_free_hits : SG_NONE,
            .max_kappa = r->min_pt > 0 && !is_least ? 1 / r->min_pt : max_kappa,
            .impact_max = impact_max,
            .z_low =
                (float)(region->z_min > -SG_ANY ? region->z_min
                                                : (double)(a->beam.z - reach)),
            .z_high =
                (float)(region->z_max < SG_ANY ? region->z_max
                                               : (double)(a->beam.z + reach)),
            .scatter = r->scatter,
            .min_seed_odds = sg_expf(sg_clamp(min_seed_score, -60, 60)),
            .min_seed_score = min_seed_score,
            .min_score = (float)s->min_score + r->caution};
    }
}
