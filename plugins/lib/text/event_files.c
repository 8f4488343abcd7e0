#include <sagitta/text/event_files.h>

#include <sagitta/text/buffer.h>

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIGITS "0123456789"

static const char *base_name(const char *path)
{
    const char *const slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The SUFFIX of eventNNN-SUFFIX.csv[.gz] and its length, or NULL. */
static const char *suffix_of(const char *name, size_t *length)
{
    const size_t digits =
        strncmp(name, "event", 5) == 0 ? strspn(name + 5, DIGITS) : 0;
    if (!digits || name[5 + digits] != '-') {
        return NULL;
    }
    const char *const suffix = name + 6 + digits;
    size_t end = strlen(suffix);
    end -= end > 3 && strcasecmp(suffix + end - 3, ".gz") == 0 ? 3 : 0;
    if (end <= 4 || strncasecmp(suffix + end - 4, ".csv", 4) != 0) {
        return NULL;
    }
    *length = end - 4;
    return suffix;
}

/* The length of the "runR-" that may open a suffix. */
static size_t run_label(const char *suffix)
{
    const size_t digits =
        strncmp(suffix, "run", 3) == 0 ? strspn(suffix + 3, DIGITS) : 0;
    return digits && suffix[3 + digits] == '-' ? digits + 4 : 0;
}

/* Takes over `path`, which may be NULL for lack of memory. */
static sg_status_t add_file(sg_buffer_t *list, char *path, sg_error_t *error)
{
    if (!path || sg_buffer_add(list, &(sg_event_file_t){.path = path},
                               sizeof(sg_event_file_t), error) != SG_OK) {
        free(path);
        return SG_NO_MEMORY(error);
    }
    sg_event_file_t *const file = SG_BUFFER_ITEMS(*list, sg_event_file_t) +
                                  SG_BUFFER_COUNT(*list, sg_event_file_t) - 1;
    const char *const name = base_name(path), *word = strstr(name, "event");
    if (word && strspn(word + 5, DIGITS)) {
        errno = 0;
        file->event = strtoull(word + 5, NULL, 10);
        if (errno) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "%s: the event number does not fit 64 bits", path);
        }
    }
    size_t length = 0;
    const char *const suffix = suffix_of(name, &length);
    file->run =
        suffix && run_label(suffix) ? strtoull(suffix + 3, NULL, 10) : 0;
    file->suffix = suffix ? strndup(suffix, length) : NULL;
    return suffix && !file->suffix ? SG_NO_MEMORY(error) : SG_OK;
}

sg_status_t sg_visit_files(const char *path, sg_file_fn *visit, void *data,
                           sg_error_t *error)
{
    struct stat about;
    if (stat(path, &about) == 0 && !S_ISDIR(about.st_mode)) {
        return visit(data, path, NULL, error);
    }
    DIR *const folder = opendir(path);
    if (!folder) {
        return SG_FAIL(error, SG_ERROR_IO, "%s: cannot open: %s", path,
                       strerror(errno));
    }
    sg_status_t status = SG_OK;
    const struct dirent *entry;
    for (errno = 0; status == SG_OK && (entry = readdir(folder)); errno = 0) {
        char file[PATH_MAX + NAME_MAX + 2];
        (void)snprintf(file, sizeof file, "%s%s%s", path,
                       *base_name(path) ? "/" : "", entry->d_name);
        status = visit(data, file, entry->d_name, error);
    }
    if (errno) {
        status = SG_FAIL(error, SG_ERROR_IO, "%s: cannot list: %s", path,
                         strerror(errno));
    }
    (void)closedir(folder);
    return status;
}

typedef struct {
    const char *wanted;
    sg_buffer_t list;
} search_t;

static sg_status_t add_if_wanted(void *data, const char *path, const char *name,
                                 sg_error_t *error)
{
    search_t *const search = data;
    const char *const wanted = search->wanted;
    size_t length = 0;
    const char *const suffix = name ? suffix_of(name, &length) : NULL;
    const size_t label = suffix ? run_label(suffix) : 0;
    const bool fits =
        suffix &&
        (!wanted || (length - label == strlen(wanted) &&
                     memcmp(suffix + label, wanted, length - label) == 0));
    return fits || !name ? add_file(&search->list, strdup(path), error) : SG_OK;
}

static int by_event(const void *left, const void *right)
{
    const sg_event_file_t *a = left, *b = right;
    return a->event != b->event ? SG_ORDER(a->event, b->event)
                                : strcmp(a->suffix, b->suffix);
}

