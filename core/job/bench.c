/* Times steps on input that is already on the device. A time runs from the
 * first launch until the host knows that the batch succeeded. */
#include "job/run/slot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DISTINCT_EVENTS = 16,
    GPU_STREAMS = 4,
    GPU_BATCH = 64,
    LARGEST_BATCH = 256,
    /* Cells or hits, where a source tells the size of its events. */
    DISTINCT_ROWS = 1 << 19,
    GPU_BATCH_ROWS = 1 << 22,
    MAX_SLOTS = 256,
    WINDOWS = 5,
    MIN_SAMPLES = 5,
    MAX_SAMPLES = 501
};
#define WARM_UP_SECONDS 0.05
#define WINDOW_SECONDS 0.15
#define LATENCY_SECONDS 0.3
#define SLOTS_SHARE 0.5 /* of the device's memory, for all batches */
#define BATCH_SHARE 0.1 /* of it, for one */

typedef struct {
    sg_job_t *job;
    uint32_t first, end; /* the operations to time */
    slot_t alone;        /* has the events, and takes them one at a time */
    slot_t *slots;
    uint32_t n_slots, n_threads;
    double deadline;
    atomic_uint_fast64_t batches;
    sg_status_t status;
    sg_error_t *error;
} bench_t;

static sg_status_t choose_ops(bench_t *bench, const char *name, bool copies,
                              sg_error_t *error)
{
    const replica_t *replica = bench->job->replicas;
    sg_guess_t guess = {.word = name ? name : ""};
    for (uint32_t i = 0; i < replica->n_ops; i++) {
        if (replica->ops[i].kind != OP_RUN) {
            continue;
        }
        const char *own = bench->job->steps[replica->ops[i].subject].name;
        if (sg_guess_offer(&guess, own) || !name) {
            bench->first = bench->end ? bench->first : i;
            bench->end = i + 1;
        }
    }
    if (!bench->end) {
        return SG_UNKNOWN(&guess, error, SG_ERROR_USAGE,
                          "no algorithm step '%s' to time", guess.word);
    }
    if (copies && name) {
        return SG_FAIL(error, SG_ERROR_USAGE,
                       "copies are timed with the whole workflow, not a step");
    }
    bench->first = copies ? 0 : bench->first;
    bench->end = copies ? replica->n_ops : bench->end;
    for (uint32_t i = 0; i < bench->job->n_replicas; i++) {
        if (bench->job->replicas[i].n_ops != replica->n_ops) {
            return SG_FAIL(
                error, SG_ERROR_USAGE,
                "these devices need different copies; time each alone");
        }
    }
    return SG_OK;
}

static sg_status_t repeat(const bench_t *bench, slot_t *slot, sg_error_t *error)
{
    bool replay;
    SG_TRY(blame_event(
        slot, execute_ops(slot, bench->first, bench->end, &replay, error),
        error));
    return replay ? SG_FAIL(error, SG_ERROR_MODULE,
                            "a step needed more room for the same input")
                  : SG_OK;
}

static int by_value(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return SG_ORDER(x, y);
}

static double median(double *values, uint32_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return values[count / 2];
}

static sg_status_t time_alone(bench_t *bench, sg_error_t *error)
{
    slot_t *slot = &bench->alone;
    events_select(slot, slot->claimed, 1, 0, 1);
    SG_TRY(blame_event(slot, execute_batch(slot, bench->end, error), error));
    for (const double end = sg_now() + WARM_UP_SECONDS; sg_now() < end;) {
        SG_TRY(repeat(bench, slot, error));
    }
    double samples[MAX_SAMPLES];
    uint32_t count = 0;
    for (const double end = sg_now() + LATENCY_SECONDS;
         count < MIN_SAMPLES || (count < MAX_SAMPLES && sg_now() < end);) {
        const double begin = sg_now();
        SG_TRY(repeat(bench, slot, error));
        samples[count++] = sg_now() - begin;
    }
    sg_json_number(bench->job->results, "latency_ms",
                   1e3 * median(samples, count));

    /* Once more with marks, for each step's share. */
    for (uint32_t i = 0; i < bench->job->n_steps; i++) {
        bench->job->steps[i].seconds = 0;
    }
    slot->timed = true;
    SG_TRY(repeat(bench, slot, error));
    for (uint32_t i = 0; i < bench->job->n_products; i++) {
        product_t *product = &bench->job->products[i];
        product->rows = product->schema ? slot_rows(slot, product, 0) : 0;
    }
    return SG_OK;
}

