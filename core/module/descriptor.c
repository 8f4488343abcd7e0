/* Checks a module's descriptor, and copies it into structs of today's sizes. */
#include "module/loader.h"

#include "workflow/value.h"

#include <string.h>

#define BAD(...) SG_FAIL(error, SG_ERROR_MODULE, __VA_ARGS__)

const char *kind_name(uint32_t kind)
{
    static const char *const names[] = {
        NULL, "algorithm", "source", "sink", "provider", "runtime", "service"};
    return kind < SG_COUNT(names) ? names[kind] : NULL;
}

const char *field_type_name(uint32_t type)
{
    static const char *const names[] = {
        NULL,     "rows",    "events",  "uint8", "uint16",
        "uint32", "uint64",  "int8",    "int16", "int32",
        "int64",  "float32", "float64", "index", "list"};
    return type < SG_COUNT(names) ? names[type] : NULL;
}

static void copy_row(void *to, size_t size, const void *rows, uint32_t index)
{
    sg_copy_sized(to, size, sg_table_row(rows, index), *(const uint32_t *)rows);
}

static void or_empty(const char **text)
{
    *text = *text ? *text : "";
}

static sg_status_t read_schema(sg_heap_t *heap, sg_port_t *port,
                               sg_error_t *error)
{
    const sg_schema_t *exported = port->schema;
    sg_schema_t *schema;
    sg_field_t *fields;
    if (!exported->n_fields || !exported->fields) {
        return BAD("port '%s' has a schema with no fields", port->name);
    }
    SG_NEW(heap, schema, 1);
    SG_NEW(heap, fields, exported->n_fields);
    *schema = (sg_schema_t){sizeof *schema, exported->n_fields, fields};
    for (uint32_t i = 0; i < schema->n_fields; i++) {
        sg_field_t *field = &fields[i];
        copy_row(field, sizeof *field, exported->fields, i);
        field->size = sizeof *field;
        or_empty(&field->unit);
        or_empty(&field->help);
        if (!field->name || !field_type_name(field->type) ||
            !sg_field_is_block(fields[0].type)) {
            return BAD("port '%s', field %u: expected a name, a known type, "
                       "and a block as the first field",
                       port->name, i);
        }
        SG_PRINT(heap, field->name, "%s", field->name);
        SG_PRINT(heap, field->unit, "%s", field->unit);
        SG_PRINT(heap, field->help, "%s", field->help);
    }
    port->schema = schema;
    return SG_OK;
}

sg_status_t descriptor_port(sg_heap_t *heap, const sg_port_t *exported,
                            sg_port_t *port, sg_error_t *error)
{
    copy_row(port, sizeof *port, exported, 0);
    port->size = sizeof *port;
    or_empty(&port->help);
    if (!port->name || !port->schema == !port->layout) {
        return BAD("a port needs a name, and either a schema or a layout");
    }
    SG_PRINT(heap, port->name, "%s", port->name);
    SG_PRINT(heap, port->help, "%s", port->help);
    return port->schema ? read_schema(heap, port, error) : SG_OK;
}

static const sg_learning_t *learning_of(const module_t *module)
{
    return module->about.kind == SG_KIND_SINK && module->vtable.extension
               ? module->vtable.extension(SG_LEARNING)
               : NULL;
}

static sg_status_t read_ports(sg_heap_t *heap, module_t *module,
                              sg_error_t *error)
{
    sg_module_t *about = &module->about;
    sg_port_t *ports;
    SG_NEW(heap, ports, about->n_ports);
    for (uint32_t i = 0; i < about->n_ports; i++) {
        sg_port_t *port = &ports[i];
        SG_TRY(
            descriptor_port(heap, sg_table_row(about->ports, i), port, error));
        const bool output = port->flags & SG_OUTPUT;
        const uint32_t kind = about->kind;
        const bool allowed =
            port->schema ? kind == SG_KIND_ALGORITHM ||
                               kind == (output ? SG_KIND_SOURCE : SG_KIND_SINK)
                         : !output || kind == SG_KIND_PROVIDER ||
                               (module->learning && module->vtable.provide);
        if (!allowed) {
            return BAD("port '%s': a module of kind %s cannot %s %s",
                       port->name, kind_name(kind), output ? "make" : "take",
                       port->schema ? "a collection" : "conditions");
        }
    }
    about->ports = ports;
    return SG_OK;
}

