/* sagitta new: the example plugin, copied under another name. */
#include "cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME = 48 };

static const char *const files[] = {"README.md", "Makefile",  "hit_filter.h",
                                    "plugin.c",  "kernels.c", "workflow.yaml",
                                    "test.sh"};

typedef struct {
    const char *name;
    char upper[LONGEST_NAME + 1];
    char finder[PATH_MAX + 64];
} project_t;

static void put_renamed(const project_t *project, const char *text, FILE *to)
{
    const char *const changes[][2] = {
        {"hit_filter", project->name},
        {"HIT_FILTER", project->upper},
        {"$(shell command -v sagitta)", project->finder}};
    while (*text) {
        uint32_t i = 0;
        while (i < SG_COUNT(changes) &&
               strncmp(text, changes[i][0], strlen(changes[i][0])) != 0) {
            i++;
        }
        if (i < SG_COUNT(changes)) {
            (void)fputs(changes[i][1], to);
            text += strlen(changes[i][0]);
        } else {
            (void)fputc(*text++, to);
        }
    }
}

static const char *target(const project_t *project, const char *file,
                          char path[PATH_MAX])
{
    const bool is_header = strstr(file, ".h") != NULL;
    (void)snprintf(path, PATH_MAX, "%s/%s%s", project->name,
                   is_header ? project->name : file, is_header ? ".h" : "");
    return path;
}

static sg_status_t copy_file(const project_t *project, const char *file,
                             sg_error_t *error)
{
    char name[PATH_MAX], *source, *line = NULL;
    size_t room = 0;
    (void)snprintf(name, sizeof name, "examples/plugin/%s", file);
    SG_TRY(sg_data_path(name, &source, error));
    FILE *from = fopen(source, "re");
    free(source);
    FILE *to = from ? fopen(target(project, file, name), "wxe") : NULL;
    while (to && getline(&line, &room, from) > 0) {
        put_renamed(project, line, to);
    }
    const bool copied = to && !ferror(from) && !ferror(to);
    const bool closed = to && fclose(to) == 0;
    sg_error_set(error, "cannot copy %s: %s", name, strerror(errno));
    if (from) {
        (void)fclose(from);
    }
    free(line);
    return copied && closed ? SG_OK : SG_ERROR_IO;
}

static bool is_good_name(const char *name)
{
    static const char *const taken[] = {"cuda_", "hip_", "sycl_", "runtime_"};
    for (uint32_t i = 0; i < SG_COUNT(taken); i++) {
        if (strstr(name, taken[i]) == name) {
            return false;
        }
    }
    return islower((unsigned char)*name) && strlen(name) <= LONGEST_NAME &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

static bool is_installed(const char *name)
{
    sg_error_t ignored;
    char *text = NULL;
    const bool found = sg_describe_plugin(name, &text, &ignored) == SG_OK;
    free(text);
    return found;
}

int sg_command_new(int argc, char **argv)
{
    if (argc != 2 || !is_good_name(argv[1])) {
        return cli_usage(
            "new: expected one name of up to %d small letters, digits "
            "and _, which opens with a letter and not with a back end",
            LONGEST_NAME);
    }
    if (is_installed(argv[1])) {
        return cli_usage(
            "new: there is a plugin called %s; expected another name", argv[1]);
    }
    project_t project = {.name = argv[1]};
    for (size_t i = 0; project.name[i]; i++) {
        project.upper[i] = (char)toupper((unsigned char)project.name[i]);
    }
    /* The project builds against this installation, for as long as it exists.
     */
    char path[PATH_MAX];
    const bool plain =
        realpath("/proc/self/exe", path) && !strpbrk(path, " \t\n$#,()");
    (void)snprintf(project.finder, sizeof project.finder,
                   "$(wildcard %s),$(shell command -v sagitta)",
                   plain ? path : "");
    sg_error_t error;
    if (mkdir(project.name, 0777) != 0) {
        sg_error_set(&error, "cannot make %s/: %s", project.name,
                     strerror(errno));
        return cli_status(SG_ERROR_IO, &error);
    }
    sg_status_t status = SG_OK;
    for (uint32_t i = 0; i < SG_COUNT(files) && status == SG_OK; i++) {
        status = copy_file(&project, files[i], &error);
    }
    if (status == SG_OK) {
        printf("Wrote %s/. Next:\n  cd %s\n  make check\n", project.name,
               project.name);
        return EXIT_SUCCESS;
    }
    for (uint32_t i = 0; i < SG_COUNT(files); i++) {
        (void)unlink(target(&project, files[i], path));
    }
    (void)rmdir(project.name);
    return cli_status(status, &error);
}
