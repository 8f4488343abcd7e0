#include "job/hand_over/log.h"

#include "base/crc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const book_names[][2] = {
    [BOOK_RECORD] = {"sagitta-run", ".json"},
    [BOOK_LOG] = {"sagitta-log", ".txt"},
    [BOOK_EARLIER] = {".sagitta-earlier", ".txt"},
    [BOOK_ASIDE] = {".sagitta-partial", ""},
    [BOOK_NEXT] = {".sagitta-next", ""},
    [BOOK_REPLACED] = {".sagitta-replaced", ".txt"}};

name_t shard_name(uint32_t shard, uint32_t n_shards)
{
    name_t name = {""};
    if (n_shards > 1) {
        (void)sprintf(name.text, "-%u-of-%u", shard, n_shards);
    }
    return name;
}

name_t book_name(book_t book, const char *shard)
{
    name_t name;
    (void)snprintf(name.text, sizeof name.text, "%s%.200s%s",
                   book_names[book][0], shard, book_names[book][1]);
    return name;
}

sg_status_t folder_failed(folder_t folder, const char *name, sg_error_t *error)
{
    return SG_FAIL(error, SG_ERROR_IO, "cannot write %s/%s: %s", folder.path,
                   name, strerror(errno));
}

sg_status_t folder_shards(folder_t folder, sg_buffer_t *shards,
                          sg_error_t *error)
{
    DIR *const listing = opendir(folder.path);
    if (!listing) {
        return folder_failed(folder, "", error);
    }
    sg_status_t status = SG_OK;
    for (const struct dirent *entry;
         status == SG_OK && (entry = readdir(listing));) {
        name_t shard = {""};
        (void)sscanf(entry->d_name, "sagitta-log%200[-0-9of]", shard.text);
        if (strcmp(entry->d_name, book_name(BOOK_LOG, shard.text).text) == 0) {
            status = sg_buffer_add(shards, &shard, sizeof shard, error);
        }
    }
    (void)closedir(listing);
    return status;
}

bool folder_has(folder_t folder, const char *name)
{
    struct stat about;
    return fstatat(folder.fd, name, &about, AT_SYMLINK_NOFOLLOW) == 0;
}

void folder_remove(int parent, const char *name)
{
    const int folder =
        openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = folder < 0 ? NULL : fdopendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        if (unlinkat(folder, entry->d_name, 0) != 0 &&
            strstr(entry->d_name, book_names[BOOK_ASIDE][0])) {
            folder_remove(folder, entry->d_name);
        }
    }
    if (listing) {
        (void)closedir(listing);
    } else if (folder >= 0) {
        (void)close(folder);
    }
    (void)unlinkat(parent, name, AT_REMOVEDIR);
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

bool file_sum(int folder, const char *name, uint32_t *sum)
{
    struct stat about;
    if (fstatat(folder, name, &about, 0) != 0 || !S_ISREG(about.st_mode)) {
        return false;
    }
    const int file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    char chunk[1 << 16];
    ssize_t got;
    while ((got = read(file, chunk, sizeof chunk)) > 0) {
        *sum = sg_crc(*sum, chunk, (size_t)got);
    }
    (void)close(file);
    return got == 0;
}

uint32_t name_sum(const char *name)
{
    return sg_crc(0, name, strlen(name));
}

/* False for a skipped event, and for what a crash has left of a line. */
static bool parse_line(const char *text, logged_t *line)
{
    char *end;
    line->is_summary = strstr(text, "summary\t") == text;
    line->files = strchr(text, '\t');
    if (line->is_summary) {
        return true;
    }
    line->id.run = strtoull(text, &end, 10);
    line->id.event = strtoull(end, &end, 10);
    const char *const sums = end;
    line->input = (uint32_t)strtoul(sums, &end, 16);
    if (*sums != '\t' || end != sums + 9) {
        return false;
    }
    line->has_output = *end == ':';
    line->output = line->has_output ? (uint32_t)strtoul(end + 1, &end, 16) : 0;
    line->files = end;
    return true;
}

