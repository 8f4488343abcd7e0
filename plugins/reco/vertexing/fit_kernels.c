/* Fits the vertices in space while they compete for tracks, and writes them. */
#include "vertex/squares.h"
#include "vertexing.h"

#define LEAST_WEIGHT 0.05f /* of a track that is listed */
#define FAINT 0.01         /* a weight that changes no fit */
#define LEAST_SIZE 1.6f    /* the sum of a vertex's weights */
#define STRAY_SCALE 0.5f   /* as strays spread over several errors of d0 */
#define LOOSENESS 4.0 /* of the axis, in variances, while the fit settles */
#define CROWD 50      /* vertices */
#define VAGUEST 4.5f  /* errors of z there, in their geometric mean */

typedef struct {
    char unused;
} nothing_t;

/* How far the track is to the left of a point, and above it, in errors. */
SG_FN void distances(const ray_t *ray, const float at[3], float out[2])
{
    const float dx = ray->x - at[0], dy = ray->y - at[1];
    const float left = ray->cosine * dy - ray->sine * dx;
    const float ahead = ray->cosine * dx + ray->sine * dy;
    out[0] = left * ray->by_left;
    out[1] = (ray->z - at[2] - ray->cot * ahead - ray->lean * left) * ray->by_z;
}

/* Nearly size * exp(-chi2 / 2). */
SG_FN float claim(const ray_t *ray, const vertex_t *vertex)
{
    float off[2];
    distances(ray, vertex->at, off);
    const float chi2 = sg_minf(off[0] * off[0] + off[1] * off[1], 200);
    float density = sg_fast_divf(64, 64 + chi2);
    for (int i = 0; i < 5; i++) {
        density *= density;
    }
    return vertex->size * density;
}

/* Whether a track and a vertex see each other. Both sides ask the same. */
SG_FN bool is_near(const vertexing_t *a, uint32_t event, uint32_t row,
                   uint32_t k)
{
    const float off = sg_absf(a->z[row] - a->seeds[k].z);
    return off * a->by_z[row] < REACH &&
           off < 0.99f * REACH * a->events[event].widest;
}

SG_FN void axis_at(const axis_t *axis, float z, double at[2])
{
    at[0] = axis->at[0] + axis->tilt[0] * (double)z;
    at[1] = axis->at[1] + axis->tilt[1] * (double)z;
}

/* The seeds are in order of z but for close ones, and stay as they are. */
SG_FN void vertexing_place(SG_UNUSED sg_ctx_t ctx, const vertexing_t *a,
                           uint32_t k)
{
    const uint32_t event = SG_EVENT_OF(a->tracks.rows, k);
    if (k < slots_of(a, event).end) {
        vertex_t *const vertex = &a->slots[k];
        double at[2];
        axis_at(&a->events[event].axis, a->seeds[k].z, at);
        vertex->at[0] = (float)at[0];
        vertex->at[1] = (float)at[1];
        vertex->at[2] = a->seeds[k].z;
        vertex->size = a->seeds[k].size;
    }
}
SG_ITEM_KERNEL(vertexing_place, vertexing_t, 256, 1)

SG_FN void vertexing_share(SG_UNUSED sg_ctx_t ctx, const vertexing_t *a,
                           uint32_t row)
{
    const uint32_t event = SG_EVENT_OF(a->tracks.rows, row);
    const range_t slots = slots_of(a, event);
    const float reach = 2 * REACH * a->events[event].widest, z = a->z[row];
    const ray_t ray = a->rays[row];
    float density = STRAY_SCALE * a->stray[row];
    for (uint32_t k = first_seed(a->seeds, slots, z - reach);
         k < slots.end && a->seeds[k].z < z + reach; k++) {
        density += is_near(a, event, row, k) ? claim(&ray, &a->slots[k]) : 0;
    }
    a->share[row] = 1 / density;
}
SG_ITEM_KERNEL(vertexing_share, vertexing_t, 256, 1)

SG_FN float weight_of(const vertexing_t *a, uint32_t event, uint32_t row,
                      uint32_t k, const vertex_t *vertex)
{
    return is_near(a, event, row, k)
               ? sg_minf(claim(&a->rays[row], vertex) * a->share[row], 1)
               : 0;
}

