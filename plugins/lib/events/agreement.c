#include "agreement.h"

#include <sagitta/math.h>
#include <sagitta/text/file.h>

#define OFF_PLANE 3.0f /* mm */
#define OFF_EDGE 6.0f
#define OFF_SHARE 0.02 /* of the hits may pass those limits */
#define STRAY 5.0f     /* and none this many times */

#define APART 3.0f    /* mm, between a hit's point and its readout */
#define STRETCH 0.02f /* of the way between two hits of one module */
#define TWIST 0.01f   /* rad */
/* Of a volume's hits or pairs. Measurements may well have outliers. */
#define CELLS_SHARE 0.2
#define MEASUREMENTS_SHARE 0.7

static float normal_of(const sg_sensor_t *sensor, int axis)
{
    const int i = (axis + 1) % 3, j = (axis + 2) % 3;
    return sensor->u[i] * sensor->v[j] - sensor->u[j] * sensor->v[i];
}

void sg_to_local(const sg_sensor_t *sensor, const float point[3],
                 float local[3])
{
    const float *const u = sensor->u, *const v = sensor->v;
    const float normal[] = {normal_of(sensor, 0), normal_of(sensor, 1),
                            normal_of(sensor, 2)};
    double sums[3] = {0};
    for (int i = 0; i < 3; i++) {
        const double way = (double)point[i] - (double)sensor->centre[i];
        sums[0] += way * (double)u[i];
        sums[1] += way * (double)v[i];
        sums[2] += way * (double)normal[i];
    }
    for (int i = 0; i < 3; i++) {
        local[i] = (float)sums[i];
    }
}

void sg_carry_point(const sg_modules_t *from, const sg_modules_t *to,
                    uint64_t id, float point[3])
{
    const uint32_t index = from == to ? SG_NONE : sg_find_sensor(from, id);
    if (index == SG_NONE) {
        return;
    }
    const sg_sensor_t *sensor = sg_sensors(to) + index;
    float local[3];
    sg_to_local(sg_sensors(from) + index, point, local);
    for (int i = 0; i < 3; i++) {
        point[i] = sensor->centre[i] +
                   (local[0] * sensor->u[i] + local[1] * sensor->v[i] +
                    local[2] * normal_of(sensor, i));
    }
}

float sg_beyond_edge(const sg_modules_t *detector, const sg_sensor_t *sensor,
                     const float local[2])
{
    float beyond = 0;
    for (int i = 0; i < 2; i++) {
        const float *edges = sg_edges(detector) + sensor->axes[i].first_edge;
        beyond =
            sg_maxf(beyond, sg_maxf(edges[0] - local[i],
                                    local[i] - edges[sensor->axes[i].bins]));
    }
    return beyond;
}

void sg_note_place(sg_places_t *places, const sg_modules_t *detector,
                   const sg_sensor_t *sensor, const float local[3], float slack,
                   uint64_t line)
{
    if (!sensor || !sensor->placed) {
        return;
    }
    const float beyond = sg_beyond_edge(detector, sensor, local);
    const float height = sg_absf(local[2]);
    const float off = sg_maxf(height / OFF_PLANE, (beyond - slack) / OFF_EDGE);
    sg_count(&places->off, off > 1);
    if (off > places->worst) {
        *places = (sg_places_t){places->off, off, sg_maxf(height, beyond),
                                sensor->key, line};
    }
}

sg_status_t sg_check_places(const sg_places_t *places, const char *path,
                            sg_error_t *error)
{
    if (places->worst <= STRAY && !sg_too_many(places->off, OFF_SHARE)) {
        return SG_OK;
    }
    const sg_id_name_t name = sg_id_name(places->worst_module);
    return SG_BAD_LINE(
        error, path, places->worst_line,
        "found a hit %.1f mm off its module %s, and %zu of %zu hits "
        "far off theirs; expected them on the sensors. Are they of "
        "another detector, or not in mm?",
        (double)places->worst_mm, name.text, places->off.odd, places->off.all);
}

void sg_place_channels(sg_buffer_t *sightings, const sg_modules_t *detector)
{
    for (size_t row = 0; row < SG_BUFFER_COUNT(*sightings, sg_sighting_t);
         row++) {
        sg_sighting_t *hit = SG_BUFFER_ITEMS(*sightings, sg_sighting_t) + row;
        for (int i = 0; hit->sensor && i < 2 && hit->low[i] <= hit->high[i];
             i++) {
            const float *edges =
                sg_edges(detector) + hit->sensor->axes[i].first_edge;
            hit->low[i] = edges[(uint32_t)hit->low[i]] + hit->sensor->shift[i];
            hit->high[i] =
                edges[(uint32_t)hit->high[i] + 1] + hit->sensor->shift[i];
        }
    }
}

