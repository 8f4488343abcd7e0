/* A telescope's first constants. Hits of one track lie near each other on
 * neighbouring planes, so their differences have a peak that those of hits
 * from two events lack. Its place is the shift, and its slant the rotation. */
#include "peaks.h"

#define SIGNIFICANT 6.0 /* standard deviations of a peak */
/* A beam of a channel or two correlates about as well with its mirror image. */
#define CLEARER 1.8
#define PARTNERS 3 /* planes that each is tried against */
#define PASSES 3
#define ENOUGH                                                                 \
    0.7 /* share of the correlated hits on tracks, that needs no move */
#define PARALLEL 0.9999 /* the cosine between strips that can be compared */

/* Whether a plane measures along a direction, and is in place there. */
static bool can_tell(const place_t *p, vec_t along, bool must_be_placed)
{
    if (is_pixels(p->layer)) {
        return !must_be_placed || (p->is_placed[0] && p->is_placed[1]);
    }
    const int axis = p->layer->measures[1];
    return p->layer->measures[axis] &&
           (!must_be_placed || p->is_placed[axis]) &&
           sg_abs(vec_dot(axis_of(p->layer, axis), along)) > PARALLEL;
}

static bool is_narrow(const layer_t *layer, vec_t along)
{
    const int axis = sg_abs(vec_dot(axis_of(layer, 1), along)) >
                     sg_abs(vec_dot(axis_of(layer, 0), along));
    return is_beam_narrow(&layer->spots, along.x, along.y, layer->pitch[axis]);
}

/* Tries the axis as stated, and then mirrored or exchanged with the other. */
static sg_status_t try_link(work_t *w, place_t *own, const place_t *other,
                            int axis, uint8_t *link, peak_t *peak,
                            sg_error_t *error)
{
    const vec_t along = axis_of(own->layer, axis), left = left_of(along);
    const vec_t reads[] = {vec_scale(along, -1), left, vec_scale(left, -1)};
    double most = SIGNIFICANT;
    *link = LINK_NONE;
    const bool may_be_turned = !own->is_placed[axis] && !w->by_spots &&
                               !is_narrow(own->layer, along) &&
                               !is_narrow(other->layer, along);
    for (int i = 0; may_be_turned && i < (is_pixels(own->layer) ? 3 : 1); i++) {
        SG_TRY(compare(w, own, other, axis, reads[i], peak, error));
        if (peak->significance > most) {
            most = peak->significance;
            *link = i ? LINK_SWAPPED : LINK_MIRRORED;
        }
    }
    SG_TRY(compare(w, own, other, axis, along, peak, error));
    if (most < CLEARER * peak->significance || *link == LINK_NONE) {
        *link = peak->significance > SIGNIFICANT ? LINK_FOUND : LINK_NONE;
    }
    return SG_OK;
}

/* The planes around one, nearest first; SG_NONE beyond the stack. */
static uint32_t neighbour(const job_t *job, uint32_t plane, uint32_t turn)
{
    const uint32_t away = turn / 2 + 1;
    const uint32_t other = turn % 2 ? plane + away : plane - away;
    return other < job->n_layers && !job->layers[other].is_under_test ? other
                                                                      : SG_NONE;
}

/* Against planes that are placed. If there are none, it is the first, provided
 * that it correlates with any. */
static sg_status_t place_axis(job_t *job, work_t *w, place_t *places,
                              uint32_t plane, int axis, bool may_lead,
                              sg_error_t *error)
{
    layer_t *const layer = &job->layers[plane];
    place_t *const own = &places[plane];
    uint32_t n_tried = 0;
    for (uint32_t turn = 0; turn < 2 * job->n_layers && n_tried < PARTNERS;
         turn++) {
        const uint32_t at = neighbour(job, plane, turn);
        if (at == SG_NONE ||
            !can_tell(&places[at], axis_of(layer, axis), !may_lead)) {
            continue;
        }
        uint8_t link;
        peak_t peak;
        n_tried++;
        SG_TRY(try_link(w, own, &places[at], axis, &link, &peak, error));
        if (link == LINK_FOUND) {
            if (!may_lead) {
                follow_peak(w, peak, &places[at], axis, own);
            }
            own->is_placed[axis] = true;
            layer->link[axis] = w->by_spots ? layer->link[axis] : link;
            layer->n_correlated = peak.excess;
            break;
        }
        if (!own->is_placed[axis] && link > layer->link[axis]) {
            layer->link[axis] = link;
        }
    }
    return SG_OK;
}

