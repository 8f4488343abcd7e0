/* libsagitta: running workflows from a program. The `sagitta` command uses
 * nothing else.
 *
 * No function exits or prints. Each that can fail returns a status and fills
 * the caller's `error`, and writes its other results only on success. Texts
 * that are passed in are copied. One thread at a time may use a workflow or a
 * job, unless a function says otherwise; different ones are independent. */
#ifndef SAGITTA_SAGITTA_H
#define SAGITTA_SAGITTA_H

#include <sagitta/soa.h>

typedef struct sg_workflow sg_workflow_t;
typedef struct sg_job sg_job_t;

/* The library owns the text. */
SG_API const char *sg_version(void);

/* The path of an installed file, such as "config/demo.yaml", which the caller
 * releases with free(). */
SG_API sg_status_t sg_data_path(const char *name, char **path,
                                sg_error_t *error);

/* These three give JSON, which the caller releases with free(). */
SG_API sg_status_t sg_list_modules(char **json, sg_error_t *error);
SG_API sg_status_t sg_list_devices(char **json, sg_error_t *error);
SG_API sg_status_t sg_describe_plugin(const char *name, char **json,
                                      sg_error_t *error);

/* Loads a module and finds an extension of it, which lasts as long as the
 * process. */
SG_API sg_status_t sg_find_service(const char *module, const char *extension,
                                   const void **service, sg_error_t *error);

SG_API sg_status_t sg_workflow_load(const char *path, sg_workflow_t **workflow,
                                    sg_error_t *error);
/* `key` is "STEP.PARAMETER", or "backend", "device" or "on_error". `value` is
 * written as in a workflow, and an empty one brings back the default. A path
 * counts from the current folder. Setting "NEW.plugin" adds a step. */
SG_API sg_status_t sg_workflow_set(sg_workflow_t *workflow, const char *key,
                                   const char *value, sg_error_t *error);
/* The steps and their connections as JSON, which the caller releases with
 * free(). No device or input is opened. */
SG_API sg_status_t sg_workflow_describe(const sg_workflow_t *workflow,
                                        char **json, sg_error_t *error);
SG_API void sg_workflow_free(sg_workflow_t *workflow);

/* Flags of a job. */
enum {
    SG_OVERWRITE = 1,       /* replace another run's output */
    SG_RESUME = 2,          /* finish an interrupted run */
    SG_FORCE_REPLAY = 4,    /* start every estimated capacity at 0 */
    SG_TRACE = 8,           /* keep a timeline for sg_job_trace */
    SG_EMBEDDED = 16,       /* for sg_job_process; see sagitta/embed.h */
    SG_DEVICE_RESULTS = 32, /* leave its results where they were computed */
    SG_GUARDED = 64,        /* check CPU steps for stray writes; slow */
    SG_EMPTY_EVENTS =
        128 /* test with every second event, from the first, empty */
};

/* Set `size`, and leave the rest zero for the defaults. */
typedef struct sg_options {
    uint32_t size;
    uint32_t flags;
    uint32_t threads;         /* for CPU work */
    uint32_t streams;         /* batches in flight on each device */
    uint32_t batch;           /* events in one */
    uint32_t shard, n_shards; /* take every n-th event, from `shard` on */
    uint32_t poison;    /* the byte that unset memory holds under SG_GUARDED */
    uint64_t memory;    /* bytes for batches, in each memory space */
    const char *output; /* the folder that sinks write to */
    /* Called after each event, from any thread, one call at a time. */
    void (*progress)(void *data, uint64_t done, uint64_t total);
    void *progress_data;
    /* Under SG_EMBEDDED, lists of collections that end with NULL: those that
     * the program feeds, and those that it wants (by default, what the sinks
     * take). */
    const char *const *inputs;
    const char *const *results;
    /* If the workflow names no device: its index, modulo the number of them. */
    uint32_t local_rank;
    uint32_t reserved;
} sg_options_t;

/* Checks the workflow, then opens its devices and sets up its steps. The job
 * keeps nothing of `workflow`. `options` may be NULL. */
SG_API sg_status_t sg_job_create(const sg_workflow_t *workflow,
                                 const sg_options_t *options, sg_job_t **job,
                                 sg_error_t *error);
SG_API void sg_job_destroy(sg_job_t *job);

/* A job does one of the next three, once. */

/* Reads the first batch and reports its memory plan, running no kernel. */
SG_API sg_status_t sg_job_plan(sg_job_t *job, sg_error_t *error);
SG_API sg_status_t sg_job_run(sg_job_t *job, sg_error_t *error);
/* Times one step, or all if `step` is NULL, on input that is on the device.
 * With `copies`, moving input and output from and to the host counts too. */
SG_API sg_status_t sg_job_bench(sg_job_t *job, const char *step, bool copies,
                                sg_error_t *error);

/* Makes sg_job_run fail once the batches in flight are written. Any thread, or
 * a signal handler, may call it. sg_job_process fails before its next step, and
 * from then on. */
SG_API void sg_job_cancel(sg_job_t *job);

/* For ranks that divide shard I of N, rank R having run shard I + N R of
 * N n_ranks. Each gives its share as a text, which it releases with free(). One
 * of them then merges all, by rank and each with its terminator ("" for a rank
 * that has none). That writes the summaries of all, and its report covers all.
 */
SG_API sg_status_t sg_job_share(const sg_job_t *job, uint32_t n_ranks,
                                char **share, sg_error_t *error);
SG_API sg_status_t sg_job_merge(sg_job_t *job, const char *shares,
                                uint32_t n_ranks, sg_error_t *error);

/* Fails unless a report or a trace may go to `path`: no file may be there but
 * an earlier one of those, or an empty one, and none that the job reads. */
SG_API sg_status_t sg_job_may_replace(sg_job_t *job, const char *path,
                                      sg_error_t *error);

/* What the job is and what it did, and its timeline in the Trace Event format.
 * The caller releases the JSON with free(). */
SG_API sg_status_t sg_job_report(const sg_job_t *job, char **json,
                                 sg_error_t *error);
SG_API sg_status_t sg_job_trace(const sg_job_t *job, char **json,
                                sg_error_t *error);

#endif
