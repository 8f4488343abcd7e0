/* Where an event's values lie in a file. What HDF5 has told of one event is
 * remembered for those after it, so that they need no call to it. */
#ifndef SAGITTA_HDF5_SHARES_H
#define SAGITTA_HDF5_SHARES_H

#include "catalog.h"
#include "layout.h"

#include <pthread.h>
#include <sagitta/host.h>
#include <sagitta/text/units.h>

enum { MAX_AHEAD = 1024, N_MEMOS = 64 };

/* One event's share of a field. */
typedef struct {
    uint64_t first, rows;
    uint64_t total;    /* the rows of all events, if they are known yet */
    uint64_t address;  /* of a column's row 0, if it is yet to be fetched */
    sg_scale_t scale;  /* from the file's unit */
    uint64_t *offsets; /* of a ROWS block, from the event's on */
} share_t;

typedef struct {
    entry_t entry;
    uint64_t n_ahead; /* the events that `offsets` covers */
    uint32_t n_ports;
    share_t (*shares)[MAX_FIELDS]; /* by port */
} memo_t;

typedef struct {
    pthread_mutex_t lock;
    memo_t items[N_MEMOS];
    uint32_t oldest;
} memos_t;

void memo_free(memo_t *memo);
/* Fills in the shares of the memo's entry, if they are known. */
bool memos_recall(memos_t *memos, const sg_batch_t *batch, memo_t *memo);
/* Keeps a copy in place of the oldest, if it can serve other events. The copy
 * takes the offsets along. */
void memos_keep(memos_t *memos, const sg_batch_t *batch, memo_t *memo);

#endif
