/* What follows from a PDG code. */
#include "collisions.h"

#include <sagitta/physics/vertices.h>

#define FIRST_NUCLEUS 1000000000 /* 10LZZZAAAI */

/* In thirds of e. */
static int quark_charge(int64_t digit)
{
    return digit == 0 || digit == 9 ? 0 : digit % 2 ? -1 : 2;
}

static int thirds_of(int64_t code)
{
    if (code >= FIRST_NUCLEUS) {
        return 3 * (int)(code / 10000 % 1000);
    }
    const int64_t first = code / 1000 % 10, second = code / 100 % 10;
    const int64_t third = code / 10 % 10, own = code % 100;
    if (first == 0 && second == 0) { /* elementary, or a partner of one */
        return own <= 8                              ? quark_charge(own)
               : own >= 11 && own <= 18              ? (own % 2 ? -3 : 0)
               : own == 24 || own == 34 || own == 37 ? 3
                                                     : 0;
    }
    if (first == 0 || first == 9) { /* a meson's heavier quark gives its sign */
        return (second % 2 ? -1 : 1) *
               (quark_charge(second) - quark_charge(third));
    }
    return quark_charge(first) + quark_charge(second) + quark_charge(third);
}

float sg_charge_of(int32_t type)
{
    const int thirds = thirds_of(llabs(type));
    return (float)(type < 0 ? -thirds : thirds) / 3;
}

float sg_mass_of(int32_t type)
{
    static const struct {
        int32_t type;
        double mass;
    } known[] = {{SG_ELECTRON, 0.00051099895},
                 {SG_MUON, 0.1056583755},
                 {SG_NEUTRAL_PION, 0.1349768},
                 {SG_PION, SG_PION_MASS},
                 {SG_K0S, SG_K0S_MASS},
                 {SG_KAON, 0.493677},
                 {SG_NEUTRON, 0.93956542},
                 {SG_PROTON, SG_PROTON_MASS},
                 {SG_LAMBDA, SG_LAMBDA_MASS},
                 {1000010020, 1.87561294}}; /* the deuteron */
    for (uint32_t i = 0; i < SG_COUNT(known); i++) {
        if (known[i].type == llabs(type)) {
            return (float)known[i].mass;
        }
    }
    return 0;
}
