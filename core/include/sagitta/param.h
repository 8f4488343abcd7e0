/* Parameters, declared once as a table. The host parses the workflow against
 * it, converts units, checks ranges and fills the plugin's settings struct.
 *
 *     typedef struct { double min_pt; int64_t limit; } settings_t;
 *     static const sg_param_t params[] = {
 *         SG_REAL(settings_t, min_pt, "0.5", "GeV", 0, SG_ANY, "least pT"),
 *         SG_INT(settings_t, limit, "5", 1, 64, "seeds to keep"),
 *     };
 *
 * A default is YAML text, such as "500 MeV" or "[7, 8, 9]". SG_REQUIRED makes
 * the workflow give a value. SG_UNSET leaves the member zero or NULL. */
#ifndef SAGITTA_PARAM_H
#define SAGITTA_PARAM_H

#include <sagitta/base.h>

/* The type of the member in the settings struct. */
enum {
    SG_PARAM_BOOL = 1,   /* bool */
    SG_PARAM_INT = 2,    /* int64_t */
    SG_PARAM_REAL = 3,   /* double, finite, in the row's unit */
    SG_PARAM_TEXT = 4,   /* const char * */
    SG_PARAM_PATH = 5,   /* const char *, ready to open */
    SG_PARAM_CHOICE = 6, /* uint32_t: the place of the word in `choices` */
    SG_PARAM_INTS = 7,   /* sg_ints_t */
    SG_PARAM_REALS = 8,  /* sg_reals_t */
    SG_PARAM_TEXTS = 9,  /* sg_texts_t */
    /* sg_texts_t: names of collections. Each becomes an input after the
     * declared ports, with every field that its producer has. On a source each
     * becomes an output, which the vtable's `port` describes. */
    SG_PARAM_COLLECTIONS = 10
};

/* Fixed, all three. */
typedef struct sg_ints {
    const int64_t *items;
    uint64_t count;
} sg_ints_t;

typedef struct sg_reals {
    const double *items;
    uint64_t count;
} sg_reals_t;

typedef struct sg_texts {
    const char *const *items;
    uint64_t count;
} sg_texts_t;

typedef struct sg_param {
    uint32_t size;
    uint32_t type; /* SG_PARAM_ */
    const char *name;
    uint32_t offset; /* in the settings struct */
    uint32_t length; /* of a list; 0 allows any */
    const char *fallback;
    /* "mm", "GeV", "rad", "T", "ns", "1/mm", "1/GeV", or "" for none. A bare
     * number is in this unit, and others of its dimension are converted. */
    const char *unit;
    double min, max;     /* inclusive; for a list, of each item */
    const char *choices; /* "first|second|third" */
    const char *help;
} sg_param_t;

#define SG_REQUIRED NULL
#define SG_UNSET ""
#define SG_ANY 1e30 /* no limit that matters; -SG_ANY below */

/* clang-format off */
#define SG_PARAM(type, S, name, length, fallback, unit, min, max, choices,     \
                 help)                                                         \
    {sizeof(sg_param_t), SG_PARAM_##type, #name, offsetof(S, name), length,    \
     fallback, unit, min, max, choices, help}
/* clang-format on */
#define SG_BOOL(S, name, fallback, help)                                       \
    SG_PARAM(BOOL, S, name, 0, fallback, "", 0, 0, "", help)
#define SG_INT(S, name, fallback, min, max, help)                              \
    SG_PARAM(INT, S, name, 0, fallback, "", min, max, "", help)
#define SG_REAL(S, name, fallback, unit, min, max, help)                       \
    SG_PARAM(REAL, S, name, 0, fallback, unit, min, max, "", help)
#define SG_TEXT(S, name, fallback, help)                                       \
    SG_PARAM(TEXT, S, name, 0, fallback, "", 0, 0, "", help)
#define SG_PATH(S, name, fallback, help)                                       \
    SG_PARAM(PATH, S, name, 0, fallback, "", 0, 0, "", help)
#define SG_CHOICE(S, name, fallback, choices, help)                            \
    SG_PARAM(CHOICE, S, name, 0, fallback, "", 0, 0, choices, help)
#define SG_INTS(S, name, length, fallback, min, max, help)                     \
    SG_PARAM(INTS, S, name, length, fallback, "", min, max, "", help)
#define SG_REALS(S, name, length, fallback, unit, min, max, help)              \
    SG_PARAM(REALS, S, name, length, fallback, unit, min, max, "", help)
#define SG_TEXTS(S, name, fallback, help)                                      \
    SG_PARAM(TEXTS, S, name, 0, fallback, "", 0, 0, "", help)
#define SG_COLLECTIONS(S, name, fallback, help)                                \
    SG_PARAM(COLLECTIONS, S, name, 0, fallback, "", 0, 0, "", help)

#endif
