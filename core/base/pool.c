#include "base/pool.h"

#include "base/heap.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Enough pieces to even out uneven items. */
enum { PIECES_PER_THREAD = 16 };

typedef struct loop {
    struct loop *next;
    sg_range_fn *fn;
    void *data;
    uint32_t count, piece;
    atomic_uint_fast64_t taken;
    uint32_t helpers;
} loop_t;

struct sg_pool {
    pthread_mutex_t lock;
    pthread_cond_t work;    /* for workers: a loop, and room to run */
    pthread_cond_t changed; /* for callers: room to run, or a helper done */
    loop_t *loops;          /* the oldest gets help first */
    uint32_t n_threads, n_running, n_queueing, n_workers;
    bool closing;
    pthread_t workers[];
};

/* Whether this thread counts in `n_running`. */
static _Thread_local bool running;

static void work_on(loop_t *loop)
{
    for (;;) {
        const uint64_t begin = atomic_fetch_add(&loop->taken, loop->piece);
        if (begin >= loop->count) {
            return;
        }
        const uint64_t end = begin + loop->piece;
        loop->fn(loop->data, (uint32_t)begin,
                 end < loop->count ? (uint32_t)end : loop->count);
    }
}

/* Callers that wait for room go before workers. */
static loop_t *loop_to_help(const sg_pool_t *pool)
{
    if (pool->n_running + pool->n_queueing >= pool->n_threads) {
        return NULL;
    }
    loop_t *loop = pool->loops;
    while (loop && atomic_load(&loop->taken) >= loop->count) {
        loop = loop->next;
    }
    return loop;
}

static void *worker(void *data)
{
    sg_pool_t *pool = data;
    running = true;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        loop_t *loop = loop_to_help(pool);
        if (!loop) {
            pthread_cond_wait(&pool->work, &pool->lock);
            continue;
        }
        loop->helpers++;
        pool->n_running++;
        pthread_mutex_unlock(&pool->lock);
        work_on(loop);
        pthread_mutex_lock(&pool->lock);
        loop->helpers--;
        pool->n_running--;
        pthread_cond_broadcast(&pool->changed);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void begin_loop(sg_pool_t *pool, loop_t *loop, bool nested)
{
    pthread_mutex_lock(&pool->lock);
    if (!nested) {
        pool->n_queueing++;
        while (pool->n_running >= pool->n_threads) {
            pthread_cond_wait(&pool->changed, &pool->lock);
        }
        pool->n_queueing--;
        pool->n_running++;
    }
    loop_t **last = &pool->loops;
    while (*last) {
        last = &(*last)->next;
    }
    *last = loop;
    const bool wake = loop->count > loop->piece && loop_to_help(pool);
    pthread_mutex_unlock(&pool->lock);
    if (wake) {
        pthread_cond_broadcast(&pool->work);
    }
}

static void end_loop(sg_pool_t *pool, loop_t *loop, bool nested)
{
    pthread_mutex_lock(&pool->lock);
    loop_t **at = &pool->loops;
    while (*at != loop) {
        at = &(*at)->next;
    }
    *at = loop->next;
    if (!nested) {
        pool->n_running--;
        if (pool->n_queueing) {
            pthread_cond_broadcast(&pool->changed);
        } else if (loop_to_help(pool)) {
            pthread_cond_signal(&pool->work);
        }
    }
    while (loop->helpers) {
        pthread_cond_wait(&pool->changed, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
}

void sg_pool_for(sg_pool_t *pool, uint32_t count, uint32_t grain,
                 sg_range_fn *fn, void *data)
{
    if (count == 0) {
        return;
    }
    const uint32_t even = count / (pool->n_threads * PIECES_PER_THREAD) + 1;
    loop_t loop = {.fn = fn,
                   .data = data,
                   .count = count,
                   .piece = even > grain ? even : grain};
    const bool nested = running;
    begin_loop(pool, &loop, nested);
    running = true;
    work_on(&loop);
    running = nested;
    end_loop(pool, &loop, nested);
}

sg_status_t sg_pool_create(uint32_t n_threads, sg_pool_t **created,
                           sg_error_t *error)
{
    sg_pool_t *pool = calloc(1, sizeof *pool + n_threads * sizeof(pthread_t));
    SG_GOT(pool);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work, NULL);
    pthread_cond_init(&pool->changed, NULL);
    pool->n_threads = n_threads;
    for (; pool->n_workers + 1 < n_threads; pool->n_workers++) {
        const int result =
            pthread_create(&pool->workers[pool->n_workers], NULL, worker, pool);
        if (result != 0) {
            sg_pool_destroy(pool);
            return SG_FAIL(error, SG_ERROR_MEMORY,
                           "cannot start %u threads: %s", n_threads,
                           strerror(result));
        }
    }
    *created = pool;
    return SG_OK;
}

void sg_pool_destroy(sg_pool_t *pool)
{
    if (!pool) {
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work);
    pthread_mutex_unlock(&pool->lock);
    for (uint32_t i = 0; i < pool->n_workers; i++) {
        pthread_join(pool->workers[i], NULL);
    }
    pthread_cond_destroy(&pool->changed);
    pthread_cond_destroy(&pool->work);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

typedef struct {
    pthread_t thread;
    sg_range_fn *fn;
    void *data;
    uint32_t index;
} errand_t;

static void *run_errand(void *data)
{
    const errand_t *errand = data;
    errand->fn(errand->data, errand->index, errand->index + 1);
    return NULL;
}

sg_status_t sg_on_threads(uint32_t count, sg_range_fn *fn, void *data,
                          sg_error_t *error)
{
    errand_t *errands = calloc(count, sizeof *errands);
    SG_GOT(errands);
    uint32_t started = 1;
    int result = 0;
    while (started < count && result == 0) {
        errand_t *errand = &errands[started];
        *errand = (errand_t){.fn = fn, .data = data, .index = started};
        result = pthread_create(&errand->thread, NULL, run_errand, errand);
        started += result == 0;
    }
    fn(data, 0, 1);
    while (--started) {
        pthread_join(errands[started].thread, NULL);
    }
    free(errands);
    return result == 0
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_MEMORY, "cannot start %u threads: %s",
                         count, strerror(result));
}
