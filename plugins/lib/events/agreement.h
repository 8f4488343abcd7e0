/* Whether an event's files agree with each other and with the detector. The
 * limits leave room for a detector that is misaligned by a millimetre or two,
 * and docs/files.md lists them. */
#ifndef SAGITTA_EVENTS_AGREEMENT_H
#define SAGITTA_EVENTS_AGREEMENT_H

#include <sagitta/physics/modules.h>
#include <sagitta/text/buffer.h>

/* Fewer odd cases than this may be chance. */
#define SG_FEW 5u

typedef struct {
    size_t odd, all;
} sg_tally_t;

SG_HOST_INLINE void sg_count(sg_tally_t *tally, bool odd)
{
    tally->odd += odd;
    tally->all++;
}

SG_HOST_INLINE bool sg_too_many(sg_tally_t tally, double share)
{
    return tally.odd >= SG_FEW && (double)tally.odd > share * (double)tally.all;
}

/* How far the hits of one file lie from their modules. */
typedef struct {
    sg_tally_t off;
    float worst, worst_mm; /* the first in units of its limit */
    uint64_t worst_module, worst_line;
} sg_places_t;

/* A point's coordinates on a placed sensor, and its height above it. */
void sg_to_local(const sg_sensor_t *sensor, const float point[3],
                 float local[3]);

/* Moves a point along with its sensor, between two alignments of a detector. */
void sg_carry_point(const sg_modules_t *from, const sg_modules_t *to,
                    uint64_t id, float point[3]);

/* In mm; 0 on the sensor. */
float sg_beyond_edge(const sg_modules_t *detector, const sg_sensor_t *sensor,
                     const float local[2]);

/* Does nothing for a sensor that is NULL or not placed. `slack` is what the
 * hit's own errors explain. */
void sg_note_place(sg_places_t *places, const sg_modules_t *detector,
                   const sg_sensor_t *sensor, const float local[3], float slack,
                   uint64_t line);
sg_status_t sg_check_places(const sg_places_t *places, const char *path,
                            sg_error_t *error);

/* A hit as two files tell it: a point in one, and a measurement or cells in the
 * other. */
typedef struct {
    uint64_t id, geometry_id;
    const sg_sensor_t *sensor; /* NULL without a detector */
    float point[3];
    uint32_t n_points;
    /* Channels or mm. With no readout, `low` is above `high`. */
    float low[2], high[2];
} sg_sighting_t;

#define SG_UNSEEN .low = {1e30f, 1e30f}, .high = {-1e30f, -1e30f}

SG_HOST_INLINE void sg_widen(sg_sighting_t *hit, float along0, float along1)
{
    hit->low[0] = along0 < hit->low[0] ? along0 : hit->low[0];
    hit->low[1] = along1 < hit->low[1] ? along1 : hit->low[1];
    hit->high[0] = along0 > hit->high[0] ? along0 : hit->high[0];
    hit->high[1] = along1 > hit->high[1] ? along1 : hit->high[1];
}

/* Takes the sightings' boxes from channels to mm. */
void sg_place_channels(sg_buffer_t *sightings, const sg_modules_t *detector);

/* Refuses cells or measurements, those of `path`, that lie elsewhere than the
 * points of `points_path`. */
sg_status_t sg_check_sightings(const sg_buffer_t *sightings,
                               const sg_modules_t *detector, bool cells,
                               const char *path, const char *points_path,
                               sg_error_t *error);

/* The hits that have no cell. Note them in their file's order. */
typedef struct {
    sg_tally_t bare;
    size_t last_run;
} sg_gaps_t;

SG_HOST_INLINE void sg_note_cells(sg_gaps_t *gaps, bool has_cells)
{
    sg_count(&gaps->bare, !has_cells);
    gaps->last_run = has_cells ? 0 : gaps->last_run + 1;
}

/* `share` of the hits may lack cells, but not all at the file's end. */
sg_status_t sg_check_gaps(sg_gaps_t gaps, double share, const char *cells_path,
                          const char *hits_path, sg_error_t *error);

#endif
