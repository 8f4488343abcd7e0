/* sagitta verify: runs a workflow in several ways that must all give one
 * result. Each run has a process of its own, so that a crash is only a finding.
 */
#include "cli/cli.h"

#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <sagitta/compare.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_SKIPPED = 77, MANY = 64, PATIENCE = 600 /* seconds */ };

typedef struct {
    const char *what;
    uint32_t flags, threads, streams, batch, poison;
    const char *backend; /* if not cpu */
} trial_t;

/* The first gives the result that the others are held to. */
static const trial_t trials[] = {
    {"runs, and writes nothing out of bounds", SG_GUARDED, 1, 1, 1, 0x00, NULL},
    {"reads no unset memory (0xff)", SG_GUARDED, 1, 1, 1, 0xff, NULL},
    {"reads no unset memory (0x41)", SG_GUARDED, 1, 1, MANY, 0x41, NULL},
    {"takes empty events alone", SG_GUARDED | SG_EMPTY_EVENTS, 1, 1, 1, 0xff,
     NULL},
    {"takes empty events in a batch", SG_GUARDED | SG_EMPTY_EVENTS, 1, 1, MANY,
     0xff, NULL},
    {"survives overflow and replay", SG_GUARDED | SG_FORCE_REPLAY, 1, 1, 3,
     0xff, NULL},
    {"repeats itself in one batch on 4 threads", 0, 4, 1, MANY, 0, NULL},
    {"repeats itself on 3 streams", 0, 4, 3, 2, 0, NULL},
    {"agrees on cuda", 0, 0, 0, 0, 0, "cuda"},
    {"repeats itself on cuda", SG_FORCE_REPLAY, 0, 2, 1, 0, "cuda"},
    {"agrees on hip", 0, 0, 0, 0, 0, "hip"},
    {"repeats itself on hip", SG_FORCE_REPLAY, 0, 2, 1, 0, "hip"},
    {"agrees on sycl", 0, 0, 0, 0, 0, "sycl"},
    {"repeats itself on sycl", SG_FORCE_REPLAY, 0, 2, 1, 0, "sycl"},
};

typedef struct {
    sg_workflow_t *workflow;
    json_object *plugin, *steps;
    char folder[PATH_MAX];
} subject_t;

static sg_status_t set(const subject_t *subject, const char *step,
                       const char *name, const char *value, sg_error_t *error)
{
    char key[512];
    (void)snprintf(key, sizeof key, "%s.%s", step, name);
    return sg_workflow_set(subject->workflow, key, value, error);
}

static bool uses(json_object *step, const char *plugin)
{
    return strcmp(text_of(step, "plugin"), plugin) == 0;
}

static sg_status_t set_own_steps(const subject_t *subject, const char *name,
                                 const char *value, sg_error_t *error)
{
    json_object *step;
    uint32_t count = 0;
    for (size_t i = 0; (step = item_of(subject->steps, i)); i++) {
        if (uses(step, text_of(subject->plugin, "name"))) {
            SG_TRY(set(subject, text_of(step, "name"), name, value, error));
            count++;
        }
    }
    return count ? SG_OK
                 : SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "no step of the workflow uses %s",
                           text_of(subject->plugin, "name"));
}

/* Has every block of the plugin's outputs written, in place of what the
 * workflow's own CSV writers would. */
static sg_status_t write_outputs(const subject_t *subject, sg_error_t *error)
{
    sg_error_t names = {""};
    json_object *step;
    for (size_t i = 0; (step = item_of(subject->steps, i)); i++) {
        json_object *rows = member(step, "rows");
        if (rows && uses(step, text_of(subject->plugin, "name"))) {
            json_object_object_foreach(rows, name, count)
            {
                const size_t used = strlen(names.text);
                (void)count;
                (void)snprintf(names.text + used, sizeof names.text - used,
                               "%s%s", used ? "," : "", name);
            }
        }
    }
    for (size_t i = 0; *names.text && (step = item_of(subject->steps, i));
         i++) {
        if (uses(step, "csv_writer")) {
            SG_TRY(set(subject, text_of(step, "name"), "collections", "[]",
                       error));
        }
    }
    if (!*names.text) {
        return SG_OK;
    }
    SG_TRY(set(subject, "verify", "plugin", "csv_writer", error));
    SG_TRY(set(subject, "verify", "all_blocks", "true", error));
    return set(subject, "verify", "collections", names.text, error);
}

