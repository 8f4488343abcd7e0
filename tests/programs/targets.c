/* Which cards the GPU runtimes take for a list of targets. */
#include "../../plugins/runtimes/gpu/targets.h"

int main(void)
{
    static const int range[] = {750, 800, 900}, gap[] = {860, 1200};
    const bool holds[] = {
        nvidia_runs(range, 3, 750),
        nvidia_runs(range, 3, 890),
        nvidia_runs(range, 3, 1200),
        !nvidia_runs(range, 3, 700),
        !nvidia_runs(gap, 2, 800),
        !nvidia_runs(gap, 2, 900),
        amd_runs("gfx90a,gfx1030", "gfx1030"),
        amd_runs("gfx908,gfx90a:xnack-", "gfx90a"),
        !amd_runs("gfx1030", "gfx1031"),
        amd_runs("gfx90a,gfx11-generic", "gfx1151"),
        amd_runs("gfx10-3-generic", "gfx1031"),
        !amd_runs("gfx11-generic", "gfx1200"),
        amd_runs("gfx9-generic:xnack+", "gfx906"),
        !amd_runs("gfx9-generic", "gfx90a"),
    };
    printf("1..%u\n", (unsigned)SG_COUNT(holds));
    for (uint32_t i = 0; i < SG_COUNT(holds); i++) {
        printf("%s %u\n", holds[i] ? "ok" : "not ok", i + 1);
    }
    return 0;
}
