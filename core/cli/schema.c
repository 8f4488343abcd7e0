/* sagitta schema: a JSON Schema for workflows, from the parameter tables of all
 * plugins that can be found. */
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

/* Each plugin adds a rule to the step's "allOf", and its name to "examples". */
static const char skeleton[] =
    "{'$schema': 'http://json-schema.org/draft-07/schema#',"
    " 'title': 'Sagitta workflow', 'type': 'object', 'required': ['version'],"
    " 'additionalProperties': false,"
    " 'properties': {"
    "  'version': {'const': 1},"
    "  'include': {'type': ['string', 'array'], 'items': {'type': 'string'}},"
    "  'backend': {'$ref': '#/definitions/backend'},"
    "  'device': {'type': ['integer', 'array'], 'items': {'type': 'integer'}},"
    "  'on_error': {'enum': ['stop', 'skip']},"
    "  'steps': {'type': 'object',"
    "            'additionalProperties': {'if': {'const': 'none'},"
    "             'else': {'$ref': '#/definitions/step'}}}},"
    " 'definitions': {"
    "  'backend': {'enum': ['auto', 'cpu', 'cuda', 'hip', 'sycl']},"
    "  'ports': {'type': 'object', 'additionalProperties': {'type': 'string'}},"
    "  'step': {'type': 'object', 'allOf': [], 'properties': {"
    "   'plugin': {'type': 'string', 'examples': []},"
    "   'backend': {'$ref': '#/definitions/backend'},"
    "   'device': {'type': 'integer'},"
    "   'on_error': {'enum': ['stop', 'skip']},"
    "   'inputs': {'$ref': '#/definitions/ports'},"
    "   'outputs': {'$ref': '#/definitions/ports'}}}}}";

static const char rule_skeleton[] =
    "{'if': {'required': ['plugin'], 'properties': {'plugin': {}}},"
    " 'then': {'additionalProperties': false, 'properties': {"
    "  'plugin': true, 'backend': true, 'device': true, 'on_error': true,"
    "  'inputs': true, 'outputs': true}}}";

static json_object *at(json_object *object, const char *pointer)
{
    json_object *found = NULL;
    return json_pointer_get(object, pointer, &found) == 0 ? found : NULL;
}

static void copy(json_object *to, const char *key, json_object *value)
{
    if (value) {
        sg_json_put(to, key, json_object_get(value));
    }
}

/* Null always brings back the default, and a number with a unit is text. */
static json_object *scalar_schema(json_object *param, const char *type)
{
    json_object *schema = json_tokener_parse(
        strstr(type, "boolean")   ? "{'type': ['boolean', 'null']}"
        : strstr(type, "integer") ? "{'type': ['integer', 'null']}"
        : strstr(type, "choice")  ? "{'enum': [null]}"
        : !strstr(type, "number") ? "{'type': ['string', 'number', 'null']}"
                                  : "{'type': ['number', 'string', 'null'],"
                                    " 'pattern': '^[-+]?[.0-9]'}");
    for (const char *word = text_of(param, "choices"); *word;) {
        const size_t length = strcspn(word, "|");
        sg_json_push(member(schema, "enum"),
                     json_object_new_string_len(word, (int)length));
        word += length + (word[length] != '\0');
    }
    copy(schema, "minimum", member(param, "min"));
    copy(schema, "maximum", member(param, "max"));
    return schema;
}

static json_object *parameter_schema(json_object *param)
{
    const char *type = text_of(param, "type"), *unit = text_of(param, "unit");
    const char *fallback = text_of(param, "default");
    json_object *schema = scalar_schema(param, type);
    if (type[strlen(type) - 1] == 's') {
        json_object *list = json_tokener_parse(
            "{'type': ['array', 'string', 'number', 'null']}");
        sg_json_put(list, "items", schema);
        copy(list, "minItems", member(param, "length"));
        copy(list, "maxItems", member(param, "length"));
        schema = list;
    }
    char help[1024];
    (void)snprintf(help, sizeof help, "%s%s%s%s%s", text_of(param, "help"),
                   *unit ? "; in " : "", unit, *fallback ? "; default " : "",
                   fallback);
    sg_json_text(schema, "description", help);
    return schema;
}

static sg_status_t add_plugin(json_object *step, json_object *module,
                              sg_error_t *error)
{
    const char *name = text_of(module, "name");
    json_object *names = at(step, "/properties/plugin/examples"), *item;
    for (size_t i = 0; (item = item_of(names, i)); i++) {
        if (json_object_equal(item, member(module, "name"))) {
            return SG_OK;
        }
    }
    char *text, pattern[256];
    json_object *plugin;
    SG_TRY(json_of(sg_describe_plugin(text_of(module, "path"), &text, error),
                   &text, &plugin, error));
    json_object *rule = json_tokener_parse(rule_skeleton);
    (void)snprintf(pattern, sizeof pattern,
                   "(^|/)((cuda|hip|sycl)_)?%s(\\.so)?$", name);
    sg_json_text(at(rule, "/if/properties/plugin"), "pattern", pattern);
    for (size_t i = 0; (item = item_of(member(plugin, "parameters"), i)); i++) {
        sg_json_put(at(rule, "/then/properties"), text_of(item, "name"),
                    parameter_schema(item));
    }
    sg_json_push(member(step, "allOf"), rule);
    sg_json_push(names, json_object_new_string(name));
    json_object_put(plugin);
    return SG_OK;
}

int sg_command_schema(int argc, char **argv)
{
    if (argc != 1) {
        return cli_usage("schema: unexpected '%s'", argv[1]);
    }
    char *text = NULL;
    sg_error_t error;
    json_object *modules = NULL, *module;
    sg_status_t status =
        json_of(sg_list_modules(&text, &error), &text, &modules, &error);
    json_object *schema = json_tokener_parse(skeleton);
    for (size_t i = 0; status == SG_OK && (module = item_of(modules, i)); i++) {
        if (!member(module, "error") &&
            !strstr("runtime service", text_of(module, "kind"))) {
            status =
                add_plugin(at(schema, "/definitions/step"), module, &error);
        }
    }
    const char *shown = sg_json_show(schema);
    if (status == SG_OK) {
        status = shown && puts(shown) ? SG_OK : SG_NO_MEMORY(&error);
    }
    json_object_put(modules);
    json_object_put(schema);
    return cli_status(status, &error);
}
