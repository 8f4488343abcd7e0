/* The end of a run under --overwrite. Its results are on the disk before any
 * earlier one goes, and if it is cut off here, resuming finishes it. */
#include "job/hand_over/output.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    sg_job_t *job;
    folder_t home;
    sg_heap_t heap;
    sg_buffer_t shards, own, present, replaced;
    json_object *record, *names; /* the latter as a set: those of `present` */
} change_t;

/* A run without its record cannot be resumed; its files are still there. */
static sg_status_t retire(const change_t *change, const char *shard,
                          bool is_own, sg_error_t *error)
{
    static const book_t logs[] = {BOOK_EARLIER, BOOK_LOG};
    const folder_t home = change->home;
    (void)unlinkat(home.fd, book_name(BOOK_RECORD, shard).text, 0);
    for (uint32_t i = 0; i < SG_COUNT(logs); i++) {
        const name_t log = book_name(logs[i], shard);
        SG_TRY(
            log_copy(home, log.text, book_name(BOOK_REPLACED, "").text, error));
        (void)unlinkat(home.fd, log.text, 0);
    }
    folder_remove(home.fd, book_name(BOOK_ASIDE, shard).text);
    if (!is_own) {
        folder_remove(home.fd, book_name(BOOK_NEXT, shard).text);
    }
    return SG_OK;
}

static const char *shard_at(const change_t *change, size_t index)
{
    return index < SG_BUFFER_COUNT(change->shards, name_t)
               ? SG_BUFFER_ITEMS(change->shards, name_t)[index].text
               : NULL;
}

/* The other shards of this split replace their own shares. */
static sg_status_t retire_all(const change_t *change, sg_error_t *error)
{
    const sg_job_t *job = change->job;
    const char *shard;
    for (size_t i = 0; (shard = shard_at(change, i)); i++) {
        SG_TRY(is_same_split(job, shard)
                   ? SG_OK
                   : check_ended(change->home, shard, error));
    }
    for (size_t i = 0; (shard = shard_at(change, i)); i++) {
        const bool is_own = strcmp(shard, job->output->shard.text) == 0;
        SG_TRY(is_own || !is_same_split(job, shard)
                   ? retire(change, shard, is_own, error)
                   : SG_OK);
    }
    return SG_OK;
}

static sg_status_t move_home(const output_t *output, const char *name,
                             sg_error_t *error)
{
    return renameat(output->folder.fd, name, output->home.fd, name) == 0
               ? SG_OK
               : folder_failed(output->home, name, error);
}

/* The log goes first, so that it names every file in the folder. */
static sg_status_t move_all(const change_t *change, sg_error_t *error)
{
    const output_t *output = change->job->output;
    const char *shard = output->shard.text;
    const name_t log = book_name(BOOK_LOG, shard);
    SG_TRY(move_home(output, log.text, error));
    EACH_LINE (line, change->own) {
        name_t name;
        for (const char *at = line->files; log_next_file(&at, &name);) {
            SG_TRY(folder_has(output->folder, name.text)
                       ? move_home(output, name.text, error)
                       : SG_OK);
        }
    }
    SG_TRY(move_home(output, book_name(BOOK_RECORD, shard).text, error));
    (void)fsync(output->home.fd);
    folder_remove(output->home.fd, book_name(BOOK_NEXT, shard).text);
    return SG_OK;
}

/* Reads the logs of this split, and counts the shards that are of this job. */
static sg_status_t read_present(change_t *change, uint32_t *n_done,
                                sg_error_t *error)
{
    const char *shard;
    for (size_t i = 0; (shard = shard_at(change, i)); i++) {
        SG_TRY(log_read_shard(&change->heap, change->home, shard,
                              &change->present, error));
        json_object *theirs = record_load(change->home, shard);
        *n_done += !record_difference(change->job, theirs, change->record);
        json_object_put(theirs);
    }
    EACH_LINE (line, change->present) {
        name_t name;
        for (const char *at = line->files; log_next_file(&at, &name);) {
            sg_json_flag(change->names, name.text, true);
        }
    }
    SG_GOT(sg_json_is_whole(change->names));
    return SG_OK;
}

/* A shard removes what is left of its own events, and the last one the rest. */
static sg_status_t sweep(change_t *change, sg_error_t *error)
{
    const name_t log = book_name(BOOK_REPLACED, "");
    uint32_t n_done = 0;
    SG_TRY(read_present(change, &n_done, error));
    SG_TRY(log_read(&change->heap, change->home, log.text, &change->replaced,
                    error));
    const bool is_last = n_done == change->job->options.n_shards;
    log_sort(&change->own);
    EACH_LINE (line, change->replaced) {
        const bool goes =
            is_last || (!line->is_summary && log_find(&change->own, line->id));
        name_t name;
        for (const char *at = line->files; goes && log_next_file(&at, &name);) {
            if (!json_object_object_get(change->names, name.text)) {
                output_remove(change->job, change->home, name.text);
            }
        }
    }
    if (is_last) {
        (void)unlinkat(change->home.fd, log.text, 0);
    }
    return SG_OK;
}

static sg_status_t change_over(change_t *change, sg_error_t *error)
{
    const output_t *output = change->job->output;
    const char *shard = output->shard.text;
    SG_GOT(change->record = record_load(output->folder, shard));
    SG_TRY(log_read(&change->heap, output->folder,
                    book_name(BOOK_LOG, shard).text, &change->own, error));
    SG_TRY(folder_shards(change->home, &change->shards, error));
    SG_TRY(retire_all(change, error));
    SG_TRY(move_all(change, error));
    return sweep(change, error);
}

sg_status_t replace_earlier(sg_job_t *job, sg_error_t *error)
{
    change_t change = {.job = job,
                       .home = job->output->home,
                       .names = json_object_new_object()};
    const sg_status_t status = change_over(&change, error);
    json_object_put(change.record);
    json_object_put(change.names);
    free(change.shards.data);
    free(change.own.data);
    free(change.present.data);
    free(change.replaced.data);
    sg_heap_free(&change.heap);
    return status;
}
