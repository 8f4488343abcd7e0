#include "workflow/workflow.h"

#include "base/message.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_FILES = 32, MAX_STEPS = 256 };

/* The first three can be set from outside. */
static const char *const top_keys[] = {"backend", "device",  "on_error",
                                       "version", "include", "steps"};
enum { N_SETTABLE = 3 };

static sg_status_t known_key(const node_t *key, uint32_t n_keys,
                             sg_error_t *error)
{
    sg_guess_t guess = {.word = key->text};
    for (uint32_t i = 0; i < n_keys; i++) {
        if (strcmp(key->text, top_keys[i]) == 0) {
            return SG_OK;
        }
        sg_guess_offer(&guess, top_keys[i]);
    }
    sg_error_set(error, "%s: unknown key '%s'", key->where, key->text);
    sg_guess_tell(&guess, error);
    return SG_ERROR_WORKFLOW;
}

/* The map under `key`, made anew so that no alias shares it. */
static sg_status_t own_map(sg_heap_t *heap, node_t *parent, const node_t *key,
                           node_t **map, sg_error_t *error)
{
    const node_t *old = node_find(parent, key->text);
    SG_NEW(heap, *map, 1);
    **map = (node_t){.kind = NODE_MAP, .where = old ? old->where : key->where};
    if (old) {
        SG_TRY(node_expect(old, NODE_MAP, "a map", error));
        for (const entry_t *entry = old->entries; entry; entry = entry->next) {
            SG_TRY(node_set(heap, *map, entry->key, entry->value, error));
        }
    }
    return node_set(heap, parent, key, *map, error);
}

/* As cuda_ccl.so or ./ccl is of ccl. */
static bool is_build_of(const char *module, const char *name)
{
    return strstr(module, name) &&
           (strstr(module, ".so") || strchr(module, '/'));
}

static bool names_other_plugin(const node_t *step, const node_t *earlier)
{
    const node_t *is = node_find(step, "plugin");
    const node_t *was = node_find(earlier, "plugin");
    return is && was && is->text && was->text &&
           strcmp(is->text, was->text) != 0 &&
           !is_build_of(is->text, was->text);
}

/* A step that an included file has already is changed key by key, unless it
 * gets another plugin, not just one build of its own. */
static sg_status_t merge_step(sg_workflow_t *workflow, const entry_t *step,
                              sg_error_t *error)
{
    const char *name = step->key->text;
    if (!*name || strpbrk(name, ".=")) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: found '%s', expected a step's name without '.' "
                       "or '='",
                       step->key->where, name);
    }
    node_t *map;
    SG_TRY(node_expect(step->value, NODE_MAP, "a step, such as {plugin: ccl}",
                       error));
    SG_TRY(own_map(&workflow->heap, &workflow->steps, step->key, &map, error));
    if (names_other_plugin(step->value, map)) {
        map->entries = NULL;
    }
    for (const entry_t *key = step->value->entries; key; key = key->next) {
        SG_TRY(node_set(&workflow->heap, map, key->key, key->value, error));
    }
    if (node_count(&workflow->steps) > MAX_STEPS) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: over the limit of %d steps", map->where, MAX_STEPS);
    }
    return SG_OK;
}

static sg_status_t merge_file(sg_workflow_t *workflow, const char *path,
                              sg_error_t *error);

static sg_status_t include_file(sg_workflow_t *workflow, const node_t *name,
                                sg_error_t *error)
{
    SG_TRY(node_expect(name, NODE_SCALAR, "a workflow's path", error));
    if (workflow->n_files == MAX_FILES) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: over the limit of %d included files; does one "
                       "include itself?",
                       name->where, MAX_FILES);
    }
    const char *path = node_path(&workflow->heap, name);
    SG_GOT(path);
    const sg_status_t status = merge_file(workflow, path, error);
    if (status == SG_ERROR_IO) {
        sg_error_prepend(error, "%s: ", name->where);
    }
    return status;
}

static sg_status_t check_version(const node_t *root, sg_error_t *error)
{
    const node_t *version = node_find(root, "version");
    if (!version) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: found no version, expected 'version: 1'",
                       root->where);
    }
    SG_TRY(node_expect(version, NODE_SCALAR, "version 1", error));
    if (strcmp(version->text, "1") != 0) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: found version %s, expected 1", version->where,
                       version->text);
    }
    return SG_OK;
}

