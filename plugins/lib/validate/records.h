/* A sink's view of tracks and of transport's records, in either precision. */
#ifndef SAGITTA_VALIDATE_RECORDS_H
#define SAGITTA_VALIDATE_RECORDS_H

#include "drawing/picture.h"

#include <sagitta/physics/records.h>
#include <sagitta/physics/tracks.h>

typedef struct {
    const void *data;
    uint32_t type;
} column_t;

/* Finds the named columns of a table that has a row for each track. */
sg_status_t find_track_columns(const sg_table_t *table,
                               const char *const *names, uint32_t count,
                               column_t *columns, uint32_t n_tracks,
                               sg_error_t *error);

double column_value(column_t column, uint32_t row);

/* The rounding of a column's type: half the gap between 1 and the next number.
 */
SG_HOST_INLINE double column_rounding(column_t column)
{
    return column.type == SG_FIELD_F32 ? 0x1p-24 : 0x1p-53;
}

/* The view of a port that is connected. */
SG_HOST_INLINE sg_tracks_const_t tracks_at(const sg_batch_t *batch,
                                           uint32_t port)
{
    const sg_table_t table = *batch->tables[port];
    return sg_tracks_const_view(&table);
}

/* The columns of `crossings` that are read here. */
enum { TRACK_ID, STEP, SURFACE, PATH, X, Y, Z, PX, PY, PZ, CROSSING_COLUMNS };

typedef struct {
    column_t columns[CROSSING_COLUMNS];
    uint32_t *first; /* track t has the rows from first[t] up to first[t + 1] */
} crossings_t;

/* The caller frees `first`, after a failure too. */
sg_status_t crossings_open(crossings_t *crossings, const sg_table_t *table,
                           const sg_tracks_const_t *tracks,
                           const sg_detector_t *detector, sg_error_t *error);

waypoint_t crossing_at(const crossings_t *crossings, uint32_t row);

/* False for a start on a surface that the detector lacks. */
bool track_start(const sg_tracks_const_t *tracks, uint32_t track,
                 const sg_detector_t *detector, point_t *start);

/* Adds a track's start and crossings. */
sg_status_t picture_add_track(picture_t *picture,
                              const sg_tracks_const_t *tracks, uint32_t track,
                              const crossings_t *crossings, sg_error_t *error);

/* "it starts in no volume", and so on. */
const char *track_ending(uint32_t status);

#endif
