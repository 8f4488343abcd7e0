/* Finding the rows of a piece's measurements, which follow those of all earlier
 * pieces.
 *
 * Each piece reports its count as soon as it knows it, and the last to do so
 * reports for the event. Groups start in order in practice, so by the time a
 * piece has measurements to write, the reports before it are usually there.
 * Nothing depends on that: a piece that misses one writes to a staging area,
 * and ccl_settle moves the rows later. The bytes are the same either way. */
#ifndef CCL_ROWS_H
#define CCL_ROWS_H

#include "ccl.h"
#include "lanes.h"

/* A report is one word, so that it needs no fence. It is 0 until made. */
SG_FN uint32_t report_of(uint32_t count)
{
    return count + 1;
}

/* For one lane of the group of a piece with cells. */
SG_FN void report(const ccl_args_t *a, uint32_t index, uint32_t count)
{
    sg_atomic_swap(&a->piece_reports[index], report_of(count));
    const ccl_piece_t *piece = &a->pieces[index];
    const uint32_t n_cells = piece->end - piece->begin,
                   event = piece->owner.event;
    const uint32_t n_event_cells = SG_EVENT_SIZE(a->cells.rows, event);
    const uint64_t step = (uint64_t)n_cells << 32 | count;
    const uint64_t progress =
        sg_atomic_add64(&a->events[event].progress, step) + step;
    if (progress >> 32 == n_event_cells) {
        sg_atomic_swap(&a->event_reports[event], report_of((uint32_t)progress));
    }
}

/* For a CPU. A report that is missing makes the sum UINT32_MAX or more. */
SG_FN uint64_t sum_at_once(const uint32_t *reports, size_t begin, size_t end)
{
    uint64_t sum = 0;
    FOURFOLD
    for (size_t i = begin; i < end; i++) {
        sum += sg_atomic_load(&reports[i]) - 1;
    }
    return sum;
}

/* This lane's part of the sum of some reports. It looks for missing ones while
 * `*tries` lasts, and leaves that 0 if the sum is short. */
SG_FN uint32_t sum_reports(sg_ctx_t ctx, const uint32_t *reports,
                           uint32_t begin, uint32_t end, uint32_t *tries)
{
    const uint64_t all = SG_GPU ? UINT32_MAX : sum_at_once(reports, begin, end);
    if (all < UINT32_MAX) {
        return (uint32_t)all;
    }
    uint32_t sum = 0;
    SG_ROLLED
    SG_FOR_LANES (ctx, i, begin, end) {
        uint32_t word = sg_atomic_load(&reports[i]);
        while (word == 0 && *tries > 0 && --*tries > 0) {
            word = sg_atomic_load(&reports[i]);
        }
        sum += word - 1;
    }
    return sum;
}

/* This lane's part of the measurements before an event, as sum_reports. A CPU
 * has no lanes to share thousands of small events among, so it goes back only
 * to one whose start is known, and gives up after `most`. */
SG_FN uint32_t rows_before(sg_ctx_t ctx, const ccl_args_t *a, uint32_t event,
                           uint32_t most, uint32_t *tries)
{
#if SG_GPU
    (void)most;
    return sum_reports(ctx, a->event_reports, 0, event, tries);
#else
    (void)ctx;
    uint32_t sum = 0, from = event, start = 0;
    while (from > 0 && !(start = sg_atomic_load(&a->events[from].start))) {
        const uint32_t word = sg_atomic_load(&a->event_reports[--from]);
        if (word == 0 || event - from > most) {
            return *tries = 0;
        }
        sum += word - 1;
    }
    sum += from > 0 ? start - 1 : 0;
    sg_atomic_swap(&a->events[event].start, report_of(sum));
    return sum;
#endif
}

#endif
