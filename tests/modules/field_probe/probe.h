/* Looks the field up where each track starts. */
#ifndef TESTS_FIELD_PROBE_PROBE_H
#define TESTS_FIELD_PROBE_PROBE_H

#include <sagitta/physics/field.h>
#include <sagitta/physics/tracks.h>

#define PROBE_VALUES 12 /* the field, then its gradient */

#define PROBES(X)                                                              \
    X(ROWS, rows, "", "twelve rows per track")                                 \
    X(F32, single, "", "from the lookups on float")                            \
    X(F64, full, "", "from the lookups on double")
SG_COLLECTION(probes, PROBES)

typedef struct {
    sg_tracks_const_t tracks;
    const sg_bfield_t *field;
    probes_t probes;
} probe_args_t;

SG_KERNEL(probe_field, probe_args_t);

#endif