static int by_event_and_path(const void *left, const void *right)
{
    const sg_event_file_t *a = left, *b = right;
    const int order = by_event(a, b);
    return order ? order : strcmp(a->path, b->path);
}

sg_status_t sg_find_event_files(const char *path, const char *suffix,
                                sg_event_files_t *files, sg_error_t *error)
{
    search_t search = {.wanted = suffix};
    const sg_status_t status =
        sg_visit_files(path, add_if_wanted, &search, error);
    files->items = SG_BUFFER_ITEMS(search.list, sg_event_file_t);
    files->count = SG_BUFFER_COUNT(search.list, sg_event_file_t);
    SG_TRY(status);
    if (!files->count) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "%s: found no events, expected files named like "
                       "event000000001-%s.csv or .csv.gz",
                       path, suffix ? suffix : "NAME");
    }
    qsort(files->items, files->count, sizeof *files->items, by_event_and_path);
    for (size_t i = 1; i < files->count; i++) {
        const sg_event_file_t *a = &files->items[i - 1], *b = a + 1;
        if (by_event(a, b) == 0) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found event %" PRIu64 " twice, in %s and %s",
                           a->event, a->path, b->path);
        }
    }
    return SG_OK;
}

void sg_free_event_files(sg_event_files_t *files)
{
    for (size_t i = 0; i < files->count; i++) {
        free(files->items[i].path);
        free(files->items[i].suffix);
    }
    free(files->items);
    *files = (sg_event_files_t){0};
}

typedef struct {
    const char *wanted;
    const sg_event_files_t *files;
    size_t count;
    char first[NAME_MAX + 1];
} left_out_t;

static sg_status_t note_left_out(void *data, SG_UNUSED const char *path,
                                 const char *name, SG_UNUSED sg_error_t *error)
{
    left_out_t *const left = data;
    size_t length = 0;
    const char *const suffix = name ? suffix_of(name, &length) : NULL;
    if (!suffix) {
        return SG_OK;
    }
    char needed[2 * NAME_MAX];
    (void)snprintf(needed, sizeof needed, "%.*s%s", (int)run_label(suffix),
                   suffix, left->wanted);
    const sg_event_file_t key = {.event = strtoull(name + 5, NULL, 10),
                                 .suffix = needed};
    if (!bsearch(&key, left->files->items, left->files->count, sizeof key,
                 by_event) &&
        (!left->count++ || strcmp(name, left->first) < 0)) {
        (void)snprintf(left->first, sizeof left->first, "%s", name);
    }
    return SG_OK;
}

sg_status_t sg_report_left_out(const sg_host_t *host, const char *path,
                               const char *suffix,
                               const sg_event_files_t *files, sg_error_t *error)
{
    left_out_t left = {.wanted = suffix, .files = files};
    SG_TRY(sg_visit_files(path, note_left_out, &left, error));
    if (left.count) {
        char text[3 * NAME_MAX];
        (void)snprintf(text, sizeof text,
                       "%zu file%s whose event has no %s file, such as %s",
                       left.count, left.count == 1 ? "" : "s", suffix,
                       left.first);
        host->report_text(host, "left_out", text);
    }
    return SG_OK;
}

sg_status_t sg_find_sibling(const char *path, const char *suffix,
                            char **sibling, sg_error_t *error)
{
    const char *const name = base_name(path), *dash = strrchr(name, '-');
    size_t length = 0;
    const char *stem_end = suffix_of(name, &length);
    stem_end = stem_end ? stem_end + run_label(stem_end)
               : dash   ? dash + 1
                        : name;
    if (asprintf(sibling, "%.*s%s.csv.gz", (int)(stem_end - path), path,
                 suffix) < 0) {
        *sibling = NULL;
        return SG_NO_MEMORY(error);
    }
    char *const ending = *sibling + strlen(*sibling) - 3;
    const bool packed = access(*sibling, F_OK) == 0;
    *ending = 0;
    const bool plain = access(*sibling, F_OK) == 0;
    if (packed && plain) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found the same event twice, in %s and %s.gz", *sibling,
                       *sibling);
    }
    if (!packed && !plain) {
        return SG_FAIL(error, SG_ERROR_IO,
                       "%s: expected %s or .csv.gz beside it, found neither",
                       path, *sibling);
    }
    *ending = packed ? '.' : 0;
    return SG_OK;
}
