/* Adds an event's tracks to the figures. */
#include "figures.h"

#include "events/agreement.h"

/* A hit is the track's within so many pitches and errors of the track. */
#define WINDOW_PITCHES 1.5f
#define WINDOW_SIGMAS 5.0f
/* A track is left out if a channel within so many errors is masked. */
#define MASK_SIGMAS 2.0f

enum {
    SURE_HITS = 4, /* a track with fewer may be chance, and judges no plane */
    MOST_MASK_REACH = 3, /* channels */
    SAMPLED = 200000,    /* residuals, over all planes */
    SAMPLED_TRACKS = 50000,
    SENSOR_BINS = 96,
    PIXEL_BINS = 24
};

static sg_status_t open_map(efficiency_map_t *map, bins_t x, bins_t y,
                            sg_error_t *error)
{
    SG_TRY(histogram_open(&map->passed, x, y, error));
    return histogram_open(&map->total, x, y, error);
}

static bins_t pixel_bins(const sg_plane_t *plane, int axis)
{
    return (bins_t){0, 1e3 * (double)plane->pitch[axis], PIXEL_BINS};
}

static sg_status_t open_figures(figures_t *figures, const sg_planes_t *planes,
                                sg_error_t *error)
{
    const uint32_t count = figures->hits.n_planes;
    SG_GOT(figures->planes = calloc(count + 1ul, sizeof *figures->planes));
    SG_GOT(figures->next_sensor =
               calloc(planes->n_sensors + 1ul, sizeof(uint32_t)));
    for (uint32_t i = 0; i < count; i++) {
        const sg_plane_t *plane = &figures->hits.planes[i].plane;
        plane_figures_t *own = &figures->planes[i];
        own->first_sensor = SG_NONE;
        own->matched = own->nearest = (sample_t){.width = N_RESIDUAL_COLUMNS,
                                                 .most = SAMPLED / count + 100};
        figures->n_tracking += !plane->is_under_test;
        if (plane->is_under_test && figures->hits.planes[i].is_shown) {
            SG_TRY(open_map(&own->over_sensor,
                            plane_bins(plane, 0, SENSOR_BINS),
                            plane_bins(plane, 1, SENSOR_BINS), error));
            SG_TRY(open_map(&own->in_pixel, pixel_bins(plane, 0),
                            pixel_bins(plane, 1), error));
        }
    }
    for (uint32_t i = 0; i < planes->n_sensors; i++) {
        const uint32_t index = hit_maps_index(
            &figures->hits,
            sg_plane_list(planes)[sg_plane_sensors(planes)[i].plane].number);
        if (index != SG_NONE) {
            figures->next_sensor[i] = figures->planes[index].first_sensor;
            figures->planes[index].first_sensor = i;
        }
    }
    figures->tracks =
        (sample_t){.width = N_TRACK_COLUMNS, .most = SAMPLED_TRACKS};
    figures->counts = (sample_t){.width = 1, .most = SAMPLED_TRACKS};
    figures->fewest_hits = SG_NONE;
    return SG_OK;
}

/* Where a track meets a plane. */
typedef struct {
    float local[2], sigma[2], window[2];
    bool measures[2];
    float in_pixel[2]; /* from 0 to 1 */
} aim_t;

/* With its fraction, for a place on the axis. */
static float channel_at(const float *edges, uint32_t bins, float at)
{
    uint32_t bin = sg_min_u32(
        (uint32_t)((at - edges[0]) / (edges[bins] - edges[0]) * (float)bins),
        bins - 1);
    while (at < edges[bin]) {
        bin--;
    }
    while (at >= edges[bin + 1]) {
        bin++;
    }
    return (float)bin +
           sg_minf((at - edges[bin]) / (edges[bin + 1] - edges[bin]), 0.99f);
}

/* Whether the window lies on this sensor, and the track near no masked channel.
 */
