/* The commands that tell what is installed. */
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

/* Takes a final --json off the arguments. */
static bool wants_json(int *argc, char **argv)
{
    const bool wanted = *argc > 1 && strcmp(argv[*argc - 1], "--json") == 0;
    *argc -= wanted;
    return wanted;
}

static int show(sg_status_t status, char *text, void (*print)(json_object *),
                sg_error_t *error)
{
    if (status == SG_OK && !print) {
        puts(text);
    } else if (status == SG_OK) {
        json_object *parsed = json_tokener_parse(text);
        status = parsed ? SG_OK : SG_NO_MEMORY(error);
        print(parsed);
        json_object_put(parsed);
    }
    free(text);
    return cli_status(status, error);
}

/* The reason that a module or device is of no use, on one line. */
static void print_reason(json_object *item)
{
    printf("unavailable: ");
    for (const char *at = text_of(item, "error"); *at;) {
        const int length = (int)strcspn(at, "\n");
        printf("%.*s%s", length, at, at[length] ? "; " : "");
        at += length;
        at += strspn(at, "\n ");
    }
    printf("\n");
}

static void print_modules(json_object *list)
{
    json_object *item;
    printf("%-20s %-9s  %-7s  %s\n", "name", "kind", "backend", "file");
    for (size_t i = 0; (item = item_of(list, i)); i++) {
        if (member(item, "error")) {
            print_reason(item);
        } else {
            printf("%-20s %-9s  %-7s  %s\n", text_of(item, "name"),
                   text_of(item, "kind"), text_of(item, "backend"),
                   text_of(item, "path"));
        }
    }
}

static void print_devices(json_object *list)
{
    json_object *item, *best = NULL;
    for (size_t i = 0; (item = item_of(list, i)); i++) {
        printf("%-4s %-2s ", text_of(item, "backend"), text_of(item, "index"));
        if (member(item, "error")) {
            print_reason(item);
            continue;
        }
        printf("%s, %.1f GiB, %s compute units\n", text_of(item, "name"),
               number_of(item, "memory_bytes") / (1 << 30),
               text_of(item, "compute_units"));
        if (number_of(item, "index") == 0 &&
            number_of(item, "rank") > number_of(best, "rank")) {
            best = item;
        }
    }
    printf("auto picks %s\n", text_of(best, "backend"));
}

static void print_port(json_object *port)
{
    printf("\n%s%s '%s': %s\n",
           number_of(port, "optional") != 0 ? "optional " : "",
           text_of(port, "direction"), text_of(port, "name"),
           text_of(port, "help"));
    if (member(port, "layout")) {
        printf("  conditions %s, version %s\n", text_of(port, "layout"),
               text_of(port, "version"));
    }
    json_object *field;
    for (size_t i = 0; (field = item_of(member(port, "fields"), i)); i++) {
        const char *type = text_of(field, "type");
        const bool is_block = !strcmp(type, "rows") || !strcmp(type, "events");
        printf(is_block ? "  %-20s %-7s %-12s %s%s\n"
                        : "    %-18s %-7s %-12s %s%s\n",
               text_of(field, "name"), is_block ? "block" : type,
               text_of(field, "unit"), text_of(field, "help"),
               number_of(field, "optional") != 0 ? " (optional)" : "");
    }
}

static void print_parameter(json_object *param)
{
    const char *choices = text_of(param, "choices");
    printf("  %s: %s", text_of(param, "name"),
           *choices ? choices : text_of(param, "type"));
    static const char *const details[][2] = {{"length", ", length "},
                                             {"unit", " in "},
                                             {"min", ", at least "},
                                             {"max", ", at most "},
                                             {"default", ", default "}};
    for (uint32_t i = 0; i < SG_COUNT(details); i++) {
        if (*text_of(param, details[i][0])) {
            printf("%s%s", details[i][1], text_of(param, details[i][0]));
        }
    }
    printf("%s\n      %s\n", member(param, "default") ? "" : ", required",
           text_of(param, "help"));
}

static void print_plugin(json_object *plugin)
{
    json_object *item, *params = member(plugin, "parameters");
    printf("%s (%s): %s\n%s\n", text_of(plugin, "name"),
           text_of(plugin, "kind"), text_of(plugin, "help"),
           text_of(plugin, "path"));
    for (size_t i = 0; (item = item_of(member(plugin, "ports"), i)); i++) {
        print_port(item);
    }
    for (size_t i = 0; (item = item_of(params, i)); i++) {
        printf("%s", i == 0 ? "\nparameters:\n" : "");
        print_parameter(item);
    }
}

static int listing(int argc, char **argv,
                   sg_status_t (*list)(char **, sg_error_t *),
                   void (*print)(json_object *))
{
    const bool json = wants_json(&argc, argv);
    if (argc != 1) {
        return cli_usage("%s: unexpected '%s'", argv[0], argv[1]);
    }
    char *text = NULL;
    sg_error_t error;
    const sg_status_t status = list(&text, &error);
    return show(status, text, json ? NULL : print, &error);
}

int sg_command_list(int argc, char **argv)
{
    return listing(argc, argv, sg_list_modules, print_modules);
}

int sg_command_devices(int argc, char **argv)
{
    return listing(argc, argv, sg_list_devices, print_devices);
}

int sg_command_describe(int argc, char **argv)
{
    const bool json = wants_json(&argc, argv);
    if (argc != 2) {
        return cli_usage("describe: expected one plugin's name");
    }
    char *text = NULL;
    sg_error_t error;
    const sg_status_t status = sg_describe_plugin(argv[1], &text, &error);
    return show(status, text, json ? NULL : print_plugin, &error);
}

int sg_command_path(int argc, char **argv)
{
    if (argc != 2) {
        return cli_usage("path: expected one file, such as config/demo.yaml");
    }
    char *path = NULL;
    sg_error_t error;
    const sg_status_t status = sg_data_path(argv[1], &path, &error);
    return show(status, path, NULL, &error);
}
