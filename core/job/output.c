#include "job/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static _Thread_local event_t *attached;

event_t *output_attach(event_t *event)
{
    event_t *const before = attached;
    attached = event;
    return before;
}

sg_status_t output_failed(const output_t *output, const char *name,
                          sg_error_t *error)
{
    return SG_FAIL(error, SG_ERROR_IO, "cannot write %s/%s: %s", output->path,
                   name, strerror(errno));
}

bool write_all(int file, const char *data, uint64_t bytes)
{
    while (bytes) {
        const ssize_t written = write(file, data, bytes);
        if (written < 0 && errno != EINTR) {
            return false;
        }
        data += written > 0 ? written : 0;
        bytes -= written > 0 ? (uint64_t)written : 0;
    }
    return true;
}

static const char *aside(const output_t *output, const char *name,
                         char path[PATH_MAX])
{
    (void)snprintf(path, PATH_MAX, "%s/%s", output->aside, name);
    return path;
}

static sg_status_t write_aside(const output_t *output, const char *name,
                               const void *data, uint64_t bytes,
                               sg_error_t *error)
{
    char path[PATH_MAX];
    const int file = openat(output->folder, aside(output, name, path),
                            O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) {
        return errno == EEXIST ? SG_FAIL(error, SG_ERROR_WORKFLOW,
                                         "%s is written twice", name)
                               : output_failed(output, name, error);
    }
    const bool written = write_all(file, data, bytes);
    if (close(file) != 0 || !written) {
        (void)output_failed(output, name, error);
        (void)unlinkat(output->folder, path, 0);
        return SG_ERROR_IO;
    }
    return SG_OK;
}

/* Whether the file holds nothing but `data`, or a start of it. */
static bool is_start_of(int folder, const char *name, const char *data,
                        uint64_t bytes)
{
    const int file = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    char chunk[1 << 14];
    ssize_t got;
    while ((got = read(file, chunk, sizeof chunk)) > 0 &&
           (uint64_t)got <= bytes && memcmp(chunk, data, (size_t)got) == 0) {
        data += got;
        bytes -= (uint64_t)got;
    }
    (void)close(file);
    return got == 0;
}

/* What an earlier attempt at the same job wrote is written again to the byte.
 */
static sg_status_t check_vacant(const sg_job_t *job, const char *name,
                                const void *data, uint64_t bytes,
                                sg_error_t *error)
{
    const output_t *output = job->output;
    if (job->options.flags & SG_OVERWRITE ||
        faccessat(output->folder, name, F_OK, 0) != 0 ||
        (output->continuing &&
         is_start_of(output->folder, name, data, bytes))) {
        return SG_OK;
    }
    return SG_FAIL(error, SG_ERROR_IO,
                   "%s/%s exists; use another folder, or --overwrite",
                   output->path, name);
}

static sg_status_t move_in(const output_t *output, const char *name,
                           sg_error_t *error)
{
    char path[PATH_MAX];
    return renameat(output->folder, aside(output, name, path), output->folder,
                    name) == 0
               ? SG_OK
               : output_failed(output, name, error);
}

sg_status_t output_place(const output_t *output, const char *name,
                         const void *data, uint64_t bytes, sg_error_t *error)
{
    SG_TRY(write_aside(output, name, data, bytes, error));
    return move_in(output, name, error);
}

/* Under the job's lock. */
static sg_status_t log_line(output_t *output, const char *line,
                            sg_error_t *error)
{
    if (!write_all(output->log, line, strlen(line))) {
        (void)output_failed(output, output->log_name, error);
        return ftruncate(output->log, (off_t)output->log_bytes) == 0
                   ? SG_ERROR_IO
                   : output_failed(output, output->log_name, error);
    }
    output->log_bytes += strlen(line);
    return SG_OK;
}

static sg_status_t log_summary(output_t *output, const char *name,
                               sg_error_t *error)
{
    char line[PATH_MAX];
    (void)snprintf(line, sizeof line, SUMMARY_LINE "%s\n", name);
    return log_line(output, line, error);
}

