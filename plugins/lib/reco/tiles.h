/* Tiles: runs of a fixed number of rows that start afresh with each event, so
 * that what a group does depends on its event alone. Every event has at least
 * one tile, and its last ones may be empty. */
#ifndef CCL_TILES_H
#define CCL_TILES_H

#include <sagitta/math.h>
#include <sagitta/soa.h>

typedef struct {
    uint32_t event;
    uint32_t first_row, n_rows; /* of the event */
    uint32_t begin, end;        /* counted from the event's first row */
} tile_t;

/* The tiles that a launch must allow for. */
SG_INLINE uint32_t tile_bound(sg_const_rows_t rows, uint32_t size)
{
    return SG_CAPACITY(rows) / size + rows.n_events;
}

/* With `event` one past the last, this is the number of tiles. */
SG_INLINE uint32_t first_tile(sg_const_rows_t rows, uint32_t size,
                              uint32_t event)
{
    return rows.offsets[event] / size + event;
}

/* Tiles beyond the last are empty ones of the last event. */
SG_INLINE tile_t find_tile(sg_const_rows_t rows, uint32_t size, uint32_t index)
{
    uint32_t event = 0;
    for (uint32_t count = rows.n_events; count > 1;) {
        const uint32_t half = count / 2;
        event += first_tile(rows, size, event + half) <= index ? half : 0;
        count -= half;
    }
    const uint32_t n_rows = SG_EVENT_SIZE(rows, event);
    const uint32_t begin =
        sg_min_u32((index - first_tile(rows, size, event)) * size, n_rows);
    const tile_t tile = {event, rows.offsets[event], n_rows, begin,
                         begin + sg_min_u32(size, n_rows - begin)};
    return tile;
}

#endif
