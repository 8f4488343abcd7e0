#include "hit_maps.h"

#include <inttypes.h>

enum {
    MOST_SHOWN = 12, /* besides as many under test */
    MAP_BINS = 80,
    MOST_SPOTS = 200000,
    MOST_KEPT = 1000000
};

static sg_status_t open_planes(hit_maps_t *maps, const sg_planes_t *planes,
                               sg_error_t *error)
{
    SG_GOT(maps->planes = calloc(planes->n_planes + 1ul, sizeof *maps->planes));
    for (uint32_t i = 0; i < planes->n_planes; i++) {
        const sg_plane_t *plane = &sg_plane_list(planes)[i];
        if (plane->kind != SG_PLANE_PASSIVE && plane->number <= SG_MAX_LAYER) {
            maps->planes[maps->n_planes++].plane = *plane;
            maps->index_of[plane->number] = (uint16_t)maps->n_planes;
        }
    }
    for (uint32_t i = 0, n_tested = 0; i < maps->n_planes; i++) {
        plane_hits_t *own = &maps->planes[i];
        own->is_shown = i * MOST_SHOWN % maps->n_planes < MOST_SHOWN ||
                        (own->plane.is_under_test && n_tested++ < MOST_SHOWN);
        if (own->is_shown) {
            SG_TRY(histogram_open(&own->map,
                                  plane_bins(&own->plane, 0, MAP_BINS),
                                  plane_bins(&own->plane, 1, MAP_BINS), error));
        }
    }
    return SG_OK;
}

static void add_to_map(histogram_t *map, const sg_plane_frame_t *frame,
                       const float at[3])
{
    float local[2] = {0};
    for (int i = 0; i < 3; i++) {
        local[0] += (at[i] - frame->centre[i]) * frame->u[i];
        local[1] += (at[i] - frame->centre[i]) * frame->v[i];
    }
    histogram_add(map, (double)local[0], (double)local[1]);
}

sg_status_t hit_maps_add(hit_maps_t *maps, const sg_planes_t *planes,
                         const sg_table_t *measurements, sg_error_t *error)
{
    SG_TRY(maps->planes ? SG_OK : open_planes(maps, planes, error));
    const sg_measurements_const_t hits =
        sg_measurements_const_view(measurements);
    const bool keeps = maps->n_spots < MOST_SPOTS && maps->n_kept < MOST_KEPT;
    const sg_plane_sensor_t *sensor = NULL;
    for (uint32_t i = 0; i < SG_CAPACITY(hits.rows); i++) {
        if (!sensor || sensor->id != hits.geometry_id[i]) {
            sensor = sg_plane_sensor(planes, hits.geometry_id[i]);
        }
        const sg_plane_t *plane =
            sensor ? &sg_plane_list(planes)[sensor->plane] : NULL;
        const uint32_t index =
            plane ? hit_maps_index(maps, plane->number) : SG_NONE;
        if (index == SG_NONE) {
            continue;
        }
        plane_hits_t *own = &maps->planes[index];
        const sg_plane_frame_t *frame = &sensor->frame;
        float at[3];
        for (int k = 0; k < 3; k++) {
            at[k] = frame->centre[k] + hits.local0[i] * frame->u[k] +
                    hits.local1[i] * frame->v[k];
        }
        own->n_hits++;
        if (own->is_shown) {
            add_to_map(&own->map, &plane->frame, at);
        }
        if (keeps) {
            const spot_t spot = {maps->n_kept, {at[0], at[1]}};
            SG_TRY(sg_buffer_add(&own->spots, &spot, sizeof spot, error));
            maps->n_spots++;
        }
    }
    maps->n_kept += keeps;
    maps->n_events++;
    return SG_OK;
}

void hit_maps_free(hit_maps_t *maps)
{
    for (uint32_t i = 0; i < maps->n_planes; i++) {
        free(maps->planes[i].map.values);
        free(maps->planes[i].spots.data);
    }
    free(maps->planes);
    memset(maps, 0, sizeof *maps);
}

void hit_maps_as_html(const hit_maps_t *maps, page_t *page)
{
    page_add(page,
             "<h2>Hit maps</h2>\n<p>Clusters or hits, in each plane's own "
             "coordinates.%s</p>\n<div class=\"plots four\">\n",
             maps->n_planes > MOST_SHOWN
                 ? " Only some of the planes are drawn, here and below."
                 : "");
    for (const plane_hits_t *own = maps->planes;
         own && own < maps->planes + maps->n_planes; own++) {
        char caption[96];
        (void)snprintf(caption, sizeof caption,
                       "<b>Plane %u</b>, %" PRIu64 " hits", own->plane.number,
                       own->n_hits);
        if (own->is_shown) {
            figure_map(page, &own->map,
                       (map_style_t){.x = "local 0 (mm)", .y = "local 1 (mm)"},
                       caption);
        }
    }
    page_add(page, "</div>\n");
}
