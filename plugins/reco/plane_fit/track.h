/* A candidate's hits, and the planes on its way. */
#ifndef PLANE_FIT_TRACK_H
#define PLANE_FIT_TRACK_H

#include "plane_fit.h"
#include "stack/information.h"

/* q/p is held to 0 within this many times the usual one. That matters only in a
 * field that hardly bends the track. */
#define LOOSE_QOP 20.0f

typedef struct {
    uint32_t event, first_row; /* of the event's measurements */
    uint32_t begin, end;       /* of its members */
} track_t;

SG_FN track_t track_at(const plane_fit_t *a, uint32_t index)
{
    const sg_track_candidates_const_t *c = &a->candidates;
    track_t t;
    t.event = SG_EVENT_OF(c->rows, index);
    t.first_row = a->input.rows.offsets[t.event];
    t.begin = SG_LIST_BEGIN(c->first_member, c->members, t.event, index);
    t.end = SG_LIST_END(c->first_member, c->rows, c->members, t.event, index);
    return t;
}

SG_FN uint32_t row_of(const plane_fit_t *a, const track_t *t, uint32_t member)
{
    return t->first_row + a->candidates.measurement[member];
}

/* A row whose id is of no sensor is put on another. */
SG_FN plane_hit_t hit_at(const plane_fit_t *a, uint32_t event, uint32_t row)
{
    return plane_hit(
        sg_plane_sensor_near(a->model.block, a->input.geometry_id[row]),
        &a->input, row, depth_of(&a->depths, a->input.rows, event, row));
}

SG_FN bool is_on(const sg_plane_t *plane, const line_t *l)
{
    const float u = in_frame(l, &plane->frame, plane->frame.u);
    const float v = in_frame(l, &plane->frame, plane->frame.v);
    return u >= plane->low[0] && u <= plane->high[0] && v >= plane->low[1] &&
           v <= plane->high[1];
}

SG_FN void advance_to_plane(const model_t *m, line_t *l,
                            const sg_plane_frame_t *f, step_t *step)
{
    if (has_field(m)) {
        advance(m, l, f->centre[2], step);
    }
    advance(m, l, z_on(l, f), step);
}

SG_FN information_t open_fit(const model_t *m, const line_t *reference)
{
    const float usual = usual_per_momentum2(m, slope2(reference)) + 1e-6f;
    return no_information(reference, sg_div(1 / square(LOOSE_QOP), usual));
}

#endif
