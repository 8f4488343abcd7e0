/* The sensors that a table's rows name, as they stand before any alignment. */
#ifndef CSV_EVENTS_SENSORS_H
#define CSV_EVENTS_SENSORS_H

#include "table.h"

enum { PLANES = DEPTHS + 1 };

typedef struct {
    /* By plane: its first sensor among the modules, or SG_NONE. */
    uint32_t first[N_PLANES];
    uint32_t *next; /* by sensor: another of its plane, or SG_NONE */
    uint32_t n_planes, lowest, highest;
} sensors_t;

/* What it finds holds for the whole job. */
sg_status_t sensors_find(sensors_t *sensors, const sg_batch_t *batch,
                         sg_error_t *error);
void sensors_free(sensors_t *sensors);

/* One event on its way out of the table. */
typedef struct {
    const table_t *table;
    const sensors_t *sensors;
    sg_event_t event;
    const stretch_t *first, *end;
} reading_t;

/* A row's sensor among the modules or, if it names a plane, the first there. */
sg_status_t sensor_of(reading_t *reading, uint32_t row, uint32_t plane,
                      uint32_t *sensor, sg_error_t *error);

/* pixels.c, points.c */
sg_status_t pixels_deliver(reading_t *reading, sg_error_t *error);
sg_status_t points_list(reading_t *reading, sg_error_t *error);

#endif
