#include "rules.h"

#include "base/message.h"
#include "workflow/document.h"
#include <sagitta/text/number.h>

#include <fnmatch.h>
#include <sagitta/sagitta.h>
#include <stdlib.h>
#include <string.h>

enum { ABSOLUTE, RELATIVE, PERIOD, COVARIANCE, IGNORE, REFERS };
static const char *const column_keys[] = {
    "absolute", "relative", "period", "covariance", "ignore", "refers", NULL};

enum { KEYS, BY_FIRST_KEY, FOLLOWS, COMMON, WITHIN, COLUMNS };
static const char *const rule_keys[] = {
    "keys", "by_first_key", "follows", "common", "within", "columns", NULL};

enum { VERSION, DEFAULT, COLLECTIONS };
static const char *const file_keys[] = {"version", "default", "collections",
                                        NULL};

static const char *text_of(const node_t *node)
{
    return node->kind == NODE_SCALAR && node->text ? node->text : "";
}

static sg_status_t refuse(const node_t *node, const char *expected,
                          sg_error_t *error)
{
    return SG_FAIL(error, SG_ERROR_WORKFLOW, "%s: found '%s', expected %s",
                   node->where, text_of(node), expected);
}

static sg_status_t get_number(const node_t *node, bool is_share, double *value,
                              sg_error_t *error)
{
    sg_decimal_t number;
    const char *const end = sg_scan_decimal(text_of(node), '.', &number);
    const bool percent = end && strcmp(end, "%") == 0;
    number.exponent -= percent ? 2 : 0;
    *value = percent || (end && !*end) ? sg_decimal_to_f64(&number) : -1;
    if (!(*value >= 0 && *value <= (is_share ? 1 : 1e300))) {
        return refuse(node,
                      is_share ? "a share from 0 to 1, or from 0% to 100%"
                               : "a number that is 0 or more",
                      error);
    }
    return SG_OK;
}

static sg_status_t get_flag(const node_t *node, bool *flag, sg_error_t *error)
{
    *flag = strcmp(text_of(node), "true") == 0;
    return *flag || strcmp(text_of(node), "false") == 0
               ? SG_OK
               : refuse(node, "true or false", error);
}

static sg_status_t get_earlier(const rules_t *rules, const rule_t *rule,
                               const node_t *node, const rule_t **found,
                               sg_error_t *error)
{
    for (*found = rules->first; *found != rule; *found = (*found)->next) {
        if (strcmp((*found)->name, text_of(node)) == 0) {
            return SG_OK;
        }
    }
    return refuse(node, "a collection that is listed before this one", error);
}

static sg_status_t set_column_key(const rules_t *rules, const rule_t *rule,
                                  tolerance_t *column, const entry_t *entry,
                                  sg_error_t *error)
{
    int key = 0;
    SG_TRY(node_known(entry->key, column_keys, &key, error));
    if (key == REFERS) {
        return get_earlier(rules, rule, entry->value, &column->refers, error);
    }
    if (key == COVARIANCE || key == IGNORE) {
        return get_flag(entry->value,
                        key == IGNORE ? &column->ignore : &column->covariance,
                        error);
    }
    double *const numbers[] = {&column->absolute, &column->relative,
                               &column->period};
    return get_number(entry->value, false, numbers[key], error);
}

static sg_status_t read_column(const rules_t *rules, const rule_t *rule,
                               tolerance_t *column, const node_t *map,
                               sg_error_t *error)
{
    SG_TRY(node_expect(map, NODE_MAP, "a map such as {absolute: 0.1}", error));
    for (const entry_t *entry = map->entries; entry; entry = entry->next) {
        SG_TRY(set_column_key(rules, rule, column, entry, error));
    }
    return SG_OK;
}

static sg_status_t read_columns(rules_t *rules, rule_t *rule, const node_t *map,
                                sg_error_t *error)
{
    SG_TRY(node_expect(map, NODE_MAP, "a map of columns", error));
    tolerance_t **link = &rule->columns;
    for (const entry_t *entry = map->entries; entry; entry = entry->next) {
        SG_NEW(&rules->heap, *link, 1);
        (*link)->pattern = entry->key->text;
        SG_TRY(read_column(rules, rule, *link, entry->value, error));
        link = &(*link)->next;
    }
    return SG_OK;
}

