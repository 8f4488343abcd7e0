#include "job/load/relay.h"

#include <stdlib.h>

/* Smaller pieces make the readers queue for the driver. Two halves and what a
 * runtime puts before them fill two huge pages. */
enum { HALF_BYTES = (1 << 21) - 4096 };

/* Bytes of a landing, unless one column has more. */
enum { MOST_GUESSED = 1 << 26 };

/* One half is filled while the other is copied. An event holds a relay while it
 * is read, so there is at most one for each thread. */
typedef struct relay {
    struct relay *next; /* among the idle */
    sg_stream_t *stream;
    char *pinned;
    uint32_t n_sent;
} relay_t;

/* Device memory, of which a batch's columns take a part each. */
typedef struct landing {
    struct landing *next;
    char *memory;
    uint64_t bytes, used;
    bool has_served; /* an earlier batch */
} landing_t;

static const device_t *device_of(const slot_t *slot)
{
    return &slot->replica->devices[slot->replica->main_device];
}

bool relay_takes(const slot_t *slot, const product_t *product)
{
    return slot->sends_ahead && program_only_uploads(slot->replica, product);
}

static void relay_destroy(const slot_t *slot, relay_t *relay)
{
    if (relay->stream) {
        device_of(slot)->runtime->stream_destroy(relay->stream);
    }
    if (relay->pinned) {
        slot_book(slot, HOST, 2 * (uint64_t)HALF_BYTES, 0);
        slot_release(slot, HOST, relay->pinned);
    }
    free(relay);
}

static relay_t *relay_create(const slot_t *slot)
{
    const device_t *device = device_of(slot);
    relay_t *relay = calloc(1, sizeof *relay);
    sg_error_t ignored;
    if (!relay || slot_allocate(slot, HOST, 2 * (uint64_t)HALF_BYTES,
                                &relay->pinned, &ignored) != SG_OK) {
        free(relay);
        return NULL;
    }
    slot_book(slot, HOST, 0, 2 * (uint64_t)HALF_BYTES);
    if (device->runtime->stream_create(device->handle, &relay->stream,
                                       &ignored) != SG_OK) {
        relay->stream = NULL;
        relay_destroy(slot, relay);
        return NULL;
    }
    return relay;
}

static relay_t *take_idle(const slot_t *slot)
{
    relay_t **idle = &slot->job->relays[slot->replica->index];
    pthread_mutex_lock(&slot->job->lock);
    relay_t *relay = *idle;
    *idle = relay ? relay->next : NULL;
    pthread_mutex_unlock(&slot->job->lock);
    return relay;
}

/* Under the slot's lock. */
static char *land(slot_t *slot, uint64_t bytes)
{
    landing_t *at = slot->landings;
    while (at && at->bytes - at->used < bytes) {
        at = at->next;
    }
    if (!at) {
        const uint32_t space = device_of(slot)->space;
        /* The batch's other events are likely to have such a column too. */
        const uint64_t one = aligned(bytes + bytes / 8);
        const uint64_t room = one * slot->n_claimed <= MOST_GUESSED
                                  ? one * slot->n_claimed
                              : one > MOST_GUESSED ? one
                                                   : MOST_GUESSED;
        sg_error_t ignored;
        at = calloc(1, sizeof *at);
        if (!at ||
            slot_allocate(slot, space, room, &at->memory, &ignored) != SG_OK) {
            free(at);
            return NULL;
        }
        slot_book(slot, space, 0, room);
        at->bytes = room;
        at->next = slot->landings;
        slot->landings = at;
    }
    at->used += bytes;
    return at->memory + at->used - bytes;
}

sg_status_t relay_send(slot_t *slot, event_t *event, staged_t *column,
                       uint32_t width, sg_pour_fn *fn, void *data,
                       sg_error_t *error)
{
    const sg_runtime_t *runtime = device_of(slot)->runtime;
    event->relay = event->relay ? event->relay : take_idle(slot);
    event->relay = event->relay ? event->relay : relay_create(slot);
    relay_t *const relay = event->relay;
    pthread_mutex_lock(&slot->landing_lock);
    column->landed =
        relay ? land(slot, aligned((uint64_t)column->rows * width)) : NULL;
    pthread_mutex_unlock(&slot->landing_lock);
    const uint32_t most = HALF_BYTES / width;
    for (uint32_t row = 0; column->landed && row < column->rows; row += most) {
        const uint32_t count =
            column->rows - row < most ? column->rows - row : most;
        char *const half =
            relay->pinned + (size_t)(relay->n_sent % 2) * HALF_BYTES;
        SG_TRY(fn(data, half, row, count, error));
        /* This frees the other half. */
        SG_TRY(runtime->wait(relay->stream, error));
        relay->n_sent++;
        SG_TRY(runtime->copy(relay->stream,
                             column->landed + (size_t)row * width, half,
                             (uint64_t)count * width, error));
    }
    return SG_OK;
}

