#include "cell_list.h"

typedef struct {
    uint32_t module; /* in order of appearance */
    uint16_t channels[2];
    float value;
} cell_t;

typedef struct {
    uint64_t id;
    uint32_t bins[2];
    uint32_t number; /* in order of appearance */
} module_t;

const sg_modules_t *sg_detector_on(const sg_batch_t *batch, uint32_t port)
{
    return batch->conditions[port]
               ? sg_nominal_modules(batch->conditions[port]->host)
               : NULL;
}

/* ACTS's extra byte may be missing from either the id or the detector. */
static const sg_sensor_t *sensor_named(const sg_modules_t *detector,
                                       uint64_t id)
{
    const sg_sensor_t *const sensors = sg_sensors(detector);
    uint32_t found = sg_find_sensor(detector, id);
    if (found != SG_NONE || detector->has_patterns) {
        return found == SG_NONE ? NULL : &sensors[found];
    }
    if (id & SG_ID_EXTRA) {
        found = sg_sensor_with_key(detector, id & ~SG_ID_EXTRA);
        return found == SG_NONE ? NULL : &sensors[found];
    }
    uint32_t low = 0, high = detector->n_sensors;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (sensors[middle].key < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    while (high < detector->n_sensors &&
           sensors[high].key <= (id | SG_ID_EXTRA)) {
        high++;
    }
    return high == low + 1 ? &sensors[low] : NULL;
}

sg_status_t sg_require_sensor(sg_cell_list_t *list, uint64_t *id,
                              const sg_sensor_t **sensor, sg_error_t *error)
{
    const sg_modules_t *const detector = list->detector;
    *sensor = NULL;
    if (!detector) {
        return SG_OK;
    }
    /* Most files go through the modules in order. */
    const sg_sensor_t *const sensors = sg_sensors(detector);
    for (uint32_t i = list->near;
         i < list->near + 8 && i < detector->n_sensors && sensors[i].key <= *id;
         i++) {
        *sensor = sensors[i].key == *id ? &sensors[i] : NULL;
    }
    *sensor = *sensor ? *sensor : sensor_named(detector, *id);
    if (!*sensor) {
        const sg_id_name_t name = sg_id_name(*id);
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "unknown module %s: the detector does not describe it",
                       name.text);
    }
    list->near = (uint32_t)(*sensor - sensors);
    *id = detector->has_patterns ? *id : (*sensor)->key;
    return SG_OK;
}

/* The slot that holds a module, or the empty one where it belongs. */
static uint32_t *slot_of(const sg_cell_list_t *list, uint64_t id)
{
    const module_t *modules = SG_BUFFER_ITEMS(list->modules, module_t);
    uint64_t at =
        (id ^ id >> 29) * 0x9e3779b97f4a7c15u >> (64 - list->slot_bits);
    while (list->slots[at] && modules[list->slots[at] - 1].id != id) {
        at = (at + 1) & ((1ull << list->slot_bits) - 1);
    }
    return &list->slots[at];
}

static sg_status_t grow_slots(sg_cell_list_t *list, sg_error_t *error)
{
    free(list->slots);
    list->slot_bits = list->slot_bits ? list->slot_bits + 2 : 8;
    list->slots = calloc(1ull << list->slot_bits, sizeof *list->slots);
    SG_GOT(list->slots);
    for (uint32_t i = 0; i < SG_BUFFER_COUNT(list->modules, module_t); i++) {
        *slot_of(list, SG_BUFFER_ITEMS(list->modules, module_t)[i].id) = i + 1;
    }
    return SG_OK;
}

