#include "sensors.h"

#include <sagitta/physics/planes.h>

static void list_planes(sensors_t *sensors, const sg_modules_t *modules,
                        const sg_planes_t *planes)
{
    for (uint32_t i = planes->n_sensors; i-- > 0;) {
        const sg_plane_sensor_t *own = &sg_plane_sensors(planes)[i];
        const uint32_t number = sg_plane_list(planes)[own->plane].number;
        const uint32_t index = sg_sensor_with_key(modules, own->id);
        if (number < N_PLANES && index != SG_NONE &&
            sensors->first[number] != index) {
            sensors->n_planes += sensors->first[number] == SG_NONE;
            sensors->next[index] = sensors->first[number];
            sensors->first[number] = index;
            sensors->lowest =
                number < sensors->lowest ? number : sensors->lowest;
            sensors->highest =
                number > sensors->highest ? number : sensors->highest;
        }
    }
}

sg_status_t sensors_find(sensors_t *sensors, const sg_batch_t *batch,
                         sg_error_t *error)
{
    const sg_modules_t *modules = sg_detector_on(batch, MODULES);
    const size_t count = modules->n_sensors;
    sensors_free(sensors);
    *sensors = (sensors_t){.lowest = SG_NONE};
    SG_GOT(sensors->next = malloc((count + 1) * sizeof *sensors->next));
    memset(sensors->first, 0xff, sizeof sensors->first);
    memset(sensors->next, 0xff, count * sizeof *sensors->next);
    if (batch->conditions[PLANES]) {
        list_planes(sensors, modules, batch->conditions[PLANES]->host);
    }
    return SG_OK;
}

void sensors_free(sensors_t *sensors)
{
    free(sensors->next);
}

sg_status_t sensor_of(reading_t *reading, uint32_t row, uint32_t plane,
                      uint32_t *sensor, sg_error_t *error)
{
    const sensors_t *sensors = reading->sensors;
    const sg_buffer_t ids = reading->table->geometry_ids;
    if (ids.bytes) {
        uint64_t id = SG_BUFFER_ITEMS(ids, uint64_t)[row];
        const sg_sensor_t *found;
        SG_TRY(sg_require_sensor(&reading->event.cells, &id, &found, error));
        *sensor = (uint32_t)(found - sg_sensors(reading->event.cells.detector));
        return SG_OK;
    }
    if ((*sensor = sensors->first[plane]) != SG_NONE) {
        return SG_OK;
    }
    return sensors->n_planes
               ? SG_FAIL(error, SG_ERROR_INPUT,
                         "found plane %u, expected one of the detector's %u "
                         "planes with sensors, numbered from %u to %u",
                         plane, sensors->n_planes, sensors->lowest,
                         sensors->highest)
               : SG_FAIL(error, SG_ERROR_INPUT,
                         "found plane %u, but the detector is no stack of "
                         "planes; expected a column 'geometry_id'",
                         plane);
}
