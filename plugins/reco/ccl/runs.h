/* Gives each cluster a run of hits: its cells side by side, in order. A stem is
 * one as it lies. A cluster with strays is put together anew, after the piece's
 * cells. */
#ifndef CCL_RUNS_H
#define CCL_RUNS_H

#include "moments.h"
#include "stems.h"

/* In pairs, so that one load fetches a few cells whole. */
typedef struct {
    uint32_t key, charge;
} hit_t;

/* Every run may be read for SMALL_CLUSTER hits, whatever its length. */
typedef struct __attribute__((aligned(64))) {
    hit_t hits[2 * CCL_ROOM + STEM_STRIDE + SMALL_CLUSTER];
    cell_t start[PADDED]; /* by cluster, and for two spare blocks */
} runs_t;

/* Cells that were in order have their charges in the input alone. */
SG_FN void pair_up(const piece_t *p, bool in_order, hit_t *hits)
{
    const size_t n_cells = p->n_cells;
    const size_t first = p->owner.first_row + p->first_place;
    const char *charges = in_order
                              ? (const char *)(p->args->cells.value + first)
                              : (const char *)p->charge;
    for (size_t i = 0; i < n_cells; i++) {
        uint32_t charge;
        memcpy(&charge, charges + i * sizeof charge, sizeof charge);
        hits[i].key = p->key[i];
        hits[i].charge = charge;
    }
    memset(hits + n_cells, 0, STEM_STRIDE * sizeof *hits);
}

/* Lists the clusters that have strays, and returns their number. */
SG_FN size_t list_split(const stems_t *s, cell_t *split)
{
    const size_t n_clusters = s->n_clusters;
    uint8_t has_strays[PADDED];
    for (size_t c = 0; c < n_clusters; c++) {
        has_strays[c] = s->size[c] != s->length[c];
    }
    return list_flagged(has_strays, n_clusters, split);
}

SG_FN void make_runs(const piece_t *p, const stems_t *s, bool in_order,
                     runs_t *r)
{
    pair_up(p, in_order, r->hits);
    memcpy(r->start, s->root, s->n_clusters * sizeof *r->start);
    memset(r->start + s->n_clusters, 0, 2 * sizeof(cell_t[BLOCK]));
    cell_t *split = p->next;
    size_t end = p->n_cells + STEM_STRIDE;
    for (size_t k = 0, count = list_split(s, split); k < count; k++) {
        const size_t c = split[k];
        for (size_t i = 0; i < s->length[c]; i += STEM_STRIDE) {
            copy_wide(r->hits + end + i, r->hits + s->root[c] + i,
                      STEM_STRIDE * sizeof *r->hits);
        }
        r->start[c] = (cell_t)end;
        end += s->size[c];
    }
    memset(r->hits + end, 0, SMALL_CLUSTER * sizeof *r->hits);
    FOURFOLD
    for (size_t k = 0, count = s->n_strays; k < count; k++) {
        r->hits[(size_t)r->start[s->home[k]] + s->rank[k]] =
            r->hits[s->stray[k]];
    }
}

#endif
