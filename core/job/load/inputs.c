#include "job/load/inputs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

enum { MAX_DEPTH = 4 };

sg_status_t inputs_name(sg_job_t *job, const step_t *step, const char *path,
                        sg_error_t *error)
{
    named_file_t **at = &job->named_files;
    while (*at && ((*at)->step != step || strcmp((*at)->path, path) != 0)) {
        at = &(*at)->next;
    }
    if (!*at) {
        named_file_t *file;
        SG_NEW(&job->heap, file, 1);
        SG_PRINT(&job->heap, file->path, "%s", path);
        file->step = step;
        *at = file;
    }
    return SG_OK;
}

bool is_report(const char *path)
{
    char start[32] = "", key[16] = "";
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file >= 0) {
        (void)!read(file, start, sizeof start - 1);
        (void)close(file);
    }
    return sscanf(start, " { \"%15[^\"]", key) == 1 &&
           (strcmp(key, "sagitta") == 0 || strcmp(key, "traceEvents") == 0);
}

typedef struct {
    input_t input;
    visit_fn *visit;
    void *data;
    const char *like; /* if set, only the files that go with this name count */
    char path[PATH_MAX];
} walk_t;

/* As event7-hits.csv.gz does with event7-cells.csv, or hits.csv with
 * cells.csv: the same up to the dash, and of the same type. */
static bool goes_with(const char *name, const char *like)
{
    const char *dash =
        strstr(like, "event") == like ? strchr(like, '-') : strrchr(like, '-');
    const size_t stem = dash ? (size_t)(dash - like) + 1 : 0;
    const char *type = like + stem + strcspn(like + stem, ".");
    return *type && strncmp(name, like, stem) == 0 &&
           (dash || !strchr(name, '-')) &&
           strncasecmp(name + stem + strcspn(name + stem, "."), type,
                       strcspn(type + 1, ".") + 1) == 0;
}

/* Our own modules read no subfolder, but a stranger's may. */
static sg_status_t walk_folder(walk_t *walk, uint32_t depth, sg_error_t *error)
{
    DIR *const folder = opendir(walk->path);
    if (!folder) {
        return errno == ENOMEM ? SG_NO_MEMORY(error) : SG_OK;
    }
    const size_t length = strlen(walk->path);
    const bool descends =
        !walk->like && !walk->input.step->module.is_own && depth < MAX_DEPTH;
    sg_status_t status = SG_OK;
    for (const struct dirent *entry;
         status == SG_OK && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        struct stat about;
        if (!strcmp(name, ".") || !strcmp(name, "..") ||
            strstr(name, "sagitta-") == name + (*name == '.') ||
            (walk->like && !goes_with(name, walk->like)) ||
            fstatat(dirfd(folder), name, &about, 0) != 0) {
            continue;
        }
        (void)snprintf(walk->path + length, PATH_MAX - length, "/%s", name);
        walk->input.kind = depth ? INPUT_IN_SUBFOLDER : INPUT_IN_FOLDER;
        if (walk->visit(walk->data, &walk->input, walk->path, &about) &&
            S_ISDIR(about.st_mode) && descends) {
            status = walk_folder(walk, depth + 1, error);
        }
    }
    (void)closedir(folder);
    return status;
}

static sg_status_t walk_path(walk_t *walk, const char *path, bool is_path,
                             sg_error_t *error)
{
    struct stat about;
    if (!path || stat(path, &about) != 0) {
        return SG_OK;
    }
    walk->input.kind = INPUT_NAMED;
    (void)walk->visit(walk->data, &walk->input, path, &about);
    const step_t *step = walk->input.step;
    const bool is_folder = S_ISDIR(about.st_mode);
    const char *name = base_name(path);
    if (is_folder) {
        (void)snprintf(walk->path, PATH_MAX, "%s", path);
    } else {
        (void)snprintf(walk->path, PATH_MAX, "%.*s.", (int)(name - path), path);
    }
    walk->like = is_folder ? NULL : name;
    return is_folder || (is_path && step_kind(step) == SG_KIND_SOURCE)
               ? walk_folder(walk, 0, error)
               : SG_OK;
}

/* A stranger's module may also take paths as texts. */
sg_status_t inputs_walk(const step_t *step, const sg_param_t *param,
                        visit_fn *visit, void *data, sg_error_t *error)
{
    walk_t walk = {.input = {.step = step, .parameter = param->name},
                   .visit = visit,
                   .data = data};
    const void *value = (const char *)step->settings + param->offset;
    const bool is_path = param->type == SG_PARAM_PATH;
    if (!is_path && (step->module.is_own || step_kind(step) == SG_KIND_SINK)) {
        return SG_OK;
    }
    const sg_texts_t paths =
        param->type == SG_PARAM_TEXTS
            ? *(const sg_texts_t *)value
            : (sg_texts_t){value, is_path || param->type == SG_PARAM_TEXT};
    for (uint64_t i = 0; i < paths.count; i++) {
        SG_TRY(walk_path(&walk, paths.items[i], is_path, error));
    }
    return SG_OK;
}

