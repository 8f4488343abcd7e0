#include "pile.h"

#include <math.h>
#include <sys/mman.h>

enum { PAGE = 4096, HUGE_PAGE = 2 << 20, MOST_AHEAD = 1 << 28 };

static sg_status_t lay_out(pile_t *pile, const sg_batch_t *batch,
                           sg_error_t *error)
{
    if (!pile->collections) {
        pile->n_collections = 0;
        pile->collections = calloc(batch->n_ports + 1, sizeof(collection_t));
    }
    while (pile->collections && pile->n_collections < batch->n_ports) {
        const sg_table_t *table = batch->tables[pile->n_collections];
        sg_buffer_t *fields = calloc(table->schema->n_fields, sizeof *fields);
        SG_GOT(fields);
        pile->collections[pile->n_collections++] =
            (collection_t){table->name, table->schema, fields};
    }
    return pile->collections ? SG_OK : SG_NO_MEMORY(error);
}

static void append(sg_buffer_t *to, const void *data, size_t bytes)
{
    if (bytes) {
        memcpy(to->data + to->bytes, data, bytes);
        to->bytes += bytes;
    }
}

static size_t column_bytes(const sg_table_t *table, uint32_t field)
{
    return (size_t)table->capacity[field] *
           sg_field_width(sg_field(table->schema, field)->type);
}

/* The most that an event adds to a field. */
static size_t added_bytes(const sg_table_t *table, uint32_t field, bool alone)
{
    return sg_field(table->schema, field)->type == SG_FIELD_ROWS
               ? 2 * sizeof(uint64_t)
           : alone ? 0
                   : column_bytes(table, field);
}

/* Gives each field `times` the room that it needs with the batch's event, and
 * returns their sum. With a `store`, it moves them there. */
static size_t spread(pile_t *pile, const sg_batch_t *batch, bool alone,
                     double times, char *store)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < pile->n_collections; i++) {
        for (uint32_t k = 0; k < pile->collections[i].schema->n_fields; k++) {
            sg_buffer_t *const field = &pile->collections[i].fields[k];
            const size_t needed =
                field->bytes + added_bytes(batch->tables[i], k, alone);
            const size_t wanted =
                (size_t)fmax(times * (double)needed, (double)field->capacity);
            const size_t room = (wanted / 64 + 1) * 64;
            if (store) {
                const sg_buffer_t before = *field;
                *field = (sg_buffer_t){store + bytes, 0, room};
                append(field, before.data, before.bytes);
            }
            bytes += room;
        }
    }
    return bytes;
}

static bool has_room(const pile_t *pile, const sg_batch_t *batch, bool alone)
{
    bool fits = pile->store != NULL;
    for (uint32_t i = 0; i < pile->n_collections; i++) {
        for (uint32_t k = 0; k < pile->collections[i].schema->n_fields; k++) {
            const sg_buffer_t *const field = &pile->collections[i].fields[k];
            fits &= field->capacity - field->bytes >=
                    added_bytes(batch->tables[i], k, alone);
        }
    }
    return fits;
}

/* Events are added in turn, so the whole job waits for each new page. The
 * pile therefore takes at once what it is likely to need, in huge pages. */
static sg_status_t grow(pile_t *pile, const sg_batch_t *batch, uint32_t group,
                        sg_error_t *error)
{
    const bool alone = group == 1;
    const size_t n_events = SG_BUFFER_COUNT(pile->events, uint64_t) + 1;
    const double least = (double)spread(pile, batch, alone, 1, NULL);
    double times =
        fmax(2, fmin(1.25 * group / (double)n_events, MOST_AHEAD / least));
    char *store = malloc(spread(pile, batch, alone, times, NULL) + 1);
    if (!store) {
        times = 1.125;
        SG_GOT(store = malloc(spread(pile, batch, alone, times, NULL) + 1));
    }
    const size_t bytes = spread(pile, batch, alone, times, NULL);
    if (bytes > 2 * (size_t)HUGE_PAGE) {
        (void)madvise(store + -(uintptr_t)store % PAGE, bytes - PAGE,
                      MADV_HUGEPAGE);
    }
    (void)spread(pile, batch, alone, times, store);
    free(pile->store);
    pile->store = store;
    return SG_OK;
}

static void add_table(sg_buffer_t *fields, const sg_table_t *table, bool alone)
{
    for (uint32_t i = 0; i < table->schema->n_fields; i++) {
        sg_buffer_t *const field = &fields[i];
        if (sg_field(table->schema, i)->type == SG_FIELD_ROWS) {
            uint64_t end = 0;
            append(field, &end, field->bytes ? 0 : sizeof end);
            memcpy(&end, field->data + field->bytes - sizeof end, sizeof end);
            end += table->capacity[i];
            append(field, &end, sizeof end);
        } else if (alone) {
            *field = (sg_buffer_t){table->data[i], column_bytes(table, i), 0};
        } else {
            append(field, table->data[i], column_bytes(table, i));
        }
    }
}

sg_status_t pile_add(pile_t *pile, const sg_batch_t *batch, uint32_t group,
                     sg_error_t *error)
{
    const bool alone = group == 1;
    SG_TRY(lay_out(pile, batch, error));
    SG_TRY(sg_buffer_reserve(&pile->runs, sizeof(uint64_t), error));
    SG_TRY(sg_buffer_reserve(&pile->events, sizeof(uint64_t), error));
    if (!has_room(pile, batch, alone)) {
        SG_TRY(grow(pile, batch, group, error));
    }
    append(&pile->runs, &batch->events->run, sizeof(uint64_t));
    append(&pile->events, &batch->events->event, sizeof(uint64_t));
    for (uint32_t i = 0; i < pile->n_collections; i++) {
        add_table(pile->collections[i].fields, batch->tables[i], alone);
    }
    return SG_OK;
}

void pile_clear(pile_t *pile)
{
    pile->runs.bytes = pile->events.bytes = 0;
    for (uint32_t i = 0; i < pile->n_collections; i++) {
        for (uint32_t k = 0; k < pile->collections[i].schema->n_fields; k++) {
            pile->collections[i].fields[k].bytes = 0;
        }
    }
}

void pile_free(pile_t *pile)
{
    for (uint32_t i = 0; i < pile->n_collections; i++) {
        free(pile->collections[i].fields);
    }
    free(pile->store);
    free(pile->collections);
    free(pile->runs.data);
    free(pile->events.data);
}
