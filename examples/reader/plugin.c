/* A source of events: files eventNNNNNNNNN-polar.csv[.gz] with the columns
 * radius, azimuth, z and, if known, noise. The kit finds the files, unpacks
 * them, reads their header with its units, and names the line of an error. */
#include <sagitta/math.h>
#include <sagitta/physics/points.h>
#include <sagitta/plugin.h>
#include <sagitta/text/csv.h>
#include <sagitta/text/file_source.h>
#include <sagitta/text/rows.h>

typedef struct {
    const char *path;
} settings_t;

static const sg_param_t params[] = {
    SG_PATH(settings_t, path, SG_REQUIRED, "a folder of events, or one file"),
};

#define PORTS(X) X(OUTPUT, points, "spacepoints", sg_points, "all but noise")
SG_PORT_TABLE(ports, PORTS)

enum { RADIUS, AZIMUTH, Z, NOISE };
static const sg_csv_column_t columns[] = {
    [RADIUS] = {.name = "radius|r", .type = SG_CSV_F64, .unit = "mm"},
    [AZIMUTH] = {.name = "azimuth|phi", .type = SG_CSV_F64, .unit = "rad"},
    [Z] = {.name = "z", .type = SG_CSV_F32, .unit = "mm"},
    [NOISE] = {.name = "noise", .type = SG_CSV_U32, .optional = true},
};

/* The columns of sg_points, in their order. */
typedef struct {
    float x, y, z, var_r, var_z;
} hit_t;

/* `self` becomes the list of files. */
static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    return sg_create_file_source(setup, settings->path, "polar", self, error);
}

static sg_status_t add_hit(void *hits, const sg_csv_row_t *row,
                           sg_error_t *error)
{
    const double radius = row->values[RADIUS].f64;
    if (radius < 0) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found a radius of %g mm, expected 0 or more", radius);
    }
    if (row->values[NOISE].u64) {
        return SG_OK;
    }
    double sine, cosine;
    sg_sincos(row->values[AZIMUTH].f64, &sine, &cosine);
    const hit_t hit = {.x = (float)(radius * cosine),
                       .y = (float)(radius * sine),
                       .z = row->values[Z].f32};
    return sg_buffer_add(hits, &hit, sizeof hit, error);
}

/* Several threads read events at once, so nothing is kept in `self`. */
static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    sg_buffer_t hits = {0};
    sg_status_t status = sg_csv_read(sg_file_at(self, index)->path, columns,
                                     SG_COUNT(columns), add_hit, &hits, error);
    if (status == SG_OK) {
        status =
            sg_deliver_rows(batch, PORT_points, &hits, sizeof(hit_t), error);
    }
    free(hits.data);
    return status;
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "polar_hits", .version = "1.0",
          .help = "Reads hits in cylinder coordinates.",
          SG_VTABLE(.create = create, .destroy = sg_destroy_file_source,
                    .count = sg_count_files, .identify = sg_identify_file,
                    .read = read_event),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
