/* A job as JSON. */
#include "job/job.h"

#include "workflow/value.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void add_links(json_object *to, const step_t *step, bool outputs)
{
    json_object *map = sg_json_map(to, outputs ? "outputs" : "inputs");
    for (uint32_t i = 0; i < step->module.about.n_ports; i++) {
        const link_t *link = &step->links[i];
        if (link->product && is_output(link) == outputs) {
            sg_json_text(map, link->port.name, link->name);
        }
    }
}

json_object *report_setting(const step_t *step, const sg_param_t *param)
{
    const char *text = "";
    if (param->type == SG_PARAM_TEXT || param->type == SG_PARAM_PATH) {
        memcpy((void *)&text, (char *)step->settings + param->offset,
               sizeof text);
    }
    char full[PATH_MAX];
    if (text && param->type == SG_PARAM_PATH && realpath(text, full)) {
        return json_object_new_string(full);
    }
    return text ? value_to_json(param, step->settings) : NULL;
}

/* A number or a list of fixed length that is unset has no value to write. */
static void add_setting(json_object *to, const step_t *step, uint32_t index)
{
    const sg_param_t *param = &step->module.about.params[index];
    const bool is_unset =
        param->fallback && !*param->fallback && !step->origins[index].layer;
    if (!is_unset || (param->type >= SG_PARAM_INTS && !param->length)) {
        sg_json_put(to, param->name, report_setting(step, param));
    }
}

json_object *report_workflow(const sg_job_t *job)
{
    json_object *workflow = json_object_new_object();
    sg_json_count(workflow, "version", 1);
    json_object *steps = sg_json_map(workflow, "steps");
    for (uint32_t i = 0; i < job->n_steps; i++) {
        const step_t *step = &job->steps[i];
        const sg_module_t *about = &step->module.about;
        json_object *to = sg_json_map(steps, step->name);
        char full[PATH_MAX];
        const bool by_path = step->by_path && realpath(step->module.path, full);
        sg_json_text(to, "plugin", by_path ? full : about->name);
        sg_json_text(to, "backend", about->backend);
        add_links(to, step, false);
        add_links(to, step, true);
        for (uint32_t k = 0; k < about->n_params; k++) {
            add_setting(to, step, k);
        }
    }
    return workflow;
}

/* Values are compared as texts, since a whole number that is read back is no
 * longer a real. */
bool json_agree(json_object *a, json_object *b, bool loosely)
{
    /* A number may have become a list of one. */
    if (loosely && !json_object_is_type(a, json_type_array) &&
        json_object_is_type(b, json_type_array) &&
        json_object_array_length(b) == 1) {
        b = json_object_array_get_idx(b, 0);
    }
    if (!loosely || !json_object_is_type(a, json_type_object)) {
        const char *then = sg_json_show(a), *now = sg_json_show(b);
        return then && now && strcmp(then, now) == 0;
    }
    json_object_object_foreach(a, key, value)
    {
        json_object *other = json_object_object_get(b, key);
        if (other ? !json_agree(value, other, true)
                  : json_object_is_type(value, json_type_object)) {
            return false;
        }
    }
    return true;
}

static void add_results(json_object *to, const step_t *step)
{
    json_object *inputs = sg_json_list(to, "inputs");
    json_object *outputs = sg_json_list(to, "outputs");
    json_object *rows = sg_json_map(to, "rows");
    for (uint32_t i = 0; i < step->n_links; i++) {
        const link_t *link = &step->links[i];
        if (link->product) {
            sg_json_push(is_output(link) ? outputs : inputs,
                         json_object_new_string(link->name));
        }
        if (link->product && link->product->schema && is_output(link)) {
            sg_json_count(rows, link->name, link->product->rows);
        }
    }
    sg_json_number(to, "seconds", step->seconds);
    if (step->summary) {
        sg_json_put(to, "summary", json_object_get(step->summary));
    }
}

json_object *report_steps(const sg_job_t *job, bool with_results)
{
    json_object *steps = json_object_new_array();
    for (uint32_t i = 0; i < job->n_steps; i++) {
        const step_t *step = &job->steps[i];
        const replica_t *replica = job->replicas;
        json_object *to = sg_json_entry(steps);
        sg_json_text(to, "name", step->name);
        sg_json_text(to, "plugin", step->module.about.name);
        sg_json_text(to, "kind", kind_name(step_kind(step)));
        sg_json_text(to, "module", step->module.path);
        sg_json_text(to, "version", step->module.about.version);
        if (replica) {
            sg_json_text(to, "backend", step->module.about.backend);
            sg_json_text(to, "device", step_device(step, replica)->info.name);
        }
        if (with_results) {
            add_results(to, step);
        }
    }
    return steps;
}

void report_rate(sg_job_t *job, double seconds)
{
    sg_json_count(job->results, "events", job->n_done);
    sg_json_number(job->results, "seconds", seconds);
    sg_json_number(job->results, "events_per_second",
                   (double)job->n_done / seconds);
}

json_object *report_job(const sg_job_t *job)
{
    const replica_t *replica = job->replicas;
    const device_t *device = &replica->devices[replica->main_device];
    if (!sg_json_is_whole(job->results)) {
        return NULL;
    }
    json_object *report = json_object_new_object();
    sg_json_text(report, "sagitta", SG_VERSION);
    sg_json_text(report, "path", job->path);
    sg_json_text(report, "backend", device->backend);
    sg_json_text(report, "device", device->info.name);
    if (job->passed_over) {
        sg_json_text(report, "passed_over", job->passed_over);
    }
    sg_json_count(report, "devices", job->n_replicas);
    sg_json_count(report, "threads", job->options.threads);
    sg_json_count(report, "streams", job->streams);
    sg_json_count(report, "batch", job->batch);
    json_object_object_foreach(job->results, key, value)
    {
        sg_json_put(report, key, json_object_get(value));
    }
    sg_json_count(report, "resumed", job->n_resumed);
    if (job->options.n_shards > 1) {
        char shard[32];
        (void)sprintf(shard, "%u-of-%u", job->options.shard,
                      job->options.n_shards);
        sg_json_text(report, "shard", shard);
    }
    sg_json_count(report, "replays", job->n_replays);
    sg_json_count(report, "memory_bytes", job->peak_memory[device->space]);
    sg_json_count(report, "host_memory_bytes", job->peak_memory[HOST]);
    sg_json_count(report, "n_skipped", job->n_skipped);
    sg_json_put(report, "skipped", json_object_get(job->skipped));
    sg_json_put(report, "steps", report_steps(job, true));
    sg_json_put(report, "workflow", report_workflow(job));
    return report;
}

sg_status_t sg_job_report(const sg_job_t *job, char **json, sg_error_t *error)
{
    return sg_json_finish(report_job(job), json, error);
}
