/* Portals close a volume if every edge of each lies on another. A link is right
 * if the volume that it names has a portal in the same place that links back.
 */
#include "survey.h"

#include "shapes/faults.h"

#define EDGE_SAMPLES 24
#define FACE_SAMPLES 7

/* Evenly spread over [0, 1], but off its simple fractions, where seams are. */
static double sample(int number, int count)
{
    return (number + 0.4142) / count;
}

static const sg_detector_surface_t *surface_of(const survey_t *survey,
                                               uint32_t index)
{
    return &sg_detector_surfaces(survey->scanner->detector)[index];
}

/* The first mask of a volume's portals, other than `except`, that a point lies
 * on; if `link` is not NULL, one with that link is preferred. */
static const sg_detector_mask_t *
portal_mask_at(const survey_t *survey, uint32_t volume, vec_t position,
               const sg_detector_mask_t *except, const uint32_t *link)
{
    const scanner_t *scanner = survey->scanner;
    const sg_detector_mask_t *found = NULL;
    for (uint32_t p = scanner->first_portal[volume];
         p < scanner->first_portal[volume + 1]; p++) {
        const sg_detector_surface_t *s =
            surface_of(survey, scanner->portals[p]);
        const sg_detector_mask_t *masks = surface_masks(scanner->detector, s);
        const vec_t local = to_local(&s->placement, position);
        for (const sg_detector_mask_t *mask = masks; mask < masks + s->n_masks;
             mask++) {
            if (mask != except &&
                sg_abs(shape_height(s->shape, mask->bounds, local)) <=
                    survey->tolerance &&
                shape_margin(s->shape, mask->bounds, local) >=
                    -survey->tolerance) {
                found = !found || (link && mask->link == *link) ? mask : found;
            }
        }
    }
    return found;
}

bool on_portals(const survey_t *survey, uint32_t volume, vec_t position)
{
    return portal_mask_at(survey, volume, position, NULL, NULL) != NULL;
}

static bool check_edges(const survey_t *survey, uint32_t portal,
                        uint32_t number)
{
    const sg_detector_surface_t *s = surface_of(survey, portal);
    const sg_detector_mask_t *mask =
        &surface_masks(survey->scanner->detector, s)[number];
    const bool full_disc =
        s->shape == SG_SHAPE_RING && mask->bounds[0] <= survey->tolerance;
    const int edges = shape_numbered(s->shape)->round ? 2 : 4;
    for (int edge = full_disc; edge < edges; edge++) {
        for (int i = 0; i < EDGE_SAMPLES; i++) {
            const double along = sample(i, EDGE_SAMPLES), side = edge % 2;
            const vec_t point = edge < 2 ? mask_point(s, mask, side, along)
                                         : mask_point(s, mask, along, side);
            if (!portal_mask_at(survey, s->volume, point, mask, NULL)) {
                findings_add(
                    survey->findings, FINDING_ERROR,
                    about_surface("closure", portal, &point),
                    "the portals do not close the volume: an edge of mask %u "
                    "meets no other portal at r = %.3f, z = %.3f mm",
                    number, vec_rho(point), point.z);
                return false;
            }
        }
    }
    return true;
}

static uint32_t neighbour_at(const survey_t *survey, uint32_t own, vec_t point)
{
    for (uint32_t v = 0; v < survey->scanner->detector->n_volumes; v++) {
        if (v != own && on_portals(survey, v, point)) {
            return v;
        }
    }
    return SG_NONE;
}

static label_t link_label(const survey_t *survey, uint32_t link)
{
    return link == SG_NONE ? (label_t){"the outside"}
                           : volume_label(survey->scanner->detector, link);
}

static bool check_link_at(const survey_t *survey, uint32_t portal,
                          uint32_t number, uint32_t link, vec_t point)
{
    const uint32_t own = surface_of(survey, portal)->volume;
    const subject_t subject = about_surface("link", portal, &point);
    const sg_detector_mask_t *copy =
        link == SG_NONE || link == own
            ? NULL
            : portal_mask_at(survey, link, point, NULL, &own);
    if (copy && copy->link != own) {
        findings_add(survey->findings, FINDING_ERROR, subject,
                     "mask %u links to %s, whose portal there links to %s "
                     "instead of back",
                     number, link_label(survey, link).text,
                     link_label(survey, copy->link).text);
    }
    if (copy) {
        return copy->link == own;
    }
    const uint32_t behind = neighbour_at(survey, own, point);
    if (behind != link) {
        findings_add(survey->findings, FINDING_ERROR, subject,
                     "mask %u links to %s, but %s lies behind it at r = %.3f, "
                     "z = %.3f mm",
                     number, link_label(survey, link).text,
                     behind == SG_NONE ? "no other volume's portal"
                                       : link_label(survey, behind).text,
                     vec_rho(point), point.z);
    }
    return behind == link;
}

static void check_link(const survey_t *survey, uint32_t portal, uint32_t number)
{
    const sg_detector_surface_t *s = surface_of(survey, portal);
    const sg_detector_mask_t *mask =
        &surface_masks(survey->scanner->detector, s)[number];
    for (int i = 0; i < FACE_SAMPLES * FACE_SAMPLES; i++) {
        const vec_t local = shape_point(s->shape, mask->bounds,
                                        sample(i, FACE_SAMPLES * FACE_SAMPLES),
                                        sample(i % FACE_SAMPLES, FACE_SAMPLES));
        /* Along an edge, other volumes touch the portal too. */
        if (shape_margin(s->shape, mask->bounds, local) >
                2 * survey->tolerance &&
            !check_link_at(survey, portal, number, mask->link,
                           to_global(&s->placement, local))) {
            return;
        }
    }
}

bool survey_portals(const survey_t *survey, uint32_t volume)
{
    const scanner_t *scanner = survey->scanner;
    const uint32_t first = scanner->first_portal[volume],
                   end = scanner->first_portal[volume + 1];
    bool closed = first < end;
    if (!closed) {
        findings_add(survey->findings, FINDING_ERROR,
                     (subject_t){"closure", SG_NONE, volume, SG_NONE, NULL},
                     "the volume has no portals");
    }
    for (uint32_t p = first; p < end; p++) {
        const uint32_t portal = scanner->portals[p];
        for (uint32_t i = 0; i < surface_of(survey, portal)->n_masks; i++) {
            closed &= check_edges(survey, portal, i);
            check_link(survey, portal, i);
        }
    }
    return closed;
}
