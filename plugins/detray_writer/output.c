/* The files are written as text, since json-c's tree of a large material map
 * would take gigabytes. */
#include "writer.h"

#include "text/format.h"

#include <json.h>

void put_raw(output_t *out, const char *text, size_t length)
{
    sg_error_t error;
    out->failed |=
        length && sg_buffer_add(&out->text, text, length, &error) != SG_OK;
}

static void put_value(output_t *out, const char *key, const char *text,
                      const char *end)
{
    put_raw(out, ", ", out->after_value ? 2 : 0);
    if (key) {
        put_raw(out, "\"", 1);
        put_raw(out, key, strlen(key));
        put_raw(out, "\": ", 3);
    }
    put_raw(out, text, (size_t)(end - text));
    out->after_value = true;
}

/* Each object in a list starts a line. */
void put_open(output_t *out, const char *key, char bracket)
{
    if (!key && out->text.bytes) {
        put_raw(out, out->after_value ? ",\n" : "\n", out->after_value ? 2 : 1);
        out->after_value = false;
    }
    put_value(out, key, &bracket, &bracket + 1);
    out->after_value = false;
}

void put_close(output_t *out, char bracket)
{
    put_raw(out, &bracket, 1);
    out->after_value = true;
}

void put_index(output_t *out, const char *key, uint64_t value)
{
    char text[SG_NUMBER_BYTES];
    put_value(out, key, text, sg_format_u64(text, value));
}

/* A whole number gets a point, so that readers keep -0 and large values. */
void put_real(output_t *out, const char *key, double value)
{
    char text[SG_NUMBER_BYTES + 1];
    char *end = sg_format_f64(text, value);
    *end = 0;
    put_value(out, key, text, end);
    put_raw(out, ".0", strpbrk(text, ".e") ? 0 : 2);
}

void put_reals(output_t *out, const char *key, const double *values,
               uint32_t count)
{
    put_open(out, key, '[');
    for (uint32_t i = 0; i < count; i++) {
        put_real(out, NULL, values[i]);
    }
    put_close(out, ']');
}

void put_text(output_t *out, const char *key, const char *text)
{
    json_object *string = json_object_new_string(text);
    const char *quoted = string ? json_object_to_json_string(string) : NULL;
    out->failed |= !quoted;
    if (quoted) {
        put_value(out, key, quoted, quoted + strlen(quoted));
    }
    json_object_put(string);
}

void put_link(output_t *out, const char *key, uint32_t type, uint32_t index)
{
    put_open(out, key, '{');
    put_index(out, "type", type);
    put_index(out, "index", index);
    put_close(out, '}');
}

void put_axis(output_t *out, const sg_detector_t *detector,
              const sg_detector_axis_t *axis, uint32_t label)
{
    const bool regular = axis->first_edge == SG_NONE;
    put_open(out, NULL, '{');
    put_index(out, "label", label);
    put_index(out, "bounds", axis->circular ? 2 : 1);
    put_index(out, "binning", !regular);
    put_index(out, "bins", axis->bins);
    if (regular) {
        put_reals(out, "edges", (double[]){axis->min, axis->max}, 2);
    } else {
        put_reals(out, "edges", sg_detector_edges(detector) + axis->first_edge,
                  axis->bins + 1);
    }
    put_close(out, '}');
}
