/* The `spacepoints` plugin: its ports, its memory and its launches. */
#include "spacepoints.h"

enum { MEASUREMENTS, MODULES, SPACEPOINTS };

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "measurements", spacepoints_input_schema,
            "positions on modules"),
    SG_MODULES_PORT(SG_INPUT),
    SG_PORT(SG_OUTPUT, "spacepoints", sg_spacepoints_schema,
            "one per pixel measurement, in the same order"),
};

static const char *const faults[] = {
    [SPACEPOINTS_FAULT_UNKNOWN_MODULE] =
        "the measurement's geometry id is not in the detector",
    [SPACEPOINTS_FAULT_UNPLACED] =
        "the detector gives the segmentation of the measurement's module, but "
        "not its position",
    [SPACEPOINTS_FAULT_POSITION] = "the measurement's position is not finite",
};

static spacepoints_args_t lay_out(sg_batch_t *batch)
{
    spacepoints_args_t a = {
        .input = spacepoints_input_const_view(batch->tables[MEASUREMENTS])};
    const uint32_t n_rows = SG_CAPACITY(a.input.rows);
    sg_reserve(batch, SPACEPOINTS, "rows", n_rows);
    sg_estimate(batch, SPACEPOINTS, "modules",
                sg_min_u32(n_rows, n_rows / 8 + 4096));
    a.n_tiles = tile_bound(a.input.rows, SPACEPOINTS_TILE);
    a.counts = SG_TAKE(batch, uint32_t, 2 * (a.n_tiles + 1));
    return a;
}

static sg_status_t plan(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)self;
    (void)error;
    batch->host->plan_scan(batch, 2 * (lay_out(batch).n_tiles + 1));
    return SG_OK;
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)self;
    (void)error;
    spacepoints_args_t a = lay_out(batch);
    a.detector = batch->conditions[MODULES]->device;
    a.points = sg_spacepoints_view(batch->tables[SPACEPOINTS]);
    SG_LAUNCH(batch, spacepoints_count, &a, a.n_tiles + 1, NULL);
    batch->host->scan(batch, a.counts, a.counts, 2 * (a.n_tiles + 1));
    SG_LAUNCH(batch, spacepoints_place, &a, a.n_tiles, NULL);
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .plan = plan, .run = run};

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "spacepoints",
          .help = "Turns pixel measurements into points in space.",
          .vtable = &vtable, SG_PORTS(ports), SG_FAULTS(faults));
