/* Cells from ACTS's eventNNNNNNNNN-cells.csv. */
#include "events/cell_list.h"
#include <sagitta/text/csv.h>
#include <sagitta/text/file_source.h>

typedef struct {
    const char *path;
} settings_t;

static const sg_param_t params[] = {
    SG_PATH(settings_t, path, SG_REQUIRED,
            "one file, or a folder of eventNNNNNNNNN-cells.csv[.gz]"),
};

enum { MODULES, CELLS };
static const sg_port_t ports[] = {
    [MODULES] = SG_MODULES_PORT(SG_INPUT | SG_OPTIONAL),
    [CELLS] = SG_PORT(SG_OUTPUT, "cells", sg_cells_schema,
                      "the cells, in the file's order"),
};

enum { ID, CHANNEL0, CHANNEL1, VALUE };
static const sg_csv_column_t columns[] = {
    [ID] = {"geometry_id", SG_CSV_U64, false, NULL},
    [CHANNEL0] = {"channel0", SG_CSV_U32, false, NULL},
    [CHANNEL1] = {"channel1", SG_CSV_U32, false, NULL},
    [VALUE] = {"value", SG_CSV_F32, false, SG_UNIT_ANY},
};

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    return sg_create_file_source(setup, settings->path, "cells", self, error);
}

static sg_status_t add_cell(void *list, const sg_csv_row_t *row,
                            sg_error_t *error)
{
    const sg_csv_value_t *values = row->values;
    return sg_add_cell(list, values[ID].u64, values[CHANNEL0].u64,
                       values[CHANNEL1].u64, values[VALUE].f32, error);
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    sg_cell_list_t list = {.detector = sg_detector_on(batch, MODULES)};
    const sg_status_t status =
        sg_csv_read(sg_file_at(self, index)->path, columns, SG_COUNT(columns),
                    add_cell, &list, error);
    return sg_deliver_cells(status, &list, batch, CELLS, error);
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "acts_cells",
          .help = "Reads cells from ACTS's CSV files.",
          SG_VTABLE(.create = create, .destroy = sg_destroy_file_source,
                    SG_FILE_SOURCE, .read = read_event),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
