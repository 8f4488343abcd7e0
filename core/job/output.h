/* The output folder. Files are written aside and moved in when their event is
 * complete; events arrive in order, and a log names each with its files. */
#ifndef SG_JOB_OUTPUT_H
#define SG_JOB_OUTPUT_H

#include "job/slot.h"

#include <limits.h>

#define EARLIER_LOG ".sagitta-earlier"
#define ASIDE_FOLDER ".sagitta-partial"

/* Opens the log's line for a file that belongs to no event. */
#define SUMMARY_LINE "summary\t"

typedef struct staged_file {
    struct staged_file *next;
    const char *name;
} staged_file_t;

typedef struct {
    sg_event_id_t id;
    const char *line; /* of its log, after the id */
} adopted_t;

typedef struct output {
    const char *path;
    int folder;
    /* Within the folder. Shards that share it have names of their own. */
    char shard[32];
    const char *record, *log_name, *aside;
    /* The lines that resuming took off the log. Until the run succeeds, they
     * may be all that names some files. */
    const char *earlier;
    int log;
    uint64_t log_bytes;
    bool made_folder, locked;
    bool resuming;   /* this shard's own run */
    bool continuing; /* that, or the same job in other shards */
    /* Events that earlier runs finished, out of turn, by ascending id.
     */
    adopted_t *adopted;
    size_t n_adopted;
} output_t;

/* output.c */
sg_status_t output_open(sg_job_t *job, sg_error_t *error);
void output_close(sg_job_t *job, bool succeeded);
/* Whether no run of this shard has logged anything. */
bool output_is_unused(const output_t *output);
/* Files that this thread writes belong to `event`, or with NULL to the whole
 * job. Returns the event that they belonged to. */
event_t *output_attach(event_t *event);
/* Puts a file in at once, in place of any other, and leaves it out of the log.
 */
sg_status_t output_place(const output_t *output, const char *name,
                         const void *data, uint64_t bytes, sg_error_t *error);
sg_status_t output_write(sg_job_t *job, const char *name, const void *data,
                         uint64_t bytes, sg_error_t *error);
/* Moves an event's files in, or with a failed event logs that it is skipped. */
sg_status_t output_commit(sg_job_t *job, event_t *event, sg_error_t *error);
void output_discard(sg_job_t *job, event_t *event);
/* Removes a shard's folder of files that are not moved in yet. */
void output_remove_aside(const output_t *output, const char *name);
bool write_all(int file, const char *data, uint64_t bytes);
/* Fails with the reason in errno. */
sg_status_t output_failed(const output_t *output, const char *name,
                          sg_error_t *error);

/* fingerprint.c: the CRC-32 of each file of a detector, field or the like; and
 * the number of events, with that of their ids. */
json_object *fingerprint_files(const sg_job_t *job);
json_object *fingerprint_events(const sg_job_t *job);

/* record.c: deals with what earlier runs left, as the job's flags say, and
 * writes this run's record. */
sg_status_t record_begin(sg_job_t *job, sg_error_t *error);

/* The rest of the event's line in an adopted log, or NULL. */
const char *record_adopted(const sg_job_t *job, sg_event_id_t id);

#endif
