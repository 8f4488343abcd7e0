/* What has been found about one collection, over all events. */
#ifndef SG_COMPARE_TALLY_H
#define SG_COMPARE_TALLY_H

#include "pairs.h"

/* Something that may happen many times, and its first case in words. */
typedef struct {
    uint64_t count;
    const char *first;
} finding_t;

typedef struct column_tally {
    struct column_tally *next;
    const char *name;
    double largest;
    finding_t outside, missing;
} column_tally_t;

typedef struct tally {
    uint64_t n_events;
    uint64_t n_rows[2], n_units[2];
    uint64_t n_common, n_pairs, n_within;
    finding_t missing_files, lonely[2], bad_events;
    column_tally_t *columns;
} tally_t;

/* Compares one event's files, of which one may be NULL. The rule's `pairs` are
 * taken from `scratch`. */
sg_status_t tally_add(rules_t *rules, rule_t *rule, const char *const paths[2],
                      sg_heap_t *scratch, sg_error_t *error);

/* Returns as sg_compare does. */
sg_status_t tally_report(const rules_t *rules, const char *const folders[2],
                         char **report, sg_error_t *error);

#endif
