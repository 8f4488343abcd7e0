#include "workflow/value.h"

#include "base/message.h"
#include <sagitta/text/number.h>
#include <sagitta/text/units.h>

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What follows the slash of "1/mm" or "/mm"; NULL for any other unit. */
static const char *divisor_of(const char *unit)
{
    unit += strncmp(unit, "1/", 2) == 0;
    return *unit == '/' ? unit + 1 : NULL;
}

static const sg_unit_word_t *find_unit(const char *name, bool inverse)
{
    name = inverse ? divisor_of(name) : name;
    for (const sg_unit_word_t *at = sg_unit_words; name && at->name; at++) {
        if (at->in_workflows && strcmp(at->name, name) == 0) {
            return at;
        }
    }
    return NULL;
}

static sg_status_t refuse(const sg_param_t *param, const node_t *node,
                          const char *expected, sg_error_t *error)
{
    return SG_FAIL(error, SG_ERROR_WORKFLOW, "%s: %s: found '%s', expected %s",
                   node->where, param->name, node->text, expected);
}

static sg_status_t convert(const sg_param_t *param, const node_t *node,
                           const char *name, double *value, sg_error_t *error)
{
    const bool inverse = divisor_of(param->unit) != NULL;
    const sg_unit_word_t *from = find_unit(name, inverse);
    const sg_unit_word_t *to = find_unit(param->unit, inverse);
    if (!*name || strcmp(name, param->unit) == 0) {
        return SG_OK;
    }
    if (from && to && from->quantity == to->quantity) {
        const sg_scale_t up = (inverse ? to : from)->scale;
        const sg_scale_t down = (inverse ? from : to)->scale;
        *value = sg_scaled(*value, up) * down.over / down.times;
        return SG_OK;
    }
    (void)refuse(param, node, "a number", error);
    if (!to) {
        sg_error_append(error, *param->unit ? " in %s" : " with no unit%s",
                        param->unit);
        return SG_ERROR_WORKFLOW;
    }
    sg_error_append(error, " in %s, or with a unit of %s%s:", param->unit,
                    inverse ? "inverse " : "", sg_quantity_names[to->quantity]);
    for (const sg_unit_word_t *at = sg_unit_words; at->name; at++) {
        if (at->in_workflows && at->quantity == to->quantity) {
            sg_error_append(error, " %s%s", inverse ? "1/" : "", at->name);
        }
    }
    return SG_ERROR_WORKFLOW;
}

static sg_status_t check_range(const sg_param_t *param, const node_t *node,
                               double value, sg_error_t *error)
{
    if (value >= param->min && value <= param->max) {
        return SG_OK;
    }
    (void)refuse(param, node, "a value", error);
    if (value < param->min && param->max >= SG_ANY) {
        sg_error_append(error, " of at least %.10g", param->min);
    } else {
        sg_error_append(error, " from %.10g to %.10g", param->min, param->max);
    }
    sg_error_append(error, "%s%s", *param->unit ? " " : "", param->unit);
    return SG_ERROR_WORKFLOW;
}

static sg_status_t read_real(const sg_param_t *param, const node_t *node,
                             double *value, sg_error_t *error)
{
    /* A program that embeds us may have a locale with a decimal comma. */
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    SG_GOT(plain);
    char *end;
    *value = strtod_l(node->text, &end, plain);
    freelocale(plain);
    if (end == node->text || !isfinite(*value)) {
        return refuse(param, node, "a finite number", error);
    }
    SG_TRY(convert(param, node, end + strspn(end, " *"), value, error));
    return check_range(param, node, *value, error);
}

/* As 1e6 or 12.0, where a double leaves no doubt. */
static bool is_whole(const char *text, int64_t *value)
{
    sg_decimal_t number;
    const char *const end = sg_scan_decimal(text, '.', &number);
    /* 1.000 may mean a thousand. */
    if (!end || *end || (number.exponent == -3 && end == number.end)) {
        return false;
    }
    const double real = sg_decimal_to_f64(&number);
    const bool whole = fabs(real) < 0x1p53 && real == floor(real);
    *value = whole ? (int64_t)real : 0;
    return whole;
}

static sg_status_t read_int(const sg_param_t *param, const node_t *node,
                            int64_t *value, sg_error_t *error)
{
    char *end;
    errno = 0;
    *value = strtoll(node->text, &end, 10);
    if (end == node->text || errno || (*end && !is_whole(node->text, value))) {
        return refuse(param, node, "a whole number", error);
    }
    return check_range(param, node, (double)*value, error);
}

uint32_t value_word(const char *words, const char *word)
{
    for (uint32_t index = 0;; index++) {
        const size_t length = strcspn(words, "|");
        if (strlen(word) == length && strncasecmp(words, word, length) == 0) {
            return index;
        }
        if (!words[length]) {
            return SG_NONE;
        }
        words += length + 1;
    }
}