/* The bytes of one event that the timed steps take as input. */
static uint64_t input_bytes(const bench_t *bench, const product_t **first_input)
{
    const slot_t *slot = &bench->alone;
    const replica_t *replica = slot->replica;
    uint64_t bytes = 1;
    for (uint32_t i = bench->first; i < bench->end; i++) {
        if (replica->ops[i].kind != OP_RUN) {
            continue;
        }
        const call_t *call = &slot->calls[replica->ops[i].subject];
        for (uint32_t k = 0; k < call->step->n_links; k++) {
            const link_t *link = &call->step->links[k];
            if (!call->tables[k] || is_output(link) ||
                (*first_input &&
                 step_kind(link->product->producer) != SG_KIND_SOURCE)) {
                continue;
            }
            *first_input = *first_input ? *first_input : link->product;
            for (uint32_t f = 0; f < link->port.schema->n_fields; f++) {
                if (link->field_of[f] != SG_NONE) {
                    bytes += slot_bytes(slot, link->product, link->field_of[f]);
                }
            }
        }
    }
    return bytes;
}

static uint32_t within(double value, double low, double high)
{
    value = value < high ? value : high;
    return (uint32_t)(value > low ? value : low);
}

/* Enough copies of the events to hold twice the device's cache, if they fit. */
static void choose_copies(bench_t *bench, uint64_t bytes)
{
    sg_job_t *job = bench->job;
    const replica_t *replica = job->replicas;
    const device_t *device = &replica->devices[replica->main_device];
    const bool on_cpu = replica->main_device == HOST;
    const double copies = 2.0 * (double)device->info.cache_bytes *
                          (on_cpu ? job->options.threads : 1) / (double)bytes;
    const double fitting =
        (double)device->info.memory_bytes /
        (double)(bench->alone.spaces[device->space].planned_bytes + 1);
    job->streams = job->options.streams ? job->options.streams
                   : on_cpu             ? job->options.threads
                                        : GPU_STREAMS;
    const double of_stream = fitting * SLOTS_SHARE / job->streams;
    job->batch = within(copies / job->streams + 1, GPU_BATCH, LARGEST_BATCH);
    job->batch = on_cpu
                     ? events_holding(job, CPU_BATCH_ROWS, 1)
                     : within(fmin(fitting * BATCH_SHARE, of_stream), 1,
                              events_holding(job, GPU_BATCH_ROWS, job->batch));
    job->batch = job->options.batch ? job->options.batch : job->batch;
    bench->n_threads = job->streams * job->n_replicas;
    const uint32_t most =
        within(of_stream / job->batch, 1, (double)MAX_SLOTS / bench->n_threads);
    bench->n_slots = bench->n_threads *
                     within(copies / job->batch / job->streams + 1, 1, most);
    sg_json_count(job->results, "resident_events",
                  (uint64_t)bench->n_slots * job->batch);
    sg_json_count(job->results, "resident_input_bytes",
                  bytes * bench->n_slots * job->batch);
}

static sg_status_t fill_slot(bench_t *bench, uint32_t index, sg_error_t *error)
{
    sg_job_t *job = bench->job;
    slot_t *slot = &bench->slots[index];
    const slot_t *alone = &bench->alone;
    SG_TRY(slot_create(slot, job, index, bench->n_slots, job->batch, error));
    SG_TRY(conditions_take(slot, alone->claimed->id, error));
    events_select(slot, alone->claimed, alone->n_claimed,
                  index * job->batch % alone->n_claimed, job->batch);
    return blame_event(slot, execute_batch(slot, bench->end, error), error);
}