static sg_status_t merge_file(sg_workflow_t *workflow, const char *path,
                              sg_error_t *error)
{
    node_t *root;
    workflow->n_files++;
    SG_TRY(document_load(&workflow->heap, path, &root, error));
    SG_TRY(node_expect(root, NODE_MAP, "a map with version and steps", error));
    for (const entry_t *entry = root->entries; entry; entry = entry->next) {
        SG_TRY(known_key(entry->key, SG_COUNT(top_keys), error));
    }
    SG_TRY(check_version(root, error));
    const node_t *include = node_find(root, "include");
    if (include && include->kind == NODE_LIST) {
        for (const entry_t *item = include->entries; item; item = item->next) {
            SG_TRY(include_file(workflow, item->value, error));
        }
    } else if (include) {
        SG_TRY(include_file(workflow, include, error));
    }
    for (const entry_t *entry = root->entries; entry; entry = entry->next) {
        SG_TRY(node_set(&workflow->heap, &workflow->top, entry->key,
                        entry->value, error));
    }
    workflow->steps.where = root->where;
    const node_t *steps = node_find(root, "steps");
    if (steps) {
        SG_TRY(node_expect(steps, NODE_MAP, "a map of named steps", error));
        for (const entry_t *step = steps->entries; step; step = step->next) {
            SG_TRY(merge_step(workflow, step, error));
        }
    }
    return SG_OK;
}

sg_status_t sg_workflow_load(const char *path, sg_workflow_t **loaded,
                             sg_error_t *error)
{
    sg_workflow_t *workflow = calloc(1, sizeof *workflow);
    SG_GOT(workflow);
    workflow->top.kind = workflow->steps.kind = NODE_MAP;
    workflow->path = sg_heap_print(&workflow->heap, "%s", path);
    const sg_status_t status = workflow->path
                                   ? merge_file(workflow, workflow->path, error)
                                   : SG_NO_MEMORY(error);
    if (status != SG_OK) {
        sg_workflow_free(workflow);
        return status;
    }
    *loaded = workflow;
    return SG_OK;
}

static sg_status_t known_step(const sg_workflow_t *workflow, const node_t *name,
                              sg_error_t *error)
{
    if (node_find(&workflow->steps, name->text)) {
        return SG_OK;
    }
    sg_guess_t guess = {.word = name->text};
    for (const entry_t *at = workflow->steps.entries; at; at = at->next) {
        sg_guess_offer(&guess, at->key->text);
    }
    sg_error_set(error, "%s: %s has no step '%s'", name->where, workflow->path,
                 name->text);
    sg_guess_tell(&guess, error);
    return SG_ERROR_WORKFLOW;
}

sg_status_t sg_workflow_set(sg_workflow_t *workflow, const char *key,
                            const char *text, sg_error_t *error)
{
    sg_heap_t *heap = &workflow->heap;
    const char *where;
    node_t *value, *name, *map = &workflow->steps;
    const bool has_flag = !strcmp(key, "backend") || !strcmp(key, "device");
    SG_PRINT(heap, where, has_flag ? "--%s %s" : "--set %s=%s", key, text);
    SG_TRY(document_value(heap, text, where, &value, error));
    for (;;) {
        const size_t length = strcspn(key, ".");
        SG_NEW(heap, name, 1);
        SG_PRINT(heap, name->text, "%.*s", (int)length, key);
        name->where = where;
        if (!key[length]) {
            break;
        }
        if (map == &workflow->steps && strcmp(key + length, ".plugin") != 0) {
            SG_TRY(known_step(workflow, name, error));
        }
        SG_TRY(own_map(heap, map, name, &map, error));
        key += length + 1;
    }
    if (map == &workflow->steps) {
        if (known_key(name, N_SETTABLE, error) != SG_OK) {
            return SG_FAIL(error, SG_ERROR_USAGE,
                           "%s: expected STEP.PARAMETER=VALUE", where);
        }
        map = &workflow->top;
    }
    return node_set(heap, map, name, value, error);
}

void sg_workflow_free(sg_workflow_t *workflow)
{
    if (workflow) {
        sg_heap_free(&workflow->heap);
        free(workflow);
    }
}
