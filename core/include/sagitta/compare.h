/* Comparing two output folders within tolerances; see docs/compare.md. */
#ifndef SAGITTA_COMPARE_H
#define SAGITTA_COMPARE_H

#include <sagitta/base.h>

enum {
    SG_COMPARE_EXACT = 1,  /* every tolerance is 0, and every share 1 */
    SG_COMPARE_SHARED = 2, /* pass over files and columns that one side lacks */
    SG_COMPARE_VERBOSE = 4 /* tell each column's largest difference */
};

typedef struct sg_compare_options {
    uint32_t size;
    uint32_t flags;
    const char *tolerances; /* a file; NULL for the one that is installed */
    /* Each "COLLECTION.KEY=VALUE" or "COLLECTION.COLUMN.KEY=VALUE". */
    const char *const *settings;
    uint64_t n_settings;
} sg_compare_options_t;

/* Returns SG_OK if the folders are equal and SG_ERROR_CHECK if they differ. In
 * both cases `*report` is a text that the caller frees; otherwise it is NULL.
 * `options` may be NULL. */
SG_API sg_status_t sg_compare(const char *a, const char *b,
                              const sg_compare_options_t *options,
                              char **report, sg_error_t *error);

#endif
