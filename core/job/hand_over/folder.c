/* Opening and closing the output folder. Runs that share it take turns at both,
 * and each holds the lock of its own log in between. */
#include "job/hand_over/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_CLOEXEC };

static sg_status_t make_home(sg_heap_t *heap, output_t *output,
                             sg_error_t *error)
{
    folder_t *home = &output->home;
    for (const char *end = home->path; *end;) {
        const char *parent;
        end += 1 + strcspn(end + 1, "/");
        SG_PRINT(heap, parent, "%.*s", (int)(end - home->path), home->path);
        output->made_home = mkdir(parent, 0777) == 0;
        if (!output->made_home && errno != EEXIST) {
            return folder_failed(*home, "", error);
        }
    }
    home->fd = open(home->path, FOLDER_FLAGS);
    output->folder = *home;
    return home->fd < 0 ? folder_failed(*home, "", error) : SG_OK;
}

static sg_status_t lock_log(folder_t folder, const char *shard, int *log,
                            sg_error_t *error)
{
    const name_t name = book_name(BOOK_LOG, shard);
    const int file = openat(folder.fd, name.text,
                            O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0) {
        return folder_failed(folder, name.text, error);
    }
    if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        (void)close(file);
        return SG_FAIL(error, SG_ERROR_IO, "another run is writing to %s",
                       folder.path);
    }
    *log = file;
    return SG_OK;
}

/* Turns to the folder in which the run waits until it is complete. */
static sg_status_t enter_next(sg_job_t *job, folder_t next, bool is_resumed,
                              sg_error_t *error)
{
    output_t *output = job->output;
    const char *shard = output->shard.text;
    const name_t name = book_name(BOOK_NEXT, shard);
    if (!is_resumed) {
        folder_remove(output->home.fd, name.text);
        (void)mkdirat(output->home.fd, name.text, 0777);
    }
    if ((next.fd = openat(output->home.fd, name.text, FOLDER_FLAGS)) < 0) {
        return folder_failed(output->home, name.text, error);
    }
    output->folder = next;
    output->continuing = is_resumed;
    output->earlier.bytes = 0;
    SG_TRY(lock_log(next, shard, &output->log, error));
    return log_read_shard(&job->heap, next, shard, &output->earlier, error);
}

/* Settles which folder the files go to, and what is kept of earlier runs. */
static sg_status_t take_over(sg_job_t *job, json_object *record,
                             sg_error_t *error)
{
    output_t *output = job->output;
    const char *shard = output->shard.text;
    folder_t next = {-1, NULL};
    SG_PRINT(&job->heap, next.path, "%s/%s", output->home.path,
             book_name(BOOK_NEXT, shard).text);
    json_object *waiting =
        job->options.flags & SG_RESUME ? record_load(next, shard) : NULL;
    const bool is_resumed = !record_difference(job, waiting, record);
    json_object_put(waiting);
    job->options.flags |= is_resumed ? SG_OVERWRITE : 0;
    bool replace;
    SG_TRY(takeover_begin(job, record, &replace, error));
    if (replace || is_resumed) {
        SG_TRY(enter_next(job, next, is_resumed, error));
    } else {
        output->log = output->claim;
    }
    return output->continuing ? takeover_continue(job, record, error) : SG_OK;
}

static sg_status_t make_aside(const output_t *output, sg_error_t *error)
{
    const name_t aside = book_name(BOOK_ASIDE, output->shard.text);
    folder_remove(output->folder.fd, aside.text);
    if (mkdirat(output->folder.fd, aside.text, 0777) != 0) {
        return folder_failed(output->folder, aside.text, error);
    }
    return SG_OK;
}

static sg_status_t begin(sg_job_t *job, json_object *record, sg_error_t *error)
{
    output_t *output = job->output;
    const char *shard = output->shard.text, *text = sg_json_show(record);
    SG_GOT(text);
    SG_PRINT(&job->heap, text, "%s\n", text);
    SG_TRY(lock_log(output->home, shard, &output->claim, error));
    SG_TRY(take_over(job, record, error));
    SG_TRY(make_aside(output, error));
    if (ftruncate(output->log, 0) != 0) {
        return folder_failed(output->folder, book_name(BOOK_LOG, shard).text,
                             error);
    }
    return output_place(output, book_name(BOOK_RECORD, shard).text, text,
                        error);
}

