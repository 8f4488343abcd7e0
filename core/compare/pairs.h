/* Which row of one file stands for which row of the other. */
#ifndef SG_COMPARE_PAIRS_H
#define SG_COMPARE_PAIRS_H

#include "rules.h"
#include "sheet.h"

/* The row stems from one that has no partner, and is counted there. */
#define EXCUSED (SG_NONE - 1)

/* The arrays of two are for sides A and B. */
typedef struct pairs {
    uint32_t n_rows[2];
    uint32_t *partner[2]; /* by row: a row, SG_NONE or EXCUSED */
    /* Units are rows or, with by_first_key, the rows of one first key. */
    uint64_t n_units[2];
    uint64_t n_common;
    uint32_t lonely[2]; /* the first row found with no partner, or SG_NONE */
} pairs_t;

/* Also renumbers what side B refers to, so that it counts as side A does. */
sg_status_t pairs_find(sg_heap_t *heap, const rule_t *rule, sheet_t sheets[2],
                       pairs_t *pairs, sg_error_t *error);

#endif
