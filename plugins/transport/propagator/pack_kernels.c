/* Takes tracks through a uniform field in packs, on a CPU with AVX2 or AVX-512.
 * Anything else takes them one to a lane. */
#define SG_CPU_VECTORS
#include "propagator.h"
#include <sagitta/kernel.h>

/* Clang leaves the phases scalar, so it only gets to analyse them. */
#if defined SG_CPU_AVX2 && (!defined __clang__ || defined __clang_analyzer__)
#define HAVE_PACKS
/* The vectors run across the tracks, so a track's own short loops must go. */
#undef SG_UNROLL
#undef SG_VECTOR_LOOP
#define SG_UNROLL _Pragma("GCC unroll 32")
#define SG_VECTOR_LOOP SG_UNROLL
#include "pack.h"

FETCH(fetch_zone, TO_PLAN, transport.navigator.zone, zone, zones)
IN_ALL_LANES(plan, TO_PLAN)
IN_ALL_LANES(fit_walls, TO_PLAN)
IN_ALL_LANES(refit_walls, TO_REFIT)
IN_ALL_LANES(open_window, TO_SEARCH)
LANE_BY_LANE(prefetch_window, TO_SEARCH)
LANE_BY_LANE(pick_surface, TO_SEARCH)
FETCH(fetch_surface, TO_TRY, index, surface, surfaces)
ALSO_PLAINLY(IN_ALL_LANES, try_quickly, TO_TRY)
LANE_BY_LANE(try_fully, TO_TRY)
IN_ALL_LANES(close_search, TO_CLOSE)
FETCH(fetch_target, TO_MOVE, transport.navigator.ahead.surface, surface,
      surfaces)
ALSO_PLAINLY(IN_ALL_LANES, move, TO_MOVE)
LANE_BY_LANE(pass_door, TO_PASS)
IN_ALL_LANES(count, TO_COUNT)
FETCH(fetch_reached, TO_STOP, transport.navigator.surface, surface, surfaces)
ALSO_PLAINLY(LANE_BY_LANE, fetch_stop, TO_STOP)
ALSO_PLAINLY(IN_ALL_LANES, stop, TO_STOP)
IN_ALL_LANES(remember, TO_RECORD)

SG_FN void begin_pack(const transport_args_t *args, pack_t *pack)
{
    for (uint32_t at = 0; at < PACK_LANES; at++) {
        lane_t lane;
        begin(args, pack->cursor[at].row, &lane);
        store_lane(pack, at, &lane, offsetof(lane_t, last));
    }
}
PHASE(begin)

SG_FN void record_pack(const transport_args_t *args, pack_t *pack)
{
    FOR_EACH_LANE (at, lanes_at(pack, TO_RECORD)) {
        lane_t lane;
        load_lane(pack, at, &lane);
        record_stop(args, &pack->cursor[at], &lane.transport, &lane.errors);
        pack->word[0][at] = way_on(args, &lane);
    }
}
PHASE(record)

/* Writes what `remember` has kept. */
SG_FN void record_last_pack(const transport_args_t *args, pack_t *pack)
{
    for (uint32_t at = 0; at < PACK_LANES; at++) {
        lane_t lane;
        load_lane(pack, at, &lane);
        if (lane.n_stops) {
            *stored_waypoint(args, pack->cursor[at].row) = lane.last;
            pack->cursor[at].count = lane.n_stops;
        }
        pack->word[WORD(n_stops)][at] = 0;
    }
}
PHASE(record_last)

SG_FN void finish_pack(const transport_args_t *args, pack_t *pack)
{
    for (uint32_t at = 0; at < PACK_LANES; at++) {
        lane_t lane;
        load_lane(pack, at, &lane);
        finish(args, &pack->cursor[at], &lane.transport, &lane.errors);
    }
}
PHASE(finish)

