/* The host side of hit_filter: its parameters and its launches. */
#include "hit_filter.h"

#include <sagitta/plugin.h>

typedef struct {
    double max_z;
} settings_t;

static const sg_param_t params[] = {
    SG_REAL(settings_t, max_z, "300", "mm", 0, SG_ANY,
            "keep hits up to this |z|"),
};

SG_PORT_TABLE(ports, PORTS)

/* Called twice for a batch: to learn the sizes, then to enqueue the work. */
static sg_status_t run(const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    const settings_t *settings = self;
    filter_args_t args = {.max_z = (float)settings->max_z, SG_BIND(PORTS)};
    const uint32_t n_hits = SG_CAPACITY(args.hits.rows);
    SG_ESTIMATE(batch, args, kept, rows, n_hits / 2);
    args.places = SG_TAKE(batch, uint32_t, n_hits + 1);

    SG_LAUNCH(batch, mark_hits, &args, n_hits + 1, NULL);
    batch->host->scan(batch, args.places, args.places, n_hits + 1);
    SG_LAUNCH(batch, count_events, &args, batch->n_events + 1, NULL);
    SG_LAUNCH(batch, copy_hits, &args, n_hits, SG_SIZE_AT(args.hits.rows));
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "hit_filter", .version = "1.0",
          .help = "Keeps the hits near the middle of the detector.",
          SG_VTABLE(.run = run), SG_PORTS(ports),
          SG_PARAMS(settings_t, params));
