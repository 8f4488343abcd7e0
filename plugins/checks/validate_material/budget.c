#include "budget.h"

/* The sums for one surface. */
static void sums_at(const sg_detector_t *detector, const hit_t *hit,
                    const point_t *point, double tilt, double sums[SUMS])
{
    double path;
    const sg_detector_slab_t *slab =
        hit_material(detector, hit, point, tilt, &path);
    if (!slab) {
        memset(sums, 0, SUMS * sizeof *sums);
        return;
    }
    const double t = slab->thickness;
    sums[S_X0] = path / slab->x0;
    sums[S_L0] = path / slab->l0;
    sums[T_X0] = t / slab->x0;
    sums[T_L0] = t / slab->l0;
}

/* Two directions in which a hit can move on its surface, each as long as the
 * allowance lets it. */
static void moves_of(const sg_detector_surface_t *s, const hit_t *hit,
                     allowance_t allowance, vec_t moves[2])
{
    const vec_t w = vec_of(s->placement.w);
    const double slack = lesser(hit_slack(allowance, hit), SCAN_REACH);
    if (surface_form(s) == FORM_PLANE) {
        moves[0] = vec_scale(vec_of(s->placement.u), slack);
        moves[1] = vec_scale(vec_of(s->placement.v), slack);
        return;
    }
    const bool line = surface_form(s) == FORM_LINE;
    const vec_t out =
        line ? hit->point.direction
             : vec_sub(hit->point.position, vec_of(s->placement.centre));
    moves[0] = vec_scale(vec_unit(vec_cross(w, out)),
                         line ? allowed_shift(allowance, &hit->point) : slack);
    moves[1] = vec_scale(w, slack);
}

/* Widens `least` and `most` to what the hit gives when it moves: into another
 * bin of a map, across a wire, or around a cylinder to another angle. */
static void vary(const sg_detector_t *detector, const hit_t *hit,
                 allowance_t allowance, double least[SUMS], double most[SUMS])
{
    const sg_detector_surface_t *s =
        &sg_detector_surfaces(detector)[hit->surface];
    const double tilt =
        ROUNDINGS * allowance.rounding +
        (surface_form(s) == FORM_CYLINDER
             ? hit_slack(allowance, hit) / surface_masks(detector, s)->bounds[0]
             : 0);
    vec_t moves[2];
    moves_of(s, hit, allowance, moves);
    for (int corner = 0; corner < 9; corner++) {
        const int across = corner % 3 - 1, along = corner / 3 - 1;
        point_t point = hit->point;
        point.position = vec_along(vec_along(point.position, across, moves[0]),
                                   along, moves[1]);
        double thin[SUMS], thick[SUMS];
        sums_at(detector, hit, &point, tilt, thin);
        sums_at(detector, hit, &point, -tilt, thick);
        for (int i = 0; i < SUMS; i++) {
            least[i] = lesser(least[i], thin[i]);
            most[i] = greater(most[i], thick[i]);
        }
    }
}

budget_t material_budget(const sg_detector_t *detector, const curve_t *ray,
                         allowance_t allowance, const sg_buffer_t *hits)
{
    budget_t budget = {0};
    for (size_t h = 0; h < SG_BUFFER_COUNT(*hits, hit_t); h++) {
        const hit_t *hit = &SG_BUFFER_ITEMS(*hits, hit_t)[h];
        const bool certain = hit_is_certain(detector, ray, allowance, hit);
        if (sg_detector_surfaces(detector)[hit->surface].material_kind ==
                SG_MATERIAL_NONE ||
            hit->link == SG_NONE /* the world's exit does not count */ ||
            hit->margin < -hit_slack(allowance, hit) ||
            (certain && !hit->reported)) {
            continue;
        }
        double exact[SUMS], least[SUMS], most[SUMS];
        sums_at(detector, hit, &hit->point, 0, exact);
        memcpy(least, exact, sizeof least);
        memcpy(most, exact, sizeof most);
        vary(detector, hit, allowance, least, most);
        for (int i = 0; i < SUMS; i++) {
            budget.exact[i] += hit->reported ? exact[i] : 0;
            budget.least[i] += certain ? least[i] : 0;
            budget.most[i] += most[i];
        }
    }
    return budget;
}
