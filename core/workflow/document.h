/* YAML as a tree whose nodes know where they were written. */
#ifndef SG_WORKFLOW_DOCUMENT_H
#define SG_WORKFLOW_DOCUMENT_H

#include "base/heap.h"

typedef enum { NODE_SCALAR, NODE_LIST, NODE_MAP } node_kind_t;

typedef struct node {
    node_kind_t kind;
    const char *where;  /* "file:line:column" */
    const char *folder; /* what a relative path counts from: "" or "dir/" */
    const char *text;   /* of a scalar; NULL for YAML's null */
    struct entry *entries;
    /* Of a step's value: its file's turn, from 1, and whether that file lists
     * every parameter as a run's record does. */
    uint32_t layer;
    bool is_recorded;
    bool replaces; /* a `plugin` that --set puts in place of another */
} node_t;

/* An item of a list, or a key of a map with its value. */
typedef struct entry {
    struct entry *next;
    const node_t *key;
    node_t *value;
} entry_t;

sg_status_t document_load(sg_heap_t *heap, const char *path, node_t **root,
                          sg_error_t *error);
/* A value from elsewhere than a file. Text that opens a YAML list or map is
 * parsed, and any other stands as it is. */
sg_status_t document_value(sg_heap_t *heap, const char *text, const char *where,
                           node_t **value, sg_error_t *error);

/* NULL if `map` is NULL, or the key is absent or null. */
node_t *node_find(const node_t *map, const char *key);
/* Adds the key at the end, or replaces its value. */
sg_status_t node_set(sg_heap_t *heap, node_t *map, const node_t *key,
                     node_t *value, sg_error_t *error);
void node_remove(node_t *map, const char *key);
uint32_t node_count(const node_t *node);
bool node_is_null(const node_t *node);
/* Fails, saying that `what` was expected, unless the node is of this kind. */
sg_status_t node_expect(const node_t *node, node_kind_t kind, const char *what,
                        sg_error_t *error);
/* Finds a key among those `known`, which end with NULL. */
sg_status_t node_known(const node_t *key, const char *const *known, int *index,
                       sg_error_t *error);
/* The scalar as a path that can be opened from the current folder. */
char *node_path(sg_heap_t *heap, const node_t *node);

#endif
