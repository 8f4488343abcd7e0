/* The modules of a TrackML detectors.csv. */
#include "modules_builder.h"
#include "text/csv.h"
#include "text/file.h"

#include <sagitta/math.h>

typedef struct {
    const char *path;
    sg_ints_t shift_volumes;
    sg_reals_t shift_local0, shift_local1;
} settings_t;

static const sg_param_t params[] = {
    SG_PATH(settings_t, path, SG_REQUIRED, "detectors.csv, plain or gzip"),
    SG_INTS(settings_t, shift_volumes, 0, SG_UNSET, 0, SG_MAX_VOLUME,
            "volumes in which the charge drifts sideways"),
    SG_REALS(settings_t, shift_local0, 0, SG_UNSET, "mm", -1000, 1000,
             "for each of shift_volumes, what to add to a cluster's local 0"),
    SG_REALS(settings_t, shift_local1, 0, SG_UNSET, "mm", -1000, 1000,
             "the same for local 1"),
};

static const sg_port_t ports[] = {SG_MODULES_PORT(SG_OUTPUT)};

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

typedef struct {
    const settings_t *settings;
    sg_modules_builder_t *builder;
} reading_t;

static sg_status_t check(const void *given, sg_error_t *error)
{
    const settings_t *settings = given;
    const sg_ints_t volumes = settings->shift_volumes;
    const uint64_t counts[] = {settings->shift_local0.count,
                               settings->shift_local1.count};
    for (int axis = 0; axis < 2; axis++) {
        if (counts[axis] != volumes.count && (counts[axis] || !counts[!axis])) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "shift_local%d: found %" PRIu64 " values, expected "
                           "%" PRIu64 ", one for each of shift_volumes",
                           axis, counts[axis], volumes.count);
        }
    }
    for (uint64_t i = 0; i < volumes.count; i++) {
        for (uint64_t j = 0; j < i; j++) {
            if (volumes.items[i] == volumes.items[j]) {
                return SG_FAIL(error, SG_ERROR_WORKFLOW,
                               "shift_volumes: found %" PRId64 " twice",
                               volumes.items[i]);
            }
        }
    }
    return SG_OK;
}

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

static float shift_of(sg_ints_t volumes, sg_reals_t shifts, uint32_t volume)
{
    for (uint64_t i = 0; i < shifts.count; i++) {
        if (volumes.items[i] == volume) {
            return (float)shifts.items[i];
        }
    }
    return 0;
}

static sg_status_t add_module(void *data, const sg_csv_row_t *row,
                              sg_error_t *error)
{
    const reading_t *reading = data;
    const settings_t *settings = reading->settings;
    sg_sensor_t sensor = {0};
    SG_TRY(sg_make_id(row->values[VOLUME].u64, row->values[LAYER].u64,
                      row->values[MODULE].u64, &sensor.key, error));
    SG_TRY(place(&sensor, row, error));
    for (int i = 0; i < 2; i++) {
        SG_TRY(add_axis(reading->builder, row, i, &sensor.axes[i], error));
        sensor.shift[i] =
            shift_of(settings->shift_volumes,
                     i ? settings->shift_local1 : settings->shift_local0,
                     sg_volume_of(sensor.key));
    }
    return sg_add_sensor(reading->builder, &sensor, row->line, error);
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    reading_t reading = {setup->settings, calloc(1, sizeof *reading.builder)};
    *self = reading.builder;
    if (!*self) {
        return SG_NO_MEMORY(error);
    }
    const char *const path = reading.settings->path;
    reading.builder->origins = "lines";
    SG_TRY(sg_csv_read(path, columns, SG_COUNT(columns), add_module, &reading,
                       error));
    return sg_in_file(sg_finish_modules(reading.builder, error), path, error);
}

static const sg_vtable_t vtable = {.size = sizeof vtable,
                                   .check = check,
                                   .create = create,
                                   .destroy = sg_destroy_modules,
                                   .provide = sg_provide_modules};

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "trackml_detector",
          .help = "Reads the modules of a TrackML detectors.csv.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params));
