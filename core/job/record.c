/* The record and the log in an output folder: telling whose output is there,
 * replacing it, and picking an interrupted run up. */
#include "job/output.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* `rest` follows the id. Returns false to stop at this line. */
typedef bool line_fn(sg_job_t *job, sg_event_id_t id, const char *rest);

/* Starts at byte `*bytes`, and moves that past the whole lines that are
 * accepted. */
static sg_status_t read_log(sg_job_t *job, const char *name, line_fn *accept,
                            uint64_t *bytes, sg_error_t *error)
{
    char path[2 * PATH_MAX], *line = NULL;
    size_t room = 0;
    (void)snprintf(path, sizeof path, "%s/%s", job->output->path, name);
    FILE *file = fopen(path, "re");
    if (!file) {
        return output_failed(job->output, name, error);
    }
    (void)fseeko(file, (off_t)*bytes, SEEK_SET);
    ssize_t length;
    for (;
         (length = getline(&line, &room, file)) > 0 && line[length - 1] == '\n';
         *bytes += (uint64_t)length) {
        line[length - 1] = '\0';
        char *rest;
        sg_event_id_t id = {.run = strtoull(line, &rest, 10)};
        id.event = strtoull(rest, &rest, 10);
        if (!accept(job, id, rest + (*rest == '\t'))) {
            break;
        }
    }
    const bool broken = length < 0 && !feof(file);
    const sg_status_t status =
        broken ? output_failed(job->output, name, error) : SG_OK;
    free(line);
    (void)fclose(file);
    return status;
}

static bool is_skip(const char *rest)
{
    return strstr(rest, "skipped\t") == rest;
}

/* Removes the files that a line names, or tells if they are all there. */
static bool visit_files(const sg_job_t *job, const char *rest, bool removing)
{
    bool there = true;
    while ((rest = strchr(rest, '\t'))) {
        char name[NAME_MAX + 1];
        rest++;
        (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(rest, "\t"),
                       rest);
        if (removing && !strchr(name, '/')) {
            (void)unlinkat(job->output->folder, name, 0);
        }
        struct stat about; /* A machine that crashes may leave files empty. */
        there = there && fstatat(job->output->folder, name, &about, 0) == 0 &&
                about.st_size > 0;
    }
    return there;
}

static bool is_summary(const char *rest)
{
    return strstr(rest, SUMMARY_LINE) == rest;
}

static bool is_finished(const sg_job_t *job, const char *rest)
{
    return !is_skip(rest) && !is_summary(rest) && visit_files(job, rest, false);
}

static bool remove_event(sg_job_t *job, sg_event_id_t id, const char *rest)
{
    (void)id;
    (void)visit_files(job, is_skip(rest) ? "" : rest, true);
    return true;
}

static bool remove_summary(sg_job_t *job, sg_event_id_t id, const char *rest)
{
    return !is_summary(rest) || remove_event(job, id, rest);
}

/* Removes the files of the run with this log. */
static sg_status_t remove_run(sg_job_t *job, const char *log, sg_error_t *error)
{
    const int folder = job->output->folder;
    char earlier[2 * NAME_MAX];
    uint64_t bytes = 0;
    (void)snprintf(earlier, sizeof earlier, EARLIER_LOG "%s",
                   log + strlen("sagitta-log"));
    if (faccessat(folder, earlier, F_OK, 0) == 0) {
        SG_TRY(read_log(job, earlier, remove_event, &bytes, error));
        (void)unlinkat(folder, earlier, 0);
    }
    bytes = 0;
    return read_log(job, log, remove_event, &bytes, error);
}

