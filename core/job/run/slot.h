/* A slot holds one batch in flight: its events, a stream on each device and an
 * arena in each memory space. One thread at a time uses it. */
#ifndef SG_JOB_SLOT_H
#define SG_JOB_SLOT_H

#include "job/job.h"

typedef struct slot slot_t;
typedef struct event event_t;

/* The arrays behind one port's table or conditions. */
typedef struct {
    sg_table_t table;
    sg_conditions_t conditions;
    void **data;
    uint32_t *capacity, *slot;
    uint32_t (*offsets)[2]; /* by field, for a single event */
} binding_t;

/* A capacity that a step asked for in this batch. */
typedef struct {
    uint32_t port;
    const char *name;
    uint32_t capacity;
    uint32_t needed; /* as an earlier attempt at the batch found */
    bool may_grow;
} extent_t;

/* What one step is called with. */
typedef struct {
    sg_batch_t batch; /* first, so that a service finds its call */
    step_t *step;
    slot_t *slot;
    const sg_runtime_t *runtime; /* of the step's device, as are these two */
    sg_stream_t *stream;
    uint32_t space;
    event_t *event; /* of a source or a sink */
    binding_t *bindings;
    const sg_table_t **tables;
    const sg_conditions_t **conditions;

    extent_t extents[SG_MAX_EXTENTS];
    uint32_t n_extents;
    uint64_t scratch_bytes;   /* that `plan` took */
    uint64_t primitive_bytes; /* for scans and sorts, after those */
    uint32_t last_launch;
    double begin, seconds; /* on the host, and not yet added to the step's */
    /* The first failure of a service that returns nothing. */
    sg_status_t status;
    sg_error_t *error;
} call_t;

/* One field of a collection as a source filled it. */
typedef struct {
    void *data;
    uint32_t rows;
    /* 0 if `data` is an embedding program's, or NULL for zeros. */
    uint32_t room;
    char *landed; /* the values on the device, if they were sent ahead */
    uint32_t sum; /* their checksum, if it was taken as they were poured */
    bool has_sum;
    bool is_poured; /* of a block: so was one of its columns */
    bool on_device;
    bool is_cleared; /* of a block: its columns have had memory since */
} staged_t;

typedef struct {
    uint64_t at, bytes;
} span_t;

struct event {
    uint64_t index;
    sg_event_id_t id;
    sg_status_t status;
    sg_error_t error;
    call_t *calls;     /* by step, in the first event of each piece */
    staged_t **staged; /* by product and field */
    uint32_t checksum;
    struct relay *relay;    /* while it is read */
    struct logged *earlier; /* its line in an earlier attempt's log */
    bool is_outdated;       /* that line's files are of other input */
    sg_heap_t heap;         /* for `files` */
    struct staged_file *files;
};

/* A collection's sizes in this batch, by field. */
typedef struct {
    uint32_t *capacity, *slot;
    uint64_t *at;    /* bytes from the start of its buffer */
    bool has_landed; /* all of it, so it has no room on the host */
} shape_t;

typedef struct {
    char *arena;
    uint64_t arena_bytes, planned_bytes;
    /* The flags and every block's offsets, which one copy brings to the host,
     * and where that copy goes. On the host the two are the same. */
    char *control, *mirror;
} space_t;

struct slot {
    sg_heap_t heap;
    sg_job_t *job;
    const replica_t *replica;
    uint32_t index, n_slots;
    bool timed; /* takes the time of each operation */

    /* Under the run's lock. Only a slot with a seat has arenas on the devices.
     * While it hands over and reads, another may take both. */
    enum { NO_SEAT, IDLE_SEAT, COMPUTING } seat;
    bool wants_seat;

    sg_stream_t *streams[MAX_DEVICES];
    uint32_t n_streams;
    space_t spaces[MAX_DEVICES];
    sg_mark_t *(*marks)[2]; /* by operation */
    epoch_t **epochs;       /* by product */

    /* The events that were claimed, and those that are being computed. */
    event_t *claimed;
    uint32_t n_claimed, room;
    uint32_t piece; /* events that one thread reads or writes in a row */
    /* See load/relay.h. The lock guards the list while events are read. */
    bool sends_ahead;
    struct landing *landings;
    pthread_mutex_t landing_lock;
    event_t **events;
    sg_event_id_t *ids;
    uint64_t input_bytes;
    uint32_t n_events;
    uint32_t faulty; /* the event that made the batch fail, or SG_NONE */

