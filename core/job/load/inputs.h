/* The files that a job reads, known by device and inode so that no link hides
 * one: its workflows and modules, what its steps' parameters name, and what
 * the steps declare through sagitta/extensions.h. */
#ifndef SG_JOB_INPUTS_H
#define SG_JOB_INPUTS_H

#include "job/job.h"

#include <sys/stat.h>

/* A folder's content may be read or not: only its step could tell. */
typedef enum { INPUT_NAMED, INPUT_IN_FOLDER, INPUT_IN_SUBFOLDER } input_kind_t;

typedef struct input {
    dev_t device;
    ino_t inode;
    const step_t *step;    /* NULL for a workflow */
    const char *parameter; /* that leads to it, or NULL */
    input_kind_t kind;
    bool is_result; /* of an earlier run, and so no input after all */
} input_t;

/* Notes a file for which no parameter stands. */
sg_status_t inputs_name(sg_job_t *job, const step_t *step, const char *path,
                        sg_error_t *error);

/* Calls `visit` for the file or folder that a parameter names, and for all in
 * that folder. It returns false to pass over a subfolder. */
typedef bool visit_fn(void *data, const input_t *input, const char *path,
                      const struct stat *about);
sg_status_t inputs_walk(const step_t *step, const sg_param_t *param,
                        visit_fn *visit, void *data, sg_error_t *error);

/* Lists them all, once. That takes a while for a large folder, so a job does
 * it only if there are files that it might replace. */
sg_status_t inputs_survey(sg_job_t *job, sg_error_t *error);
/* Fails if the survey has found that file, and says who reads it. */
sg_status_t inputs_spare(const sg_job_t *job, int folder, const char *name,
                         sg_error_t *error);
/* For a file that an earlier run made. If a step of that run read the same
 * folder in the same way, then the file came after, and is not for that step.
 * `then` and `now` are the two runs' recorded steps. */
void inputs_excuse(sg_job_t *job, int folder, const char *name,
                   json_object *then, json_object *now);

/* Whether the file opens as a report or a trace of ours does. */
bool is_report(const char *path);

#endif
