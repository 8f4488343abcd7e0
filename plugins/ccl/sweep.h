/* cluster_piece for a CPU, for the common piece: it fits in shared memory, has
 * no thresholds, and its rows lie together. It gives the same bytes with fewer
 * branches. */
#ifndef CCL_SWEEP_H
#define CCL_SWEEP_H

#include "cluster.h"
#include "sums.h"

typedef struct {
    float local0[BLOCK], local1[BLOCK], var_local0[BLOCK], var_local1[BLOCK];
    float diameter[BLOCK], charge[BLOCK];
    uint32_t n_cells[BLOCK];
    uint64_t geometry_id[BLOCK];
    uint8_t dimensions[BLOCK], subspace[BLOCK];
} block_t;

#define POINT_AT_BLOCK(type, name, unit, help)                                 \
    SG_IF_##type((void)0, own.name = block->name);
#define COPY_FROM_BLOCK(type, name, unit, help)                                \
    SG_IF_##type((void)0, memcpy(out->name + row, block->name,                 \
                                 count * sizeof *block->name));

/* As measure_quickly, for a block of clusters as if all were on one module.
 * Leaves their results in `place`. */
SG_FN void measure_block(const ccl_args_t *a, sweep_t *s, size_t first,
                         ccl_readout_t readout, block_t *block)
{
    sg_measurements_t own;
    SG_MEASUREMENTS(POINT_AT_BLOCK)
    for (size_t k = 0; k < BLOCK; k++) {
        const float *channels = s->first[first + k].at;
        const moments_t m = moments_of(s, first + k);
        profile_t profiles[2];
        const bool suffice = quick_profiles(
            &m, &readout, make_key(whole(channels[0]), whole(channels[1])),
            profiles);
        s->place[first + k] = m.n_rows | (suffice ? 0 : NEEDS_CARE);
        write_shape(a, &own, k, &readout, &m, profiles);
    }
    for (size_t k = 0; k < BLOCK; k++) {
        const moments_t m = moments_of(s, first + k);
        write_identity(&own, k, &readout, &m);
    }
}

SG_FN void write_block(const sg_measurements_t *out, size_t row,
                       const block_t *block,
                       size_t count){SG_MEASUREMENTS(COPY_FROM_BLOCK)}

/* What a block writes beyond its module, the next block writes anew. */
SG_FN void measure_blocks(const piece_t *p, sweep_t *s, const target_t *target)
{
    const ccl_args_t *a = p->args;
    const sg_measurements_t *out = &target->table->measurements;
    uint32_t module = module_of(p, p->row[0]), end = a->counts[module];
    for (size_t c = 0; c < s->count;) {
        while (end <= s->root[c]) {
            end += a->counts[++module];
        }
        block_t block;
        measure_block(a, s, c, a->readouts[module], &block);
        if (c + BLOCK <= target->n_written) {
            write_block(out, target->first_row + c, &block, BLOCK);
        } else if (c < target->n_written) {
            write_block(out, target->first_row + c, &block,
                        target->n_written - c);
        }
        uint32_t on_module = 0;
        SG_VECTOR_LOOP
        for (size_t k = 0; k < BLOCK; k++) {
            on_module += s->root[c + k] < end;
        }
        c += on_module;
    }
}

/* Chains the cells by `next`, and measures the clusters that need care. */
SG_FN void measure_rest(sg_ctx_t ctx, const piece_t *p, sweep_t *s,
                        const target_t *target)
{
    cell_t *earliest = p->roots;
    memset(earliest, 0, s->count * sizeof *earliest);
    for (size_t i = p->n_cells; i-- > 0;) {
        p->next[i] = earliest[p->bucket[i]];
        earliest[p->bucket[i]] = (cell_t)i;
    }
    for (uint32_t c = 0; c < s->count; c++) {
        if (s->place[c] & NEEDS_CARE) {
            measure_carefully(ctx, p, s->root[c], &target->table->measurements,
                              row_of(target, c));
            s->place[c] ^= NEEDS_CARE;
        }
    }
}

/* Turns each cluster's size into its first place in the piece. */
SG_FN void place_sweep(const piece_t *p, sweep_t *s, const target_t *target)
{
    const sg_cluster_sizes_t *sizes = &target->table->sizes;
    uint32_t placed = 0;
    for (size_t c = 0, count = s->count; c < count; c++) {
        const uint32_t size = s->place[c];
        s->place[c] = placed;
        placed += size;
    }
    s->place[s->count] = placed;
    for (size_t c = 0; sizes->size && c < target->n_written; c++) {
        sizes->first[target->first_row + c] = p->first_place + s->place[c];
        sizes->size[target->first_row + c] = s->place[c + 1] - s->place[c];
    }
}

/* Meets the cells in the caller's order. A word of `list` holds a cluster and a
 * row, so that the outputs can be written as whole vectors. */
SG_FN void list_members(const piece_t *p, sweep_t *s, uint32_t first_number,
                        bool in_order)
{
    const size_t n_cells = p->n_cells;
    const uint32_t first_place = p->first_place;
    for (size_t i = 0; !in_order && i < n_cells; i++) {
        p->next[p->row[i] - first_place] = p->bucket[i];
    }
    const cell_t *clusters = in_order ? p->bucket : p->next;
    for (size_t i = 0; i < n_cells; i++) {
        const uint32_t c = clusters[i];
        p->list[s->place[c]++] = c << 16 | (uint32_t)i;
    }
    const size_t first = p->owner.first_row + first_place;
    uint32_t *numbers = p->args->clusters.measurement + first;
    uint32_t *cells = p->args->clusters.cell + first;
    for (size_t i = 0; i < n_cells; i++) {
        numbers[i] = first_number + (p->list[i] >> 16);
        cells[i] = first_place + (p->list[i] & 0xffff);
    }
}

SG_FN void sweep_piece(sg_ctx_t ctx, const piece_t *p, uint32_t tries)
{
    sweep_t s;
    memset(p->counters, 0, sizeof *p->counters);
    const bool in_order = load_cells(ctx, p);
    grow_trees(ctx, p);
    s.count = p->counters->trees[0];
    report(p->args, p->index, s.count);
    sum_clusters(p, &s);
    const target_t target = find_target(ctx, p, s.count, tries);
    measure_blocks(p, &s, &target);
    uint32_t any = 0;
    for (size_t c = 0; c < s.count; c++) {
        any |= s.place[c];
    }
    if (any & NEEDS_CARE) {
        measure_rest(ctx, p, &s, &target);
    }
    place_sweep(p, &s, &target);
    if (p->args->clusters.cell) {
        list_members(p, &s, target.first_number, in_order);
    }
}

#endif
