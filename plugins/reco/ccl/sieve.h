/* masked.h for a CPU. Vectors sieve each module's cells, and those between two
 * masked ones move together. */
#ifndef CCL_SIEVE_H
#define CCL_SIEVE_H

#include "alone.h"

#define SIEVE_STRIDE 16u

/* Appends a module's masked cells to the `count` in `bucket`. */
SG_FN size_t sieve_module(const piece_t *p, uint32_t sensor, range_t cells,
                          size_t count)
{
    const sg_modules_t *detector = p->args->detector;
    const sg_channel_mask_t mask = sg_channel_masks(detector)[sensor];
    for (uint32_t first = cells.begin; mask.kinds && first < cells.end;
         first += SIEVE_STRIDE) {
        /* The last stride of the shared array is moved back into it. */
        const uint32_t from = sg_min_u32(first, CCL_ROOM - SIEVE_STRIDE);
        const uint32_t *key = p->key + from;
        uint32_t suspects = 0;
        SG_VECTOR_LOOP
        for (uint32_t k = 0; k < SIEVE_STRIDE; k++) {
            suspects |= sg_may_be_masked(mask, key_channel(key[k], 0),
                                         key_channel(key[k], 1))
                        << k;
        }
        suspects = suspects >> (first - from) &
                   ((1u << sg_min_u32(cells.end - first, SIEVE_STRIDE)) - 1);
        for (; suspects; suspects &= suspects - 1) {
            const uint32_t cell = first + sg_mask_first(suspects);
            p->bucket[count] = (cell_t)cell;
            count +=
                sg_is_masked(detector, sensor, key_channel(p->key[cell], 0),
                             key_channel(p->key[cell], 1));
        }
    }
    return count;
}

/* Lists the masked cells in `bucket` and returns their number. They are taken
 * off their modules' counts, which the later phases go by. */
SG_FN size_t list_masked(const piece_t *p)
{
    const ccl_args_t *a = p->args;
    uint32_t module = module_of(p, p->first_place);
    size_t count = 0;
    for (range_t cells = {0, 0}; cells.end < p->n_cells; module++) {
        const size_t before = count;
        cells.begin = cells.end;
        cells.end += a->counts[module];
        count = sieve_module(p, a->readouts[module].sensor, cells, count);
        a->counts[module] -= (uint32_t)(count - before);
    }
    return count;
}

/* As drop_masked, for that list. */
SG_FN void close_up(piece_t *p, size_t n_masked)
{
    const sg_clusters_t *clusters = &p->args->clusters;
    const size_t last = p->owner.first_row + p->first_place + p->n_cells - 1;
    for (size_t k = 0; k < n_masked; k++) {
        const size_t cell = p->bucket[k];
        const size_t next = k + 1 < n_masked ? p->bucket[k + 1] : p->n_cells;
        const size_t bytes = (next - cell - 1) * sizeof(uint32_t);
        if (clusters->cell) {
            clusters->measurement[last - k] = SG_NONE;
            clusters->cell[last - k] = p->row[cell];
        }
        memmove(p->key + cell - k, p->key + cell + 1, bytes);
        memmove(p->row + cell - k, p->row + cell + 1, bytes);
        memmove(p->charge + cell - k, p->charge + cell + 1, bytes);
    }
    p->n_cells -= (uint32_t)n_masked;
    fill_module_starts(p);
}

#endif
