/* The `field` provider. */
#include "maps.h"

#include <sagitta/physics/planes.h>
#include <sagitta/text/file.h>

#include <sagitta/given.h>

#define USUAL_FIELD 2  /* T */
#define MOST_FIELD 100 /* T, twice the strongest steady field ever made */
/* T. A map that stays below it holds GeV / (e mm) where tesla were meant. */
#define LEAST_FIELD 2e-3

typedef struct {
    double bx, by, bz;
    const char *path, *length_unit, *field_unit;
    bool mirror, partial;
    double scale;
    double solenoid_radius, solenoid_length, solenoid_reach;
    sg_reals_t solenoid_centre;
} settings_t;

#define S settings_t
static const sg_param_t params[] = {
    SG_REAL(
        S, bz, SG_UNSET, "T", -MOST_FIELD, MOST_FIELD,
        "a constant field along z, or the field at a solenoid's centre. By "
        "default 2 T, but a table of planes has no field unless one is given"),
    SG_REAL(S, bx, "0", "T", -MOST_FIELD, MOST_FIELD,
            "a constant field along x"),
    SG_REAL(S, by, "0", "T", -MOST_FIELD, MOST_FIELD,
            "a constant field along y"),
    SG_PATH(S, path, SG_UNSET,
            "a map, in place of the other forms: a covfie file, or text "
            "with `x y z Bx By Bz` or `r z Br Bz`"),
    SG_TEXT(S, length_unit, SG_UNSET,
            "of a map that states none, such as cm; else mm"),
    SG_TEXT(S, field_unit, SG_UNSET,
            "of a map that states none, such as kG; else T for text and "
            "GeV/(e mm) for covfie"),
    SG_BOOL(S, mirror, "false",
            "completes a map whose axes end at 0 or half a step from it, with "
            "the symmetry of a solenoid or dipole"),
    SG_BOOL(S, partial, "false",
            "takes a map that covers little of the detector, since the field "
            "at its edges holds for the rest"),
    SG_REAL(S, scale, "1", "", -1e3, 1e3, "a factor on the whole field"),
    SG_REAL(S, solenoid_radius, "0", "mm", 0, 1e6,
            "makes the field that of a thin coil along z; 0 for none"),
    SG_REAL(S, solenoid_length, "0", "mm", 0, 1e6, "the coil's full length"),
    SG_REALS(S, solenoid_centre, 3, "[0, 0, 0]", "mm", -1e6, 1e6,
             "where the coil's centre is"),
    SG_REAL(S, solenoid_reach, "2", "", 0.1, 8,
            "how far beyond the coil its field is tabulated, in coil radii"),
};

#define PORTS(X)                                                               \
    X(CONDITIONS, field, SG_BFIELD_PORT(SG_OUTPUT))                            \
    X(CONDITIONS, detector, SG_DETECTOR_PORT(SG_INPUT | SG_OPTIONAL))
SG_PORT_TABLE(ports, PORTS)

typedef struct {
    settings_t settings;
    sg_bfield_t *field;
    const sg_host_t *host;
    bool is_by_default; /* bz is, so that it depends on the detector */
} provider_t;

static bool has_map(const settings_t *settings)
{
    return settings->path && *settings->path;
}

static sg_status_t given_units(const settings_t *s, double given[UNITS],
                               sg_error_t *error)
{
    const char *const texts[] = {s->length_unit, s->field_unit};
    for (int i = 0; i < UNITS; i++) {
        given[i] = 0;
        if (texts[i] && *texts[i] &&
            unit_factor(texts[i], strlen(texts[i]), i, &given[i], error) !=
                SG_OK) {
            return sg_in_file(SG_ERROR_WORKFLOW,
                              i == LENGTH_UNIT ? "length_unit" : "field_unit",
                              error);
        }
    }
    return SG_OK;
}

