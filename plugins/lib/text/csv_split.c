/* Splitting a line into fields. */
#include "csv_parts.h"

static char *end_field(sg_csv_t *csv, const char *field, char *to)
{
    while (to > field && (to[-1] == ' ' || to[-1] == '\t')) {
        to--;
    }
    *to = 0;
    csv->n_fields++;
    return to + 1;
}

static bool ends_field(const sg_csv_t *csv, const char *at)
{
    at += strspn(at, " ");
    return !*at || *at == csv->separator;
}

sg_status_t sg_csv_split(sg_csv_t *csv, sg_error_t *error)
{
    const bool continues = csv->in_quotes;
    csv->record.bytes = continues ? csv->record.bytes - 1 : 0;
    csv->n_fields = continues ? csv->n_fields - 1 : 0;
    SG_TRY(sg_buffer_reserve(&csv->record, csv->lines.length + 2, error));
    char *to = csv->record.data + csv->record.bytes, *field = to;
    if (continues) {
        *to++ = '\n';
    }
    bool spans_lines = continues;
    const char *const end = csv->lines.text + csv->lines.length;
    for (const char *at = csv->lines.text; at < end; at++) {
        if (*at == '"' && csv->in_quotes && at[1] == '"') {
            *to++ = *at++;
        } else if (*at == '"' && (csv->in_quotes || to == field)) {
            csv->in_quotes = !csv->in_quotes;
            if (spans_lines && !ends_field(csv, at + 1)) {
                return SG_BAD_LINE(error, csv->lines.path, csv->lines.number,
                                   "found text after the quote that closes a "
                                   "field of several lines; is there a stray "
                                   "quote above?");
            }
            spans_lines = false;
        } else if (*at == csv->separator && !csv->in_quotes) {
            field = to = end_field(csv, field, to);
        } else if (to > field || (*at != ' ' && *at != '\t')) {
            *to++ = (char)(*at ? *at : '?');
        }
    }
    csv->record.bytes = (size_t)(end_field(csv, field, to) - csv->record.data);
    return SG_OK;
}
