/* The commands that make a job of a workflow. */
#include "cli/cli.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

typedef sg_status_t action_fn(sg_job_t *job, const request_t *request,
                              sg_error_t *error);

static _Atomic(sg_job_t *) running;

/* The run itself may have put a result there. */
static sg_status_t save(sg_job_t *job, const char *path, const char *text,
                        sg_error_t *error)
{
    SG_TRY(sg_job_may_replace(job, path, error));
    return save_text(path, text, error);
}

static sg_status_t show_report(sg_job_t *job, const char *path,
                               void (*print)(json_object *), sg_error_t *error)
{
    char *text;
    SG_TRY(sg_job_report(job, &text, error));
    json_object *report = json_tokener_parse(text);
    if (report) {
        print(report);
    }
    const sg_status_t status = !report ? SG_NO_MEMORY(error)
                               : path  ? save(job, path, text, error)
                                       : SG_OK;
    json_object_put(report);
    free(text);
    return status;
}

/* `job` is NULL if there is nothing to tell; other ranks may have. */
static sg_status_t publish(sg_job_t *job, const request_t *request,
                           const ranks_t *ranks, void (*print)(json_object *),
                           sg_error_t *error)
{
    bool reports;
    SG_TRY(ranks_merge(ranks, job, &reports, error));
    SG_TRY(reports ? show_report(job, request->report, print, error) : SG_OK);
    if (!job || !request->trace || ranks->rank != 0) {
        return SG_OK;
    }
    char *text;
    SG_TRY(sg_job_trace(job, &text, error));
    const sg_status_t status = save(job, request->trace, text, error);
    free(text);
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

static sg_status_t prepare(const request_t *request, sg_job_t **job,
                           sg_error_t *error)
{
    const char *report = request->report, *trace = request->trace;
    SG_TRY(check_places(request, error));
    SG_TRY(sg_job_create(request->workflow, &request->options, job, error));
    SG_TRY(report ? sg_job_may_replace(*job, report, error) : SG_OK);
    return trace ? sg_job_may_replace(*job, trace, error) : SG_OK;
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
    status = status == SG_OK ? prepare(request, &job, &error) : status;
    const bool began = status == SG_OK;
    status = began ? action(job, request, &error) : status;
    /* What a failed run did get done is worth seeing. */
    const bool tells = status == SG_OK || (is_run && began);
    const sg_status_t published =
        publish(tells ? job : NULL, request, &ranks, print, &later);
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
