/* JSON files, plain or gzip. Link with json-c and zlib. */
#ifndef SAGITTA_TEXT_JSON_FILE_H
#define SAGITTA_TEXT_JSON_FILE_H

#include <json.h>
#include <sagitta/base.h>

#define SG_MAX_JSON_DEPTH 64

/* The caller releases `*root` with json_object_put. json-c lets NaN and
 * Infinity through, so check the numbers that you take. */
sg_status_t sg_read_json(const char *path, json_object **root,
                         sg_error_t *error);

#endif
