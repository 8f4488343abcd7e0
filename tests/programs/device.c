/* What the host tells a device's profiler, and a user whose device fails. */
#include "../lib/twin.h"

#include <ftw.h>
#include <sagitta/embed.h>
#include <stdio.h>

static const char workflow_text[] =
    "version: 1\n"
    "backend: cpu\n"
    "device: 1\n"
    "steps:\n"
    "  source: {plugin: numbers, count: 3, first: 71}\n"
    "  scale: {plugin: scale, period: 1}\n"
    "  pack: {plugin: pack}\n"
    "  unpack: {plugin: unpack}\n"
    "  output: {plugin: csv_writer, collections: [sums]}\n";

static char ranges[1024];
static char in_flight[8][32]; /* the steps launched since the last wait */
static uint32_t n_in_flight;

static void add_to_ranges(const char *text)
{
    strncat(ranges, text, sizeof ranges - strlen(ranges) - 1);
}

static void range_begin(const char *name)
{
    add_to_ranges("(");
    add_to_ranges(name);
    if (n_in_flight < SG_COUNT(in_flight)) {
        (void)snprintf(in_flight[n_in_flight++], sizeof *in_flight, "step '%s'",
                       name);
    }
}

static void range_end(void)
{
    add_to_ranges(")");
}

static sg_status_t wait_for(sg_stream_t *stream, sg_error_t *error)
{
    const bool has_failed = n_struck_frames > 0;
    n_in_flight = has_failed ? n_in_flight : 0;
    return lone_runtime.wait(stream, error);
}

typedef struct {
    long call;     /* the one that fails, counted from the first event's end */
    uint64_t done; /* events */
} trial_t;

static void progress(void *data, uint64_t done, SG_UNUSED uint64_t total)
{
    trial_t *const trial = data;
    trial->done = done;
    if (done == 1) {
        atomic_store(&calls_left, trial->call);
    }
}

static sg_status_t run(trial_t *trial, uint32_t flags, sg_error_t *error)
{
    const sg_options_t options = {.size = sizeof options,
                                  .flags = flags | SG_OVERWRITE,
                                  .threads = 1,
                                  .streams = 1,
                                  .batch = 1,
                                  .output = "out",
                                  .progress = progress,
                                  .progress_data = trial};
    sg_workflow_t *workflow = NULL;
    sg_job_t *job = NULL;
    ranges[0] = '\0';
    n_in_flight = 0;
    n_struck_frames = 0;
    SG_TRY(sg_workflow_load("w.yaml", &workflow, error));
    sg_status_t status = sg_job_create(workflow, &options, &job, error);
    status = status == SG_OK ? sg_job_run(job, error) : status;
    atomic_store(&calls_left, 0);
    sg_job_destroy(job);
    sg_workflow_free(workflow);
    return status;
}

static bool every_step_is_a_range(void)
{
    sg_error_t error = {""};
    static const char batch[] = "(pack)(unpack)";
    const char *rest = run(&(trial_t){0}, 0, &error) == SG_OK ? ranges : "";
    uint32_t n_batches = 0; /* replays count too */
    for (; strncmp(rest, batch, strlen(batch)) == 0; rest += strlen(batch)) {
        n_batches++;
    }
    printf("# %s\n", ranges);
    return n_batches >= 3 && !*rest;
}

/* An arena belongs to no step. */
static bool is_helpful(const char *message, uint64_t event)
{
    char start[32];
    const int length = snprintf(start, sizeof start, "event %d: ", (int)event);
    bool helpful = strncmp(message, start, (size_t)length) == 0 &&
                   (strstr(message, "step '") || strstr(message, "MB of"));
    for (uint32_t i = 0; i < n_in_flight; i++) {
        const char *const place = strstr(message, in_flight[i]);
        helpful = helpful && place && !strstr(place + 1, in_flight[i]);
    }
    return helpful;
}

static bool errors_name_event_and_steps(uint32_t flags)
{
    bool passed = true;
    trial_t trial = {.call = 1};
    for (sg_error_t error; run(&trial, flags, &error) != SG_OK; trial.call++) {
        if (!strstr(error.text, "injected")) {
            printf("# %s\n", error.text);
            return false;
        }
        if (!is_helpful(error.text, 71 + trial.done)) {
            printf("# call %ld: %s\n", trial.call, error.text);
            passed = false;
        }
    }
    return passed && n_struck_frames == 0 && trial.call > 20;
}

typedef enum { READ_BATCH, FED_BATCH, BENCHMARK } use_t;

static sg_status_t compute(sg_job_t *job, use_t use, sg_error_t *error)
{
    if (use == BENCHMARK) {
        return sg_job_bench(job, NULL, true, error);
    }
    const int32_t values[] = {9, 10, 8, 10};
    const uint32_t offsets[] = {0, 1, 4};
    const sg_column_t columns[] = {
        {sizeof *columns, SG_FIELD_ROWS, "numbers", "rows", offsets, 3, NULL},
        {sizeof *columns, SG_FIELD_I32, "numbers", "value", values, 4, NULL}};
    const sg_event_id_t events[] = {{0, 71}, {0, 72}};
    const sg_feed_t feed = {sizeof feed, 2, events, columns, 2};
    sg_result_t *result = NULL;
    SG_TRY(
        sg_job_process(job, use == FED_BATCH ? &feed : NULL, &result, error));
    sg_result_release(result);
    return SG_OK;
}

