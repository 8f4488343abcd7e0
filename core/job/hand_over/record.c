/* A run's record: what the job is, with checksums of what it reads besides its
 * events' contents. */
#include "job/hand_over/output.h"

#include "base/crc.h"

#include <fcntl.h>
#include <fnmatch.h>

enum { MOST_IDS = 1 << 20 }; /* of more events, evenly spaced ones count */

#define member json_object_object_get

static void put_sum(json_object *to, const char *key, uint32_t sum)
{
    char text[16];
    (void)sprintf(text, "%08x", sum);
    sg_json_text(to, key, text);
}

typedef struct {
    struct stat home;
    uint32_t sum;
    bool is_there;
    bool is_declared; /* the step has said which files it reads */
} total_t;

static bool is_json(const char *name)
{
    return fnmatch("*.json", name, FNM_CASEFOLD) == 0 ||
           fnmatch("*.json.gz", name, FNM_CASEFOLD) == 0;
}

/* A detector's folder may hold events, logs, reports and the output too. */
static bool add_file(void *data, const input_t *input, const char *path,
                     const struct stat *about)
{
    total_t *total = data;
    const char *name = base_name(path);
    const bool is_named = input->kind == INPUT_NAMED;
    const bool counts =
        is_named ||
        (S_ISREG(about->st_mode) && *name != '.' &&
         (is_json(name) ||
          (!total->is_declared && fnmatch("event[0-9]*", name, 0) != 0)) &&
         !is_report(path));
    uint32_t sum = is_named || is_json(name) ? 0 : name_sum(name);
    total->sum += counts && file_sum(AT_FDCWD, path, &sum) ? sum : 0;
    total->is_there = true;
    return *name != '.' && (about->st_dev != total->home.st_dev ||
                            about->st_ino != total->home.st_ino);
}

/* By "STEP.PARAMETER", and by "STEP" for the files that the step declared. */
static void put_step_sums(json_object *sums, const step_t *step)
{
    const sg_module_t *about = &step->module.about;
    uint32_t sum = 0;
    for (const named_file_t *file = step->job->named_files; file;
         file = file->next) {
        if (file->step == step && file_sum(AT_FDCWD, file->path, &sum)) {
            put_sum(sums, step->name, sum);
        }
    }
    for (uint32_t i = 0; i < about->n_params; i++) {
        total_t total = {.is_declared = member(sums, step->name)};
        sg_error_t no_memory;
        char key[512];
        (void)fstat(step->job->output->home.fd, &total.home);
        (void)snprintf(key, sizeof key, "%s.%s", step->name,
                       about->params[i].name);
        if (inputs_walk(step, &about->params[i], add_file, &total,
                        &no_memory) != SG_OK) {
            sg_json_spoil(sums);
        } else if (total.is_there) {
            put_sum(sums, key, total.sum);
        }
    }
}

static void put_events(json_object *to, const sg_job_t *job)
{
    uint32_t sum = 0;
    const uint64_t stride = job->n_events / MOST_IDS + 1;
    for (uint64_t i = (job->n_events - 1) % stride; i < job->n_events;
         i += stride) {
        sg_event_id_t id;
        sg_error_t told_in_its_turn;
        (void)events_identify(job, i, &id, &told_in_its_turn);
        sum = sg_crc(sum, &id, sizeof id);
    }
    sg_json_count(to, "count", job->n_events);
    put_sum(to, "ids", sum);
}

/* A source's files are checked event by event, and a sink's may be its own. */
json_object *record_make(const sg_job_t *job)
{
    json_object *record = json_object_new_object();
    sg_json_count(record, "format", 1);
    sg_json_text(record, "sagitta", SG_VERSION);
    sg_json_put(record, "workflow", report_workflow(job));
    sg_json_put(record, "steps", report_steps(job, false));
    json_object *sums = sg_json_map(record, "checksums");
    for (const step_t *step = job->steps; step < job->steps + job->n_steps;
         step++) {
        if (step_kind(step) != SG_KIND_SOURCE &&
            step_kind(step) != SG_KIND_SINK) {
            put_step_sums(sums, step);
        }
    }
    if (!job->inputs_step) {
        put_events(sg_json_map(record, "events"), job);
    }
    sg_json_flag(record, "output_checksums", true);
    return record;
}

json_object *record_load(folder_t folder, const char *shard)
{
    char path[2 * PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", folder.path,
                   book_name(BOOK_RECORD, shard).text);
    return json_object_from_file(path);
}

static bool agree(json_object *a, json_object *b, const char *key, bool loosely)
{
    return json_agree(member(a, key), member(b, key), loosely);
}

static bool versions_agree(json_object *earlier, json_object *record)
{
    json_object *was = member(earlier, "steps"), *is = member(record, "steps");
    bool same = agree(earlier, record, "sagitta", false) &&
                json_object_is_type(was, json_type_array) && is;
    for (size_t i = 0; same && i < json_object_array_length(is); i++) {
        json_object *then =
            member(json_object_array_get_idx(was, i), "version");
        json_object *now = member(json_object_array_get_idx(is, i), "version");
        same = then == now || json_agree(then, now, false);
    }
    return same;
}

/* A record without output checksums spells out the defaults of its time. */
static void drop_former_defaults(json_object *earlier, json_object *record)
{
    static const struct {
        const char *key, *was, *is;
    } defaults[] = {{"particle", "muon", "beam"},
                    {"max_measurements", "64", "160"},
                    {"min_seed_score", "-4", "-6"},
                    {"seed_rounds", "3", "2"},
                    {"max_step", "1000", "300"}};
    json_object *then = member(member(earlier, "workflow"), "steps");
    json_object *now = member(member(record, "workflow"), "steps");
    if (!now) {
        return;
    }
    json_object_object_foreach(now, name, step)
    {
        for (uint32_t i = 0; i < SG_COUNT(defaults); i++) {
            const char *const key = defaults[i].key;
            const char *was =
                json_object_get_string(member(member(then, name), key));
            const char *is = json_object_get_string(member(step, key));
            if (was && is && strcmp(was, defaults[i].was) == 0 &&
                strcmp(is, defaults[i].is) == 0) {
                json_object_object_del(member(then, name), key);
            }
        }
    }
}

/* Shards take events by their place, so another list would leave some to none
 * of them. No event of a log without output checksums is kept, so such a run
 * need agree only in what both records have. */
const char *record_difference(const sg_job_t *job, json_object *earlier,
                              json_object *record)
{
    const bool loosely = !member(earlier, "output_checksums");
    if (loosely) {
        drop_former_defaults(earlier, record);
    }
    return !agree(earlier, record, "workflow", loosely) ? ""
           : !versions_agree(earlier, record)           ? ", by other versions"
           : !agree(earlier, record, "checksums", loosely)
               ? ", with other contents in the detector's or field's files"
           : job->options.n_shards > 1 &&
                   !agree(earlier, record, "events", false)
               ? ", over another list of events, which only a job that is not "
                 "split into shards can resume"
               : NULL;
}
