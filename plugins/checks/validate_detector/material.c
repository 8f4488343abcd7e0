/* Material whose numbers are each in range, but do not fit together. */
#include "survey.h"

/* The elements' radiation lengths run from 6 to 95 g/cm^2. */
#define LEAST_MASS_PER_AREA 1.0
#define MOST_MASS_PER_AREA 300.0

static bool check_slab(const survey_t *survey, uint32_t surface,
                       const sg_detector_slab_t *slab)
{
    const double density = slab->density / GRAM_PER_CM3;
    const double mass_per_area = density * slab->x0 / 10;
    const bool possible = slab->z <= slab->a &&
                          mass_per_area >= LEAST_MASS_PER_AREA &&
                          mass_per_area <= MOST_MASS_PER_AREA;
    if (possible ||
        !(slab->thickness > 0 && slab->x0 > 0 && slab->a > 0 && density > 0)) {
        return true; /* or empty, or listed as a fault already */
    }
    findings_add(
        survey->findings, FINDING_WARNING,
        about_surface("material", surface, NULL),
        "no matter has A = %g, Z = %g and X0 = %g mm at a density of %g g/cm^3",
        slab->a, slab->z, slab->x0, density);
    return false;
}

void survey_material(const survey_t *survey)
{
    const sg_detector_t *detector = survey->scanner->detector;
    for (uint32_t i = 0; i < detector->n_surfaces; i++) {
        const sg_detector_surface_t *s = &sg_detector_surfaces(detector)[i];
        uint32_t next = s->material,
                 count = s->material_kind != SG_MATERIAL_NONE;
        if (s->material_kind == SG_MATERIAL_MAP) {
            const sg_detector_map_t *map =
                &sg_detector_maps(detector)[s->material];
            next = map->first_slab;
            count = map->axes[0].bins * map->axes[1].bins;
        }
        while (count &&
               check_slab(survey, i, &sg_detector_slabs(detector)[next++])) {
            count--;
        }
    }
}
