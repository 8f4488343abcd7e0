#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

sg_status_t json_of(sg_status_t status, char *const *text, json_object **json,
                    sg_error_t *error)
{
    SG_TRY(status);
    *json = json_tokener_parse(*text);
    free(*text);
    return *json ? SG_OK : SG_NO_MEMORY(error);
}

const char *text_of(json_object *object, const char *key)
{
    const char *text = json_object_get_string(member(object, key));
    return text ? text : "";
}

double number_of(json_object *object, const char *key)
{
    return json_object_get_double(member(object, key));
}

json_object *item_of(json_object *array, size_t index)
{
    return array ? json_object_array_get_idx(array, index) : NULL;
}

static int widest(json_object *array, const char *key, int width)
{
    json_object *item;
    for (size_t i = 0; (item = item_of(array, i)); i++) {
        const int own = (int)strlen(text_of(item, key));
        width = own > width ? own : width;
    }
    return width;
}

static void print_pairs(json_object *map, const char *before,
                        const char *between, const char *after)
{
    if (!map) {
        return;
    }
    json_object_object_foreach(map, key, value)
    {
        printf("%s%s%s", before, key, between);
        if (json_object_is_type(value, json_type_double)) {
            printf("%.6g%s", json_object_get_double(value), after);
        } else {
            printf("%s%s", json_object_get_string(value), after);
        }
    }
}

static void print_steps(json_object *report, bool only_timed)
{
    json_object *steps = member(report, "steps"), *step;
    const int names = widest(steps, "name", 4);
    const int plugins = widest(steps, "plugin", 6);
    printf("%-*s  %-*s  %-7s %11s  rows\n", names, "step", plugins, "plugin",
           "backend", "ms");
    for (size_t i = 0; (step = item_of(steps, i)); i++) {
        if (only_timed && number_of(step, "seconds") == 0) {
            continue;
        }
        printf("%-*s  %-*s  %-7s %11.3f", names, text_of(step, "name"), plugins,
               text_of(step, "plugin"), text_of(step, "backend"),
               1e3 * number_of(step, "seconds"));
        print_pairs(member(step, "rows"), "  ", " ", "");
        printf("\n");
    }
}

static void print_device(json_object *report)
{
    if (member(report, "passed_over")) {
        (void)fprintf(stderr,
                      "sagitta: auto took the CPU, and could not use %s\n",
                      text_of(report, "passed_over"));
    }
    printf("%s (%s), %s threads, %s streams, batches of %s\n",
           text_of(report, "backend"), text_of(report, "device"),
           text_of(report, "threads"), text_of(report, "streams"),
           text_of(report, "batch"));
}

void print_run(json_object *report)
{
    json_object *item;
    for (size_t i = 0; (item = item_of(member(report, "skipped"), i)); i++) {
        printf("skipped event %s: %s\n", text_of(item, "event"),
               text_of(item, "error"));
    }
    if (number_of(report, "resumed") > 0) {
        printf("kept %s events of the earlier run\n",
               text_of(report, "resumed"));
    }
    if (number_of(report, "events") == 0) {
        printf("0 events processed\n");
        return;
    }
    print_steps(report, false);
    printf(
        "\n%s event%s in %.3f s (%.1f events/s) on ", text_of(report, "events"),
        number_of(report, "events") == 1 ? "" : "s",
        number_of(report, "seconds"), number_of(report, "events_per_second"));
    print_device(report);
    for (size_t i = 0; (item = item_of(member(report, "steps"), i)); i++) {
        if (member(item, "summary")) {
            printf("\n%s", text_of(item, "name"));
            if (member(report, "shard")) {
                printf(", for one shard (its files have -%s in their names)",
                       text_of(report, "shard"));
            }
            printf(":\n");
            print_pairs(member(item, "summary"), "  ", ": ", "\n");
        }
    }
}

void print_bench(json_object *report)
{
    print_steps(report, true);
    printf("\ndevice      ");
    print_device(report);
    printf("throughput  %.1f events/s, %.4g rows of %s/s (spread %.1f%%)\n",
           number_of(report, "events_per_second"),
           number_of(report, "rows_per_second"), text_of(report, "input"),
           100 * number_of(report, "spread"));
    printf("latency     %.4f ms\n", number_of(report, "latency_ms"));
    printf("resident    %s events, %.1f MB of input, %.1f MB in all\n",
           text_of(report, "resident_events"),
           number_of(report, "resident_input_bytes") / 1e6,
           number_of(report, "memory_bytes") / 1e6);
}

static void print_operation(size_t index, json_object *op)
{
    const char *kind = text_of(op, "operation"), *name = text_of(op, "name");
    const char *space = text_of(op, "memory_space");
    if (strcmp(kind, "run") == 0) {
        printf("  %2zu  run %s on %s\n", index, name, text_of(op, "backend"));
    } else {
        const bool up = strcmp(kind, "upload") == 0;
        printf("  %2zu  copy %s from %s to %s\n", index, name,
               up ? "host" : space, up ? space : "host");
    }
}

void print_plan(json_object *report)
{
    json_object *plan = member(report, "plan"), *item;
    json_object *steps = member(report, "steps");
    json_object *buffers = member(plan, "buffers");
    printf("Steps, in order:\n");
    for (size_t i = 0; (item = item_of(steps, i)); i++) {
        printf("  %-*s  %-9s  %-4s  %s\n", widest(steps, "name", 0),
               text_of(item, "name"), text_of(item, "kind"),
               text_of(item, "backend"), text_of(item, "module"));
    }
    printf("\nEach batch:\n");
    for (size_t i = 0; (item = item_of(member(plan, "operations"), i)); i++) {
        print_operation(i, item);
    }
    printf("\nMemory plan for the first batch, of %s of the %s events:\n",
           text_of(plan, "events"), text_of(report, "events"));
    const int spaces = widest(buffers, "memory_space", 5);
    printf("  %-*s %12s %12s  %-8s  buffer\n", spaces, "space", "offset",
           "bytes", "in use");
    for (size_t i = 0; (item = item_of(buffers, i)); i++) {
        printf("  %-*s %12s %12s  %2s to %-2s  %s%s\n", spaces,
               text_of(item, "memory_space"), text_of(item, "offset"),
               text_of(item, "bytes"), text_of(item, "first"),
               text_of(item, "last"),
               number_of(item, "scratch") != 0 ? "scratch of " : "",
               text_of(item, "name"));
    }
    print_pairs(member(plan, "arenas"), "  arena in ", ": ", " bytes\n");
    printf("\nThe workflow is valid, and would run on ");
    print_device(report);
}