static bool is_live(const sg_modules_t *modules, uint32_t index,
                    const float point[3], aim_t *aim)
{
    const sg_sensor_t *sensor = &sg_sensors(modules)[index];
    float local[3];
    uint32_t low[2], high[2];
    sg_to_local(sensor, point, local);
    for (int i = 0; i < 2; i++) {
        const uint32_t bins = sensor->axes[i].bins;
        const float *edges = sg_edges(modules) + sensor->axes[i].first_edge;
        const float at = local[i] - sensor->shift[i];
        const float margin = aim->measures[i] ? aim->window[i] : 0;
        if (!(at - margin >= edges[0] && at + margin < edges[bins])) {
            return false;
        }
        const float channel = channel_at(edges, bins, at);
        const float pitch = (edges[bins] - edges[0]) / (float)bins;
        const float reach = sg_minf(0.5f + MASK_SIGMAS * aim->sigma[i] / pitch,
                                    MOST_MASK_REACH);
        aim->in_pixel[i] = channel - (float)(uint32_t)channel;
        low[i] = (uint32_t)sg_maxf(channel - reach, 0);
        high[i] = sg_min_u32((uint32_t)(channel + reach), bins - 1);
    }
    for (uint32_t i = low[0]; sg_channel_masks(modules) && i <= high[0]; i++) {
        for (uint32_t k = low[1]; k <= high[1]; k++) {
            if (sg_is_masked(modules, index, i, k)) {
                return false;
            }
        }
    }
    return true;
}

static bool could_be_seen(const figures_t *figures, const event_t *event,
                          const plane_figures_t *own, aim_t *aim)
{
    for (uint32_t i = own->first_sensor; i != SG_NONE;
         i = figures->next_sensor[i]) {
        const sg_plane_sensor_t *sensor = &sg_plane_sensors(event->planes)[i];
        const sg_plane_frame_t *frame =
            &sg_plane_list(event->planes)[sensor->plane].frame;
        const uint32_t index = sg_find_sensor(event->modules, sensor->id);
        float point[3];
        for (int k = 0; k < 3; k++) {
            point[k] = frame->centre[k] + aim->local[0] * frame->u[k] +
                       aim->local[1] * frame->v[k];
        }
        if (index != SG_NONE && is_live(event->modules, index, point, aim)) {
            return true;
        }
    }
    return false;
}

static void add_to_map(efficiency_map_t *map, double x, double y, bool passed)
{
    histogram_add(&map->total, x, y);
    if (passed) {
        histogram_add(&map->passed, x, y);
    }
}

static void add_under_test(plane_figures_t *own, const aim_t *aim, bool passed)
{
    own->windows[0] += (double)aim->window[0];
    own->windows[1] += (double)aim->window[1];
    if (own->over_sensor.total.values) {
        const histogram_t *pixel = &own->in_pixel.total;
        add_to_map(&own->over_sensor, (double)aim->local[0],
                   (double)aim->local[1], passed);
        add_to_map(&own->in_pixel, (double)aim->in_pixel[0] * pixel->x.high,
                   (double)aim->in_pixel[1] * pixel->y.high, passed);
    }
}

static float chi2_per_ndf(const sg_plane_tracks_const_t *tracks, uint32_t row)
{
    return tracks->chi2[row] / sg_maxf((float)tracks->ndf[row], 1);
}

static sg_status_t add_residual(figures_t *figures, const event_t *event,
                                uint32_t row, uint32_t index, sg_error_t *error)
{
    const sg_plane_residuals_const_t *r = &event->residuals;
    const sg_plane_t *plane = &figures->hits.planes[index].plane;
    plane_figures_t *own = &figures->planes[index];
    const float values[] = {r->local0[row], r->local1[row], r->residual0[row],
                            r->residual1[row]};
    const bool on_track = r->on_track[row],
               has_hit = r->measurement[row] != SG_NONE;
    const uint32_t track = r->track_id[row];
    /* A track that scatters more than the beam should points less well. */
    const float scale = sg_maxf(chi2_per_ndf(&event->tracks, track), 1);
    aim_t aim = {.local = {values[0], values[1]},
                 .sigma = {sg_sqrtf(scale * r->var_local0[row]),
                           sg_sqrtf(scale * r->var_local1[row])}};
    bool is_near = has_hit;
    for (int i = 0; i < 2; i++) {
        aim.measures[i] = plane_measures(plane, i);
        aim.window[i] =
            WINDOW_PITCHES * plane->pitch[i] + WINDOW_SIGMAS * aim.sigma[i];
        is_near &= sg_absf(values[RESIDUAL + i]) <= aim.window[i];
    }
    own->n_on_tracks += on_track;
    if (plane->is_under_test ? is_near : on_track) {
        SG_TRY(sample_add(&own->matched, values, error));
    }
    const uint32_t others = event->tracks.n_measurements[track] - on_track;
    const uint32_t most = figures->n_tracking - !plane->is_under_test;
    if (others < sg_min_u32(most, SURE_HITS) ||
        !could_be_seen(figures, event, own, &aim)) {
        return SG_OK;
    }
    ratio_t *ratio = &own->by_others[sg_min_u32(others, MOST_OTHERS)];
    ratio->total++;
    ratio->passed += on_track || is_near;
    history_count(&own->history, on_track || is_near, 1);
    if (plane->is_under_test) {
        add_under_test(own, &aim, is_near);
    }
    return plane->is_under_test && has_hit
               ? sample_add(&own->nearest, values, error)
               : SG_OK;
}

