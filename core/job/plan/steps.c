/* Finds the module behind each step. */
#include "job/job.h"

#include "workflow/value.h"

#include <string.h>

static bool is_from_outside(const node_t *node)
{
    return strstr(node->where, "--set") == node->where;
}

static sg_status_t check_backend(const node_t *node, sg_error_t *error)
{
    if (!node) {
        return SG_OK;
    }
    SG_TRY(node_expect(node, NODE_SCALAR, "a back end", error));
    if (backend_known(node->text, error) == SG_OK) {
        return SG_OK;
    }
    sg_error_prepend(error, "%s: ", node->where);
    return strstr(node->where, "--backend") == node->where ? SG_ERROR_USAGE
                                                           : SG_ERROR_WORKFLOW;
}

static sg_status_t read_on_error(sg_job_t *job, const node_t *map,
                                 sg_error_t *error)
{
    static const sg_param_t param =
        SG_CHOICE(sg_job_t, on_error, "stop", "stop|skip", "");
    const node_t *node = node_find(map, param.name);
    return node ? value_read(&job->heap, &param, node, job, error) : SG_OK;
}

/* A source may say it for the workflow, unless it is set from outside. */
static sg_status_t read_own_on_error(step_t *step,
                                     const sg_workflow_t *workflow,
                                     sg_error_t *error)
{
    const node_t *own = node_find(step->node, "on_error");
    const node_t *top = node_find(&workflow->top, "on_error");
    if (own && step_kind(step) != SG_KIND_SOURCE) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: found on_error in step '%s', expected it in a "
                       "source or at the top",
                       own->where, step->name);
    }
    SG_TRY(read_on_error(step->job, step->node, error));
    return top && is_from_outside(top)
               ? read_on_error(step->job, &workflow->top, error)
               : SG_OK;
}

static sg_status_t read_device(step_t *step, sg_error_t *error)
{
    static const sg_param_t param = SG_INT(step_t, device, "0", 0, 1023, "");
    const node_t *node = node_find(step->node, param.name);
    step->device = SG_NONE;
    return node ? value_read(&step->job->heap, &param, node, step, error)
                : SG_OK;
}

/* Without the key, the list stays empty. */
static sg_status_t read_devices(sg_job_t *job, const node_t *top,
                                sg_error_t *error)
{
    static const sg_param_t param =
        SG_INTS(sg_job_t, device, 0, "0", 0, 1023, "");
    const node_t *node = node_find(top, param.name);
    SG_TRY(node ? value_read(&job->heap, &param, node, job, error) : SG_OK);
    return node && (job->device.count < 1 || job->device.count > MAX_REPLICAS)
               ? SG_FAIL(error, SG_ERROR_WORKFLOW,
                         "%s: found %u devices, expected 1 to %d", node->where,
                         (unsigned)job->device.count, MAX_REPLICAS)
               : SG_OK;
}

/* The plugin's name, with its folder if the workflow gives one. */
static const char *plugin_stem(sg_heap_t *heap, const char *name)
{
    const char *slash = strrchr(name, '/');
    const char *plugin = module_plugin(heap, name);
    if (!is_module_file(name) || !plugin) {
        return plugin ? name : NULL;
    }
    return sg_heap_print(heap, "%.*s%s", slash ? (int)(slash - name) + 1 : 0,
                         name, plugin);
}

/* Swaps the step's module for the build of the back end that `wish` names. */
static sg_status_t load_build(step_t *step, const char *name,
                              const node_t *wish, uint32_t device,
                              sg_error_t *error)
{
    sg_heap_t *heap = &step->job->heap;
    const bool is_auto = !wish || strcmp(wish->text, "auto") == 0;
    const char *backend =
        is_auto ? backend_best(heap, device, &step->job->passed_over)
                : wish->text;
    const char *stem = plugin_stem(heap, name);
    const char *file = stem ? module_file(heap, backend, stem) : NULL;
    SG_GOT(file);
    if (is_auto && !module_exists(file)) {
        return SG_OK;
    }
    const char *where = is_auto ? step->where : wish->where;
    SG_TRY_AT(module_load(heap, file, &step->module, error),
              "%s: step '%s' cannot run on %s: ", where, step->name, backend);
    if (strcmp(step->module.about.backend, backend) != 0) {
        return SG_FAIL(error, SG_ERROR_MODULE,
                       "%s: %s: found a module for %s, expected one for %s",
                       where, step->module.path, step->module.about.backend,
                       backend);
    }
    return SG_OK;
}

