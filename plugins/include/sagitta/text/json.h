/* Building JSON with json-c. Each call takes over its value, and accepts NULL
 * for either argument, which is what a failed allocation gives. A container
 * remembers that it lost a member, and is then not shown. */
#ifndef SAGITTA_TEXT_JSON_H
#define SAGITTA_TEXT_JSON_H

#include <json-c/json.h>
#include <sagitta/text/buffer.h>

/* Both return the value, for adding to it. */
json_object *sg_json_put(json_object *object, const char *key,
                         json_object *value);
json_object *sg_json_push(json_object *array, json_object *value);

void sg_json_spoil(json_object *container);
bool sg_json_is_whole(json_object *object);

/* `value` is finite; sg_json_number leaves others out. */
json_object *sg_json_real(double value);
void sg_json_text(json_object *object, const char *key, const char *value);
void sg_json_count(json_object *object, const char *key, uint64_t value);
void sg_json_number(json_object *object, const char *key, double value);
void sg_json_flag(json_object *object, const char *key, bool value);

#define sg_json_map(object, key)                                               \
    sg_json_put(object, key, json_object_new_object())
#define sg_json_list(object, key)                                              \
    sg_json_put(object, key, json_object_new_array())
#define sg_json_entry(array) sg_json_push(array, json_object_new_object())

/* Indented text that the object owns, or NULL. */
const char *sg_json_show(json_object *object);
/* Releases the object and gives its text, which the caller frees. */
sg_status_t sg_json_finish(json_object *object, char **text, sg_error_t *error);

/* For a large file: releases the object and appends its text, with a line for
 * each object in a list. Keys must need no escapes. */
sg_status_t sg_json_lines(json_object *object, sg_buffer_t *text,
                          sg_error_t *error);
/* Trades a finished object for a stand-in that only sg_json_lines can write,
 * and that takes no more memory than its text. */
json_object *sg_json_pack(json_object *object);

#endif
