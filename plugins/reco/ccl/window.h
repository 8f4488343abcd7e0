/* link_cells for a CPU. Each cell looks at the few before it, all in the same
 * way, so that the loop becomes vector instructions. Keys give way to 16-bit
 * steps from one cell to the next, of which a vector holds twice as many,
 * until the piece has a cell whose channel0 is too high for that. */
#ifndef CCL_WINDOW_H
#define CCL_WINDOW_H

#include "neighbours.h"

#define WINDOW 6u  /* earlier cells that each looks at */
#define GLANCE 32u /* cells in the widest vector */
#define SPAN 512u  /* cells that are linked in one go; whole glances */

#define NARROW 4096u           /* steps suit a channel0 below this */
#define STEP_UP (NARROW + 2)   /* as UP is for keys */
#define STEP_FAR (STEP_UP + 2) /* no neighbours lie across this, or more */
#define UNSURE 0x8000u

/* Fills whole glances. Returns false if a channel is too high for steps. */
SG_FN bool find_steps(const piece_t *p, uint32_t first, size_t count,
                      uint16_t *step)
{
    const uint32_t *key = p->key + first;
    const cell_t *module_start = p->module_start + first;
    uint32_t bits = 0;
    cell_t cell = (cell_t)first;
    for (size_t i = 0; i < count; i++, cell++) {
        const uint32_t gap = key[i] - (key - 1)[i];
        /* Within a row, this wraps round to more than the gap. */
        const uint32_t across = sg_min_u32(gap, UP + 2) - (UP - STEP_UP);
        const uint16_t within = (uint16_t)sg_min_u32(gap, across);
        step[i] = module_start[i] == cell ? STEP_FAR : within;
        bits |= key[i];
    }
    for (size_t k = 0; k < GLANCE; k++) {
        step[count + k] = STEP_FAR;
    }
    return key_channel(bits, 0) < NARROW;
}

SG_FN uint16_t min_u16(uint16_t a, uint16_t b)
{
    return a < b ? a : b;
}

/* As link_cell, for the cell that `step` leads to. Returns how far back its
 * parent is, plus UNSURE if it may need a bridge or the window is too short.
 *
 * `beyond` tells how far an earlier cell lies past the place up and to the
 * right. It is 0, 1 or 2 for the neighbours above, and negative before them.
 * Conditions are masks or top bits, as GCC makes no vectors of branches. */
SG_FN uint16_t link_by_steps(const uint16_t *step)
{
    uint16_t beyond = (uint16_t)(1 - STEP_UP), back = 1;
    /* To the nearest cell at or past the places up right and straight up. */
    uint16_t from_right = UINT16_MAX, from_up = UINT16_MAX;
    for (size_t k = 0; k < WINDOW; k++) {
        beyond = (uint16_t)(beyond + *(step - k));
        back = (uint16_t)(back + (beyond >> 15));
        from_right = min_u16(from_right, beyond);
        from_up = min_u16(from_up, (uint16_t)(beyond - 1));
    }
    const uint16_t left = step[0] <= 1 ? UINT16_MAX : 0;
    const uint16_t above = from_right <= 2 ? back : 0;
    const uint16_t up_left = from_up == 1 ? UINT16_MAX : 0;
    const uint16_t apart = (left | up_left) & (uint16_t)-from_up;
    const uint16_t too_short = (uint16_t)(beyond - 1);
    const uint16_t unsure = too_short | (from_right == 0 ? apart : 0);
    return (uint16_t)((unsure & UNSURE) | (left & 1) | (~left & above));
}

