/* The record and the log in an output folder: telling whose output is there,
 * replacing it, and picking an interrupted run up. */
#include "job/output.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* `rest` follows the id. Returns false to stop at this line. */
typedef bool line_fn(sg_job_t *job, sg_event_id_t id, const char *rest);

/* Gives the bytes of the whole lines that were accepted. */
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
    *bytes = 0;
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
        there = there && faccessat(job->output->folder, name, F_OK, 0) == 0;
    }
    return there;
}

static bool remove_event(sg_job_t *job, sg_event_id_t id, const char *rest)
{
    (void)id;
    (void)visit_files(job, is_skip(rest) ? "" : rest, true);
    return true;
}

/* Accepts the job's next event, if all its files are there. */
static bool keep_event(sg_job_t *job, sg_event_id_t id, const char *rest)
{
    sg_event_id_t next;
    sg_error_t ignored;
    if (job->next_event >= job->n_events ||
        events_identify(job, job->next_event, &next, &ignored) != SG_OK ||
        memcmp(&id, &next, sizeof id) != 0 ||
        (is_skip(rest) ? !job->skips_bad_events
                       : !visit_files(job, rest, false))) {
        return false;
    }
    if (is_skip(rest)) {
        note_skipped(job, id, rest + strlen("skipped\t"));
    }
    job->next_event += job->options.n_shards;
    job->n_resumed++;
    return true;
}

/* Whether a file is the log of a run that is no shard of this job. */
static bool is_foreign_log(const sg_job_t *job, const char *name)
{
    char ending[32];
    (void)sprintf(ending, "-of-%u.txt", job->options.n_shards);
    return strstr(name, "sagitta-log") == name && strstr(name, ".txt") &&
           !strstr(name, ending) && strcmp(name, job->output->log_name) != 0;
}

static sg_status_t refuse(const sg_job_t *job, sg_error_t *error)
{
    return SG_FAIL(error, SG_ERROR_IO,
                   "%s holds the output of another run; use another folder, "
                   "--overwrite to replace it, or --resume with the same "
                   "workflow to finish it",
                   job->output->path);
}

static bool is_same_job(const sg_job_t *job, const char *name,
                        json_object *record)
{
    char path[2 * PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", job->output->path, name);
    json_object *earlier = json_object_from_file(path);
    const char *was = sg_json_show(json_object_object_get(earlier, "workflow"));
    const char *is = sg_json_show(json_object_object_get(record, "workflow"));
    const bool same = was && is && strcmp(was, is) == 0;
    json_object_put(earlier);
    return same;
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
    if (is_skip(rest) || !visit_files(job, rest, false)) {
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

static sg_status_t meet_foreign_run(sg_job_t *job, const char *log,
                                    json_object *record, sg_error_t *error)
{
    uint64_t bytes;
    char theirs[NAME_MAX + 8];
    const char *shard = log + strlen("sagitta-log");
    (void)snprintf(theirs, sizeof theirs, "sagitta-run%.*s.json",
                   (int)strcspn(shard, "."), shard);
    if (job->options.flags & SG_RESUME && is_same_job(job, theirs, record)) {
        return can_skip_ahead(job)
                   ? read_log(job, log, adopt_event, &bytes, error)
                   : SG_OK;
    }
    if (!(job->options.flags & SG_OVERWRITE)) {
        return refuse(job, error);
    }
    SG_TRY(read_log(job, log, remove_event, &bytes, error));
    (void)unlinkat(job->output->folder, theirs, 0);
    (void)unlinkat(job->output->folder, log, 0);
    return SG_OK;
}

static sg_status_t meet_foreign_runs(sg_job_t *job, json_object *record,
                                     sg_error_t *error)
{
    output_t *output = job->output;
    DIR *listing = opendir(output->path);
    if (!listing) {
        return output_failed(output, "", error);
    }
    sg_status_t status = SG_OK;
    for (struct dirent *entry; status == SG_OK && (entry = readdir(listing));) {
        if (is_foreign_log(job, entry->d_name)) {
            status = meet_foreign_run(job, entry->d_name, record, error);
        }
    }
    (void)closedir(listing);
    if (output->n_adopted) {
        qsort(output->adopted, output->n_adopted, sizeof *output->adopted,
              by_id);
    }
    return status;
}

static sg_status_t take_over(sg_job_t *job, json_object *record,
                             sg_error_t *error)
{
    output_t *output = job->output;
    const uint32_t flags = job->options.flags;
    uint64_t removed;
    SG_TRY(meet_foreign_runs(job, record, error));
    if (lseek(output->log, 0, SEEK_END) == 0) {
        (void)unlinkat(output->folder, output->record, 0);
    } else if (flags & SG_RESUME && is_same_job(job, output->record, record)) {
        if (can_skip_ahead(job)) {
            SG_TRY(read_log(job, output->log_name, keep_event,
                            &output->log_bytes, error));
        }
    } else if (flags & SG_OVERWRITE) {
        SG_TRY(read_log(job, output->log_name, remove_event, &removed, error));
    } else {
        return refuse(job, error);
    }
    if (ftruncate(output->log, (off_t)output->log_bytes) != 0) {
        return output_failed(output, output->log_name, error);
    }
    const char *text = sg_json_show(record);
    SG_GOT(text);
    SG_PRINT(&job->heap, text, "%s\n", text);
    return output_write(job, "sagitta-run.json", text, strlen(text), error);
}

/* It holds nothing that differs between two runs with the same results. */
sg_status_t record_begin(sg_job_t *job, sg_error_t *error)
{
    json_object *record = json_object_new_object();
    sg_json_count(record, "format", 1);
    sg_json_text(record, "sagitta", SG_VERSION);
    sg_json_put(record, "workflow", report_workflow(job));
    sg_json_put(record, "steps", report_steps(job, false));
    const sg_status_t status = take_over(job, record, error);
    json_object_put(record);
    return status;
}
