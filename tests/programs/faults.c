/* Fails every allocation in turn, and every call to a plugin or a runtime. Each
 * trial is a process. It must not crash or leak, a failure must have a message
 * and leave only right files, and a success must have the right results. */
#include "../lib/twin.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <sagitta/embed.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

typedef struct {
    const char *name, *text;
    const char *modules[16];
} chain_t;

static const chain_t chains[] = {
    {"test modules",
     "  source: {plugin: numbers, count: 4}\n"
     "  scale: {plugin: scale}\n"
     "  pack: {plugin: pack}\n"
     "  unpack: {plugin: unpack}\n"
     "  output: {plugin: csv_writer, collections: [packs, sums]}\n"
     "  ledger: {plugin: ledger}\n",
     {"runtime_cpu", "numbers", "scale", "pack", "unpack", "csv_writer",
      "ledger"}},
    {"demo input, partly on a device",
     "  detector: {plugin: demo_detector}\n"
     "  events: {plugin: demo_events, count: 2, particles: 5, noise: 0}\n"
     "  clusters: {plugin: ccl, device: 1}\n"
     "  spacepoints: {plugin: spacepoints, device: 1}\n"
     "  seeds: {plugin: seeding}\n"
     "  params: {plugin: track_params, device: 1}\n"
     "  output: {plugin: csv_writer, collections: [seeds, params]}\n",
     {"runtime_cpu", "demo_detector", "demo_events", "ccl", "spacepoints",
      "seeding", "track_params", "csv_writer"}},
};

/* It is only run, and only its modules' own allocations and calls fail. */
static const chain_t tracking = {
    "tracking",
    "  detector: {plugin: detector, builtin: barrel, disc_positions: [],\n"
    "             layer_radii: [32, 50, 70, 90], barrel_half_length: 70}\n"
    "  field: {plugin: field}\n"
    "  events: {plugin: generator, count: 1, particles: 30}\n"
    "  simulate: {plugin: simulate, readout: cells}\n"
    "  clusters: {plugin: ccl, outputs: {measurements: cluster_measurements}}\n"
    "  measurements: {plugin: measurements}\n"
    "  spacepoints: {plugin: spacepoints}\n"
    "  seeds: {plugin: seeding, delta_r_min: 5 mm}\n"
    "  params: {plugin: track_params}\n"
    "  find: {plugin: track_finding, outputs: {candidates: found}}\n"
    "  resolve: {plugin: ambiguity}\n"
    "  fit: {plugin: track_fit}\n"
    "  output: {plugin: csv_writer, collections: [tracks]}\n",
    {"runtime_cpu", "detector", "field", "generator", "simulate",
     "measurements", "track_finding", "ambiguity", "track_fit"}};

enum { RUN, THREADS, PLAN, BENCH, EMBED, N_ACTIONS };
static const char *const action_names[] = {"run", "run on threads", "plan",
                                           "bench", "embed"};

/* How a trial ends. */
enum { RIGHT = 40, NOT_REACHED, WRONG };

/* Time flies, so that a benchmark is over after its fewest rounds. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(SG_UNUSED clockid_t clock, struct timespec *now)
{
    static atomic_long seconds;
    *now = (struct timespec){.tv_sec = atomic_fetch_add(&seconds, 1)};
    return 0;
}

/* Thousands of trials need not wait for the disk. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int fsync(SG_UNUSED int file)
{
    return 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int fdatasync(SG_UNUSED int file)
{
    return 0;
}

/* With no cache to exceed, a benchmark makes few copies of the events. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
RAW long sysconf(int name)
{
    return name == _SC_LEVEL2_CACHE_SIZE ? 0 : __sysconf(name);
}

static uint64_t mix(uint64_t digest, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        digest = (digest ^ ((const uint8_t *)data)[i]) * 0x100000001b3u;
    }
    return digest + 1;
}

/* The sum over a folder's files, which are then removed. */
static uint64_t digest_folder(void)
{
    static char content[1 << 16];
    uint64_t sum = 0;
    DIR *const folder = opendir("out");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *const name = entry->d_name;
        const int file = openat(dirfd(folder), name, O_RDONLY);
        const ssize_t bytes = read(file, content, sizeof content);
        sum += mix(mix(0, name, strlen(name)), content,
                   bytes > 0 ? (size_t)bytes : 0);
        (void)close(file);
        (void)unlinkat(dirfd(folder), name, 0);
    }
    if (folder) {
        (void)closedir(folder);
    }
    return sum;
}

/* All but the numbers, which depend on time and on how batches were split. */
static sg_status_t digest_report(const sg_job_t *job, uint64_t *digest,
                                 sg_error_t *error)
{
    char *json = NULL;
    SG_TRY(sg_job_report(job, &json, error));
    for (const char *at = json; *at; at++) {
        if (!isdigit((unsigned char)*at) && !strchr(".e+-", *at)) {
            *digest = mix(*digest, at, 1);
        }
    }
    free(json);
    return SG_OK;
}

