/* sagitta compare A B */
#include "cli.h"

#include <getopt.h>
#include <sagitta/compare.h>
#include <stdlib.h>

static const char usage[] =
    "usage: sagitta compare A B [options]\n"
    "Compares two output folders, collection by collection.\n"
    "\n"
    "  --tolerances FILE  use these instead of the installed tolerances.yaml\n"
    "  --set COLLECTION.KEY=VALUE, --set COLLECTION.COLUMN.KEY=VALUE\n"
    "                     change one, as in seeds.common=0.99 or\n"
    "                     seeds.weight.absolute=0.1; repeatable\n"
    "  --exact            allow no difference in any value\n"
    "  --shared           pass over files and columns that one side lacks\n"
    "  --verbose          show each column's largest difference\n"
    "\n"
    "Exit status: 0 equal, 1 different or unreadable, 2 wrong usage.\n";

enum { GO_ON = -1 };

/* Returns an exit status, or GO_ON. */
static int parse(int argc, char **argv, sg_compare_options_t *options,
                 const char **settings)
{
    static const struct option known[] = {
        {"exact", no_argument, NULL, SG_COMPARE_EXACT},
        {"shared", no_argument, NULL, SG_COMPARE_SHARED},
        {"verbose", no_argument, NULL, SG_COMPARE_VERBOSE},
        {"tolerances", required_argument, NULL, 't'},
        {"set", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {0}};
    optind = 0;
    for (int found; (found = getopt_long(argc, argv, "h", known, NULL)) >= 0;) {
        if (found == 't') {
            options->tolerances = optarg;
        } else if (found == 's') {
            settings[options->n_settings++] = optarg;
        } else if (found == 'h' || found == '?') {
            (void)fputs(usage, found == 'h' ? stdout : stderr);
            return found == 'h' ? 0 : 2;
        } else {
            options->flags |= (uint32_t)found;
        }
    }
    if (argc - optind != 2) {
        (void)fprintf(stderr, "sagitta: found %d folders, expected 2\n%s",
                      argc - optind, usage);
        return 2;
    }
    return GO_ON;
}

static int compare(char **folders, const sg_compare_options_t *options)
{
    char *report = NULL;
    sg_error_t error;
    const sg_status_t status =
        sg_compare(folders[0], folders[1], options, &report, &error);
    if (report) {
        (void)fputs(report, stdout);
    } else {
        (void)fprintf(stderr, "sagitta: %s\n", error.text);
    }
    free(report);
    return status == SG_ERROR_USAGE ? 2 : status != SG_OK;
}

int sg_command_compare(int argc, char **argv)
{
    const char **settings = calloc((size_t)argc, sizeof *settings);
    if (!settings) {
        (void)fputs("sagitta: out of memory\n", stderr);
        return 1;
    }
    sg_compare_options_t options = {.size = sizeof options,
                                    .settings = settings};
    int status = parse(argc, argv, &options, settings);
    if (status == GO_ON) {
        status = compare(argv + optind, &options);
    }
    free(settings);
    return status;
}
