/* The kernels of the `lanes` test module; see lanes.h. */
#include "lanes.h"
#include <sagitta/kernel.h>

#define LANES 256

SG_FN void start_events(sg_ctx_t ctx, const lanes_args_t *a, uint32_t event)
{
    (void)ctx;
    a->out.rows.offsets[event] = a->in.rows.offsets[event];
    if (a->functions.rows.offsets) {
        a->functions.rows.offsets[event] = a->in.rows.offsets[event];
    }
    if (event < a->in.rows.n_events) {
        const totals_t *const t = &a->totals;
        t->add[event] = t->max[event] = t->bits[event] = t->cas[event] = 0;
        t->last[event] = t->swapped[event] = 0;
        t->add64[event] = t->max64[event] = 0;
        t->min[event] = SG_NONE;
    }
}
SG_ITEM_KERNEL(start_events, lanes_args_t, 64, 1)

/* Spare rows sort last. The top bits are noise that the sort must ignore. */
SG_FN void make_keys(sg_ctx_t ctx, const lanes_args_t *a, uint32_t row)
{
    (void)ctx;
    const bool used = row < SG_SIZE(a->in.rows);
    const uint64_t value = used ? a->in.value[row] : 0;
    const uint64_t event =
        used ? SG_EVENT_OF(a->in.rows, row) : (1u << EVENT_BITS) - 1;
    a->keys[row] = (value << EVENT_BITS | event) << a->key_bits |
                   (value & (((uint64_t)1 << a->key_bits) - 1));
    a->order[row] = row;
    a->sums[row] = (uint32_t)value;
}
SG_ITEM_KERNEL(make_keys, lanes_args_t, LANES, 1)

SG_FN void each_number(sg_ctx_t ctx, const lanes_args_t *a, uint32_t row)
{
    (void)ctx;
    const uint32_t event = SG_EVENT_OF(a->in.rows, row);
    const uint32_t begin = a->in.rows.offsets[event];
    const uint32_t value = a->in.value[row];
    a->out.scanned[row] = a->sums[row] - a->sums[begin];
    a->out.sorted[row] = a->sorted_order[row] - begin;
    a->out.ones[row] = sg_popcount(value);
    a->out.zeros[row] = sg_leading_zeros(value | 1);

    const totals_t *const t = &a->totals;
    sg_atomic_add(&t->add[event], value);
    sg_atomic_min(&t->min[event], value);
    sg_atomic_max(&t->max[event], value);
    sg_atomic_or(&t->bits[event], 1u << value % 32);
    sg_atomic_add(&t->swapped[event], sg_atomic_swap(&t->last[event], value));
    sg_atomic_add64(&t->add64[event], value);
    sg_atomic_max64(&t->max64[event], (uint64_t)value * value);
    if (value % 16 == 0) {
        uint32_t found = sg_atomic_load(&t->cas[event]);
        for (uint32_t old = ~found; old != found;) {
            old = found;
            found = sg_atomic_cas(&t->cas[event], old, old ^ value);
        }
    }
}
SG_ITEM_KERNEL(each_number, lanes_args_t, LANES, 4)

SG_FN void each_function(sg_ctx_t ctx, const lanes_args_t *a, uint32_t row)
{
    (void)ctx;
    const functions_t *const f = &a->functions;
    const float single = (float)(a->in.value[row] >> 12 | 1) / (1 << 20);
    const double x = (double)single;
    f->x[row] = x;
    f->sqrt[row] = sg_sqrt(x);
    sg_sincos(6 * x, &f->sin[row], &f->cos[row]);
    f->atan2[row] = sg_atan2(x, -0.5);
    f->asin[row] = sg_asin(x);
    f->acos[row] = sg_acos(x);
    f->log[row] = sg_log(x);
    f->exp[row] = sg_exp(x);
    f->sqrtf[row] = sg_sqrtf(single);
    f->sinf[row] = sg_sinf(6 * single);
    f->cosf[row] = sg_cosf(6 * single);
    f->atan2f[row] = sg_atan2f(single, -0.5f);
    f->asinf[row] = sg_asinf(single);
    f->acosf[row] = sg_acosf(single);
    f->logf[row] = sg_logf(single);
    f->expf[row] = sg_expf(single);
    f->fast_divf[row] = sg_fast_divf(3.0f, single);
    f->fast_rsqrtf[row] = sg_fast_rsqrtf(single);
    f->fast_sqrtf[row] = sg_fast_sqrtf(single);
    f->mulf[row] = sg_mulf(single, single) - single;
}
SG_ITEM_KERNEL(each_function, lanes_args_t, LANES, 1)

typedef struct {
    uint32_t of_group[SG_LANES(LANES)];
    uint32_t of_warp[SG_LANES(LANES)];
} round_shared_t;

