/* Large events, which go to the device while they are read. */
#include "../lib/twin.h"

#include <ftw.h>
#include <sagitta/embed.h>

/* The batches are of small events, of large ones and of both, and there are
 * more of them than slots. The largest events go in two pieces. */
static const char workflow_text[] =
    "version: 1\n"
    "backend: cpu\n"
    "steps:\n"
    "  source: {plugin: numbers, count: 21, rows: 100000}\n"
    "  other: {plugin: numbers, count: 21, outputs: {numbers: more}}\n"
    "  scale: {plugin: %s}\n"
    "  pack: {plugin: pack}\n"
    "  unpack: {plugin: unpack}\n"
    "  output: {plugin: csv_writer, collections: [sums, more]}\n";

enum { LOG_BYTES = 8192, LARGE = 1 << 20, IN_FLIGHT = 12, LARGEST = 2400000 };
typedef enum { AMPLE, NO_LANDINGS, LANDINGS_OR_ARENAS } room_t;

/* What a thread allocates after it has read an event is for events to land in,
 * until it plans a batch. */
static _Thread_local bool has_read;
static sg_vtable_t source, watched_source, step, watched_step;

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    has_read = true;
    return source.read(self, index, batch, error);
}

static sg_status_t plan(const void *self, sg_batch_t *batch, sg_error_t *error)
{
    has_read = false;
    return step.plan(self, batch, error);
}

static bool watch(void)
{
    sg_module_t *const numbers = open_for_change("numbers");
    sg_module_t *const pack = open_for_change("pack");
    if (!numbers || !pack) {
        return false;
    }
    watched_source = source = *numbers->vtable;
    watched_source.read = read_event;
    numbers->vtable = &watched_source;
    watched_step = step = *pack->vtable;
    watched_step.plan = plan;
    pack->vtable = &watched_step;
    return true;
}

static room_t room;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sg_move_t landings[64]; /* `to` and `bytes` of each */
static atomic_uint n_asked, n_overtaken;
static atomic_ullong held, most_held;

static bool is_landing(const void *address)
{
    bool found = false;
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < SG_COUNT(landings); i++) {
        found |=
            (uintptr_t)address - (uintptr_t)landings[i].to < landings[i].bytes;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

/* Puts a landing in the place of the one at `before`, if there is such. */
static void replace(const void *before, void *memory, uint64_t bytes)
{
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < SG_COUNT(landings); i++) {
        if (landings[i].to == before) {
            held += bytes - landings[i].bytes;
            landings[i] = (sg_move_t){.to = memory, .bytes = bytes};
            break;
        }
    }
    most_held = held > most_held ? held : most_held;
    pthread_mutex_unlock(&lock);
}

static sg_status_t allocate(sg_device_t *device, uint32_t kind, uint64_t bytes,
                            void **memory, sg_error_t *error)
{
    const bool is_large = kind == SG_MEMORY_DEVICE && bytes > LARGE;
    const bool lands = is_large && has_read;
    n_asked += lands;
    if (lands ? room == NO_LANDINGS
              : room == LANDINGS_OR_ARENAS && is_large && held) {
        return SG_FAIL(error, SG_ERROR_MEMORY, "no room");
    }
    SG_TRY(lone_runtime.allocate(device, kind, bytes, memory, error));
    if (lands) {
        replace(NULL, *memory, bytes);
    }
    return SG_OK;
}

static void release(sg_device_t *device, uint32_t kind, void *memory)
{
    replace(memory, NULL, 0);
    lone_runtime.release(device, kind, memory);
}

/* As on a GPU, a copy is only sure to have happened once it is waited for. */
static _Thread_local sg_move_t pending;

static sg_status_t copy(sg_stream_t *stream, void *to, const void *from,
                        uint64_t bytes, sg_error_t *error)
{
    if (!is_landing(to)) {
        return lone_runtime.copy(stream, to, from, bytes, error);
    }
    n_overtaken += pending.bytes > 0;
    pending = (sg_move_t){to, from, bytes};
    return SG_OK;
}

static sg_status_t wait_for(sg_stream_t *stream, sg_error_t *error)
{
    if (pending.bytes) {
        memcpy(pending.to, pending.from, pending.bytes);
        pending.bytes = 0;
    }
    return lone_runtime.wait(stream, error);
}

typedef struct {
    const char *what, *scale;
    const char *settings[3][2];
    room_t room;
    uint32_t streams, batch;
    const char *failure; /* the job's message, if it is to have one */
} case_t;

