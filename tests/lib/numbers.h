/* The collections and conditions that the host's test modules pass around. */
#ifndef TESTS_NUMBERS_H
#define TESTS_NUMBERS_H

#include <sagitta/plugin.h>

#define NUMBERS(X)                                                             \
    X(ROWS, rows, "", "one row per number")                                    \
    X(I32, value, "", "the number")
SG_COLLECTION(numbers, NUMBERS)

/* Number n becomes a list of n items. */
#define PACKS(X)                                                               \
    X(ROWS, rows, "", "one row per item")                                      \
    X(F64, scaled, "", "the item's place in its list, times the scale")        \
    X(U8, parity, "", "of the list's length")                                  \
    X(ROWS, lists, "", "one row per number")                                   \
    X(LIST, first, "rows", "the list's items")                                 \
    X(EVENTS, events, "", "one row per event")                                 \
    X(U64, n_items, "", "items in the event")
SG_COLLECTION(packs, PACKS)

#define SCALE_PORT(flags, version)                                             \
    SG_CONDITIONS_PORT(flags, "scale", "test.scale", version, "one double")

#endif
