/* A module that applies every primitive of the launch layer and of the host to
 * a column of numbers. tests/backends.t works out what each should give. */
#ifndef LANES_H
#define LANES_H

#include <sagitta/host.h>

#define NUMBERS(X)                                                             \
    X(ROWS, rows, "", "one row per number")                                    \
    X(U32, value, "", "the number")
SG_COLLECTION(numbers, NUMBERS)

#define RESULTS(X)                                                             \
    X(ROWS, rows, "", "one row per number")                                    \
    X(U32, copied, "", "the host's copy")                                      \
    X(U32, filled, "", "the host's fill")                                      \
    X(U32, scanned, "", "the host's scan")                                     \
    X(U32, sorted, "", "the row that the host's sort puts here")               \
    X(U32, group_sum, "", "sg_group_scan, carried through the event")          \
    X(U32, neighbour, "", "the next lane's number, after sg_barrier")          \
    X(U32, any, "", "sg_group_any: a number of this round divides by 300")     \
    X(U32, warp_sum, "", "sg_warp_scan")                                       \
    X(U32, mirrored, "", "sg_warp_read from the opposite lane")                \
    X(U32, partner, "", "the next lane's number, after sg_warp_barrier")       \
    X(U64, ballot, "", "sg_warp_ballot: the number divides by 3")              \
    X(U32, votes, "", "sg_mask_count")                                         \
    X(U32, rank, "", "sg_mask_rank")                                           \
    X(U32, first, "", "sg_mask_first, or SG_NONE")                             \
    X(U32, ones, "", "sg_popcount")                                            \
    X(U32, zeros, "", "sg_leading_zeros of the number, made odd")
SG_COLLECTION(results, RESULTS)

#define TOTALS(X)                                                              \
    X(EVENTS, events, "", "one row per event")                                 \
    X(U32, warp, "", "lanes in a warp")                                        \
    X(U32, lanes, "", "lanes in a group")                                      \
    X(U32, add, "", "sg_atomic_add")                                           \
    X(U32, min, "", "sg_atomic_min")                                           \
    X(U32, max, "", "sg_atomic_max")                                           \
    X(U32, bits, "", "sg_atomic_or of bit number % 32")                        \
    X(U32, cas, "", "exclusive or, through sg_atomic_cas and sg_atomic_load")  \
    X(U32, last, "", "what sg_atomic_swap left")                               \
    X(U32, swapped, "", "the sum of what sg_atomic_swap returned")             \
    X(U64, add64, "", "sg_atomic_add64")                                       \
    X(U64, max64, "", "sg_atomic_max64 of the squares")                        \
    X(U32, shared_add, "", "sg_shared_add")                                    \
    X(U32, shared_min, "", "sg_shared_min")                                    \
    X(U32, shared_max, "", "sg_shared_max")                                    \
    X(U32, shared_bits, "", "sg_shared_or")                                    \
    X(U32, shared_cas, "", "sg_shared_cas and sg_shared_load")                 \
    X(U32, bins, "", "a checksum of a histogram that fills SG_SHARED_BYTES")
SG_COLLECTION(totals, TOTALS)

#define FUNCTIONS(X)                                                           \
    X(ROWS, rows, "", "one row per number")                                    \
    X(F64, x, "", "the number, scaled to lie between 0 and 1")                 \
    X(F64, sqrt, "", "")                                                       \
    X(F64, sin, "", "of 6 x")                                                  \
    X(F64, cos, "", "of 6 x")                                                  \
    X(F64, atan2, "", "of x and -0.5")                                         \
    X(F64, asin, "", "")                                                       \
    X(F64, acos, "", "")                                                       \
    X(F64, log, "", "")                                                        \
    X(F64, exp, "", "")                                                        \
    X(F32, sqrtf, "", "")                                                      \
    X(F32, sinf, "", "")                                                       \
    X(F32, cosf, "", "")                                                       \
    X(F32, atan2f, "", "")                                                     \
    X(F32, asinf, "", "")                                                      \
    X(F32, acosf, "", "")                                                      \
    X(F32, logf, "", "")                                                       \
    X(F32, expf, "", "")                                                       \
    X(F32, fast_divf, "", "3 / x")                                             \
    X(F32, fast_rsqrtf, "", "")                                                \
    X(F32, fast_sqrtf, "", "")                                                 \
    X(F32, mulf, "", "x x - x, rounded twice")
SG_COLLECTION(functions, FUNCTIONS)

typedef struct {
    numbers_const_t in;
    results_t out;
    totals_t totals;
    functions_t functions;
    uint32_t *sums, *order, *sorted_order;
    uint64_t *keys, *sorted_keys;
    uint32_t key_bits;
} lanes_args_t;

/* A key is the event, then `key_bits` bits of the number. */
#define EVENT_BITS 12

SG_KERNEL(start_events, lanes_args_t);
SG_KERNEL(make_keys, lanes_args_t);
SG_KERNEL(each_number, lanes_args_t);
SG_KERNEL(each_function, lanes_args_t);
SG_KERNEL(each_round, lanes_args_t);
SG_KERNEL(each_event, lanes_args_t);

/* On SYCL, enqueues work that throws once the call has returned. */
SG_EXTERN void throw_later(sg_batch_t *batch);

#endif
