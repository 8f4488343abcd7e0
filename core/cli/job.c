/* The commands that make a job of a workflow. */
#include "cli/cli.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef sg_status_t action_fn(sg_job_t *job, const request_t *request,
                              sg_error_t *error);

static _Atomic(sg_job_t *) running;

/* Whole or not at all, unless the path is a pipe or the like. */
static sg_status_t save(const char *path, const char *text, sg_error_t *error)
{
    struct stat old;
    const bool direct = lstat(path, &old) == 0 && !S_ISREG(old.st_mode);
    char aside[PATH_MAX];
    (void)snprintf(aside, sizeof aside, direct ? "%s" : "%s.%d.partial", path,
                   getpid());
    FILE *file = fopen(aside, "we");
    const bool written = file && fprintf(file, "%s\n", text) > 0;
    if (file && fclose(file) == 0 && written &&
        (direct || rename(aside, path) == 0)) {
        return SG_OK;
    }
    sg_error_set(error, "cannot write %s: %s", path, strerror(errno));
    if (!direct) {
        (void)unlink(aside);
    }
    return SG_ERROR_IO;
}

/* From the root, with one slash after each part and no ".". */
static const char *spell_out(const char *path, char full[2 * PATH_MAX])
{
    if (*path == '/' || !getcwd(full, PATH_MAX) || !full[1]) {
        *full = '\0';
    }
    size_t used = strlen(full);
    full[used++] = '/';
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length > (*path == '.') &&
            used + length < 2 * (size_t)PATH_MAX - 2) {
            used += (size_t)sprintf(full + used, "%.*s/", (int)length, path);
        }
    }
    full[used] = '\0';
    return full;
}

/* Whether making the output's folder makes this one too. */
static bool leads_to(const char *folder, const char *output)
{
    char start[2 * PATH_MAX], whole[2 * PATH_MAX];
    return output &&
           strstr(spell_out(output, whole), spell_out(folder, start)) == whole;
}

/* So that a long job does not end with nowhere to put its report. */
static sg_status_t check_folder(const char *path, const char *output,
                                sg_error_t *error)
{
    if (!path) {
        return SG_OK;
    }
    struct stat about;
    if ((stat(path, &about) == 0 && S_ISDIR(about.st_mode)) ||
        leads_to(path, output)) {
        return SG_FAIL(
            error, SG_ERROR_IO,
            "cannot write %s: found a folder, expected a file's name", path);
    }
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    const char *const folder = dirname(copy);
    if (access(path, W_OK) == 0 || access(folder, W_OK) == 0) {
        return SG_OK;
    }
    const int cause = errno;
    return cause == ENOENT && leads_to(folder, output)
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_IO, "cannot write %s: %s", path,
                         strerror(cause));
}

/* `job` is NULL if there is nothing to tell; other ranks may have. */
static sg_status_t publish(const sg_job_t *job, const request_t *request,
                           const ranks_t *ranks, void (*print)(json_object *),
                           sg_error_t *error)
{
    char *text = NULL;
    json_object *report = NULL;
    const sg_status_t made = job ? sg_job_report(job, &text, error) : SG_OK;
    sg_status_t status = ranks_merge(ranks, text ? text : "", &report, error);
    free(text);
    if (report) {
        print(report);
        const char *shown = json_object_to_json_string_ext(
            report, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                        JSON_C_TO_STRING_NOSLASHESCAPE);
        status = !shown            ? SG_NO_MEMORY(error)
                 : request->report ? save(request->report, shown, error)
                                   : status;
    }
    json_object_put(report);
    if (status == SG_OK && job && request->trace && ranks->rank == 0) {
        SG_TRY(sg_job_trace(job, &text, error));
        status = save(request->trace, text, error);
        free(text);
    }
    return made != SG_OK ? made : status;
}

static void show_progress(void *data, uint64_t done, uint64_t total)
{
    (void)data;
    if (done == total) {
        (void)fputs("\r\033[K", stderr);
    } else if (total < 1000 || done % (total / 1000) == 0) {
        (void)fprintf(stderr, "\r%llu of %llu events ",
                      (unsigned long long)done, (unsigned long long)total);
    }
}

static int carry_out(request_t *request, action_fn *action,
                     void (*print)(json_object *))
{
    const bool is_run = print == print_run;
    ranks_t ranks = {0};
    sg_job_t *job = NULL;
    sg_error_t error = {""}, later = {""};
    request->options.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
    sg_status_t status =
        is_run ? ranks_join(&ranks, &request->options, &error) : SG_OK;
    const char *output = request->options.output;
    status = status == SG_OK ? check_folder(request->report, output, &error)
                             : status;
    status =
        status == SG_OK ? check_folder(request->trace, output, &error) : status;
    if (status == SG_OK) {
        status =
            sg_job_create(request->workflow, &request->options, &job, &error);
    }
    status = status == SG_OK ? action(job, request, &error) : status;
    /* What a failed run did get done is worth seeing. */
    const sg_status_t published = publish(
        status == SG_OK || is_run ? job : NULL, request, &ranks, print, &later);
    sg_job_destroy(job);
    const int exit_status = cli_status(published, &later);
    return status != SG_OK ? cli_status(status, &error) : exit_status;
}

static int command(int argc, char **argv, const char *extras, action_fn *action,
                   void (*print)(json_object *))
{
    request_t request;
    int status = request_read(argc, argv, extras, &request);
    status = status == 0 ? carry_out(&request, action, print) : status;
    sg_workflow_free(request.workflow);
    return status;
}

static void interrupt(int number)
{
    (void)number;
    sg_job_t *job = atomic_load(&running);
    if (job) {
        sg_job_cancel(job);
    }
}

/* The first signal lets the batches in flight finish; a second one kills. */
static sg_status_t run(sg_job_t *job, const request_t *request,
                       sg_error_t *error)
{
    (void)request;
    const struct sigaction once = {
        .sa_handler = interrupt, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    atomic_store(&running, job);
    (void)sigaction(SIGINT, &once, NULL);
    (void)sigaction(SIGTERM, &once, NULL);
    (void)signal(SIGXFSZ, SIG_IGN);
    const sg_status_t status = sg_job_run(job, error);
    atomic_store(&running, NULL);
    return status;
}

static sg_status_t bench(sg_job_t *job, const request_t *request,
                         sg_error_t *error)
{
    return sg_job_bench(job, request->step, request->copies, error);
}

static sg_status_t check(sg_job_t *job, const request_t *request,
                         sg_error_t *error)
{
    (void)request;
    return sg_job_plan(job, error);
}

int sg_command_run(int argc, char **argv)
{
    return command(argc, argv, "oORh", run, print_run);
}

int sg_command_bench(int argc, char **argv)
{
    return command(argc, argv, "pc", bench, print_bench);
}

int sg_command_check(int argc, char **argv)
{
    return command(argc, argv, "", check, print_plan);
}
