/* The "search_region" conditions, which say what tracks to look for, and the
 * account that the finder gives of its search. */
#ifndef SAGITTA_PHYSICS_SEARCH_REGION_H
#define SAGITTA_PHYSICS_SEARCH_REGION_H

#include <sagitta/plugin.h>

#define SG_REGION_LAYOUT "sagitta.search_region"
#define SG_REGION_VERSION 1
#define SG_REGION_PORT(flags)                                                  \
    SG_CONDITIONS_PORT(flags, "search_region", SG_REGION_LAYOUT,               \
                       SG_REGION_VERSION, "the tracks to look for")

/* What holds unless a workflow says otherwise, in GeV and mm. */
#define SG_REGION_MIN_PT 0.1
#define SG_REGION_IMPACT_MAX 60
#define SG_REGION_SEEDS 3
#define SG_REGION_MAX_SEEDS 8

/* The parameters of the plugin `search_region`. */
typedef struct {
    double min_pt; /* 0 if it was not given, as are the next four */
    double r_max, delta_r_max, cot_theta_max, b_field_in_z;
    double z_min, z_max; /* -SG_ANY and SG_ANY if they were not given */
    double impact_max;
    double beam_pos[2];
    uint32_t has_beam_pos, is_quick;
    uint32_t max_seeds_per_middle;
} sg_region_t;

#define SG_PASSES(X)                                                           \
    X(ROWS, rows, "", "one row per pass, in their order")                      \
    X(U8, kind, "", "prompt, displaced, pairs, given, crowds: 0 to 4")         \
    X(F32, min_pt, "GeV", "the least pT of its seeds")                         \
    X(F32, impact_max, "mm", "how far from the beam they may pass")            \
    X(U32, n_free_hits, "", "measurements on no track at its start")           \
    X(U32, n_seeds, "", "seeds followed")                                      \
    X(U32, n_candidates, "", "tracks that competed for hits")                  \
    X(U32, n_tracks, "", "those that won")                                     \
    X(U32, n_track_hits, "", "the measurements that they took")                \
    X(U32, n_dropped_seeds, "", "good seeds beyond a middle hit's best")       \
    X(U32, n_dropped_branches, "", "branches and tracks left untried")         \
    X(U32, n_crowded, "", "windows with more hits than were looked at")        \
    X(ROWS, noisy, "", "one row per sensor too noisy to seed on")              \
    X(U64, noisy_id, "", "its geometry id")
SG_COLLECTION(sg_passes, SG_PASSES)

enum {
    SG_PASS_PROMPT,
    SG_PASS_DISPLACED,
    SG_PASS_PAIRS,
    SG_PASS_GIVEN,
    SG_PASS_CROWDS
};

#endif
