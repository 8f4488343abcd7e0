/* Makes a collection of two blocks and a scalar, from too low an estimate.
 * Its `plan` is also its `run`, which it tells apart by the scratch. */
#include "pack.h"

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "numbers", numbers_schema, "the lists' lengths"),
    SCALE_PORT(SG_OPTIONAL, 1),
    SG_PORT(SG_OUTPUT, "packs", packs_schema, "the lists")};

static const char *const faults[] = {[NEGATIVE] = "found a negative number",
                                     [MISALIGNED] = "a column is misaligned"};

static sg_status_t enqueue(const void *self, sg_batch_t *batch,
                           sg_error_t *error)
{
    (void)self;
    (void)error;
    pack_args_t args = {.numbers = numbers_const_view(batch->tables[0])};
    const uint32_t n = SG_CAPACITY(args.numbers.rows);
    sg_estimate(batch, 2, "rows", n);
    sg_reserve(batch, 2, "lists", n);
    args.packs = packs_view(batch->tables[2]);
    args.scale = batch->conditions[1] ? batch->conditions[1]->device : NULL;
    args.starts = SG_TAKE(batch, uint32_t, n + 1);
    batch->host->plan_scan(batch, n + 1);
    if (batch->scratch) {
        SG_LAUNCH(batch, measure, &args, n + 1, NULL);
        batch->host->scan(batch, args.starts, args.starts, n + 1);
        SG_LAUNCH(batch, fill_packs, &args, batch->n_events, NULL);
    }
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .plan = enqueue, .run = enqueue};

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "pack", .vtable = &vtable,
          SG_PORTS(ports), SG_FAULTS(faults));
