/* A parameter's value: from YAML into a settings struct, and from there into
 * JSON. */
#ifndef SG_WORKFLOW_VALUE_H
#define SG_WORKFLOW_VALUE_H

#include "workflow/document.h"
#include <sagitta/text/json.h>

#include <sagitta/param.h>

/* The size of the member for a SG_PARAM_ type; 0 if the type is unknown. */
size_t value_bytes(uint32_t type);
sg_status_t value_read(sg_heap_t *heap, const sg_param_t *param,
                       const node_t *node, void *settings, sg_error_t *error);
/* NULL for a text or path that is not set. */
json_object *value_to_json(const sg_param_t *param, const void *settings);
/* The place of `word` among "a|b|c", or SG_NONE. */
uint32_t value_word(const char *words, const char *word);

#endif