SG_FN void add_track(squares_t *squares, const ray_t *ray, const float at[3],
                     double weight)
{
    const double c = (double)ray->cosine, s = (double)ray->sine;
    const double cot = (double)ray->cot, lean = (double)ray->lean;
    const double by_left = (double)ray->by_left, by_z = (double)ray->by_z;
    const double left[3] = {-s * by_left, c * by_left, 0};
    const double up[3] = {(lean * s - cot * c) * by_z,
                          -(lean * c + cot * s) * by_z, by_z};
    float off[2];
    distances(ray, at, off);
    add_square(squares, 3, left, (double)off[0], weight);
    add_square(squares, 3, up, (double)off[1], weight);
}

SG_FN void add_axis(squares_t *squares, const axis_t *axis,
                    const double variance[2], const float at[3])
{
    double middle[2];
    axis_at(axis, at[2], middle);
    for (int i = 0; i < 2; i++) {
        const double slopes[3] = {i == 0 ? 1.0 : 0, i == 1 ? 1.0 : 0,
                                  -axis->tilt[i]};
        add_square(squares, 3, slopes, middle[i] - (double)at[i],
                   1 / variance[i]);
    }
}

/* A track that is shared tells less than its weight says, so the errors follow
 * from `sure`, which has the weights' squares. */
SG_FN bool conclude(const vertexing_t *a, uint32_t event, squares_t tracks,
                    squares_t sure, double size, vertex_t *vertex)
{
    squares_t alone = tracks, alone_sure = sure;
    const bool constrained = a->events[event].constrained;
    if (constrained) {
        const axis_t beam = stated_axis(&a->beam);
        const double variance[2] = {a->beam.sigma[0] * a->beam.sigma[0],
                                    a->beam.sigma[1] * a->beam.sigma[1]};
        add_axis(&tracks, &beam, variance, vertex->at);
        add_axis(&sure, &beam, variance, vertex->at);
    }
    if (!solve_squares(&alone, 3) || !solve_squares(&alone_sure, 3) ||
        !solve_squares(&tracks, 3) || !solve_squares(&sure, 3)) {
        return false;
    }
    for (int i = 0; i < 3; i++) {
        vertex->fitted[i] = (float)((double)vertex->at[i] + tracks.pull[i]);
        for (int j = 0; j <= i; j++) {
            vertex->covariance[i * (i + 1) / 2 + j] = (float)sure.matrix[i][j];
        }
    }
    for (int i = 0; i < 3; i++) {
        vertex->free[i] = (float)((double)vertex->at[i] + alone.pull[i]);
        vertex->var_free[i] = (float)alone_sure.matrix[i][i];
    }
    vertex->chi2 = (float)tracks.chi2;
    vertex->ndf = (float)(2 * size - (constrained ? 1 : 3));
    return true;
}

SG_FN vertex_t fitted(sg_ctx_t ctx, const vertexing_t *a, uint32_t event,
                      uint32_t k)
{
    const event_t *e = &a->events[event];
    const range_t near = tracks_near(a, event, a->seeds[k].z, a->seeds[k].z);
    vertex_t vertex = a->slots[k];
    squares_t tracks = no_squares(), sure = no_squares();
    double size = 0;
    SG_FOR_WARP_LANES (ctx, i, near.begin, near.end) {
        const double weight = (double)weight_of(a, event, i, k, &vertex);
        if (weight > FAINT) {
            add_track(&tracks, &a->rays[i], vertex.at, weight);
            if (!a->is_first) {
                add_track(&sure, &a->rays[i], vertex.at, weight * weight);
            }
            size += weight;
        }
    }
    warp_sum_squares(ctx, &tracks, 3);
    size = warp_sum(ctx, size);
    bool holds = a->is_first || size > (double)LEAST_SIZE;
    if (!a->is_first) {
        warp_sum_squares(ctx, &sure, 3);
        holds = holds && conclude(a, event, tracks, sure, size, &vertex);
    }
    if (!a->is_last) {
        const double variance[2] = {LOOSENESS * (double)e->var_across,
                                    LOOSENESS * (double)e->var_across};
        add_axis(&tracks, &e->axis, variance, vertex.at);
        holds = holds && solve_squares(&tracks, 3);
        for (int i = 0; i < 3 && holds; i++) {
            vertex.at[i] += (float)tracks.pull[i];
        }
        vertex.size = (float)size;
    }
    vertex.size = holds ? vertex.size : 0;
    return vertex;
}

