/* The material that a curve meets on a surface. */
#include "scan.h"

const sg_detector_slab_t *hit_material(const sg_detector_t *detector,
                                       const hit_t *hit, const point_t *point,
                                       double tilt, double *path)
{
    const sg_detector_surface_t *s =
        &sg_detector_surfaces(detector)[hit->surface];
    double local[2];
    hit_coordinates(detector, hit->surface, point, local);
    const sg_detector_slab_t *slab =
        sg_detector_slab_at(detector, s, local[0], local[1]);
    if (!slab) {
        return NULL;
    }
    const double t = slab->thickness;
    const double cosine =
        surface_form(s) == FORM_LINE && s->material_kind != SG_MATERIAL_ROD
            ? sg_abs(vec_dot(point->direction, vec_of(s->placement.w)))
            : hit->incidence;
    const double depth =
        s->material_kind == SG_MATERIAL_ROD
            ? 2 * sg_sqrt(greater(t * t - local[0] * local[0], 0))
            : t;
    *path = s->material_kind == SG_MATERIAL_HEAD_ON
                ? t
                : depth / greater(cosine + tilt, 1e-30);
    return slab;
}