/* A file's name, or a host step's kind, fixes the back end. Only a change from
 * outside the workflow may then swap an algorithm's. */
static sg_status_t check_wish(const step_t *step, const node_t *wish,
                              bool *swap, sg_error_t *error)
{
    const char *backend = step->module.about.backend;
    *swap = wish && strcmp(wish->text, backend) != 0 &&
            strcmp(wish->text, "auto") != 0;
    if (*swap &&
        (step_kind(step) != SG_KIND_ALGORITHM || !is_from_outside(wish))) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: found back end %s, but %s runs on %s", wish->where,
                       wish->text, step->module.path, backend);
    }
    return SG_OK;
}

static sg_status_t load_step(step_t *step, const sg_workflow_t *workflow,
                             bool final, sg_error_t *error)
{
    sg_heap_t *heap = &step->job->heap;
    const node_t *plugin = node_find(step->node, "plugin");
    const node_t *wish = node_find(step->node, "backend");
    if (!plugin) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: step '%s' names no plugin; expected 'plugin: NAME'",
                       step->where, step->name);
    }
    SG_TRY(node_expect(plugin, NODE_SCALAR, "a plugin's name", error));
    SG_TRY(check_backend(wish, error));
    const char *name =
        strchr(plugin->text, '/') ? node_path(heap, plugin) : plugin->text;
    SG_GOT(name);
    step->by_path = strchr(plugin->text, '/') != NULL;
    SG_TRY_AT(module_load_any(heap, name, &step->module, error),
              "%s: ", plugin->where);
    if (step_kind(step) > SG_KIND_PROVIDER) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: found a %s, expected a plugin", plugin->where,
                       kind_name(step_kind(step)));
    }
    bool swap = true;
    if (step_kind(step) != SG_KIND_ALGORITHM || is_module_file(name)) {
        SG_TRY(check_wish(step, wish, &swap, error));
    }
    if (!swap || !final) {
        return SG_OK;
    }
    const sg_ints_t all = step->job->device;
    const int64_t device = step->device != SG_NONE ? step->device
                           : all.count             ? all.items[0]
                                                   : 0;
    return load_build(step, name,
                      wish ? wish : node_find(&workflow->top, "backend"),
                      (uint32_t)device, error);
}

sg_status_t steps_read(sg_job_t *job, const sg_workflow_t *workflow, bool final,
                       sg_error_t *error)
{
    SG_TRY(check_backend(node_find(&workflow->top, "backend"), error));
    SG_TRY(read_devices(job, &workflow->top, error));
    SG_TRY(read_on_error(job, &workflow->top, error));
    job->n_steps = 0;
    SG_NEW(&job->heap, job->steps, node_count(&workflow->steps));
    for (const entry_t *at = workflow->steps.entries; at; at = at->next) {
        step_t *step = &job->steps[job->n_steps++];
        *step = (step_t){.host = host_services, .job = job, .node = at->value};
        SG_PRINT(&job->heap, step->name, "%s", at->key->text);
        SG_PRINT(&job->heap, step->where, "%s", at->value->where);
        SG_TRY(read_device(step, error));
        SG_TRY(load_step(step, workflow, final, error));
        SG_TRY(read_own_on_error(step, workflow, error));
        SG_TRY(settings_read(step, error));
        SG_TRY(links_read(step, error));
        const sg_finishing_t *finishing = sink_extension(step, SG_FINISHING);
        if (finishing && !finishing->is_needed(step->settings)) {
            step->module.vtable.finish = NULL;
        }
    }
    if (job->n_steps == 0) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: found no steps, expected 'steps:' with some",
                       workflow->steps.where);
    }
    return SG_OK;
}
