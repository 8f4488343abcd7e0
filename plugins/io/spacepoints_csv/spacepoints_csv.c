/* Spacepoints from CSV files with the columns x, y, z[, var_r, var_z]. */
#include "events/kinds.h"
#include <sagitta/text/csv.h>
#include <sagitta/text/file_source.h>
#include <sagitta/text/rows.h>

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
            "the files to take from a folder; the default also finds ACTS's "
            "'spacepoint', and 'hits' suits TrackML"),
};

static const sg_port_t ports[] = {
    SG_PORT(SG_OUTPUT, "spacepoints", sg_points_schema,
            "the points, in the file's order"),
};

enum { X, Y, Z, VAR_R, VAR_Z, N_COLUMNS };
static const sg_csv_column_t columns[] = {
    [X] = {"x|sp_x", SG_CSV_F32, false, "mm"},
    [Y] = {"y|sp_y", SG_CSV_F32, false, "mm"},
    [Z] = {"z|sp_z", SG_CSV_F32, false, "mm"},
    [VAR_R] = {"var_r|sp_covr", SG_CSV_F32, true, "mm^2"},
    [VAR_Z] = {"var_z|sp_covz", SG_CSV_F32, true, "mm^2"},
};

typedef struct {
    float values[N_COLUMNS];
} point_t;

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    static const char *const usual[] = {"spacepoints", "spacepoint", NULL};
    const char *const suffix = strcmp(settings->suffix, usual[0]) == 0
                                   ? sg_choose_suffix(settings->path, usual)
                                   : settings->suffix;
    return sg_create_file_source(setup, settings->path, suffix, self, error);
}

static sg_status_t add_point(void *points, const sg_csv_row_t *row,
                             sg_error_t *error)
{
    point_t point;
    for (int i = 0; i < N_COLUMNS; i++) {
        point.values[i] = row->values[i].f32;
        if (i >= VAR_R && point.values[i] < 0) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "column '%.5s': found %g, expected 0 or more",
                           columns[i].name, (double)point.values[i]);
        }
    }
    return sg_buffer_add(points, &point, sizeof point, error);
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    sg_buffer_t points = {0};
    sg_status_t status = sg_csv_read(sg_file_at(self, index)->path, columns,
                                     N_COLUMNS, add_point, &points, error);
    if (status == SG_OK) {
        status = sg_deliver_rows(batch, 0, &points, sizeof(point_t), error);
    }
    free(points.data);
    return status;
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "spacepoints_csv",
          .help = "Reads spacepoints from CSV files.",
          SG_VTABLE(.create = create, .destroy = sg_destroy_file_source,
                    SG_FILE_SOURCE, .read = read_event),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