/* Makes the workflow use this very module and its sibling builds. */
static sg_status_t prepare(subject_t *subject, const char *module,
                           sg_error_t *error)
{
    char path[PATH_MAX], joined[3 * PATH_MAX], *text = NULL;
    const bool is_file = strstr(module, ".so") && realpath(module, path);
    SG_TRY(json_of(sg_describe_plugin(is_file ? path : module, &text, error),
                   &text, &subject->plugin, error));
    const char *file = text_of(subject->plugin, "path");
    const char *others = getenv("SAGITTA_PLUGIN_PATH");
    const int folder = (int)(strrchr(file, '/') - file);
    (void)snprintf(joined, sizeof joined, "%.*s:%s", folder, file,
                   others ? others : "");
    if (setenv("SAGITTA_PLUGIN_PATH", joined, 1) != 0) {
        return SG_NO_MEMORY(error);
    }
    SG_TRY(json_of(sg_workflow_describe(subject->workflow, &text, error), &text,
                   &subject->steps, error));
    SG_TRY(set_own_steps(subject, "plugin", file, error));
    SG_TRY(set_own_steps(subject, "backend", "cpu", error));
    SG_TRY(sg_workflow_set(subject->workflow, "backend", "cpu", error));
    return write_outputs(subject, error);
}

static const char *folder_of(const subject_t *subject, uint32_t trial,
                             char path[PATH_MAX + 16])
{
    (void)snprintf(path, PATH_MAX + 16, "%s/%u", subject->folder, trial);
    return path;
}

static bool same_bytes(const char *first, const char *second)
{
    FILE *a = fopen(first, "re"), *b = fopen(second, "re");
    bool same = a && b;
    for (int byte = 0; same && byte != EOF;) {
        byte = getc_unlocked(a);
        same = byte == getc_unlocked(b);
    }
    if (a) {
        (void)fclose(a);
    }
    if (b) {
        (void)fclose(b);
    }
    return same;
}

static sg_status_t compare_bytes(const char *expected, const char *found,
                                 sg_error_t *error)
{
    char path[2 * PATH_MAX];
    glob_t files = {0};
    (void)snprintf(path, sizeof path, "%s/event*", expected);
    sg_status_t status = glob(path, 0, NULL, &files) == 0
                             ? SG_OK
                             : SG_FAIL(error, SG_ERROR_CHECK,
                                       "there is no output to compare with");
    for (size_t i = 0; i < files.gl_pathc && status == SG_OK; i++) {
        const char *name = strrchr(files.gl_pathv[i], '/') + 1;
        (void)snprintf(path, sizeof path, "%s/%s", found, name);
        if (!same_bytes(files.gl_pathv[i], path)) {
            status = SG_FAIL(error, SG_ERROR_CHECK, "%s differs", name);
        }
    }
    globfree(&files);
    return status;
}

static sg_status_t judge(const subject_t *subject, uint32_t index,
                         sg_error_t *error)
{
    const trial_t *trial = &trials[index];
    char found[PATH_MAX + 16], expected[PATH_MAX + 16], *report = NULL;
    const bool follows_on =
        trial->backend
            ? trial->flags != 0
            : index && trial[-1].flags & trial->flags & SG_EMPTY_EVENTS;
    folder_of(subject, index, found);
    folder_of(subject, follows_on ? index - 1 : 0, expected);
    if (index == 0 || (trial->flags & SG_EMPTY_EVENTS && !follows_on)) {
        return SG_OK;
    }
    if (follows_on || !trial->backend) {
        return compare_bytes(expected, found, error);
    }
    const sg_status_t status =
        sg_compare(expected, found, NULL, &report, error);
    if (status == SG_ERROR_CHECK) {
        sg_error_set(error, "%.2000s", report);
    }
    free(report);
    return status;
}

static void print_result(uint32_t number, const char *what, int outcome,
                         const char *why)
{
    printf("%s %u - %s", outcome == EXIT_FAILURE ? "not ok" : "ok", number,
           what);
    if (outcome == EXIT_SKIPPED) {
        printf(" # SKIP %.*s", (int)strcspn(why, "\n"), why);
    }
    while (outcome == EXIT_FAILURE && *why) {
        const int length = (int)strcspn(why, "\n");
        printf("\n# %.*s", length, why);
        why += length + (why[length] != '\0');
    }
    printf("\n");
    (void)fflush(stdout);
}

