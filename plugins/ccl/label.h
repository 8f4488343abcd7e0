/* Connected components of a piece's sorted cells, by union-find.
 *
 * A parent always precedes its child, so each tree's root is its first cell
 * whatever the order of the unions. Within a phase `parent` is touched either
 * by atomics alone or by none. */
#ifndef CCL_LABEL_H
#define CCL_LABEL_H

#include "piece.h"

#define NUMBERED 0x80000000u /* marks a parent that is a cluster's number */
#define LONGEST_WALK 64u

/* The keys that touch a cell in the row above it. Those of row 0 are none. */
SG_FN uint32_t first_key_above(uint32_t key)
{
    return key < KEY_ROW ? SG_NONE : key - KEY_ROW - (key_channel(key, 0) > 0);
}

SG_FN uint32_t last_key_above(uint32_t key)
{
    return key - KEY_ROW + (key_channel(key, 0) < KEY_ROW - 1);
}

SG_FN uint32_t step_back(const piece_t *p, uint32_t start, uint32_t from,
                         uint32_t step, uint32_t key)
{
    const int32_t back = (int32_t)from - (int32_t)step;
    const uint32_t to = back > (int32_t)start ? (uint32_t)back : start;
    return p->key[to] > key ? to : from;
}

/* The first cell from `start` to `cell` with a key above `key`; else `cell`.
 * It is seldom more than a few cells back. */
SG_FN uint32_t first_beyond(const piece_t *p, uint32_t start, uint32_t cell,
                            uint32_t key)
{
    uint32_t step = 8;
    while (cell - start >= step && p->key[cell - step] > key) {
        cell -= step;
        step *= 2;
    }
    while (step > 8) {
        step /= 2;
        cell = step_back(p, start, cell, step, key);
    }
    cell = step_back(p, start, cell, 4, key);
    cell = step_back(p, start, cell, 2, key);
    return step_back(p, start, cell, 1, key);
}

/* The keys of the cells before this one in its module, or SG_NONE. */
SG_FN uint32_t key_before(const piece_t *p, uint32_t start, uint32_t cell,
                          uint32_t distance)
{
    return cell - start >= distance ? p->key[cell - distance] : SG_NONE;
}

SG_FN bool follows_on(uint32_t before, uint32_t key)
{
    return key - before <= (key_channel(key, 0) > 0);
}

/* Gives the cell one earlier neighbour as its parent. Nearly always the others
 * touch that one, or touch each other and its predecessor, and so are joined
 * without this cell. Returns true if they may not be. */
SG_FN bool link_cell(const piece_t *p, uint32_t cell)
{
    const uint32_t start = p->module_start[cell], key = p->key[cell];
    const uint32_t low = first_key_above(key), high = last_key_above(key);
    const uint32_t beyond = first_beyond(p, start, cell, high);
    const uint32_t last = key_before(p, start, beyond, 1);
    const uint32_t second = key_before(p, start, beyond, 2);
    const bool left =
        (cell > start) & follows_on(key_before(p, start, cell, 1), key);
    const bool above = (key >= KEY_ROW) & (last >= low) & (last <= high);
    p->parent[cell] = left ? cell - 1 : above ? beyond - 1 : cell;
    const uint32_t straight = key - KEY_ROW;
    return above & (last > straight) & (second != straight) &
           (left | ((second >= low) & (second <= high)));
}

SG_FN uint32_t find_root(const piece_t *p, uint32_t cell)
{
    uint32_t parent = sg_shared_or(&p->parent[cell], 0);
    while (parent != cell) {
        const uint32_t above = sg_shared_or(&p->parent[parent], 0);
        sg_shared_min(&p->parent[cell], above);
        cell = parent;
        parent = above;
    }
    return cell;
}

SG_FN void unite(const piece_t *p, uint32_t a, uint32_t b)
{
    for (;;) {
        a = find_root(p, a);
        b = find_root(p, b);
        const uint32_t later = sg_max_u32(a, b);
        if (a == b || sg_shared_cas(&p->parent[later], later,
                                    sg_min_u32(a, b)) == later) {
            return;
        }
    }
}

SG_FN bool is_repeat(const piece_t *p, uint32_t cell)
{
    return cell < p->n_cells && cell != p->module_start[cell] &&
           p->key[cell] == p->key[cell - 1];
}

/* Of the first of a cell's repeats. */
SG_FN bool passes_threshold(const piece_t *p, uint32_t cell)
{
    if (p->args->min_cell_charge == 0) {
        return true;
    }
    float charge = charge_of(p, cell);
    while (is_repeat(p, ++cell)) {
        charge += charge_of(p, cell);
    }
    return charge >= p->args->min_cell_charge;
}

