/* The layers that a helix crosses, one after another. Barrels and discs are
 * each in order, so the next layer is the nearer of the next of each. */
#ifndef FINDING_ROUTE_H
#define FINDING_ROUTE_H

#include "filter.h"

#define EDGE_SIGMAS 2.5f
#define GRAZING 0.25f /* the cosine at which a track meets a barrel */
/* From which a track may return, over the outer radius. */
#define FARTHEST_TURN 1.5f

typedef struct {
    int32_t inside; /* the barrel just inside the track, or -1 */
    int32_t disc;   /* the next one */
    int32_t disc_step;
    bool outwards;
} route_t;

enum { AT_LAYER, AT_TURN, AT_END };

typedef struct {
    uint32_t kind, layer;
    float s;
    float along;
    bool is_sure; /* the track is well inside the layer's edges */
} stop_t;

/* From a place, or from a hit on `layer` if that is not SG_NONE. */
SG_FN route_t route_from(const finding_t *a, const helix_t *h, uint32_t layer,
                         bool outwards)
{
    const sg_layer_t *layers = a->layers.layers;
    const int32_t n_barrels = (int32_t)a->layers.size.n_barrels;
    const float r = sg_fast_sqrtf(sg_dot_xy(h->at, h->at));
    route_t route = {-1, n_barrels, h->slope < 0 ? -1 : 1, outwards};
    while (route.inside + 1 < n_barrels && layers[route.inside + 1].at < r) {
        route.inside++;
    }
    for (int32_t end = (int32_t)a->layers.size.n_layers; route.disc < end;) {
        const int32_t middle = (route.disc + end) / 2;
        const bool is_below = layers[middle].at < h->at.z;
        route.disc = is_below ? middle + 1 : route.disc;
        end = is_below ? end : middle;
    }
    route.disc -= h->slope < 0;
    if (layer != SG_NONE && is_disc(a, layer)) {
        route.disc = (int32_t)layer + route.disc_step;
    } else if (layer != SG_NONE) {
        route.inside = (int32_t)layer - !outwards;
    }
    return route;
}

SG_FN bool has_passed(const finding_t *a, const route_t *route, uint32_t layer)
{
    return is_disc(a, layer)
               ? (route->disc - (int32_t)layer) * route->disc_step > 0
               : ((int32_t)layer <= route->inside) == route->outwards;
}

/* The next barrel or, before it, the place where the track turns round. */
SG_FN stop_t barrel_stop(const finding_t *a, const route_t *route, bearing_t b,
                         float omega)
{
    const int32_t layer = route->inside + route->outwards;
    stop_t stop = {AT_LAYER, (uint32_t)layer, SG_FAR, 0, false};
    if (layer >= 0 && layer < (int32_t)a->layers.size.n_barrels) {
        stop.s = path_to_radius(b, omega, a->layers.layers[layer].at,
                                route->outwards);
    }
    if (stop.s < SG_FAR) {
        return stop;
    }
    const float radius = sg_fast_divf(1, sg_absf(omega));
    const float apex = 2 * radius + with_sign(1, omega) * impact_of(b, omega);
    stop.kind = AT_TURN;
    if (!route->outwards) {
        stop.s = path_to_perigee(b, omega);
        stop.s += stop.s < -radius ? TWO_PI * radius : 0;
    } else if (sg_absf(apex) < FARTHEST_TURN * a->layers.size.r_max) {
        stop.s = path_to_perigee(b, omega);
        stop.s += (stop.s > radius ? -SG_PI_F : SG_PI_F) * radius;
    } else {
        stop.kind = AT_END;
    }
    return stop;
}

SG_FN stop_t disc_stop(const finding_t *a, const route_t *route,
                       const helix_t *h)
{
    stop_t stop = {AT_END, (uint32_t)route->disc, SG_FAR, 0, false};
    if (route->disc >= (int32_t)a->layers.size.n_barrels &&
        route->disc < (int32_t)a->layers.size.n_layers &&
        h->slope * (float)route->disc_step > 1e-4f) {
        stop.kind = AT_LAYER;
        stop.s =
            sg_fast_divf(a->layers.layers[route->disc].at - h->at.z, h->slope);
    }
    return stop;
}

