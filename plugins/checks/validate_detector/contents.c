/* A track sees only the surfaces of its volume. So a sensor can be reached if
 * it lies in its volume, and links lead there. */
#include "survey.h"

#include <inttypes.h>

typedef struct {
    uint32_t inside, outside;
    vec_t stray; /* a point outside */
} census_t;

/* Of a line, only the wire has to be inside. */
static void sample_mask(const survey_t *survey, const sg_detector_surface_t *s,
                        const sg_detector_mask_t *mask, census_t *census)
{
    const shape_t *shape = shape_numbered(s->shape);
    const int pieces = shape->form == FORM_LINE ? 1 : shape->curved ? 16 : 2;
    for (int i = 0; i <= 2; i++) {
        for (int j = shape->round; j <= pieces; j++) {
            vec_t local = shape_point(s->shape, mask->bounds, i / 2.0,
                                      (double)j / pieces);
            local = shape->form == FORM_LINE ? (vec_t){0, 0, local.z} : local;
            const vec_t point = to_global(&s->placement, local);
            if (on_portals(survey, s->volume, point) ||
                volume_holds(survey->scanner, s->volume, point)) {
                census->inside++;
            } else {
                census->outside++;
                census->stray = point;
            }
        }
    }
}

void survey_contents(const survey_t *survey, uint32_t volume)
{
    const sg_detector_t *detector = survey->scanner->detector;
    const sg_detector_volume_t *v = &sg_detector_volumes(detector)[volume];
    for (uint32_t i = v->first_surface; i < v->first_surface + v->n_surfaces;
         i++) {
        const sg_detector_surface_t *s = &sg_detector_surfaces(detector)[i];
        census_t census = {0};
        for (uint32_t m = 0; s->type != SG_SURFACE_PORTAL && m < s->n_masks;
             m++) {
            sample_mask(survey, s, &surface_masks(detector, s)[m], &census);
        }
        if (census.outside) {
            const bool harmless =
                census.inside && s->type == SG_SURFACE_PASSIVE;
            findings_add(
                survey->findings, harmless ? FINDING_WARNING : FINDING_ERROR,
                about_surface("reach", i, &census.stray),
                "%s %s surface lies outside its volume, at r = %.3f, "
                "z = %.3f mm, and cannot be reached there",
                census.inside ? "part of this" : "this", surface_type_name(s),
                vec_rho(census.stray), census.stray.z);
        }
    }
}

/* `queue` has room for every volume. */
static void follow_links(const scanner_t *scanner, bool *reached,
                         uint32_t *queue)
{
    const sg_detector_t *detector = scanner->detector;
    reached[0] = true;
    for (uint32_t next = 0, count = 1; next < count; next++) {
        const uint32_t *first = &scanner->first_portal[queue[next]];
        for (uint32_t p = first[0]; p < first[1]; p++) {
            const sg_detector_surface_t *s =
                &sg_detector_surfaces(detector)[scanner->portals[p]];
            for (uint32_t i = 0; i < s->n_masks; i++) {
                const uint32_t link = surface_masks(detector, s)[i].link;
                if (link != SG_NONE && !reached[link]) {
                    reached[link] = true;
                    queue[count++] = link;
                }
            }
        }
    }
}

static void report_unreached(const survey_t *survey, const bool *reached)
{
    const sg_detector_t *detector = survey->scanner->detector;
    for (uint32_t v = 0; v < detector->n_volumes; v++) {
        if (!reached[v]) {
            findings_add(survey->findings, FINDING_WARNING,
                         (subject_t){"reach", SG_NONE, v, SG_NONE, NULL},
                         "no links lead here from volume 0");
        }
    }
    for (uint32_t i = 0; i < detector->n_surfaces; i++) {
        const sg_detector_surface_t *s = &sg_detector_surfaces(detector)[i];
        if (s->type == SG_SURFACE_SENSITIVE && !reached[s->volume]) {
            findings_add(survey->findings, FINDING_ERROR,
                         about_surface("reach", i, NULL),
                         "this sensor cannot be reached: no links lead to its "
                         "volume from volume 0");
        }
    }
}

void survey_reach(const survey_t *survey)
{
    const uint32_t count = survey->scanner->detector->n_volumes;
    bool *reached = calloc(count, sizeof *reached);
    uint32_t *queue = calloc(count, sizeof *queue);
    survey->findings->failed |= !reached || !queue;
    if (reached && queue) {
        follow_links(survey->scanner, reached, queue);
        report_unreached(survey, reached);
    }
    free(reached);
    free(queue);
}

typedef struct {
    uint64_t id;
    uint32_t surface;
} named_t;

static int by_id(const void *left, const void *right)
{
    const named_t *a = left, *b = right;
    return a->id != b->id ? SG_ORDER(a->id, b->id)
                          : SG_ORDER(a->surface, b->surface);
}

void survey_ids(const survey_t *survey)
{
    const sg_detector_t *detector = survey->scanner->detector;
    named_t *sensors = calloc(detector->n_surfaces, sizeof *sensors);
    if (!sensors) {
        survey->findings->failed = true;
        return;
    }
    uint32_t count = 0;
    for (uint32_t i = 0; i < detector->n_surfaces; i++) {
        const sg_detector_surface_t *s = &sg_detector_surfaces(detector)[i];
        if (s->type == SG_SURFACE_SENSITIVE && s->source != SG_NO_SOURCE &&
            s->source) {
            sensors[count++] = (named_t){s->source, i};
        }
    }
    qsort(sensors, count, sizeof *sensors, by_id);
    for (uint32_t i = 1; i < count; i++) {
        if (sensors[i].id == sensors[i - 1].id) {
            findings_add(survey->findings, FINDING_WARNING,
                         about_surface("id", sensors[i].surface, NULL),
                         "the surface with global index %u has the id %" PRIu64
                         " too",
                         sensors[i - 1].surface, sensors[i].id);
        }
    }
    free(sensors);
}