/* In the order of their names, whichever thread wrote first. */
static sg_status_t stage(event_t *event, const char *name, sg_error_t *error)
{
    staged_file_t *file, **at = &event->files;
    SG_NEW(&event->heap, file, 1);
    SG_PRINT(&event->heap, file->name, "%s", name);
    while (*at && strcmp((*at)->name, name) < 0) {
        at = &(*at)->next;
    }
    file->next = *at;
    *at = file;
    return SG_OK;
}

/* Keeps apart the files of different shards, and of different runs' events. */
static const char *own_name(const output_t *output, const char *name,
                            char own[2 * NAME_MAX])
{
    char run[32] = "";
    int stem = (int)strcspn(name, ".");
    if (attached && attached->id.run && strstr(name, "event") == name) {
        stem = 5 + (int)strspn(name + 5, "0123456789");
        (void)sprintf(run, "-run%" PRIu64, attached->id.run);
    }
    const bool has_run = strncmp(name + stem, run, strlen(run)) == 0;
    (void)snprintf(own, 2 * (size_t)NAME_MAX, "%.*s%s%s", stem, name,
                   !attached ? output->shard
                   : has_run ? ""
                             : run,
                   name + stem);
    return own;
}

sg_status_t output_write(sg_job_t *job, const char *name, const void *data,
                         uint64_t bytes, sg_error_t *error)
{
    if (!job->output) {
        return SG_FAIL(error, SG_ERROR_USAGE,
                       "there is no folder to write to; give --output DIR");
    }
    if (!*name || *name == '.' || strpbrk(name, "/\t\n")) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "found '%s', expected a file's name with no folder, tab "
                       "or leading dot",
                       name);
    }
    char own[2 * NAME_MAX];
    name = own_name(job->output, name, own);
    SG_TRY(check_vacant(job, name, data, bytes, error));
    SG_TRY(write_aside(job->output, name, data, bytes, error));
    pthread_mutex_lock(&job->lock);
    const sg_status_t status = attached ? stage(attached, name, error)
                                        : log_summary(job->output, name, error);
    pthread_mutex_unlock(&job->lock);
    return status != SG_OK || attached ? status
                                       : move_in(job->output, name, error);
}

void output_discard(sg_job_t *job, event_t *event)
{
    char path[PATH_MAX];
    for (const staged_file_t *file = event->files; file; file = file->next) {
        (void)unlinkat(job->output->folder,
                       aside(job->output, file->name, path), 0);
    }
    event->files = NULL;
    sg_heap_free(&event->heap);
}

/* Run, event, and then the input's checksum and the files, or why there are
 * none; separated by tabs. */
static sg_status_t log_event(output_t *output, event_t *event,
                             sg_error_t *error)
{
    sg_heap_t *heap = &event->heap;
    char *line;
    SG_PRINT(heap, line, "%" PRIu64 "\t%" PRIu64, event->id.run,
             event->id.event);
    if (event->adopted) {
        SG_PRINT(heap, line, "%s\t%s", line, event->adopted);
    } else if (event->status != SG_OK) {
        SG_PRINT(heap, line, "%s\tskipped\t%.*s", line,
                 (int)strcspn(event->error.text, "\t\n"), event->error.text);
    } else {
        SG_PRINT(heap, line, "%s\t%08x", line, event->checksum);
    }
    for (const staged_file_t *file = event->files; file; file = file->next) {
        SG_PRINT(heap, line, "%s\t%s", line, file->name);
    }
    SG_PRINT(heap, line, "%s\n", line);
    return log_line(output, line, error);
}

/* The log comes first, so that it names every file in the folder. */
sg_status_t output_commit(sg_job_t *job, event_t *event, sg_error_t *error)
{
    if (!job->output) {
        return SG_OK;
    }
    pthread_mutex_lock(&job->lock);
    const sg_status_t status = log_event(job->output, event, error);
    pthread_mutex_unlock(&job->lock);
    SG_TRY(status);
    for (const staged_file_t *file = event->files; file; file = file->next) {
        if (move_in(job->output, file->name, error) != SG_OK) {
            for (const staged_file_t *in = event->files; in != file;
                 in = in->next) {
                (void)unlinkat(job->output->folder, in->name, 0);
            }
            return SG_ERROR_IO;
        }
    }
    event->files = NULL;
    sg_heap_free(&event->heap);
    return SG_OK;
}