/* Whether the track may touch the layer of a stop. */
SG_FN bool touches(const finding_t *a, const filter_t *f, bearing_t b,
                   stop_t *stop)
{
    const sg_layer_t *layer = &a->layers.layers[stop->layer];
    const float s = stop->s, steep = sg_absf(f->h.slope);
    float blur = 1.5f * layer->depth + sg_absf(a->beam.x) + sg_absf(a->beam.y);
    float variance = f->c[HEIGHT][HEIGHT] +
                     s * (2 * f->c[HEIGHT][SLOPE] + s * f->c[SLOPE][SLOPE]);
    if (layer->is_disc) {
        const float omega = omega_of(f);
        const float half = 0.5f * omega * s;
        const float within =
            half - SG_PI_F * sg_floorf(half * (1 / SG_PI_F) + 0.5f);
        const float chord = sg_fast_divf(2 * within * sinc(within), omega);
        const float cosine = 1 - 0.5f * square(within * sinc(0.5f * within));
        stop->along =
            sg_fast_sqrtf(sg_maxf(b.r2 + chord * (2 * b.outwards * cosine +
                                                  chord * (1 + omega * b.left)),
                                  0));
        blur += sg_fast_divf(layer->depth, steep) - 1.5f * layer->depth;
        variance = sg_fast_divf(variance, steep * steep);
    } else {
        stop->along = f->h.at.z + s * f->h.slope;
        blur *= steep;
    }
    blur += EDGE_SIGMAS * sg_fast_sqrtf(sg_maxf(variance, 0));
    const float inside =
        sg_minf(stop->along - layer->low, layer->high - stop->along);
    stop->is_sure = inside > blur;
    return inside > (layer->n_sensors ? -blur : 0);
}

/* Takes the route on to its next stop. It stops at `target` in any case. */
SG_FN stop_t next_stop(const finding_t *a, const filter_t *f, route_t *route,
                       uint32_t target)
{
    const bearing_t b = bearing_of(&f->h);
    const float omega = omega_of(f);
    stop_t barrel = barrel_stop(a, route, b, omega);
    stop_t disc = disc_stop(a, route, &f->h);
    for (;;) {
        const bool takes_disc = disc.s < barrel.s;
        stop_t stop = takes_disc ? disc : barrel;
        if (stop.kind != AT_LAYER) {
            const float z = f->h.at.z + stop.s * f->h.slope;
            if (!(z > a->layers.size.z_min && z < a->layers.size.z_max)) {
                stop.kind = AT_END;
            }
            route->outwards = !route->outwards;
            return stop;
        }
        route->disc += takes_disc ? route->disc_step : 0;
        route->inside += takes_disc ? 0 : route->outwards ? 1 : -1;
        if (touches(a, f, b, &stop) || stop.layer == target) {
            return stop;
        }
        if (takes_disc) {
            disc = disc_stop(a, route, &f->h);
        } else {
            barrel = barrel_stop(a, route, b, omega);
        }
    }
}

SG_FN void pass_through(const finding_t *a, filter_t *f, const stop_t *stop)
{
    const sg_layer_t *layer = &a->layers.layers[stop->layer];
    const bearing_t b = bearing_of(&f->h);
    cross_matter(
        a, f,
        a->layers.matter[stop->layer * SG_LAYER_STEPS +
                         sg_layer_step(layer, stop->along)],
        layer->is_disc
            ? f->h.slope
            : off_zero(b.outwards * sg_fast_rsqrtf(b.r2 + 1e-6f), GRAZING));
}

/* The barrel that a track which has just turned round may run along, or none.
 */
SG_FN uint32_t grazed(const finding_t *a, const filter_t *f,
                      const route_t *route)
{
    const uint32_t index = (uint32_t)(route->inside + !route->outwards);
    if (index >= a->layers.size.n_barrels) {
        return SG_NONE;
    }
    const sg_layer_t *layer = &a->layers.layers[index];
    const float gap =
        sg_absf(sg_fast_sqrtf(sg_dot_xy(f->h.at, f->h.at)) - layer->at);
    const float margin = EDGE_SIGMAS * sg_fast_sqrtf(sg_absf(f->c[LEFT][LEFT]));
    return layer->n_sensors && gap < layer->depth + margin ? index : SG_NONE;
}

#endif
