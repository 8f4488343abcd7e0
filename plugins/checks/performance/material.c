/* The report's material against eta, from exact rays. */
#include "drawing/chart.h"
#include "event.h"
#include "scan/scan.h"

#define RAYS 32 /* in a bin, each at another eta and azimuth */
#define GOLDEN_ANGLE 2.399963229728653

static double eta_at(double bin)
{
    return MATERIAL_ETA * (2 * bin - MATERIAL_BINS) / MATERIAL_BINS;
}

static void add_hits(material_t *material, uint32_t bin,
                     const sg_detector_t *detector, const sg_buffer_t *hits)
{
    for (size_t i = 0; i < SG_BUFFER_COUNT(*hits, hit_t); i++) {
        const hit_t *hit = SG_BUFFER_ITEMS(*hits, hit_t) + i;
        double path = 0;
        const sg_detector_slab_t *slab =
            hit->reported && hit->link != SG_NONE
                ? hit_material(detector, hit, &hit->point, 0, &path)
                : NULL;
        const double share = slab ? path / slab->x0 / RAYS : 0;
        material->all[bin] += share;
        if (sg_detector_surfaces(detector)[hit->surface].type ==
            SG_SURFACE_SENSITIVE) {
            material->sensors[bin] += share;
        }
    }
}

sg_status_t scan_material(material_t *material, const event_t *event,
                          sg_error_t *error)
{
    scanner_t scanner = {0};
    sg_buffer_t hits = {0};
    sg_status_t status = scanner_init(&scanner, event->detector, error);
    for (uint32_t i = 0; status == SG_OK && i < MATERIAL_BINS * RAYS; i++) {
        const double rise = sg_exp(eta_at((i + 0.5) / RAYS));
        const vec_t way = vec_polar(1, i * GOLDEN_ANGLE, (rise - 1 / rise) / 2);
        const curve_t ray = curve_from(vec_of(event->beam.position),
                                       vec_unit(way), (vec_t){0, 0, 0});
        if (scan_curve(&scanner, &ray, SCAN_LONGEST, &hits)) {
            add_hits(material, i / RAYS, event->detector, &hits);
        } else {
            status = SG_NO_MEMORY(error);
        }
    }
    material->is_known = true;
    scanner_free(&scanner);
    free(hits.data);
    return status;
}

void material_as_json(const material_t *material, json_object *root)
{
    if (!material->is_known) {
        return;
    }
    json_object *const list =
        sg_json_list(sg_json_map(root, "material"), "by_eta");
    for (int i = 0; i < MATERIAL_BINS; i++) {
        json_object *const bin = sg_json_entry(list);
        sg_json_number(bin, "low", eta_at(i));
        sg_json_number(bin, "high", eta_at(i + 1));
        sg_json_number(bin, "value", material->all[i]);
        sg_json_number(bin, "sensors", material->sensors[i]);
    }
}

static void add_area(chart_t *chart, const char *colour, const double *values)
{
    page_add(&chart->page, "<path class=\"area %s\" d=\"", colour);
    chart_path(chart, "M", eta_at(0), 0);
    for (int i = 0; i < MATERIAL_BINS; i++) {
        chart_path(chart, "L", eta_at(i), 100 * values[i]);
        chart_path(chart, "L", eta_at(i + 1), 100 * values[i]);
    }
    chart_path(chart, "L", eta_at(MATERIAL_BINS), 0);
    page_add(&chart->page, "\"/>\n");
}

void material_as_html(const material_t *material, page_t *page)
{
    if (!material->is_known) {
        return;
    }
    chart_t chart = {.x = {"&#951;", -MATERIAL_ETA, MATERIAL_ETA, 1100, false},
                     .y = {"X / X0 (%)", 0, 0.1, 252, false}};
    for (int i = 0; i < MATERIAL_BINS; i++) {
        chart.y.high = greater(chart.y.high, 110 * material->all[i]);
    }
    add_area(&chart, "seeds", material->all);
    add_area(&chart, "tracks", material->sensors);
    page_add(page,
             "<h2>Material</h2>\n<p class=\"key\">Along straight lines from "
             "the middle of the beam, as a mean over the azimuth. "
             "<i class=\"seeds\">all</i><i class=\"tracks\">sensors</i></p>\n"
             "<figure id=\"material\">");
    chart_embed(&chart, page);
    page_add(page, "</figure>\n");
}
