#include "workflow/document.h"

#include "base/message.h"

#include <errno.h>
#include <string.h>
#include <yaml.h>

#define NO_BREAK_SPACE "\u00a0"

/* An alias shares its anchor's node, but counts as if it were written out. */
enum { MAX_DEPTH = 16, MAX_NODES = 20000, MAX_BYTES = 1 << 20 };

typedef struct {
    yaml_parser_t parser;
    sg_heap_t *heap;
    const char *name, *folder;
    const char *text;
    size_t length;
    bool is_file;
    uint32_t n_nodes;
    size_t n_bytes; /* of scalars */
    node_t anchors;
} reader_t;

static const char *place(reader_t *reader, yaml_mark_t mark)
{
    return reader->is_file
               ? sg_heap_print(reader->heap, "%s:%zu:%zu", reader->name,
                               mark.line + 1, mark.column + 1)
               : reader->name;
}

static bool ends_line(const reader_t *reader, size_t at)
{
    const char *const text = reader->text + at;
    return *text == '\n' || (*text == '\r' && text[1] != '\n');
}

static size_t line_at(const reader_t *reader, size_t offset)
{
    size_t line = 1;
    for (size_t at = 0; at < offset && at < reader->length; at++) {
        line += ends_line(reader, at);
    }
    return line;
}

/* Names what looks like a blank and is none, on this line or the one before. */
static void tell_blanks(const reader_t *reader, yaml_mark_t mark,
                        sg_error_t *error)
{
    for (size_t at = 0, line = 0, start = 0;
         at < reader->length && line <= mark.line; at++) {
        const char *const text = reader->text + at;
        if (*text == '\t' && line == mark.line && at - start == mark.column) {
            sg_error_append(error, "; indent with blanks, not tabs");
            return;
        }
        if (line + 1 >= mark.line &&
            strncmp(text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0) {
            sg_error_append(error, "; line %zu has a no-break space", line + 1);
            return;
        }
        if (ends_line(reader, at)) {
            line++;
            start = at + 1;
        }
    }
}

static sg_status_t next_event(reader_t *reader, yaml_event_t *event,
                              sg_error_t *error)
{
    yaml_parser_t *parser = &reader->parser;
    if (yaml_parser_parse(parser, event)) {
        return SG_OK;
    }
    if (parser->error == YAML_READER_ERROR) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: %s on line %zu; expected UTF-8 or UTF-16 text",
                       reader->name, parser->problem,
                       line_at(reader, parser->problem_offset));
    }
    const char *where = place(reader, parser->problem_mark);
    SG_GOT(where && parser->problem);
    sg_error_set(error, "%s: not valid YAML: %s%s%s", where, parser->problem,
                 parser->context ? " " : "",
                 parser->context ? parser->context : "");
    tell_blanks(reader, parser->problem_mark, error);
    return SG_ERROR_WORKFLOW;
}

static entry_t **entry_at(const node_t *map, const char *key)
{
    entry_t **at = (entry_t **)&map->entries;
    while (*at && strcmp((*at)->key->text, key) != 0) {
        at = &(*at)->next;
    }
    return at;
}

static sg_status_t read_node(reader_t *reader, uint32_t depth, node_t **node,
                             sg_error_t *error);

static sg_status_t read_entries(reader_t *reader, uint32_t depth, node_t *node,
                                sg_error_t *error)
{
    for (entry_t **end = &node->entries;; end = &(*end)->next) {
        node_t *key = NULL, *value;
        SG_TRY(read_node(reader, depth + 1, &value, error));
        if (!value) {
            return SG_OK;
        }
        if (node->kind == NODE_MAP) {
            key = value;
            SG_TRY(node_expect(key, NODE_SCALAR, "a name", error));
            const entry_t *earlier = *entry_at(node, key->text);
            if (earlier) {
                return SG_FAIL(error, SG_ERROR_WORKFLOW,
                               "%s: '%s' is given twice; first at %s",
                               key->where, key->text, earlier->key->where);
            }
            SG_TRY(read_node(reader, depth + 1, &value, error));
        }
        SG_NEW(reader->heap, *end, 1);
        **end = (entry_t){.key = key, .value = value};
    }
}

