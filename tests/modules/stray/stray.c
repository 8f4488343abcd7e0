/* Copies numbers, but writes a negative one through a null pointer. */
#include "stray.h"

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "numbers", numbers_schema, "originals"),
    SG_PORT(SG_OUTPUT, "copies", numbers_schema, "the same numbers")};

static sg_status_t run(SG_UNUSED const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    stray_args_t args = {.numbers = numbers_const_view(batch->tables[0])};
    const uint32_t n =
        sg_reserve(batch, 1, "rows", SG_CAPACITY(args.numbers.rows));
    args.copies = numbers_view(batch->tables[1]);
    batch->host->copy(batch, args.copies.rows.offsets,
                      args.numbers.rows.offsets,
                      (batch->n_events + 1) * sizeof(uint32_t));
    SG_LAUNCH(batch, copy_number, &args, n, SG_SIZE_AT(args.numbers.rows));
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "stray", SG_VTABLE(.run = run),
          SG_PORTS(ports));
