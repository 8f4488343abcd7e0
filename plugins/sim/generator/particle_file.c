#include "particle_file.h"
#include "events/id_list.h"
#include "events/particle_id.h"
#include "events/vector.h"

#include <inttypes.h>
#include <sagitta/text/csv.h>

enum {
    VX,
    VY,
    VZ,
    VT,
    PX,
    PY,
    PZ,
    MASS,
    CHARGE,
    FLIGHT,
    PARENT,
    TYPE,
    EVENT,
    ID
};
static const sg_csv_column_t columns[] = {
    [VX] = {"vx|x", SG_CSV_F32, true, "mm"},
    [VY] = {"vy|y", SG_CSV_F32, true, "mm"},
    [VZ] = {"vz|z", SG_CSV_F32, true, "mm"},
    [VT] = {"vt|t", SG_CSV_F32, true, SG_UNIT_TIME},
    [PX] = {"px", SG_CSV_F32, false, "GeV"},
    [PY] = {"py", SG_CSV_F32, false, "GeV"},
    [PZ] = {"pz", SG_CSV_F32, false, "GeV"},
    [MASS] = {"m|mass", SG_CSV_F32, true, "GeV"},
    [CHARGE] = {"q|charge", SG_CSV_F32, true, "e"},
    [FLIGHT] = {"flight", SG_CSV_F32, true, "mm"},
    [PARENT] = {"parent_id", SG_CSV_U64, true, NULL},
    [TYPE] = {"particle_type|pdg|pdg_id", SG_CSV_I64, true, NULL},
    [EVENT] = {"event|event_id", SG_CSV_U64, true, NULL},
    SG_ID_COLUMNS("particle_id"),
};

typedef struct {
    particle_file_t *file;
    uint64_t number;
    sg_buffer_t lines; /* of uint64_t, by particle */
    uint64_t count;    /* of the event's particles so far */
} reading_t;

static sg_status_t check_row(const sg_csv_row_t *row, sg_error_t *error)
{
    const sg_csv_value_t *v = row->values;
    if (!row->present[CHARGE] && v[TYPE].i64 == 0) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "expected a charge in a column q, or a PDG code in a "
                       "column particle_type");
    }
    if (v[TYPE].i64 < -INT32_MAX || v[TYPE].i64 > INT32_MAX) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found particle_type %" PRId64 ", expected a PDG code",
                       v[TYPE].i64);
    }
    const int32_t type = (int32_t)v[TYPE].i64;
    if (row->present[CHARGE] && sg_mass_of(type) > 0 &&
        v[CHARGE].f32 != sg_charge_of(type)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found a charge of %g, expected %g for particle_type %d",
                       (double)v[CHARGE].f32, (double)sg_charge_of(type), type);
    }
    return v[MASS].f32 >= 0 && v[FLIGHT].f32 >= 0
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_INPUT,
                         "found a mass of %g and a flight of %g, expected 0 or "
                         "more",
                         (double)v[MASS].f32, (double)v[FLIGHT].f32);
}

static sg_status_t add_particle(void *data, const sg_csv_row_t *row,
                                sg_error_t *error)
{
    reading_t *const reading = data;
    sg_sample_t *const sample = &reading->file->sample;
    const sg_csv_value_t *v = row->values;
    const uint64_t number =
        row->present[EVENT] ? v[EVENT].u64 : reading->number;
    uint64_t id;
    bool has_id;
    SG_TRY(check_row(row, error));
    SG_TRY(sg_read_particle_id(row, ID, &id, &has_id, error));
    if (has_id && id == 0) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found particle_id 0, which stands for noise; expected "
                       "ids from 1");
    }
    if (reading->count && number < reading->number) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found event %" PRIu64 " after %" PRIu64
                       ", expected the rows in order of their events",
                       number, reading->number);
    }
    if (!reading->count || number > reading->number) {
        SG_TRY(sg_sample_open(sample, number, error));
        reading->number = number;
        reading->count = 0;
    }
    const int32_t type = (int32_t)v[TYPE].i64;
    sg_particle_t particle = {
        .id = has_id ? id : SG_NTH_PARTICLE(reading->count),
        .parent = v[PARENT].u64,
        .type = type,
        .time = v[VT].f32,
        .p = {v[PX].f32, v[PY].f32, v[PZ].f32},
        .mass = row->present[MASS] ? v[MASS].f32 : sg_mass_of(type),
        .charge = row->present[CHARGE] ? v[CHARGE].f32 : sg_charge_of(type),
        .flight = v[FLIGHT].f32};
    SG_TRY(sg_read_vector(row, columns, VX, particle.at, error));
    reading->count++;
    reading->file->has =
        (row->present[VX] ? SG_HAS_PLACES : 0) | (has_id ? SG_HAS_IDS : 0);
    SG_TRY(sg_buffer_add(&reading->lines, &row->line, sizeof row->line, error));
    return sg_buffer_add(&sample->particles, &particle, sizeof particle, error);
}

static sg_status_t check_ids(const reading_t *reading, const char *path,
                             sg_error_t *error)
{
    const sg_sample_t *sample = &reading->file->sample;
    size_t end = SG_PARTICLE_COUNT(sample->particles);
    sg_status_t status = SG_OK;
    for (size_t event = SG_SAMPLE_SIZE(*sample); event-- && !status;) {
        const size_t first = SG_SAMPLED(*sample)[event].first;
        sg_id_list_t list = {.column = columns[ID].name};
        for (size_t i = first; i < end && !status; i++) {
            const sg_id_t id = {
                .id = SG_PARTICLES_IN(sample->particles)[i].id,
                .line = SG_BUFFER_ITEMS(reading->lines, uint64_t)[i]};
            status = sg_add_id(&list, id, error);
        }
        status = status ? status : sg_close_ids(&list, path, error);
        free(list.ids.data);
        end = first;
    }
    return status;
}

sg_status_t read_particle_file(const char *path, uint64_t number,
                               particle_file_t *file, sg_error_t *error)
{
    reading_t reading = {.file = file, .number = number};
    sg_status_t status = sg_csv_read(path, columns, SG_COUNT(columns),
                                     add_particle, &reading, error);
    if (status == SG_OK) {
        status = reading.count ? check_ids(&reading, path, error)
                               : sg_sample_open(&file->sample, number, error);
    }
    free(reading.lines.data);
    return status;
}
