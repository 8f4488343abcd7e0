/* Reads and checks the layers of a detector in YAML. */
#include "layers.h"

#include <sagitta/text/file.h>
#include <sagitta/text/number.h>
#include <sagitta/text/units.h>

#include <sagitta/physics/modules.h>
#include <yaml.h>

#define MAX_LAYERS 1000
#define MAX_BRACKETS 1000 /* open at once; libyaml is slow on deep nesting */
#define FAR 1e6           /* mm */

enum {
    R,
    X,
    Y,
    Z,
    MATERIAL,
    PITCH,
    MODULE,
    STEREO,
    GAP,
    THICKNESS,
    VOLUME,
    KEYS
};

/* Those from PITCH on are about sensors. */
static const struct {
    const char *name, *unit;
    double min, max;
    uint32_t most; /* numbers */
} keys[KEYS] = {
    [R] = {"r", "mm", 0, FAR, 2},
    [X] = {"x", "mm", -FAR, FAR, 2},
    [Y] = {"y", "mm", -FAR, FAR, 2},
    [Z] = {"z", "mm", -FAR, FAR, 2},
    [MATERIAL] = {"x_over_x0", "", 0, 100, 1},
    [PITCH] = {"pitch", "mm", 1e-4, FAR, 2},
    [MODULE] = {"module", "mm", 1, FAR, 2},
    [STEREO] = {"stereo", "rad", -SG_PI / 2 - 1e-9, SG_PI / 2 + 1e-9, 1},
    [GAP] = {"gap", "mm", 0.01, 100, 1},
    [THICKNESS] = {"thickness", "mm", 1e-3, 100, 1},
    [VOLUME] = {"volume", "", 1, SG_MAX_VOLUME, 1}};

typedef struct {
    uint32_t count, line;
    double items[2];
} value_t;

typedef struct {
    yaml_document_t document;
    uint32_t line; /* the latest looked at, for a fault */
} reader_t;

static const yaml_node_t *visit(reader_t *reader, int id)
{
    const yaml_node_t *node = yaml_document_get_node(&reader->document, id);
    reader->line = (uint32_t)node->start_mark.line + 1;
    return node;
}

static const char *text_of(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE
               ? (const char *)node->data.scalar.value
           : node->type == YAML_SEQUENCE_NODE ? "[...]"
                                              : "{...}";
}

static sg_status_t read_number(const char *text, uint32_t key, double *value,
                               sg_error_t *error)
{
    sg_decimal_t number;
    const char *unit = sg_scan_decimal(text, '.', &number);
    if (!unit) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found '%.40s', expected a number", text);
    }
    unit += strspn(unit, " ");
    sg_scale_t scale = {1, 100};
    if (key != MATERIAL || strcmp(unit, "%") != 0) {
        SG_TRY(
            sg_unit_scale(unit, strlen(unit), keys[key].unit, &scale, error));
    }
    *value = sg_scaled(sg_decimal_to_f64(&number), scale);
    if (!(*value >= keys[key].min && *value <= keys[key].max) ||
        (key == VOLUME && *value != sg_floor(*value))) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %.40s, expected %s%g to %g %s", text,
                       key == VOLUME ? "a whole number from " : "",
                       keys[key].min, keys[key].max, keys[key].unit);
    }
    return SG_OK;
}

static sg_status_t read_value(reader_t *reader, int id, uint32_t key,
                              value_t *value, sg_error_t *error)
{
    const yaml_node_t *node = visit(reader, id);
    const bool is_list = node->type == YAML_SEQUENCE_NODE;
    const int *items = is_list ? node->data.sequence.items.start : &id;
    value->line = reader->line;
    value->count =
        is_list ? (uint32_t)(node->data.sequence.items.top - items) : 1;
    if (value->count < 1 || value->count > keys[key].most) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %u numbers, expected one%s", value->count,
                       keys[key].most > 1 ? " or two" : "");
    }
    for (uint32_t i = 0; i < value->count; i++) {
        SG_TRY(read_number(text_of(visit(reader, items[i])), key,
                           &value->items[i], error));
    }
    if (key <= Z && value->count == 2 &&
        value->items[1] - value->items[0] < 1e-3) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found [%g, %g], expected a range that ascends",
                       value->items[0], value->items[1]);
    }
    return SG_OK;
}

