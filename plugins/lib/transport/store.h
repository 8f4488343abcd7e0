/* The kernels' side of args.h: which tracks a lane takes, how it stores their
 * records, and how those reach their rows. */
#ifndef SAGITTA_TRANSPORT_STORE_H
#define SAGITTA_TRANSPORT_STORE_H

#include "args.h"
#include <sagitta/physics/transport.h>

/* A track's place in the store. */
typedef struct {
    uint32_t row, chunk, count;
} cursor_t;

/* A track's state, at a surface or not. */
typedef struct __attribute__((aligned(16))) {
    sg_vec_t r, d;
    sg_real_t qop, momentum, t, path;
    uint32_t surface, zone;
} waypoint_t;

SG_STATIC_ASSERT(sizeof(waypoint_t) ==
                     RECORD_BYTES(WAYPOINT_REALS, sizeof(sg_real_t)),
                 "the host sizes the store");

/* The row of this lane's next track, or SG_NONE. */
SG_FN uint32_t track_row(const transport_args_t *args, uint32_t index)
{
    if (index >= SG_SIZE(args->tracks.rows)) {
        return SG_NONE;
    }
    return args->order ? args->order[index] : index;
}

/* A kernel that calls `follow(ctx, args, motion, row)` for each track. */
#define TRANSPORT_KERNEL(name, follow, motion, groups_per_unit)                \
    SG_FN void name(sg_ctx_t ctx, const transport_args_t *args, char *shared,  \
                    uint32_t group)                                            \
    {                                                                          \
        (void)shared;                                                          \
        for (uint32_t i = 0; i < GROUP_TRACKS; i += ctx.lanes) {               \
            follow(ctx, args, motion,                                          \
                   track_row(args, group *GROUP_TRACKS + i + ctx.lane));       \
        }                                                                      \
    }                                                                          \
    SG_GROUP_KERNEL(name, transport_args_t, char, GROUP_TRACKS, groups_per_unit)

/* A kernel that calls `gather(args, slot)` for each slot of the store. */
#define GATHER_KERNEL(name, gather)                                            \
    SG_FN void name(sg_ctx_t ctx, const transport_args_t *args, uint32_t slot) \
    {                                                                          \
        (void)ctx;                                                             \
        gather(args, slot);                                                    \
    }                                                                          \
    SG_ITEM_KERNEL(name, transport_args_t, 256, 1)

/* Kernels in double precision choose their motion as they run. */
SG_FN uint32_t any_motion(const transport_args_t *args)
{
    return args->config.motion == SG_MAPPED ? SG_MAPPED : SG_UNIFORM;
}

/* The slot for a track's next record, or SG_NONE if the pool has run out, in
 * which case the batch will be replayed. */
SG_FN uint32_t next_slot(const transport_args_t *args, cursor_t *cursor)
{
    const store_t *store = &args->store;
    const uint32_t step = cursor->count++;
    if (store->mode == RECORD_FINAL) {
        return cursor->row;
    }
    if (step % CHUNK_RECORDS == 0 && step > 0) {
        const uint32_t pooled = sg_atomic_add(store->n_pooled, 1);
        cursor->chunk = SG_NONE;
        if (pooled < store->pool.capacity) {
            const chunk_t chunk = {cursor->row, step};
            store->chunks[pooled] = chunk;
            cursor->chunk = SG_SIZE(args->tracks.rows) + pooled;
        }
    }
    return cursor->chunk == SG_NONE
               ? SG_NONE
               : cursor->chunk * CHUNK_RECORDS + step % CHUNK_RECORDS;
}

SG_FN void close_cursor(const transport_args_t *args, const cursor_t *cursor)
{
    if (args->store.mode != RECORD_NOTHING) {
        args->store.counts[cursor->row] = cursor->count;
    }
}

SG_FN waypoint_t waypoint_of(const sg_transport_t *transport)
{
    const sg_track_t *track = &transport->track;
    const waypoint_t waypoint = {track->r,
                                 track->d,
                                 track->qop,
                                 sg_momentum(track),
                                 track->t,
                                 track->path,
                                 transport->navigator.surface,
                                 transport->navigator.zone};
    return waypoint;
}

