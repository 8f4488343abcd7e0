#include "json_file.h"

#include "file.h"

static uint64_t line_at(const char *text, size_t offset)
{
    uint64_t line = 1;
    for (size_t i = 0; i < offset; i++) {
        line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    }
    return line;
}

static void explain(enum json_tokener_error code, const char *rest, bool at_end,
                    sg_error_t *error)
{
    if (code == json_tokener_error_depth) {
        sg_error_set(error, "JSON is nested deeper than the limit of %d levels",
                     SG_MAX_JSON_DEPTH);
    } else if (at_end) {
        sg_error_set(error, "found the end of the file, expected more JSON; "
                            "is it cut off?");
    } else {
        const size_t length = strcspn(rest, "\r\n");
        sg_error_set(error, "found \"%.*s\", which is not JSON: %s",
                     length < 20 ? (int)length : 20, rest,
                     code == json_tokener_success
                         ? "expected the end of the file"
                         : json_tokener_error_desc(code));
    }
}

static sg_status_t parse(const char *path, const sg_buffer_t *text,
                         json_object **root, sg_error_t *error)
{
    json_tokener *const tokener = json_tokener_new_ex(SG_MAX_JSON_DEPTH);
    if (!tokener) {
        return SG_NO_MEMORY(error);
    }
    *root = json_tokener_parse_ex(tokener, text->data, (int)text->bytes + 1);
    const enum json_tokener_error code = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (code == json_tokener_success && end >= text->bytes) {
        return SG_OK;
    }
    json_object_put(*root);
    *root = NULL;
    end = end < text->bytes ? end : text->bytes;
    explain(code, text->data + end, end == text->bytes, error);
    sg_error_place(error, path, line_at(text->data, end));
    return SG_ERROR_INPUT;
}

sg_status_t sg_read_json(const char *path, json_object **root,
                         sg_error_t *error)
{
    sg_buffer_t text = {0};
    *root = NULL;
    sg_status_t status = sg_read_text(path, &text, error);
    if (status == SG_OK) {
        status = parse(path, &text, root, error);
    }
    free(text.data);
    return status;
}