    call_t *calls;   /* by step */
    shape_t *shapes; /* by product */
    uint64_t *buffer_at, *buffer_bytes;
    bool is_too_big; /* the batch is one event, and no fewer streams would help
                      */
    bool frugal;     /* ignores what other batches needed */

    /* While a step is guarded: the arena before it, and what it may change. */
    char *snapshot;
    span_t *allowed;
    uint32_t n_allowed;
};

static inline uint64_t aligned(uint64_t bytes)
{
    return (bytes + SG_ALIGNMENT - 1) / SG_ALIGNMENT * SG_ALIGNMENT;
}

/* The gap left after each array. */
static inline uint64_t guard_gap(const sg_job_t *job)
{
    return job->options.flags & SG_GUARDED ? 16 * SG_ALIGNMENT : 0;
}

/* Bytes from the start of a space's control area to offsets array `index`. */
static inline size_t control_at(uint32_t index, uint32_t n_events)
{
    return aligned(sizeof(sg_flags_t)) +
           (size_t)index * (n_events + 1) * sizeof(uint32_t);
}

/* The offsets of the ROWS block that holds `field`; NULL for scalars. */
static inline uint32_t *slot_offsets(const slot_t *slot,
                                     const product_t *product, uint32_t field,
                                     uint32_t space)
{
    const uint32_t index = product->offsets_index[product->block_of[field]];
    return index == SG_NONE
               ? NULL
               : (uint32_t *)(void *)(slot->spaces[space].control +
                                      control_at(index, slot->n_events));
}

static inline char *slot_column(const slot_t *slot, const product_t *product,
                                uint32_t field, uint32_t space)
{
    return slot->spaces[space].arena +
           slot->buffer_at[slot->replica->buffer_of[product->index][space]] +
           slot->shapes[product->index].at[field];
}

/* The rows of that block, once the host knows them. */
static inline uint32_t slot_rows(const slot_t *slot, const product_t *product,
                                 uint32_t field)
{
    const uint32_t *offsets = slot_offsets(slot, product, field, HOST);
    return offsets ? offsets[slot->n_events] : slot->n_events;
}

/* The bytes of a column that are in use. */
static inline uint64_t slot_bytes(const slot_t *slot, const product_t *product,
                                  uint32_t field)
{
    return (uint64_t)slot_rows(slot, product, field) *
           sg_field_width(product->schema->fields[field].type);
}

/* Whether the job goes on after one event has failed to load or to run. */
static inline bool is_skipped(const slot_t *slot, sg_status_t status)
{
    return slot->job->on_error == SKIP &&
           (status == SG_ERROR_INPUT || status == SG_ERROR_IO ||
            (status == SG_ERROR_MEMORY && slot->is_too_big));
}

/* slot.c. `room` is the most events in a batch. The caller destroys the slot
 * after a failure too. */
sg_status_t slot_create(slot_t *slot, sg_job_t *job, uint32_t index,
                        uint32_t n_slots, uint32_t room, sg_error_t *error);
void slot_destroy(slot_t *slot);
/* Those of the first `n_spaces`. */
sg_status_t slot_grow_arenas(slot_t *slot, uint32_t n_spaces,
                             sg_error_t *error);
/* Takes over the devices' arenas of an idle slot of the same replica. */
void slot_take_arenas(slot_t *slot, slot_t *from);
/* That of the host is pinned, if the slot has a device. */
sg_status_t slot_allocate(const slot_t *slot, uint32_t space, uint64_t bytes,
                          char **memory, sg_error_t *error);
/* Tells the report that something which held `before` now holds `bytes`. */
void slot_book(const slot_t *slot, uint32_t space, uint64_t before,
               uint64_t bytes);
void slot_release(const slot_t *slot, uint32_t space, char *memory);

/* call.c */
sg_status_t call_create(sg_heap_t *heap, call_t *call, step_t *step,
                        slot_t *slot, sg_error_t *error);
void call_bind_conditions(call_t *call);
/* Binds the whole batch; while planning, only the capacities. */
void call_bind_batch(call_t *call);
/* Binds event number `event` of the batch, in host memory. */
void call_bind_event(call_t *call, uint32_t event);
/* Binds what a source has staged so far for a connected output. */
void call_bind_staged(call_t *call, uint32_t port);
/* Comes before each call of a plugin. */
void call_begin(call_t *call, sg_error_t *error);
/* The call's status: that of a service that failed, or else `status`. The time
 * of a call on the host is added to its step's, for an event by calls_settle.
 */
sg_status_t call_end(call_t *call, sg_status_t status, sg_error_t *error);
/* Of the piece that holds this place among the slot's events. */
void calls_settle(const slot_t *slot, uint32_t place);
/* Gives `status`, and if that is a failure, names what was being copied. */
sg_status_t blame_copy(const product_t *product, sg_status_t status,
                       sg_error_t *error);

