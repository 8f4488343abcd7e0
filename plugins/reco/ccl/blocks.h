/* measure_quickly for a CPU, a stretch of clusters at a time. A stretch has one
 * readout, but may span modules that differ in no more than their ids. */
#ifndef CCL_BLOCKS_H
#define CCL_BLOCKS_H

#include "cluster.h"
#include "sums_avx2.h"

#define ID_STRIDE 32u

/* Marks a loop whose arrays do not overlap. Clang's own mark gives a warning
 * wherever the loop stays scalar. */
#ifdef __clang__
#define NO_OVERLAP
#else
#define NO_OVERLAP _Pragma("GCC ivdep")
#endif

/* Sums the `count` clusters from `first` on. Meanwhile it asks for the memory
 * that their outputs go to. */
SG_FN void sum_stretch(const piece_t *p, const stems_t *s, const runs_t *runs,
                       const target_t *target, size_t first, size_t count,
                       sums_t *sums)
{
    const bool has_avx2 = p->args->has_avx2;
    feed_t feed;
    if (!has_avx2) {
        open_feed(runs, first, &feed);
    }
    size_t fetched = s->root[first];
    for (size_t at = 0; at < count; at += BLOCK) {
        const size_t c = first + at;
        for (; fetched < s->root[c]; fetched += CELLS_PER_LINE) {
            prefetch_members(p, fetched);
        }
        if (at + BLOCK <= count) {
            prefetch_measurements(&target->table->measurements,
                                  target->first_row + c);
        }
        if (has_avx2) {
            sum_block_avx2(runs, c, s->size + c, sums, at);
        } else {
            sum_block(runs, c, s->size + c, &feed, sums, at);
        }
    }
}

/* Writes `count` measurements from `row` on. The settings are copied, so that
 * no store can seem to change them. */
SG_FN void measure_stretch(const ccl_args_t *a, ccl_readout_t readout,
                           const sums_t *sums, const uint32_t *size,
                           const ccl_table_t *table, size_t row, size_t count,
                           uint32_t *needs_care)
{
    const ccl_args_t settings = {.diameter_strategy = a->diameter_strategy,
                                 .centroid_error = a->centroid_error};
    const sg_measurements_t out = table->measurements;
    const sg_cluster_shapes_t *shapes = &table->shapes;
    float unasked[2][STRETCH];
    float *length0 = shapes->length0 ? shapes->length0 + row : unasked[0];
    float *length1 = shapes->length0 ? shapes->length1 + row : unasked[1];
    NO_OVERLAP
    for (size_t k = 0; k < count; k++) {
        const moments_t m = moments_of(sums, k, size[k]);
        profile_t profiles[2];
        needs_care[k] = !quick_profiles(&m, &readout, sums->first[k], profiles);
        write_shape(&settings, &out, row + k, &readout, &m, profiles);
        out.n_cells[row + k] = m.n_cells;
        out.charge[row + k] = m.charge;
        length0[k] = profiles[0].width;
        length1[k] = profiles[1].width;
    }
}

/* It takes whole blocks, up to the piece's end. What it writes beyond its
 * modules, the next modules write anew. */
SG_FN void measure_alike(const piece_t *p, const stems_t *s, const runs_t *runs,
                         range_t clusters, ccl_readout_t readout,
                         const target_t *target, uint32_t *needs_care)
{
    const size_t row = target->first_row;
    for (uint32_t c = clusters.begin; c < clusters.end; c += STRETCH) {
        const uint32_t n_blocks =
            sg_pieces(sg_min_u32(clusters.end - c, STRETCH), BLOCK);
        const uint32_t count = sg_min_u32(n_blocks * BLOCK, s->n_clusters - c);
        sums_t sums;
        sum_stretch(p, s, runs, target, c, count, &sums);
        measure_stretch(p->args, readout, &sums, s->size + c, target->table,
                        row + c, count, needs_care + c);
    }
    const sg_measurements_t *out = &target->table->measurements;
    const size_t first = row + clusters.begin;
    const size_t count = clusters.end - clusters.begin;
    memset(out->dimensions + first, (uint8_t)readout.dimensions, count);
    memset(out->subspace + first, (uint8_t)readout.subspace, count);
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

/* Sets each cluster's `needs_care`, as measure_quickly does. */
SG_FN void measure_blocks(const piece_t *p, const stems_t *s,
                          const runs_t *runs, const target_t *target,
                          uint32_t *needs_care)
{
    const ccl_args_t *a = p->args;
    uint32_t module = module_of(p, p->first_place);
    if (target->n_written == 0) {
        memset(needs_care, 0xff, s->n_clusters * sizeof *needs_care);
        return;
    }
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
