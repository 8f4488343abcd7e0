#include "workflow/workflow.h"

#include "module/loader.h"

#include "base/message.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = 256 };

/* The first three can be set from outside. */
static const char *const top_keys[] = {
    "backend", "device", "on_error", "version", "include", "steps", NULL};
enum { N_SETTABLE = 3 };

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

/* cuda_ccl.so and ./ccl are builds of ccl, and ./my_ccl is another plugin. */
static sg_status_t is_other_plugin(sg_heap_t *heap, const node_t *is,
                                   const node_t *was, bool *other,
                                   sg_error_t *error)
{
    *other = false;
    if (is && was && is->text && was->text) {
        const char *now = module_plugin(heap, is->text);
        const char *before = module_plugin(heap, was->text);
        SG_GOT(now && before);
        *other = strcmp(now, before) != 0;
    }
    return SG_OK;
}

static sg_status_t known_step(const sg_workflow_t *workflow, const node_t *name,
                              sg_error_t *error)
{
    sg_guess_t guess = {.word = name->text};
    for (const entry_t *at = workflow->steps.entries; at; at = at->next) {
        if (sg_guess_offer(&guess, at->key->text)) {
            return SG_OK;
        }
    }
    return SG_UNKNOWN(&guess, error, SG_ERROR_WORKFLOW,
                      "%s: %s has no step '%s'", name->where, workflow->path,
                      name->text);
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
    if (step->value->text && strcmp(step->value->text, "none") == 0) {
        SG_TRY(known_step(workflow, step->key, error));
        node_remove(&workflow->steps, name);
        return SG_OK;
    }
    node_t *map;
    SG_TRY(node_expect(step->value, NODE_MAP, "a step, such as {plugin: ccl}",
                       error));
    SG_TRY(own_map(&workflow->heap, &workflow->steps, step->key, &map, error));
    bool other;
    SG_TRY(is_other_plugin(&workflow->heap, node_find(step->value, "plugin"),
                           node_find(map, "plugin"), &other, error));
    if (other) {
        map->entries = NULL;
    }
    const bool is_recorded = node_find(step->value, "backend") &&
                             node_find(step->value, "inputs") &&
                             node_find(step->value, "outputs");
    for (const entry_t *key = step->value->entries; key; key = key->next) {
        key->value->layer = workflow->n_layers;
        key->value->is_recorded = is_recorded;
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
    workflow->files[workflow->n_files++] = path;
    SG_TRY(document_load(&workflow->heap, path, &root, error));
    SG_TRY(node_expect(root, NODE_MAP, "a map with version and steps", error));
    for (const entry_t *entry = root->entries; entry; entry = entry->next) {
        int index;
        SG_TRY(node_known(entry->key, top_keys, &index, error));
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
    workflow->n_layers++;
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

sg_status_t sg_workflow_set(sg_workflow_t *workflow, const char *key,
                            const char *text, sg_error_t *error)
{
    sg_heap_t *heap = &workflow->heap;
    const char *where;
    node_t *value, *name, *map = &workflow->steps;
    const bool has_flag = !strcmp(key, "backend") || !strcmp(key, "device");
    SG_PRINT(heap, where, has_flag ? "--%s %s" : "--set %s=%s", key, text);
    SG_TRY(document_value(heap, text, where, &value, error));
    value->layer = workflow->n_layers + 1;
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
        int index;
        if (node_known(name, top_keys, &index, error) != SG_OK ||
            index >= N_SETTABLE) {
            return SG_FAIL(error, SG_ERROR_USAGE,
                           "%s: expected STEP.PARAMETER=VALUE", where);
        }
        map = &workflow->top;
    }
    const node_t *earlier = node_find(map, name->text);
    if (earlier && strcmp(name->text, "plugin") == 0) {
        SG_TRY(is_other_plugin(heap, value, earlier, &value->replaces, error));
        value->replaces |= earlier->replaces;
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