/* The same from the keys, for a cell `depth` into its module. */
SG_FN uint16_t link_by_keys(const uint32_t *key, uint32_t depth)
{
    const uint32_t left = (uint32_t)(depth > 0) & (key[0] - key[-1] <= 1);
    uint32_t back = 0, last = 0, second = 0;
    for (uint32_t k = WINDOW; k > 0; k--) {
        const uint32_t gap = key[0] - *(key - k);
        const bool touches = (k <= depth) & (gap - UP_RIGHT <= 2);
        back = touches ? k : back;
        second = touches ? last : second;
        last = touches ? gap : last;
    }
    const uint32_t too_short =
        (uint32_t)(depth > WINDOW) & (key[0] - *(key - WINDOW - 1) <= UP_LEFT);
    const uint32_t bridge =
        (uint32_t)(last == UP_RIGHT) & (second != UP) & (left | (second != 0));
    return (uint16_t)((too_short | bridge) * UNSURE | (left ? 1 : back));
}

/* Both fill whole glances of `back`. */
SG_FN void link_narrow(const uint16_t *step, uint32_t count, uint16_t *back)
{
    const size_t n_padded = sg_pieces(count, GLANCE) * GLANCE;
    for (size_t i = 0; i < n_padded; i++) {
        back[i] = link_by_steps(step + i);
    }
}

SG_FN void link_wide(const piece_t *p, uint32_t first, size_t count,
                     uint16_t *back)
{
    const uint32_t *key = p->key + first;
    const cell_t *module_start = p->module_start + first;
    uint32_t cell = first;
    for (size_t i = 0; i < count; i++, cell++) {
        back[i] = link_by_keys(key + i, cell - module_start[i]);
    }
    memset(back + count, 0, GLANCE * sizeof *back);
}

SG_FN bool any_unsure(const uint16_t back[GLANCE])
{
    uint64_t any = 0;
    for (size_t k = 0; k < GLANCE; k += 4) {
        uint64_t four;
        memcpy(&four, back + k, sizeof four);
        any |= four;
    }
    return any & UNSURE * 0x0001000100010001u;
}

/* Links the unsure cells of a glance, and returns how many are roots. */
SG_FN uint32_t link_unsure(const piece_t *p, uint32_t first,
                           const uint16_t back[GLANCE])
{
    uint32_t unsure = 0, n_roots = 0;
    SG_VECTOR_LOOP
    for (uint32_t k = 0; k < GLANCE; k++) {
        unsure |= (uint32_t)(back[k] / UNSURE) << k;
    }
    for (; unsure; unsure &= unsure - 1) {
        n_roots += !link_cell(p, first + sg_mask_first(unsure));
    }
    return n_roots;
}

/* Returns the number of roots. */
SG_FN uint32_t set_parents(const piece_t *p, uint32_t first, uint32_t count,
                           const uint16_t *back)
{
    uint32_t *parent = p->parent + first, cell = first;
    uint16_t n_sure = 0;
    for (size_t i = 0; i < count; i++) {
        parent[i] = cell++ - back[i];
        n_sure = (uint16_t)(n_sure + (back[i] == 0));
    }
    uint32_t n_roots = n_sure;
    for (uint32_t i = 0; i < count; i += GLANCE) {
        if (any_unsure(back + i)) {
            n_roots += link_unsure(p, first + i, back + i);
        }
    }
    return n_roots;
}

/* As link_cells. The last steps of a span go before those of the next. */
SG_FN uint32_t link_alone(const piece_t *p)
{
    uint16_t steps[GLANCE + SPAN + GLANCE] __attribute__((aligned(64)));
    uint16_t back[SPAN + GLANCE] __attribute__((aligned(64)));
    uint16_t *step = steps + GLANCE;
    memset(steps, 0, GLANCE * sizeof *steps);
    uint32_t n_roots = 0;
    bool narrow = true;
    for (uint32_t first = 0; first < p->n_cells; first += SPAN) {
        const uint32_t count = sg_min_u32(SPAN, p->n_cells - first);
        narrow = narrow && find_steps(p, first, count, step);
        if (narrow) {
            link_narrow(step, count, back);
            for (size_t k = 0; k < WINDOW; k++) {
                (step - WINDOW)[k] = (step - WINDOW)[count + k];
            }
        } else {
            link_wide(p, first, count, back);
        }
        n_roots += set_parents(p, first, count, back);
    }
    return n_roots;
}

#endif