typedef struct {
    sg_buffer_t *inputs;
    bool is_whole;
} survey_t;

static bool add_input(void *data, const input_t *input, const char *path,
                      const struct stat *about)
{
    survey_t *survey = data;
    input_t known = *input;
    sg_error_t no_memory;
    known.device = about->st_dev;
    known.inode = about->st_ino;
    if (input->kind == INPUT_NAMED || !S_ISREG(about->st_mode) ||
        strstr(base_name(path), "event") || !is_report(path)) {
        survey->is_whole &= sg_buffer_add(survey->inputs, &known, sizeof known,
                                          &no_memory) == SG_OK;
    }
    return true;
}

static void add_file(survey_t *survey, const step_t *step, const char *path)
{
    struct stat about;
    if (stat(path, &about) == 0) {
        (void)add_input(survey, &(input_t){.step = step}, path, &about);
    }
}

static int by_inode(const void *left, const void *right)
{
    const input_t *a = left, *b = right;
    return a->inode != b->inode ? SG_ORDER(a->inode, b->inode)
                                : SG_ORDER(a->device, b->device);
}

sg_status_t inputs_survey(sg_job_t *job, sg_error_t *error)
{
    survey_t survey = {&job->inputs, true};
    if (job->inputs.data) {
        return SG_OK;
    }
    SG_TRY(sg_buffer_reserve(&job->inputs, 0, error));
    for (const named_file_t *file = job->named_files; file; file = file->next) {
        add_file(&survey, file->step, file->path);
    }
    for (const step_t *step = job->steps; step < job->steps + job->n_steps;
         step++) {
        add_file(&survey, step, step->module.path);
        for (uint32_t i = 0; i < step->module.about.n_params; i++) {
            SG_TRY(inputs_walk(step, &step->module.about.params[i], add_input,
                               &survey, error));
        }
    }
    qsort(job->inputs.data, SG_BUFFER_COUNT(job->inputs, input_t),
          sizeof(input_t), by_inode);
    SG_GOT(survey.is_whole);
    return SG_OK;
}

/* The entries for one file, from the returned one up to `*end`. */
static input_t *find(const sg_job_t *job, int folder, const char *name,
                     input_t **end)
{
    input_t *const all = SG_BUFFER_ITEMS(job->inputs, input_t);
    const size_t count = SG_BUFFER_COUNT(job->inputs, input_t);
    struct stat about;
    *end = NULL;
    if (!count || fstatat(folder, name, &about, 0) != 0) {
        return NULL;
    }
    const input_t key = {.device = about.st_dev, .inode = about.st_ino};
    input_t *first = *end = bsearch(&key, all, count, sizeof key, by_inode);
    while (first && first > all && by_inode(first - 1, &key) == 0) {
        first--;
    }
    while (first && *end < all + count && by_inode(*end, &key) == 0) {
        ++*end;
    }
    return first;
}

sg_status_t inputs_spare(const sg_job_t *job, int folder, const char *name,
                         sg_error_t *error)
{
    for (input_t *end, *at = find(job, folder, name, &end); at != end; at++) {
        if (!at->step) {
            return SG_FAIL(error, SG_ERROR_IO,
                           "%s is a workflow that this run reads", name);
        }
        if (!at->is_result) {
            return SG_FAIL(error, SG_ERROR_IO,
                           "%s is among the input that step '%s' reads", name,
                           at->step->name);
        }
    }
    return SG_OK;
}

void inputs_excuse(sg_job_t *job, int folder, const char *name,
                   json_object *then, json_object *now)
{
    for (input_t *end, *at = find(job, folder, name, &end); at != end; at++) {
        if (at->kind != INPUT_NAMED) {
            json_object *was = json_object_object_get(then, at->step->name);
            json_object *is = json_object_object_get(now, at->step->name);
            at->is_result |=
                at->kind == INPUT_IN_SUBFOLDER
                    ? json_agree(json_object_object_get(was, at->parameter),
                                 json_object_object_get(is, at->parameter),
                                 false)
                    : json_agree(was, is, false);
        }
    }
}

/* As /dev/stdout is, whatever the shell has opened there. */
static bool is_stream(const char *path)
{
    return strstr(path, "/dev/std") == path || strstr(path, "/dev/fd/") == path;
}

sg_status_t sg_job_may_replace(sg_job_t *job, const char *path,
                               sg_error_t *error)
{
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || is_stream(path)) {
        return SG_OK;
    }
    SG_TRY(inputs_survey(job, error));
    SG_TRY_AT(inputs_spare(job, AT_FDCWD, path, error),
              "cannot write a report or trace there: ");
    return is_report(path) ||
                   (!about.st_size && !strstr(base_name(path), "sagitta-log"))
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_IO,
                         "cannot write a report or trace there: %s exists, and "
                         "is no earlier one",
                         path);
}
