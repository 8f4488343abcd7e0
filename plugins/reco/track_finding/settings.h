/* The parameters of track_finding. */
#ifndef FINDING_SETTINGS_H
#define FINDING_SETTINGS_H

#include "finding.h"

typedef struct {
    double chi2_max, min_pt, scattering_scale;
    double sensor_efficiency, end_probability;
    double seed_r_max, min_seed_score, min_score, branch_margin;
    int64_t max_branches_per_surface, max_branches_per_seed;
    int64_t max_holes, max_consecutive_holes;
    int64_t min_measurements, max_measurements;
    int64_t seed_rounds, max_pairs;
    double mass, max_step;
    sg_reals_t beam_pos;
} settings_t;

#define S settings_t
static const sg_param_t params[] SG_UNUSED = {
    SG_REAL(
        S, min_pt, SG_UNSET, "GeV", 1e-3, 1e6,
        "least transverse momentum of a candidate; else the search region's"),
    SG_REAL(S, chi2_max, "30", "", 0, 1e6,
            "largest chi2 of a measurement against the prediction"),
    SG_REAL(S, scattering_scale, "1", "", 0, 1e3,
            "a factor on the variance of the scattering, for a detector with "
            "more material than its description"),
    SG_INT(S, min_measurements, "3", 3, MAX_MEASUREMENTS,
           "fewest measurements of a candidate"),
    SG_INT(S, max_measurements, "160", 3, MAX_MEASUREMENTS,
           "a branch ends with this many measurements"),
    SG_INT(S, max_holes, "3", 0, 1000, "a branch ends with more holes"),
    SG_INT(S, max_consecutive_holes, "2", 0, 1000,
           "a branch ends with more holes in a row"),
    SG_INT(S, max_branches_per_surface, "2", 1, 5,
           "most ways to go on from one layer; 1 makes no branches"),
    SG_INT(S, max_branches_per_seed, "4", 1, 1000,
           "most branches that are tried for a seed"),
    SG_REAL(S, branch_margin, "3", "", 0, 1e3,
            "an option gets a branch if its score is this close to the best"),
    SG_REAL(S, seed_r_max, SG_UNSET, "mm", 0, 1e6,
            "seeds with a hit beyond this radius are not followed"),
    SG_REAL(S, min_seed_score, "-6", "", -1e6, 1e6,
            "seeds with a lower score are not followed"),
    SG_REAL(S, min_score, "0", "", -1e6, 1e6,
            "least score of a candidate: the log of the odds that a particle "
            "made it"),
    SG_REAL(S, sensor_efficiency, "0.98", "", 0.01, 0.999999,
            "the chance that a crossed sensor gives a measurement"),
    SG_REAL(S, end_probability, "0.02", "", 1e-12, 1,
            "the chance that a particle ends at a given layer"),
    SG_INT(S, seed_rounds, "2", 1, MAX_ROUNDS,
           "a pass follows its seeds in up to this many rounds, the best "
           "first; each "
           "drops those that earlier tracks explain, so 1 drops none"),
    SG_INT(S, max_pairs, "2000000000", 1, 1e18,
           "an event whose seeding makes more pairs of hits is refused"),
    SG_REAL(
        S, max_step, "300", "mm", 1, 1e5,
        "longest step in a field map, but for at most 32 between two layers"),
    SG_REAL(S, mass, SG_UNSET, "GeV", 1e-4, 1e3,
            "of the particles, in place of the beam's"),
    SG_REALS(S, beam_pos, 2, SG_UNSET, "mm", -1e6, 1e6,
             "x and y of the beam line, in place of the beam's"),
};

/* The conditions, in the host's memory. */
typedef struct {
    sg_layers_t layers;
    sg_beam_t beam;
    const sg_region_t *region; /* or NULL */
    bool has_seeds;            /* from another step */
} facts_t;

/* Sets the beam, the cuts and the number of passes. */
void plan_search(const settings_t *s, const facts_t *facts, finding_t *a,
                 pass_t passes[MAX_PASSES]);

/* The whole search, for a detector that is a stack of planes. */
sg_status_t search_stack(const settings_t *s, sg_batch_t *batch,
                         sg_error_t *error);

#endif
