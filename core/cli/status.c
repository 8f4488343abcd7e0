/* How a command ends. */
#include "cli/cli.h"

#include <stdlib.h>

int cli_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("sagitta: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputs("\nSee 'sagitta --help'.\n", stderr);
    va_end(arguments);
    return EXIT_USAGE;
}

int cli_status(sg_status_t status, const sg_error_t *error)
{
    if (status == SG_OK) {
        return EXIT_SUCCESS;
    }
    (void)fflush(stdout);
    (void)fprintf(stderr, "sagitta: %s\n", error->text);
    return status == SG_ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}
