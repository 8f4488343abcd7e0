/* A sink's files, on their way into the output folder and its log. */
#include "job/hand_over/output.h"

#include "base/crc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sagitta/text/format.h>
#include <unistd.h>

static _Thread_local event_t *attached;

event_t *output_attach(event_t *event)
{
    event_t *const before = attached;
    attached = event;
    return before;
}

static const char *aside(const output_t *output, const char *name,
                         char path[PATH_MAX])
{
    (void)snprintf(path, PATH_MAX, "%s/%s",
                   book_name(BOOK_ASIDE, output->shard.text).text, name);
    return path;
}

static sg_status_t write_aside(const output_t *output, const char *name,
                               content_t content, uint32_t part, bool flush,
                               sg_error_t *error)
{
    char path[PATH_MAX];
    const int file =
        openat(output->folder.fd, aside(output, name, path),
               O_WRONLY | O_CLOEXEC |
                   (part & SG_FIRST_PART ? O_CREAT | O_EXCL : O_APPEND),
               0666);
    if (file < 0) {
        return errno == EEXIST ? SG_FAIL(error, SG_ERROR_WORKFLOW,
                                         "%s is written twice", name)
                               : folder_failed(output->home, name, error);
    }
    bool written = true;
    for (uint32_t i = 0; written && i < content.count; i++) {
        written =
            write_all(file, content.pieces[i].data, content.pieces[i].bytes);
    }
    written = written && (!flush || fsync(file) == 0 || errno == EINVAL);
    if (close(file) != 0 || !written) {
        (void)folder_failed(output->home, name, error);
        (void)unlinkat(output->folder.fd, path, 0);
        return SG_ERROR_IO;
    }
    return SG_OK;
}

/* Whether the file is what a crash may leave of `content`: a start of it, in
 * which blocks that never reached the disk read as zeros. */
static bool is_remnant(int folder, const char *name, content_t content)
{
    const int file = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    char chunk[1 << 14];
    bool fits = true;
    sg_piece_t left = {0};
    for (ssize_t got; fits && (got = read(file, chunk, sizeof chunk)) != 0;) {
        fits = got > 0;
        for (ssize_t i = 0; fits && i < got; i++) {
            for (; !left.bytes && content.count; content.count--) {
                left = *content.pieces++;
            }
            const char *const next = left.data;
            fits = !chunk[i] || (left.bytes && chunk[i] == *next);
            left = left.bytes ? (sg_piece_t){next + 1, left.bytes - 1} : left;
        }
    }
    (void)close(file);
    return fits;
}

static bool names_file(const logged_t *line, const char *wanted)
{
    name_t name;
    for (const char *at = line ? line->files : ""; log_next_file(&at, &name);) {
        if (strcmp(name.text, wanted) == 0) {
            return true;
        }
    }
    return false;
}

/* What an earlier attempt wrote of the same input is written again to the byte.
 */
static sg_status_t check_vacant(const sg_job_t *job, const char *name,
                                content_t content, sg_error_t *error)
{
    const output_t *output = job->output;
    const folder_t home = output->home;
    if (!folder_has(home, name)) {
        return SG_OK;
    }
    SG_TRY_AT(inputs_spare(job, home.fd, name, error),
              "use another folder than %s for the output: there, ", home.path);
    const logged_t *earlier = attached ? attached->earlier : NULL;
    if (job->options.flags & SG_OVERWRITE ||
        (names_file(earlier, name) && attached->is_outdated) ||
        (output->continuing && is_remnant(home.fd, name, content))) {
        return SG_OK;
    }
    return SG_FAIL(error, SG_ERROR_IO,
                   names_file(earlier, name)
                       ? "%s/%s exists, and was changed after it was written; "
                         "remove it to have it made anew"
                       : "%s/%s exists; use another folder, or --overwrite",
                   home.path, name);
}

static sg_status_t move_in(const output_t *output, const char *name,
                           sg_error_t *error)
{
    char path[PATH_MAX];
    const int folder = output->folder.fd;
    return renameat(folder, aside(output, name, path), folder, name) == 0
               ? SG_OK
               : folder_failed(output->folder, name, error);
}

