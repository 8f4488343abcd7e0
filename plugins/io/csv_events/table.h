/* One CSV table of many events, as it is kept in memory. */
#ifndef CSV_EVENTS_TABLE_H
#define CSV_EVENTS_TABLE_H

#include "events/acts.h"

#include <sagitta/math.h>

#define N_PLANES (SG_MAX_LAYER + 1)
#define EVENT_COLUMN "event|event_id|event_number"

/* With geometry ids, `plane` is the id's layer. */
typedef struct {
    uint32_t plane;
    uint16_t channels[2];
} pixel_t;

typedef struct {
    uint32_t plane;
    float position[3];
} point_t;

/* Rows of one event that follow each other line by line. */
typedef struct {
    sg_event_id_t id;
    uint32_t first, count, line;
} stretch_t;

/* What a plane's charges are like, and the weights that they become. */
typedef struct {
    float least, most, nearest[2]; /* to 0, from below and from above */
    double sum;
    bool is_used, has_fractions;
    uint32_t n_sampled, n_alone; /* pixels; those that touch no other */
    bool is_binary;
    float sign, offset, floor;
} code_t;

typedef struct {
    const char *path;
    bool is_pixels;
    bool has_channel[2];
    sg_buffer_t rows; /* of pixel_t or point_t, in the file's order */
    /* These have an item for each row, or none. Without charges, all are the
     * first. */
    sg_buffer_t charges, geometry_ids, hit_ids;
    float first_charge;
    uint32_t n_rows;
    sg_buffer_t stretches; /* by event, and then in the file's order */
    sg_buffer_t starts; /* of uint32_t: each event's first stretch; the end */
    code_t codes[N_PLANES];
} table_t;

/* The table starts as zeros. Free it after a failure too. */
sg_status_t table_read(table_t *table, const char *path, uint32_t from,
                       sg_error_t *error);
void table_free(table_t *table);

static inline uint64_t table_events(const table_t *table)
{
    return SG_BUFFER_COUNT(table->starts, uint32_t) - 1;
}

/* An event's stretches end where those of the next begin. */
static inline const stretch_t *table_event(const table_t *table, uint64_t index)
{
    return SG_BUFFER_ITEMS(table->stretches, stretch_t) +
           SG_BUFFER_ITEMS(table->starts, uint32_t)[index];
}

/* charges.c */
sg_status_t charges_add(table_t *table, uint32_t plane, float charge,
                        sg_error_t *error);
/* Works out the weights, and reports the planes whose charges they change. */
void charges_close(table_t *table, const sg_host_t *host);

static inline float table_weight(const table_t *table, uint32_t row)
{
    const code_t *code =
        &table->codes[SG_BUFFER_ITEMS(table->rows, pixel_t)[row].plane];
    const float charge = table->charges.bytes
                             ? SG_BUFFER_ITEMS(table->charges, float)[row]
                             : table->first_charge;
    return sg_maxf(code->sign * charge + code->offset, code->floor);
}

#endif
