/* JSON files, plain or gzip. Link with json-c and zlib. */
#ifndef SAGITTA_TEXT_JSON_FILE_H
#define SAGITTA_TEXT_JSON_FILE_H

#include <json-c/json.h>
#include <sagitta/base.h>

#define SG_MAX_JSON_DEPTH 64

/* The caller releases `*root` with json_object_put. */
sg_status_t sg_read_json(const char *path, json_object **root,
                         sg_error_t *error);

/* The same for a part of a file, which starts on `line` within `depth`
 * brackets. Its last byte is a NUL or a closing bracket. */
sg_status_t sg_parse_json(const char *text, size_t bytes, const char *path,
                          uint64_t line, int depth, json_object **root,
                          sg_error_t *error);

/* NaN if it is no number. What overflows is the largest double. */
double sg_json_as_real(json_object *number);

#endif
