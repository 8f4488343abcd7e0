/* A job: a checked workflow, its devices, and the state of running it.
 *
 * Steps make and take products, which are collections or conditions. A replica
 * is the steps set up on one choice of devices, with the program of operations
 * that a batch goes through there.
 *
 * The folders follow an event's way: plan/ makes steps and programs of the
 * workflow, load/ takes events and conditions, run/ sends a batch through the
 * program, and hand_over/ gives it to the sinks and the output folder. run.c
 * calls the last three in that order. */
#ifndef SG_JOB_JOB_H
#define SG_JOB_JOB_H

#include "base/message.h"
#include "base/pool.h"
#include "module/backend.h"
#include "workflow/workflow.h"
#include <sagitta/text/buffer.h>
#include <sagitta/text/json.h>

#include <pthread.h>
#include <sagitta/extensions.h>
#include <stdatomic.h>

enum { MAX_BATCH = 4096, MAX_REPLICAS = 16, MAX_DEVICES = 8, HOST = 0 };

/* Groups of events that are being filled or written at once. */
enum { MAX_GROUPS = 4 };

/* Cells or hits that a cpu's batch of small events holds, within its cache. */
enum { CPU_BATCH_ROWS = 4096 };

/* Of one block in one batch. */
#define MAX_ROWS 0x80000000u

typedef struct step step_t;

/* One version of a block of conditions, shared by the batches that use it. */
typedef struct {
    sg_conditions_t about;
    uint32_t users;
    void *copies[MAX_REPLICAS][MAX_DEVICES]; /* by memory space */
} epoch_t;

typedef struct {
    const char *name;
    step_t *producer;
    uint32_t port;
    uint32_t index;
    const sg_schema_t *schema; /* NULL for conditions */
    uint32_t *block_of;        /* by field: the field that opens its block */
    /* A ROWS block's place among the offsets arrays of all products. */
    uint32_t *offsets_index;
    uint32_t first_offsets, n_offsets;
    epoch_t *epoch; /* the latest, under the claim lock */
    uint64_t rows;  /* of the first block, over all events so far */
} product_t;

/* A port of a step. */
typedef struct {
    sg_port_t port; /* `name` is NULL if the settings leave it out */
    const char *name, *where;
    bool named;         /* by the workflow, and so not optional */
    product_t *product; /* NULL if it is not connected */
    uint32_t *field_of; /* by field of the port: the product's, or SG_NONE */
} link_t;

/* What an estimate has turned out to need: a number of items, and that number
 * per byte of a batch's input. */
typedef struct {
    uint32_t port;
    const char *name;
    double items, items_per_byte;
} lesson_t;

/* Where a parameter was given; all zero if it has its default. */
typedef struct {
    uint32_t layer;
    bool is_recorded;
    const char *where;
} origin_t;

struct step {
    sg_host_t host; /* first, so that a service finds its step */
    sg_job_t *job;
    const char *name, *where;
    const node_t *node; /* only while the job is created */
    module_t module;
    int64_t device;  /* SG_NONE to follow the workflow */
    bool is_program; /* stands for the embedding program; has no vtable */
    bool rests;      /* this round of learning does without it */
    bool sums_up;    /* an embedding program has asked for its summary */
    bool by_path;    /* the workflow says where its module is */
    const sg_param_t *missing; /* a required parameter that is not given */
    void *settings;
    const sg_grouping_t *grouping; /* of a sink, if its groups are of many */
    origin_t *origins;             /* by parameter */
    link_t *links;
    uint32_t n_links;
    /* What it makes lies together among the job's products, and so do the
     * offsets arrays of that. */
    product_t *made;
    uint32_t n_made, first_offsets, end_offsets;
    sg_setup_t setups[MAX_REPLICAS];
    void *selves[MAX_REPLICAS]; /* see step_copies */

    /* Under the job's lock. */
    lesson_t lessons[SG_MAX_EXTENTS];
    uint32_t n_lessons;
    double seconds;
    json_object *summary;
};

typedef struct {
    const char *backend;
    module_t module;
    const sg_runtime_t *runtime;
    bool is_open;
    sg_device_t *handle;
    sg_device_info_t info;
    uint32_t space; /* the first device with the same memory */
} device_t;

typedef enum { OP_RUN, OP_UPLOAD, OP_DOWNLOAD } op_kind_t;

typedef struct {
    op_kind_t kind;
    uint32_t device;
    uint32_t subject; /* the step to run, or the product to copy */
} op_t;

/* A piece of an arena: a collection, or a step's scratch. It is in use from
 * before operation `first` until before operation `end`. */