sg_status_t output_place(const output_t *output, const char *name,
                         const char *text, sg_error_t *error)
{
    const sg_piece_t whole = {text, strlen(text)};
    SG_TRY(write_aside(output, name, (content_t){&whole, 1}, SG_FIRST_PART,
                       true, error));
    SG_TRY(move_in(output, name, error));
    (void)fsync(output->folder.fd);
    return SG_OK;
}

static sg_status_t log_line(sg_job_t *job, const char *line, size_t bytes,
                            sg_error_t *error)
{
    output_t *output = job->output;
    sg_status_t status = SG_OK;
    pthread_mutex_lock(&job->lock);
    if (write_all(output->log, line, bytes)) {
        output->log_bytes += bytes;
    } else {
        status =
            folder_failed(output->folder,
                          book_name(BOOK_LOG, output->shard.text).text, error);
        (void)!ftruncate(output->log, (off_t)output->log_bytes);
    }
    pthread_mutex_unlock(&job->lock);
    return status;
}

/* Such a file may differ from run to run, so only its line shows it as ours. */
static sg_status_t commit_summary(sg_job_t *job, const char *name,
                                  sg_error_t *error)
{
    char line[PATH_MAX];
    (void)snprintf(line, sizeof line, "summary\t%s\n", name);
    SG_TRY(log_line(job, line, strlen(line), error));
    (void)fdatasync(job->output->log);
    return move_in(job->output, name, error);
}

/* In the order of their names, whichever thread wrote first. */
static sg_status_t stage(event_t *event, const char *name, uint32_t sum,
                         sg_error_t *error)
{
    staged_file_t *file, **at = &event->files;
    SG_NEW(&event->heap, file, 1);
    SG_PRINT(&event->heap, file->name, "%s", name);
    while (*at && strcmp((*at)->name, name) < 0) {
        at = &(*at)->next;
    }
    file->sum = sum;
    file->next = *at;
    *at = file;
    return SG_OK;
}

/* Keeps apart the files of different shards, and of different runs' events. */
static const char *own_name(const output_t *output, const char *name,
                            char own[3 * NAME_MAX])
{
    char run[32] = "";
    int stem = (int)strcspn(name, ".");
    if (attached && attached->id.run && strstr(name, "event") == name) {
        stem = 5 + (int)strspn(name + 5, "0123456789");
        (void)sprintf(run, "-run%" PRIu64, attached->id.run);
    }
    const bool has_run = strncmp(name + stem, run, strlen(run)) == 0;
    (void)snprintf(own, 3 * (size_t)NAME_MAX, "%.*s%s%s", stem, name,
                   !attached ? output->label.text
                   : has_run ? ""
                             : run,
                   name + stem);
    return own;
}

sg_status_t output_write(sg_job_t *job, const char *name, content_t content,
                         uint32_t part, sg_error_t *error)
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
    char own[3 * NAME_MAX];
    name = own_name(job->output, name, own);
    const bool is_last = part & SG_LAST_PART;
    SG_TRY(check_vacant(job, name, content, error));
    SG_TRY(write_aside(job->output, name, content, part, is_last && !attached,
                       error));
    if (!attached) {
        return is_last ? commit_summary(job, name, error) : SG_OK;
    }
    uint32_t sum = name_sum(name);
    for (uint32_t i = 0; i < content.count; i++) {
        sum = sg_crc(sum, content.pieces[i].data, content.pieces[i].bytes);
    }
    pthread_mutex_lock(&job->lock);
    const sg_status_t status = stage(attached, name, sum, error);
    pthread_mutex_unlock(&job->lock);
    return status;
}

void output_remove(const sg_job_t *job, folder_t folder, const char *name)
{
    sg_error_t spared;
    if (inputs_spare(job, folder.fd, name, &spared) == SG_OK) {
        (void)unlinkat(folder.fd, name, 0);
    }
}

bool is_whole(folder_t folder, const logged_t *line)
{
    uint32_t total = 0;
    name_t name;
    for (const char *at = line->files; log_next_file(&at, &name);) {
        uint32_t sum = name_sum(name.text);
        if (!file_sum(folder.fd, name.text, &sum)) {
            return false;
        }
        total += sum;
    }
    return total == line->output;
}

bool has_summing_sink(const sg_job_t *job)
{
    for (uint32_t i = 0; i < job->n_steps; i++) {
        const step_t *step = &job->steps[i];
        if (step_kind(step) == SG_KIND_SINK && !is_concurrent(step) &&
            (!step->grouping || step->module.vtable.finish)) {
            return true;
        }
    }
    return false;
}