sg_status_t figures_add(figures_t *figures, const event_t *event,
                        sg_error_t *error)
{
    SG_TRY(figures->planes ? SG_OK
                           : open_figures(figures, event->planes, error));
    for (uint32_t i = 0; i < figures->hits.n_planes; i++) {
        history_open_event(&figures->planes[i].history, event->id);
    }
    history_open_event(&figures->history, event->id);
    history_count(&figures->history, 0, SG_SIZE(event->measurements.rows));
    const sg_plane_tracks_const_t *t = &event->tracks;
    const uint32_t count = SG_SIZE(t->rows);
    figures->n_tracks += count;
    figures->n_events_with_tracks += count > 0;
    SG_TRY(sample_add(&figures->counts, &(float){(float)count}, error));
    for (uint32_t i = 0; i < count; i++) {
        const float values[] = {chi2_per_ndf(t, i), t->tx[i], t->ty[i],
                                (float)t->n_measurements[i]};
        SG_TRY(sample_add(&figures->tracks, values, error));
        history_count(&figures->history, t->n_measurements[i], 0);
        figures->n_on_all_planes += t->n_measurements[i] >= figures->n_tracking;
        figures->fewest_hits =
            sg_min_u32(figures->fewest_hits, t->n_measurements[i]);
    }
    for (uint32_t row = 0; row < SG_SIZE(event->residuals.rows); row++) {
        const uint32_t index =
            hit_maps_index(&figures->hits, event->residuals.plane[row]);
        if (index != SG_NONE && event->residuals.track_id[row] < count) {
            SG_TRY(add_residual(figures, event, row, index, error));
        }
    }
    return SG_OK;
}

/* A plane is judged by tracks that would have been found without it. */
sg_status_t figures_close(figures_t *figures, sg_error_t *error)
{
    if (!figures->planes) {
        return SG_OK;
    }
    const uint32_t least = sg_min_u32(figures->fewest_hits, MOST_OTHERS);
    for (uint32_t i = 0; i < figures->hits.n_planes; i++) {
        plane_figures_t *own = &figures->planes[i];
        for (uint32_t k = figures->hits.planes[i].plane.is_under_test ? 0
                                                                      : least;
             k <= MOST_OTHERS; k++) {
            own->efficiency.passed += own->by_others[k].passed;
            own->efficiency.total += own->by_others[k].total;
        }
        for (uint32_t k = 0; k < 2; k++) {
            SG_TRY(sample_quantiles(&own->matched, RESIDUAL + k,
                                    &own->residuals[k], error));
            SG_TRY(sample_quantiles(&own->nearest, RESIDUAL + k,
                                    &own->nearest_residuals[k], error));
        }
    }
    for (uint32_t k = 0; k < N_TRACK_COLUMNS; k++) {
        SG_TRY(sample_quantiles(&figures->tracks, k, &figures->of_tracks[k],
                                error));
    }
    return sample_quantiles(&figures->counts, 0, &figures->of_counts, error);
}

void figures_free(figures_t *figures)
{
    for (uint32_t i = 0; figures->planes && i < figures->hits.n_planes; i++) {
        const plane_figures_t *own = &figures->planes[i];
        free(own->matched.rows.data);
        free(own->nearest.rows.data);
        free(own->over_sensor.passed.values);
        free(own->over_sensor.total.values);
        free(own->in_pixel.passed.values);
        free(own->in_pixel.total.values);
    }
    free(figures->planes);
    free(figures->next_sensor);
    free(figures->tracks.rows.data);
    free(figures->counts.rows.data);
    hit_maps_free(&figures->hits);
}