/* load/conditions.c */
/* Its error names the event. */
sg_status_t conditions_take(slot_t *slot, sg_event_id_t id, sg_error_t *error);
/* For a caller that holds the claim lock, and names the event itself. */
sg_status_t conditions_take_locked(slot_t *slot, sg_event_id_t id,
                                   sg_error_t *error);
bool conditions_hold(const slot_t *slot, sg_event_id_t id);
/* Under the claim lock. */
void epoch_release(sg_job_t *job, epoch_t *epoch);

/* load/events.c */
sg_status_t events_identify(const sg_job_t *job, uint64_t index,
                            sg_event_id_t *id, sg_error_t *error);
/* Takes the next events that share their conditions. */
void events_claim(slot_t *slot, uint32_t most);
/* Leaves each event's failure in its status. */
void events_read(slot_t *slot);
/* Claims and reads, and fails with the first event that did. */
sg_status_t events_load(slot_t *slot, uint32_t most, sg_error_t *error);
/* Makes a batch of `count` events, going round the given ones from `first`. */
void events_select(slot_t *slot, event_t *events, uint32_t n_events,
                   uint32_t first, uint32_t count);
/* Joins the batch's staged collections in the host's arena. */
sg_status_t events_gather(slot_t *slot, sg_error_t *error);
/* The call of a source or sink for an event, at this place among those that
 * were claimed or are being computed. */
call_t *event_call(const slot_t *slot, uint32_t place, event_t *event,
                   const step_t *step);
/* Calls `fn` on each piece of `count` events, on the job's threads. */
void events_for(slot_t *slot, uint32_t count, sg_range_fn *fn);
sg_status_t event_create(slot_t *slot, event_t *event, sg_error_t *error);
void event_free(const slot_t *slot, event_t *event);
/* For an error put down to a batch's first event: tells of the others. */
void mention_batch(uint32_t n_events, sg_error_t *error);
/* Names the event that the batch failed on or, if none is known, its first. */
sg_status_t blame_event(const slot_t *slot, sg_status_t status,
                        sg_error_t *error);

/* load/staging.c */
/* Leaves no rows, and scalars of zero. */
sg_status_t staging_clear(const product_t *product, staged_t *fields,
                          sg_error_t *error);
sg_status_t staging_resize(sg_batch_t *batch, uint32_t port, const char *block,
                           uint64_t rows, sg_error_t *error);
/* Does not clear the new rows. */
sg_status_t staging_resize_raw(sg_batch_t *batch, uint32_t port,
                               const char *block, uint64_t rows,
                               sg_error_t *error);
sg_status_t staging_pour(sg_batch_t *batch, uint32_t port, uint32_t field,
                         sg_pour_fn *fn, void *data, sg_error_t *error);
/* Sends ahead what was not poured of the event's large collections. */
sg_status_t staging_send_rest(slot_t *slot, event_t *event, sg_error_t *error);
void staging_free(const product_t *product, staged_t *fields);
/* Of all columns, one after another. */
uint32_t staging_checksum(const sg_job_t *job, const event_t *event);

/* memory.c: sizes every buffer and places it in its arena. */
sg_status_t plan_batch(slot_t *slot, sg_error_t *error);
sg_extent_t plan_reserve(sg_batch_t *batch, uint32_t port, const char *name,
                         uint64_t count, bool may_grow);
/* Notes that an extent needs this many items. */
void plan_learn(call_t *call, extent_t *extent, uint32_t items);

/* guard.c */
enum { MAX_ALLOWED = 4096 };
sg_status_t guard_begin(call_t *call, sg_error_t *error);
void guard_allow(slot_t *slot, const char *begin, uint64_t bytes);
/* One fill may span several arrays of the scratch, and the gaps between. */
void guard_fill(const call_t *call, const char *to, uint8_t value,
                uint64_t bytes);
sg_status_t guard_end(call_t *call, sg_error_t *error);

/* execute.c */
/* Runs operations from `first` up to `end` and waits for them. */
sg_status_t execute_ops(slot_t *slot, uint32_t first, uint32_t end,
                        bool *replay, sg_error_t *error);
/* Gives a new slot its arena on the host, which is slow to pin. */
void execute_foresee(slot_t *slot);
/* Plans the batch and runs it up to operation `end`, growing and replaying. */
sg_status_t execute_batch(slot_t *slot, uint32_t end, sg_error_t *error);

#endif