static sg_status_t place_plane(job_t *job, work_t *w, place_t *places,
                               uint32_t plane, sg_error_t *error)
{
    const layer_t *layer = &job->layers[plane];
    bool may_lead[2] = {!layer->is_under_test, !layer->is_under_test};
    for (uint32_t i = 0; i < 2 * job->n_layers; i++) {
        may_lead[i % 2] &=
            i / 2 == plane || job->layers[i / 2].is_under_test ||
            !can_tell(&places[i / 2], axis_of(layer, i % 2 == 1), true);
    }
    for (int i = 0; i < 2 * PASSES; i++) {
        const place_t *own = &places[plane];
        const bool is_worth =
            i < 2 ||
            (!may_lead[i % 2] && (own->is_placed[0] || own->is_placed[1]));
        if (layer->measures[i % 2] && is_worth) {
            SG_TRY(place_axis(job, w, places, plane, i % 2, may_lead[i % 2],
                              error));
        }
    }
    return SG_OK;
}

static bool is_placed(const place_t *p)
{
    return p->is_placed[0] == p->layer->measures[0] &&
           p->is_placed[1] == p->layer->measures[1];
}

/* Pixels first, which strips can then lean on; then again those that failed. */
static sg_status_t place_all(job_t *job, work_t *w, place_t *places,
                             sg_error_t *error)
{
    for (uint32_t i = 0; i < 4 * job->n_layers; i++) {
        w->by_spots = i >= 3 * job->n_layers;
        const uint32_t plane = i % job->n_layers;
        const layer_t *layer = &job->layers[plane];
        const uint32_t pass = layer->is_under_test ? 2 : !is_pixels(layer);
        if (i / job->n_layers >= pass && !is_placed(&places[plane])) {
            SG_TRY(place_plane(job, w, places, plane, error));
        }
    }
    return SG_OK;
}

static void move_bodies(job_t *job, const place_t *places)
{
    for (uint32_t b = 0; b < beam_body(job); b++) {
        body_t *const body = &job->bodies[b];
        const place_t *p = &places[body->layer];
        const vec_t lever = vec_sub(body->pivot, p->layer->middle);
        vec_store(vec_along(p->shift, turn_of(p), left_of(lever)), body->moved);
        body->moved[RZ] = turn_of(p);
    }
}

sg_status_t prealign(job_t *job, bool *has_moved, sg_error_t *error)
{
    work_t w = {.n_events = job->maps.n_kept};
    place_t *const places = calloc(job->n_layers, sizeof *places);
    SG_GOT(places);
    for (uint32_t i = 0; i < job->n_layers; i++) {
        layer_t *const layer = &job->layers[i];
        const uint32_t at = hit_maps_index(&job->maps, layer->number);
        layer->spots =
            at == SG_NONE ? layer->spots : job->maps.planes[at].spots;
        layer->measures[0] &= layer->spots.bytes > 0;
        layer->measures[1] &= layer->spots.bytes > 0;
        places[i].layer = layer;
    }
    const sg_status_t status = place_all(job, &w, places, error);
    *has_moved = false;
    for (uint32_t i = 0; i < job->n_layers; i++) {
        const layer_t *layer = &job->layers[i];
        const double share =
            (double)layer->n_hits / greater((double)layer->n_measurements, 1);
        const size_t n_spots = SG_BUFFER_COUNT(layer->spots, spot_t);
        *has_moved |= share * (double)n_spots < ENOUGH * layer->n_correlated;
    }
    if (*has_moved) {
        move_bodies(job, places);
    }
    free(w.pairs[0].data);
    free(w.pairs[1].data);
    free(places);
    return status;
}
