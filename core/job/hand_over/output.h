/* The output folder. Files are written aside and moved in when their event is
 * complete; events arrive in order, and a log names each with its files and
 * their checksum. Nothing waits for the disk: what a power cut has spoilt fails
 * that checksum, and is done again on resuming. */
#ifndef SG_JOB_OUTPUT_H
#define SG_JOB_OUTPUT_H

#include "job/hand_over/log.h"
#include "job/load/inputs.h"
#include "job/run/slot.h"

/* In place of an event's status: an earlier run's files still hold. */
enum { KEPT = -1 };

typedef struct staged_file {
    struct staged_file *next;
    const char *name;
    uint32_t sum;
} staged_file_t;

typedef struct {
    const sg_piece_t *pieces;
    uint32_t count;
} content_t;

typedef struct output {
    folder_t home;
    /* Where the files go: home or, while earlier runs wait to be replaced,
     * this shard's BOOK_NEXT. */
    folder_t folder;
    name_t shard;
    name_t label; /* in the names of the whole job's files */
    int claim;    /* the log at home, locked while the run lasts */
    int log;      /* the log in `folder` */
    uint64_t log_bytes;
    sg_buffer_t lines; /* of events, on their way into the log */
    bool made_home;
    bool continuing;     /* an earlier attempt at the same job was here */
    sg_buffer_t earlier; /* its lines, sorted */
} output_t;

static inline bool is_replacing(const output_t *output)
{
    return output->folder.fd != output->home.fd;
}

/* folder.c */
sg_status_t output_open(sg_job_t *job, sg_error_t *error);
/* After the run, for more files of the whole job, with `label` in their names.
 */
sg_status_t output_reopen(sg_job_t *job, name_t label, sg_error_t *error);
/* Gives the run's `status`, unless putting its results in place fails. */
sg_status_t output_close(sg_job_t *job, sg_status_t status, sg_error_t *error);

/* output.c */
/* Files that this thread writes belong to `event`, or with NULL to the whole
 * job. Returns the event that they belonged to. */
event_t *output_attach(event_t *event);
sg_status_t output_write(sg_job_t *job, const char *name, content_t content,
                         uint32_t part, sg_error_t *error);
/* Puts a file in, in place of any other, flushes it to the disk and leaves it
 * out of the log. */
sg_status_t output_place(const output_t *output, const char *name,
                         const char *text, sg_error_t *error);
/* These hold an event against an earlier attempt's log, before it is read and
 * after. */
void output_expect(const sg_job_t *job, event_t *event);
void output_recall(const sg_job_t *job, event_t *event);
/* Whether a line's files are as they were written. */
bool is_whole(folder_t folder, const logged_t *line);
/* A sink that sums over events has to see them all again. */
bool has_summing_sink(const sg_job_t *job);
/* Moves an event's files in, or with a failed event logs that it is skipped. */
sg_status_t output_commit(sg_job_t *job, event_t *event, sg_error_t *error);
/* Logs the events without files that were committed since. */
sg_status_t output_flush(sg_job_t *job, sg_error_t *error);
void output_discard(sg_job_t *job, event_t *event);
/* Removes a result, unless the job reads it. */
void output_remove(const sg_job_t *job, folder_t folder, const char *name);

/* groups.c */
/* Before the run: finds the groups of an earlier attempt that still hold. */
sg_status_t groups_recall(sg_job_t *job, sg_error_t *error);
bool ends_group(const sg_job_t *job, const event_t *event);
/* For each event in turn. `*chain` starts at 0. */
void groups_chain(const sg_job_t *job, event_t *event, uint32_t *chain);
/* With no `last` event the files are the whole job's, which resuming removes.
 */
sg_status_t groups_close(sg_job_t *job, uint32_t copy, event_t *last,
                         sg_error_t *error);

/* record.c. It holds nothing that differs between two runs with the same
 * results, and is NULL or spoilt for lack of memory. */
json_object *record_make(const sg_job_t *job);
json_object *record_load(folder_t folder, const char *shard);
/* Why an earlier record, which may be NULL, is not of this job; or NULL. */
const char *record_difference(const sg_job_t *job, json_object *earlier,
                              json_object *record);

/* takeover.c, under the lock of the home folder. */
/* Meets the runs that are there. Refuses, or reads their logs to go on from
 * them, or finds that they are to be replaced. */
sg_status_t takeover_begin(sg_job_t *job, json_object *record, bool *replace,
                           sg_error_t *error);
/* Readies the logs that were read, and sets the shard's own aside. */
sg_status_t takeover_continue(sg_job_t *job, json_object *record,
                              sg_error_t *error);
/* Whether a shard takes its events in the same split as the job's own. */
bool is_same_split(const sg_job_t *job, const char *shard);
bool has_logged(folder_t home, const char *shard);
/* Fails if that shard's run is going on. */
sg_status_t check_ended(folder_t home, const char *shard, sg_error_t *error);

/* replace.c: moves the finished run home, and removes what it replaces. */
sg_status_t replace_earlier(sg_job_t *job, sg_error_t *error);

#endif
