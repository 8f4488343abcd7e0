/* measure_quickly for a CPU, a block of clusters at a time. A block has one
 * readout, but may span modules that differ in no more than their ids. */
#ifndef CCL_BLOCKS_H
#define CCL_BLOCKS_H

#include "cluster.h"
#include "sums_avx2.h"

#define ID_STRIDE 32u

/* The compiler knows that these do not overlap, unlike the output's columns. */
typedef struct {
    float local0[BLOCK], local1[BLOCK], var_local0[BLOCK], var_local1[BLOCK];
    float diameter[BLOCK], charge[BLOCK], length0[BLOCK], length1[BLOCK];
    uint32_t n_cells[BLOCK];
    uint64_t geometry_id[BLOCK];
    uint8_t dimensions[BLOCK], subspace[BLOCK];
} block_t;

#define POINT_AT_BLOCK(type, name, unit, help)                                 \
    SG_IF_##type((void)0, own.name = block->name);
#define COPY_FROM_BLOCK(type, name, unit, help)                                \
    SG_IF_##type((void)0, copy_wide(out->name + row, block->name,              \
                                    count * sizeof *block->name));

SG_FN void measure_block(const ccl_args_t *a, const ccl_readout_t *readout,
                         const sums_t *sums, const uint32_t size[BLOCK],
                         block_t *block, uint32_t needs_care[BLOCK])
{
    sg_measurements_t own;
    SG_MEASUREMENTS(POINT_AT_BLOCK)
    for (size_t k = 0; k < BLOCK; k++) {
        const moments_t m = moments_of(sums, k, size[k]);
        profile_t profiles[2];
        needs_care[k] = !quick_profiles(&m, readout, sums->first[k], profiles);
        write_shape(a, &own, k, readout, &m, profiles);
        block->length0[k] = profiles[0].width;
        block->length1[k] = profiles[1].width;
    }
    for (size_t k = 0; k < BLOCK; k++) {
        const moments_t m = moments_of(sums, k, size[k]);
        write_identity(&own, k, readout, &m);
    }
}

SG_FN void copy_block(const ccl_table_t *table, size_t row,
                      const block_t *block, size_t count)
{
    {
        const sg_measurements_t *out = &table->measurements;
        SG_MEASUREMENTS(COPY_FROM_BLOCK)
    }
    if (table->shapes.length0) {
        const sg_cluster_shapes_t *out = &table->shapes;
        SG_CLUSTER_SHAPES(COPY_FROM_BLOCK)
    }
}

/* What a block writes beyond its modules, the next block writes anew. */
SG_FN void write_block(const target_t *target, size_t first,
                       const block_t *block)
{
    const size_t row = target->first_row + first;
    if (first + BLOCK <= target->n_written) {
        copy_block(target->table, row, block, BLOCK);
    } else if (first < target->n_written) {
        copy_block(target->table, row, block, target->n_written - first);
    }
}

/* The settings are copied, so that no store can seem to change them. */
SG_FN void measure_alike(const piece_t *p, const stems_t *s, const runs_t *runs,
                         range_t clusters, ccl_readout_t readout,
                         const target_t *target, uint32_t *needs_care)
{
    const ccl_args_t settings = {.diameter_strategy =
                                     p->args->diameter_strategy,
                                 .centroid_error = p->args->centroid_error};
    const bool has_avx2 = p->args->has_avx2;
    feed_t feed;
    open_feed(runs, clusters.begin, &feed);
    size_t fetched = s->root[clusters.begin];
    for (size_t c = clusters.begin; c < clusters.end; c += BLOCK) {
        for (; fetched < s->root[c]; fetched += CELLS_PER_LINE) {
            prefetch_members(p, fetched);
        }
        if (c + 3 * BLOCK <= target->n_written) {
            prefetch_measurements(&target->table->measurements,
                                  target->first_row + c + 2 * BLOCK);
        }
        sums_t sums;
        block_t block;
        if (has_avx2) {
            sum_block_avx2(runs, c, s->size + c, &sums);
        } else {
            sum_block(runs, c, s->size + c, &feed, &sums);
        }
        measure_block(&settings, &readout, &sums, s->size + c, &block,
                      needs_care + c);
        write_block(target, c, &block);
    }
}

SG_FN bool are_alike(const ccl_readout_t *a, const ccl_readout_t *b)
{
    return memcmp(a, b, offsetof(ccl_readout_t, sensor)) == 0 &&
           a->dimensions == b->dimensions && a->subspace == b->subspace;
}

/* Whole strides spare it a branch. The next module overwrites the excess. */
SG_FN void write_ids(const piece_t *p, const stems_t *s, const target_t *target)
{
    const ccl_args_t *a = p->args;
    uint64_t *ids = target->table->measurements.geometry_id;
    const size_t first = target->first_row, n_written = target->n_written;
    uint32_t module = module_of(p, p->first_place);
    for (size_t c = 0, end = 0; c < n_written; module++) {
        end += a->counts[module];
        const size_t next = clusters_before(p, s, end);
        const uint64_t id = a->readouts[module].geometry_id;
        for (; c < next && c + ID_STRIDE <= n_written; c += ID_STRIDE) {
            SG_VECTOR_LOOP
            for (size_t k = 0; k < ID_STRIDE; k++) {
                ids[first + c + k] = id;
            }
        }
        for (; c < next; c++) {
            ids[first + c] = id;
        }
        c = next;
    }
}

/* Sets each cluster's `needs_care`. */
SG_FN void measure_blocks(const piece_t *p, const stems_t *s,
                          const runs_t *runs, const target_t *target,
                          uint32_t *needs_care)
{
    const ccl_args_t *a = p->args;
    uint32_t module = module_of(p, p->first_place);
    for (size_t end = 0; end < p->n_cells;) {
        const ccl_readout_t *readout = &a->readouts[module];
        const size_t begin = end;
        do {
            end += a->counts[module++];
        } while (end < p->n_cells && are_alike(readout, &a->readouts[module]));
        const range_t clusters = {clusters_before(p, s, begin),
                                  clusters_before(p, s, end)};
        measure_alike(p, s, runs, clusters, *readout, target, needs_care);
    }
    write_ids(p, s, target);
}

#endif
