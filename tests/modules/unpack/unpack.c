/* Reads pack's collection through const views. */
#include "unpack.h"

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "packs", wanted_schema, "the lists"),
    SG_PORT(SG_OUTPUT, "sums", sums_schema, "their sums")};

static sg_status_t run(SG_UNUSED const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    unpack_args_t args = {.packs = wanted_const_view(batch->tables[0])};
    const uint32_t n =
        sg_reserve(batch, 1, "rows", SG_CAPACITY(args.packs.lists));
    args.sums = sums_view(batch->tables[1]);
    batch->host->copy(batch, args.sums.rows.offsets, args.packs.lists.offsets,
                      (batch->n_events + 1) * sizeof(uint32_t));
    SG_LAUNCH(batch, add_up, &args, n, SG_SIZE_AT(args.packs.lists));
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "unpack", SG_VTABLE(.run = run),
          SG_PORTS(ports));