void output_remove_aside(const output_t *output, const char *name)
{
    const int folder = openat(output->folder, name,
                              O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = folder < 0 ? NULL : fdopendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        (void)unlinkat(folder, entry->d_name, 0);
    }
    if (listing) {
        (void)closedir(listing);
    } else if (folder >= 0) {
        (void)close(folder);
    }
    (void)unlinkat(output->folder, name, AT_REMOVEDIR);
}

static sg_status_t make_folder(sg_heap_t *heap, output_t *output,
                               sg_error_t *error)
{
    for (const char *end = output->path; *end;) {
        const char *parent;
        end += 1 + strcspn(end + 1, "/");
        SG_PRINT(heap, parent, "%.*s", (int)(end - output->path), output->path);
        output->made_folder = mkdir(parent, 0777) == 0;
        if (!output->made_folder && errno != EEXIST) {
            return output_failed(output, "", error);
        }
    }
    output->folder = open(output->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return output->folder < 0 ? output_failed(output, "", error) : SG_OK;
}

sg_status_t output_open(sg_job_t *job, sg_error_t *error)
{
    if (!job->options.output) {
        return SG_OK;
    }
    output_t *output;
    SG_NEW(&job->heap, output, 1);
    *output = (output_t){.path = job->options.output, .folder = -1, .log = -1};
    job->output = output;
    char *shard = output->shard;
    if (job->options.n_shards > 1) {
        (void)sprintf(shard, "-%u-of-%u", job->options.shard,
                      job->options.n_shards);
    }
    SG_PRINT(&job->heap, output->record, "sagitta-run%s.json", shard);
    SG_PRINT(&job->heap, output->log_name, "sagitta-log%s.txt", shard);
    SG_PRINT(&job->heap, output->aside, ASIDE_FOLDER "%s", shard);
    SG_PRINT(&job->heap, output->earlier, EARLIER_LOG "%s.txt", shard);
    SG_TRY(make_folder(&job->heap, output, error));
    output->log = openat(output->folder, output->log_name,
                         O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (output->log < 0) {
        return output_failed(output, output->log_name, error);
    }
    if (flock(output->log, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        return SG_FAIL(error, SG_ERROR_IO, "another run is writing to %s",
                       output->path);
    }
    output->locked = true;
    output_remove_aside(output, output->aside);
    if (mkdirat(output->folder, output->aside, 0777) != 0) {
        return output_failed(output, output->aside, error);
    }
    /* Shards take turns, as one may clear away an earlier run for them all. */
    (void)flock(output->folder, LOCK_EX);
    const sg_status_t status = record_begin(job, error);
    (void)flock(output->folder, LOCK_UN);
    return status;
}

bool output_is_unused(const output_t *output)
{
    return lseek(output->log, 0, SEEK_END) == 0 &&
           faccessat(output->folder, output->earlier, F_OK, 0) != 0;
}

/* A run that failed before its first event leaves nothing behind. */
void output_close(sg_job_t *job, bool succeeded)
{
    const output_t *output = job->output;
    if (!output) {
        return;
    }
    if (output->locked) {
        output_remove_aside(output, output->aside);
    }
    if (output->locked && succeeded) {
        (void)unlinkat(output->folder, output->earlier, 0);
    }
    if (output->locked && !succeeded && !output->resuming &&
        output_is_unused(output)) {
        (void)unlinkat(output->folder, output->log_name, 0);
        (void)unlinkat(output->folder, output->record, 0);
        if (output->made_folder && job->options.n_shards == 1) {
            (void)rmdir(output->path);
        }
    }
    free(output->adopted);
    if (output->log >= 0) {
        (void)close(output->log);
    }
    if (output->folder >= 0) {
        (void)close(output->folder);
    }
    job->output = NULL;
}
