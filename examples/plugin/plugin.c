/* The host side of hit_filter: its parameters, its ports and its launches. */
#include "hit_filter.h"

#include <sagitta/plugin.h>

typedef struct {
    double max_z;
} settings_t;

static const sg_param_t params[] = {
    SG_REAL(settings_t, max_z, "300", "mm", 0, SG_ANY,
            "keep hits up to this |z|"),
};

enum { HITS, KEPT };

static const sg_port_t ports[] = {
    [HITS] = SG_PORT(SG_INPUT, "spacepoints", sg_points_schema, "all hits"),
    [KEPT] =
        SG_PORT(SG_OUTPUT, "kept_hits", kept_hits_schema, "those that pass"),
};

/* Both `plan` and `run` lay the memory out with this, so they cannot differ. */
static filter_args_t lay_out(const settings_t *settings, sg_batch_t *batch)
{
    filter_args_t args = {.hits = sg_points_const_view(batch->tables[HITS]),
                          .max_z = (float)settings->max_z};
    const uint32_t n_hits = SG_CAPACITY(args.hits.rows);
    sg_estimate(batch, KEPT, "rows", n_hits / 2);
    args.kept = kept_hits_view(batch->tables[KEPT]);
    args.places = SG_TAKE(batch, uint32_t, n_hits + 1);
    return args;
}

static sg_status_t plan(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)error;
    const filter_args_t args = lay_out(self, batch);
    batch->host->plan_scan(batch, SG_CAPACITY(args.hits.rows) + 1);
    return SG_OK;
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    (void)error;
    const filter_args_t args = lay_out(self, batch);
    const uint32_t n_hits = SG_CAPACITY(args.hits.rows);
    SG_LAUNCH(batch, mark_hits, &args, n_hits + 1, NULL);
    batch->host->scan(batch, args.places, args.places, n_hits + 1);
    SG_LAUNCH(batch, count_events, &args, batch->n_events + 1, NULL);
    SG_LAUNCH(batch, copy_hits, &args, n_hits, SG_SIZE_AT(args.hits.rows));
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .plan = plan, .run = run};

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "hit_filter", .version = "1.0",
          .help = "Keeps the hits near the middle of the detector.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params));
