/* Whether code that was built for a list of targets runs on a card. */
#ifndef RUNTIME_GPU_TARGETS_H
#define RUNTIME_GPU_TARGETS_H

#include <fnmatch.h>
#include <sagitta/base.h>
#include <stdio.h>
#include <string.h>

/* Compute capabilities are as in 750, and ascend. Machine code runs on later
 * cards of its own generation, and the PTX of the last on all later ones. */
static inline bool nvidia_runs(const int *built, uint32_t count, int card)
{
    bool runs = built[count - 1] <= card;
    for (uint32_t i = 0; i < count; i++) {
        runs = runs || (built[i] <= card && built[i] / 100 == card / 100);
    }
    return runs;
}

/* `built` has commas between its targets. They may carry features, as in
 * "gfx90a:xnack-"; `card` has none. A generic target serves a family. */
static inline bool amd_runs(const char *built, const char *card)
{
    static const char *const families[][2] = {
        {"gfx9-generic", "gfx90[02469c]"}, {"gfx9-4-generic", "gfx9[45]?"},
        {"gfx10-1-generic", "gfx101?"},    {"gfx10-3-generic", "gfx103?"},
        {"gfx11-generic", "gfx11[05]?"},   {"gfx12-generic", "gfx120?"}};
    while (*built) {
        char target[64];
        (void)snprintf(target, sizeof target, "%.*s", (int)strcspn(built, ":,"),
                       built);
        const char *cards = target;
        for (uint32_t i = 0; i < SG_COUNT(families); i++) {
            cards = strcmp(target, families[i][0]) ? cards : families[i][1];
        }
        if (fnmatch(cards, card, 0) == 0) {
            return true;
        }
        built += strcspn(built, ",");
        built += *built == ',';
    }
    return false;
}

#endif