SG_FN void vertexing_fit(sg_ctx_t ctx, const vertexing_t *a,
                         SG_UNUSED nothing_t *shared, uint32_t group)
{
    const uint32_t event = group / a->groups;
    const range_t slots = slots_of(a, event);
    FOR_WARP_SLOTS (ctx, a, group, slots, k) {
        const vertex_t vertex = fitted(ctx, a, event, k);
        sg_warp_barrier(ctx);
        if (sg_warp_lane(ctx) == 0) {
            a->slots[k] = vertex;
        }
    }
}
SG_GROUP_KERNEL(vertexing_fit, vertexing_t, nothing_t, 128, 1)

/* In a crowd, a vertex that its tracks fix far less well than the others' do is
 * about as often a blend of strays as a collision. */
SG_FN void vertexing_cull(sg_ctx_t ctx, const vertexing_t *a,
                          SG_UNUSED nothing_t *shared, uint32_t event)
{
    const range_t slots = slots_of(a, event);
    float count = 0, logs = 0;
    if (sg_warp_index(ctx) > 0) {
        return;
    }
    SG_FOR_WARP_LANES (ctx, k, slots.begin, slots.end) {
        if (a->slots[k].size > 0) {
            count += 1;
            logs += sg_logf(a->slots[k].var_free[2]);
        }
    }
    count = warp_sumf(ctx, count);
    const float greatest =
        VAGUEST * VAGUEST * sg_expf(warp_sumf(ctx, logs) / (count + 1e-9f));
    SG_FOR_WARP_LANES (ctx, k, slots.begin, slots.end) {
        vertex_t *const vertex = &a->slots[k];
        if (count >= CROWD && vertex->size > 0 &&
            vertex->var_free[2] > greatest) {
            vertex->size = 0;
        }
    }
}
SG_GROUP_KERNEL(vertexing_cull, vertexing_t, nothing_t, 64, 1)

/* The rows, in its event, of a vertex and of its first track. */
typedef struct {
    uint32_t vertex, link;
} place_t;

SG_FN place_t place_of(sg_ctx_t ctx, const vertexing_t *a, range_t slots,
                       uint32_t k)
{
    const float own = a->slots[k].sum_pt2;
    place_t before = {0, 0}, place;
    SG_FOR_WARP_LANES (ctx, i, slots.begin, slots.end) {
        const vertex_t *other = &a->slots[i];
        if (other->n_tracks &&
            (other->sum_pt2 > own || (other->sum_pt2 == own && i < k))) {
            before.vertex++;
            before.link += other->n_tracks;
        }
    }
    sg_warp_scan(ctx, before.vertex, &place.vertex);
    sg_warp_scan(ctx, before.link, &place.link);
    return place;
}

SG_FN void write_vertex(const vertexing_t *a, uint32_t event,
                        const vertex_t *vertex, place_t place)
{
    const sg_vertices_t *out = &a->vertices;
    const uint32_t row = out->rows.offsets[event] + place.vertex;
    out->vertex_id[row] = place.vertex;
    out->x[row] = vertex->fitted[0];
    out->y[row] = vertex->fitted[1];
    out->z[row] = vertex->fitted[2];
    out->var_x[row] = vertex->covariance[0];
    out->cov_xy[row] = vertex->covariance[1];
    out->var_y[row] = vertex->covariance[2];
    out->cov_xz[row] = vertex->covariance[3];
    out->cov_yz[row] = vertex->covariance[4];
    out->var_z[row] = vertex->covariance[5];
    out->chi2[row] = vertex->chi2;
    out->ndf[row] = vertex->ndf;
    out->n_tracks[row] = vertex->n_tracks;
    out->sum_pt2[row] = vertex->sum_pt2;
    out->constrained[row] = a->events[event].constrained;
    out->free_x[row] = vertex->free[0];
    out->free_y[row] = vertex->free[1];
    out->var_free_x[row] = vertex->var_free[0];
    out->var_free_y[row] = vertex->var_free[1];
    out->leading_track[row] = vertex->leading_track;
    out->first_track[row] = place.link;
}

