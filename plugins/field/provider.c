/* The `field` provider. */
#include "maps.h"

#include "text/file.h"

#include <inttypes.h>

typedef struct {
    double bx, by, bz;
    const char *path;
    bool mirror;
    double scale;
    double solenoid_radius, solenoid_length, solenoid_reach;
} settings_t;

#define S settings_t
static const sg_param_t params[] = {
    SG_REAL(S, bz, "2", "T", -1e3, 1e3,
            "a constant field along z, or the field at a solenoid's centre"),
    SG_REAL(S, bx, "0", "T", -1e3, 1e3, "a constant field along x"),
    SG_REAL(S, by, "0", "T", -1e3, 1e3, "a constant field along y"),
    SG_PATH(S, path, SG_UNSET,
            "a map, which wins over the other forms: a covfie file, or text "
            "with `x y z Bx By Bz` or `r z Br Bz` in mm and tesla"),
    SG_BOOL(S, mirror, "false",
            "completes a text map whose axes start at 0, with a solenoid's "
            "symmetry"),
    SG_REAL(S, scale, "1", "", -1e3, 1e3, "a factor on the whole field"),
    SG_REAL(S, solenoid_radius, "0", "mm", 0, 1e6,
            "makes the field that of a thin coil around z; 0 for none"),
    SG_REAL(S, solenoid_length, "0", "mm", 0, 1e6, "the coil's full length"),
    SG_REAL(S, solenoid_reach, "2", "", 0.1, 8,
            "how far beyond the coil its field is tabulated, in coil radii"),
};

static const sg_port_t ports[] = {SG_BFIELD_PORT(SG_OUTPUT)};

sg_status_t field_check_size(const uint64_t n[3], sg_error_t *error)
{
    if ((double)n[0] * (double)n[1] * (double)n[2] > MAX_NODES) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %" PRIu64 " x %" PRIu64 " x %" PRIu64
                       " nodes, which pass the limit of %u",
                       n[0], n[1], n[2], MAX_NODES);
    }
    return SG_OK;
}

sg_status_t field_allocate(uint32_t kind, const uint64_t n[3],
                           sg_bfield_t **field, sg_error_t *error)
{
    SG_TRY(field_check_size(n, error));
    *field = calloc(1, sizeof **field +
                           n[0] * n[1] * n[2] * sizeof(sg_bfield_node_t));
    if (!*field) {
        return SG_NO_MEMORY(error);
    }
    (*field)->kind = kind;
    for (int i = 0; i < 3; i++) {
        (*field)->n[i] = (uint32_t)n[i];
    }
    return SG_OK;
}

static sg_status_t check(const void *data, sg_error_t *error)
{
    const settings_t *s = data;
    if ((s->solenoid_radius > 0) != (s->solenoid_length > 0)) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "solenoid_radius: a solenoid needs both this and "
                       "solenoid_length");
    }
    if (s->solenoid_radius > 0 && (s->bx != 0 || s->by != 0)) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "solenoid_radius: a solenoid lies along z, so bx and by "
                       "must be 0");
    }
    return SG_OK;
}

static sg_status_t read_map(const settings_t *settings, sg_bfield_t **field,
                            sg_error_t *error)
{
    sg_buffer_t content = {0};
    sg_status_t status = sg_read_file(settings->path, &content, error);
    const bool binary = status == SG_OK && is_covfie(&content);
    if (binary) {
        status = settings->mirror
                     ? SG_FAIL(error, SG_ERROR_INPUT,
                               "found a covfie file, but only text maps can "
                               "be mirrored")
                     : read_covfie(&content, field, error);
        if (status != SG_OK) {
            sg_error_place(error, settings->path, 0);
        }
    }
    free(content.data);
    return status != SG_OK || binary
               ? status
               : read_text_map(settings->path, settings->mirror, field, error);
}

static sg_status_t make(const settings_t *s, sg_bfield_t **field,
                        sg_error_t *error)
{
    if (s->path && *s->path) {
        return read_map(s, field, error);
    }
    if (s->solenoid_radius > 0) {
        return tabulate_solenoid(s->solenoid_radius, s->solenoid_length,
                                 s->solenoid_reach * s->solenoid_radius,
                                 s->bz * SG_TESLA, field, error);
    }
    SG_TRY(field_allocate(SG_BFIELD_CONSTANT, (uint64_t[3]){0}, field, error));
    (*field)->constant[0] = s->bx * SG_TESLA;
    (*field)->constant[1] = s->by * SG_TESLA;
    (*field)->constant[2] = s->bz * SG_TESLA;
    return SG_OK;
}

/* Scales the field, and fills the members that follow from the others. */
static void complete(sg_bfield_t *field, double scale)
{
    sg_bfield_node_t *nodes = (sg_bfield_node_t *)(field + 1);
    double central[3];
    sg_bfield_at(field, (double[3]){0}, central);
    for (int i = 0; i < 3; i++) {
        field->constant[i] = scale * central[i];
        field->constantf[i] = (float)field->constant[i];
        for (int j = 0; j < 4; j++) {
            field->to_gridf[i][j] = (float)field->to_grid[i][j];
        }
    }
    for (uint32_t node = 0; node < field_node_count(field); node++) {
        for (int i = 0; i < 3; i++) {
            nodes[node].b[i] = (float)(scale * (double)nodes[node].b[i]);
        }
    }
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    sg_bfield_t *field = NULL;
    const sg_status_t status = make(settings, &field, error);
    *self = field;
    if (status == SG_OK) {
        complete(field, settings->scale);
    }
    return status;
}

static sg_status_t provide(void *self, uint32_t port, const sg_batch_t *batch,
                           sg_conditions_t *conditions, sg_error_t *error)
{
    (void)port;
    (void)batch;
    (void)error;
    conditions->host = self;
    conditions->bytes =
        sizeof(sg_bfield_t) + field_node_count(self) * sizeof(sg_bfield_node_t);
    return SG_OK;
}

static const sg_vtable_t vtable = {.size = sizeof vtable,
                                   .check = check,
                                   .create = create,
                                   .destroy = free,
                                   .provide = provide};

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "field",
          .help = "The magnetic field: constant, a finite solenoid or a map.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params));
