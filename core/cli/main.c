#include "cli/cli.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *arguments, *help;
} commands[] = {
    {"run", sg_command_run, "WORKFLOW --output DIR", "run a workflow"},
    {"bench", sg_command_bench, "WORKFLOW [--step NAME]",
     "time it on input that is on the device"},
    {"check", sg_command_check, "WORKFLOW",
     "check it; print its order and memory plan"},
    {"list", sg_command_list, "[--json]", "list the modules found"},
    {"describe", sg_command_describe, "NAME [--json]",
     "print a plugin's ports and parameters"},
    {"devices", sg_command_devices, "[--json]",
     "list devices, and why others cannot run"},
    {"compare", sg_command_compare, "A B", "compare two output folders"},
    {"graph", sg_command_graph, "WORKFLOW", "draw a workflow, as DOT"},
    {"new", sg_command_new, "NAME [--kind KIND]",
     "start a plugin project in NAME/"},
    {"verify", sg_command_verify, "MODULE WORKFLOW", "test a plugin"},
    {"schema", sg_command_schema, "", "print a JSON Schema for workflows"},
    {"path", sg_command_path, "FILE",
     "find an installed file: config/demo.yaml"},
};

static const char flags[] =
    "\nOptions of run, bench and check:\n"
    "  --backend NAME          cpu, cuda, hip, sycl or auto\n"
    "  --device N[,N...]       the device, or several to share the events\n"
    "  --set STEP.PARAM=VALUE  change a parameter; may be repeated\n"
    "  --threads N             threads for CPU work (default: usable cores)\n"
    "  --streams N             batches that each device computes at once\n"
    "  --batch N               events in a batch\n"
    "  --memory LIMIT          for batches, on host and device, such as 2GB\n"
    "  --report FILE.json      write a report\n"
    "  --trace FILE.json       write a timeline that Perfetto opens\n"
    "  --force-replay          test growing: start all estimates at zero\n"
    "Of run:\n"
    "  --overwrite             replace another run's output\n"
    "  --resume                finish an interrupted run\n"
    "  --shard I/N             take every N-th event, from the I-th on\n"
    "Of bench:\n"
    "  --copies                also time copies from and to the host\n"
    "\nExit status: 0 success, 1 failure, 2 wrong usage.\n";

static void print_help(FILE *to)
{
    (void)fputs("Usage: sagitta COMMAND [ARGUMENTS]\n\n", to);
    for (uint32_t i = 0; i < SG_COUNT(commands); i++) {
        (void)fprintf(to, "  %-8s %-23s %s\n", commands[i].name,
                      commands[i].arguments, commands[i].help);
    }
    (void)fputs(flags, to);
}

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("sagitta %s\n", sg_version());
        return EXIT_SUCCESS;
    }
    if (is_help(argv[1]) || strcmp(argv[1], "help") == 0 ||
        (argc > 2 && is_help(argv[2]) && strcmp(argv[1], "compare") != 0 &&
         strcmp(argv[1], "new") != 0)) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    for (uint32_t i = 0; i < SG_COUNT(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    return cli_usage("unknown command '%s'", argv[1]);
}

int main(int argc, char **argv)
{
    /* Readers and writers take a few MB for each event. Getting those from the
     * system every time would cost a tenth of their speed. */
    (void)mallopt(M_MMAP_THRESHOLD, 32 << 20);
    (void)mallopt(M_TRIM_THRESHOLD, 64 << 20);
    const int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 && status == EXIT_SUCCESS) {
        perror("sagitta: cannot write to standard output");
        return EXIT_FAILURE;
    }
    return status;
}
