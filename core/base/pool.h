/* The threads that loops are shared among. Any thread may start a loop, also
 * from inside one, and at most `n_threads` work on loops at any moment. */
#ifndef SG_BASE_POOL_H
#define SG_BASE_POOL_H

#include <sagitta/host.h>

typedef struct sg_pool sg_pool_t;

/* cores.c: the cores that this process may use, within its quota. */
uint32_t sg_core_count(void);

sg_status_t sg_pool_create(uint32_t n_threads, sg_pool_t **created,
                           sg_error_t *error);
void sg_pool_destroy(sg_pool_t *pool);
void sg_pool_for(sg_pool_t *pool, uint32_t count, uint32_t grain,
                 sg_range_fn *fn, void *data);

/* Calls fn(data, i, i + 1) for each i below `count`, each on a thread of its
 * own, and waits. If a thread cannot be had its call is left out. */
sg_status_t sg_on_threads(uint32_t count, sg_range_fn *fn, void *data,
                          sg_error_t *error);

#endif
