/* Greedy ambiguity resolution, one group per event.
 *
 * The greedy rule removes the worst offender, counts again, and repeats. A
 * removal only ever improves the others. So a candidate that is the worst
 * offender on each of its own measurements would go before any of its rivals,
 * and all such candidates can go at once with the same outcome. */
#include <sagitta/kernel.h>

#include "ambiguity.h"

typedef struct {
    uint32_t unused;
} shared_t;

/* A candidate's measurements, as rows of the batch: first + rows[i]. */
typedef struct {
    const uint32_t *rows;
    uint32_t count, first;
} members_t;

SG_FN members_t members_of(const ambiguity_t *a, uint32_t event, uint32_t row)
{
    const sg_track_candidates_const_t *in = &a->in;
    const members_t m = {in->measurement + SG_LIST_BEGIN(in->first_member,
                                                         in->members, event,
                                                         row),
                         in->n_measurements[row], a->hits.rows.offsets[event]};
    return m;
}

SG_FN bool is_valid(const ambiguity_t *a, uint32_t event, uint32_t row)
{
    const sg_track_candidates_const_t *in = &a->in;
    const uint32_t end =
        SG_LIST_END(in->first_member, in->rows, in->members, event, row) -
        in->members.offsets[event];
    if ((uint64_t)in->first_member[row] + in->n_measurements[row] != end ||
        end > SG_EVENT_SIZE(in->members, event)) {
        return false;
    }
    const members_t m = members_of(a, event, row);
    bool valid = true;
    for (uint32_t i = 0; i < m.count; i++) {
        valid &= m.rows[i] < SG_EVENT_SIZE(a->hits.rows, event);
    }
    return valid;
}

SG_FN void set_kept(const ambiguity_t *a, members_t m, uint32_t row, bool kept)
{
    a->kept[row] = kept;
    a->n_kept_members[row] = kept ? m.count : 0;
    a->shares[row] = kept;
    for (uint32_t i = 0; i < m.count; i++) {
        sg_atomic_add(&a->uses[m.first + m.rows[i]], kept ? 1u : ~0u);
    }
}

/* Tells if the candidate still shares too much, and if so opens the contest on
 * its measurements. */
SG_FN bool review(const ambiguity_t *a, members_t m, uint32_t row)
{
    uint32_t n_shared = 0;
    for (uint32_t i = 0; i < m.count; i++) {
        n_shared += sg_atomic_load(&a->uses[m.first + m.rows[i]]) > 1;
    }
    const float fraction = (float)n_shared / (float)m.count;
    const bool offends =
        n_shared >= a->max_shared || fraction > a->max_fraction;
    a->shares[row] = offends ? sg_float_bits(fraction) : 0;
    for (uint32_t i = 0; offends && i < m.count; i++) {
        const uint32_t hit = m.first + m.rows[i];
        sg_atomic_swap(&a->worst_share[hit], 0);
        sg_atomic_swap(&a->worst_score[hit], 0);
        sg_atomic_swap(&a->worst_row[hit], 0);
    }
    return offends;
}

/* The worst has the largest shared fraction, then the lowest score, then the
 * last row. Each of three passes settles one of these on every measurement; a
 * fourth learns if this candidate is the worst on all of its own. */
SG_FN bool contest(const ambiguity_t *a, members_t m, uint32_t row,
                   uint32_t pass)
{
    const uint32_t share = a->shares[row],
                   bits = sg_float_bits(a->in.score[row]);
    const uint32_t badness = bits >> 31 ? bits : ~bits & 0x7fffffffu;
    bool is_worst = true;
    for (uint32_t i = 0; i < m.count; i++) {
        const uint32_t hit = m.first + m.rows[i];
        if (pass == 0) {
            sg_atomic_max(&a->worst_share[hit], share);
        } else if (pass == 3) {
            is_worst &= sg_atomic_load(&a->worst_row[hit]) == row;
        } else if (sg_atomic_load(&a->worst_share[hit]) != share) {
            continue;
        } else if (pass == 1) {
            sg_atomic_max(&a->worst_score[hit], badness);
        } else if (sg_atomic_load(&a->worst_score[hit]) == badness) {
            sg_atomic_max(&a->worst_row[hit], row);
        }
    }
    return pass == 3 && is_worst;
}

SG_FN void resolve_event(sg_ctx_t ctx, const ambiguity_t *a, shared_t *shared,
                         uint32_t event)
{
    (void)shared;
    const uint32_t begin = a->in.rows.offsets[event];
    const uint32_t end = a->in.rows.offsets[event + 1];
    SG_FOR_LANES (ctx, row, begin, end) {
        if (!is_valid(a, event, row)) {
            sg_fault(ctx, event, row - begin, FAULT_MEMBERS);
        } else if (a->in.n_measurements[row] >= a->min_measurements) {
            set_kept(a, members_of(a, event, row), row, true);
        }
    }
    for (;;) {
        sg_barrier(ctx);
        bool offends = false;
        SG_FOR_LANES (ctx, row, begin, end) {
            offends |=
                a->shares[row] && review(a, members_of(a, event, row), row);
        }
        if (!sg_group_any(ctx, offends)) {
            return;
        }
        for (uint32_t pass = 0; pass < 4; pass++) {
            SG_FOR_LANES (ctx, row, begin, end) {
                if (a->shares[row] &&
                    contest(a, members_of(a, event, row), row, pass)) {
                    set_kept(a, members_of(a, event, row), row, false);
                }
            }
            sg_barrier(ctx);
        }
    }
}
SG_GROUP_KERNEL(resolve_event, ambiguity_t, shared_t, 1024, 1)

SG_FN void copy_survivor(sg_ctx_t ctx, const ambiguity_t *a, uint32_t row)
{
    (void)ctx;
    const sg_track_candidates_const_t *in = &a->in;
    const sg_track_candidates_t *out = &a->out;
    if (row <= in->rows.n_events) {
        out->rows.offsets[row] = a->kept[in->rows.offsets[row]];
        out->members.offsets[row] = a->n_kept_members[in->rows.offsets[row]];
    }
    if (row >= SG_SIZE(in->rows) || a->kept[row + 1] == a->kept[row]) {
        return;
    }
    const uint32_t event = SG_EVENT_OF(in->rows, row);
    const uint32_t to = a->kept[row], first = a->n_kept_members[row];
    const members_t m = members_of(a, event, row);
    out->seed[to] = in->seed[row];
    out->local0[to] = in->local0[row];
    out->local1[to] = in->local1[row];
    out->phi[to] = in->phi[row];
    out->theta[to] = in->theta[row];
    out->qop[to] = in->qop[row];
    out->chi2[to] = in->chi2[row];
    out->score[to] = in->score[row];
    out->n_holes[to] = in->n_holes[row];
    out->n_measurements[to] = m.count;
    out->first_member[to] = first - a->n_kept_members[in->rows.offsets[event]];
    for (uint32_t i = 0; i < m.count; i++) {
        out->measurement[first + i] = m.rows[i];
    }
}
SG_ITEM_KERNEL(copy_survivor, ambiguity_t, 256, 4)
