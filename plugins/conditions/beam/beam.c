/* The `beam` provider. */
#include <sagitta/given.h>
#include <sagitta/math.h>
#include <sagitta/physics/beam.h>
#include <sagitta/state.h>
#include <sagitta/text/csv.h>

#include <string.h>

typedef struct {
    sg_reals_t position, sigma, tilt;
    double mass, momentum;
    const char *path;
} settings_t;

static const sg_param_t params[] = {
    SG_REALS(settings_t, position, 3, "[0, 0, 0]", "mm", -1e6, 1e6,
             "the middle of the luminous region"),
    SG_REALS(settings_t, sigma, 3, "[0, 0, 0]", "mm", 0, 1e6,
             "its Gaussian widths; 0 where they are not known"),
    SG_REALS(settings_t, tilt, 2, "[0, 0]", "rad", -0.1, 0.1,
             "dx/dz and dy/dz of its axis"),
    SG_REAL(settings_t, mass, "0.13957039", "GeV", 0, 1e3,
            "of the particle that a track is taken to be; a pion by default"),
    SG_REAL(settings_t, momentum, SG_UNSET, "GeV", 1e-3, 1e6,
            "of a test beam's particles, which tells how they scatter in a "
            "stack of planes"),
    SG_PATH(settings_t, path, SG_UNSET,
            "a file with the position, sigma and tilt: the beam.csv of "
            "`beam_spot`, or ACTS's beam spot"),
};

static const sg_port_t ports[] = {SG_BEAM_PORT(SG_OUTPUT)};

enum { POSITION = 0, SIGMA = 3, VARIANCE = 6, TILT = 9 };
static const sg_csv_column_t columns[] = {
    {"x|posX", SG_CSV_F64, false, "mm"}, {"y|posY", SG_CSV_F64, false, "mm"},
    {"z|posZ", SG_CSV_F64, false, "mm"}, {"sigma_x", SG_CSV_F64, true, "mm"},
    {"sigma_y", SG_CSV_F64, true, "mm"}, {"sigma_z", SG_CSV_F64, true, "mm"},
    {"covXX", SG_CSV_F64, true, "mm^2"}, {"covYY", SG_CSV_F64, true, "mm^2"},
    {"covZZ", SG_CSV_F64, true, "mm^2"}, {"tilt_x", SG_CSV_F64, true, "rad"},
    {"tilt_y", SG_CSV_F64, true, "rad"}};

typedef struct {
    sg_beam_t *beam;
    bool has_row;
} reading_t;

static sg_status_t take_row(void *data, const sg_csv_row_t *row,
                            sg_error_t *error)
{
    reading_t *const reading = data;
    const sg_csv_value_t *v = row->values;
    if (reading->has_row) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found a second row, expected one");
    }
    reading->has_row = true;
    for (uint32_t i = 0; i < SG_COUNT(columns); i++) {
        const double most = i < TILT ? 1e6 : 0.1;
        const double least = i < SIGMA || i >= TILT ? -most : 0;
        if (v[i].f64 < least || v[i].f64 > most) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "column '%s': found %g, expected %g to %g",
                           columns[i].name, v[i].f64, least, most);
        }
    }
    for (int i = 0; i < 3; i++) {
        reading->beam->position[i] = v[POSITION + i].f64;
        reading->beam->sigma[i] = row->present[SIGMA + i]
                                      ? v[SIGMA + i].f64
                                      : sg_sqrt(v[VARIANCE + i].f64);
    }
    reading->beam->tilt[0] = v[TILT].f64;
    reading->beam->tilt[1] = v[TILT + 1].f64;
    return SG_OK;
}

static sg_status_t read_beam(const sg_host_t *host, const char *path,
                             sg_beam_t *beam, sg_error_t *error)
{
    reading_t reading = {beam, false};
    SG_TRY(sg_overrules(host, "path", "position|sigma|tilt",
                        "the file gives the whole beam spot", error));
    SG_TRY(sg_csv_read(path, columns, SG_COUNT(columns), take_row, &reading,
                       error));
    return reading.has_row ? SG_OK
                           : SG_FAIL(error, SG_ERROR_INPUT,
                                     "%s: found no row, expected one", path);
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    sg_beam_t *const beam = *self = calloc(1, sizeof *beam);
    SG_GOT(beam);
    memcpy(beam->position, settings->position.items, sizeof beam->position);
    memcpy(beam->sigma, settings->sigma.items, sizeof beam->sigma);
    memcpy(beam->tilt, settings->tilt.items, sizeof beam->tilt);
    beam->mass = settings->mass;
    beam->momentum = settings->momentum;
    return settings->path && *settings->path
               ? read_beam(setup->host, settings->path, beam, error)
               : SG_OK;
}

SG_PLAIN_PROVIDE(provide, sg_beam_t)

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "beam",
          .help = "States where collisions happen, and the particle assumed.",
          SG_VTABLE(.create = create, .destroy = free, .provide = provide),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
