/* write_members for a CPU. The cells are first listed in 16 bits each, so that
 * a stem takes one short store, and the outputs can be written as vectors. */
#ifndef CCL_LISTS_H
#define CCL_LISTS_H

#include "cluster.h"
#include "stems.h"

/* A member holds a row of the piece, and its cluster modulo MEMBER_TAGS. */
typedef uint16_t member_t;

#define MEMBER_ROWS 2048u
#define MEMBER_TAGS 32u
_Static_assert(CCL_ROOM <= MEMBER_ROWS, "a member must hold any row");

SG_FN member_t make_member(size_t cluster, size_t row)
{
    return (member_t)(cluster * MEMBER_ROWS + row);
}

SG_FN void list_stride(member_t *list, member_t first)
{
    SG_VECTOR_LOOP
    for (member_t k = 0; k < STEM_STRIDE; k++) {
        list[k] = (member_t)(first + k);
    }
}

/* For cells that were in order. What a stem's first stride writes beyond its
 * end, the strays and the next stems write anew. The rest of a long stem is
 * listed from its end, so that it writes nothing beyond. */
SG_FN void list_by_stems(const stems_t *s, member_t *list)
{
    const cell_t n_clusters = (cell_t)s->n_clusters;
    member_t root[CCL_ROOM];
    uint8_t is_long[PADDED];
    for (cell_t c = 0; c < n_clusters; c++) {
        root[c] = make_member(c, s->root[c]);
        is_long[c] = s->length[c] > STEM_STRIDE;
    }
    cell_t place[CCL_ROOM], longer[PADDED];
    FOURFOLD
    for (size_t c = 0, placed = 0; c < n_clusters; placed += s->size[c++]) {
        place[c] = (cell_t)placed;
        list_stride(list + placed, root[c]);
    }
    const size_t n_longer = list_flagged(is_long, n_clusters, longer);
    for (size_t k = 0; k < n_longer; k++) {
        const size_t c = longer[k];
        for (size_t i = s->length[c]; i > STEM_STRIDE;) {
            i -= STEM_STRIDE;
            list_stride(list + place[c] + i, (member_t)(root[c] + i));
        }
    }
    FOURFOLD
    for (size_t k = 0, count = s->n_strays; k < count; k++) {
        const size_t c = s->home[k];
        list[(size_t)place[c] + s->rank[k]] = make_member(c, s->stray[k]);
    }
}

/* For cells that had to be sorted. They are what a mask left of `n_rows`.
 * Leaves each row's cluster in `next`. */
SG_FN void list_by_rows(const piece_t *p, const stems_t *s, size_t n_rows,
                        member_t *list)
{
    const size_t n_cells = p->n_cells;
    uint32_t *place = p->start;
    for (uint32_t c = 0, placed = 0; c < s->n_clusters;
         placed += s->size[c++]) {
        place[c] = placed;
    }
    for (size_t i = 0; n_cells < n_rows && i < n_rows; i++) {
        place[s->n_clusters] = (uint32_t)n_cells; /* beyond the members */
        p->next[i] = (cell_t)s->n_clusters;
    }
    for (size_t i = 0; i < n_cells; i++) {
        p->next[p->row[i] - p->first_place] = s->cluster[i];
    }
    for (size_t i = 0; i < n_rows; i++) {
        const size_t c = p->next[i];
        list[place[c]++] = make_member(c, i);
    }
}

/* The clusters' sizes add up to the cells, so every member has been written.
 * The analyser cannot tell. */
// NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult)

/* MEMBER_TAGS members in a row have no more clusters than that. So only the
 * first one's is looked up, and the tags tell the others. */
SG_FN void number_members(const member_t *list, size_t count,
                          const cell_t *cluster_of_row, uint32_t first_number,
                          uint32_t *numbers)
{
    size_t i = 0;
    for (; i + MEMBER_TAGS <= count; i += MEMBER_TAGS) {
        const uint32_t lowest = cluster_of_row[list[i] % MEMBER_ROWS];
        const member_t origin = make_member(lowest, 0);
        SG_VECTOR_LOOP
        for (size_t k = 0; k < MEMBER_TAGS; k++) {
            const member_t since = (member_t)(list[i + k] - origin);
            numbers[i + k] = first_number + lowest + since / MEMBER_ROWS;
        }
    }
    for (; i < count; i++) {
        numbers[i] = first_number + cluster_of_row[list[i] % MEMBER_ROWS];
    }
}

SG_FN void list_members(const piece_t *p, const stems_t *s,
                        uint32_t first_number, bool in_order, size_t n_rows)
{
    member_t list[PADDED] __attribute__((aligned(64)));
    if (in_order) {
        list_by_stems(s, list);
    } else {
        list_by_rows(p, s, n_rows, list);
    }
    const uint32_t first_place = p->first_place;
    const size_t first = p->owner.first_row + first_place, n_cells = p->n_cells;
    number_members(list, n_cells, in_order ? s->cluster : p->next, first_number,
                   p->args->clusters.measurement + first);
    uint32_t *cells = p->args->clusters.cell + first;
    if (in_order && n_cells < n_rows) {
        for (size_t i = 0; i < n_cells; i++) {
            cells[i] = p->row[list[i] % MEMBER_ROWS];
        }
        return;
    }
    for (size_t i = 0; i < n_cells; i++) {
        cells[i] = first_place + list[i] % MEMBER_ROWS;
    }
}

// NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult)

SG_FN void write_sizes(const piece_t *p, const stems_t *s,
                       const target_t *target)
{
    const sg_cluster_sizes_t *sizes = &target->table->sizes;
    uint32_t place = p->first_place;
    for (size_t c = 0; c < target->n_written; c++) {
        sizes->first[target->first_row + c] = place;
        sizes->size[target->first_row + c] = s->size[c];
        place += s->size[c];
    }
}

#endif
