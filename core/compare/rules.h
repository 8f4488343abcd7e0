/* How each collection is compared, as the tolerances file says. */
#ifndef SG_COMPARE_RULES_H
#define SG_COMPARE_RULES_H

#include "base/heap.h"

#include <sagitta/compare.h>

#define MAX_KEYS 8

typedef struct tolerance {
    struct tolerance *next;
    const char *pattern; /* of column names, as the shell has them */
    double absolute, relative, period;
    bool covariance, ignore;
    const struct rule *refers; /* the values are row numbers there */
    const char *setting;       /* the --set that made it, until it is used */
} tolerance_t;

typedef struct rule {
    struct rule *next; /* a rule comes after those that it refers to */
    const char *name;
    const char *keys[MAX_KEYS];
    uint32_t n_keys;
    bool by_first_key;
    const struct rule *follows;
    double common, within;
    tolerance_t *columns;
    const char *setting; /* a --set that named it */
    struct tally *tally; /* NULL until a file of the collection is met */
    struct pairs *pairs; /* of the current event, or NULL */
} rule_t;

typedef struct {
    sg_heap_t heap;
    rule_t *first;
    tolerance_t fallback; /* for other columns that are not whole numbers */
    uint32_t flags;
} rules_t;

/* Free the heap after a failure too. */
sg_status_t rules_load(rules_t *rules, const sg_compare_options_t *options,
                       sg_error_t *error);
/* Adds a plain rule if there is none. */
sg_status_t rules_get(rules_t *rules, const char *name, rule_t **rule,
                      sg_error_t *error);
/* The first that fits a column, or NULL. */
tolerance_t *rule_tolerance(const rule_t *rule, const char *column);
/* Fails for a --set that no file or column has used. */
sg_status_t rules_check_used(const rules_t *rules, sg_error_t *error);

#endif