/* Joins the cell to those before `end` whose keys are at least `low`. */
SG_FN void join_run(const piece_t *p, uint32_t cell, uint32_t end, uint32_t low)
{
    for (uint32_t other = end;
         other-- > p->module_start[cell] && p->key[other] >= low;) {
        if (!is_repeat(p, other) && passes_threshold(p, other)) {
            unite(p, cell, other);
        }
    }
}

SG_FN void join_neighbours(const piece_t *p, uint32_t cell)
{
    if (is_repeat(p, cell) || !passes_threshold(p, cell)) {
        return;
    }
    const uint32_t key = p->key[cell];
    if (key_channel(key, 0) > 0) {
        join_run(p, cell, cell, key - 1);
    }
    if (key >= KEY_ROW) {
        join_run(
            p, cell,
            first_beyond(p, p->module_start[cell], cell, last_key_above(key)),
            first_key_above(key));
    }
}

/* With a threshold on cells no link can be taken on trust. A cell under it
 * stays a tree of its own, with its repeats. `*n_pending` starts as 0. */
SG_FN void grow_trees(sg_ctx_t ctx, const piece_t *p, uint32_t *n_pending)
{
    const bool all = p->args->min_cell_charge != 0;
    if (all) {
        SG_FOR_LANES (ctx, i, 0, p->n_cells) {
            p->parent[i] = i - is_repeat(p, i);
        }
    } else {
        SG_FOR_LANES (ctx, i, 0, p->n_cells) {
            if (link_cell(p, i)) {
                p->pending[sg_shared_add(n_pending, 1)] = i;
            }
        }
    }
    sg_barrier(ctx);
    const uint32_t count = all ? p->n_cells : *n_pending;
    SG_FOR_LANES (ctx, k, 0, count) {
        join_neighbours(p, all ? k : p->pending[k]);
    }
    sg_barrier(ctx);
}

SG_FN uint32_t number_roots(sg_ctx_t ctx, const piece_t *p)
{
    const range_t mine = lane_share(ctx, p->n_cells);
    uint32_t count = 0, total;
    for (uint32_t i = mine.begin; i < mine.end; i++) {
        count += p->parent[i] == i;
    }
    uint32_t next = NUMBERED | sg_group_scan(ctx, count, &total);
    for (uint32_t i = mine.begin; i < mine.end; i++) {
        if (p->parent[i] == i) {
            p->parent[i] = next++;
        }
    }
    return total;
}

/* Each cell walks to its root. Where a tree is too deep for that, all cells
 * take the end of their walk as their parent and start again. */
SG_FN void walk_to_roots(sg_ctx_t ctx, const piece_t *p, uint32_t n_clusters)
{
    for (;;) {
        SG_FOR_LANES (ctx, c, 0, n_clusters) {
            p->ends[c] = 0;
        }
        sg_barrier(ctx);
        bool unfinished = false;
        SG_FOR_LANES (ctx, i, 0, p->n_cells) {
            uint32_t at = p->parent[i];
            for (uint32_t k = 0; k < LONGEST_WALK && at < NUMBERED; k++) {
                at = p->parent[at];
            }
            p->bucket[i] = at ^ NUMBERED;
            if (at >= NUMBERED) {
                sg_shared_add(&p->ends[at ^ NUMBERED], 1);
            } else {
                unfinished = true;
            }
        }
        if (!sg_group_any(ctx, unfinished)) {
            return;
        }
        SG_FOR_LANES (ctx, i, 0, p->n_cells) {
            p->parent[i] = p->bucket[i] ^ NUMBERED;
        }
    }
}

/* One lane finds each parent labelled already. */
SG_FN uint32_t label_in_order(const piece_t *p)
{
    uint32_t n_clusters = 0;
    for (uint32_t i = 0; i < p->n_cells; i++) {
        const uint32_t parent = p->parent[i];
        p->bucket[i] = n_clusters;
        p->ends[i] = 0;
        const uint32_t cluster = p->bucket[parent];
        p->bucket[i] = cluster;
        p->ends[cluster]++;
        n_clusters += parent == i;
    }
    return n_clusters;
}

/* Leaves each cell's cluster in `bucket` and each cluster's size in `ends`.
 * Clusters are numbered by their first cells. Returns how many there are. */
SG_FN uint32_t label_cells(sg_ctx_t ctx, const piece_t *p, uint32_t *n_pending)
{
    grow_trees(ctx, p, n_pending);
    if (!CONCURRENT) {
        return label_in_order(p);
    }
    const uint32_t n_clusters = number_roots(ctx, p);
    walk_to_roots(ctx, p, n_clusters);
    return n_clusters;
}

#endif