/* The log has the checksums of input and output. */
static bool take_log(const case_t *trial, const char *device,
                     char log[LOG_BYTES])
{
    const sg_options_t options = {.size = sizeof options,
                                  .flags = SG_OVERWRITE,
                                  .threads = 2,
                                  .streams = trial->streams,
                                  .batch = trial->batch,
                                  .output = "out"};
    sg_workflow_t *workflow = NULL;
    sg_job_t *job = NULL;
    sg_error_t error = {""};
    bool is_good = sg_workflow_load("w.yaml", &workflow, &error) == SG_OK &&
                   sg_workflow_set(workflow, "device", device, &error) == SG_OK;
    for (uint32_t i = 0; i < SG_COUNT(trial->settings); i++) {
        is_good = is_good &&
                  (!trial->settings[i][0] ||
                   sg_workflow_set(workflow, trial->settings[i][0],
                                   trial->settings[i][1], &error) == SG_OK);
    }
    is_good = is_good &&
              sg_job_create(workflow, &options, &job, &error) == SG_OK &&
              (sg_job_run(job, &error) == SG_OK
                   ? !trial->failure
                   : trial->failure && strcmp(error.text, trial->failure) == 0);
    sg_job_destroy(job);
    sg_workflow_free(workflow);
    FILE *const file = is_good ? fopen("out/sagitta-log.txt", "re") : NULL;
    if (!file) {
        printf("# %s\n", error.text);
        return false;
    }
    log[fread(log, 1, LOG_BYTES - 1, file)] = '\0';
    return fclose(file) == 0 && *log;
}

static bool gives_the_log_of_the_host(const case_t *trial)
{
    char expected[LOG_BYTES], found[LOG_BYTES];
    FILE *const file = fopen("w.yaml", "we");
    if (!file || (fprintf(file, workflow_text, trial->scale) < 0) |
                     (fclose(file) != 0)) {
        return false;
    }
    room = trial->room;
    n_asked = 0;
    most_held = 0;
    /* A lone slot may hold a landing, and one that it has outgrown. */
    const uint64_t limit =
        trial->streams > 1 ? 2ull * IN_FLIGHT * LARGEST : LARGEST * 9ull / 4;
    return take_log(trial, "0", expected) && n_asked == 0 &&
           take_log(trial, "1", found) && strcmp(found, expected) == 0 &&
           n_asked > 0 && held == 0 && n_overtaken == 0 && most_held < limit;
}

static int remove_entry(const char *path, SG_UNUSED const struct stat *about,
                        SG_UNUSED int type, SG_UNUSED struct FTW *place)
{
    return remove(path);
}

#define SCALE "scale, period: 100"

int main(void)
{
    static const case_t cases[] = {
        {"large events reach the device whole", SCALE, {{NULL}}, AMPLE, 2, 3},
        {"so do those that a source pours",
         SCALE,
         {{"source.pours", "yes"}},
         AMPLE,
         2,
         3},
        {"and those in a batch with a bad event",
         SCALE,
         {{"source.unreadable", "4"},
          {"source.negative", "12"},
          {"on_error", "skip"}},
         AMPLE,
         2,
         3,
         "skipped 2 bad events"},
        {"and those that a step learns from while another source rests",
         "learner, deep: true, goal: 10",
         {{"source.count", "5"}, {"other.count", "5"}},
         AMPLE,
         2,
         3},
        {"growing events leave no outgrown landings",
         SCALE,
         {{NULL}},
         AMPLE,
         1,
         1},
        {"with no room to land they go with their batch",
         SCALE,
         {{"source.pours", "yes"}},
         NO_LANDINGS,
         2,
         3},
        {"and so they do if the batch needs that room",
         SCALE,
         {{NULL}},
         LANDINGS_OR_ARENAS,
         2,
         3},
        {"even a batch of one", SCALE, {{NULL}}, LANDINGS_OR_ARENAS, 1, 1}};
    char folder[] = "/tmp/sagitta-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0 || !add_twin() || !watch()) {
        return 1;
    }
    twin_runtime.allocate = allocate;
    twin_runtime.release = release;
    twin_runtime.copy = copy;
    twin_runtime.wait = wait_for;
    bool passed = true;
    for (uint32_t i = 0; i < SG_COUNT(cases); i++) {
        const bool agrees = gives_the_log_of_the_host(&cases[i]);
        printf("%s %u - %s\n", agrees ? "ok" : "not ok", i + 1, cases[i].what);
        passed &= agrees;
    }
    printf("1..%u\n", (unsigned)SG_COUNT(cases));
    (void)nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return !passed;
}
