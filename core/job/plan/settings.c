/* Reads a step's keys against its module's parameters and ports. */
#include "job/job.h"

#include "workflow/value.h"

#include <string.h>

enum { MAX_LISTED = 256 };

static const char *const step_keys[] = {"plugin", "backend", "device",
                                        "inputs", "outputs", "on_error"};

/* Records of format 1 may list these, which never had an effect. */
static bool is_retired(const step_t *step, const node_t *key)
{
    static const char *const names[] = {"r_min", "z_align", "r_align",
                                        "sigma_error"};
    bool listed = false;
    for (uint32_t i = 0; i < SG_COUNT(names); i++) {
        listed |= strcmp(key->text, names[i]) == 0;
    }
    return listed && strcmp(step->module.about.name, "seeding") == 0;
}

/* A file's parameter that was meant for a plugin that --set has replaced. */
static bool is_left_over(const step_t *step, const entry_t *key)
{
    const node_t *plugin = node_find(step->node, "plugin");
    return plugin->replaces && key->value->layer &&
           key->value->layer < plugin->layer;
}

static sg_status_t known_key(const step_t *step, const node_t *key,
                             sg_error_t *error)
{
    const sg_module_t *about = &step->module.about;
    sg_guess_t guess = {.word = key->text};
    for (uint32_t i = 0; i < about->n_params + SG_COUNT(step_keys); i++) {
        const char *name = i < about->n_params ? about->params[i].name
                                               : step_keys[i - about->n_params];
        if (sg_guess_offer(&guess, name)) {
            return SG_OK;
        }
    }
    return SG_UNKNOWN(&guess, error, SG_ERROR_WORKFLOW,
                      "%s: unknown parameter '%s' of %s", key->where, key->text,
                      about->name);
}

static sg_status_t read_default(step_t *step, const sg_param_t *param,
                                sg_error_t *error)
{
    sg_heap_t *heap = &step->job->heap;
    node_t *node;
    if (!param->fallback) {
        return SG_OK;
    }
    SG_TRY(
        document_value(heap, param->fallback, step->module.path, &node, error));
    return node_is_null(node)
               ? SG_OK
               : value_read(heap, param, node, step->settings, error);
}

/* Records of format 1 may have 0 for a number that was not set. */
static bool is_unset(const sg_param_t *param, const node_t *node)
{
    return node->is_recorded && param->fallback && !*param->fallback &&
           (param->type == SG_PARAM_INT || param->type == SG_PARAM_REAL) &&
           param->min > 0 && node->text && strcmp(node->text, "0") == 0;
}

static sg_status_t read_param(step_t *step, uint32_t index, sg_error_t *error)
{
    sg_heap_t *heap = &step->job->heap;
    const sg_param_t *param = &step->module.about.params[index];
    const node_t *node = node_find(step->node, param->name);
    SG_TRY(read_default(step, param, error));
    if (!node || is_unset(param, node)) {
        step->missing =
            step->missing || param->fallback ? step->missing : param;
        return SG_OK;
    }
    /* A record spells out the defaults too. But for an unset number that may
     * have either sign, 0 is a value like any other. */
    const bool has_none = param->type == SG_PARAM_REAL && param->min < 0 &&
                          param->fallback && !*param->fallback;
    json_object *before =
        node->is_recorded && !has_none ? report_setting(step, param) : NULL;
    const sg_status_t status =
        value_read(heap, param, node, step->settings, error);
    json_object *after = before ? report_setting(step, param) : NULL;
    const bool is_default = before && json_object_equal(before, after);
    json_object_put(before);
    json_object_put(after);
    if (status == SG_OK && !is_default) {
        origin_t *origin = &step->origins[index];
        *origin = (origin_t){node->layer, node->is_recorded, NULL};
        SG_PRINT(heap, origin->where, "%s", node->where);
    }
    return status;
}

/* Where the parameter that a message opens with was set, if it was. */
static const char *place_of(const step_t *step, const char *message)
{
    const size_t length = strcspn(message, " :,");
    for (const entry_t *key = step->node->entries; key; key = key->next) {
        if (strlen(key->key->text) == length &&
            strncmp(key->key->text, message, length) == 0) {
            return key->value->where;
        }
    }
    return step->where;
}

sg_status_t settings_read(step_t *step, sg_error_t *error)
{
    const sg_module_t *about = &step->module.about;
    for (const entry_t *key = step->node->entries; key; key = key->next) {
        if (!is_left_over(step, key) &&
            !(key->value->is_recorded && is_retired(step, key->key))) {
            SG_TRY(known_key(step, key->key, error));
        }
    }
    SG_GOT(step->settings =
               sg_heap_take(&step->job->heap, 1, about->settings_bytes));
    SG_NEW(&step->job->heap, step->origins, about->n_params);
    for (uint32_t i = 0; i < about->n_params; i++) {
        SG_TRY(read_param(step, i, error));
    }
    sg_error_set(error, "it refuses its settings");
    if (!step->missing && step->module.vtable.check &&
        step->module.vtable.check(step->settings, error) != SG_OK) {
        sg_error_prepend(error, "%s: step '%s': ", place_of(step, error->text),
                         step->name);
        return SG_ERROR_WORKFLOW;
    }
    return SG_OK;
}

