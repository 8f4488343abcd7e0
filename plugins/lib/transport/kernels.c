/* The kernels before and after transport that need no geometry. */
#include "args.h"
#include <sagitta/kernel.h>

enum { BUCKETS = 512, SORT_LANES = 512 };

typedef struct {
    uint32_t start[BUCKETS];
    uint16_t bucket[TILE_TRACKS];
} tile_t;

/* Tracks of like polar angle meet like surfaces, and so keep a warp's lanes in
 * step. The order has no effect on any result. */
SG_FN void transport_sort(sg_ctx_t ctx, const transport_args_t *args,
                          tile_t *tile, uint32_t group)
{
    const sg_tracks_const_t *tracks = &args->tracks;
    const uint32_t first = group * TILE_TRACKS;
    const uint32_t size = SG_SIZE(tracks->rows);
    const uint32_t count =
        first < size ? sg_min_u32(size - first, TILE_TRACKS) : 0;
    SG_FOR_LANES (ctx, i, 0, BUCKETS) {
        tile->start[i] = 0;
    }
    sg_barrier(ctx);
    SG_FOR_LANES (ctx, i, 0, count) {
        const sg_vec_t p =
            sg_vec(SG_R(tracks->px[first + i]), SG_R(tracks->py[first + i]),
                   SG_R(tracks->pz[first + i]));
        const sg_real_t turn = sg_turn(sg_root(sg_dot_xy(p, p)), p.z);
        tile->bucket[i] =
            (uint16_t)sg_clamp(turn * BUCKETS / 2, 0, BUCKETS - 1);
        sg_shared_add(&tile->start[tile->bucket[i]], 1);
    }
    sg_barrier(ctx);
    uint32_t before = first;
    for (uint32_t base = 0; base < BUCKETS; base += ctx.lanes) {
        const uint32_t i = base + ctx.lane;
        uint32_t total;
        const uint32_t start =
            sg_group_scan(ctx, i < BUCKETS ? tile->start[i] : 0, &total);
        if (i < BUCKETS) {
            tile->start[i] = before + start;
        }
        before += total;
    }
    sg_barrier(ctx);
    SG_FOR_LANES (ctx, i, 0, count) {
        args->order[sg_shared_add(&tile->start[tile->bucket[i]], 1)] =
            first + i;
    }
}
SG_GROUP_KERNEL(transport_sort, transport_args_t, tile_t, SORT_LANES, 1)

/* Sizes the outputs, for each event and for the end of the last. */
SG_FN void transport_offsets(sg_ctx_t ctx, const transport_args_t *args,
                             uint32_t event)
{
    const store_t *store = &args->store;
    const uint32_t track = args->tracks.rows.offsets[event];
    const sg_rows_t totals = args->totals.summary.columnsf.rows;
    if (totals.offsets) {
        totals.offsets[event] = track;
    }
    if (store->mode == RECORD_NOTHING) {
        return;
    }
    const bool is_final = store->mode == RECORD_FINAL;
    const uint32_t row = is_final ? track : store->firsts[track];
    args->head.rows.offsets[event] = row;
    if (event < args->tracks.rows.n_events) {
        return;
    }
    if (is_final) {
        *store->n_slots = track;
        return;
    }
    const uint64_t slots = ((uint64_t)track + *store->n_pooled) * CHUNK_RECORDS;
    sg_fits(ctx, store->pool, *store->n_pooled);
    sg_fits(ctx, args->head.rows.extent, slots < SG_NONE ? row : slots);
    *store->n_slots = (uint32_t)slots;
}
SG_ITEM_KERNEL(transport_offsets, transport_args_t, 64, 1)
