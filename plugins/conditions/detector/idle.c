/* Refuses settings that can have no effect on the detector at hand. */
#include "idle.h"

#include "sensors/by_volume.h"

#include <sagitta/physics/sensor_id.h>

#define OF_BARREL                                                              \
    "layer_radii|barrel_half_length|disc_positions|module_size|tilt|beam_"     \
    "pipe_radius|beam_pipe_thickness"
#define OF_TELESCOPE "planes|plane_spacing|plane_size"
#define OF_SENSORS "thickness|material|thickness_volumes|thickness_values"
#define OF_TUBES "tube_radii|tube_thicknesses|tube_half_lengths"
#define PITCHES "pitch|pitch_volumes|pitch_local0|pitch_local1"

/* The parameter that chose the detector. */
static const char *chooser(source_t source, const sg_host_t *host)
{
    return source > FROM_TELESCOPE ||
                   sg_given(host, "path") > sg_given(host, "builtin")
               ? "path"
               : "builtin";
}

sg_status_t refuse_idle_settings(source_t source, const settings_t *settings,
                                 const sg_host_t *host, sg_error_t *error)
{
    const bool is_read = source > FROM_TELESCOPE;
    const struct {
        bool applies;
        const char *idle, *reason;
    } rules[] = {
        {source != FROM_BARREL, OF_BARREL, "it is about the built-in barrel"},
        {source != FROM_TELESCOPE, OF_TELESCOPE,
         "it is about the built-in telescope"},
        {source == FROM_PLANES,
         "thickness_volumes|thickness_values|" OF_TUBES "|tube_material",
         "a table of planes has one volume, and no tubes"},
        {source > FROM_PLANES, OF_SENSORS "|" OF_TUBES "|tube_material",
         "the detector's files give its material"},
        {!is_read, OF_TUBES, "tubes are added to surface lists alone"},
        {source != FROM_LIST, "head_on_radius", "it is about surface lists"},
        {source != FROM_BARREL && !(is_read && settings->tube_radii.count),
         "tube_material", "there is no tube"}};
    for (uint32_t i = 0; i < SG_COUNT(rules); i++) {
        if (rules[i].applies) {
            SG_TRY(sg_overrules(host, chooser(source, host), rules[i].idle,
                                rules[i].reason, error));
        }
    }
    return settings->digitization
               ? sg_overrules(host, "digitization", PITCHES,
                              "that file gives the channels", error)
               : SG_OK;
}

static void tell_thickness(const settings_t *settings, const sg_host_t *host,
                           const char *reason)
{
    char text[120];
    (void)snprintf(text, sizeof text, "%g mm on each sensor%s; set `thickness`",
                   settings->thickness, reason);
    if (!sg_given(host, "thickness")) {
        host->report_text(host, "assumed_thickness", text);
    }
}

sg_status_t refuse_idle_for_table(bool takes_thickness, bool takes_material,
                                  const settings_t *settings,
                                  const sg_host_t *host, sg_error_t *error)
{
    if (takes_thickness) {
        tell_thickness(settings, host, " for which the table gives none");
    } else {
        SG_TRY(sg_overrules(host, "path", "thickness",
                            "the table gives each sensor's thickness", error));
    }
    return takes_material
               ? SG_OK
               : sg_overrules(host, "path", "material",
                              "the table gives each plane's x_over_x0", error);
}

sg_status_t refuse_idle_for_sensors(source_t source, const builder_t *built,
                                    const settings_t *settings,
                                    const sg_host_t *host, sg_error_t *error)
{
    sg_volume_set_t volumes = {{0}};
    bool needs_pitch = false, needs_thickness = false;
    for (uint32_t i = 0; i < N_BUILT(built, surfaces, surface); i++) {
        const sg_detector_surface_t *s = BUILT(built, surfaces, surface) + i;
        if (s->type == SG_SURFACE_SENSITIVE) {
            const uint64_t id = sg_sensor_id(s->source, s->volume, i);
            const readout_t stated = readout_of(built, i);
            volumes.has[sg_volume_of(id)] = true;
            needs_pitch |= !(stated.pitch[0] > 0 && stated.pitch[1] > 0);
            needs_thickness |=
                !sg_lists_volume(settings->thickness_volumes, id);
        }
    }
    const char *cause = chooser(source, host);
    if (!needs_pitch) {
        SG_TRY(sg_overrules(host, cause, PITCHES,
                            "the detector's file gives each sensor's pitch",
                            error));
    }
    if (source == FROM_LIST && needs_thickness) {
        tell_thickness(settings, host,
                       ", since a surface list has no material");
    }
    SG_TRY(sg_check_volumes(host, cause, "thickness_volumes",
                            settings->thickness_volumes, &volumes, error));
    SG_TRY(sg_check_volumes(host, cause, "pitch_volumes",
                            settings->pitch_volumes, &volumes, error));
    SG_TRY(sg_check_volumes(host, cause, "shift_volumes",
                            settings->shift_volumes, &volumes, error));
    return source > FROM_TELESCOPE && settings->builtin != BUILTIN_NONE
               ? sg_overrules(host, cause, "builtin",
                              "the detector is read from its files", error)
               : SG_OK;
}