/* With the `call`-th call to the device failing. */
static sg_status_t try_once(use_t use, long call, sg_error_t *error)
{
    static const char *const inputs[] = {"numbers", NULL};
    const sg_options_t options = {.size = sizeof options,
                                  .flags = use == BENCHMARK ? 0 : SG_EMBEDDED,
                                  .threads = 1,
                                  .streams = 1,
                                  .batch = 2,
                                  .inputs = use == FED_BATCH ? inputs : NULL};
    sg_workflow_t *workflow = NULL;
    sg_job_t *job = NULL;
    n_struck_frames = 0;
    SG_TRY(sg_workflow_load("w.yaml", &workflow, error));
    sg_status_t status =
        sg_workflow_set(workflow, "scale.period", "100", error);
    status = status == SG_OK ? sg_job_create(workflow, &options, &job, error)
                             : status;
    atomic_store(&calls_left, call);
    status = status == SG_OK ? compute(job, use, error) : status;
    atomic_store(&calls_left, 0);
    sg_job_destroy(job);
    sg_workflow_free(workflow);
    return status;
}

/* Streams are opened first, and belong to no event. */
static bool errors_name_the_first_event(use_t use)
{
    static const char start[] = "event 71: ";
    uint32_t n_named = 0, n_batches = 0;
    sg_error_t error;
    for (long call = 1; call < 60 && try_once(use, call, &error) != SG_OK;
         call++) {
        const bool named = strncmp(error.text, start, strlen(start)) == 0;
        if (!strstr(error.text, "injected") ||
            (!named && (n_named || strstr(error.text, "step '")))) {
            printf("# call %ld: %s\n", call, error.text);
            return false;
        }
        n_named += named;
        n_batches += strstr(error.text, "(in a batch with the next 1)") != NULL;
    }
    printf("# %u named, %u with their batch\n", n_named, n_batches);
    return n_named > 10 && (use == BENCHMARK || n_batches > 10);
}

enum { SMALL_MEMORY = 4 << 20 };
static bool is_small;

static sg_status_t describe_small(uint32_t index, sg_device_info_t *info,
                                  sg_error_t *error)
{
    SG_TRY(twin_describe(index, info, error));
    if (is_small) {
        info->memory_bytes = SMALL_MEMORY;
        info->cache_bytes = 1 << 30;
    }
    return SG_OK;
}

static bool a_benchmark_fits_the_memory(uint32_t streams)
{
    static const char key[] = "\"memory_bytes\":";
    const sg_options_t options = {
        .size = sizeof options, .threads = 1, .streams = streams};
    sg_workflow_t *workflow = NULL;
    sg_job_t *job = NULL;
    sg_error_t error = {""};
    char *report = NULL;
    is_small = true;
    const bool has_run =
        sg_workflow_load("w.yaml", &workflow, &error) == SG_OK &&
        sg_workflow_set(workflow, "scale.period", "100", &error) == SG_OK &&
        sg_job_create(workflow, &options, &job, &error) == SG_OK &&
        sg_job_bench(job, NULL, false, &error) == SG_OK &&
        sg_job_report(job, &report, &error) == SG_OK;
    const char *const at = has_run ? strstr(report, key) : NULL;
    const long bytes = at ? strtol(at + strlen(key), NULL, 10) : 0;
    printf("# %ld bytes %s\n", bytes, error.text);
    free(report);
    sg_job_destroy(job);
    sg_workflow_free(workflow);
    return bytes > 0 && bytes <= SMALL_MEMORY;
}

static int n_tests;

static bool tell(bool passed, const char *what)
{
    printf("%s %d - %s\n", passed ? "ok" : "not ok", ++n_tests, what);
    return passed;
}

static int remove_entry(const char *path, SG_UNUSED const struct stat *about,
                        SG_UNUSED int type, SG_UNUSED struct FTW *place)
{
    return remove(path);
}

int main(void)
{
    char folder[] = "/tmp/sagitta-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0 || !add_twin()) {
        return 1;
    }
    twin_runtime.range_begin = range_begin;
    twin_runtime.range_end = range_end;
    twin_runtime.wait = wait_for;
    twin_runtime.describe = describe_small;
    injected_status = SG_ERROR_DEVICE;
    FILE *const file = fopen("w.yaml", "we");
    if (!file || (fputs(workflow_text, file) < 0) | (fclose(file) != 0) ||
        !wrap_module("runtime_cpu")) {
        return 1;
    }
    bool passed = tell(every_step_is_a_range(), "every step is a range");
    passed &= tell(errors_name_event_and_steps(0),
                   "a device error names the event and the steps in flight");
    passed &= tell(errors_name_event_and_steps(SG_FORCE_REPLAY),
                   "so does one during a replay");
    passed &= tell(errors_name_the_first_event(READ_BATCH),
                   "an embedded job names the first event of the batch");
    passed &=
        tell(errors_name_the_first_event(FED_BATCH), "so does one that is fed");
    passed &=
        tell(errors_name_the_first_event(BENCHMARK), "so does a benchmark");
    passed &=
        tell(a_benchmark_fits_the_memory(0) && a_benchmark_fits_the_memory(16),
             "a benchmark's copies fit the device");
    printf("1..%d\n", n_tests);
    (void)nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return !passed;
}
