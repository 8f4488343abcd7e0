/* One event of cells or measurements from the parameters, as a program might
 * hand them over: with none of a reader's checks. */
#include <sagitta/math.h>
#include <sagitta/physics/cells.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/plugin.h>

typedef struct {
    sg_ints_t geometry_ids;
    sg_ints_t rows;
} settings_t;

static const sg_param_t params[] = {
    SG_INTS(settings_t, geometry_ids, 0, SG_UNSET, 0, SG_ANY, "the modules"),
    SG_INTS(
        settings_t, rows, 0, SG_UNSET, 0, UINT32_MAX,
        "of each row: module, channel0, channel1 and the bits of the value"),
};

enum { CELLS, MEASUREMENTS };
static const sg_port_t ports[] = {
    SG_PORT(SG_OUTPUT | SG_OPTIONAL, "cells", sg_cells_schema, "the rows"),
    SG_PORT(SG_OUTPUT | SG_OPTIONAL, "given", sg_measurements_schema,
            "the rows as pixel measurements, with the value as local0"),
};

static sg_status_t read_cells(const settings_t *s, sg_batch_t *batch,
                              sg_error_t *error)
{
    const sg_host_t *host = batch->host;
    SG_TRY(host->resize(batch, CELLS, "rows", s->rows.count / 4, error));
    SG_TRY(host->resize(batch, CELLS, "modules", s->geometry_ids.count, error));
    const sg_cells_t cells = sg_cells_view(batch->tables[CELLS]);
    for (uint64_t i = 0; cells.geometry_id && i < s->geometry_ids.count; i++) {
        cells.geometry_id[i] = (uint64_t)s->geometry_ids.items[i];
    }
    for (uint64_t i = 0; cells.module && i < s->rows.count / 4; i++) {
        const int64_t *row = s->rows.items + 4 * i;
        cells.module[i] = (uint32_t)row[0];
        cells.channel0[i] = (uint16_t)row[1];
        cells.channel1[i] = (uint16_t)row[2];
        cells.value[i] = sg_bits_float((uint32_t)row[3]);
    }
    return SG_OK;
}

static sg_status_t read_measurements(const settings_t *s, sg_batch_t *batch,
                                     sg_error_t *error)
{
    const uint64_t count = s->rows.count / 4;
    SG_TRY(batch->host->resize(batch, MEASUREMENTS, "rows", count, error));
    const sg_measurements_t out =
        sg_measurements_view(batch->tables[MEASUREMENTS]);
    for (uint64_t i = 0; out.geometry_id && i < count; i++) {
        const int64_t *row = s->rows.items + 4 * i;
        out.geometry_id[i] = (uint64_t)s->geometry_ids.items[row[0]];
        out.local0[i] = sg_bits_float((uint32_t)row[3]);
        out.dimensions[i] = 2;
    }
    return SG_OK;
}

static sg_status_t read_event(const void *self, SG_UNUSED uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    if (batch->tables[CELLS]) {
        SG_TRY(read_cells(self, batch, error));
    }
    return batch->tables[MEASUREMENTS] ? read_measurements(self, batch, error)
                                       : SG_OK;
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "unchecked_rows",
          .help = "Makes cells or measurements that nothing has checked.",
          SG_VTABLE(.read = read_event), SG_PORTS(ports),
          SG_PARAMS(settings_t, params));
