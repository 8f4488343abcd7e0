/* An event's hits, as measurements on their sensors. */
#include "sensors.h"

#include <sagitta/text/file.h>

#define OFF_PLANE 3.0f /* mm, beyond the sensor's faces */
#define OFF_EDGE 10.0f /* since an outline may be a rough one */

typedef struct {
    uint32_t sensor;
    float local[3], beyond;
} place_t;

static place_t place_on(const reading_t *reading, uint32_t index,
                        const point_t *point)
{
    const sg_sensor_t *sensor =
        &sg_sensors(reading->event.cells.detector)[index];
    place_t place = {.sensor = index};
    sg_to_local(sensor, point->position, place.local);
    place.beyond =
        sg_beyond_edge(reading->event.cells.detector, sensor, place.local);
    return place;
}

static sg_status_t find_place(reading_t *reading, uint32_t row, place_t *best,
                              sg_error_t *error)
{
    const point_t *point = SG_BUFFER_ITEMS(reading->table->rows, point_t) + row;
    uint32_t index;
    SG_TRY(sensor_of(reading, row, point->plane, &index, error));
    *best = place_on(reading, index, point);
    while (!reading->table->geometry_ids.bytes &&
           (index = reading->sensors->next[index]) != SG_NONE) {
        const place_t other = place_on(reading, index, point);
        *best = other.beyond < best->beyond ? other : *best;
    }
    const float height = sg_absf(best->local[2]);
    const float most =
        OFF_PLANE +
        sg_sensor_thickness(reading->event.cells.detector, best->sensor) / 2;
    if (!sg_sensors(reading->event.cells.detector)[best->sensor].placed ||
        (height <= most && best->beyond <= OFF_EDGE)) {
        return SG_OK;
    }
    const bool is_above = !(height <= most);
    return SG_FAIL(
        error, SG_ERROR_INPUT,
        "found a hit %.1f mm %s %s %u, expected at most %.1f mm; "
        "are x, y and z in mm, and of this detector before alignment?",
        (double)(is_above ? height : best->beyond),
        is_above ? "off" : "beyond the edge of",
        reading->table->geometry_ids.bytes ? "its sensor in layer" : "plane",
        point->plane, (double)(is_above ? most : OFF_EDGE));
}

static sg_status_t add_point(reading_t *reading, uint32_t row, uint32_t line,
                             sg_error_t *error)
{
    sg_event_t *event = &reading->event;
    const sg_buffer_t ids = reading->table->hit_ids;
    place_t place;
    SG_TRY(find_place(reading, row, &place, error));
    const sg_sensor_t *sensor =
        &sg_sensors(reading->event.cells.detector)[place.sensor];
    sg_given_hit_t given = {
        .geometry_id = sensor->key,
        .hit_id = ids.bytes ? SG_BUFFER_ITEMS(ids, uint64_t)[row]
                            : SG_BUFFER_COUNT(event->given, given),
        .depth = place.local[2]};
    SG_TRY(sg_measure_point(event->cells.detector, sensor, place.local, &given,
                            error));
    SG_TRY(sg_add_id(&event->hit_ids, (sg_id_t){given.hit_id, line}, error));
    return sg_buffer_add(&event->given, &given, sizeof given, error);
}

sg_status_t points_list(reading_t *reading, sg_error_t *error)
{
    const char *path = reading->table->path;
    for (const stretch_t *s = reading->first; s < reading->end; s++) {
        for (uint32_t i = 0; i < s->count; i++) {
            SG_TRY(
                sg_in_line(add_point(reading, s->first + i, s->line + i, error),
                           path, s->line + i, error));
        }
    }
    reading->event.has_depths = true;
    return sg_close_ids(&reading->event.hit_ids, path, error);
}
