/* The `detector` provider. */
#include "adjust.h"
#include "detray.h"
#include "idle.h"
#include "layers.h"
#include "plane_table.h"

#include "sensors/by_volume.h"
#include "shapes/faults.h"

#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <sagitta/extensions.h>
#include <sagitta/given.h>
#include <sys/stat.h>

#define LISTED_FAULTS 10

#define PORTS(X)                                                               \
    SG_DETECTOR_PORTS(X)                                                       \
    X(CONDITIONS, unchecked, UNCHECKED_DETECTOR_PORT(SG_OUTPUT | SG_OPTIONAL)) \
    X(CONDITIONS, corrections, SG_CORRECTIONS_PORT(SG_INPUT | SG_OPTIONAL))    \
    X(CONDITIONS, hot_channels, SG_HOT_CHANNELS_PORT(SG_INPUT | SG_OPTIONAL))
SG_PORT_TABLE(ports, PORTS)

#define S settings_t
static const sg_param_t params[] = {
    SG_PATH(
        S, path, SG_UNSET,
        "a folder of detray JSON, layers in YAML, a table of planes, an ACTS "
        "surface list or TrackML's detectors.csv; in place of `builtin`"),
    SG_CHOICE(S, builtin, "none", "none|barrel|telescope",
              "the detector to make when there is no path"),
    SG_REAL(S, thickness, "0.3", "mm", 0, 1e6,
            "material on each sensor of a surface list or built-in detector, "
            "or where a table of planes gives none; of a wire, its radius"),
    SG_REALS(S, material, 5, "[93.7, 465.2, 28.0855, 14, 2.329]", "", 1e-12,
             SG_ANY,
             "the sensors' substance: X0 (mm), L0 (mm), A, Z and density "
             "(g/cm^3); "
             "silicon by default"),
    SG_INTS(S, thickness_volumes, 0, SG_UNSET, 0, 255,
            "volumes, as in the geometry ids, with a thickness of their own"),
    SG_REALS(S, thickness_values, 0, SG_UNSET, "mm", 0, 1e6,
             "the thickness for each of `thickness_volumes`"),
    SG_REALS(S, tube_radii, 0, SG_UNSET, "mm", 1e-3, 1e6,
             "passive cylinders to add to a surface list, such as a beam pipe"),
    SG_REALS(S, tube_thicknesses, 0, SG_UNSET, "mm", 0, 1e6,
             "the thickness for each of `tube_radii`"),
    SG_REALS(S, tube_half_lengths, 0, SG_UNSET, "mm", 1e-3, 1e6,
             "how far each of `tube_radii` reaches from z = 0; at most, and "
             "by default, to the detector's ends"),
    SG_REALS(S, tube_material, 5, "[352.8, 421.0, 9.0122, 4, 1.848]", "", 1e-12,
             SG_ANY,
             "like `material`, for tubes and the barrel's beam pipe; "
             "beryllium by default"),
    SG_REAL(S, head_on_radius, "0", "mm", 0, 1e6,
            "within it, a surface list's barrel sensors and tubes are as thick "
            "at any angle as head on, as in TrackML's simulation"),
    SG_REALS(S, layer_radii, 0, "[32, 72, 116, 172]", "mm", 1, 1e5,
             "barrel: its layers, ascending"),
    SG_REAL(S, barrel_half_length, "490", "mm", 1, 1e5,
            "barrel: half the length of each layer"),
    SG_REALS(S, disc_positions, 0, "[600, 700, 820, 960, 1100, 1300, 1500]",
             "mm", 1, 1e5, "barrel: |z| of its endcap discs, ascending"),
    SG_REALS(S, module_size, 2, "[16.8, 72]", "mm", 2, 1e4,
             "barrel: width and length of a module"),
    SG_REAL(S, tilt, "0.14", "rad", -1, 1,
            "barrel: how far its staves are turned about their long axis"),
    SG_REAL(S, beam_pipe_radius, "19", "mm", 0, 1e5, "barrel: 0 for none"),
    SG_REAL(S, beam_pipe_thickness, "0.8", "mm", 0, 1e3,
            "barrel: the beam pipe's wall"),
    SG_INT(S, planes, "10", 1, 2000, "telescope: its planes, from z = 0 on"),
    SG_REAL(S, plane_spacing, "50", "mm", 1e-2, 1e5,
            "telescope: the distance between planes"),
    SG_REALS(S, plane_size, 2, "[40, 40]", "mm", 1e-2, 1e5,
             "telescope: a plane's width and height"),
    SG_INTS(S, under_test, 0, SG_UNSET, 0, SG_MAX_LAYER,
            "planes whose hits are kept off the tracks, to be judged by them"),
    SG_PATH(S, alignment, SG_UNSET,
            "a CSV file with each sensor's shifts dx, dy, dz and rotations rx, "
            "ry, rz, perhaps by run"),
    SG_PATH(S, mask, SG_UNSET,
            "a CSV file of dead and hot channels, perhaps by run"),
    SG_REALS(S, misalign_shift, 0, SG_UNSET, "mm", 0, 1e3,
             "moves every sensor at random: one Gaussian width, or those along "
             "x, y and z. The constants are written as true-alignment.csv"),
    SG_REALS(S, misalign_rotation, 0, SG_UNSET, "rad", 0, 0.3,
             "the same for rotations about x, y and z"),
    SG_INT(S, misalign_seed, "1", 0, 1e18,
           "with a sensor's id, it fixes those random numbers"),
    SG_PATH(S, digitization, SG_UNSET,
            "ACTS digitization JSON, in place of the pitches; a sensor that "
            "it does not describe is not read out"),
    SG_PATH(S, conditions, SG_UNSET,
            "conditions JSON, with the shift to add to each module's clusters"),
    SG_REALS(S, pitch, 2, "[0.05, 0.05625]", "mm", 1e-4, 1e6,
             "of the channels along local 0 and 1, unless the files give one; "
             "a pitch as long as the sensor makes strips"),
    SG_INTS(S, pitch_volumes, 0, SG_UNSET, 0, SG_MAX_VOLUME,
            "volumes, as in the geometry ids, with a pitch of their own"),
    SG_REALS(S, pitch_local0, 0, SG_UNSET, "mm", 1e-4, 1e6,
             "for each of pitch_volumes, the pitch along local 0"),
    SG_REALS(S, pitch_local1, 0, SG_UNSET, "mm", 1e-4, 1e6,
             "the same for local 1"),
    SG_SHIFT_PARAMS(S),
};

