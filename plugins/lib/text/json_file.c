#include <sagitta/text/json_file.h>

#include <sagitta/text/file.h>

#include <float.h>
#include <math.h>

static uint64_t lines_before(const char *text, size_t offset)
{
    uint64_t count = 0;
    for (size_t i = 0; i < offset; i++) {
        count += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    }
    return count;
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

sg_status_t sg_parse_json(const char *text, size_t bytes, const char *path,
                          uint64_t line, int depth, json_object **root,
                          sg_error_t *error)
{
    json_tokener *const tokener =
        json_tokener_new_ex(SG_MAX_JSON_DEPTH - depth);
    SG_GOT(tokener);
    *root = json_tokener_parse_ex(tokener, text, (int)bytes);
    const enum json_tokener_error code = json_tokener_get_error(tokener);
    const size_t length = bytes - !text[bytes - 1];
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (code == json_tokener_success && end >= length) {
        return SG_OK;
    }
    json_object_put(*root);
    *root = NULL;
    end = end < length ? end : length;
    explain(code, text + end, end == length, error);
    return sg_in_line(SG_ERROR_INPUT, path, line + lines_before(text, end),
                      error);
}

sg_status_t sg_read_json(const char *path, json_object **root,
                         sg_error_t *error)
{
    sg_buffer_t text = {0};
    *root = NULL;
    sg_status_t status = sg_read_text(path, &text, error);
    if (status == SG_OK) {
        status =
            sg_parse_json(text.data, text.bytes + 1, path, 1, 0, root, error);
    }
    free(text.data);
    return status;
}

double sg_json_as_real(json_object *number)
{
    if (!json_object_is_type(number, json_type_double) &&
        !json_object_is_type(number, json_type_int)) {
        return (double)NAN;
    }
    const double value = json_object_get_double(number);
    return value > DBL_MAX ? DBL_MAX : value < -DBL_MAX ? -DBL_MAX : value;
}
