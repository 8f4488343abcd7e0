#include "shares.h"

void memo_free(memo_t *memo)
{
    for (uint32_t port = 0; memo->shares && port < memo->n_ports; port++) {
        for (uint32_t i = 0; i < MAX_FIELDS; i++) {
            free(memo->shares[port][i].offsets);
        }
    }
    free(memo->shares);
}

static void derive(const memo_t *known, const sg_batch_t *batch, memo_t *memo)
{
    const uint64_t ahead = memo->entry.place - known->entry.place;
    for (uint32_t port = 0; port < memo->n_ports; port++) {
        const sg_schema_t *schema = batch->tables[port]->schema;
        const uint64_t *offsets = NULL;
        for (uint32_t i = 0; i < schema->n_fields; i++) {
            share_t share = known->shares[port][i];
            if (sg_field_is_block(sg_field(schema, i)->type)) {
                offsets = share.offsets;
            }
            share.first = offsets ? offsets[ahead] : memo->entry.place;
            share.rows = offsets ? offsets[ahead + 1] - offsets[ahead] : 1;
            share.offsets = NULL;
            memo->shares[port][i] = share;
        }
    }
}

bool memos_recall(memos_t *memos, const sg_batch_t *batch, memo_t *memo)
{
    bool found = false;
    pthread_mutex_lock(&memos->lock);
    for (uint32_t i = 0; i < N_MEMOS && !found; i++) {
        const memo_t *known = &memos->items[i];
        found = known->entry.path == memo->entry.path &&
                memo->entry.place - known->entry.place < known->n_ahead;
        if (found) {
            derive(known, batch, memo);
        }
    }
    pthread_mutex_unlock(&memos->lock);
    return found;
}

/* Bad offsets are left for HDF5's turn at that event, which tells of them. */
static bool serves(const share_t *share, uint32_t type, uint64_t n_ahead)
{
    for (uint64_t i = 0; share->offsets && i < n_ahead; i++) {
        if (share->offsets[i] > share->offsets[i + 1] ||
            share->offsets[i + 1] > share->total) {
            return false;
        }
    }
    return sg_field_is_block(type) || share->address || !share->total;
}

void memos_keep(memos_t *memos, const sg_batch_t *batch, memo_t *memo)
{
    bool is_of_use = memo->n_ahead > 1;
    for (uint32_t port = 0; port < memo->n_ports; port++) {
        const sg_schema_t *schema = batch->tables[port]->schema;
        for (uint32_t i = 0; is_of_use && i < schema->n_fields; i++) {
            is_of_use = serves(&memo->shares[port][i],
                               sg_field(schema, i)->type, memo->n_ahead);
        }
    }
    memo_t copy = *memo;
    copy.shares =
        is_of_use ? calloc(memo->n_ports + 1, sizeof *copy.shares) : NULL;
    if (!copy.shares) {
        return;
    }
    for (uint32_t port = 0; port < memo->n_ports; port++) {
        for (uint32_t i = 0; i < MAX_FIELDS; i++) {
            copy.shares[port][i] = memo->shares[port][i];
            memo->shares[port][i].offsets = NULL;
        }
    }
    pthread_mutex_lock(&memos->lock);
    memo_t *const place = &memos->items[memos->oldest++ % N_MEMOS];
    memo_free(place);
    *place = copy;
    pthread_mutex_unlock(&memos->lock);
}