void output_expect(const sg_job_t *job, event_t *event)
{
    const logged_t *line = event->earlier =
        job->output ? log_find(&job->output->earlier, event->id) : NULL;
    event->is_outdated = line && job->group > 1 && !line->is_kept;
    if (line && line->is_kept) {
        event->status = KEPT;
        event->checksum = line->input;
    }
}

void output_recall(const sg_job_t *job, event_t *event)
{
    const logged_t *line = event->earlier;
    if (!line || job->group > 1) {
        return;
    }
    event->is_outdated =
        event->status == SG_OK
            ? !line->has_output || line->input != event->checksum
            : event->status == SG_ERROR_INPUT;
    if (event->status == SG_OK && !event->is_outdated &&
        !has_summing_sink(job) && is_whole(job->output->folder, line)) {
        event->status = KEPT;
    }
}

void output_discard(sg_job_t *job, event_t *event)
{
    char path[PATH_MAX];
    for (const staged_file_t *file = event->files; file; file = file->next) {
        (void)unlinkat(job->output->folder.fd,
                       aside(job->output, file->name, path), 0);
    }
    event->files = NULL;
    sg_heap_free(&event->heap);
}

/* For a line of each of millions of events, printf is too slow. */
static char *put_checksum(char *to, uint32_t sum)
{
    for (int shift = 28; shift >= 0; shift -= 4) {
        *to++ = "0123456789abcdef"[sum >> shift & 15];
    }
    return to;
}

/* Run, event, and then the checksums of input and output and the files, or why
 * there are none; separated by tabs. */
static sg_status_t log_event(sg_job_t *job, event_t *event, sg_error_t *error)
{
    sg_heap_t *heap = &event->heap;
    sg_buffer_t *lines = &job->output->lines;
    const bool is_kept = event->status == KEPT;
    const char *rest = is_kept ? event->earlier->files : "";
    uint32_t sum = is_kept ? event->earlier->output : 0;
    for (const staged_file_t *file = event->files; file; file = file->next) {
        SG_PRINT(heap, rest, "%s\t%s", rest, file->name);
        sum += file->sum;
    }
    const bool is_done = event->status == SG_OK || is_kept;
    if (!is_done) {
        SG_PRINT(heap, rest, "skipped\t%.*s",
                 (int)strcspn(event->error.text, "\t\n"), event->error.text);
    }
    SG_TRY(sg_buffer_reserve(lines, 3 * (size_t)SG_NUMBER_BYTES + strlen(rest),
                             error));
    char *to = sg_format_u64(lines->data + lines->bytes, event->id.run);
    *to++ = '\t';
    to = sg_format_u64(to, event->id.event);
    *to++ = '\t';
    if (is_done) {
        to = put_checksum(to, event->checksum);
        *to++ = ':';
        to = put_checksum(to, sum);
    }
    to = stpcpy(to, rest);
    *to++ = '\n';
    lines->bytes = (size_t)(to - lines->data);
    return SG_OK;
}

sg_status_t output_flush(sg_job_t *job, sg_error_t *error)
{
    const size_t bytes = job->output ? job->output->lines.bytes : 0;
    if (!bytes) {
        return SG_OK;
    }
    job->output->lines.bytes = 0;
    return log_line(job, job->output->lines.data, bytes, error);
}

/* The log comes first, so that it names every file in the folder. */
sg_status_t output_commit(sg_job_t *job, event_t *event, sg_error_t *error)
{
    const output_t *output = job->output;
    if (!output) {
        return SG_OK;
    }
    name_t name;
    for (const char *at = event->is_outdated ? event->earlier->files : "";
         log_next_file(&at, &name);) {
        output_remove(job, output->folder, name.text);
    }
    SG_TRY(log_event(job, event, error));
    SG_TRY(event->files ? output_flush(job, error) : SG_OK);
    for (const staged_file_t *file = event->files; file; file = file->next) {
        if (move_in(output, file->name, error) != SG_OK) {
            for (const staged_file_t *in = event->files; in != file;
                 in = in->next) {
                (void)unlinkat(output->folder.fd, in->name, 0);
            }
            return SG_ERROR_IO;
        }
    }
    event->files = NULL;
    sg_heap_free(&event->heap);
    return SG_OK;
}