static sg_status_t open_home(sg_job_t *job, sg_error_t *error)
{
    output_t *output;
    SG_NEW(&job->heap, output, 1);
    *output = (output_t){
        .home = {-1, job->options.output},
        .folder.fd = -1,
        .shard = shard_name(job->options.shard, job->options.n_shards),
        .claim = -1,
        .log = -1};
    output->label = output->shard;
    job->output = output;
    return make_home(&job->heap, output, error);
}

sg_status_t output_reopen(sg_job_t *job, name_t label, sg_error_t *error)
{
    if (!job->options.output) {
        return SG_OK;
    }
    SG_TRY(open_home(job, error));
    output_t *output = job->output;
    output->label = label;
    output->continuing = job->options.flags & SG_RESUME;
    SG_TRY(lock_log(output->home, output->shard.text, &output->claim, error));
    output->log = output->claim;
    output->log_bytes = (uint64_t)lseek(output->log, 0, SEEK_END);
    return make_aside(output, error);
}

sg_status_t output_open(sg_job_t *job, sg_error_t *error)
{
    if (!job->options.output) {
        return SG_OK;
    }
    SG_TRY(open_home(job, error));
    const output_t *output = job->output;
    SG_TRY(output->made_home ? SG_OK : inputs_survey(job, error));
    json_object *record = record_make(job);
    (void)flock(output->home.fd, LOCK_EX);
    const sg_status_t status = begin(job, record, error);
    (void)flock(output->home.fd, LOCK_UN);
    json_object_put(record);
    return status;
}

/* A verdict such as a failed validation comes with new results too. */
static sg_status_t put_in_place(sg_job_t *job, sg_status_t status,
                                sg_error_t *error)
{
    const output_t *output = job->output;
    const bool has_results = job->n_done || job->n_resumed;
    if ((status != SG_OK && status != SG_ERROR_CHECK) ||
        job->next_event < job->n_events || (job->n_skipped && !has_results)) {
        if (!has_results && !output->continuing) {
            folder_remove(output->home.fd,
                          book_name(BOOK_NEXT, output->shard.text).text);
        }
        status = status == SG_OK ? tell_skipped(job, error) : status;
        sg_error_append(error, "; the earlier results in %s are untouched",
                        output->home.path);
        return status;
    }
    if (syncfs(output->folder.fd) != 0) {
        return folder_failed(output->folder, "", error);
    }
    sg_error_t own;
    (void)flock(output->home.fd, LOCK_EX);
    const sg_status_t replaced = replace_earlier(job, &own);
    (void)flock(output->home.fd, LOCK_UN);
    return replaced == SG_OK ? status
                             : SG_FAIL(error, replaced, "%s", own.text);
}

/* A run that failed before its first event leaves nothing behind. */
static void withdraw(const sg_job_t *job)
{
    const output_t *output = job->output;
    const char *shard = output->shard.text;
    const folder_t home = output->home;
    if (has_logged(home, shard) ||
        folder_has(home, book_name(BOOK_NEXT, shard).text) ||
        (output->continuing &&
         folder_has(home, book_name(BOOK_RECORD, shard).text))) {
        return;
    }
    (void)unlinkat(home.fd, book_name(BOOK_LOG, shard).text, 0);
    (void)unlinkat(home.fd, book_name(BOOK_RECORD, shard).text, 0);
    if (output->made_home && job->options.n_shards == 1) {
        (void)rmdir(home.path);
    }
}

sg_status_t output_close(sg_job_t *job, sg_status_t status, sg_error_t *error)
{
    output_t *output = job->output;
    if (!output) {
        return status;
    }
    const char *shard = output->shard.text;
    if (output->log >= 0) {
        folder_remove(output->folder.fd, book_name(BOOK_ASIDE, shard).text);
    }
    if (is_replacing(output)) {
        status = put_in_place(job, status, error);
    } else if (status == SG_OK) {
        (void)unlinkat(output->home.fd, book_name(BOOK_EARLIER, shard).text, 0);
    }
    if (output->claim >= 0 && status != SG_OK) {
        withdraw(job);
    }
    const int files[] = {is_replacing(output) ? output->log : -1,
                         is_replacing(output) ? output->folder.fd : -1,
                         output->claim, output->home.fd};
    for (uint32_t i = 0; i < SG_COUNT(files); i++) {
        if (files[i] >= 0) {
            (void)close(files[i]);
        }
    }
    free(output->earlier.data);
    free(output->lines.data);
    job->output = NULL;
    return status;
}
