/* The files that the command itself writes. */
#include "cli/cli.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Whole or not at all, unless the path is a pipe or the like. */
sg_status_t save_text(const char *path, const char *text, sg_error_t *error)
{
    struct stat old;
    const bool direct = lstat(path, &old) == 0 && !S_ISREG(old.st_mode);
    char aside[PATH_MAX];
    (void)snprintf(aside, sizeof aside, direct ? "%s" : "%s.%d.partial", path,
                   getpid());
    FILE *file = fopen(aside, "we");
    const bool written = file && fprintf(file, "%s\n", text) > 0;
    if (file && fclose(file) == 0 && written &&
        (direct || rename(aside, path) == 0)) {
        return SG_OK;
    }
    sg_error_set(error, "cannot write %s: %s", path, strerror(errno));
    if (!direct) {
        (void)unlink(aside);
    }
    return SG_ERROR_IO;
}

/* From the root, with one slash after each part and no ".". */
static const char *spell_out(const char *path, char full[2 * PATH_MAX])
{
    if (*path == '/' || !getcwd(full, PATH_MAX) || !full[1]) {
        *full = '\0';
    }
    size_t used = strlen(full);
    full[used++] = '/';
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length > (*path == '.') &&
            used + length < 2 * (size_t)PATH_MAX - 2) {
            used += (size_t)sprintf(full + used, "%.*s/", (int)length, path);
        }
    }
    full[used] = '\0';
    return full;
}

/* Whether making the output's folder makes this one too. */
static bool leads_to(const char *folder, const char *output)
{
    char start[2 * PATH_MAX], whole[2 * PATH_MAX];
    return output &&
           strstr(spell_out(output, whole), spell_out(folder, start)) == whole;
}

/* So that a long job does not end with nowhere to put its report. */
static sg_status_t check_folder(const char *path, const char *output,
                                sg_error_t *error)
{
    if (!path) {
        return SG_OK;
    }
    struct stat about;
    if ((stat(path, &about) == 0 && S_ISDIR(about.st_mode)) ||
        leads_to(path, output)) {
        return SG_FAIL(
            error, SG_ERROR_IO,
            "cannot write %s: found a folder, expected a file's name", path);
    }
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    const char *const folder = dirname(copy);
    if (access(path, W_OK) == 0 || access(folder, W_OK) == 0) {
        return SG_OK;
    }
    const int cause = errno;
    return cause == ENOENT && leads_to(folder, output)
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_IO, "cannot write %s: %s", path,
                         strerror(cause));
}

sg_status_t check_places(const request_t *request, sg_error_t *error)
{
    const char *report = request->report, *trace = request->trace;
    char first[2 * PATH_MAX], second[2 * PATH_MAX];
    if (report && trace &&
        strcmp(spell_out(report, first), spell_out(trace, second)) == 0) {
        return SG_FAIL(error, SG_ERROR_USAGE,
                       "--report and --trace both name %s", report);
    }
    SG_TRY(check_folder(report, request->options.output, error));
    return check_folder(trace, request->options.output, error);
}