static sg_status_t read_scalar(reader_t *reader, const yaml_event_t *event,
                               node_t *node, sg_error_t *error)
{
    const char *text = (const char *)event->data.scalar.value;
    const bool plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (plain && strstr(text, NO_BREAK_SPACE)) {
        return SG_FAIL(
            error, SG_ERROR_WORKFLOW,
            "%s: found a no-break space in '%.60s', expected an ordinary blank",
            node->where, text);
    }
    if (!plain ||
        (*text && strcmp(text, "~") != 0 && strcasecmp(text, "null") != 0)) {
        SG_PRINT(reader->heap, node->text, "%s", text);
    }
    return SG_OK;
}

static bool count_again(reader_t *reader, const node_t *node)
{
    reader->n_bytes += node->text ? strlen(node->text) : 0;
    bool fits = ++reader->n_nodes <= MAX_NODES && reader->n_bytes <= MAX_BYTES;
    for (const entry_t *at = node->entries; fits && at; at = at->next) {
        fits = (!at->key || count_again(reader, at->key)) &&
               count_again(reader, at->value);
    }
    return fits;
}

static sg_status_t follow_alias(reader_t *reader, const char *alias,
                                const char *where, node_t **node,
                                sg_error_t *error)
{
    const entry_t *entry = *entry_at(&reader->anchors, alias);
    if (!entry) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: found *%s, expected an earlier anchor", where,
                       alias);
    }
    *node = entry->value;
    return count_again(reader, *node)
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_WORKFLOW,
                         "%s: aliases expand to over the limit of %d values or "
                         "%d bytes",
                         where, MAX_NODES, MAX_BYTES);
}

static sg_status_t make_node(reader_t *reader, const yaml_event_t *event,
                             uint32_t depth, node_t **made, sg_error_t *error)
{
    node_t *node, *name;
    SG_NEW(reader->heap, node, 1);
    SG_GOT(node->where = place(reader, event->start_mark));
    node->folder = reader->folder;
    if (depth > MAX_DEPTH || ++reader->n_nodes > MAX_NODES) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: over the limit of %d levels of nesting or %d "
                       "values",
                       node->where, MAX_DEPTH, MAX_NODES);
    }
    const yaml_char_t *anchor = event->data.scalar.anchor;
    if (event->type == YAML_ALIAS_EVENT) {
        return follow_alias(reader, (const char *)event->data.alias.anchor,
                            node->where, made, error);
    }
    if (event->type == YAML_SCALAR_EVENT) {
        reader->n_bytes += event->data.scalar.length;
        SG_TRY(read_scalar(reader, event, node, error));
    } else {
        const bool is_map = event->type == YAML_MAPPING_START_EVENT;
        node->kind = is_map ? NODE_MAP : NODE_LIST;
        anchor = is_map ? event->data.mapping_start.anchor
                        : event->data.sequence_start.anchor;
        SG_TRY(read_entries(reader, depth, node, error));
    }
    *made = node;
    if (!anchor) {
        return SG_OK;
    }
    SG_NEW(reader->heap, name, 1);
    SG_PRINT(reader->heap, name->text, "%s", (const char *)anchor);
    return node_set(reader->heap, &reader->anchors, name, node, error);
}

/* Gives NULL at the end of a list, a map or the stream. */
static sg_status_t read_node(reader_t *reader, uint32_t depth, node_t **node,
                             sg_error_t *error)
{
    yaml_event_t event;
    yaml_event_type_t type;
    sg_status_t status = SG_OK;
    *node = NULL;
    do {
        SG_TRY(next_event(reader, &event, error));
        type = event.type;
        if (type == YAML_ALIAS_EVENT || type == YAML_SCALAR_EVENT ||
            type == YAML_SEQUENCE_START_EVENT ||
            type == YAML_MAPPING_START_EVENT) {
            status = make_node(reader, &event, depth, node, error);
        }
        yaml_event_delete(&event);
    } while (type == YAML_STREAM_START_EVENT ||
             type == YAML_DOCUMENT_START_EVENT ||
             type == YAML_DOCUMENT_END_EVENT);
    return status;
}

static sg_status_t read_document(reader_t *reader, node_t **root,
                                 sg_error_t *error)
{
    node_t *more;
    SG_TRY(read_node(reader, 0, root, error));
    if (!*root) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s:1:1: found nothing, expected a workflow",
                       reader->name);
    }
    SG_TRY(read_node(reader, 0, &more, error));
    if (more && !node_is_null(more)) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: found a second YAML document, expected one",
                       more->where);
    }
    return SG_OK;
}