/* A thread goes round its own slots, and fills each the first time. */
static void keep_busy(void *data, uint32_t thread, uint32_t end)
{
    (void)end;
    bench_t *bench = data;
    sg_error_t error;
    sg_status_t status = SG_OK;
    do {
        for (uint32_t i = thread; i < bench->n_slots && status == SG_OK;
             i += bench->n_threads) {
            status = bench->slots[i].job
                         ? repeat(bench, &bench->slots[i], &error)
                         : fill_slot(bench, i, &error);
            atomic_fetch_add(&bench->batches, 1);
        }
    } while (status == SG_OK && sg_now() < bench->deadline);
    if (status != SG_OK) {
        pthread_mutex_lock(&bench->job->lock);
        bench->status = status;
        *bench->error = error;
        pthread_mutex_unlock(&bench->job->lock);
    }
}

static sg_status_t time_window(bench_t *bench, double seconds, double *rate,
                               sg_error_t *error)
{
    const double begin = sg_now();
    bench->deadline = begin + seconds;
    atomic_store(&bench->batches, 0);
    SG_TRY(sg_on_threads(bench->n_threads, keep_busy, bench, error));
    *rate = (double)atomic_load(&bench->batches) * bench->job->batch /
            (sg_now() - begin);
    return bench->status;
}

static double mean_rows(const bench_t *bench, const product_t *product)
{
    double rows = 0;
    for (uint32_t i = 0; i < bench->n_slots; i++) {
        rows += slot_rows(&bench->slots[i], product, 0);
    }
    return rows / bench->n_slots / bench->job->batch;
}

static sg_status_t time_full(bench_t *bench, sg_error_t *error)
{
    json_object *results = bench->job->results;
    const product_t *input = NULL;
    choose_copies(bench, input_bytes(bench, &input));
    SG_GOT(bench->slots = calloc(bench->n_slots, sizeof *bench->slots));
    double rates[WINDOWS];
    SG_TRY(time_window(bench, 0, rates, error));
    SG_TRY(time_window(bench, WARM_UP_SECONDS, rates, error));
    for (uint32_t i = 0; i < WINDOWS; i++) {
        SG_TRY(time_window(bench, WINDOW_SECONDS, &rates[i], error));
    }
    const double rate = median(rates, WINDOWS);
    sg_json_number(results, "events_per_second", rate);
    sg_json_number(results, "spread", (rates[WINDOWS - 1] - rates[0]) / rate);
    if (input) {
        sg_json_text(results, "input", input->name);
        sg_json_number(results, "rows_per_second",
                       rate * mean_rows(bench, input));
    }
    return SG_OK;
}

static sg_status_t measure(bench_t *bench, sg_error_t *error)
{
    SG_TRY(learn_all(bench->job, error));
    for (uint32_t i = 0; i < bench->job->n_replicas; i++) {
        program_keep_inputs(&bench->job->replicas[i], bench->first);
    }
    const uint32_t distinct =
        events_holding(bench->job, DISTINCT_ROWS, DISTINCT_EVENTS);
    SG_TRY(slot_create(&bench->alone, bench->job, 0, 1, distinct, error));
    SG_TRY(events_load(&bench->alone, distinct, error));
    sg_json_count(bench->job->results, "events", bench->alone.n_claimed);
    SG_TRY(time_alone(bench, error));
    return time_full(bench, error);
}

sg_status_t sg_job_bench(sg_job_t *job, const char *step, bool copies,
                         sg_error_t *error)
{
    bench_t bench = {.job = job, .error = error};
    SG_TRY(job_begin(job, error));
    SG_TRY(choose_ops(&bench, step, copies, error));
    sg_json_text(job->results, "step", step);
    const sg_status_t status = measure(&bench, error);
    for (uint32_t i = 0; bench.slots && i < bench.n_slots; i++) {
        slot_destroy(&bench.slots[i]);
    }
    free(bench.slots);
    slot_destroy(&bench.alone);
    return status;
}
