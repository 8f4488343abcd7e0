#include <sagitta/text/json.h>

#include <errno.h>
#include <json_visit.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Marks a container that lacks a member for want of memory. */
static char incomplete;

void sg_json_spoil(json_object *container)
{
    if (container) {
        json_object_set_userdata(container, &incomplete, NULL);
    }
}

static int find_spoilt(json_object *object, SG_UNUSED int flags,
                       SG_UNUSED json_object *parent, SG_UNUSED const char *key,
                       SG_UNUSED size_t *index, SG_UNUSED void *data)
{
    return json_object_get_userdata(object) == &incomplete
               ? JSON_C_VISIT_RETURN_ERROR
               : JSON_C_VISIT_RETURN_CONTINUE;
}

bool sg_json_is_whole(json_object *object)
{
    return object && json_c_visit(object, 0, find_spoilt, NULL) == 0;
}

/* json-c leaks the key if it has to grow the table itself and cannot. */
static bool make_room(struct lh_table *table)
{
    return table->count < table->size * LH_LOAD_FACTOR ||
           lh_table_resize(table, 2 * table->size) == 0;
}

json_object *sg_json_put(json_object *object, const char *key,
                         json_object *value)
{
    if (object && value && make_room(json_object_get_object(object)) &&
        json_object_object_add(object, key, value) == 0) {
        return value;
    }
    sg_json_spoil(object);
    json_object_put(value);
    return NULL;
}

json_object *sg_json_push(json_object *array, json_object *value)
{
    if (array && value && json_object_array_add(array, value) == 0) {
        return value;
    }
    sg_json_spoil(array);
    json_object_put(value);
    return NULL;
}

/* json-c would print 0.1 with 17 digits. */
json_object *sg_json_real(double value)
{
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
    if (isfinite(value)) {
        sg_json_put(object, key, sg_json_real(value));
    }
}

void sg_json_flag(json_object *object, const char *key, bool value)
{
    sg_json_put(object, key, json_object_new_boolean(value));
}

/* json-c leaves out what it finds no room for, and says so only in errno. */
const char *sg_json_show(json_object *object)
{
    if (!sg_json_is_whole(object)) {
        return NULL;
    }
    errno = 0;
    const char *text = json_object_to_json_string_ext(
        object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                    JSON_C_TO_STRING_NOSLASHESCAPE);
    return errno == ENOMEM ? NULL : text;
}

sg_status_t sg_json_finish(json_object *object, char **text, sg_error_t *error)
{
    const char *shown = sg_json_show(object);
    *text = shown ? strdup(shown) : NULL;
    json_object_put(object);
    return *text ? SG_OK : SG_NO_MEMORY(error);
}
