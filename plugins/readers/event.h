/* What the readers of whole events share: their ports, the choice of files,
 * and the lists that become collections. */
#ifndef SAGITTA_READERS_EVENT_H
#define SAGITTA_READERS_EVENT_H

#include "cell_list.h"
#include "id_list.h"
#include "text/csv.h"
#include "text/event_files.h"

#include <sagitta/physics/measurements.h>
#include <sagitta/physics/truth.h>

enum { MODULES, CELLS, CELL_HITS, MEASUREMENTS, HIT_IDS, PARTICLES, TRUTH };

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

/* A kind of file that an event can be read from. */
typedef struct {
    const char *suffix;
    const char *column; /* one that no other kind has */
} sg_file_kind_t;

/* Whether `path` is, holds or lies beside such a file. */
bool sg_has_kind(const char *path, sg_file_kind_t kind);

/* The kind that `path` is, or else the first that it has, or else 0. */
uint32_t sg_choose_kind(const char *path, const sg_file_kind_t *kinds,
                        uint32_t count);

/* Lists a folder's files of one kind or, for a file, the one of its event. */
sg_status_t sg_find_kind(const char *path, sg_file_kind_t kind,
                         sg_event_files_t *files, sg_error_t *error);

/* Like sg_find_sibling, but gives NULL if there is no such file. */
sg_status_t sg_find_optional(const char *path, const char *suffix,
                             char **sibling, sg_error_t *error);

/* Refuses a workflow that would ignore what is read, or cannot place hits, and
 * says in the summary which files are read. */
sg_status_t sg_announce_kind(const sg_setup_t *setup, const char *suffix,
                             sg_error_t *error);

typedef struct {
    uint64_t geometry_id, hit_id;
    float local[2], variance[2];
    uint8_t dimensions, subspace;
} sg_given_t;

/* A point as its sensor sees it, with the variances of one channel. */
sg_status_t sg_measure_point(const sg_modules_t *detector, uint64_t geometry_id,
                             const float point[3], sg_given_t *given,
                             sg_error_t *error);

typedef struct {
    uint64_t hit_id, particle_id, geometry_id;
    float position[3], momentum[3], weight;
} sg_true_hit_t;

/* Zero it, but for `batch` and `cells.detector`. */
typedef struct {
    sg_batch_t *batch;
    sg_cell_list_t cells;
    sg_buffer_t cell_hits; /* of uint64_t */
    sg_buffer_t given;     /* of sg_given_t */
    sg_buffer_t truth;     /* of sg_true_hit_t */
    sg_buffer_t particles;
    sg_id_list_t particle_ids;
    char *particles_path;
    bool complete;
} sg_event_t;

sg_status_t sg_add_hit_cell(sg_event_t *event, uint64_t hit_id,
                            uint64_t geometry_id, uint64_t channel0,
                            uint64_t channel1, float value, sg_error_t *error);

/* A vector's three optional columns come together or not at all. */
sg_status_t sg_check_vector(const sg_csv_row_t *row,
                            const sg_csv_column_t *names, uint32_t first,
                            sg_error_t *error);

/* Reads the file with `suffix` beside `path`, if it is wanted and there, and no
 * other has been read. */
sg_status_t sg_read_particles(sg_event_t *event, const char *path,
                              const char *suffix, sg_error_t *error);

/* If `status` is SG_OK, fills the outputs. Frees the lists in any case, and
 * returns the first failure. */
sg_status_t sg_deliver_event(sg_status_t status, sg_event_t *event,
                             sg_error_t *error);

/* For sg_deliver_event. */
sg_status_t sg_deliver_truth(sg_event_t *event, sg_error_t *error);

#define SG_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
