/* An algorithm on numbers, as the compiler saw it under ABI 1.0. It
 * includes no header of Sagitta's, so it stands for a binary of that time. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct batch batch_t;

typedef struct {
    uint32_t capacity, slot;
} extent_t;

typedef struct {
    uint32_t size;
    const void *services[6];
    extent_t (*reserve)(batch_t *, uint32_t, const char *, uint64_t, bool);
    void *(*take)(batch_t *, uint64_t);
    void (*fill)(batch_t *, void *, uint8_t, uint64_t);
    void (*copy)(batch_t *, void *, const void *, uint64_t);
    void (*scan)(batch_t *, const uint32_t *, uint32_t *, uint32_t);
    const void *sort;
    void (*plan_scan)(batch_t *, uint32_t);
} host_t;

typedef struct {
    uint32_t size, n_events;
    const void *name, *schema;
    void *const *data;
    const uint32_t *capacity, *slot;
} table_t;

struct batch {
    uint32_t size, n_events;
    const void *events;
    const host_t *host;
    uint32_t n_ports, iteration;
    const table_t *const *tables;
    const void *conditions, *device;
    char *scratch;
    uint64_t scratch_used;
    void *native_stream;
    const uint32_t *halted;
    uint32_t launch, cpu_level;
};

/* Both `plan` and `run`. It gives each number the sum of those before it. */
static int32_t enqueue(const void *self, batch_t *batch, void *error)
{
    (void)self;
    (void)error;
    const host_t *host = batch->host;
    const table_t *in = batch->tables[0], *out = batch->tables[1];
    const uint32_t n =
        host->reserve(batch, 1, "rows", in->capacity[0], false).capacity;
    uint32_t *copy = host->take(batch, n * sizeof *copy);
    host->plan_scan(batch, n);
    if (!batch->scratch) {
        return copy ? 3 : 0;
    }
    host->copy(batch, out->data[0], in->data[0],
               (batch->n_events + 1) * sizeof(uint32_t));
    host->copy(batch, copy, in->data[1], n * sizeof *copy);
    host->scan(batch, copy, out->data[1], n);
    return *batch->halted ? 3 : 0;
}

static const struct {
    uint32_t size, type;
    const char *name, *unit, *help;
} fields[] = {{sizeof *fields, 1, "rows", "", ""},
              {sizeof *fields, 9, "value", "", ""}};

static const struct {
    uint32_t size, n_fields;
    const void *fields;
} schema = {sizeof schema, 2, fields};

static const struct {
    uint32_t size, flags;
    const char *name;
    const void *schema, *layout;
    uint64_t version;
    const char *help;
} ports[] = {{sizeof *ports, 0, "numbers", &schema, NULL, 0, ""},
             {sizeof *ports, 1, "sums", &schema, NULL, 0, ""}};

static const struct {
    uint32_t size;
    const void *before[6];
    int32_t (*plan)(const void *, batch_t *, void *);
    int32_t (*run)(const void *, batch_t *, void *);
    const void *after[5];
} vtable = {sizeof vtable, {NULL}, enqueue, enqueue, {NULL}};

typedef struct {
    uint16_t abi_major, abi_minor;
    uint32_t size, kind, flags;
    const char *name, *backend, *help;
    const void *vtable, *runtime, *ports, *params, *faults;
    uint32_t n_ports, n_params, n_faults, settings_bytes;
    const char *version;
} module_t;

extern __attribute__((visibility("default"))) const module_t sagitta_module;
const module_t sagitta_module = {.abi_major = 1,
                                 .size = sizeof(module_t),
                                 .kind = 1,
                                 .name = "first_abi",
                                 .backend = "cpu",
                                 .vtable = &vtable,
                                 .ports = ports,
                                 .n_ports = 2};
