#include "deposit.h"

#include <sagitta/math.h>

#define THICKNESS 0.15 /* mm, of a sensor that states none */
#define STEP 0.005     /* mm, of the walk through it */
#define MAX_PATH 5.0   /* mm, for a track that grazes a sensor */

/* The derivative is by transverse path, as is `path`. */
typedef struct {
    double position[3], derivative[3];
} point_t;

static point_t point_at(const helix_t *helix, double path)
{
    const double half_turn = helix->curvature * path / 2;
    const double chord =
        half_turn != 0 ? path * sg_sin(half_turn) / half_turn : path;
    point_t point = {.position[2] = helix->z + helix->cot_theta * path,
                     .derivative[2] = helix->cot_theta};
    sg_sincos(helix->phi + half_turn, &point.position[1], &point.position[0]);
    point.position[0] *= chord;
    point.position[1] *= chord;
    sg_sincos(helix->phi + 2 * half_turn, &point.derivative[1],
              &point.derivative[0]);
    return point;
}

/* A vector's components along u, v and the normal. */
static void turn(const sg_sensor_t *sensor, const double *global, double *local)
{
    local[0] = local[1] = local[2] = 0;
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        const float normal =
            sensor->u[j] * sensor->v[k] - sensor->u[k] * sensor->v[j];
        local[0] += global[i] * (double)sensor->u[i];
        local[1] += global[i] * (double)sensor->v[i];
        local[2] += global[i] * (double)normal;
    }
}

/* Newton's method. The point is in the sensor's frame. */
static bool cross_plane(const helix_t *helix, const sg_sensor_t *sensor,
                        point_t *local)
{
    const double x = (double)sensor->centre[0], y = (double)sensor->centre[1];
    double path = sg_sqrt(x * x + y * y);
    for (int tries = 0; tries < 10; tries++) {
        point_t point = point_at(helix, path);
        for (int i = 0; i < 3; i++) {
            point.position[i] -= (double)sensor->centre[i];
        }
        turn(sensor, point.position, local->position);
        turn(sensor, point.derivative, local->derivative);
        if (sg_abs(local->derivative[2]) < 1e-6) {
            return false;
        }
        if (sg_abs(local->position[2]) < 1e-6) {
            return true;
        }
        path -= local->position[2] / local->derivative[2];
        if (!(path > 0 && sg_abs(path * helix->curvature) < SG_PI)) {
            return false;
        }
    }
    return false;
}

static uint32_t channel_at(const float *edges, uint32_t bins, double position)
{
    if (!(position >= (double)edges[0] && position < (double)edges[bins])) {
        return SG_NONE;
    }
    uint32_t low = 0;
    while (bins > 1) {
        const uint32_t half = bins / 2;
        low += (double)edges[low + half] <= position ? half : 0;
        bins -= half;
    }
    return low;
}

static sg_status_t walk(const sg_sensor_t *sensor, const point_t *middle,
                        sg_cell_list_t *cells, sg_error_t *error)
{
    const double *const d = middle->derivative;
    const double norm = sg_sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
    const float stated = sg_sensor_thickness(
        cells->detector, (uint32_t)(sensor - sg_sensors(cells->detector)));
    const double thickness = stated > 0 ? (double)stated : THICKNESS;
    const double path = fmin(thickness * norm / sg_abs(d[2]), MAX_PATH);
    const uint32_t steps = (uint32_t)(path / STEP);
    uint32_t open[2] = {SG_NONE, SG_NONE}, since = 0;
    for (uint32_t step = 0; step <= steps; step++) {
        const double along = ((step + 0.5) / steps - 0.5) * path / norm;
        uint32_t now[2] = {SG_NONE, SG_NONE};
        for (int i = 0; i < 2 && step < steps; i++) {
            const sg_readout_axis_t axis = sensor->axes[i];
            now[i] = channel_at(
                sg_edges(cells->detector) + axis.first_edge, axis.bins,
                middle->position[i] + along * d[i] - (double)sensor->shift[i]);
        }
        if (now[0] == open[0] && now[1] == open[1]) {
            continue;
        }
        if (open[0] != SG_NONE && open[1] != SG_NONE) {
            SG_TRY(sg_add_cell(cells, sensor->key, open[0], open[1],
                               (float)(path * (step - since) / steps), error));
        }
        memcpy(open, now, sizeof open);
        since = step;
    }
    return SG_OK;
}

/* How far a sensor reaches from its centre along each of its axes. */
static double half_size(const sg_modules_t *detector, const sg_sensor_t *sensor,
                        int axis)
{
    const float *edges = sg_edges(detector) + sensor->axes[axis].first_edge;
    return (double)(sg_maxf(-edges[0], edges[sensor->axes[axis].bins]) +
                    sg_absf(sensor->shift[axis]));
}

sg_status_t deposit(const helix_t *helix, sg_cell_list_t *cells,
                    sg_error_t *error)
{
    const sg_modules_t *detector = cells->detector;
    const double sine = sg_sin(helix->phi), cosine = sg_cos(helix->phi);
    const double k = helix->curvature;
    for (uint32_t i = 0; i < detector->n_sensors; i++) {
        const sg_sensor_t *sensor = &sg_sensors(detector)[i];
        const double half_u = half_size(detector, sensor, 0) + MAX_PATH;
        const double half_v = half_size(detector, sensor, 1) + MAX_PATH;
        /* At a distance d from the helix's circle, |aside| = d + k d^2 / 2. */
        const double x = (double)sensor->centre[0];
        const double y = (double)sensor->centre[1];
        const double aside = y * cosine - x * sine - k * (x * x + y * y) / 2;
        const double reach =
            half_u * (double)(sg_absf(sensor->u[0]) + sg_absf(sensor->u[1])) +
            half_v * (double)(sg_absf(sensor->v[0]) + sg_absf(sensor->v[1]));
        point_t local;
        if (sg_abs(aside) < reach * (1 + sg_abs(k) * reach) &&
            cross_plane(helix, sensor, &local) &&
            sg_abs(local.position[0]) < half_u &&
            sg_abs(local.position[1]) < half_v) {
            SG_TRY(walk(sensor, &local, cells, error));
        }
    }
    return SG_OK;
}
