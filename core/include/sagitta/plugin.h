/* The descriptor that a module exports, and the vtable behind it.
 *
 * A module links against nothing of Sagitta's and exports one symbol, which
 * SG_MODULE defines. All that the descriptor points to is constant and lives
 * as long as the process. */
#ifndef SAGITTA_PLUGIN_H
#define SAGITTA_PLUGIN_H

#include <sagitta/param.h>
#include <sagitta/ports.h>

enum {
    SG_KIND_ALGORITHM = 1, /* collections to collections, on a device */
    SG_KIND_SOURCE = 2,    /* makes events, on the host */
    SG_KIND_SINK = 3,      /* takes finished events, on the host */
    SG_KIND_PROVIDER = 4,  /* makes conditions, such as a detector */
    SG_KIND_RUNTIME = 5,   /* a back end */
    SG_KIND_SERVICE = 6    /* no step; has only extensions */
};

/* Flags of a module. */
enum {
    /* An algorithm whose kernels may call sg_again. The host waits for the
     * step and then calls `run` once more, with scratch and outputs kept. The
     * memory is planned for iteration 0. */
    SG_ITERATES = 1,
    /* A sink that takes events in any order, from several threads at once.
     * Other sinks, and all with a `finish`, get each event once and in order,
     * one call at a time. */
    SG_CONCURRENT = 2
};

/* It and all that it points to are valid until `destroy` returns. */
typedef struct sg_setup {
    uint32_t size;
    uint32_t n_ports;
    const sg_host_t *host;
    const char *step;      /* its name in the workflow */
    const void *settings;  /* filled from the parameter table */
    const bool *connected; /* by port */
    /* For algorithms that keep device memory of their own. */
    const sg_runtime_t *runtime;
    sg_device_t *device;
    const sg_device_info_t *device_info;
} sg_setup_t;

/* Slots that a kind does not use are NULL, and so may be those marked
 * optional. The host adds the step's name, and the event where there is one,
 * to any error. */
typedef struct sg_vtable {
    uint32_t size;
    /* Optional. Checks the settings against each other, before any device is
     * opened. A message that opens with a parameter's name is placed there. */
    sg_status_t (*check)(const void *settings, sg_error_t *error);
    /* Optional. The form that declared port `index` takes with these settings,
     * or NULL if it is then absent. It is called after `check`,
     * and the host copies the port with its schema at once. */
    const sg_port_t *(*port)(const void *settings, uint32_t index);
    /* Optional; without it `self` is the settings. Called once per step and
     * device. After a failure `destroy` is called if `*self` was set. */
    sg_status_t (*create)(const sg_setup_t *setup, void **self,
                          sg_error_t *error);
    /* Optional. Called once, after the last event of a job that succeeded. */
    sg_status_t (*finish)(void *self, sg_error_t *error);
    /* Optional. Called once, when no other call is in progress. */
    void (*destroy)(void *self);
    /* Optional. Something more, found by "name/revision", or NULL. */
    const void *(*extension)(const char *name);

    /* Algorithms. `run` sizes its outputs and scratch from the inputs'
     * capacities and enqueues kernels; it reads no rows, allocates nothing and
     * waits for nothing. The host first calls it with `planning` set, to learn
     * the sizes: launches, fills, copies, scans and sorts then do nothing.
     * `plan` is optional, and is called in place of that first `run`. Both are
     * called from several threads at once, and again when a batch is
     * replayed. */
    sg_status_t (*plan)(const void *self, sg_batch_t *batch, sg_error_t *error);
    sg_status_t (*run)(const void *self, sg_batch_t *batch, sg_error_t *error);

    /* Sources. Events are numbered from 0 in ascending order of their ids, and
     * the sources of one workflow must agree on them. `identify` and `read`
     * are called from several threads at once. Without `count` there is one
     * event, and without `identify` an event's id is its index, in run 0. */
    uint64_t (*count)(const void *self);
    sg_event_id_t (*identify)(const void *self, uint64_t index);
    sg_status_t (*read)(const void *self, uint64_t index, sg_batch_t *batch,
                        sg_error_t *error);

    /* Sinks. They see only events whose batch succeeded. */
    sg_status_t (*write)(void *self, sg_batch_t *batch, sg_error_t *error);

    /* Providers, one call at a time. Sets `host` and `bytes` to the block of
     * output `port` for the batch's event, and narrows `first` and `last` if
     * it does not hold for all events. The host copies the block at once. The
     * batch has the provider's own input conditions. */
    sg_status_t (*provide)(void *self, uint32_t port, const sg_batch_t *batch,
                           sg_conditions_t *conditions, sg_error_t *error);
} sg_vtable_t;

typedef struct sg_module {
    uint16_t abi_major;
    uint16_t abi_minor;
    uint32_t size;
    uint32_t kind;
    uint32_t flags;
    const char *name;
    const char *backend;
    const char *help;
    const sg_vtable_t *vtable;
    const sg_runtime_t *runtime; /* in place of the vtable, for a back end */
    const sg_port_t *ports;
    const sg_param_t *params;
    const char *const *faults; /* the message for each code of sg_fault */
    uint32_t n_ports;
    uint32_t n_params;
    uint32_t n_faults;
    uint32_t settings_bytes;
    const char *version; /* the module's own, for reports; optional */
} sg_module_t;

/* The build defines it for each device back end. */
#ifndef SG_BACKEND
#define SG_BACKEND "cpu"
#endif

#define SG_MODULE_SYMBOL "sagitta_module"

/* SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "ccl", .help = "...",
 *           SG_VTABLE(.run = run), SG_PORTS(ports),
 *           SG_PARAMS(settings_t, params)); */
#define SG_MODULE(...)                                                         \
    SG_API const sg_module_t sagitta_module;                                   \
    const sg_module_t sagitta_module = {.abi_major = SG_ABI_MAJOR,             \
                                        .abi_minor = SG_ABI_MINOR,             \
                                        .size = sizeof(sg_module_t),           \
                                        .backend = SG_BACKEND,                 \
                                        __VA_ARGS__}
#define SG_VTABLE(...)                                                         \
    .vtable = (&(const sg_vtable_t){.size = sizeof(sg_vtable_t), __VA_ARGS__})
#define SG_PORTS(table) .ports = (table), .n_ports = SG_COUNT(table)
#define SG_FAULTS(table) .faults = (table), .n_faults = SG_COUNT(table)
#define SG_PARAMS(settings_t, table)                                           \
    .params = (table), .n_params = SG_COUNT(table),                            \
    .settings_bytes = sizeof(settings_t)

#endif
