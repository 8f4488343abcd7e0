/* The compact form of sagitta/text/json.h, for large files. */
#include <sagitta/text/format.h>
#include <sagitta/text/json.h>

#include <errno.h>

/* Marks a string that holds a value's finished text. */
static char packed;

static bool add(sg_buffer_t *text, const char *more)
{
    sg_error_t error;
    return more && sg_buffer_add(text, more, strlen(more), &error) == SG_OK;
}

static bool add_value(sg_buffer_t *text, json_object *value);

static bool add_map(sg_buffer_t *text, json_object *map)
{
    bool whole = add(text, "{");
    const struct lh_entry *first = lh_table_head(json_object_get_object(map));
    for (const struct lh_entry *at = first; at; at = lh_entry_next(at)) {
        whole = whole && add(text, at == first ? "\"" : ", \"") &&
                add(text, lh_entry_k(at)) && add(text, "\": ") &&
                add_value(text, lh_entry_v(at));
    }
    return whole && add(text, "}");
}

static bool add_list(sg_buffer_t *text, json_object *list)
{
    bool whole = add(text, "[");
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i);
        const bool is_line = json_object_is_type(item, json_type_object) ||
                             json_object_get_userdata(item) == &packed;
        whole = whole && add(text, i ? "," : "") &&
                add(text, is_line ? "\n"
                          : i     ? " "
                                  : "") &&
                add_value(text, item);
    }
    return whole && add(text, "]");
}

static bool add_value(sg_buffer_t *text, json_object *value)
{
    char number[SG_NUMBER_BYTES + 1];
    switch (json_object_get_type(value)) {
    case json_type_object:
        return add_map(text, value);
    case json_type_array:
        return add_list(text, value);
    case json_type_double:
        /* A whole number gets a point, so that readers keep -0. */
        *sg_format_f64(number, json_object_get_double(value)) = 0;
        return add(text, number) &&
               add(text, strpbrk(number, ".e") ? "" : ".0");
    default:
        errno = 0;
        return add(text, json_object_get_userdata(value) == &packed
                             ? json_object_get_string(value)
                             : json_object_to_json_string(value)) &&
               errno != ENOMEM;
    }
}

sg_status_t sg_json_lines(json_object *object, sg_buffer_t *text,
                          sg_error_t *error)
{
    const bool whole =
        sg_json_is_whole(object) && add_value(text, object) && add(text, "\n");
    json_object_put(object);
    return whole ? SG_OK : SG_NO_MEMORY(error);
}

json_object *sg_json_pack(json_object *object)
{
    sg_buffer_t text = {0};
    sg_error_t error;
    json_object *string =
        sg_json_lines(object, &text, &error) == SG_OK && text.bytes <= INT32_MAX
            ? json_object_new_string_len(text.data, (int)text.bytes - 1)
            : NULL;
    free(text.data);
    if (string) {
        json_object_set_userdata(string, &packed, NULL);
    }
    return string;
}