static sg_status_t read_keys(rule_t *rule, const node_t *list,
                             sg_error_t *error)
{
    SG_TRY(node_expect(list, NODE_LIST, "a list of columns", error));
    rule->n_keys = 0;
    for (const entry_t *entry = list->entries; entry; entry = entry->next) {
        if (rule->n_keys == MAX_KEYS || !*text_of(entry->value)) {
            return refuse(entry->value, "the names of up to 8 columns", error);
        }
        rule->keys[rule->n_keys++] = entry->value->text;
    }
    return SG_OK;
}

static sg_status_t set_rule_key(rules_t *rules, rule_t *rule,
                                const entry_t *entry, sg_error_t *error)
{
    int key = 0;
    SG_TRY(node_known(entry->key, rule_keys, &key, error));
    switch (key) {
    case KEYS:
        return read_keys(rule, entry->value, error);
    case BY_FIRST_KEY:
        return get_flag(entry->value, &rule->by_first_key, error);
    case FOLLOWS:
        return get_earlier(rules, rule, entry->value, &rule->follows, error);
    case COLUMNS:
        return read_columns(rules, rule, entry->value, error);
    default:
        return get_number(entry->value, true,
                          key == COMMON ? &rule->common : &rule->within, error);
    }
}

static sg_status_t read_collections(rules_t *rules, const node_t *map,
                                    sg_error_t *error)
{
    SG_TRY(node_expect(map, NODE_MAP, "a map of collections", error));
    for (const entry_t *named = map->entries; named; named = named->next) {
        rule_t *rule = NULL;
        SG_TRY(rules_get(rules, named->key->text, &rule, error));
        SG_TRY(node_expect(named->value, NODE_MAP, "a map", error));
        for (const entry_t *entry = named->value->entries; entry;
             entry = entry->next) {
            SG_TRY(set_rule_key(rules, rule, entry, error));
        }
    }
    return SG_OK;
}

static sg_status_t read_file(rules_t *rules, const char *path,
                             sg_error_t *error)
{
    node_t *root = NULL;
    SG_TRY(document_load(&rules->heap, path, &root, error));
    SG_TRY(node_expect(root, NODE_MAP, "a map with 'collections'", error));
    for (const entry_t *entry = root->entries; entry; entry = entry->next) {
        int key = 0;
        SG_TRY(node_known(entry->key, file_keys, &key, error));
        if (key == COLLECTIONS) {
            SG_TRY(read_collections(rules, entry->value, error));
        } else if (key == DEFAULT) {
            SG_TRY(read_column(rules, rules->first, &rules->fallback,
                               entry->value, error));
        } else if (strcmp(text_of(entry->value), "1") != 0) {
            return refuse(entry->value, "version 1", error);
        }
    }
    return SG_OK;
}

static sg_status_t read_shipped_file(rules_t *rules, sg_error_t *error)
{
    char *found;
    SG_TRY(sg_data_path("config/tolerances.yaml", &found, error));
    const char *path = sg_heap_print(&rules->heap, "%s", found);
    free(found);
    SG_GOT(path);
    return read_file(rules, path, error);
}

/* Ends `text` at its last `mark` and returns the rest, or NULL. */
static char *cut_at_last(char *text, char mark)
{
    char *const at = strrchr(text, mark);
    if (at) {
        *at = 0;
    }
    return at ? at + 1 : NULL;
}

/* The collection's name may hold a dot, so the key tells if a column is meant.
 */
static bool names_a_column(const char *name, const char *key)
{
    for (int i = 0; rule_keys[i]; i++) {
        if (strcmp(key, rule_keys[i]) == 0) {
            return false;
        }
    }
    return strchr(name, '.') != NULL;
}