static sg_status_t select_module(sg_cell_list_t *list, uint64_t id,
                                 sg_error_t *error)
{
    const size_t count = SG_BUFFER_COUNT(list->modules, module_t);
    if (!list->slots || 2 * count >> list->slot_bits) {
        SG_TRY(grow_slots(list, error));
    }
    uint32_t *slot = slot_of(list, id);
    const sg_sensor_t *sensor = NULL;
    list->latest_id = id;
    if (!*slot) {
        SG_TRY(sg_require_sensor(list, &id, &sensor, error));
        slot = slot_of(list, id);
    }
    if (!*slot) {
        module_t module = {
            id, {SG_MAX_CHANNELS, SG_MAX_CHANNELS}, (uint32_t)count};
        for (int i = 0; sensor && i < 2; i++) {
            module.bins[i] = sensor->axes[i].bins;
        }
        SG_TRY(sg_buffer_add(&list->modules, &module, sizeof module, error));
        *slot = module.number + 1;
    }
    list->latest = *slot - 1;
    return SG_OK;
}

static const module_t *latest_module(const sg_cell_list_t *list)
{
    return SG_BUFFER_ITEMS(list->modules, module_t) + list->latest;
}

sg_status_t sg_add_cell(sg_cell_list_t *list, uint64_t geometry_id,
                        uint64_t channel0, uint64_t channel1, float value,
                        sg_error_t *error)
{
    if (!list->modules.bytes || list->latest_id != geometry_id) {
        SG_TRY(select_module(list, geometry_id, error));
    }
    const module_t *module = latest_module(list);
    if (channel0 >= module->bins[0] || channel1 >= module->bins[1]) {
        const int axis = channel0 < module->bins[0];
        const sg_id_name_t name = sg_id_name(geometry_id);
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "channel%d is outside module %s: found %" PRIu64
                       ", expected 0 to %u; was it made with another pitch?",
                       axis, name.text, axis ? channel1 : channel0,
                       module->bins[axis] - 1);
    }
    /* In place: a copy would wait for the narrow stores that it is made of. */
    SG_TRY(sg_buffer_reserve(&list->cells, sizeof(cell_t), error));
    *(cell_t *)(void *)(list->cells.data + list->cells.bytes) =
        (cell_t){list->latest, {(uint16_t)channel0, (uint16_t)channel1}, value};
    list->cells.bytes += sizeof(cell_t);
    return SG_OK;
}

static int by_id(const void *left, const void *right)
{
    const module_t *a = left, *b = right;
    return SG_ORDER(a->id, b->id);
}

static sg_status_t fill(sg_cell_list_t *list, sg_batch_t *batch, uint32_t port,
                        sg_error_t *error)
{
    const size_t n_cells = SG_BUFFER_COUNT(list->cells, cell_t);
    const size_t n_modules = SG_BUFFER_COUNT(list->modules, module_t);
    SG_TRY(batch->host->resize(batch, port, "rows", n_cells, error));
    SG_TRY(batch->host->resize(batch, port, "modules", n_modules, error));
    const sg_cells_t out = sg_cells_view(batch->tables[port]);
    if (n_cells == 0 || !out.module) {
        return SG_OK;
    }
    module_t *const modules = SG_BUFFER_ITEMS(list->modules, module_t);
    uint32_t *const rank = list->slots; /* which have done their job */
    qsort(modules, n_modules, sizeof *modules, by_id);
    for (uint32_t i = 0; i < n_modules; i++) {
        out.geometry_id[i] = modules[i].id;
        rank[modules[i].number] = i;
    }
    const cell_t *const cells = SG_BUFFER_ITEMS(list->cells, cell_t);
    for (size_t i = 0; i < n_cells; i++) {
        out.module[i] = rank[cells[i].module];
        out.channel0[i] = cells[i].channels[0];
        out.channel1[i] = cells[i].channels[1];
        out.value[i] = cells[i].value;
    }
    return SG_OK;
}

sg_status_t sg_deliver_cells(sg_status_t status, sg_cell_list_t *list,
                             sg_batch_t *batch, uint32_t port,
                             sg_error_t *error)
{
    if (status == SG_OK) {
        status = fill(list, batch, port, error);
    }
    free(list->cells.data);
    free(list->modules.data);
    free(list->slots);
    return status;
}