/* From a hit's point to the middle of its readout, on the sensor. */
typedef struct {
    float at[3], miss[2], slack[2];
    bool known;
} residual_t;

static residual_t residual_of(const sg_sighting_t *hit)
{
    residual_t r = {.known = true};
    sg_to_local(hit->sensor, hit->point, r.at);
    for (int i = 0; i < 2; i++) {
        r.slack[i] = hit->high[i] / 2 - hit->low[i] / 2;
        r.miss[i] = hit->low[i] + r.slack[i] - r.at[i];
    }
    return r;
}

/* Moving a module shifts all its residuals alike. Another pitch does not. */
static bool is_stretched(const residual_t *a, const residual_t *b)
{
    bool stretched = false;
    for (int i = 0; i < 2; i++) {
        stretched |= sg_absf(a->miss[i] - b->miss[i]) >
                     a->slack[i] + b->slack[i] +
                         STRETCH * sg_absf(a->at[i] - b->at[i]) +
                         TWIST * sg_absf(a->at[!i] - b->at[!i]);
    }
    return stretched;
}

typedef struct {
    sg_tally_t apart, stretched;
} volume_t;

static void compare(const sg_buffer_t *sightings, const sg_modules_t *detector,
                    residual_t *latest, volume_t *volumes)
{
    for (size_t row = 0; row < SG_BUFFER_COUNT(*sightings, sg_sighting_t);
         row++) {
        const sg_sighting_t *hit =
            SG_BUFFER_ITEMS(*sightings, sg_sighting_t) + row;
        if (!hit->sensor || !hit->sensor->placed || hit->n_points != 1 ||
            hit->low[0] > hit->high[0]) {
            continue;
        }
        const residual_t r = residual_of(hit);
        residual_t *const before = &latest[hit->sensor - sg_sensors(detector)];
        volume_t *const volume = &volumes[sg_volume_of(hit->geometry_id)];
        sg_count(&volume->apart, sg_absf(r.miss[0]) > r.slack[0] + APART ||
                                     sg_absf(r.miss[1]) > r.slack[1] + APART);
        if (before->known) {
            sg_count(&volume->stretched, is_stretched(&r, before));
        }
        *before = r;
    }
}

sg_status_t sg_check_sightings(const sg_buffer_t *sightings,
                               const sg_modules_t *detector, bool cells,
                               const char *path, const char *points_path,
                               sg_error_t *error)
{
    if (!detector) {
        return SG_OK;
    }
    volume_t volumes[SG_MAX_VOLUME + 1] = {0};
    residual_t *const latest = calloc(detector->n_sensors + 1, sizeof *latest);
    SG_GOT(latest);
    compare(sightings, detector, latest, volumes);
    free(latest);
    const double share = cells ? CELLS_SHARE : MEASUREMENTS_SHARE;
    for (uint32_t i = 0; i < SG_COUNT(volumes); i++) {
        const sg_tally_t apart = volumes[i].apart, pairs = volumes[i].stretched;
        if (sg_too_many(apart, share) || sg_too_many(pairs, share)) {
            return SG_FAIL(
                error, SG_ERROR_INPUT,
                "%s: found %s that lie elsewhere on their modules than the "
                "hits "
                "of %s: in volume %u, %zu of %zu by over %g mm, and %zu of %zu "
                "pairs at another distance. %s of another event?",
                path, cells ? "cells" : "measurements", points_path, i,
                apart.odd, apart.all, (double)APART, pairs.odd, pairs.all,
                cells ? "Were they made with another pitch or digitization, or "
                        "is one file"
                      : "Are they not in mm, or is one file");
        }
    }
    return SG_OK;
}

sg_status_t sg_check_gaps(sg_gaps_t gaps, double share, const char *cells_path,
                          const char *hits_path, sg_error_t *error)
{
    double chance = 1; /* of the last run, at the rate of the others */
    for (size_t i = 0; i < gaps.last_run && chance > 1e-9; i++) {
        chance *=
            (double)(gaps.bare.odd - gaps.last_run) / (double)gaps.bare.all;
    }
    const bool cut = gaps.last_run >= SG_FEW && chance <= 1e-9;
    if (!cut && !sg_too_many(gaps.bare, share)) {
        return SG_OK;
    }
    return SG_FAIL(error, SG_ERROR_INPUT,
                   "%s: found no cells for %zu of the %zu hits of %s, expected "
                   "some for each. Is the file cut short%s? `from: hits` needs "
                   "no cells",
                   cells_path, gaps.bare.odd, gaps.bare.all, hits_path,
                   cut ? "" : ", or of another event");
}