typedef struct {
    blocks_t blocks;
    char *files[DETRAY_KINDS]; /* of a detray detector */
    adjuster_t adjuster;
    const sg_setup_t *setup;
} provider_t;

static sg_status_t check(const void *data, sg_error_t *error)
{
    const settings_t *s = data;
    SG_TRY(check_sensors(s, error));
    SG_TRY(check_misalignment(s, error));
    if (s->thickness_values.count != s->thickness_volumes.count) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "thickness_values: expected one for each of "
                       "thickness_volumes");
    }
    SG_TRY(sg_check_by_volume((sg_by_volume_t){"thickness",
                                               s->thickness_volumes,
                                               {s->thickness_values}},
                              error));
    if (s->tube_thicknesses.count != s->tube_radii.count) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "tube_thicknesses: expected one for each of tube_radii");
    }
    if (s->tube_half_lengths.count &&
        s->tube_half_lengths.count != s->tube_radii.count) {
        return SG_FAIL(
            error, SG_ERROR_WORKFLOW,
            "tube_half_lengths: expected one for each of tube_radii");
    }
    if (!is_path(s->path) && s->builtin == BUILTIN_NONE) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "path: expected a detector's files, or `builtin: "
                       "barrel` or `builtin: telescope`");
    }
    return !is_path(s->path) && s->builtin == BUILTIN_BARREL
               ? check_barrel(s, error)
               : SG_OK;
}

/* One JSON file stands for its folder, so that no material is left behind. */
static sg_status_t read_beside(provider_t *self, builder_t *builder,
                               const char *file, sg_error_t *error)
{
    char *copy = strdup(file);
    SG_GOT(copy);
    const sg_status_t status =
        read_detray_folder(builder, dirname(copy), self->files, error);
    free(copy);
    return status;
}

static bool is_named(const char *path, const char *pattern)
{
    char packed[16];
    (void)snprintf(packed, sizeof packed, "%s.gz", pattern);
    return fnmatch(pattern, path, FNM_CASEFOLD) == 0 ||
           fnmatch(packed, path, FNM_CASEFOLD) == 0;
}

static sg_status_t find_source(const settings_t *settings, source_t *source,
                               sg_error_t *error)
{
    const char *path = settings->path;
    struct stat about;
    if (!is_path(settings->path)) {
        *source =
            settings->builtin == BUILTIN_BARREL ? FROM_BARREL : FROM_TELESCOPE;
    } else if (stat(path, &about) != 0) {
        return SG_FAIL(error, SG_ERROR_IO, "%s: cannot open: %s", path,
                       strerror(errno));
    } else {
        *source = S_ISDIR(about.st_mode)     ? FROM_DETRAY
                  : is_named(path, "*.json") ? FROM_DETRAY_FILE
                  : is_named(path, "*.yaml") || is_named(path, "*.yml")
                      ? FROM_LAYERS
                  : is_plane_table(path) ? FROM_PLANES
                                         : FROM_LIST;
    }
    return SG_OK;
}

