#include "kinds.h"

#include <sagitta/text/csv.h>

#include <sys/stat.h>

static bool is_file(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && !S_ISDIR(about.st_mode);
}

/* A file that is there twice counts, so that reading it tells the fault. */
bool sg_has_kind(const char *path, sg_file_kind_t kind)
{
    sg_error_t ignored;
    char *sibling = NULL;
    sg_event_files_t files = {0};
    bool found = false;
    if (is_file(path)) {
        found = (kind.column && sg_csv_has(path, kind.column)) ||
                sg_find_sibling(path, kind.suffix, &sibling, &ignored) !=
                    SG_ERROR_IO;
    } else {
        (void)sg_find_event_files(path, kind.suffix, &files, &ignored);
        found = files.count > 0;
    }
    free(sibling);
    sg_free_event_files(&files);
    return found;
}

static bool is_named_as(const char *path, sg_file_kind_t kind)
{
    sg_error_t ignored;
    char *sibling = NULL;
    const bool same =
        sg_find_sibling(path, kind.suffix, &sibling, &ignored) == SG_OK &&
        strcmp(sibling, path) == 0;
    free(sibling);
    return same;
}

uint32_t sg_choose_kind(const char *path, const sg_file_kind_t *kinds,
                        uint32_t count)
{
    for (uint32_t i = 0; i < count && is_file(path); i++) {
        if (sg_csv_has(path, kinds[i].column) || is_named_as(path, kinds[i])) {
            return i;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (sg_has_kind(path, kinds[i])) {
            return i;
        }
    }
    return 0;
}

sg_status_t sg_find_kind(const char *path, sg_file_kind_t kind,
                         sg_event_files_t *files, sg_error_t *error)
{
    const sg_csv_column_t column = {.name = kind.column, .type = SG_CSV_TEXT};
    sg_error_t unlike;
    if (!is_file(path) ||
        sg_csv_read(path, &column, 1, NULL, NULL, &unlike) == SG_OK) {
        return sg_find_event_files(path, kind.suffix, files, error);
    }
    char *sibling = NULL;
    sg_status_t status = sg_find_sibling(path, kind.suffix, &sibling, error);
    if (status == SG_OK) {
        status = sg_find_event_files(sibling, kind.suffix, files, error);
    } else if (status == SG_ERROR_IO) {
        const sg_error_t missing = *error;
        sg_error_set(error, "%s; and %s", unlike.text, missing.text);
    }
    free(sibling);
    return status;
}

const char *sg_choose_suffix(const char *path, const char *const *suffixes)
{
    for (const char *const *suffix = suffixes; *suffix; suffix++) {
        if (sg_has_kind(path, (sg_file_kind_t){*suffix, NULL})) {
            return *suffix;
        }
    }
    return *suffixes;
}

static bool holds(const sg_event_files_t *files, size_t *from,
                  const sg_event_file_t *event)
{
    while (*from < files->count && files->items[*from].event < event->event) {
        ++*from;
    }
    for (size_t i = *from;
         i < files->count && files->items[i].event == event->event; i++) {
        if (files->items[i].run == event->run) {
            return true;
        }
    }
    return false;
}

sg_status_t sg_all_or_none(const char *path, const char *suffix,
                           const sg_event_files_t *events, sg_error_t *error)
{
    sg_event_files_t files = {0};
    sg_status_t status = events->count > 1
                             ? sg_find_event_files(path, suffix, &files, error)
                             : SG_OK;
    status = files.count ? status : SG_OK;
    const char *first = NULL;
    size_t lacking = 0, from = 0;
    for (size_t i = 0; i < events->count; i++) {
        if (!holds(&files, &from, &events->items[i]) && !lacking++) {
            first = events->items[i].path;
        }
    }
    sg_free_event_files(&files);
    SG_TRY(status);
    return lacking && lacking < events->count
               ? SG_FAIL(error, SG_ERROR_INPUT,
                         "%s: found no %s file beside it, as for %zu of %zu "
                         "events; "
                         "expected truth for all events or for none",
                         first, suffix, lacking, events->count)
               : SG_OK;
}