typedef struct {
    float claim;
    uint32_t track_id;
} leader_t;

SG_FN leader_t better(leader_t one, leader_t other)
{
    return other.claim > one.claim ||
                   (other.claim == one.claim && other.track_id < one.track_id)
               ? other
               : one;
}

SG_FN uint32_t warp_leader(sg_ctx_t ctx, leader_t leader)
{
    for (uint32_t step = SG_WARP / 2; step; step /= 2) {
        const uint32_t lane = sg_warp_lane(ctx) ^ step;
        const leader_t other = {sg_warp_read_float(ctx, leader.claim, lane),
                                sg_warp_read(ctx, leader.track_id, lane)};
        leader = better(leader, other);
    }
    return leader.track_id;
}

/* One loop both counts and writes, so that both see the same weights. */
SG_FN void list_tracks(sg_ctx_t ctx, const vertexing_t *a, uint32_t event,
                       uint32_t k, place_t place, vertex_t *vertex)
{
    const range_t near = tracks_near(a, event, a->seeds[k].z, a->seeds[k].z);
    float sum_pt2 = 0;
    leader_t leader = {-1, SG_NONE};
    vertex->n_tracks = 0;
    for (uint32_t first = near.begin; first < near.end; first += SG_WARP) {
        const uint32_t i = first + sg_warp_lane(ctx);
        const float weight =
            i < near.end ? weight_of(a, event, i, k, vertex) : 0;
        const sg_mask_t listed = sg_warp_ballot(ctx, weight >= LEAST_WEIGHT);
        if (weight >= LEAST_WEIGHT) {
            sum_pt2 += weight * a->rays[i].pt2;
            const leader_t own = {weight > 0.5f ? a->rays[i].pt2 : weight - 1,
                                  a->rays[i].track_id};
            leader = better(leader, own);
        }
        if (weight >= LEAST_WEIGHT && a->writes) {
            const uint32_t row = a->links.rows.offsets[event] + place.link +
                                 vertex->n_tracks + sg_mask_rank(ctx, listed);
            a->links.vertex_id[row] = place.vertex;
            a->links.track_id[row] = a->rays[i].track_id;
            a->links.weight[row] = weight;
        }
        vertex->n_tracks += sg_mask_count(listed);
    }
    vertex->leading_track = warp_leader(ctx, leader);
    vertex->sum_pt2 = warp_sumf(ctx, sum_pt2);
}

/* The first launch leaves counts in the outputs' offsets, to be scanned. */
SG_FN void vertexing_list(sg_ctx_t ctx, const vertexing_t *a,
                          SG_UNUSED nothing_t *shared, uint32_t group)
{
    const uint32_t event = group / a->groups;
    const range_t slots = slots_of(a, event);
    if (a->writes &&
        !(sg_fits(ctx, a->vertices.rows.extent, SG_SIZE(a->vertices.rows)) &&
          sg_fits(ctx, a->links.rows.extent, SG_SIZE(a->links.rows)))) {
        return;
    }
    FOR_WARP_SLOTS (ctx, a, group, slots, k) {
        vertex_t vertex = a->slots[k];
        place_t place = {0, 0};
        if (a->writes && !vertex.n_tracks) {
            continue;
        }
        if (a->writes) {
            place = place_of(ctx, a, slots, k);
        }
        list_tracks(ctx, a, event, k, place, &vertex);
        sg_warp_barrier(ctx);
        if (sg_warp_lane(ctx) == 0 && a->writes) {
            write_vertex(a, event, &vertex, place);
        } else if (sg_warp_lane(ctx) == 0) {
            const bool holds = vertex.n_tracks >= 2;
            a->slots[k].n_tracks = holds ? vertex.n_tracks : 0;
            a->slots[k].sum_pt2 = vertex.sum_pt2;
            sg_atomic_add(&a->vertices.rows.offsets[event], holds ? 1u : 0);
            sg_atomic_add(&a->links.rows.offsets[event], a->slots[k].n_tracks);
        }
    }
}
SG_GROUP_KERNEL(vertexing_list, vertexing_t, nothing_t, 128, 1)
