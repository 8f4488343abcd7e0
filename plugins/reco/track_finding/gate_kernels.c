/* Lists the links that a pass may use, for each step of each layer. */
#include "links.h"

/* `skips` are those of the seed's other link. */
SG_FN bool is_open(const finding_t *a, const sg_link_t *link, uint32_t skips)
{
    return link->skips + skips <= a->pass.max_skips &&
           (link->rank + link->skips + skips <= a->pass.max_rank ||
            a->pass.max_rank == SG_MAX_RANK);
}

SG_FN void open_gate(sg_ctx_t ctx, const finding_t *a, uint32_t index)
{
    (void)ctx;
    const uint32_t *first = a->layers.first_link + 2 * index;
    gate_t gate = {{{SG_FAR, -SG_FAR}, {SG_FAR, -SG_FAR}},
                   {first[0], first[1]},
                   {0, 0},
                   SG_MAX_RANK};
    for (uint32_t i = first[SG_INWARDS]; i < first[SG_OUTWARDS]; i++) {
        const sg_link_t link = a->layers.links[i];
        const way_t way = {
            {link.low, link.high}, i, link.layer, is_open(a, &link, 1)};
        if (!is_open(a, &link, 0)) {
            continue;
        }
        a->ways[first[SG_INWARDS] + gate.n_ways[SG_INWARDS]++] = way;
        gate.axes[0] = hull(gate.axes[0], way.axis);
        gate.axes[1] = way.skips ? hull(gate.axes[1], way.axis) : gate.axes[1];
        if (link.low < a->beam.z && link.high > a->beam.z) {
            gate.rank = sg_min_u32(gate.rank, link.rank + link.skips);
        }
    }
    for (uint32_t i = first[SG_OUTWARDS]; i < first[SG_OUTWARDS + 1]; i++) {
        const sg_link_t link = a->layers.links[i];
        const way_t way = {{link.low, link.high}, i, link.layer, link.skips};
        if (!is_empty(link.skips ? gate.axes[1] : gate.axes[0])) {
            a->ways[first[SG_OUTWARDS] + gate.n_ways[SG_OUTWARDS]++] = way;
        }
    }
    a->gates[index] = gate;
}
SG_ITEM_KERNEL(open_gate, finding_t, 64, 1)