/* A sum, since a batch that fails is computed again in parts. */
static uint64_t digest_values(uint64_t seed, const sg_column_t *column)
{
    const size_t width = sg_field_width(column->type);
    uint64_t sum = 0;
    for (uint64_t i = 0; i < column->count; i++) {
        const uint64_t hash =
            mix(seed, (const char *)column->data + i * width, width);
        sum += hash * hash;
    }
    return sum;
}

static sg_status_t digest_result(const sg_job_t *job, const sg_result_t *result,
                                 uint64_t *digest, sg_error_t *error)
{
    const char *name;
    for (uint32_t i = 0; (name = sg_result_collection(result, i)); i++) {
        const sg_schema_t *const schema = sg_job_schema(job, name);
        for (uint32_t k = 0; k < schema->n_fields; k++) {
            sg_column_t column = {.size = sizeof column};
            if (!sg_field_is_block(sg_field(schema, k)->type)) {
                SG_TRY(sg_result_column(result, name, sg_field(schema, k)->name,
                                        &column, error));
                *digest += digest_values(i << 16 | k, &column);
            }
        }
    }
    return SG_OK;
}

static sg_status_t act(int action, sg_job_t *job, uint64_t *digest,
                       sg_error_t *error)
{
    for (sg_result_t *result; action == EMBED;) {
        SG_TRY(sg_job_process(job, NULL, &result, error));
        if (!result) {
            return SG_OK;
        }
        const sg_status_t status = digest_result(job, result, digest, error);
        sg_result_release(result);
        SG_TRY(status);
    }
    SG_TRY(action == PLAN    ? sg_job_plan(job, error)
           : action == BENCH ? sg_job_bench(job, NULL, false, error)
                             : sg_job_run(job, error));
    return digest_report(job, digest, error);
}

static sg_status_t create(int action, uint32_t flags, sg_job_t **job,
                          sg_error_t *error)
{
    const sg_options_t options = {.size = sizeof options,
                                  .flags = flags |
                                           (action == EMBED ? SG_EMBEDDED : 0),
                                  .threads = action == THREADS ? 3 : 1,
                                  .streams = action == THREADS ? 2 : 1,
                                  .batch = action == THREADS ? 1 : 2,
                                  .output = action <= THREADS ? "out" : NULL};
    sg_workflow_t *workflow = NULL;
    SG_TRY(sg_workflow_load("w.yaml", &workflow, error));
    sg_status_t status = sg_workflow_set(workflow, "backend", "cpu", error);
    if (status == SG_OK) {
        status = sg_job_create(workflow, &options, job, error);
    }
    sg_workflow_free(workflow);
    return status;
}

typedef struct {
    int action;
    atomic_long *countdown;
    bool from_start; /* else the job is created unharmed */
    uint64_t digest, files;
    sg_job_t *ready; /* made once for all trials, if it needs no threads */
    long held;
} series_t;

static sg_status_t attempt(const series_t *series, long n, uint32_t flags,
                           uint64_t *digest, sg_error_t *error)
{
    sg_job_t *job = flags ? NULL : series->ready;
    atomic_store(series->countdown, series->from_start ? n : 0);
    SG_TRY(job ? SG_OK : create(series->action, flags, &job, error));
    if (!series->from_start) {
        atomic_store(series->countdown, n);
    }
    const sg_status_t status = act(series->action, job, digest, error);
    sg_job_destroy(job);
    return status;
}

static int wrong(long n, const char *what, const sg_error_t *error)
{
    (void)dprintf(STDOUT_FILENO, "# fault %ld: %s (%s)\n", n, what,
                  error->text);
    backtrace_symbols_fd(struck_frames, n_struck_frames, STDERR_FILENO);
    return WRONG;
}

static void tell_crash(int number)
{
    backtrace_symbols_fd(struck_frames, n_struck_frames, STDERR_FILENO);
    (void)raise(number);
}

static int trial(const series_t *series, long n)
{
    sg_error_t error = {""}, again = {""};
    uint64_t digest = 0, ignored = 0;
    const bool failed = attempt(series, n, 0, &digest, &error) != SG_OK;
    const bool reached = atomic_exchange(series->countdown, 0) <= 0;
    (void)dlerror();
    (void)dlerror(); /* frees the message that the first gave */
    if (memory_held() > series->held) {
        return wrong(n, "a leak", &error);
    }
    if (failed && (!reached || !error.text[0])) {
        return wrong(n, "a failure with no cause or no message", &error);
    }
    if (failed && access("out/sagitta-log.txt", F_OK) == 0 &&
        attempt(series, 0, SG_RESUME, &ignored, &again) != SG_OK) {
        return wrong(n, "it cannot be resumed", &again);
    }
    const bool has_files = !failed || access("out/sagitta-log.txt", F_OK) == 0;
    if (has_files && digest_folder() != series->files) {
        return wrong(n, "wrong files", &error);
    }
    if (!failed && digest != series->digest) {
        return wrong(n, "success with wrong results", &error);
    }
    return reached ? RIGHT : NOT_REACHED;
}

