#include "trackml_modules.h"

#include "text/csv.h"
#include "text/file.h"

#include <sagitta/math.h>

enum {
    VOLUME,
    LAYER,
    MODULE,
    CENTRE,
    U = CENTRE + 3,
    V = U + 3,
    HALF = V + 3,
    PITCH = HALF + 2
};

static const sg_csv_column_t columns[] = {
    {"volume_id", SG_CSV_U32, false},    {"layer_id", SG_CSV_U32, false},
    {"module_id", SG_CSV_U32, false},    {"cx", SG_CSV_F32, false},
    {"cy", SG_CSV_F32, false},           {"cz", SG_CSV_F32, false},
    {"rot_xu", SG_CSV_F32, false},       {"rot_yu", SG_CSV_F32, false},
    {"rot_zu", SG_CSV_F32, false},       {"rot_xv", SG_CSV_F32, false},
    {"rot_yv", SG_CSV_F32, false},       {"rot_zv", SG_CSV_F32, false},
    {"module_maxhu", SG_CSV_F32, false}, {"module_hv", SG_CSV_F32, false},
    {"pitch_u", SG_CSV_F32, false},      {"pitch_v", SG_CSV_F32, false},
};

/* Channels start at -half. The last one sticks out if the pitch does not
 * divide the width. */
static sg_status_t add_axis(sg_modules_builder_t *builder,
                            const sg_csv_row_t *row, int which,
                            sg_readout_axis_t *axis, sg_error_t *error)
{
    const float half = row->values[HALF + which].f32;
    const float pitch = row->values[PITCH + which].f32;
    const double ratio = pitch > 0 ? 2 * (double)half / (double)pitch : 0;
    if (!(ratio > 0.5 && ratio < SG_MAX_CHANNELS + 0.5)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %s %g and %s %g, expected room for 1 to %u "
                       "channels",
                       columns[HALF + which].name, (double)half,
                       columns[PITCH + which].name, (double)pitch,
                       SG_MAX_CHANNELS);
    }
    const double nearest = sg_floor(ratio + 0.5);
    const bool divides = sg_abs(ratio - nearest) < 1e-5 * ratio;
    const double bins = divides ? nearest : sg_floor(ratio) + 1;
    const float high = divides ? half : (float)bins * pitch - half;
    return sg_add_even_axis(builder, (uint64_t)bins, -half, high, axis, error);
}

static sg_status_t place(sg_sensor_t *sensor, const sg_csv_row_t *row,
                         sg_error_t *error)
{
    float uu = 0, vv = 0, uv = 0;
    for (int i = 0; i < 3; i++) {
        sensor->centre[i] = row->values[CENTRE + i].f32;
        sensor->u[i] = row->values[U + i].f32;
        sensor->v[i] = row->values[V + i].f32;
        uu += sensor->u[i] * sensor->u[i];
        vv += sensor->v[i] * sensor->v[i];
        uv += sensor->u[i] * sensor->v[i];
    }
    if (!(sg_absf(uu - 1) + sg_absf(vv - 1) + sg_absf(uv) < 0.01f)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found axes with u.u = %g, v.v = %g and u.v = %g, "
                       "expected a rotation",
                       (double)uu, (double)vv, (double)uv);
    }
    sensor->placed = 1;
    return SG_OK;
}

static sg_status_t add_module(void *builder, const sg_csv_row_t *row,
                              sg_error_t *error)
{
    sg_sensor_t sensor = {0};
    SG_TRY(sg_make_id(row->values[VOLUME].u64, row->values[LAYER].u64,
                      row->values[MODULE].u64, &sensor.key, error));
    SG_TRY(place(&sensor, row, error));
    for (int i = 0; i < 2; i++) {
        SG_TRY(add_axis(builder, row, i, &sensor.axes[i], error));
    }
    return sg_add_sensor(builder, &sensor, row->line, error);
}

sg_status_t sg_read_trackml_modules(const char *path,
                                    sg_modules_builder_t *builder,
                                    sg_error_t *error)
{
    builder->origins = "lines";
    SG_TRY(sg_csv_read(path, columns, SG_COUNT(columns), add_module, builder,
                       error));
    return sg_in_file(sg_finish_modules(builder, error), path, error);
}
