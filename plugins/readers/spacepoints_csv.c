/* Spacepoints from CSV files with the columns x, y, z[, var_r, var_z]. */
#include "file_source.h"
#include "text/csv.h"

#include <sagitta/physics/points.h>
#include <sagitta/plugin.h>

typedef struct {
    const char *path;
    const char *suffix;
} settings_t;

static const sg_param_t params[] = {
    SG_PATH(settings_t, path, SG_REQUIRED,
            "one file, or a folder of eventNNNNNNNNN-SUFFIX.csv[.gz]"),
    SG_TEXT(settings_t, suffix, "spacepoints",
            "the files to take from a folder; 'hits' suits TrackML"),
};

static const sg_port_t ports[] = {
    SG_PORT(SG_OUTPUT, "spacepoints", sg_points_schema,
            "the points, in the file's order"),
};

enum { X, Y, Z, VAR_R, VAR_Z, N_COLUMNS };
static const sg_csv_column_t columns[] = {
    [X] = {.name = "x", .type = SG_CSV_F32},
    [Y] = {.name = "y", .type = SG_CSV_F32},
    [Z] = {.name = "z", .type = SG_CSV_F32},
    [VAR_R] = {.name = "var_r", .type = SG_CSV_F32, .optional = true},
    [VAR_Z] = {.name = "var_z", .type = SG_CSV_F32, .optional = true},
};

typedef struct {
    float values[N_COLUMNS];
} point_t;

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    return sg_create_file_source(setup->host, settings->path, settings->suffix,
                                 self, error);
}

static sg_status_t add_point(void *points, const sg_csv_row_t *row,
                             sg_error_t *error)
{
    point_t point;
    for (int i = 0; i < N_COLUMNS; i++) {
        point.values[i] = row->values[i].f32;
        if (i >= VAR_R && point.values[i] < 0) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "column '%s': found %g, expected 0 or more",
                           columns[i].name, (double)point.values[i]);
        }
    }
    return sg_buffer_add(points, &point, sizeof point, error);
}

static sg_status_t deliver(const sg_buffer_t *points, sg_batch_t *batch,
                           sg_error_t *error)
{
    const size_t count = SG_BUFFER_COUNT(*points, point_t);
    SG_TRY(batch->host->resize(batch, 0, "rows", count, error));
    const sg_points_t out = sg_points_view(batch->tables[0]);
    for (size_t i = 0; out.x && i < count; i++) {
        const float *values = SG_BUFFER_ITEMS(*points, point_t)[i].values;
        out.x[i] = values[X];
        out.y[i] = values[Y];
        out.z[i] = values[Z];
        out.var_r[i] = values[VAR_R];
        out.var_z[i] = values[VAR_Z];
    }
    return SG_OK;
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    sg_buffer_t points = {0};
    sg_status_t status = sg_csv_read(sg_file_at(self, index)->path, columns,
                                     N_COLUMNS, add_point, &points, error);
    if (status == SG_OK) {
        status = deliver(&points, batch, error);
    }
    free(points.data);
    return status;
}

static const sg_vtable_t vtable = {.size = sizeof vtable,
                                   .create = create,
                                   .destroy = sg_destroy_file_source,
                                   .count = sg_count_files,
                                   .identify = sg_identify_file,
                                   .read = read_event};

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "spacepoints_csv",
          .help = "Reads spacepoints from CSV files.", .vtable = &vtable,
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
