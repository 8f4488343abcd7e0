/* The `search_region` provider. */
#include <sagitta/given.h>
#include <sagitta/physics/search_region.h>
#include <sagitta/physics/units.h>
#include <sagitta/state.h>
#include <sagitta/text/buffer.h>

typedef struct {
    double min_pt, impact_max, r_max, delta_r_max, b_field_in_z;
    double cot_theta_max, collision_region_min, collision_region_max;
    sg_reals_t beam_pos;
    int64_t max_seeds_per_middle;
    bool quick;
} settings_t;

#define TEXT(value) #value
#define TEXT_OF(macro) TEXT(macro)

#define S settings_t
static const sg_param_t params[] = {
    SG_REAL(S, min_pt, SG_UNSET, "GeV", 1e-3, 1e6,
            "least transverse momentum to look for; else the finder's own "
            "`min_pt`, or " TEXT_OF(SG_REGION_MIN_PT)),
    SG_REAL(S, impact_max, TEXT_OF(SG_REGION_IMPACT_MAX), "mm", 0, 1e4,
            "how far from the beam line to look; 0 for prompt tracks alone"),
    SG_BOOL(S, quick, "false",
            "two passes alone, for prompt tracks with hits on the innermost "
            "layers"),
    SG_REAL(S, r_max, SG_UNSET, "mm", 1e-3, 1e6,
            "seeds take no hit beyond this radius"),
    SG_REAL(S, delta_r_max, SG_UNSET, "mm", 1e-3, 1e6,
            "a seed's hits follow each other within this radial distance"),
    SG_REAL(S, cot_theta_max, SG_UNSET, "", 1e-6, 1e6,
            "the most |dz/ds| of a seed"),
    SG_REAL(S, collision_region_min, "-1e30", "mm", -SG_ANY, 1e6,
            "the least z0 of a seed; by default it follows from the beam"),
    SG_REAL(S, collision_region_max, "1e30", "mm", -1e6, SG_ANY, "the most"),
    SG_REAL(S, b_field_in_z, SG_UNSET, "T", -100, 100,
            "the field by which seeds are judged, in place of the field's own"),
    SG_REALS(S, beam_pos, 2, SG_UNSET, "mm", -1e6, 1e6,
             "x and y of the beam line, in place of the beam's"),
    SG_INT(S, max_seeds_per_middle, TEXT_OF(SG_REGION_SEEDS), 1,
           SG_REGION_MAX_SEEDS, "seeds that a pass keeps around each hit"),
};

static const sg_port_t ports[] = {SG_REGION_PORT(SG_OUTPUT)};

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *s = setup->settings;
    if (s->quick) {
        SG_TRY(sg_overrules(setup->host, "quick", "impact_max",
                            "a quick search is for prompt tracks", error));
    }
    sg_region_t *const region = *self = malloc(sizeof *region);
    SG_GOT(region);
    const bool has_beam_pos = s->beam_pos.count > 0;
    *region = (sg_region_t){
        .min_pt = s->min_pt,
        .r_max = s->r_max,
        .cot_theta_max = s->cot_theta_max,
        .z_min = s->collision_region_min,
        .z_max = s->collision_region_max,
        .delta_r_max = s->delta_r_max,
        .b_field_in_z = s->b_field_in_z * SG_TESLA,
        .impact_max = s->impact_max,
        .beam_pos = {has_beam_pos ? s->beam_pos.items[0] : 0,
                     has_beam_pos ? s->beam_pos.items[1] : 0},
        .has_beam_pos = has_beam_pos,
        .is_quick = s->quick,
        .max_seeds_per_middle = (uint32_t)s->max_seeds_per_middle};
    return region->z_min < region->z_max
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_WORKFLOW,
                         "collision_region_min is %g, expected less than "
                         "collision_region_max, which is %g",
                         region->z_min, region->z_max);
}

SG_PLAIN_PROVIDE(provide, sg_region_t)

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "search_region",
          .help = "States the tracks that the finder is to seed.",
          SG_VTABLE(.create = create, .destroy = free, .provide = provide),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