sg_status_t relay_finish(slot_t *slot, event_t *event, sg_error_t *error)
{
    relay_t *const relay = event->relay;
    if (!relay) {
        return SG_OK;
    }
    const sg_status_t status =
        device_of(slot)->runtime->wait(relay->stream, error);
    relay_t **idle = &slot->job->relays[slot->replica->index];
    event->relay = NULL;
    pthread_mutex_lock(&slot->job->lock);
    relay->next = *idle;
    *idle = relay;
    pthread_mutex_unlock(&slot->job->lock);
    return status;
}

static sg_status_t move_all(const slot_t *slot, const sg_move_t *moves,
                            uint32_t count, sg_error_t *error)
{
    const sg_runtime_t *runtime = device_of(slot)->runtime;
    sg_stream_t *stream = slot->streams[slot->replica->main_device];
    if (runtime->move) {
        return runtime->move(stream, moves, count, error);
    }
    for (const sg_move_t *at = moves; at < moves + count; at++) {
        SG_TRY(runtime->copy(stream, at->to, at->from, at->bytes, error));
    }
    return SG_OK;
}

/* The bytes of a column from `begin` up to `end`. */
static sg_status_t upload_part(const slot_t *slot, const product_t *product,
                               uint32_t field, uint64_t begin, uint64_t end,
                               sg_error_t *error)
{
    const device_t *device = device_of(slot);
    return begin == end
               ? SG_OK
               : device->runtime->copy(
                     slot->streams[slot->replica->main_device],
                     slot_column(slot, product, field, device->space) + begin,
                     slot_column(slot, product, field, HOST) + begin,
                     end - begin, error);
}

sg_status_t relay_join(const slot_t *slot, const product_t *product,
                       uint32_t field, sg_error_t *error)
{
    const uint64_t width = sg_field_width(product->schema->fields[field].type);
    char *const to = slot_column(slot, product, field, device_of(slot)->space);
    sg_move_t moves[64];
    uint32_t n_moves = 0;
    uint64_t done = 0, at = 0;
    for (uint32_t e = 0; e < slot->n_events; e++) {
        const staged_t *own = &slot->events[e]->staged[product->index][field];
        const uint64_t bytes = own->rows * width;
        if (own->landed) {
            SG_TRY(upload_part(slot, product, field, done, at, error));
            moves[n_moves++] = (sg_move_t){to + at, own->landed, bytes};
            done = at + bytes;
        }
        if (n_moves == SG_COUNT(moves)) {
            SG_TRY(move_all(slot, moves, n_moves, error));
            n_moves = 0;
        }
        at += bytes;
    }
    SG_TRY(move_all(slot, moves, n_moves, error));
    return upload_part(slot, product, field, done, at, error);
}

static void drop_landing(const slot_t *slot, landing_t **link)
{
    landing_t *const landing = *link;
    *link = landing->next;
    slot_book(slot, device_of(slot)->space, landing->bytes, 0);
    slot_release(slot, device_of(slot)->space, landing->memory);
    free(landing);
}

/* If a batch needed a new landing, those that it left empty are outgrown. */
void relay_clear(slot_t *slot)
{
    const bool has_grown = slot->landings && !slot->landings->has_served;
    for (landing_t **link = &slot->landings; *link;) {
        if (has_grown && !(*link)->used) {
            drop_landing(slot, link);
        } else {
            (*link)->used = 0;
            (*link)->has_served = true;
            link = &(*link)->next;
        }
    }
}

void relay_free(slot_t *slot)
{
    for (relay_t *relay; slot->sends_ahead && (relay = take_idle(slot));) {
        relay_destroy(slot, relay);
    }
    while (slot->landings) {
        drop_landing(slot, &slot->landings);
    }
}