static sg_status_t check(const void *data, sg_error_t *error)
{
    const settings_t *s = data;
    if (has_map(s)) {
        return given_units(s, (double[UNITS]){0}, error);
    }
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

static sg_status_t refuse_idle(const settings_t *s, const sg_host_t *host,
                               sg_error_t *error)
{
    if (has_map(s)) {
        return sg_overrules(
            host, "path",
            "bz|bx|by|solenoid_radius|solenoid_length|"
            "solenoid_centre|solenoid_reach",
            "the map gives the whole field, which `scale` multiplies", error);
    }
    SG_TRY(sg_overrules(host, "path", "length_unit|field_unit|mirror|partial",
                        "it is about a map, and there is none", error));
    return s->solenoid_radius > 0
               ? SG_OK
               : sg_overrules(
                     host, "solenoid_radius", "solenoid_centre|solenoid_reach",
                     "a solenoid needs solenoid_radius and solenoid_length",
                     error);
}

/* Radii that start half a step from the axis are always mirrored, so that Br
 * falls to 0 there. */
static sg_status_t complete_halves(bool mirror, sg_bfield_t **field,
                                   sg_error_t *error)
{
    bool found = !mirror;
    for (uint32_t i = 0; i < 3; i++) {
        const bool is_radius = (*field)->kind == SG_BFIELD_RZ && i == 0;
        if (field_is_half(*field, i) &&
            (is_radius ? (*field)->to_grid[0][3] < -0.25 : mirror)) {
            SG_TRY(field_mirror(field, i, error));
            found |= !is_radius;
        }
    }
    return found ? SG_OK
                 : SG_FAIL(error, SG_ERROR_INPUT,
                           "found no axis that ends at 0 or half a step from "
                           "it, so there is nothing to mirror");
}

static sg_status_t read_map(const settings_t *s, sg_bfield_t **field,
                            sg_error_t *error)
{
    double given[UNITS];
    SG_TRY(given_units(s, given, error));
    sg_buffer_t content = {0};
    sg_status_t status = sg_read_file(s->path, &content, error);
    const bool binary = status == SG_OK && is_covfie(&content);
    if (binary) {
        status = sg_in_file(read_covfie(&content, given, field, error), s->path,
                            error);
    }
    free(content.data);
    SG_TRY(status != SG_OK || binary
               ? status
               : read_text_map(s->path, given, field, error));
    return sg_in_file(complete_halves(s->mirror, field, error), s->path, error);
}

static sg_status_t make(const sg_host_t *host, const settings_t *s,
                        sg_bfield_t **field, sg_error_t *error)
{
    if (has_map(s)) {
        return read_map(s, field, error);
    }
    if (s->solenoid_radius > 0) {
        return tabulate_solenoid(host, s->solenoid_radius, s->solenoid_length,
                                 s->solenoid_centre.items,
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

static sg_status_t check_strength(const settings_t *s, const sg_bfield_t *field,
                                  sg_error_t *error)
{
    double most = 0;
    for (int i = 0; i < 3; i++) {
        most = fmax(most, sg_abs(field->constant[i]) / SG_TESLA);
        for (uint32_t node = 0; node < field_node_count(field); node++) {
            most =
                fmax(most, sg_abs((double)sg_bfield_nodes(field)[node].b[i]) /
                               SG_TESLA);
        }
    }
    const double scaled = most * sg_abs(s->scale);
    const char *const place = has_map(s) ? s->path : "scale";
    if (!(scaled <= MOST_FIELD * 1.001)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "%s: found a field of %.4g T, expected at most %d T%s",
                       place, scaled, MOST_FIELD,
                       has_map(s) ? "; if the map is in other units, give "
                                    "field_unit and length_unit"
                                  : "");
    }
    if (has_map(s) && !s->field_unit && most > 0 &&
        fmax(most, scaled) < LEAST_FIELD) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "%s: found a field of %.3g T at most, which bends no "
                       "track; say in field_unit what unit the map has",
                       place, most);
    }
    return SG_OK;
}

static sg_status_t make_anew(provider_t *self, sg_error_t *error)
{
    free(self->field);
    self->field = NULL;
    SG_TRY(make(self->host, &self->settings, &self->field, error));
    SG_TRY(check_strength(&self->settings, self->field, error));
    complete(self->field, self->settings.scale);
    return SG_OK;
}

static sg_status_t create(const sg_setup_t *setup, void **data,
                          sg_error_t *error)
{
    const settings_t *s = setup->settings;
    SG_TRY(refuse_idle(s, setup->host, error));
    provider_t *self = *data = calloc(1, sizeof *self);
    SG_GOT(self);
    self->settings = *s;
    self->host = setup->host;
    if (!sg_given(setup->host, "bz")) {
        self->settings.bz = USUAL_FIELD;
        self->is_by_default = !has_map(s) && s->solenoid_radius == 0;
    }
    return make_anew(self, error);
}

static sg_status_t drop_default(provider_t *self, sg_error_t *error)
{
    settings_t *s = &self->settings;
    if (s->bx == 0 && s->by == 0) {
        SG_TRY(sg_overrules(
            self->host, "detector.path", "scale",
            "a table of planes has no field unless one is given", error));
    }
    s->bz = 0;
    return make_anew(self, error);
}

static void destroy(void *data)
{
    provider_t *self = data;
    free(self->field);
    free(self);
}

static sg_status_t provide(void *data, SG_UNUSED uint32_t port,
                           const sg_batch_t *batch, sg_conditions_t *conditions,
                           sg_error_t *error)
{
    provider_t *self = data;
    const settings_t *s = &self->settings;
    const sg_conditions_t *detector = batch->conditions[PORT_detector];
    if (detector && self->is_by_default &&
        strcmp(sg_detector_name(detector->host), SG_PLANE_TABLE_NAME) == 0) {
        SG_TRY(drop_default(self, error));
    }
    if (detector && has_map(s) && !s->partial) {
        SG_TRY(sg_in_file(check_coverage(self->field, detector->host, error),
                          s->path, error));
    }
    conditions->host = self->field;
    conditions->bytes = sizeof(sg_bfield_t) + field_node_count(self->field) *
                                                  sizeof(sg_bfield_node_t);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "field",
          .help = "The magnetic field: constant, a finite solenoid or a map.",
          SG_VTABLE(.check = check, .create = create, .destroy = destroy,
                    .provide = provide),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
