/* The host side of the `lanes` test module; see lanes.h. */
#include "lanes.h"
#include <sagitta/plugin.h>

enum { IN, OUT, OUT_TOTALS, OUT_FUNCTIONS };

typedef struct {
    int64_t key_bits;
    bool fail;
} settings_t;

static const sg_param_t params[] = {
    SG_INT(settings_t, key_bits, "9", 0, 32, "bits of a number to sort by"),
    SG_BOOL(settings_t, fail, "false", "on SYCL, fail asynchronously"),
};

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "numbers", numbers_schema, "any numbers"),
    SG_PORT(SG_OUTPUT, "results", results_schema, "per number"),
    SG_PORT(SG_OUTPUT, "totals", totals_schema, "per event"),
    SG_PORT(SG_OUTPUT | SG_OPTIONAL, "functions", functions_schema,
            "elementary functions of each number"),
};

static lanes_args_t lay_out(const settings_t *settings, sg_batch_t *batch)
{
    lanes_args_t args = {.in = numbers_const_view(batch->tables[IN]),
                         .key_bits = (uint32_t)settings->key_bits};
    const uint32_t rows = SG_CAPACITY(args.in.rows);
    sg_reserve(batch, OUT, "rows", rows);
    sg_reserve(batch, OUT_FUNCTIONS, "rows", rows);
    args.sums = SG_TAKE(batch, uint32_t, rows);
    args.order = SG_TAKE(batch, uint32_t, rows);
    args.sorted_order = SG_TAKE(batch, uint32_t, rows);
    args.keys = SG_TAKE(batch, uint64_t, rows);
    args.sorted_keys = SG_TAKE(batch, uint64_t, rows);
    return args;
}

static sg_status_t run(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    if (batch->n_events >= 1u << EVENT_BITS) {
        return SG_FAIL(error, SG_ERROR_USAGE, "too many events in a batch");
    }
    lanes_args_t args = lay_out(self, batch);
    args.out = results_view(batch->tables[OUT]);
    args.totals = totals_view(batch->tables[OUT_TOTALS]);
    args.functions = functions_view(batch->tables[OUT_FUNCTIONS]);
    const sg_host_t *const host = batch->host;
    const uint32_t rows = SG_CAPACITY(args.in.rows);
    const uint32_t *const count = SG_SIZE_AT(args.in.rows);
    const sg_sort_t sort = {.size = sizeof sort,
                            .count = rows,
                            .key_bits = args.key_bits + EVENT_BITS,
                            .keys = args.keys,
                            .values = args.order,
                            .sorted_keys = args.sorted_keys,
                            .sorted_values = args.sorted_order};

    SG_LAUNCH(batch, start_events, &args, batch->n_events + 1, NULL);
    SG_LAUNCH(batch, make_keys, &args, rows, NULL);
    host->copy(batch, args.out.copied, args.in.value, rows * sizeof(uint32_t));
    host->fill(batch, args.out.filled, 0xa5, rows * sizeof(uint32_t));
    host->scan(batch, args.sums, args.sums, rows);
    host->sort(batch, &sort);
    SG_LAUNCH(batch, each_number, &args, rows, count);
    SG_LAUNCH(batch, each_round, &args, batch->n_events, NULL);
    SG_LAUNCH(batch, each_event, &args, batch->n_events, NULL);
    if (batch->tables[OUT_FUNCTIONS]) {
        SG_LAUNCH(batch, each_function, &args, rows, count);
    }
    if (((const settings_t *)self)->fail && !batch->planning) {
        throw_later(batch);
    }
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "lanes",
          .help = "Applies every primitive of the launch layer to numbers.",
          SG_VTABLE(.run = run), SG_PORTS(ports),
          SG_PARAMS(settings_t, params));
