/* The `sagitta` command. It uses the public API alone. */
#ifndef SG_CLI_CLI_H
#define SG_CLI_CLI_H

#include <sagitta/ranks.h>
#include <sagitta/sagitta.h>
#include <sagitta/text/json.h>

enum { EXIT_USAGE = 2 };

/* Each takes the arguments from its own name on, and gives the exit status. */
int sg_command_run(int argc, char **argv);
int sg_command_bench(int argc, char **argv);
int sg_command_check(int argc, char **argv);
int sg_command_list(int argc, char **argv);
int sg_command_describe(int argc, char **argv);
int sg_command_devices(int argc, char **argv);
int sg_command_compare(int argc, char **argv);
int sg_command_graph(int argc, char **argv);
int sg_command_schema(int argc, char **argv);
int sg_command_path(int argc, char **argv);
int sg_command_new(int argc, char **argv);
int sg_command_verify(int argc, char **argv);

/* status.c: these print a message unless all is well, and give the status. */
__attribute__((format(printf, 1, 2))) int cli_usage(const char *format, ...);
int cli_status(sg_status_t status, const sg_error_t *error);

/* options.c: the command line of a command that takes a workflow. */
typedef struct {
    sg_workflow_t *workflow;
    sg_options_t options;
    const char *report, *trace, *step;
    bool copies;
} request_t;

/* `extras` has the letters, from options.c, of this command's own flags. The
 * caller frees the workflow in any case. */
int request_read(int argc, char **argv, const char *extras, request_t *request);

/* files.c */
/* Of the report and the trace, before the job is made. */
sg_status_t check_places(const request_t *request, sg_error_t *error);
/* Adds a line end. */
sg_status_t save_text(const char *path, const char *text, sg_error_t *error);

/* ranks.c */
typedef struct {
    const sg_ranks_t *service; /* NULL without MPI */
    uint32_t rank, n_ranks;
    uint32_t shard, n_shards; /* that the ranks divide */
    const char *folder;
} ranks_t;

sg_status_t ranks_join(ranks_t *ranks, sg_options_t *options,
                       sg_error_t *error);
/* `job` may be NULL. Sets `*reports` on the one rank whose job now stands for
 * all. */
sg_status_t ranks_merge(const ranks_t *ranks, sg_job_t *job, bool *reports,
                        sg_error_t *error);

/* tables.c: a job's report, for people. */
void print_run(json_object *report);
void print_bench(json_object *report);
void print_plan(json_object *report);

#define member json_object_object_get

/* Parses and frees the text that a call with this status has left in `*text`.
 */
sg_status_t json_of(sg_status_t status, char *const *text, json_object **json,
                    sg_error_t *error);

/* Members of a JSON object or array; "", 0 or NULL if absent. */
const char *text_of(json_object *object, const char *key);
double number_of(json_object *object, const char *key);
json_object *item_of(json_object *array, size_t index);

#endif
