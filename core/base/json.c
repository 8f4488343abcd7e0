#include "base/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_object *sg_json_put(json_object *object, const char *key,
                         json_object *value)
{
    if (object && value && json_object_object_add(object, key, value) == 0) {
        return value;
    }
    json_object_put(value);
    return NULL;
}

json_object *sg_json_push(json_object *array, json_object *value)
{
    if (array && value && json_object_array_add(array, value) == 0) {
        return value;
    }
    json_object_put(value);
    return NULL;
}

/* json-c would print 0.1 with 17 digits. */
json_object *sg_json_real(double value)
{
    if (!isfinite(value)) {
        return NULL;
    }
    char text[32];
    (void)snprintf(text, sizeof text, "%.15g", value);
    if (strtod(text, NULL) != value || strchr(text, ',')) {
        return json_object_new_double(value);
    }
    return json_object_new_double_s(value, text);
}

void sg_json_text(json_object *object, const char *key, const char *value)
{
    if (value) {
        sg_json_put(object, key, json_object_new_string(value));
    }
}

void sg_json_count(json_object *object, const char *key, uint64_t value)
{
    sg_json_put(object, key, json_object_new_uint64(value));
}

void sg_json_number(json_object *object, const char *key, double value)
{
    sg_json_put(object, key, sg_json_real(value));
}

void sg_json_flag(json_object *object, const char *key, bool value)
{
    sg_json_put(object, key, json_object_new_boolean(value));
}

const char *sg_json_show(json_object *object)
{
    return object
               ? json_object_to_json_string_ext(
                     object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                 JSON_C_TO_STRING_NOSLASHESCAPE)
               : NULL;
}

sg_status_t sg_json_finish(json_object *object, char **text, sg_error_t *error)
{
    const char *shown = sg_json_show(object);
    *text = shown ? strdup(shown) : NULL;
    json_object_put(object);
    return *text ? SG_OK : SG_NO_MEMORY(error);
}
