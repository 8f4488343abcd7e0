/* sagitta new: an example plugin, copied under another name. */
#include "cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME = 48 };

static const char usage[] =
    "usage: sagitta new NAME [--kind KIND]\n"
    "Starts a plugin project in NAME/, from an example that works.\n"
    "\n"
    "  --kind KIND  algorithm (the default), source, sink or conditions\n";

#define COMMON_FILES                                                           \
    "README.md", "Makefile", "plugin.c", "workflow.yaml", "test.sh"

typedef struct {
    const char *kind, *folder, *name;
    const char *files[9]; /* a folder ends in a slash, and the list in NULL */
} example_t;

static const example_t examples[] = {
    {"algorithm",
     "plugin",
     "hit_filter",
     {COMMON_FILES, "hit_filter.h", "kernels.c"}},
    {"source",
     "reader",
     "polar_hits",
     {COMMON_FILES, "events/", "events/event000000001-polar.csv",
      "events/event000000002-polar.csv"}},
    {"sink", "writer", "hit_radii", {COMMON_FILES}},
    {"conditions", "conditions", "moving_beam", {COMMON_FILES, "beam.json"}},
};

typedef struct {
    const example_t *example;
    const char *name;
    char upper[LONGEST_NAME + 1];
    char finder[PATH_MAX + 64];
} project_t;

static void put_renamed(const project_t *project, const char *text, FILE *to)
{
    const char *const changes[][2] = {
        {project->example->name, project->name},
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

static sg_status_t make_folder(const char *path, sg_error_t *error)
{
    return mkdir(path, 0777) == 0
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_IO, "cannot make %s: %s", path,
                         strerror(errno));
}

static sg_status_t copy_file(const project_t *project, const char *file,
                             sg_error_t *error)
{
    char name[PATH_MAX], *source, *line = NULL;
    size_t room = 0;
    if (file[strlen(file) - 1] == '/') {
        return make_folder(target(project, file, name), error);
    }
    (void)snprintf(name, sizeof name, "examples/%s/%s",
                   project->example->folder, file);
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

/* Leaves nothing behind if it fails. */
static sg_status_t copy_example(const project_t *project, sg_error_t *error)
{
    const char *const *files = project->example->files;
    char path[PATH_MAX];
    SG_TRY(make_folder(target(project, "", path), error));
    sg_status_t status = SG_OK;
    uint32_t n = 0;
    while (files[n] && status == SG_OK) {
        status = copy_file(project, files[n++], error);
    }
    if (status != SG_OK) {
        while (n > 0) {
            (void)remove(target(project, files[--n], path));
        }
        (void)rmdir(project->name);
    }
    return status;
}

static const example_t *example_of(const char *kind)
{
    for (uint32_t i = 0; i < SG_COUNT(examples); i++) {
        if (strcmp(kind, examples[i].kind) == 0) {
            return &examples[i];
        }
    }
    return NULL;
}

int sg_command_new(int argc, char **argv)
{
    static const struct option known[] = {
        {"kind", required_argument, NULL, 'k'},
        {"help", no_argument, NULL, 'h'},
        {0}};
    project_t project = {.example = examples};
    for (int found; (found = getopt_long(argc, argv, "h", known, NULL)) >= 0;) {
        if (found != 'k') {
            (void)fputs(usage, found == 'h' ? stdout : stderr);
            return found == 'h' ? 0 : EXIT_USAGE;
        }
        project.example = example_of(optarg);
        if (!project.example) {
            return cli_usage("new: found --kind %s, expected algorithm, "
                             "source, sink or conditions",
                             optarg);
        }
    }
    project.name = argv[optind];
    if (argc - optind != 1 || !is_good_name(project.name)) {
        return cli_usage(
            "new: expected one name of up to %d small letters, digits "
            "and _, which opens with a letter and not with a back end",
            LONGEST_NAME);
    }
    if (is_installed(project.name)) {
        return cli_usage(
            "new: there is a plugin called %s; expected another name",
            project.name);
    }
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
    const sg_status_t status = copy_example(&project, &error);
    if (status == SG_OK) {
        printf("Wrote %s/. Next:\n  cd %s\n  make check\n", project.name,
               project.name);
    }
    return cli_status(status, &error);
}
