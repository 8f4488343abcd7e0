/* From trees to clusters, for a CPU. Most clusters are a stem and no more: a
 * root and its followers, each of which has the cell just before as its parent.
 * Stems are handled whole, and only the other cells, the strays, one by one. */
#ifndef CCL_STEMS_H
#define CCL_STEMS_H

#include "flags.h"
#include "prefetch.h"

#define BLOCK 16u       /* clusters that are summed at once */
#define STEM_STRIDE 16u /* cells of a stem that are written at once */
#define PADDED (CCL_ROOM + 4 * BLOCK) /* whole vectors may pass the end */

typedef struct __attribute__((aligned(64))) {
    /* By cluster. A block of zeros follows the last size. */
    uint32_t size[PADDED];
    cell_t root[PADDED], length[PADDED]; /* of its stem */
    /* By stray, in order: the cell, its cluster and its place within that. */
    cell_t stray[PADDED], home[PADDED], rank[PADDED];
    cell_t cluster[PADDED]; /* by cell */
    uint32_t n_clusters, n_strays;
} stems_t;

SG_FN uint64_t bits_of_line(const uint8_t flags[CELLS_PER_LINE])
{
    _Static_assert(CELLS_PER_LINE == 2 * 16, "in two halves");
    return bits_of(flags) | bits_of(flags + 16) << 16;
}

/* Of a line of cells. In the sum, a carry starts at each root and runs through
 * the followers after it, and on to the next line. */
SG_FN uint64_t strays_among(uint64_t roots, uint64_t followers, uint64_t *carry)
{
    const uint64_t sum = 2 * roots + followers + *carry;
    *carry = sum >> CELLS_PER_LINE;
    return ~(roots | (followers & ~sum));
}

/* Gives each cell the `cluster` of the last root up to it. */
SG_FN void list_roots_and_strays(const piece_t *p, stems_t *s)
{
    const size_t n_cells = p->n_cells;
    uint8_t is_root[PADDED], follows[PADDED];
    cell_t cell = 0;
    for (size_t i = 0; i < n_cells; i++, cell++) {
        const cell_t back = (cell_t)(cell - p->parent[i]);
        is_root[i] = back == 0;
        follows[i] = back == 1;
    }
    memset(is_root + n_cells, 1, CELLS_PER_LINE);
    memset(follows + n_cells, 0, CELLS_PER_LINE);
    size_t n_roots = 0, n_strays = 0;
    uint64_t carry = 0;
    eight_t first = {0};
    for (size_t line = 0; line < n_cells; line += CELLS_PER_LINE) {
        prefetch_cells(p, line);
        const uint64_t all_roots = bits_of_line(is_root + line);
        const uint64_t all_strays =
            strays_among(all_roots, bits_of_line(follows + line), &carry);
        for (size_t k = 0; k < CELLS_PER_LINE; k += 8, first += 8) {
            const size_t roots = all_roots >> k & 0xff;
            const size_t strays = all_strays >> k & 0xff;
            store_eight(s->cluster + line + k,
                        bits_up_to[roots] + (cell_t)(n_roots - 1));
            n_roots = list_bits(roots, first, s->root, n_roots);
            n_strays = list_bits(strays, first, s->stray, n_strays);
        }
    }
    s->root[s->n_clusters] = (cell_t)n_cells;
    s->n_strays = (uint32_t)n_strays;
}

/* A stem ends at the next root, or at the first stray before that. */
SG_FN void measure_stems(stems_t *s)
{
    const size_t n_clusters = s->n_clusters;
    cell_t *end = s->length;
    memcpy(end, s->root + 1, n_clusters * sizeof *end);
    FOURFOLD
    for (size_t k = s->n_strays; k-- > 0;) {
        end[s->cluster[s->stray[k]]] = s->stray[k];
    }
    for (size_t c = 0; c < n_clusters; c++) {
        s->size[c] = s->length[c] = (cell_t)(end[c] - s->root[c]);
    }
    memset(s->size + n_clusters, 0, BLOCK * sizeof *s->size);
}

/* Parents come before their children, and so have their clusters. */
SG_FN void adopt_strays(const piece_t *p, stems_t *s)
{
    FOURFOLD
    for (size_t k = 0, count = s->n_strays; k < count; k++) {
        const size_t cell = s->stray[k];
        const cell_t c = s->cluster[cell] = s->cluster[p->parent[cell]];
        s->home[k] = c;
        s->rank[k] = (cell_t)s->size[c]++;
    }
}

SG_FN void find_stems(const piece_t *p, uint32_t n_clusters, stems_t *s)
{
    s->n_clusters = n_clusters;
    list_roots_and_strays(p, s);
    measure_stems(s);
    adopt_strays(p, s);
}

/* For the first cell of a module, or the piece's end. */
SG_FN uint32_t clusters_before(const piece_t *p, const stems_t *s, size_t cell)
{
    return cell < p->n_cells ? s->cluster[cell] : s->n_clusters;
}

#endif
