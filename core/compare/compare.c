/* Walks through two folders' events, and through each event's collections. */
#include "tally.h"
#include <sagitta/text/event_files.h>

typedef struct {
    sg_event_files_t files;
    size_t begin, end; /* the current event's */
} folder_t;

static const char *collection_of(const sg_event_file_t *file)
{
    return file->suffix ? file->suffix : "rows";
}

static const char *path_of(const folder_t *folder, const char *collection)
{
    for (size_t i = folder->begin; i < folder->end; i++) {
        if (strcmp(collection_of(&folder->files.items[i]), collection) == 0) {
            return folder->files.items[i].path;
        }
    }
    return NULL;
}

/* Moves on to the lowest event that is left in either folder. */
static sg_status_t next_event(rules_t *rules, folder_t folders[2],
                              sg_error_t *error)
{
    uint64_t event = UINT64_MAX;
    for (const folder_t *f = folders; f < folders + 2; f++) {
        if (f->end < f->files.count && f->files.items[f->end].event < event) {
            event = f->files.items[f->end].event;
        }
    }
    for (folder_t *f = folders; f < folders + 2; f++) {
        f->begin = f->end;
        while (f->end < f->files.count &&
               f->files.items[f->end].event == event) {
            rule_t *rule = NULL;
            SG_TRY(rules_get(rules, collection_of(&f->files.items[f->end++]),
                             &rule, error));
        }
    }
    return SG_OK;
}

static sg_status_t compare_event(rules_t *rules, const folder_t folders[2],
                                 sg_error_t *error)
{
    sg_heap_t scratch = {0};
    sg_status_t status = SG_OK;
    for (rule_t *rule = rules->first; rule && status == SG_OK;
         rule = rule->next) {
        const char *const paths[] = {path_of(&folders[0], rule->name),
                                     path_of(&folders[1], rule->name)};
        rule->pairs = NULL;
        if (paths[0] || paths[1]) {
            status = tally_add(rules, rule, paths, &scratch, error);
        }
    }
    sg_heap_free(&scratch);
    return status;
}

static sg_status_t compare_folders(rules_t *rules, const char *const paths[2],
                                   folder_t folders[2], sg_error_t *error)
{
    for (int i = 0; i < 2; i++) {
        SG_TRY(sg_find_event_files(paths[i], NULL, &folders[i].files, error));
    }
    while (folders[0].end < folders[0].files.count ||
           folders[1].end < folders[1].files.count) {
        SG_TRY(next_event(rules, folders, error));
        SG_TRY(compare_event(rules, folders, error));
    }
    return rules_check_used(rules, error);
}

sg_status_t sg_compare(const char *a, const char *b,
                       const sg_compare_options_t *options, char **report,
                       sg_error_t *error)
{
    sg_compare_options_t given = {0};
    if (options) {
        sg_copy_sized(&given, sizeof given, options, options->size);
    }
    const char *const paths[] = {a, b};
    folder_t folders[2] = {0};
    rules_t rules = {0};
    *report = NULL;
    sg_status_t status = rules_load(&rules, &given, error);
    if (status == SG_OK) {
        status = compare_folders(&rules, paths, folders, error);
    }
    if (status == SG_OK) {
        status = tally_report(&rules, paths, report, error);
    }
    sg_free_event_files(&folders[0].files);
    sg_free_event_files(&folders[1].files);
    sg_heap_free(&rules.heap);
    return status;
}