/* Copies the lines of the log that are not kept in it. */
static sg_status_t set_aside(const output_t *output, sg_error_t *error)
{
    char chunk[1 << 14];
    off_t at = (off_t)output->log_bytes;
    ssize_t got = pread(output->log, chunk, sizeof chunk, at);
    if (got == 0) {
        return SG_OK;
    }
    const int file = openat(output->folder, output->earlier,
                            O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    bool good = file >= 0;
    /* A line that an earlier copy left cut off then names no file. */
    good = good && write_all(file, "/\n", 2);
    for (; good && got > 0; got = pread(output->log, chunk, sizeof chunk, at)) {
        good = write_all(file, chunk, (uint64_t)got);
        at += got;
    }
    good = (file < 0 || close(file) == 0) && good && got == 0;
    return good ? SG_OK : output_failed(output, output->earlier, error);
}

/* Accepts the job's next event, if all its files are there. */
static bool keep_event(sg_job_t *job, sg_event_id_t id, const char *rest)
{
    sg_event_id_t next;
    sg_error_t ignored;
    if (job->next_event >= job->n_events ||
        events_identify(job, job->next_event, &next, &ignored) != SG_OK ||
        memcmp(&id, &next, sizeof id) != 0 || !is_finished(job, rest)) {
        return false;
    }
    job->next_event += job->options.n_shards;
    job->n_resumed++;
    return true;
}

static sg_status_t refuse(const sg_job_t *job, const char *difference,
                          sg_error_t *error)
{
    return SG_FAIL(error, SG_ERROR_IO,
                   "%s holds the output of another run%s; use another folder, "
                   "--overwrite to replace it, or --resume with the same "
                   "workflow to finish it",
                   job->output->path, difference ? difference : "");
}

/* As texts, since a whole number that is read back is no longer a real. */
static bool agree(json_object *a, json_object *b, const char *key)
{
    json_object *was = json_object_object_get(a, key);
    json_object *is = json_object_object_get(b, key);
    if (!was || !is) {
        return was == is;
    }
    const char *then = sg_json_show(was), *now = sg_json_show(is);
    return then && now && strcmp(then, now) == 0;
}

static bool versions_agree(json_object *earlier, json_object *record)
{
    json_object *was = json_object_object_get(earlier, "steps");
    json_object *is = json_object_object_get(record, "steps");
    bool same = agree(earlier, record, "sagitta") &&
                json_object_is_type(was, json_type_array) && is;
    for (size_t i = 0; same && i < json_object_array_length(is); i++) {
        same = agree(json_object_array_get_idx(was, i),
                     json_object_array_get_idx(is, i), "version");
    }
    return same;
}

/* Why the record `name` is not of this job, or NULL. Shards take events by
 * their place, so another list would leave some to none of them. */
static const char *difference(const sg_job_t *job, const char *name,
                              json_object *record)
{
    char path[2 * PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", job->output->path, name);
    json_object *earlier = json_object_from_file(path);
    const char *found =
        !earlier || !agree(earlier, record, "workflow") ? ""
        : !versions_agree(earlier, record)              ? ", by other versions"
        : !agree(earlier, record, "checksums")
            ? ", with other contents in the detector's or field's files"
        : job->options.n_shards > 1 && !agree(earlier, record, "events")
            ? ", over another list of events, which only a job that is not "
              "split into shards can resume"
            : NULL;
    json_object_put(earlier);
    return found;
}

/* A sink that sums over events has to see them all again. */
static bool can_skip_ahead(const sg_job_t *job)
{
    for (uint32_t i = 0; i < job->n_steps; i++) {
        if (step_kind(&job->steps[i]) == SG_KIND_SINK &&
            !is_concurrent(&job->steps[i])) {
            return false;
        }
    }
    return true;
}

static bool adopt_event(sg_job_t *job, sg_event_id_t id, const char *rest)
{
    output_t *output = job->output;
    const size_t n = output->n_adopted;
    if (!is_finished(job, rest)) {
        return true;
    }
    if ((n & (n - 1)) == 0) {
        adopted_t *more = realloc(output->adopted, (2 * n + 1) * sizeof *more);
        if (!more) {
            return false;
        }
        output->adopted = more;
    }
    output->adopted[n] = (adopted_t){id, sg_heap_print(&job->heap, "%s", rest)};
    output->n_adopted++;
    return true;
}

static int by_id(const void *a, const void *b)
{
    const sg_event_id_t *x = a, *y = b;
    return x->run != y->run ? (x->run > y->run) - (x->run < y->run)
                            : (x->event > y->event) - (x->event < y->event);
}

const char *record_adopted(const sg_job_t *job, sg_event_id_t id)
{
    const output_t *output = job->output;
    const adopted_t *found =
        output && output->n_adopted
            ? bsearch(&id, output->adopted, output->n_adopted, sizeof *found,
                      by_id)
            : NULL;
    return found ? found->line : NULL;
}

/* `log` is that of another shard, of this job or of another. */
static sg_status_t meet_other(sg_job_t *job, const char *log,
                              json_object *record, sg_error_t *error)
{
    output_t *output = job->output;
    const uint32_t flags = job->options.flags;
    uint64_t bytes = 0;
    char theirs[NAME_MAX + 8], aside[NAME_MAX + 8], ending[32];
    const char *shard = log + strlen("sagitta-log");
    const int length = (int)strcspn(shard, ".");
    (void)snprintf(theirs, sizeof theirs, "sagitta-run%.*s.json", length,
                   shard);
    (void)sprintf(ending, "-of-%u.txt", job->options.n_shards);
    const char *unlike = difference(job, theirs, record);
    if (strstr(log, ending)) {
        /* It may be just starting, or be about to overwrite its own share. */
        return flags & SG_OVERWRITE ||
                       faccessat(output->folder, theirs, F_OK, 0) != 0 ||
                       !unlike
                   ? SG_OK
                   : refuse(job, unlike, error);
    }
    if (flags & SG_RESUME && !unlike) {
        output->continuing = true;
        return can_skip_ahead(job)
                   ? read_log(job, log, adopt_event, &bytes, error)
                   : SG_OK;
    }
    if (!(flags & SG_OVERWRITE)) {
        return refuse(job, unlike, error);
    }
    SG_TRY(remove_run(job, log, error));
    (void)snprintf(aside, sizeof aside, ASIDE_FOLDER "%.*s", length, shard);
    output_remove_aside(output, aside);
    (void)unlinkat(output->folder, theirs, 0);
    (void)unlinkat(output->folder, log, 0);
    return SG_OK;
}

static sg_status_t meet_others(sg_job_t *job, json_object *record,
                               sg_error_t *error)
{
    output_t *output = job->output;
    DIR *listing = opendir(output->path);
    if (!listing) {
        return output_failed(output, "", error);
    }
    sg_status_t status = SG_OK;
    for (struct dirent *entry; status == SG_OK && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (strstr(name, "sagitta-log") == name && strstr(name, ".txt") &&
            strcmp(name, output->log_name) != 0) {
            status = meet_other(job, name, record, error);
        }
    }
    (void)closedir(listing);
    return status;
}

/* The log is kept up to the first event that is to be done again. */
static sg_status_t resume(sg_job_t *job, sg_error_t *error)
{
    output_t *output = job->output;
    SG_TRY(
        read_log(job, output->log_name, keep_event, &output->log_bytes, error));
    uint64_t further = output->log_bytes;
    return read_log(job, output->log_name, adopt_event, &further, error);
}

static sg_status_t take_over(sg_job_t *job, json_object *record,
                             sg_error_t *error)
{
    output_t *output = job->output;
    const uint32_t flags = job->options.flags;
    uint64_t removed = 0;
    const char *unlike = difference(job, output->record, record);
    output->continuing = output->resuming = flags & SG_RESUME && !unlike;
    SG_TRY(meet_others(job, record, error));
    if (output->resuming) {
        SG_TRY(
            read_log(job, output->log_name, remove_summary, &removed, error));
        SG_TRY(can_skip_ahead(job) ? resume(job, error) : SG_OK);
        SG_TRY(set_aside(output, error));
    } else if (flags & SG_OVERWRITE) {
        SG_TRY(remove_run(job, output->log_name, error));
    } else if (output_is_unused(output)) {
        (void)unlinkat(output->folder, output->record, 0);
    } else {
        return refuse(job, unlike, error);
    }
    if (output->n_adopted) {
        qsort(output->adopted, output->n_adopted, sizeof *output->adopted,
              by_id);
    }
    if (ftruncate(output->log, (off_t)output->log_bytes) != 0) {
        return output_failed(output, output->log_name, error);
    }
    const char *text = sg_json_show(record);
    SG_GOT(text);
    SG_PRINT(&job->heap, text, "%s\n", text);
    return output_place(output, output->record, text, strlen(text), error);
}

/* It holds nothing that differs between two runs with the same results. */
sg_status_t record_begin(sg_job_t *job, sg_error_t *error)
{
    json_object *record = json_object_new_object();
    sg_json_count(record, "format", 1);
    sg_json_text(record, "sagitta", SG_VERSION);
    sg_json_put(record, "workflow", report_workflow(job));
    sg_json_put(record, "steps", report_steps(job, false));
    sg_json_put(record, "checksums", fingerprint_files(job));
    sg_json_put(record, "events", fingerprint_events(job));
    const sg_status_t status = take_over(job, record, error);
    json_object_put(record);
    return status;
}
