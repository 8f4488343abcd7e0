/* Collects one event's cells, in the order given, for a source's output. */
#ifndef SAGITTA_READERS_CELL_LIST_H
#define SAGITTA_READERS_CELL_LIST_H

#include <sagitta/physics/modules.h>
#include <sagitta/text/buffer.h>

#include <sagitta/physics/cells.h>

/* Zero it, but for `detector`. */
typedef struct {
    const sg_modules_t *detector; /* to check against, or NULL */
    sg_buffer_t cells, modules;
    uint32_t *slots; /* a hash table of modules: their number plus 1, or 0 */
    uint32_t slot_bits;
    uint32_t latest;    /* the module of the last cell */
    uint64_t latest_id; /* as it was given */
    uint32_t near;      /* the sensor last found */
} sg_cell_list_t;

/* The block on a batch's port as it was before alignment, or NULL if that is
 * not connected. */
const sg_modules_t *sg_detector_on(const sg_batch_t *batch, uint32_t port);

/* Fails for a module that the detector lacks, and gives `id` the detector's
 * extra byte. With no detector the sensor is NULL. */
sg_status_t sg_require_sensor(sg_cell_list_t *list, uint64_t *id,
                              const sg_sensor_t **sensor, sg_error_t *error);

sg_status_t sg_add_cell(sg_cell_list_t *list, uint64_t geometry_id,
                        uint64_t channel0, uint64_t channel1, float value,
                        sg_error_t *error);

/* If `status` is SG_OK, fills an output of the schema sg_cells. Frees the list
 * in any case, and returns the first failure. */
sg_status_t sg_deliver_cells(sg_status_t status, sg_cell_list_t *list,
                             sg_batch_t *batch, uint32_t port,
                             sg_error_t *error);

#endif
