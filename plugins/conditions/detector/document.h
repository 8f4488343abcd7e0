/* A large JSON file, parsed a piece at a time.
 *
 * json-c's tree takes several times the room of the text. So the objects in
 * lists three levels down (a detray file's volumes) are cut out, and parsed one
 * by one when asked for. In `root` each is replaced by its number. */
#ifndef SAGITTA_DETECTOR_DOCUMENT_H
#define SAGITTA_DETECTOR_DOCUMENT_H

#include <sagitta/text/buffer.h>
#include <sagitta/text/json_file.h>

typedef struct {
    char *path;
    sg_buffer_t text;
    sg_buffer_t pieces;
    json_object *root;
} document_t;

/* Close it after a failure too. */
sg_status_t document_open(document_t *document, const char *path,
                          sg_error_t *error);
void document_close(document_t *document);

typedef sg_status_t document_item_fn(void *data, json_object *item,
                                     uint32_t position, sg_error_t *error);

/* Visits the objects of the list data.KEY. A failure names the file. */
sg_status_t document_visit(const document_t *document, const char *key,
                           document_item_fn *visit, void *data,
                           sg_error_t *error);

/* These look into an object. Anything else has no members, and null counts as
 * absent. A failure names the key, what was found and what was expected. */
#define member json_object_object_get
const char *member_text(json_object *object, const char *key);
sg_status_t member_index(json_object *object, const char *key, uint64_t limit,
                         uint64_t *value, sg_error_t *error);
/* An absent list has length 0. */
sg_status_t member_list(json_object *object, const char *key,
                        json_object **list, uint32_t *length,
                        sg_error_t *error);
sg_status_t member_reals(json_object *object, const char *key, uint32_t length,
                         double *values, sg_error_t *error);

/* A whole number from 0 to `limit`, which the message calls `name`. */
sg_status_t as_index(json_object *number, const char *name, uint64_t limit,
                     uint64_t *value, sg_error_t *error);

#endif
