#include "../../lib/numbers.h"

/* Fewer fields than the producer's, in another order, and one that it lacks. */
#define WANTED(X)                                                              \
    X(ROWS, lists, "", "")                                                     \
    X(LIST, first, "rows", "")                                                 \
    X(EVENTS, events, "", "")                                                  \
    X(U64, n_items, "", "")                                                    \
    X(ROWS, rows, "", "")                                                      \
    X(F32, absent, "?", "")                                                    \
    X(F64, scaled, "", "")
SG_COLLECTION(wanted, WANTED)

#define SUMS(X)                                                                \
    X(ROWS, rows, "", "one row per list")                                      \
    X(I32, value, "", "the list's length")                                     \
    X(F64, sum, "", "of its items")                                            \
    X(U64, of, "", "items in the event")
SG_COLLECTION(sums, SUMS)

typedef struct {
    wanted_const_t packs;
    sums_t sums;
} unpack_args_t;

SG_KERNEL(add_up, unpack_args_t);
