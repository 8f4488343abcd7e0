/* What the host code and the kernels of the three transport plugins share.
 *
 * The number of records along a track is not known beforehand. Tracks put
 * theirs into chunks, and a second kernel gathers the chunks into columns once
 * the counts have been added up. */
#ifndef SAGITTA_TRANSPORT_ARGS_H
#define SAGITTA_TRANSPORT_ARGS_H

#include <sagitta/physics/records.h>
#include <sagitta/physics/tracks.h>
#include <sagitta/physics/transport_config.h>

enum { RECORD_SURFACES, RECORD_STEPS, RECORD_FINAL, RECORD_NOTHING };

#define CHUNK_RECORDS 8u
#define GROUP_TRACKS 64u
#define TILE_TRACKS 4096u /* are sorted together */

typedef struct {
    uint32_t track, first; /* the number of its first record */
} chunk_t;

/* Chunk i is the first of track i. Those after the last track's come from a
 * pool, in no fixed order. With RECORD_FINAL a chunk is one record. */
typedef struct {
    uint32_t mode;
    void *records;
    uint32_t *counts, *firsts; /* of each track's records */
    chunk_t *chunks;           /* of the pool */
    sg_extent_t pool;
    uint32_t *n_pooled;
    uint32_t *n_slots; /* in all chunks in use */
} store_t;

/* The two views differ only in their pointers' types. */
#define EITHER(name)                                                           \
    union {                                                                    \
        name##_f32_t columnsf;                                                 \
        name##_f64_t columns;                                                  \
    }
#define COLUMNS(view) (&(view).SG_REAL_NAME(columns))
#ifdef SG_DOUBLE
#define VIEW(name) name##_f64_t
#else
#define VIEW(name) name##_f32_t
#endif

SG_COLLECTION(record_head, SG_RECORD_HEAD)

typedef struct {
    sg_transport_config_t config;
    sg_tracks_const_t tracks;
    uint32_t *order; /* in which to take the tracks; NULL for their own */
    uint32_t tasks;  /* SG_DO_ */
    store_t store;
    record_head_t head; /* the first columns of the records, of any kind */
    union {
        EITHER(sg_crossings) crossings;
        EITHER(sg_bare_states) states;
        EITHER(sg_material_steps) material;
    } records;
    void *covariance[36];
    union {
        EITHER(sg_summary) summary;
        EITHER(sg_material_sums) sums;
    } totals;
} transport_args_t;

SG_KERNEL(transport_sort, transport_args_t);
SG_KERNEL(transport_offsets, transport_args_t);

/* The bytes of a stored record with so many reals. Two words follow them. */
#define RECORD_BYTES(reals, real_bytes)                                        \
    (((reals) * (real_bytes) + 2 * sizeof(uint32_t) + 15) / 16 * 16)
enum { WAYPOINT_REALS = 10, COVARIANCE_REALS = 24, TRAVERSAL_REALS = 4 };

#endif