typedef struct {
    const product_t *product;
    const step_t *step;
    uint32_t space;
    uint32_t first, end;
} buffer_t;

typedef struct {
    uint32_t index;
    device_t devices[MAX_DEVICES]; /* HOST first */
    uint32_t n_devices;
    uint32_t main_device; /* the highest in rank, which pins host memory */
    uint32_t *device_of;  /* by step */
    op_t *ops;
    uint32_t n_ops;
    buffer_t *buffers;
    uint32_t n_buffers;
    uint32_t n_inputs; /* the first buffers, which the sources fill */
    uint32_t (*buffer_of)[MAX_DEVICES]; /* by product and space */
    uint32_t *scratch_of;               /* by step */
} replica_t;

/* A file that is read though no parameter names it. */
typedef struct named_file {
    struct named_file *next;
    const step_t *step; /* NULL for a workflow */
    const char *path;
} named_file_t;

struct sg_job {
    sg_heap_t heap;
    sg_options_t options;
    const char *path;
    enum { STOP, SKIP } on_error;
    sg_ints_t device; /* those that the workflow names, if any */
    bool used, has_learnt;
    bool is_complete; /* it ran to its end, and its files are in place */
    uint32_t cpu_level;
    sg_pool_t *pool;

    step_t *steps; /* in the order in which they run */
    uint32_t n_steps;
    /* The steps that stand for an embedding program, if there is one. */
    const step_t *inputs_step, *results_step;
    step_t *learner; /* the sink whose round it is, or NULL */
    product_t *products;
    uint32_t n_products, n_offsets;
    replica_t *replicas;
    uint32_t n_replicas;
    const char *passed_over; /* why `auto` left a device unused, or NULL */

    uint64_t n_events; /* in the sources */
    uint32_t streams, batch;
    uint32_t group;          /* events that share their files */
    uint32_t n_group_copies; /* of each sink that groups */
    named_file_t *named_files;
    sg_buffer_t inputs; /* see load/inputs.h */
    struct output *output;
    atomic_bool cancelled;
    atomic_uint users; /* the caller, and each result that it holds */

    /* Guards `next_event` and the epochs. Providers run under it and may wait
     * for the pool, so no thread of the pool takes it. */
    pthread_mutex_t claim_lock;
    uint64_t next_event;

    /* For the slot whose turn it is. */
    uint64_t n_done, n_resumed;
    uint32_t filling; /* the copy of the grouping sinks that takes events */

    pthread_mutex_t lock; /* guards the rest */
    uint64_t n_replays, n_skipped;
    uint64_t memory[MAX_DEVICES], peak_memory[MAX_DEVICES];
    double started;
    json_object *results, *skipped, *timeline;
    struct relay *relays[MAX_REPLICAS]; /* the idle ones */
    struct sg_result *idle;
    uint32_t n_idle;
};

static inline uint32_t step_kind(const step_t *step)
{
    return step->module.about.kind;
}

static inline uint32_t step_index(const step_t *step)
{
    return (uint32_t)(step - step->job->steps);
}

static inline const device_t *step_device(const step_t *step,
                                          const replica_t *replica)
{
    return &replica->devices[replica->device_of[step_index(step)]];
}

/* An algorithm is set up once for each replica, a sink for each group that
 * may be open, and other steps once. */
static inline uint32_t step_copies(const step_t *step)
{
    return step_kind(step) == SG_KIND_ALGORITHM ? step->job->n_replicas
           : step->grouping                     ? step->job->n_group_copies
                                                : 1;
}

/* What a sink offers under this name; NULL for any other step. */
static inline const void *sink_extension(const step_t *step, const char *name)
{
    const sg_vtable_t *vtable = &step->module.vtable;
    return step_kind(step) == SG_KIND_SINK && vtable->extension
               ? vtable->extension(name)
               : NULL;
}

/* A sink that sums over events must see each once, and so takes them in turn:
 * events further on may be computed again, or never be handed over. */
static inline bool is_concurrent(const step_t *step)
{
    return step->module.about.flags & SG_CONCURRENT &&
           !step->module.vtable.finish && !step->grouping &&
           !step->module.learning;
}

static inline bool is_output(const link_t *link)
{
    return link->port.flags & SG_OUTPUT;
}

/* The step's input, or output, that carries this collection; or NULL. */
static inline link_t *step_link(const step_t *step, const char *name,
                                bool output)
{
    for (uint32_t i = 0; step && i < step->n_links; i++) {
        link_t *link = &step->links[i];
        if (link->name && is_output(link) == output &&
            strcmp(link->name, name) == 0) {
            return link;
        }
    }
    return NULL;
}