/* Where the record in a slot belongs. */
typedef struct {
    uint32_t track, step, row; /* no row if the slot is unused */
} destination_t;

SG_FN destination_t destination_of(const transport_args_t *args, uint32_t slot)
{
    const store_t *store = &args->store;
    if (store->mode == RECORD_FINAL) {
        const destination_t last = {
            slot, sg_max_u32(store->counts[slot], 1) - 1, slot};
        return last;
    }
    const uint32_t n_tracks = SG_SIZE(args->tracks.rows);
    chunk_t chunk = {slot / CHUNK_RECORDS, 0};
    if (chunk.track >= n_tracks) {
        chunk = store->chunks[chunk.track - n_tracks];
    }
    const uint32_t step = chunk.first + slot % CHUNK_RECORDS;
    const destination_t to = {chunk.track, step,
                              step < store->counts[chunk.track]
                                  ? store->firsts[chunk.track] + step
                                  : SG_NONE};
    return to;
}

SG_FN void write_head(const transport_args_t *args, destination_t to,
                      uint32_t surface, uint32_t zone)
{
    const sg_geometry_t *geometry = &args->config.geometry;
    const record_head_t *head = &args->head;
    const bool on = surface != SG_NONE;
    const uint32_t flags = on ? geometry->surfaces[surface].flags : 0;
    head->track_id[to.row] = args->tracks.track_id[to.track];
    head->step[to.row] = to.step;
    head->volume[to.row] =
        zone == SG_NONE ? -1 : (int32_t)geometry->zone_volumes[zone];
    head->surface[to.row] = on ? (int32_t)surface : -1;
    head->type[to.row] = flags & SG_IS_PORTAL      ? SG_SURFACE_PORTAL
                         : flags & SG_IS_SENSITIVE ? SG_SURFACE_SENSITIVE
                         : on                      ? SG_SURFACE_PASSIVE
                                                   : -1;
    head->geometry_id[to.row] = on ? geometry->sources[surface] : SG_NO_SOURCE;
}

SG_FN sg_local_t local_of(const transport_args_t *args,
                          const waypoint_t *waypoint)
{
    const sg_local_t none = {0, 0};
    return waypoint->surface == SG_NONE
               ? none
               : sg_local(&args->config.geometry.surfaces[waypoint->surface],
                          waypoint->r, waypoint->d);
}

/* For views with the columns of SG_PATH_LENGTH and SG_POSITION, and with those
 * of SG_MOTION. */
#define WRITE_PLACE(out, row, waypoint)                                        \
    ((out)->path[row] = (waypoint).path, (out)->x[row] = (waypoint).r.x,       \
     (out)->y[row] = (waypoint).r.y, (out)->z[row] = (waypoint).r.z)
#define WRITE_MOTION(out, row, waypoint)                                       \
    ((out)->t[row] = (waypoint).t,                                             \
     (out)->px[row] = (waypoint).momentum * (waypoint).d.x,                    \
     (out)->py[row] = (waypoint).momentum * (waypoint).d.y,                    \
     (out)->pz[row] = (waypoint).momentum * (waypoint).d.z)

SG_FN void write_summary(const transport_args_t *args, uint32_t row,
                         const sg_transport_t *transport)
{
    const VIEW(sg_summary) *out = COLUMNS(args->totals.summary);
    if (!out->status) {
        return;
    }
    waypoint_t end = waypoint_of(transport);
    end.momentum = transport->status == SG_TRACK_BAD_START ? 0 : end.momentum;
    out->track_id[row] = args->tracks.track_id[row];
    out->status[row] = transport->status;
    out->finished[row] = transport->status == SG_TRACK_LEFT_WORLD;
    out->n_surfaces[row] = transport->n_surfaces;
    out->n_steps[row] = transport->n_steps;
    WRITE_PLACE(out, row, end);
    WRITE_MOTION(out, row, end);
}

#endif