static sg_status_t add_line(sg_heap_t *heap, const char *text,
                            sg_buffer_t *lines, sg_error_t *error)
{
    logged_t line = {.order = SG_BUFFER_COUNT(*lines, logged_t)};
    if (!parse_line(text, &line) || strchr(line.files, '/')) {
        return SG_OK;
    }
    SG_PRINT(heap, line.files, "%s", line.files);
    return sg_buffer_add(lines, &line, sizeof line, error);
}

sg_status_t log_read(sg_heap_t *heap, folder_t folder, const char *name,
                     sg_buffer_t *lines, sg_error_t *error)
{
    char path[2 * PATH_MAX], *text = NULL;
    size_t room = 0;
    (void)snprintf(path, sizeof path, "%s/%s", folder.path, name);
    FILE *file = fopen(path, "re");
    if (!file) {
        return errno == ENOENT ? SG_OK : folder_failed(folder, name, error);
    }
    sg_status_t status = SG_OK;
    for (ssize_t length;
         status == SG_OK && (length = getline(&text, &room, file)) > 0;) {
        if (text[length - 1] == '\n' && strlen(text) == (size_t)length) {
            text[length - 1] = '\0';
            status = add_line(heap, text, lines, error);
        }
    }
    if (status == SG_OK && !feof(file)) {
        status = folder_failed(folder, name, error);
    }
    free(text);
    (void)fclose(file);
    return status;
}

sg_status_t log_read_shard(sg_heap_t *heap, folder_t folder, const char *shard,
                           sg_buffer_t *lines, sg_error_t *error)
{
    SG_TRY(log_read(heap, folder, book_name(BOOK_EARLIER, shard).text, lines,
                    error));
    return log_read(heap, folder, book_name(BOOK_LOG, shard).text, lines,
                    error);
}

bool log_next_file(const char **files, name_t *name)
{
    if (**files != '\t') {
        return false;
    }
    const int length = (int)strcspn(++*files, "\t");
    (void)snprintf(name->text, sizeof name->text, "%.*s", length, *files);
    *files += length;
    return true;
}

sg_status_t log_copy(folder_t folder, const char *from, const char *to,
                     sg_error_t *error)
{
    struct stat about;
    if (fstatat(folder.fd, from, &about, 0) != 0 || about.st_size == 0) {
        return SG_OK;
    }
    const int in = openat(folder.fd, from, O_RDONLY | O_CLOEXEC);
    const int out =
        openat(folder.fd, to, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    /* A line that an earlier copy left cut off then names no file. */
    bool good = in >= 0 && out >= 0 && write_all(out, "/\n", 2);
    char chunk[1 << 14];
    for (ssize_t got; good && (got = read(in, chunk, sizeof chunk)) != 0;) {
        good = got > 0 && write_all(out, chunk, (uint64_t)got);
    }
    good = good && (fsync(out) == 0 || errno == EINVAL);
    const sg_status_t status = good ? SG_OK : folder_failed(folder, to, error);
    if (in >= 0) {
        (void)close(in);
    }
    if (out >= 0) {
        (void)close(out);
    }
    return status;
}

static int by_id(const void *left, const void *right)
{
    const logged_t *a = left, *b = right;
    const sg_event_id_t x = a->id, y = b->id;
    return a->is_summary != b->is_summary ? a->is_summary - b->is_summary
           : x.run != y.run               ? SG_ORDER(x.run, y.run)
                                          : SG_ORDER(x.event, y.event);
}

static int by_id_and_order(const void *left, const void *right)
{
    const logged_t *a = left, *b = right;
    const int order = by_id(a, b);
    return order ? order : SG_ORDER(a->order, b->order);
}

void log_sort(sg_buffer_t *lines)
{
    if (lines->bytes) {
        qsort(lines->data, SG_BUFFER_COUNT(*lines, logged_t), sizeof(logged_t),
              by_id_and_order);
    }
}

logged_t *log_find(const sg_buffer_t *lines, sg_event_id_t id)
{
    const logged_t key = {.id = id};
    logged_t *const all = SG_BUFFER_ITEMS(*lines, logged_t);
    const size_t count = SG_BUFFER_COUNT(*lines, logged_t);
    logged_t *found =
        count ? bsearch(&key, all, count, sizeof key, by_id) : NULL;
    while (found && found + 1 < all + count && by_id(found + 1, &key) == 0) {
        found++;
    }
    return found;
}
