/* Counts each number's Collatz steps, one per iteration. */
#include "collatz.h"

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "numbers", numbers_schema, "starts"),
    SG_PORT(SG_OUTPUT, "steps", numbers_schema, "counts")};

static sg_status_t run(SG_UNUSED const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    collatz_args_t args = {.numbers = numbers_const_view(batch->tables[0]),
                           .iteration = batch->iteration};
    const uint32_t n =
        sg_reserve(batch, 1, "rows", SG_CAPACITY(args.numbers.rows));
    args.steps = numbers_view(batch->tables[1]);
    args.state = SG_TAKE(batch, int32_t, n);
    batch->host->copy(batch, args.steps.rows.offsets, args.numbers.rows.offsets,
                      (batch->n_events + 1) * sizeof(uint32_t));
    SG_LAUNCH(batch, advance, &args, n, SG_SIZE_AT(args.numbers.rows));
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .flags = SG_ITERATES, .name = "collatz",
          SG_VTABLE(.run = run), SG_PORTS(ports));