static sg_status_t build(provider_t *self, builder_t *builder, source_t source,
                         const settings_t *settings, sg_error_t *error)
{
    self->blocks.origin =
        is_path(settings->path) ? settings->path : "the built-in detector";
    switch (source) {
    case FROM_BARREL:
        return build_barrel(builder, settings, error);
    case FROM_TELESCOPE:
        return build_telescope(builder, settings, error);
    case FROM_LIST:
        return read_surface_list(builder, settings, error);
    case FROM_PLANES:
        return read_plane_table(builder, settings, self->setup->host, error);
    case FROM_LAYERS:
        return read_layer_list(builder, settings->path, error);
    case FROM_DETRAY:
        return read_detray_folder(builder, settings->path, self->files, error);
    default:
        return read_beside(self, builder, settings->path, error);
    }
}

typedef struct {
    const provider_t *provider;
    sg_error_t *error;
    uint32_t count;
} fault_list_t;

static void list_fault(void *data, fault_kind_t kind, uint32_t surface,
                       const char *text)
{
    fault_list_t *list = data;
    const provider_t *self = list->provider;
    if (list->count++ >= LISTED_FAULTS) {
        return;
    }
    const bool map =
        sg_detector_surfaces(self->blocks.detector)[surface].material_kind ==
        SG_MATERIAL_MAP;
    const char *file = self->files[kind != FAULT_MATERIAL ? DETRAY_GEOMETRY
                                   : map                  ? DETRAY_MAPS
                                                          : DETRAY_HOMOGENEOUS];
    const sg_error_t before = *list->error;
    sg_error_set(list->error, "%.3000s%s%s: %s: %s", before.text,
                 list->count > 1 ? "\n" : "", file ? file : self->blocks.origin,
                 surface_label(self->blocks.detector, surface).text, text);
}

static sg_status_t refuse_faults(const provider_t *self, sg_error_t *error)
{
    fault_list_t list = {self, error, 0};
    error->text[0] = 0;
    if (find_faults(self->blocks.detector, list_fault, &list) > LISTED_FAULTS) {
        const sg_error_t before = *error;
        sg_error_set(error,
                     "%.3900s\nand %u more faults; validate-detector.yaml "
                     "lists them all",
                     before.text, list.count - LISTED_FAULTS);
    }
    return list.count ? SG_ERROR_INPUT : SG_OK;
}

static sg_status_t make(provider_t *self, builder_t *builder,
                        const sg_setup_t *setup, sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    source_t source = FROM_LIST;
    self->setup = setup;
    SG_TRY(find_source(settings, &source, error));
    SG_TRY(refuse_idle_settings(source, settings, setup->host, error));
    SG_TRY(build(self, builder, source, settings, error));
    SG_TRY(
        refuse_idle_for_sensors(source, builder, settings, setup->host, error));
    SG_TRY(builder_pack(builder, &self->blocks.detector, error));
    for (int kind = 0; kind < DETRAY_KINDS; kind++) {
        SG_TRY(self->files[kind]
                   ? sg_reads(setup->host, self->files[kind], error)
                   : SG_OK);
    }
    const bool *connected = setup->connected;
    if (connected[PORT_unchecked] && !connected[PORT_detector] &&
        !connected[PORT_geometry] && !connected[PORT_modules] &&
        !connected[PORT_layers] && !connected[PORT_planes] &&
        !connected[PORT_nominal]) {
        return sg_overrules(
            setup->host, NULL,
            "alignment|mask|misalign_shift|misalign_rotation|misalign_seed",
            "the workflow takes only the detector as read", error);
    }
    SG_TRY(refuse_faults(self, error));
    SG_TRY(derive_blocks(&self->blocks, builder, settings, setup, error));
    return adjuster_open(&self->adjuster, &self->blocks, setup, error);
}

static sg_status_t create(const sg_setup_t *setup, void **data,
                          sg_error_t *error)
{
    *data = calloc(1, sizeof(provider_t));
    builder_t builder = {0};
    const sg_status_t status =
        *data ? make(*data, &builder, setup, error) : SG_NO_MEMORY(error);
    builder_free(&builder);
    return status;
}

static sg_status_t provide(void *data, uint32_t port, const sg_batch_t *batch,
                           sg_conditions_t *conditions, sg_error_t *error)
{
    provider_t *self = data;
    if (port != PORT_nominal && port != PORT_unchecked) {
        const learnt_t learnt = {batch->conditions[PORT_corrections],
                                 batch->conditions[PORT_hot_channels]};
        SG_TRY(adjust(&self->adjuster, &self->blocks, batch->events[0].run,
                      learnt, conditions, error));
    }
    return sg_provide_detector(self, port, batch, conditions, error);
}

static sg_status_t finish(void *data, sg_error_t *error)
{
    const provider_t *self = data;
    return write_misalignment(&self->adjuster, self->setup, error);
}

static void destroy(void *data)
{
    provider_t *self = data;
    for (uint32_t kind = 0; kind < DETRAY_KINDS; kind++) {
        free(self->files[kind]);
    }
    adjuster_free(&self->adjuster);
    sg_destroy_detector(self);
}

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "detector",
          .help = "Reads or builds a detector: its volumes, surfaces and "
                  "material.",
          SG_VTABLE(.check = check, .create = create, .destroy = destroy,
                    .provide = provide, .finish = finish),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