#define RUN(phase) (is_wide ? phase##_avx512 : phase##_avx2)(args, pack)
#define RUN_ON_SURFACES(phase, stage)                                          \
    (!is_wide && are_plain(pack, stage) ? RUN(phase##_plainly) : RUN(phase))

/* So few surfaces are tried faster one by one. */
enum { FEW_TRIES = 4 };

SG_FN void search(bool is_wide, const transport_args_t *args, pack_t *pack)
{
    RUN(open_window);
    RUN(prefetch_window);
    do {
        RUN(pick_surface);
        if (sg_popcount(lanes_at(pack, TO_TRY)) > FEW_TRIES) {
            RUN(fetch_surface);
            RUN_ON_SURFACES(try_quickly, TO_TRY);
        }
        RUN(try_fully);
    } while (lanes_at(pack, TO_SEARCH));
    RUN(close_search);
}

SG_FN void step(bool is_wide, const transport_args_t *args, pack_t *pack)
{
    if (lanes_at(pack, TO_PLAN)) {
        RUN(fetch_zone);
        RUN(plan);
        RUN(fit_walls);
        if (lanes_at(pack, TO_REFIT)) {
            RUN(refit_walls);
        }
    }
    if (lanes_at(pack, TO_SEARCH)) {
        search(is_wide, args, pack);
    }
    RUN(fetch_target);
    RUN_ON_SURFACES(move, TO_MOVE);
    RUN(pass_door);
    RUN(count);
}

/* Sorted tracks lie far apart, so the next pack's are asked for early. */
SG_FN void prefetch_track(const transport_args_t *args, uint32_t row)
{
    const sg_tracks_const_t *tracks = &args->tracks;
    const double *const reals[] = {tracks->x,  tracks->y,  tracks->z,
                                   tracks->t,  tracks->px, tracks->py,
                                   tracks->pz, tracks->q};
    for (size_t i = 0; i < sizeof reals / sizeof *reals; i++) {
        sg_prefetch(reals[i] + row);
    }
    sg_prefetch(tracks->surface + row);
    sg_prefetch(tracks->covariance + row);
    if (args->store.mode == RECORD_FINAL) {
        const char *record = (const char *)stored_waypoint(args, row);
        const char *end = (const char *)stored_waypoint(args, row + 1);
        for (ptrdiff_t i = 0; i < end - record; i += 64) {
            sg_prefetch(record + i);
        }
    }
}

SG_FN void prefetch_tracks(const transport_args_t *args, uint32_t first,
                           uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t row = track_row(args, first + i);
        if (row != SG_NONE) {
            prefetch_track(args, row);
        }
    }
}

SG_FN bool remembers(bool is_wide, const transport_args_t *args)
{
    return !is_wide && args->store.mode == RECORD_FINAL;
}

/* Tracks that have reached a stop wait there for the rest. */
SG_FN void advance(bool is_wide, const transport_args_t *args, pack_t *pack)
{
    if (~(lanes_at(pack, TO_END) | lanes_at(pack, TO_STOP))) {
        step(is_wide, args, pack);
    } else {
        RUN(fetch_reached);
        RUN_ON_SURFACES(fetch_stop, TO_STOP);
        RUN_ON_SURFACES(stop, TO_STOP);
        remembers(is_wide, args) ? RUN(remember) : RUN(record);
    }
}

SG_FN void close_pack(bool is_wide, const transport_args_t *args, pack_t *pack)
{
    if (remembers(is_wide, args)) {
        RUN(record_last);
    }
    RUN(finish);
}

/* With AVX2, a pack's last LATE_TRACKS go on in a pack of such stragglers. And
 * only FEW_AHEAD tracks are asked for at a time, lest the requests queue up. */
enum { LATE_TRACKS = 24, FEW_AHEAD = 2 };

/* Each track that is under way changes lanes with one that has ended in `late`.
 * So `late` is full whenever it advances. */
SG_FN void pass_on_late(const transport_args_t *args, pack_t *pack,
                        pack_t *late)
{
    FOR_EACH_LANE (at, ~lanes_at(pack, TO_END)) {
        while (!lanes_at(late, TO_END)) {
            advance(false, args, late);
        }
        swap_lanes(pack, at, late, sg_mask_first(lanes_at(late, TO_END)));
    }
}

SG_FN void propagate_pack(bool is_wide, const transport_args_t *args,
                          pack_t *pack, uint32_t first)
{
    for (uint32_t at = 0; at < PACK_LANES; at++) {
        const uint32_t row = track_row(args, first + at);
        pack->cursor[at] = (cursor_t){row, row, 0};
    }
    RUN(begin);
    const uint32_t n_late = is_wide ? 0 : LATE_TRACKS;
    const uint32_t stride = is_wide ? PACK_LANES : FEW_AHEAD;
    uint32_t asked = 0;
    while (sg_popcount(~lanes_at(pack, TO_END)) > n_late) {
        if (asked < PACK_LANES) {
            prefetch_tracks(args, first + PACK_LANES + asked, stride);
            asked += stride;
        }
        advance(is_wide, args, pack);
    }
    prefetch_tracks(args, first + PACK_LANES + asked, PACK_LANES - asked);
}

static SG_CPU_AVX2 void groups_avx2(void *launch, uint32_t begin, uint32_t end)
{
    const transport_args_t *args = ((const sg_cpu_launch_t *)launch)->args;
    pack_t pack, late;
    clear_pack(&pack);
    clear_pack(&late);
    for (uint32_t first = begin * GROUP_TRACKS; first < end * GROUP_TRACKS;
         first += PACK_LANES) {
        propagate_pack(false, args, &pack, first);
        pass_on_late(args, &pack, &late);
        close_pack(false, args, &pack);
    }
    while (~lanes_at(&late, TO_END)) {
        advance(false, args, &late);
    }
    close_pack(false, args, &late);
}

static SG_CPU_AVX512 void groups_avx512(void *launch, uint32_t begin,
                                        uint32_t end)
{
    const transport_args_t *args = ((const sg_cpu_launch_t *)launch)->args;
    pack_t pack;
    clear_pack(&pack);
    for (uint32_t first = begin * GROUP_TRACKS; first < end * GROUP_TRACKS;
         first += PACK_LANES) {
        propagate_pack(true, args, &pack, first);
        close_pack(true, args, &pack);
    }
}
#endif

void propagate_packs_launch(sg_batch_t *batch, const transport_args_t *args,
                            uint32_t bound, const uint32_t *count)
{
#ifdef HAVE_PACKS
    if (batch->cpu_level > 0) {
        sg_cpu_launch(batch, batch->cpu_level > 1 ? groups_avx512 : groups_avx2,
                      args, bound, count, 1);
        return;
    }
#endif
    propagate_uniform_launch(batch, args, bound, count);
}