static bool is_usable(const char *backend)
{
    sg_error_t ignored;
    json_object *devices = NULL, *device;
    char *text = NULL;
    bool usable = false;
    (void)json_of(sg_list_devices(&text, &ignored), &text, &devices, &ignored);
    for (size_t i = 0; (device = item_of(devices, i)); i++) {
        usable |= strcmp(text_of(device, "backend"), backend) == 0 &&
                  !member(device, "error");
    }
    json_object_put(devices);
    return usable;
}

static int try_here(const subject_t *subject, uint32_t index, sg_error_t *error)
{
    const trial_t *trial = &trials[index];
    char folder[PATH_MAX + 16];
    const sg_options_t options = {.size = sizeof options,
                                  .flags = trial->flags,
                                  .threads = trial->threads,
                                  .streams = trial->streams,
                                  .batch = trial->batch,
                                  .poison = trial->poison,
                                  .output = folder_of(subject, index, folder)};
    sg_job_t *job = NULL;
    if (trial->backend &&
        strcmp(text_of(subject->plugin, "kind"), "algorithm") != 0) {
        return SG_FAIL(error, EXIT_SKIPPED, "it runs on the host");
    }
    sg_status_t status = trial->backend ? set_own_steps(subject, "backend",
                                                        trial->backend, error)
                                        : SG_OK;
    status = status == SG_OK
                 ? sg_job_create(subject->workflow, &options, &job, error)
                 : status;
    const char *reason = strstr(error->text, "cannot run on ");
    if (status != SG_OK && trial->backend && reason &&
        (strstr(reason, ": cannot find ") || !is_usable(trial->backend))) {
        memmove(error->text, reason, strlen(reason) + 1);
        return EXIT_SKIPPED;
    }
    status = status == SG_OK ? sg_job_run(job, error) : status;
    sg_job_destroy(job);
    status = status == SG_OK ? judge(subject, index, error) : status;
    return status == SG_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool try_apart(const subject_t *subject, uint32_t index)
{
    sg_error_t error = {""};
    const pid_t child = fork();
    if (child == 0) {
        (void)alarm(PATIENCE);
        const int outcome = try_here(subject, index, &error);
        print_result(index + 2, trials[index].what, outcome, error.text);
        _exit(outcome == EXIT_FAILURE ? EXIT_USAGE : EXIT_SUCCESS);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child ||
        !WIFEXITED(status) ||
        (WEXITSTATUS(status) != EXIT_SUCCESS &&
         WEXITSTATUS(status) != EXIT_USAGE)) {
        sg_error_set(&error, "it crashed: %s",
                     WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                         : "no result");
        if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
            sg_error_set(&error, "it did not finish in %d s", PATIENCE);
        }
        print_result(index + 2, trials[index].what, EXIT_FAILURE, error.text);
        return false;
    }
    return WEXITSTATUS(status) == EXIT_SUCCESS;
}

static int remove_entry(const char *path, const struct stat *about, int type,
                        struct FTW *place)
{
    (void)about;
    (void)type;
    (void)place;
    return remove(path);
}

static int verify(subject_t *subject, const char *module)
{
    sg_error_t error = {""};
    const char *temporary = getenv("TMPDIR");
    (void)snprintf(subject->folder, sizeof subject->folder,
                   "%s/sagitta-verify-XXXXXX",
                   temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(subject->folder)) {
        return cli_status(SG_FAIL(&error, SG_ERROR_IO, "cannot make %.4000s",
                                  subject->folder),
                          &error);
    }
    const bool ready = prepare(subject, module, &error) == SG_OK;
    printf("1..%u\n", ready ? SG_COUNT(trials) + 1 : 1);
    print_result(1, "has a sound descriptor, and fits the workflow",
                 ready ? EXIT_SUCCESS : EXIT_FAILURE, error.text);
    bool passed = ready;
    for (uint32_t i = 0; ready && i < SG_COUNT(trials); i++) {
        passed = try_apart(subject, i) && passed;
    }
    (void)nftw(subject->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int sg_command_verify(int argc, char **argv)
{
    if (argc < 3 || *argv[1] == '-') {
        return cli_usage("verify: expected a module and a workflow");
    }
    const char *module = argv[1];
    request_t request;
    argv[1] = argv[0];
    int status = request_read(argc - 1, argv + 1, "", &request);
    subject_t subject = {.workflow = request.workflow};
    status = status == 0 ? verify(&subject, module) : status;
    json_object_put(subject.plugin);
    json_object_put(subject.steps);
    sg_workflow_free(request.workflow);
    return status;
}