sg_status_t settings_complete(const step_t *step, sg_error_t *error)
{
    const sg_param_t *param = step->missing;
    return param
               ? SG_FAIL(error, SG_ERROR_WORKFLOW,
                         "%s: step '%s' needs '%s' (%s); give it here or with "
                         "--set %s.%s=...",
                         step->where, step->name, param->name, param->help,
                         step->name, param->name)
               : SG_OK;
}

static sg_status_t rename_link(step_t *step, const entry_t *entry, bool output,
                               bool is_recorded, sg_error_t *error)
{
    sg_guess_t guess = {.word = entry->key->text};
    SG_TRY(
        node_expect(entry->value, NODE_SCALAR, "a collection's name", error));
    for (uint32_t i = 0; i < step->module.about.n_ports; i++) {
        link_t *link = &step->links[i];
        if (link->port.name && is_output(link) == output &&
            sg_guess_offer(&guess, link->port.name)) {
            SG_PRINT(&step->job->heap, link->name, "%s", entry->value->text);
            link->where = entry->value->where;
            link->named = true;
            return SG_OK;
        }
    }
    /* A record lists the inputs that nobody renamed too, and a later version
     * of the plugin may do without one. */
    if (is_recorded && !output && strcmp(guess.word, entry->value->text) == 0) {
        return SG_OK;
    }
    return SG_UNKNOWN(&guess, error, SG_ERROR_WORKFLOW,
                      "%s: unknown %s '%s' of %s", entry->key->where,
                      output ? "output" : "input", guess.word,
                      step->module.about.name);
}

static sg_status_t rename_links(step_t *step, bool output, sg_error_t *error)
{
    const node_t *map = node_find(step->node, output ? "outputs" : "inputs");
    if (map) {
        SG_TRY(node_expect(map, NODE_MAP, "{PORT: COLLECTION}", error));
        for (const entry_t *entry = map->entries; entry; entry = entry->next) {
            SG_TRY(rename_link(step, entry, output, map->is_recorded, error));
        }
    }
    return SG_OK;
}

static sg_texts_t collections_of(const step_t *step, const sg_param_t *param)
{
    sg_texts_t names = {0};
    if (param->type == SG_PARAM_COLLECTIONS) {
        memcpy(&names, (char *)step->settings + param->offset, sizeof names);
    }
    return names;
}

static void add_listed_links(step_t *step, const sg_param_t *param)
{
    const sg_texts_t names = collections_of(step, param);
    const node_t *list = node_find(step->node, param->name);
    const entry_t *item = list ? list->entries : NULL;
    for (uint64_t i = 0; i < names.count; i++) {
        step->links[step->n_links++] = (link_t){
            .port = {.size = sizeof(sg_port_t), .name = names.items[i]},
            .name = names.items[i],
            .where = item   ? item->value->where
                     : list ? list->where
                            : step->where};
        item = item ? item->next : NULL;
    }
}

/* A source's listed collections are outputs, which it has to describe. */
static sg_status_t describe_listed(step_t *step, uint32_t index,
                                   sg_error_t *error)
{
    link_t *link = &step->links[index];
    const sg_port_t *port =
        step->module.vtable.port
            ? step->module.vtable.port(step->settings, index)
            : NULL;
    if (!port || !port->schema) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: step '%s' cannot give '%s'", link->where,
                       step->name, link->name);
    }
    SG_TRY_AT(descriptor_port(&step->job->heap, port, &link->port, error),
              "%s: ", link->where);
    link->port.flags = SG_OUTPUT;
    return SG_OK;
}

sg_status_t links_read(step_t *step, sg_error_t *error)
{
    const sg_module_t *about = &step->module.about;
    uint64_t count = about->n_ports;
    for (uint32_t i = 0; i < about->n_params; i++) {
        count += collections_of(step, &about->params[i]).count;
    }
    if (count > about->n_ports + MAX_LISTED) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: step '%s' lists more than the limit of %d "
                       "collections",
                       step->where, step->name, MAX_LISTED);
    }
    SG_NEW(&step->job->heap, step->links, count);
    for (uint32_t i = 0; i < about->n_ports; i++) {
        link_t *link = &step->links[step->n_links++];
        const sg_port_t *port =
            step->module.vtable.port
                ? step->module.vtable.port(step->settings, i)
                : &about->ports[i];
        if (port) {
            SG_TRY_AT(
                descriptor_port(&step->job->heap, port, &link->port, error),
                "%s: ", step->module.path);
        }
        link->name = link->port.name;
        link->where = step->where;
    }
    for (uint32_t i = 0; i < about->n_params; i++) {
        add_listed_links(step, &about->params[i]);
    }
    if (step_kind(step) == SG_KIND_SOURCE) {
        SG_TRY(step->n_links > about->n_ports ? settings_complete(step, error)
                                              : SG_OK);
        for (uint32_t i = about->n_ports; i < step->n_links; i++) {
            SG_TRY(describe_listed(step, i, error));
        }
    }
    SG_TRY(rename_links(step, false, error));
    return rename_links(step, true, error);
}
