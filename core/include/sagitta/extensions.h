/* Host services beyond the basic table. Ask `host->extension(host, NAME)` for
 * one; an older host answers NULL. The host owns the result. */
#ifndef SAGITTA_EXTENSIONS_H
#define SAGITTA_EXTENSIONS_H

#include <sagitta/host.h>

#define SG_STEP_TIMES "sagitta.step_times/1"

/* The caller sets `size`. The host owns the texts, for as long as the job. */
typedef struct sg_step_time {
    uint32_t size;
    uint32_t kind; /* SG_KIND_ */
    const char *step, *plugin, *backend, *device;
    double seconds; /* over all events so far */
} sg_step_time_t;

/* For any thread. */
typedef struct sg_step_times {
    uint32_t size;
    /* Describes step `index`, in the order of running; false past the last. */
    bool (*get)(const sg_host_t *host, uint32_t index, sg_step_time_t *time);
    /* Where `write_file` puts files, or NULL. */
    const char *(*output_folder)(const sg_host_t *host);
} sg_step_times_t;

#define SG_READS "sagitta.reads/1"

typedef struct sg_reads {
    uint32_t size;
    sg_status_t (*file)(const sg_host_t *host, const char *path,
                        sg_error_t *error);
} sg_reads_t;

/* In `create`: declares a file that the step reads although no parameter names
 * it or its folder, such as one from a list. The run then never replaces it,
 * and --resume notices if it has changed. */
SG_HOST_INLINE sg_status_t sg_reads(const sg_host_t *host, const char *path,
                                    sg_error_t *error)
{
    const sg_reads_t *reads =
        (const sg_reads_t *)host->extension(host, SG_READS);
    return reads ? reads->file(host, path, error) : (sg_status_t)SG_OK;
}

#define SG_PARTS "sagitta.parts/1"

enum { SG_FIRST_PART = 1, SG_LAST_PART = 2 };

/* For a sink that writes a file of the whole job as the events come. */
typedef struct sg_parts {
    uint32_t size;
    /* Adds to a file that is kept aside. With its last part, which `finish`
     * writes, it appears as if from `write_file`. */
    sg_status_t (*write)(const sg_host_t *host, const char *name,
                         const void *data, uint64_t bytes, uint32_t flags,
                         sg_error_t *error);
    /* The schema and name of what a port takes, for as long as the job. */
    const sg_schema_t *(*input)(const sg_host_t *host, uint32_t port,
                                const char **name);
    /* Whether an event of the sources has a run other than 0. */
    bool (*has_runs)(const sg_host_t *host);
} sg_parts_t;

#define SG_FILLING "sagitta.filling/1"

/* Writes `count` values of a column at `to`: those from row `first` on. */
typedef sg_status_t sg_pour_fn(void *data, void *to, uint32_t first,
                               uint32_t count, sg_error_t *error);

/* For a source that writes every value of its rows. */
typedef struct sg_filling {
    uint32_t size;
    /* The host's `resize`, but new rows are not cleared. */
    sg_status_t (*resize)(sg_batch_t *batch, uint32_t port, const char *block,
                          uint64_t rows, sg_error_t *error);
    /* Has `fn` write a whole column, in order and in pieces that fit a core's
     * cache. Each is checksummed and sent on to a device while it is there.
     * Afterwards, do not read the column from the table or resize its block. */
    sg_status_t (*pour)(sg_batch_t *batch, uint32_t port, uint32_t field,
                        sg_pour_fn *fn, void *data, sg_error_t *error);
} sg_filling_t;

#define SG_JOINING "sagitta.joining/1"

typedef struct sg_piece {
    const void *data;
    uint64_t bytes;
} sg_piece_t;

/* For a sink whose file does not lie together in memory. */
typedef struct sg_joining {
    uint32_t size;
    /* The host's `write_file`, for these pieces one after another. */
    sg_status_t (*write_file)(const sg_host_t *host, const char *name,
                              const sg_piece_t *pieces, uint32_t count,
                              sg_error_t *error);
} sg_joining_t;

#define SG_FINISHING "sagitta.finishing/1"

/* A sink offers this, through its vtable's `extension`, if it needs its
 * `finish` only with some settings. With the others it counts as having none.
 */
typedef struct sg_finishing {
    uint32_t size;
    bool (*is_needed)(const void *settings);
} sg_finishing_t;

#define SG_SIZING "sagitta.sizing/1"

/* A source offers this so that small events go in large batches. */
typedef struct sg_sizing {
    uint32_t size;
    /* The mean number of an event's cells or hits; 0 if it is not known. */
    double (*rows)(const void *self);
} sg_sizing_t;

#define SG_GROUPING "sagitta.grouping/1"
#define SG_MAX_GROUP 65536

/* This one a sink offers, through its vtable's `extension`, to put several
 * events into one file. With a group of more than one, `write` gets the events
 * in order, one call at a time, and keeps each whole or not at all; the names
 * and schemas of its tables last as long as the job. Resuming keeps a group, or
 * does all of it again. */
typedef struct sg_grouping {
    uint32_t size;
    uint32_t (*events)(const void *settings); /* in a group */
    /* Writes and forgets what it has kept, which may be nothing. It is called
     * after each group, and when the job stops within one. */
    sg_status_t (*close)(void *self, sg_error_t *error);
    /* No group depends on another, and there is no `finish`. The host may then
     * create the sink several times, and close groups while it fills the next.
     */
    bool is_independent;
} sg_grouping_t;

#define SG_LEARNING "sagitta.learning/1"
#define SG_MAX_ROUNDS 200

/* A sink offers this to learn from the events before the run proper. The host
 * takes such sinks in the workflow's order, and sends all events, of every
 * shard, through the steps that the sink needs, round after round until it has
 * settled. No file can be written meanwhile.
 *
 * The sink needs no `write`. It may have conditions as outputs, which do not
 * order the steps and so may feed the detector. Its `provide` serves them, also
 * before the first round, and is given no input conditions. */
typedef struct sg_learning {
    uint32_t size;
    /* Each event, in order, one call at a time. */
    sg_status_t (*observe)(void *self, sg_batch_t *batch, sg_error_t *error);
    /* After each round. All conditions are then provided anew. */
    sg_status_t (*conclude)(void *self, bool *settled, sg_error_t *error);
} sg_learning_t;

#endif
