/* One navigation of an event's tracks, held against the exhaustive scan. */
#ifndef SAGITTA_VALIDATE_COMPARE_H
#define SAGITTA_VALIDATE_COMPARE_H

#include "validate/trial.h"

enum { STATUS, END_PATH, N_STEPS, SUMMARY_COLUMNS };

typedef struct {
    const char *name; /* "ray" or "helix" */
    const scanner_t *scanner;
    const sg_tracks_const_t *tracks;
    crossings_t crossings;
    column_t summary[SUMMARY_COLUMNS];
    vec_t field;
    allowance_t allowance;
    bool write_scan;
} navigation_t;

#define SCAN_HEADER                                                            \
    "track_id,step,volume,surface,type,path,x,y,z,l0,l1,margin\n"

/* `data` is a navigation_t. The tally counts crossings, and its worst value is
 * the greatest distance of one from the exact curve. */
trial_fn compare_track;

#endif