static sg_status_t read_scalar(sg_heap_t *heap, const sg_param_t *param,
                               uint32_t type, const node_t *node, void *to,
                               sg_error_t *error)
{
    char what[128];
    (void)snprintf(what, sizeof what, "a single value for %s", param->name);
    SG_TRY(node_expect(node, NODE_SCALAR, what, error));
    uint32_t index;
    switch (type) {
    case SG_PARAM_BOOL:
        index = value_word("false|true|no|yes|off|on", node->text);
        *(bool *)to = index % 2;
        return index != SG_NONE ? SG_OK
                                : refuse(param, node, "true or false", error);
    case SG_PARAM_CHOICE:
        index = *(uint32_t *)to = value_word(param->choices, node->text);
        return index != SG_NONE ? SG_OK
                                : refuse(param, node, param->choices, error);
    case SG_PARAM_INT:
        return read_int(param, node, to, error);
    case SG_PARAM_REAL:
        return read_real(param, node, to, error);
    case SG_PARAM_PATH:
        SG_GOT(*(char **)to = node_path(heap, node));
        return SG_OK;
    default:
        SG_PRINT(heap, *(char **)to, "%s", node->text);
        return SG_OK;
    }
}

/* The type of a list's items, or 0 if `type` is no list. */
static uint32_t item_type(uint32_t type)
{
    switch (type) {
    case SG_PARAM_INTS:
        return SG_PARAM_INT;
    case SG_PARAM_REALS:
        return SG_PARAM_REAL;
    case SG_PARAM_TEXTS:
    case SG_PARAM_COLLECTIONS:
        return SG_PARAM_TEXT;
    default:
        return 0;
    }
}

/* A scalar stands for a list of one, or of what its commas separate. */
static sg_status_t split_scalar(sg_heap_t *heap, const node_t *node,
                                node_t *list, sg_error_t *error)
{
    entry_t **end = &list->entries;
    for (const char *at = node->text; at; end = &(*end)->next) {
        at += strspn(at, " ");
        SG_NEW(heap, *end, 1);
        SG_NEW(heap, (*end)->value, 1);
        *(*end)->value = *node;
        SG_PRINT(heap, (*end)->value->text, "%.*s", (int)strcspn(at, ","), at);
        at = strchr(at, ',');
        at = at ? at + 1 : NULL;
    }
    return SG_OK;
}

static sg_status_t read_list(sg_heap_t *heap, const sg_param_t *param,
                             const node_t *node, void *to, sg_error_t *error)
{
    const uint32_t type = item_type(param->type);
    node_t split = {.kind = NODE_LIST, .where = node->where};
    if (node->kind == NODE_SCALAR) {
        SG_TRY(split_scalar(heap, node, &split, error));
        node = &split;
    }
    SG_TRY(node_expect(node, NODE_LIST, "a list", error));
    const uint32_t count = node_count(node);
    if (param->length && count != param->length) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: %s: found %u values, expected %u", node->where,
                       param->name, count, param->length);
    }
    char *items = sg_heap_take(heap, count, value_bytes(type));
    SG_GOT(items);
    const sg_ints_t list = {(const int64_t *)(void *)items, count};
    memcpy(to, &list, sizeof list);
    for (const entry_t *item = node->entries; item; item = item->next) {
        SG_TRY(read_scalar(heap, param, type, item->value, items, error));
        items += value_bytes(type);
    }
    return SG_OK;
}

size_t value_bytes(uint32_t type)
{
    static const size_t scalars[] = {
        [SG_PARAM_BOOL] = sizeof(bool),   [SG_PARAM_INT] = sizeof(int64_t),
        [SG_PARAM_REAL] = sizeof(double), [SG_PARAM_TEXT] = sizeof(char *),
        [SG_PARAM_PATH] = sizeof(char *), [SG_PARAM_CHOICE] = sizeof(uint32_t)};
    if (item_type(type)) {
        return sizeof(sg_ints_t);
    }
    return type < SG_COUNT(scalars) ? scalars[type] : 0;
}

sg_status_t value_read(sg_heap_t *heap, const sg_param_t *param,
                       const node_t *node, void *settings, sg_error_t *error)
{
    void *to = (char *)settings + param->offset;
    return item_type(param->type)
               ? read_list(heap, param, node, to, error)
               : read_scalar(heap, param, param->type, node, to, error);
}

static json_object *scalar_to_json(const sg_param_t *param, uint32_t type,
                                   const void *from)
{
    const char *text = param->choices;
    switch (type) {
    case SG_PARAM_BOOL:
        return json_object_new_boolean(*(const bool *)from);
    case SG_PARAM_INT:
        return json_object_new_int64(*(const int64_t *)from);
    case SG_PARAM_REAL:
        return sg_json_real(*(const double *)from);
    case SG_PARAM_CHOICE:
        for (uint32_t i = 0; i < *(const uint32_t *)from; i++) {
            text = strchr(text, '|') + 1;
        }
        return json_object_new_string_len(text, (int)strcspn(text, "|"));
    default:
        text = *(const char *const *)from;
        return json_object_new_string(text);
    }
}

json_object *value_to_json(const sg_param_t *param, const void *settings)
{
    const void *from = (const char *)settings + param->offset;
    const uint32_t type = item_type(param->type);
    if (!type) {
        return scalar_to_json(param, param->type, from);
    }
    sg_ints_t list;
    memcpy(&list, from, sizeof list);
    json_object *array = json_object_new_array();
    for (uint64_t i = 0; i < list.count; i++) {
        const char *item = (const char *)list.items + i * value_bytes(type);
        sg_json_push(array, scalar_to_json(param, type, item));
    }
    return array;
}