static sg_status_t read_values(reader_t *reader, const yaml_node_t *node,
                               value_t values[KEYS], sg_error_t *error)
{
    if (node->type != YAML_MAPPING_NODE) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found '%.40s', expected a layer such as {r: 30, z: "
                       "[-100, 100], x_over_x0: 0.003}",
                       text_of(node));
    }
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const char *name = text_of(visit(reader, pair->key));
        uint32_t key = 0;
        while (key < KEYS && strcmp(name, keys[key].name) != 0) {
            key++;
        }
        if (key == KEYS) {
            return SG_FAIL(
                error, SG_ERROR_INPUT,
                "found '%.40s', expected r, x, y, z, x_over_x0, pitch, "
                "module, stereo, gap, thickness or volume",
                name);
        }
        if (values[key].count) {
            return SG_FAIL(error, SG_ERROR_INPUT, "found '%s' twice in a layer",
                           name);
        }
        SG_TRY(sg_failed_at(
            read_value(reader, pair->value, key, &values[key], error), error,
            "%s", name));
    }
    return SG_OK;
}

static sg_status_t set_form(const value_t *v, layer_t *layer, sg_error_t *error)
{
    const bool is_round = !v[X].count && !v[Y].count;
    uint32_t along = Y;
    if (is_round && v[R].count == 1 && v[Z].count == 2 && v[R].items[0] > 0) {
        layer->kind = LAYER_BARREL;
        along = Z;
    } else if (is_round && v[Z].count == 1 && v[R].count == 2) {
        layer->kind = LAYER_DISC;
        along = R;
    } else if (v[Z].count == 1 && v[X].count == 2 && v[Y].count == 2 &&
               !v[R].count) {
        layer->kind = LAYER_PLANE;
    } else {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "expected a barrel (an r above 0 and a range of z), a "
                       "disc (a z and a "
                       "range of r) or a plane (a z and ranges of x and y)");
    }
    layer->at = v[along == Z ? R : Z].items[0];
    memcpy(layer->ranges[0], v[X].items, sizeof v[X].items);
    memcpy(layer->ranges[1], v[along].items, sizeof v[along].items);
    return SG_OK;
}

/* What a key needs beside it, or NULL if it has that. */
static const char *lack_of(const value_t *v, uint32_t key)
{
    if (!v[PITCH].count) {
        return "a pitch, since a layer without one is passive";
    }
    if (key == STEREO && v[PITCH].count != 1) {
        return "strips, which have one number as their pitch";
    }
    if (key == GAP && v[STEREO].items[0] == 0) {
        return "a stereo angle";
    }
    for (uint32_t i = 0; key == MODULE && i < v[PITCH].count; i++) {
        if (v[MODULE].items[i] > v[PITCH].items[i] * SG_MAX_CHANNELS) {
            return "at most 65536 channels each way";
        }
    }
    return key == MODULE && v[MODULE].count != 2 ? "a width and a length"
                                                 : NULL;
}

static double given_or(const value_t *value, int item, double otherwise)
{
    return value->count ? value->items[item] : otherwise;
}

static sg_status_t read_layer(reader_t *reader, int id, layer_t *layer,
                              sg_error_t *error)
{
    const yaml_node_t *node = visit(reader, id);
    value_t v[KEYS] = {{0}};
    *layer = (layer_t){.line = reader->line};
    SG_TRY(read_values(reader, node, v, error));
    reader->line = layer->line;
    SG_TRY(set_form(v, layer, error));
    if (!v[MATERIAL].count) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "found a layer without x_over_x0; give 0 for no material");
    }
    for (uint32_t key = MODULE; key < KEYS; key++) {
        if (v[key].count && lack_of(v, key)) {
            reader->line = v[key].line;
            return SG_FAIL(error, SG_ERROR_INPUT, "'%s' needs %s",
                           keys[key].name, lack_of(v, key));
        }
    }
    layer->x_over_x0 = v[MATERIAL].items[0];
    for (int i = 0; i < 2; i++) {
        /* Whole channels fit the usual size. */
        const double usual = i ? 100 : 50,
                     pitch = layer->pitch[i] = v[PITCH].items[i];
        const double channels = pitch > 0 ? sg_floor(usual / pitch) : 0;
        layer->module[i] = given_or(
            &v[MODULE], i,
            pitch > 0 ? pitch * greater(1, lesser(channels, 20000)) : usual);
    }
    layer->stereo = v[STEREO].items[0];
    layer->gap = given_or(&v[GAP], 0, 1);
    layer->thickness = v[THICKNESS].items[0];
    layer->volume = (uint32_t)given_or(&v[VOLUME], 0,
                                       layer->kind == LAYER_PLANE    ? 1
                                       : layer->kind == LAYER_BARREL ? BARREL
                                       : layer->at < 0 ? NEGATIVE_ENDCAP
                                                       : POSITIVE_ENDCAP);
    return SG_OK;
}

