/* Processes that share a job, as under mpirun. A module of kind
 * SG_KIND_SERVICE offers this extension; see sg_find_service. */
#ifndef SAGITTA_RANKS_H
#define SAGITTA_RANKS_H

#include <sagitta/base.h>

#define SG_RANKS "sagitta.ranks/1"

/* Every process makes each call once, in this order, from one thread. */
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

#endif