static sg_status_t read_params(sg_heap_t *heap, sg_module_t *about,
                               sg_error_t *error)
{
    sg_param_t *params;
    SG_NEW(heap, params, about->n_params);
    for (uint32_t i = 0; i < about->n_params; i++) {
        sg_param_t *param = &params[i];
        copy_row(param, sizeof *param, about->params, i);
        param->size = sizeof *param;
        or_empty(&param->unit);
        or_empty(&param->choices);
        or_empty(&param->help);
        const size_t bytes = value_bytes(param->type);
        if (!param->name || !bytes ||
            param->offset + bytes > about->settings_bytes) {
            return BAD("parameter %u: expected a name, a known type and a "
                       "place within the settings",
                       i);
        }
    }
    about->params = params;
    return SG_OK;
}

static uint64_t one_event(SG_UNUSED const void *self)
{
    return 1;
}

static sg_event_id_t by_index(SG_UNUSED const void *self, uint64_t index)
{
    return (sg_event_id_t){.event = index};
}

static sg_status_t write_nothing(SG_UNUSED void *self,
                                 SG_UNUSED sg_batch_t *batch,
                                 SG_UNUSED sg_error_t *error)
{
    return SG_OK;
}

static void fill_defaults(sg_vtable_t *v)
{
    v->write = v->write ? v->write : write_nothing;
    v->count = v->count ? v->count : one_event;
    v->identify = v->identify ? v->identify : by_index;
}

static const char *missing_slots(const module_t *module)
{
    const sg_vtable_t *v = &module->vtable;
    const sg_runtime_t *r = &module->runtime;
    switch (module->about.kind) {
    case SG_KIND_ALGORITHM:
        return v->run ? NULL : "run";
    case SG_KIND_SOURCE:
        return v->read ? NULL : "read";
    case SG_KIND_SINK:
        if (module->learning) {
            return module->learning->observe && module->learning->conclude
                       ? NULL
                       : "observe and conclude, to learn";
        }
        return v->write ? NULL : "write";
    case SG_KIND_SERVICE:
        return v->extension ? NULL : "extension";
    case SG_KIND_PROVIDER:
        return v->provide ? NULL : "provide";
    default:
        return r->count && r->describe && r->open && r->close && r->allocate &&
                       r->release && r->stream_create && r->stream_destroy &&
                       r->stream_enter && r->wait && r->copy && r->fill &&
                       r->scan && r->sort && r->mark_create &&
                       r->mark_destroy && r->mark && r->seconds_between
                   ? NULL
                   : "every slot that is not marked optional";
    }
}

sg_status_t descriptor_read(sg_heap_t *heap, const sg_module_t *exported,
                            module_t *module, sg_error_t *error)
{
    if (exported->abi_major != SG_ABI_MAJOR) {
        return BAD("found ABI version %u.%u, expected %u.x; use a module and "
                   "a Sagitta of the same major version",
                   exported->abi_major, exported->abi_minor, SG_ABI_MAJOR);
    }
    if (exported->abi_minor > SG_ABI_MINOR) {
        return BAD("found ABI version %u.%u, expected at most %u.%u; use a "
                   "newer Sagitta",
                   exported->abi_major, exported->abi_minor, SG_ABI_MAJOR,
                   SG_ABI_MINOR);
    }
    *module = (module_t){0};
    sg_module_t *about = &module->about;
    sg_copy_sized(about, sizeof *about, exported, exported->size);
    or_empty(&about->help);
    if (!about->name || !about->backend || !kind_name(about->kind) ||
        (about->n_ports && !about->ports) ||
        (about->n_params && !about->params) ||
        (about->n_faults && !about->faults)) {
        return BAD("its descriptor needs a name, a back end, a known kind and "
                   "the tables that it counts");
    }
    if (about->vtable) {
        copy_row(&module->vtable, sizeof module->vtable, about->vtable, 0);
    }
    if (about->runtime) {
        copy_row(&module->runtime, sizeof module->runtime, about->runtime, 0);
    }
    module->learning = learning_of(module);
    if (missing_slots(module)) {
        return BAD("a module of kind %s needs %s", kind_name(about->kind),
                   missing_slots(module));
    }
    fill_defaults(&module->vtable);
    SG_TRY(read_ports(heap, module, error));
    return read_params(heap, about, error);
}