/* What a step's vtable gets as `self`. */
static inline void *step_self(const step_t *step, uint32_t copy)
{
    return step->module.vtable.create ? step->selves[copy] : step->settings;
}

/* plan/steps.c: loads each step's module and reads its settings and ports.
 * Until `final`, any build of an algorithm will do and no device is looked at.
 */
sg_status_t steps_read(sg_job_t *job, const sg_workflow_t *workflow, bool final,
                       sg_error_t *error);
/* plan/settings.c */
sg_status_t settings_read(step_t *step, sg_error_t *error);
sg_status_t settings_complete(const step_t *step, sg_error_t *error);
sg_status_t links_read(step_t *step, sg_error_t *error);
/* plan/graph.c: orders the steps and connects their ports. */
sg_status_t graph_connect(sg_job_t *job, sg_error_t *error);
/* The field that opens the ROWS block of this name, or SG_NONE. */
uint32_t product_block(const product_t *product, const char *name);
/* plan/devices.c. The first makes the replicas, with only the host. Steps on
 * the host may be set up while the second finds and opens the other devices. */
sg_status_t devices_open_host(sg_job_t *job, sg_error_t *error);
sg_status_t devices_open(sg_job_t *job, const sg_workflow_t *workflow,
                         sg_error_t *error);
bool devices_can_open_meanwhile(const sg_job_t *job,
                                const sg_workflow_t *workflow);
void devices_close(sg_job_t *job);
/* plan/program.c */
sg_status_t program_build(sg_job_t *job, replica_t *replica, sg_error_t *error);
/* Where an embedding program finds a result. */
uint32_t program_result_space(const replica_t *replica,
                              const product_t *product);
/* Whether a buffer is filled before operation `first` and read from then on. */
bool program_reads(const replica_t *replica, uint32_t buffer, uint32_t first);
/* Whether a device, and no step on the host, takes this collection of a source.
 */
bool program_only_uploads(const replica_t *replica, const product_t *product);
/* Keeps what operations from `first` on read, so that they can be repeated. */
void program_keep_inputs(replica_t *replica, uint32_t first);
/* How many events hold about so many cells or hits, if the sources can tell;
 * from `least` to MAX_BATCH. */
uint32_t events_holding(const sg_job_t *job, double rows, uint32_t least);
/* Those of its shard. */
uint64_t own_events(const sg_job_t *job);
/* Sets `streams` and `batch`, and gives the events that the job takes. */
uint64_t choose_batches(sg_job_t *job);
/* run.c: sends the job's events through its program, to its sinks or to the
 * one that is learning. */
sg_status_t run_events(sg_job_t *job, sg_error_t *error);
/* learn.c: runs the rounds of the sinks that learn, the first time. */
sg_status_t learn_all(sg_job_t *job, sg_error_t *error);
/* Fails if a sink has to learn from events that a program is to feed. */
sg_status_t learn_check(const sg_job_t *job, sg_error_t *error);
/* services.c */
extern const sg_host_t host_services;
/* plan/given.c */
extern const struct sg_given given_services;
/* create.c: fails if the job has run, been planned or been timed before. */
sg_status_t job_begin(sg_job_t *job, sg_error_t *error);
/* Asks the sources for their events, and goes to the first. */
sg_status_t job_count_events(sg_job_t *job, sg_error_t *error);
/* hand_over/turn.c */
void note_skipped(sg_job_t *job, sg_event_id_t id, const char *reason);
/* Fails if any event was skipped. */
sg_status_t tell_skipped(const sg_job_t *job, sg_error_t *error);
/* report.c: the steps with their resolved settings, as a workflow. */
json_object *report_workflow(const sg_job_t *job);
/* NULL for a text or a path that is unset. */
json_object *report_setting(const step_t *step, const sg_param_t *param);
json_object *report_steps(const sg_job_t *job, bool with_results);
json_object *report_job(const sg_job_t *job);
/* Notes the events that were done in this time. */
void report_rate(sg_job_t *job, double seconds);
/* Whether both are there and alike. `loosely` passes over the settings that
 * only one of them has. */
bool json_agree(json_object *a, json_object *b, bool loosely);
/* trace.c: adds the time since `begin` to a host step's. */
void step_spent(step_t *step, double begin);
/* Adds a span to this thread's row of the timeline, if there is one. */
void trace_since(sg_job_t *job, const char *name, double begin);
/* Under the job's lock: adds a span to the timeline, if there is one. */
enum { SLOT_ROWS = 1, THREAD_ROWS = 2 };
void trace_span(sg_job_t *job, uint32_t process, uint32_t row, const char *name,
                double begin, double end);

#endif