static sg_status_t parse(reader_t *reader, const char *text, size_t bytes,
                         node_t **root, sg_error_t *error)
{
    reader->text = text;
    reader->length = bytes;
    SG_GOT(yaml_parser_initialize(&reader->parser));
    yaml_parser_set_input_string(&reader->parser, (const yaml_char_t *)text,
                                 bytes);
    const sg_status_t status = read_document(reader, root, error);
    yaml_parser_delete(&reader->parser);
    return status;
}

sg_status_t document_load(sg_heap_t *heap, const char *path, node_t **root,
                          sg_error_t *error)
{
    reader_t reader = {.heap = heap, .name = path, .is_file = true};
    const char *slash = strrchr(path, '/');
    char *text;
    SG_PRINT(heap, reader.folder, "%.*s", slash ? (int)(slash - path) + 1 : 0,
             path);
    SG_NEW(heap, text, MAX_BYTES + 1);
    FILE *file = fopen(path, "rbe");
    const size_t bytes = file ? fread(text, 1, MAX_BYTES + 1, file) : 0;
    const int problem = !file || ferror(file) ? errno : 0;
    if (file) {
        (void)fclose(file);
    }
    if (problem) {
        return SG_FAIL(error, SG_ERROR_IO, "%s: cannot read the workflow: %s",
                       path, strerror(problem));
    }
    if (bytes > MAX_BYTES) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "%s: over the limit of %d bytes for a workflow", path,
                       MAX_BYTES);
    }
    return parse(&reader, text, bytes, root, error);
}

sg_status_t document_value(sg_heap_t *heap, const char *text, const char *where,
                           node_t **value, sg_error_t *error)
{
    if (*text == '[' || *text == '{') {
        reader_t reader = {.heap = heap, .name = where, .folder = ""};
        return parse(&reader, text, strlen(text), value, error);
    }
    SG_NEW(heap, *value, 1);
    **value = (node_t){.where = where, .folder = ""};
    if (*text) {
        SG_PRINT(heap, (*value)->text, "%s", text);
    }
    return SG_OK;
}

bool node_is_null(const node_t *node)
{
    return node->kind == NODE_SCALAR && !node->text;
}

node_t *node_find(const node_t *map, const char *key)
{
    const entry_t *entry = map ? *entry_at(map, key) : NULL;
    return entry && !node_is_null(entry->value) ? entry->value : NULL;
}

sg_status_t node_set(sg_heap_t *heap, node_t *map, const node_t *key,
                     node_t *value, sg_error_t *error)
{
    entry_t **at = entry_at(map, key->text);
    if (!*at) {
        SG_NEW(heap, *at, 1);
    }
    (*at)->key = key;
    (*at)->value = value;
    return SG_OK;
}

void node_remove(node_t *map, const char *key)
{
    entry_t **at = entry_at(map, key);
    *at = *at ? (*at)->next : NULL;
}

uint32_t node_count(const node_t *node)
{
    uint32_t count = 0;
    for (const entry_t *entry = node->entries; entry; entry = entry->next) {
        count++;
    }
    return count;
}

sg_status_t node_expect(const node_t *node, node_kind_t kind, const char *what,
                        sg_error_t *error)
{
    if (node->kind == kind && (kind != NODE_SCALAR || node->text)) {
        return SG_OK;
    }
    if (node->text) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW, "%s: found '%s', expected %s",
                       node->where, node->text, what);
    }
    static const char *const kinds[] = {"nothing", "a list", "a map"};
    return SG_FAIL(error, SG_ERROR_WORKFLOW, "%s: found %s, expected %s",
                   node->where, kinds[node->kind], what);
}

sg_status_t node_known(const node_t *key, const char *const *known, int *index,
                       sg_error_t *error)
{
    sg_guess_t guess = {.word = key->text};
    for (*index = 0; known[*index]; ++*index) {
        if (sg_guess_offer(&guess, known[*index])) {
            return SG_OK;
        }
    }
    return SG_UNKNOWN(&guess, error, SG_ERROR_WORKFLOW, "%s: unknown key '%s'",
                      key->where, key->text);
}

char *node_path(sg_heap_t *heap, const node_t *node)
{
    return sg_heap_print(heap, "%s%s", *node->text == '/' ? "" : node->folder,
                         node->text);
}