/* Gives the number of faults that were tried, or -1. */
static long try_each(series_t *series)
{
    sg_error_t error = {""};
    series->digest = 0;
    if (attempt(series, 0, 0, &series->digest, &error) != SG_OK) {
        return -wrong(0, "it fails unharmed", &error);
    }
    series->files = digest_folder();
    (void)dlerror();
    (void)dlerror();
    series->held = memory_held();
    if (!series->from_start && series->action != THREADS &&
        create(series->action, 0, &series->ready, &error) != SG_OK) {
        return -1;
    }
    long n = 0, n_wrong = 0;
    for (int end = RIGHT; end != NOT_REACHED && n_wrong < 5;) {
        int status = 0;
        const pid_t child = (n++, fork());
        if (child == 0) {
            (void)alarm(120);
            _exit(trial(series, n));
        }
        (void)waitpid(child, &status, 0);
        end = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
        if (end != RIGHT && end != NOT_REACHED) {
            n_wrong += end == WRONG || wrong(n, "a crash", &error);
            (void)digest_folder();
        }
    }
    sg_job_destroy(series->ready);
    series->ready = NULL;
    return n_wrong ? -1 : n - 1;
}

/* A lack of memory is tried too, since the host has ways round that. */
static long try_calls(const chain_t *chain, int action)
{
    static const sg_status_t statuses[] = {SG_ERROR_DEVICE, SG_ERROR_MEMORY};
    long total = 0;
    for (const char *const *name = chain->modules; *name; name++) {
        if (!wrap_module(*name)) {
            return -1;
        }
        for (uint32_t i = 0; i < 2 * SG_COUNT(statuses); i++) {
            series_t series = {.action = action,
                               .countdown = &calls_left,
                               .from_start = i % 2};
            injected_status = statuses[i / 2];
            const long count =
                series.from_start == (action == RUN) ? try_each(&series) : 0;
            if (count < 0) {
                (void)dprintf(STDOUT_FILENO, "# in %s\n", *name);
            }
            total = count < 0 || total < 0 ? -1 : total + count;
        }
        unwrap_module();
    }
    return total;
}

static int n_tests;

static bool tell(const chain_t *chain, int action, const char *what, long count)
{
    (void)dprintf(STDOUT_FILENO, "%s %d - %s, %s: every %s (%ld)\n",
                  count > 0 ? "ok" : "not ok", ++n_tests, chain->name,
                  action_names[action], what, count);
    return count > 0;
}

static bool try_chain(const chain_t *chain, const char *only)
{
    FILE *const file = fopen("w.yaml", "we");
    if (!file) {
        return false;
    }
    (void)fprintf(file, "version: 1\nsteps:\n%s", chain->text);
    bool passed = fclose(file) == 0;
    for (int action = 0; action < N_ACTIONS; action++) {
        if (only && strcmp(only, action_names[action]) != 0) {
            continue;
        }
        series_t series = {.action = action,
                           .countdown = &allocations_left,
                           .from_start = action == RUN ||
                                         (action == EMBED && chain == chains)};
        passed &= tell(chain, action, "allocation", try_each(&series));
        passed &= tell(chain, action, "call", try_calls(chain, action));
    }
    return passed;
}

/* An argument names the one action to try, or is "tracking". */
int main(int argc, char **argv)
{
    const char *const only = argc > 1 ? argv[1] : NULL;
    char folder[] = "/tmp/sagitta-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0 || !add_twin()) {
        return 1;
    }
    (void)backtrace(struck_frames, 1);
    const struct sigaction once = {.sa_handler = tell_crash,
                                   .sa_flags = (int)SA_RESETHAND};
    (void)sigaction(SIGSEGV, &once, NULL);
    (void)sigaction(SIGABRT, &once, NULL);
    bool passed = true;
    for (uint32_t i = 0; i < SG_COUNT(chains); i++) {
        passed &= try_chain(&chains[i], only);
    }
    if (!only || strcmp(only, tracking.name) == 0) {
        spares_host = true;
        passed &= try_chain(&tracking, action_names[RUN]);
    }
    (void)dprintf(STDOUT_FILENO, "1..%d\n", n_tests);
    (void)unlink("w.yaml");
    (void)rmdir("out");
    (void)rmdir(folder);
    return !passed;
}
