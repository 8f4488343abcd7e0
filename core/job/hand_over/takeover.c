/* What a run does about the runs that were in its folder before. */
#include "job/hand_over/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

bool is_same_split(const sg_job_t *job, const char *shard)
{
    const char *own = strrchr(job->output->shard.text, '-');
    const char *theirs = strrchr(shard, '-');
    return own && theirs ? strcmp(own, theirs) == 0 : own == theirs;
}

sg_status_t check_ended(folder_t home, const char *shard, sg_error_t *error)
{
    const name_t name = book_name(BOOK_LOG, shard);
    const int log = openat(home.fd, name.text, O_RDONLY | O_CLOEXEC);
    const bool is_held =
        log >= 0 && flock(log, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (log >= 0) {
        (void)close(log);
    }
    return is_held ? SG_FAIL(error, SG_ERROR_IO,
                             "another run is writing to %s: that of %s is "
                             "still running",
                             home.path, name.text)
                   : SG_OK;
}

static json_object *steps_of(json_object *record)
{
    return json_object_object_get(json_object_object_get(record, "workflow"),
                                  "steps");
}

/* Tells a run's results from the job's input, and fails if one is input. */
static sg_status_t sort_out(sg_job_t *job, const sg_buffer_t *lines,
                            json_object *earlier, json_object *record,
                            sg_error_t *error)
{
    const folder_t home = job->output->home;
    EACH_LINE (line, *lines) {
        name_t name;
        for (const char *at = line->files; log_next_file(&at, &name);) {
            inputs_excuse(job, home.fd, name.text, steps_of(earlier),
                          steps_of(record));
            SG_TRY_AT(inputs_spare(job, home.fd, name.text, error),
                      "use another folder than %s for the output: there, ",
                      home.path);
        }
    }
    return SG_OK;
}

static sg_status_t check_results(sg_job_t *job, const char *shard,
                                 json_object *earlier, json_object *record,
                                 sg_error_t *error)
{
    sg_heap_t heap = {0};
    sg_buffer_t lines = {0};
    sg_status_t status =
        log_read_shard(&heap, job->output->home, shard, &lines, error);
    status = status == SG_OK ? sort_out(job, &lines, earlier, record, error)
                             : status;
    free(lines.data);
    sg_heap_free(&heap);
    return status;
}

bool has_logged(folder_t home, const char *shard)
{
    struct stat about;
    return folder_has(home, book_name(BOOK_EARLIER, shard).text) ||
           (fstatat(home.fd, book_name(BOOK_LOG, shard).text, &about, 0) == 0 &&
            about.st_size > 0);
}

/* Leaves in `*obstacle` how the run differs, if it stands in the job's way. */
static sg_status_t meet(sg_job_t *job, const char *shard, json_object *earlier,
                        json_object *record, const char **obstacle,
                        sg_error_t *error)
{
    output_t *output = job->output;
    const uint32_t flags = job->options.flags;
    const char *unlike = record_difference(job, earlier, record);
    const bool is_own = strcmp(shard, output->shard.text) == 0;
    if (!is_own && is_same_split(job, shard)) {
        /* It may be just starting, or be about to replace its own share. */
        *obstacle =
            earlier && unlike && !(flags & SG_OVERWRITE) ? unlike : *obstacle;
        return flags & SG_OVERWRITE
                   ? check_results(job, shard, earlier, record, error)
                   : SG_OK;
    }
    SG_TRY(is_own ? SG_OK : check_ended(output->home, shard, error));
    SG_TRY(check_results(job, shard, earlier, record, error));
    if (flags & SG_RESUME && !unlike) {
        output->continuing = true;
        return log_read_shard(&job->heap, output->home, shard, &output->earlier,
                              error);
    }
    *obstacle = !has_logged(output->home, shard) ? *obstacle
                : unlike                         ? unlike
                                                 : "";
    return SG_OK;
}

static sg_status_t meet_all(sg_job_t *job, const sg_buffer_t *shards,
                            json_object *record, const char **obstacle,
                            sg_error_t *error)
{
    for (size_t i = 0; i < SG_BUFFER_COUNT(*shards, name_t); i++) {
        const char *shard = SG_BUFFER_ITEMS(*shards, name_t)[i].text;
        json_object *earlier = record_load(job->output->home, shard);
        const sg_status_t status =
            meet(job, shard, earlier, record, obstacle, error);
        json_object_put(earlier);
        SG_TRY(status);
    }
    return SG_OK;
}

sg_status_t takeover_begin(sg_job_t *job, json_object *record, bool *replace,
                           sg_error_t *error)
{
    const folder_t home = job->output->home;
    const char *obstacle = NULL;
    sg_buffer_t shards = {0};
    sg_status_t status = folder_shards(home, &shards, error);
    status = status == SG_OK ? meet_all(job, &shards, record, &obstacle, error)
                             : status;
    free(shards.data);
    SG_TRY(status);
    const bool may_replace = job->options.flags & SG_OVERWRITE;
    *replace =
        obstacle || (may_replace && !job->output->continuing &&
                     folder_has(home, book_name(BOOK_REPLACED, "").text));
    return obstacle && !may_replace
               ? SG_FAIL(error, SG_ERROR_IO,
                         "%s holds the output of another run%s; use another "
                         "folder, --overwrite to replace it, or --resume with "
                         "the same workflow to finish it",
                         home.path, obstacle)
               : SG_OK;
}

static bool has_files(folder_t folder, const logged_t *line)
{
    name_t name;
    for (const char *at = line->files; log_next_file(&at, &name);) {
        if (folder_has(folder, name.text)) {
            return true;
        }
    }
    return false;
}

/* The results of an event that has left the input would be of another job. */
static sg_status_t check_none_left(sg_job_t *job, sg_error_t *error)
{
    output_t *output = job->output;
    size_t n_open = 0;
    EACH_LINE (line, output->earlier) {
        n_open += line == log_find(&output->earlier, line->id);
    }
    for (uint64_t i = 0; n_open && i < job->n_events; i++) {
        sg_event_id_t id;
        sg_error_t told_in_its_turn;
        (void)events_identify(job, i, &id, &told_in_its_turn);
        logged_t *line = log_find(&output->earlier, id);
        if (line && !line->is_in_input) {
            line->is_in_input = true;
            n_open--;
        }
    }
    EACH_LINE (line, output->earlier) {
        if (line == log_find(&output->earlier, line->id) &&
            !line->is_in_input && has_files(output->folder, line)) {
            return SG_FAIL(error, SG_ERROR_IO,
                           "%s holds results of %s, which the input no longer "
                           "has; remove those files, or start anew with "
                           "--overwrite",
                           output->folder.path, sg_event_name(line->id).text);
        }
    }
    return SG_OK;
}

sg_status_t takeover_continue(sg_job_t *job, json_object *record,
                              sg_error_t *error)
{
    output_t *output = job->output;
    const char *shard = output->shard.text;
    json_object *earlier = record_load(output->folder, shard);
    const bool same_events =
        json_agree(json_object_object_get(earlier, "events"),
                   json_object_object_get(record, "events"), false);
    json_object_put(earlier);
    log_sort(&output->earlier);
    SG_TRY(same_events ? SG_OK : check_none_left(job, error));
    EACH_LINE (line, output->earlier) {
        name_t name;
        for (const char *at = line->files;
             line->is_summary && log_next_file(&at, &name);) {
            output_remove(job, output->folder, name.text);
        }
    }
    return log_copy(output->folder, book_name(BOOK_LOG, shard).text,
                    book_name(BOOK_EARLIER, shard).text, error);
}
