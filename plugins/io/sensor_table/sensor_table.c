/* The `sensor_table` source: a detector's sensors as a collection. */
#include <sagitta/physics/modules.h>
#include <sagitta/text/rows.h>

#define SENSORS(X)                                                             \
    X(ROWS, rows, "", "one row per flat sensor, by geometry id")               \
    X(U64, geometry_id, "", "ACTS geometry id")                                \
    X(F32, cx, "mm", "the origin of its frame")                                \
    X(F32, cy, "mm", "the origin of its frame")                                \
    X(F32, cz, "mm", "the origin of its frame")                                \
    X(F32, ux, "", "the direction of local 0")                                 \
    X(F32, uy, "", "the direction of local 0")                                 \
    X(F32, uz, "", "the direction of local 0")                                 \
    X(F32, vx, "", "the direction of local 1")                                 \
    X(F32, vy, "", "the direction of local 1")                                 \
    X(F32, vz, "", "the direction of local 1")                                 \
    X(F32, low0, "mm", "where its channels begin")                             \
    X(F32, low1, "mm", "where its channels begin")                             \
    X(F32, high0, "mm", "where they end")                                      \
    X(F32, high1, "mm", "where they end")                                      \
    X(U32, channels0, "", "along local 0")                                     \
    X(U32, channels1, "", "along local 1")                                     \
    X(U8, dimensions, "", "measured coordinates: 1 on strips, else 2")         \
    X(U8, subspace, "", "the local coordinate that is measured first")
SG_COLLECTION(sensors, SENSORS)

typedef struct {
    uint64_t geometry_id;
    float centre[3], u[3], v[3], low[2], high[2];
    uint32_t channels[2];
    uint8_t dimensions, subspace;
} row_t;

#define PORTS(X)                                                               \
    X(CONDITIONS, modules, SG_MODULES_PORT(SG_INPUT))                          \
    X(OUTPUT, out, "sensors", sensors, "their places and channels")
SG_PORT_TABLE(ports, PORTS)

static row_t row_of(const sg_modules_t *modules, const sg_sensor_t *sensor)
{
    row_t row = {.geometry_id = sensor->key,
                 .dimensions = sensor->dimensions,
                 .subspace = sensor->swapped};
    for (int i = 0; i < 3; i++) {
        row.centre[i] = sensor->centre[i];
        row.u[i] = sensor->u[i];
        row.v[i] = sensor->v[i];
    }
    for (int i = 0; i < 2; i++) {
        const float *edges = sg_edges(modules) + sensor->axes[i].first_edge;
        row.channels[i] = sensor->axes[i].bins;
        row.low[i] = edges[0];
        row.high[i] = edges[row.channels[i]];
    }
    return row;
}

static sg_status_t read_event(SG_UNUSED const void *self,
                              SG_UNUSED uint64_t index, sg_batch_t *batch,
                              sg_error_t *error)
{
    const sg_modules_t *modules = batch->conditions[PORT_modules]->host;
    sg_buffer_t rows = {0};
    sg_status_t status = SG_OK;
    for (uint32_t i = 0; status == SG_OK && i < modules->n_sensors; i++) {
        if (sg_sensors(modules)[i].placed) {
            const row_t row = row_of(modules, sg_sensors(modules) + i);
            status = sg_buffer_add(&rows, &row, sizeof row, error);
        }
    }
    if (status == SG_OK) {
        status = sg_deliver_rows(batch, PORT_out, &rows, sizeof(row_t), error);
    }
    free(rows.data);
    return status;
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "sensor_table",
          .help = "Lists a detector's sensors, as one event.",
          SG_VTABLE(.read = read_event), SG_PORTS(ports));
