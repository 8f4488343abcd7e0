/* Modules, plugins and devices, described as JSON. */
#include "module/backend.h"
#include <sagitta/text/json.h>

#include <limits.h>
#include <sagitta/sagitta.h>
#include <stdlib.h>
#include <string.h>

const char *sg_version(void)
{
    return SG_VERSION;
}

sg_status_t sg_data_path(const char *name, char **path, sg_error_t *error)
{
    char library[PATH_MAX], joined[2 * PATH_MAX];
    library_folder(library);
    (void)snprintf(joined, sizeof joined, "%s/" SG_DATA_FROM_LIBRARY "/%s",
                   library, name);
    char *found = realpath(joined, NULL);
    if (!found) {
        return SG_FAIL(error, SG_ERROR_IO, "cannot find %.4000s", joined);
    }
    *path = found;
    return SG_OK;
}

static sg_status_t finish(sg_status_t status, sg_heap_t *heap,
                          json_object *object, char **json, sg_error_t *error)
{
    sg_heap_free(heap);
    if (status != SG_OK) {
        json_object_put(object);
        return status;
    }
    return sg_json_finish(object, json, error);
}

static void describe_module(json_object *to, const module_t *module)
{
    const sg_module_t *about = &module->about;
    sg_json_text(to, "name", about->name);
    sg_json_text(to, "kind", kind_name(about->kind));
    sg_json_text(to, "backend", about->backend);
    sg_json_text(to, "version", about->version);
    sg_json_text(to, "help", about->help);
    sg_json_text(to, "path", module->path);
}

sg_status_t sg_list_modules(char **json, sg_error_t *error)
{
    sg_heap_t heap = {0};
    json_object *list = json_object_new_array();
    const char **paths;
    const sg_status_t status = module_list(&heap, &paths, error);
    for (; status == SG_OK && *paths; paths++) {
        json_object *entry = sg_json_entry(list);
        module_t module;
        sg_error_t reason;
        if (module_load(&heap, *paths, &module, &reason) == SG_OK) {
            describe_module(entry, &module);
        } else {
            sg_json_text(entry, "path", *paths);
            sg_json_text(entry, "error", reason.text);
        }
    }
    return finish(status, &heap, list, json, error);
}

static void describe_port(json_object *to, const sg_port_t *port)
{
    sg_json_text(to, "name", port->name);
    sg_json_text(to, "direction", port->flags & SG_OUTPUT ? "output" : "input");
    sg_json_flag(to, "optional", port->flags & SG_OPTIONAL);
    sg_json_text(to, "help", port->help);
    if (!port->schema) {
        sg_json_text(to, "layout", port->layout);
        sg_json_count(to, "version", port->version);
        return;
    }
    json_object *fields = sg_json_list(to, "fields");
    for (uint32_t i = 0; i < port->schema->n_fields; i++) {
        const sg_field_t *field = &port->schema->fields[i];
        json_object *entry = sg_json_entry(fields);
        sg_json_text(entry, "name", field->name);
        sg_json_text(entry, "type", field_type_name(field->type));
        sg_json_text(entry, "unit", field->unit + (*field->unit == '?'));
        sg_json_flag(entry, "optional",
                     *field->unit == '?' && !(port->flags & SG_OUTPUT));
        sg_json_text(entry, "help", field->help);
    }
}

static void describe_param(json_object *to, const sg_param_t *param)
{
    static const char *const types[] = {
        NULL,     "boolean",  "integer", "number", "text",       "path",
        "choice", "integers", "numbers", "texts",  "collections"};
    const uint32_t type = param->type;
    sg_json_text(to, "name", param->name);
    sg_json_text(to, "type", types[type]);
    sg_json_text(to, "default", param->fallback);
    sg_json_text(to, "unit", param->unit);
    sg_json_text(to, "help", param->help);
    if (type == SG_PARAM_CHOICE) {
        sg_json_text(to, "choices", param->choices);
    }
    if (param->length) {
        sg_json_count(to, "length", param->length);
    }
    const bool numeric = type == SG_PARAM_INT || type == SG_PARAM_REAL ||
                         type == SG_PARAM_INTS || type == SG_PARAM_REALS;
    if (numeric && param->min > -SG_ANY) {
        sg_json_number(to, "min", param->min);
    }
    if (numeric && param->max < SG_ANY) {
        sg_json_number(to, "max", param->max);
    }
}

sg_status_t sg_describe_plugin(const char *name, char **json, sg_error_t *error)
{
    sg_heap_t heap = {0};
    json_object *to = json_object_new_object();
    module_t module;
    const sg_status_t status = module_load_any(&heap, name, &module, error);
    if (status == SG_OK) {
        describe_module(to, &module);
        json_object *ports = sg_json_list(to, "ports");
        for (uint32_t i = 0; i < module.about.n_ports; i++) {
            describe_port(sg_json_entry(ports), &module.about.ports[i]);
        }
        json_object *params = sg_json_list(to, "parameters");
        for (uint32_t i = 0; i < module.about.n_params; i++) {
            describe_param(sg_json_entry(params), &module.about.params[i]);
        }
    }
    return finish(status, &heap, to, json, error);
}

sg_status_t sg_find_service(const char *file, const char *extension,
                            const void **service, sg_error_t *error)
{
    sg_heap_t heap = {0};
    module_t module;
    const sg_status_t status = module_load(&heap, file, &module, error);
    sg_heap_free(&heap);
    SG_TRY(status);
    const void *found =
        module.vtable.extension ? module.vtable.extension(extension) : NULL;
    if (!found) {
        return SG_FAIL(error, SG_ERROR_MODULE, "%s does not offer %s", file,
                       extension);
    }
    *service = found;
    return SG_OK;
}

static void list_backend(sg_heap_t *heap, json_object *list, const char *name)
{
    module_t runtime;
    sg_error_t reason;
    uint32_t count = 0;
    if (backend_load(heap, name, &runtime, &count, &reason) != SG_OK) {
        json_object *entry = sg_json_entry(list);
        sg_json_text(entry, "backend", name);
        sg_json_text(entry, "error", reason.text);
        return;
    }
    for (uint32_t index = 0; index < count; index++) {
        json_object *entry = sg_json_entry(list);
        sg_device_info_t info;
        sg_json_text(entry, "backend", name);
        sg_json_count(entry, "index", index);
        if (backend_describe(&runtime, index, &info, &reason) != SG_OK) {
            sg_json_text(entry, "error", reason.text);
            continue;
        }
        sg_json_text(entry, "name", info.name);
        sg_json_text(entry, "memory_space", info.memory_space);
        sg_json_count(entry, "memory_bytes", info.memory_bytes);
        sg_json_count(entry, "compute_units", info.compute_units);
        sg_json_count(entry, "warp_size", info.warp_size);
        sg_json_count(entry, "rank", info.rank);
    }
}

sg_status_t sg_list_devices(char **json, sg_error_t *error)
{
    sg_heap_t heap = {0};
    json_object *list = json_object_new_array();
    for (uint32_t i = 0; i < SG_COUNT(known_backends); i++) {
        list_backend(&heap, list, known_backends[i]);
    }
    return finish(SG_OK, &heap, list, json, error);
}
