/* Reads a step's keys against its module's parameters and ports. */
#include "job/job.h"

#include "workflow/value.h"

#include <string.h>

enum { MAX_LISTED = 256 };

static const char *const step_keys[] = {"plugin", "backend", "device",
                                        "inputs", "outputs", "on_error"};

static sg_status_t known_key(const step_t *step, const node_t *key,
                             sg_error_t *error)
{
    const sg_module_t *about = &step->module.about;
    sg_guess_t guess = {.word = key->text};
    for (uint32_t i = 0; i < about->n_params + SG_COUNT(step_keys); i++) {
        const char *name = i < about->n_params ? about->params[i].name
                                               : step_keys[i - about->n_params];
        if (strcmp(key->text, name) == 0) {
            return SG_OK;
        }
        sg_guess_offer(&guess, name);
    }
    sg_error_set(error, "%s: unknown parameter '%s' of %s", key->where,
                 key->text, about->name);
    sg_guess_tell(&guess, error);
    return SG_ERROR_WORKFLOW;
}

static sg_status_t read_param(step_t *step, const sg_param_t *param,
                              sg_error_t *error)
{
    sg_heap_t *heap = &step->job->heap;
    node_t *node = node_find(step->node, param->name);
    if (!node && !param->fallback) {
        step->missing = step->missing ? step->missing : param;
        return SG_OK;
    }
    if (!node) {
        SG_TRY(document_value(heap, param->fallback, step->module.path, &node,
                              error));
    }
    return node_is_null(node)
               ? SG_OK
               : value_read(heap, param, node, step->settings, error);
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
        SG_TRY(known_key(step, key->key, error));
    }
    SG_GOT(step->settings =
               sg_heap_take(&step->job->heap, 1, about->settings_bytes));
    for (uint32_t i = 0; i < about->n_params; i++) {
        SG_TRY(read_param(step, &about->params[i], error));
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
                               sg_error_t *error)
{
    sg_guess_t guess = {.word = entry->key->text};
    SG_TRY(
        node_expect(entry->value, NODE_SCALAR, "a collection's name", error));
    for (uint32_t i = 0; i < step->module.about.n_ports; i++) {
        link_t *link = &step->links[i];
        if (!link->port.name || is_output(link) != output) {
            continue;
        }
        if (strcmp(link->port.name, guess.word) == 0) {
            SG_PRINT(&step->job->heap, link->name, "%s", entry->value->text);
            link->where = entry->value->where;
            link->named = true;
            return SG_OK;
        }
        sg_guess_offer(&guess, link->port.name);
    }
    sg_error_set(error, "%s: unknown %s '%s' of %s", entry->key->where,
                 output ? "output" : "input", guess.word,
                 step->module.about.name);
    sg_guess_tell(&guess, error);
    return SG_ERROR_WORKFLOW;
}

static sg_status_t rename_links(step_t *step, bool output, sg_error_t *error)
{
    const node_t *map = node_find(step->node, output ? "outputs" : "inputs");
    if (map) {
        SG_TRY(node_expect(map, NODE_MAP, "{PORT: COLLECTION}", error));
        for (const entry_t *entry = map->entries; entry; entry = entry->next) {
            SG_TRY(rename_link(step, entry, output, error));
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
