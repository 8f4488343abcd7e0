/* Checksums of what a job reads besides its events' contents. */
#include "job/output.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST_IDS = 1 << 20 }; /* of more events, evenly spaced ones count */

static void put_sum(json_object *to, const char *key, uLong sum)
{
    char text[16];
    (void)sprintf(text, "%08x", (uint32_t)sum);
    sg_json_text(to, key, text);
}

/* 0 for anything but a file, as a pipe cannot be read twice. */
static uLong file_sum(int folder, const char *name)
{
    struct stat about;
    if (fstatat(folder, name, &about, 0) != 0 || !S_ISREG(about.st_mode)) {
        return 0;
    }
    const int file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return 0;
    }
    Bytef chunk[1 << 14];
    uLong sum = 0;
    for (ssize_t got; (got = read(file, chunk, sizeof chunk)) > 0;) {
        sum = crc32_z(sum, chunk, (size_t)got);
    }
    (void)close(file);
    return sum;
}

static bool is_our_own(int folder, const char *name)
{
    char start[32] = "";
    const int file = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    const bool has_text = read(file, start, sizeof start - 1) > 0;
    (void)close(file);
    return has_text &&
           (strstr(start, "\"sagitta\"") || strstr(start, "\"traceEvents\""));
}

/* A detector's folder may hold events, logs, reports and traces too. */
static bool is_counted(int folder, const char *name)
{
    const int flags = FNM_CASEFOLD | FNM_PERIOD;
    return (fnmatch("*.json", name, flags) == 0 ||
            fnmatch("*.json.gz", name, flags) == 0) &&
           strstr(name, "sagitta-") != name && !is_our_own(folder, name);
}

static void put_path_sum(json_object *to, const char *key, const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISDIR(about.st_mode)) {
        put_sum(to, key, file_sum(AT_FDCWD, path));
        return;
    }
    DIR *const folder = opendir(path);
    if (!folder) {
        sg_json_spoil(to);
        return;
    }
    uLong sum = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        sum += is_counted(dirfd(folder), entry->d_name)
                   ? file_sum(dirfd(folder), entry->d_name)
                   : 0;
    }
    (void)closedir(folder);
    put_sum(to, key, sum);
}

json_object *fingerprint_files(const sg_job_t *job)
{
    json_object *sums = json_object_new_object();
    for (const step_t *step = job->steps; step < job->steps + job->n_steps;
         step++) {
        const sg_module_t *about = &step->module.about;
        if (about->kind == SG_KIND_SOURCE || about->kind == SG_KIND_SINK) {
            continue;
        }
        for (uint32_t k = 0; k < about->n_params; k++) {
            const sg_param_t *param = &about->params[k];
            const char *path = NULL;
            if (param->type == SG_PARAM_PATH) {
                memcpy((void *)&path, (char *)step->settings + param->offset,
                       sizeof path);
            }
            if (path) {
                char key[512];
                (void)snprintf(key, sizeof key, "%s.%s", step->name,
                               param->name);
                put_path_sum(sums, key, path);
            }
        }
    }
    return sums;
}

json_object *fingerprint_events(const sg_job_t *job)
{
    uLong sum = 0;
    const uint64_t stride = job->n_events / MOST_IDS + 1;
    for (uint64_t i = (job->n_events - 1) % stride; i < job->n_events;
         i += stride) {
        sg_event_id_t id;
        sg_error_t told_in_its_turn;
        (void)events_identify(job, i, &id, &told_in_its_turn);
        sum = crc32_z(sum, (const Bytef *)&id, sizeof id);
    }
    json_object *list = json_object_new_object();
    sg_json_count(list, "count", job->n_events);
    put_sum(list, "ids", sum);
    return list;
}
