/* The commands that make a job of a workflow. */
#include "cli/cli.h"

#include <errno.h>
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

static sg_status_t publish(const sg_job_t *job, const request_t *request,
                           void (*print)(json_object *), sg_error_t *error)
{
    char *text;
    SG_TRY(sg_job_report(job, &text, error));
    json_object *report = json_tokener_parse(text);
    if (report && print) {
        print(report);
    }
    json_object_put(report);
    sg_status_t status =
        request->report ? save(request->report, text, error) : SG_OK;
    free(text);
    if (status == SG_OK && request->trace) {
        SG_TRY(sg_job_trace(job, &text, error));
        status = save(request->trace, text, error);
        free(text);
    }
    return status;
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

static int command(int argc, char **argv, const char *extras, action_fn *action,
                   void (*print)(json_object *))
{
    request_t request;
    sg_job_t *job = NULL;
    sg_error_t error = {""}, later = {""};
    int exit_status = request_read(argc, argv, extras, &request);
    if (exit_status == 0) {
        request.options.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
        exit_status = cli_status(
            sg_job_create(request.workflow, &request.options, &job, &error),
            &error);
    }
    sg_workflow_free(request.workflow);
    if (exit_status != 0) {
        return exit_status;
    }
    const sg_status_t status = action(job, &request, &error);
    /* What a failed run did get done is worth seeing. */
    const bool shown = status == SG_OK || print == print_run;
    const sg_status_t published =
        shown ? publish(job, &request, print, &later) : SG_OK;
    sg_job_destroy(job);
    exit_status = cli_status(published, &later);
    return status != SG_OK ? cli_status(status, &error) : exit_status;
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
