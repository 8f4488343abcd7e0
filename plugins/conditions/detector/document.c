#include "document.h"

#include "detector/builder.h"
#include <sagitta/text/file.h>

#include <inttypes.h>

#define PIECE_DEPTH 3

typedef struct {
    size_t begin, end;
    uint64_t line;
} piece_t;

static uint64_t count_lines(const char *text, size_t length)
{
    uint64_t count = 0;
    for (size_t i = 0; i < length; i++) {
        count += text[i] == '\n';
    }
    return count;
}

/* The next bracket or brace that is not in a string, or the closing NUL. */
static const char *next_bracket(const char *at)
{
    while (*(at += strcspn(at, "{}[]\"")) == '"') {
        for (at++; *at && *at != '"'; at++) {
            at += *at == '\\' && at[1];
        }
        at += *at != 0;
    }
    return at;
}

/* Puts a piece's number in its place, and keeps its lines. */
static sg_status_t cut_piece(document_t *document, const piece_t *piece,
                             uint64_t lines, sg_buffer_t *outline,
                             sg_error_t *error)
{
    SG_TRY(sg_buffer_reserve(outline, 24 + lines, error));
    outline->bytes +=
        (size_t)snprintf(outline->data + outline->bytes, 24, "%zu ",
                         SG_BUFFER_COUNT(document->pieces, piece_t));
    memset(outline->data + outline->bytes, '\n', lines);
    outline->bytes += lines;
    return sg_buffer_add(&document->pieces, piece, sizeof *piece, error);
}

static sg_status_t split(document_t *document, sg_buffer_t *outline,
                         sg_error_t *error)
{
    const char *const text = document->text.data, *begin = NULL;
    size_t copied = 0;
    uint64_t line = 1;
    int64_t depth = 0;
    bool in_list = false;
    for (const char *at = next_bracket(text); *at; at = next_bracket(at + 1)) {
        if (*at == '{' || *at == '[') {
            in_list = depth == PIECE_DEPTH - 1 ? *at == '[' : in_list;
            begin = depth == PIECE_DEPTH && in_list && *at == '{' ? at : begin;
            depth++;
        } else if (--depth == PIECE_DEPTH && begin) {
            piece_t piece = {(size_t)(begin - text), (size_t)(at + 1 - text),
                             0};
            const uint64_t lines = count_lines(begin, piece.end - piece.begin);
            piece.line =
                line + count_lines(text + copied, piece.begin - copied);
            SG_TRY(sg_buffer_add(outline, text + copied, piece.begin - copied,
                                 error));
            SG_TRY(cut_piece(document, &piece, lines, outline, error));
            line = piece.line + lines;
            copied = piece.end;
            begin = NULL;
        }
    }
    return sg_buffer_add(outline, text + copied,
                         document->text.bytes + 1 - copied, error);
}

static sg_status_t parse_piece(const document_t *document, size_t number,
                               json_object **item, sg_error_t *error)
{
    const piece_t *piece = &SG_BUFFER_ITEMS(document->pieces, piece_t)[number];
    return sg_parse_json(document->text.data + piece->begin,
                         piece->end - piece->begin, document->path, piece->line,
                         PIECE_DEPTH, item, error);
}

/* A stray bracket or quote in a piece shifts all later cuts, so the outline's
 * own error may lie far beyond the first one. */
static void find_first_error(const document_t *document, sg_error_t *error)
{
    sg_status_t status = SG_OK;
    for (size_t i = 0;
         status == SG_OK && i < SG_BUFFER_COUNT(document->pieces, piece_t);
         i++) {
        json_object *item = NULL;
        status = parse_piece(document, i, &item, error);
        json_object_put(item);
    }
}

sg_status_t document_open(document_t *document, const char *path,
                          sg_error_t *error)
{
    *document = (document_t){.path = strdup(path)};
    SG_GOT(document->path);
    SG_TRY(sg_read_text(path, &document->text, error));
    sg_buffer_t outline = {0};
    sg_status_t status = split(document, &outline, error);
    if (status == SG_OK) {
        status = sg_parse_json(outline.data, strlen(outline.data) + 1, path, 1,
                               0, &document->root, error);
    }
    if (status == SG_ERROR_INPUT) {
        find_first_error(document, error);
    }
    free(outline.data);
    return status;
}

void document_close(document_t *document)
{
    free(document->path);
    free(document->text.data);
    free(document->pieces.data);
    json_object_put(document->root);
    *document = (document_t){0};
}

sg_status_t document_visit(const document_t *document, const char *key,
                           document_item_fn *visit, void *data,
                           sg_error_t *error)
{
    json_object *list = NULL;
    uint32_t length = 0;
    SG_TRY(sg_failed_at(
        member_list(member(document->root, "data"), key, &list, &length, error),
        error, "%s", document->path));
    uint64_t next = 0;
    for (uint32_t i = 0; i < length; i++) {
        json_object *entry = json_object_array_get_idx(list, i), *item = NULL;
        const uint64_t number = json_object_get_uint64(entry);
        if (!json_object_is_type(entry, json_type_int) || number < next ||
            number >= SG_BUFFER_COUNT(document->pieces, piece_t)) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "%s: entry %u of \"%s\" is not an object",
                           document->path, i, key);
        }
        next = number + 1;
        sg_status_t status = parse_piece(document, number, &item, error);
        if (status == SG_OK) {
            status = sg_failed_at(visit(data, item, i, error), error, "%s",
                                  document->path);
        }
        json_object_put(item);
        SG_TRY(status);
    }
    return SG_OK;
}

const char *member_text(json_object *object, const char *key)
{
    json_object *value = member(object, key);
    return json_object_is_type(value, json_type_string)
               ? json_object_get_string(value)
               : "";
}

static const char *shown(json_object *value)
{
    return value ? json_object_to_json_string(value) : "nothing";
}

sg_status_t as_index(json_object *number, const char *name, uint64_t limit,
                     uint64_t *value, sg_error_t *error)
{
    const double real = sg_json_as_real(number);
    const bool whole = json_object_is_type(number, json_type_int) ||
                       (real == sg_floor(real) && real < 0x1p53);
    if (!whole || real < 0 || json_object_get_uint64(number) > limit) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %.60s for \"%s\", expected a whole number from 0 "
                       "to %" PRIu64,
                       shown(number), name, limit);
    }
    *value = json_object_get_uint64(number);
    return SG_OK;
}

sg_status_t member_index(json_object *object, const char *key, uint64_t limit,
                         uint64_t *value, sg_error_t *error)
{
    return as_index(member(object, key), key, limit, value, error);
}

sg_status_t member_list(json_object *object, const char *key,
                        json_object **list, uint32_t *length, sg_error_t *error)
{
    *list = member(object, key);
    if (*list && !json_object_is_type(*list, json_type_array)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %.60s for \"%s\", expected a list", shown(*list),
                       key);
    }
    *length = *list ? (uint32_t)json_object_array_length(*list) : 0;
    return SG_OK;
}

sg_status_t member_reals(json_object *object, const char *key, uint32_t length,
                         double *values, sg_error_t *error)
{
    json_object *list = member(object, key);
    bool good = json_object_is_type(list, json_type_array) &&
                json_object_array_length(list) == length;
    for (uint32_t i = 0; good && i < length; i++) {
        values[i] = sg_json_as_real(json_object_array_get_idx(list, i));
        good = !isnan(values[i]);
    }
    return good ? SG_OK
                : SG_FAIL(error, SG_ERROR_INPUT,
                          "found %.120s for \"%s\", expected %u numbers",
                          shown(list), key, length);
}