static sg_status_t read_list(reader_t *reader, const yaml_node_t *list,
                             sg_buffer_t *layers, sg_error_t *error)
{
    const int *items = list->data.sequence.items.start;
    const ptrdiff_t count = list->type == YAML_SEQUENCE_NODE
                                ? list->data.sequence.items.top - items
                                : 0;
    if (count < 1 || count > MAX_LAYERS) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "layers: expected a list of 1 to %d", MAX_LAYERS);
    }
    for (ptrdiff_t i = 0; i < count; i++) {
        layer_t layer;
        SG_TRY(read_layer(reader, items[i], &layer, error));
        SG_TRY(sg_buffer_add(layers, &layer, sizeof layer, error));
    }
    return SG_OK;
}

static sg_status_t read_root(reader_t *reader, sg_buffer_t *layers,
                             sg_error_t *error)
{
    const yaml_node_t *root = yaml_document_get_root_node(&reader->document);
    const bool is_map = root && root->type == YAML_MAPPING_NODE;
    bool has_version = false;
    for (const yaml_node_pair_t *pair = is_map ? root->data.mapping.pairs.start
                                               : NULL;
         pair && pair < root->data.mapping.pairs.top; pair++) {
        const yaml_node_t *value = visit(reader, pair->value);
        const char *name = text_of(visit(reader, pair->key));
        if (strcmp(name, "layers") == 0 && !layers->bytes) {
            SG_TRY(read_list(reader, value, layers, error));
        } else if (strcmp(name, "version") != 0) {
            return SG_FAIL(
                error, SG_ERROR_INPUT,
                "found '%.40s', expected version and layers, once each", name);
        } else if (strcmp(text_of(value), "1") != 0) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "version: found '%.40s', expected 1",
                           text_of(value));
        } else {
            has_version = true;
        }
    }
    reader->line = 1;
    return has_version && layers->bytes
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_INPUT,
                         "expected `version: 1` and a list of `layers`");
}

static sg_status_t load(yaml_parser_t *parser, reader_t *reader,
                        sg_error_t *error)
{
    if (yaml_parser_load(parser, &reader->document)) {
        return SG_OK;
    }
    reader->line = (uint32_t)parser->problem_mark.line + 1;
    return parser->problem
               ? SG_FAIL(error, SG_ERROR_INPUT, "%s", parser->problem)
               : SG_NO_MEMORY(error);
}

static sg_status_t parse(yaml_parser_t *parser, const sg_buffer_t *text,
                         reader_t *reader, sg_buffer_t *layers,
                         sg_error_t *error)
{
    for (size_t i = 0, open = 0; i < text->bytes; i++) {
        const char c = text->data[i];
        open +=
            (size_t)((c == '[' || c == '{') - (open && (c == ']' || c == '}')));
        if (open > MAX_BRACKETS) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found more than the limit of %d open brackets",
                           MAX_BRACKETS);
        }
    }
    yaml_parser_set_input_string(parser, (const unsigned char *)text->data,
                                 text->bytes);
    SG_TRY(load(parser, reader, error));
    const sg_status_t status = read_root(reader, layers, error);
    yaml_document_delete(&reader->document);
    SG_TRY(status);
    SG_TRY(load(parser, reader, error));
    const bool has_more =
        yaml_document_get_root_node(&reader->document) && visit(reader, 1);
    yaml_document_delete(&reader->document);
    return has_more ? SG_FAIL(error, SG_ERROR_INPUT,
                              "found a second document, expected one")
                    : SG_OK;
}

sg_status_t read_layers(const char *path, sg_buffer_t *layers,
                        sg_error_t *error)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) {
        return SG_NO_MEMORY(error);
    }
    sg_buffer_t text = {0};
    sg_status_t status = sg_read_text(path, &text, error);
    if (status == SG_OK) {
        reader_t reader = {0};
        status = parse(&parser, &text, &reader, layers, error);
        status = sg_in_line(status, path, reader.line, error);
    }
    yaml_parser_delete(&parser);
    free(text.data);
    return status;
}
