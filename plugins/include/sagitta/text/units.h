/* Units as files state them: "cm", "MeV/c", "um^2", "mm rad", "e/GeV". */
#ifndef SAGITTA_TEXT_UNITS_H
#define SAGITTA_TEXT_UNITS_H

#include <sagitta/base.h>

/* To ask for a time, which Sagitta counts as c t in mm. */
#define SG_UNIT_TIME "mm/c"
/* To take values as they are, whatever their unit. */
#define SG_UNIT_ANY "*"

/* Dividing keeps 500 MeV exact. */
typedef struct {
    double times, over;
} sg_scale_t;

SG_HOST_INLINE double sg_scaled(double value, sg_scale_t scale)
{
    return value * scale.times / scale.over;
}

typedef struct {
    const char *name;
    sg_scale_t scale; /* to mm, GeV, rad, T or ns */
    int quantity;
    bool in_workflows; /* which know fewer spellings than files */
} sg_unit_word_t;

/* What units are made of, up to one with no name. */
extern const sg_unit_word_t sg_unit_words[];
extern const char *const sg_quantity_names[]; /* of those in workflows */

/* What takes values from the unit `found`, of `length` bytes and in brackets or
 * not, to the unit `wanted`. That is "" for a plain number, and may list
 * choices, "mm|rad". An empty `found` is taken to be right. A unit that is
 * unknown or of another quantity is an error. */
sg_status_t sg_unit_scale(const char *found, size_t length, const char *wanted,
                          sg_scale_t *scale, sg_error_t *error);

#endif
