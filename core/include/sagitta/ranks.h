/* Processes that share a job, as under mpirun or srun. */
#ifndef SAGITTA_RANKS_H
#define SAGITTA_RANKS_H

#include <sagitta/base.h>

#define SG_RANKS "sagitta.ranks/1"

/* A module of kind SG_KIND_SERVICE offers this; see sg_find_service.
 * Every process makes each call once, in this order, from one thread. */
typedef struct sg_ranks {
    uint32_t size;
    /* `local_rank` counts the processes on this machine. */
    sg_status_t (*join)(uint32_t *rank, uint32_t *n_ranks, uint32_t *local_rank,
                        sg_error_t *error);
    /* Gives rank 0 all the texts, each with its terminator, one after another.
     * It releases them with free(). Other ranks get NULL. */
    sg_status_t (*gather)(const char *text, char **texts, sg_error_t *error);
    void (*leave)(void);
} sg_ranks_t;

#define SG_MERGING "sagitta.merging/1"

/* Fixed. What one rank's sink has summed up. */
typedef struct sg_part {
    void *data;
    uint64_t bytes;
} sg_part_t;

/* A sink that sums over events offers this through its vtable's `extension`,
 * so that its summary and files can cover all ranks. */
typedef struct sg_merging {
    uint32_t size;
    /* On each rank, after `finish`. The host releases `data` with free(). */
    sg_status_t (*save)(const void *self, uint32_t n_ranks, sg_part_t *part,
                        sg_error_t *error);
    /* On one of them, with every rank's part, its own too. It writes and
     * reports as `finish` does; those files have no rank in their names. */
    sg_status_t (*merge)(void *self, const sg_part_t *parts, uint32_t n_ranks,
                         sg_error_t *error);
} sg_merging_t;

#define SG_TOTALS "sagitta.totals/1"

/* Or this, where it is enough to merge the summary: its numbers ("a|b|c") that
 * add up, and those of which the greatest counts. */
typedef struct sg_totals {
    uint32_t size;
    const char *summed, *greatest;
} sg_totals_t;

#endif
