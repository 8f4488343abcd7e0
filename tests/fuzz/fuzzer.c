/* The libFuzzer target of every parser. An input is a bundle of files:
 *
 *     NAME
 *     @@ detectors.csv
 *     ...
 *     @@ event0-cells.csv
 *     ...
 *
 * The files are put into in/, and NAME.yaml is run on them; both are in the
 * current folder. For the NAME "workflow", in/workflow.yaml is only checked. */
#include "embed/embed.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARK "\n@@ "
#define LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_-."

enum { MAX_NAME = 48, MAX_PARTS = 8, MAX_WORKFLOWS = 64, MEMORY = 256 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void empty_folder(void)
{
    (void)mkdir("in", 0777);
    DIR *const folder = opendir("in");
    if (!folder) {
        abort();
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        (void)unlinkat(dirfd(folder), entry->d_name, 0);
    }
    (void)closedir(folder);
}

/* Copies the plain name that fills a line, and gives the line's end or NULL. */
static const char *take_name(const char *at, const char *end,
                             char name[MAX_NAME])
{
    const char *const stop = memchr(at, '\n', (size_t)(end - at));
    if (!stop || stop == at || stop - at >= MAX_NAME || *at == '.') {
        return NULL;
    }
    memcpy(name, at, (size_t)(stop - at));
    name[stop - at] = '\0';
    return at + strspn(name, LETTERS) == stop ? stop : NULL;
}

static void put_file(const char *name, const char *text, size_t bytes)
{
    char path[2 * MAX_NAME];
    (void)snprintf(path, sizeof path, "in/%s", name);
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (file < 0 || write(file, text, bytes) != (ssize_t)bytes) {
        abort();
    }
    (void)close(file);
}

static const char *next_mark(const char *at, const char *end)
{
    const char *const mark = memmem(at, (size_t)(end - at), MARK, strlen(MARK));
    return mark ? mark : end;
}

static void unpack(const char *at, const char *end)
{
    empty_folder();
    for (int i = 0; i < MAX_PARTS && (at = next_mark(at, end)) < end; i++) {
        char name[MAX_NAME];
        at = take_name(at + strlen(MARK), end, name);
        if (!at) {
            return;
        }
        put_file(name, at + 1, (size_t)(next_mark(at + 1, end) - at - 1));
    }
}

static sg_status_t check_workflow(sg_error_t *error)
{
    sg_workflow_t *workflow = NULL;
    char *json = NULL;
    SG_TRY(sg_workflow_load("in/workflow.yaml", &workflow, error));
    const sg_status_t status = sg_workflow_describe(workflow, &json, error);
    free(json);
    sg_workflow_free(workflow);
    return status;
}

static sg_status_t create_job(const char *path, sg_job_t **job,
                              sg_error_t *error)
{
    const sg_options_t options = {.size = sizeof options,
                                  .flags = SG_EMBEDDED,
                                  .threads = 1,
                                  .memory = MEMORY};
    sg_workflow_t *workflow = NULL;
    SG_TRY(sg_workflow_load(path, &workflow, error));
    const sg_status_t status = sg_job_create(workflow, &options, job, error);
    sg_workflow_free(workflow);
    return status;
}

static bool reads_files(const step_t *step)
{
    for (uint32_t i = 0; i < step->module.about.n_params; i++) {
        const sg_param_t *const param = &step->module.about.params[i];
        const char *path = NULL;
        if (param->type == SG_PARAM_PATH) {
            memcpy((void *)&path, (char *)step->settings + param->offset,
                   sizeof path);
        }
        if (path) {
            return true;
        }
    }
    return false;
}

/* Creating a job takes many times longer than parsing a small file, so a job is
 * kept, and only the steps that read files are set up anew. */
static sg_status_t open_readers(sg_job_t *job, sg_error_t *error)
{
    for (step_t *step = job->steps; step < job->steps + job->n_steps; step++) {
        if (reads_files(step)) {
            SG_TRY(
                step->module.vtable.create(step->setups, step->selves, error));
        }
    }
    return job_count_events(job, error);
}

static void close_readers(sg_job_t *job)
{
    results_free_idle(job);
    job->n_idle = 0;
    for (uint32_t i = 0; i < job->n_products; i++) {
        epoch_release(job, job->products[i].epoch);
        job->products[i].epoch = NULL;
    }
    for (step_t *step = job->steps; step < job->steps + job->n_steps; step++) {
        if (reads_files(step) && step->selves[0]) {
            step->module.vtable.destroy(step->selves[0]);
            step->selves[0] = NULL;
        }
    }
}

static sg_status_t run_workflow(const char *name, sg_error_t *error)
{
    static sg_job_t *jobs[MAX_WORKFLOWS];
    char path[2 * MAX_NAME];
    (void)snprintf(path, sizeof path, "%s.yaml", name);
    sg_job_t **job = jobs;
    while (*job && strcmp((*job)->path, path) != 0) {
        job++;
    }
    sg_result_t *result = NULL;
    sg_status_t status =
        *job ? open_readers(*job, error) : create_job(path, job, error);
    if (status == SG_OK) {
        status = sg_job_process(*job, NULL, &result, error);
    }
    sg_result_release(result);
    if (*job) {
        close_readers(*job);
    }
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *const end = (const char *)data + size;
    char name[MAX_NAME];
    const char *const files = take_name((const char *)data, end, name);
    if (!files) {
        return 0;
    }
    unpack(files, end);
    sg_error_t error = {""};
    const sg_status_t status = strcmp(name, "workflow") == 0
                                   ? check_workflow(&error)
                                   : run_workflow(name, &error);
    if (status != SG_OK && !error.text[0]) {
        abort(); /* a refusal has to say why */
    }
    /* Seeds must get through, or the fuzzer would not come far. */
    if (status != SG_OK && getenv("SAGITTA_FUZZ_STRICT")) {
        (void)fprintf(stderr, "%s\n", error.text);
        abort();
    }
    return 0;
}
