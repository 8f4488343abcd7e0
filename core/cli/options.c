#include "cli/cli.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#define COMMON_FLAGS "bdstSBmrTF"

static const struct option flags[] = {{"backend", required_argument, NULL, 'b'},
                                      {"device", required_argument, NULL, 'd'},
                                      {"set", required_argument, NULL, 's'},
                                      {"threads", required_argument, NULL, 't'},
                                      {"streams", required_argument, NULL, 'S'},
                                      {"batch", required_argument, NULL, 'B'},
                                      {"memory", required_argument, NULL, 'm'},
                                      {"report", required_argument, NULL, 'r'},
                                      {"trace", required_argument, NULL, 'T'},
                                      {"force-replay", no_argument, NULL, 'F'},
                                      {"output", required_argument, NULL, 'o'},
                                      {"overwrite", no_argument, NULL, 'O'},
                                      {"resume", no_argument, NULL, 'R'},
                                      {"shard", required_argument, NULL, 'h'},
                                      {"step", required_argument, NULL, 'p'},
                                      {"copies", no_argument, NULL, 'c'},
                                      {NULL, 0, NULL, 0}};

static int read_count(const char *flag, const char *text, uint32_t *count)
{
    char *end;
    const long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < 1 || value > INT32_MAX) {
        return cli_usage("--%s: found '%s', expected a whole number from 1 on",
                         flag, text);
    }
    *count = (uint32_t)value;
    return 0;
}

static int read_bytes(const char *text, uint64_t *bytes)
{
    static const char prefixes[] = "kKMGT";
    char *end;
    double value = strtod(text, &end);
    const bool has_number = end != text;
    end += *end == ' ';
    const char *prefix = *end ? strchr(prefixes, *end) : NULL;
    if (prefix) {
        const bool binary = *++end == 'i';
        end += binary;
        for (prefix += prefix == prefixes; prefix > prefixes; prefix--) {
            value *= binary ? 1024 : 1000;
        }
    }
    end += *end == 'B';
    if (!has_number || *end || !(value >= 1 && value < 1e18)) {
        return cli_usage("--memory: found '%s', expected a size such as 500MB "
                         "or 2GiB",
                         text);
    }
    *bytes = (uint64_t)value;
    return 0;
}

static int read_shard(const char *text, sg_options_t *options)
{
    char *slash, *end = NULL;
    const long long shard = strtoll(text, &slash, 10);
    const long long count = *slash == '/' ? strtoll(slash + 1, &end, 10) : 0;
    if (slash == text || !end || *end || shard < 0 || shard >= count ||
        count > INT32_MAX) {
        return cli_usage("--shard: found '%s', expected I/N with I from 0 to N "
                         "- 1, and N below 2^31",
                         text);
    }
    options->shard = (uint32_t)shard;
    options->n_shards = (uint32_t)count;
    return 0;
}

static int read_flag(const struct option *flag, request_t *request)
{
    sg_options_t *options = &request->options;
    switch (flag->val) {
    case 's':
        return strchr(optarg, '=')
                   ? 0
                   : cli_usage("--set: found '%s', expected STEP.PARAM=VALUE",
                               optarg);
    case 't':
        return read_count(flag->name, optarg, &options->threads);
    case 'S':
        return read_count(flag->name, optarg, &options->streams);
    case 'B':
        return read_count(flag->name, optarg, &options->batch);
    case 'm':
        return read_bytes(optarg, &options->memory);
    case 'h':
        return read_shard(optarg, options);
    case 'r':
        request->report = optarg;
        return 0;
    case 'T':
        request->trace = optarg;
        options->flags |= SG_TRACE;
        return 0;
    case 'o':
        options->output = optarg;
        return 0;
    case 'p':
        request->step = optarg;
        return 0;
    default:
        request->copies |= flag->val == 'c';
        options->flags |= (flag->val == 'F' ? SG_FORCE_REPLAY : 0) |
                          (flag->val == 'O' ? SG_OVERWRITE : 0) |
                          (flag->val == 'R' ? SG_RESUME : 0);
        return 0;
    }
}

/* Goes over the flags again, for those that change the workflow. */
static sg_status_t change_workflow(int argc, char **argv,
                                   sg_workflow_t *workflow, sg_error_t *error)
{
    optind = 0;
    for (int letter, index;
         (letter = getopt_long(argc, argv, ":", flags, &index)) != -1;) {
        if (letter == 's') {
            char key[256];
            const size_t length = strcspn(optarg, "=");
            (void)snprintf(key, sizeof key, "%.*s", (int)length, optarg);
            SG_TRY(sg_workflow_set(workflow, key, optarg + length + 1, error));
        } else if (letter == 'b' || letter == 'd') {
            SG_TRY(sg_workflow_set(workflow, flags[index].name, optarg, error));
        }
    }
    return SG_OK;
}

int request_read(int argc, char **argv, const char *extras, request_t *request)
{
    *request = (request_t){.options.size = sizeof(sg_options_t)};
    for (int letter, index;
         (letter = getopt_long(argc, argv, ":", flags, &index)) != -1;) {
        if (letter == ':') {
            return cli_usage("%s needs a value", argv[optind - 1]);
        }
        if (letter == '?') {
            return cli_usage("unknown option '%s'", argv[optind - 1]);
        }
        if (!strchr(COMMON_FLAGS, letter) && !strchr(extras, letter)) {
            return cli_usage("%s takes no --%s", argv[0], flags[index].name);
        }
        const int status = read_flag(&flags[index], request);
        if (status != 0) {
            return status;
        }
    }
    if (optind + 1 != argc) {
        return cli_usage("%s: found %d workflows, expected one", argv[0],
                         argc - optind);
    }
    sg_error_t error;
    sg_status_t status =
        sg_workflow_load(argv[optind], &request->workflow, &error);
    if (status == SG_OK) {
        status = change_workflow(argc, argv, request->workflow, &error);
    }
    return cli_status(status, &error);
}
