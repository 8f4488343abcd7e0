/* What the readers of whole events share: their ports, and the lists that
 * become collections. */
#ifndef SAGITTA_READERS_EVENT_H
#define SAGITTA_READERS_EVENT_H

#include "agreement.h"
#include "cell_list.h"
#include "id_list.h"
#include <sagitta/text/csv.h>

#include <sagitta/physics/measurements.h>
#include <sagitta/physics/truth.h>

enum { MODULES, CELLS, CELL_HITS, MEASUREMENTS, HIT_IDS, PARTICLES, TRUTH };
enum { DEPTHS = TRUTH + 1 }; /* of a source whose events have `has_depths` */

#define SG_WANTED (SG_OUTPUT | SG_OPTIONAL)
#define SG_EVENT_PORTS                                                         \
    SG_MODULES_PORT(SG_INPUT | SG_OPTIONAL),                                   \
        SG_PORT(SG_WANTED, "cells", sg_cells_schema,                           \
                "in the file's order; none unless `from` is cells"),           \
        SG_PORT(SG_WANTED, "cell_hits", sg_hit_ids_schema,                     \
                "the hit that the file names for each cell"),                  \
        SG_PORT(SG_WANTED, "given_measurements", sg_measurements_schema,       \
                "by geometry id; none if `from` is cells"),                    \
        SG_PORT(SG_WANTED, "given_hit_ids", sg_hit_ids_schema,                 \
                "the id of each of those measurements"),                       \
        SG_PORT(SG_WANTED, "particles", sg_particles_schema,                   \
                "none if the event has no such file"),                         \
        SG_PORT(SG_WANTED, "truth", sg_truth_schema,                           \
                "the particle behind each hit, as far as the files tell")

/* Refuses a workflow that would ignore what is read, or cannot place hits, and
 * says in the summary which files are read. */
sg_status_t sg_announce_kind(const sg_setup_t *setup, const char *suffix,
                             sg_error_t *error);

/* These three open as the rows of their collections do. */
typedef struct {
    uint64_t geometry_id;
    float local[2], variance[2];
    uint32_t n_cells;
    uint8_t dimensions, subspace;
    float diameter, charge;
    uint64_t hit_id;
    float depth;
} sg_given_hit_t;

typedef struct {
    uint64_t hit_id, particle_id, geometry_id;
    float position[3], momentum[3], weight;
} sg_true_hit_t;

typedef struct {
    uint64_t id;
    int32_t type;
    float vertex[3], time, momentum[3], mass, charge;
    bool has_hits, is_judged, fits; /* see sg_note_origin */
} sg_particle_t;

typedef struct {
    sg_batch_t *batch;
    const char *path; /* of the file that it is found by */
    sg_cell_list_t cells;
    sg_buffer_t cell_hits; /* of uint64_t */
    sg_buffer_t given, truth, particles;
    sg_id_list_t hit_ids, particle_ids;
    sg_buffer_t siblings;  /* of char *: the paths that it owns */
    sg_buffer_t sightings; /* in the order of `hit_ids` */
    bool complete, has_depths;
} sg_event_t;

/* `hit_column` is what the files call a hit id. */
sg_event_t sg_open_event(sg_batch_t *batch, const char *path,
                         const char *hit_column);

/* The event's file with this suffix, or NULL. */
sg_status_t sg_sibling(sg_event_t *event, const char *suffix, const char **path,
                       sg_error_t *error);

/* The sighting of a hit that `line` of another file names, or NULL. */
SG_HOST_INLINE sg_sighting_t *sg_find_hit(sg_event_t *event, uint64_t id,
                                          uint64_t line)
{
    const uint32_t row = sg_find_id(&event->hit_ids, id, line);
    return row == SG_NONE
               ? NULL
               : SG_BUFFER_ITEMS(event->sightings, sg_sighting_t) + row;
}

/* A point as its sensor sees it, with the variances of one channel. */
sg_status_t sg_measure_point(const sg_modules_t *detector,
                             const sg_sensor_t *sensor, const float local[2],
                             sg_given_hit_t *given, sg_error_t *error);

SG_HOST_INLINE sg_status_t sg_add_hit_cell(sg_event_t *event, uint64_t hit_id,
                                           uint64_t geometry_id,
                                           uint64_t channel0, uint64_t channel1,
                                           float value, sg_error_t *error)
{
    if (event->batch->tables[CELL_HITS]) {
        SG_TRY(sg_buffer_add(&event->cell_hits, &hit_id, sizeof hit_id, error));
    }
    return sg_add_cell(&event->cells, geometry_id, channel0, channel1, value,
                       error);
}

/* If `status` is SG_OK, fills the outputs. Frees the lists in any case, and
 * returns the first failure. */
sg_status_t sg_deliver_event(sg_status_t status, sg_event_t *event,
                             sg_error_t *error);

#endif