/* `row` is SG_NONE in lanes beyond the event's end. */
SG_FN void in_warp(sg_ctx_t ctx, const results_t *out, round_shared_t *s,
                   uint32_t row, uint32_t value)
{
    const uint32_t lane = sg_warp_lane(ctx);
    uint32_t total;
    const uint32_t sum = sg_warp_scan(ctx, value, &total);
    const uint32_t mirrored = sg_warp_read(ctx, value, SG_WARP - 1 - lane);
    const sg_mask_t mask =
        sg_warp_ballot(ctx, row != SG_NONE && value % 3 == 0);
    s->of_warp[ctx.lane] = value;
    sg_warp_barrier(ctx);
    const uint32_t partner = s->of_warp[ctx.lane - lane + (lane + 1) % SG_WARP];
    sg_warp_barrier(ctx);
    if (row != SG_NONE) {
        out->warp_sum[row] = sum;
        out->mirrored[row] = mirrored;
        out->partner[row] = partner;
        out->ballot[row] = mask;
        out->votes[row] = sg_mask_count(mask);
        out->rank[row] = sg_mask_rank(ctx, mask);
        out->first[row] = mask ? sg_mask_first(mask) : SG_NONE;
    }
}

/* A group takes its event in rounds of one number per lane. */
SG_FN void each_round(sg_ctx_t ctx, const lanes_args_t *a, round_shared_t *s,
                      uint32_t event)
{
    const uint32_t end = a->in.rows.offsets[event + 1];
    uint32_t carry = 0;
    for (uint32_t at = a->in.rows.offsets[event]; at < end; at += ctx.lanes) {
        const uint32_t row = at + ctx.lane < end ? at + ctx.lane : SG_NONE;
        const uint32_t value = row != SG_NONE ? a->in.value[row] : 0;
        /* Only every other warp comes here, as when warps share out work. */
        if (sg_warp_index(ctx) % 2 == 0) {
            in_warp(ctx, &a->out, s, row, value);
        }
        uint32_t total;
        const uint32_t sum = carry + sg_group_scan(ctx, value, &total);
        carry += total;
        if (sg_warp_index(ctx) % 2 == 1) {
            in_warp(ctx, &a->out, s, row, value);
        }
        s->of_group[ctx.lane] = value;
        sg_barrier(ctx);
        const uint32_t neighbour = s->of_group[(ctx.lane + 1) % ctx.lanes];
        const bool any = sg_group_any(ctx, row != SG_NONE && value % 300 == 0);
        if (row != SG_NONE) {
            a->out.group_sum[row] = sum;
            a->out.neighbour[row] = neighbour;
            a->out.any[row] = any;
        }
    }
    if (ctx.lane == 0) {
        a->totals.warp[event] = SG_WARP;
        a->totals.lanes[event] = ctx.lanes;
    }
}
SG_GROUP_KERNEL(each_round, lanes_args_t, round_shared_t, LANES, 2)

#define BINS (SG_SHARED_BYTES / 4 - 6)

typedef struct {
    uint32_t add, min, max, bits, cas, checksum;
    uint32_t bins[BINS];
} event_shared_t;

SG_FN void tally(event_shared_t *s, uint32_t value)
{
    sg_shared_add(&s->add, value);
    sg_shared_min(&s->min, value);
    sg_shared_max(&s->max, value);
    sg_shared_or(&s->bits, 1u << value % 32);
    sg_shared_add(&s->bins[value % BINS], 1);
    if (value % 16 == 0) {
        uint32_t found = sg_shared_load(&s->cas);
        for (uint32_t old = ~found; old != found;) {
            old = found;
            found = sg_shared_cas(&s->cas, old, old ^ value);
        }
    }
}

SG_FN void each_event(sg_ctx_t ctx, const lanes_args_t *a, event_shared_t *s,
                      uint32_t event)
{
    SG_FOR_LANES (ctx, bin, 0, BINS) {
        s->bins[bin] = 0;
    }
    if (ctx.lane == 0) {
        s->add = s->max = s->bits = s->cas = s->checksum = 0;
        s->min = SG_NONE;
    }
    sg_barrier(ctx);
    const uint32_t *const offsets = a->in.rows.offsets;
    SG_FOR_LANES (ctx, row, offsets[event], offsets[event + 1]) {
        tally(s, a->in.value[row]);
    }
    sg_barrier(ctx);
    SG_FOR_LANES (ctx, bin, 0, BINS) {
        sg_shared_add(&s->checksum, bin * s->bins[bin]);
    }
    sg_barrier(ctx);
    if (ctx.lane == 0) {
        a->totals.shared_add[event] = s->add;
        a->totals.shared_min[event] = s->min;
        a->totals.shared_max[event] = s->max;
        a->totals.shared_bits[event] = s->bits;
        a->totals.shared_cas[event] = s->cas;
        a->totals.bins[event] = s->checksum;
    }
}
SG_GROUP_KERNEL(each_event, lanes_args_t, event_shared_t, 1024, 1)

void throw_later(sg_batch_t *batch)
{
#ifdef SYCL_LANGUAGE_VERSION
    ((sg_sycl_stream_t *)batch->native_stream)
        ->queue.submit([](sycl::handler &handler) {
            handler.host_task([] { throw std::runtime_error("thrown later"); });
        });
#else
    (void)batch;
#endif
}