static sg_status_t apply_setting(rules_t *rules, const char *setting,
                                 sg_error_t *error)
{
    char *name = NULL, *where = NULL;
    SG_PRINT(&rules->heap, name, "%s", setting);
    SG_PRINT(&rules->heap, where, "--set %s", setting);
    const char *const value = cut_at_last(name, '=');
    const node_t key = {.where = where, .text = cut_at_last(name, '.')};
    if (!value || !key.text) {
        return SG_FAIL(error, SG_ERROR_USAGE,
                       "%s: expected COLLECTION.KEY=VALUE or "
                       "COLLECTION.COLUMN.KEY=VALUE",
                       where);
    }
    entry_t entry = {.key = &key};
    SG_TRY(document_value(&rules->heap, value, where, &entry.value, error));
    const char *const column =
        names_a_column(name, key.text) ? cut_at_last(name, '.') : NULL;
    rule_t *rule = NULL;
    SG_TRY(rules_get(rules, name, &rule, error));
    rule->setting = where;
    if (!column) {
        return set_rule_key(rules, rule, &entry, error);
    }
    tolerance_t *tolerance = rule_tolerance(rule, column);
    if (!tolerance || strcmp(tolerance->pattern, column) != 0) {
        const tolerance_t wider = tolerance ? *tolerance : (tolerance_t){0};
        SG_NEW(&rules->heap, tolerance, 1);
        *tolerance = wider;
        tolerance->pattern = column;
        tolerance->next = rule->columns;
        rule->columns = tolerance;
    }
    tolerance->setting = where;
    return set_column_key(rules, rule, tolerance, &entry, error);
}

static void make_exact(rules_t *rules)
{
    rules->fallback = (tolerance_t){0};
    for (rule_t *rule = rules->first; rule; rule = rule->next) {
        rule->common = rule->within = 1;
        for (tolerance_t *t = rule->columns; t; t = t->next) {
            t->absolute = t->relative = t->period = 0;
            t->ignore = false;
        }
    }
}

sg_status_t rules_load(rules_t *rules, const sg_compare_options_t *options,
                       sg_error_t *error)
{
    rules->flags = options->flags;
    SG_TRY(options->tolerances ? read_file(rules, options->tolerances, error)
                               : read_shipped_file(rules, error));
    if (options->flags & SG_COMPARE_EXACT) {
        make_exact(rules);
    }
    for (uint64_t i = 0; i < options->n_settings; i++) {
        const sg_status_t status =
            apply_setting(rules, options->settings[i], error);
        if (status != SG_OK) {
            return status == SG_ERROR_MEMORY ? status : SG_ERROR_USAGE;
        }
    }
    return SG_OK;
}

sg_status_t rules_get(rules_t *rules, const char *name, rule_t **rule,
                      sg_error_t *error)
{
    rule_t **link = &rules->first;
    while (*link && strcmp((*link)->name, name) != 0) {
        link = &(*link)->next;
    }
    if (!*link) {
        SG_NEW(&rules->heap, *link, 1);
        SG_PRINT(&rules->heap, (*link)->name, "%s", name);
        (*link)->common = (*link)->within = 1;
    }
    *rule = *link;
    return SG_OK;
}

tolerance_t *rule_tolerance(const rule_t *rule, const char *column)
{
    tolerance_t *tolerance = rule->columns;
    while (tolerance && fnmatch(tolerance->pattern, column, FNM_CASEFOLD)) {
        tolerance = tolerance->next;
    }
    return tolerance;
}

sg_status_t rules_check_used(const rules_t *rules, sg_error_t *error)
{
    for (const rule_t *rule = rules->first; rule; rule = rule->next) {
        if (rule->setting && !rule->tally) {
            return SG_FAIL(error, SG_ERROR_USAGE,
                           "%s: neither folder has a collection '%s'",
                           rule->setting, rule->name);
        }
        for (const tolerance_t *t = rule->columns; t; t = t->next) {
            if (t->setting) {
                return SG_FAIL(error, SG_ERROR_USAGE,
                               "%s: '%s' has no column '%s' in both folders",
                               t->setting, rule->name, t->pattern);
            }
        }
    }
    return SG_OK;
}
