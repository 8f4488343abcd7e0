/* Feeding a workflow from memory, and taking its results without a copy.
 *
 * Create a job with the flag SG_EMBEDDED. Its sinks are left out, and so is
 * every step that the results do not need. The rules of sagitta.h apply. */
#ifndef SAGITTA_EMBED_H
#define SAGITTA_EMBED_H

#include <sagitta/sagitta.h>

typedef struct sg_result sg_result_t;

/* A field of a collection. For a ROWS block, `data` is n_events + 1 offsets of
 * type uint32_t in host memory. */
typedef struct sg_column {
    uint32_t size;
    uint32_t type; /* SG_FIELD_ */
    const char *collection, *name;
    const void *data;
    uint64_t count; /* of values */
    /* "host", or a device's, such as "nvidia:0". NULL means "host". */
    const char *memory_space;
} sg_column_t;

/* A batch of events. Columns that no step needs may be left out and are then
 * zero, and so may the offsets of a single event. Whatever wrote to device
 * memory must have finished. */
typedef struct sg_feed {
    uint32_t size;
    uint32_t n_events;
    const sg_event_id_t *events; /* NULL numbers them from 0 */
    const sg_column_t *columns;
    uint64_t n_columns;
} sg_feed_t;

/* The fields of a collection that the job is fed or keeps, or NULL. The job
 * owns them. */
SG_API const sg_schema_t *sg_job_schema(const sg_job_t *job,
                                        const char *collection);

/* What takes values from the unit `found`, such as "MeV/c", to a field's. */
SG_API sg_status_t sg_unit_factor(const char *found, const char *wanted,
                                  double *factor, sg_error_t *error);

/* Computes one batch, and has finished with `feed` on return. A job that has no
 * `inputs` takes NULL, and the next events of its sources; after the last it
 * gives a NULL result, or fails if any was skipped. A bad event fails alone:
 * the batch before it ends early, and the next call goes on after it. */
SG_API sg_status_t sg_job_process(sg_job_t *job, const sg_feed_t *feed,
                                  sg_result_t **result, sg_error_t *error);

/* Among `results`, a job may name sinks that sum over events, such as a step of
 * `performance`. They see each batch, and this has them write their files into
 * the folder `output`. Call it once, after the last batch. */
SG_API sg_status_t sg_job_finish(sg_job_t *job, sg_error_t *error);

/* A result stays valid until it is released, even after its job is destroyed.
 * Any thread may use it. */
SG_API uint32_t sg_result_events(const sg_result_t *result,
                                 const sg_event_id_t **events);
/* The name of result collection `index`, or NULL past the last. */
SG_API const char *sg_result_collection(const sg_result_t *result,
                                        uint32_t index);
/* Fills a column whose `size` is set. The result owns what it points to. */
SG_API sg_status_t sg_result_column(const sg_result_t *result,
                                    const char *collection, const char *name,
                                    sg_column_t *column, sg_error_t *error);
/* The same as a DLManagedTensor of DLPack, which keeps the memory alive until
 * the caller, or whoever it is handed to, calls its deleter. */
SG_API sg_status_t sg_result_dlpack(sg_result_t *result, const char *collection,
                                    const char *name, void **tensor,
                                    sg_error_t *error);
/* Likewise, as a DLManagedTensorVersioned of DLPack 1.0. */
SG_API sg_status_t sg_result_dlpack_versioned(sg_result_t *result,
                                              const char *collection,
                                              const char *name, void **tensor,
                                              sg_error_t *error);
/* The destructor for a Python capsule of either: it deletes a tensor that
 * nobody took. One written in Python would lose the exception in flight. */
SG_API void sg_dlpack_capsule_free(void *capsule);
/* Fills an ArrowArrayStream of Arrow's C interface with one record batch: a
 * column `event`, and those of the collection's first block, which must be in
 * host memory and are not copied. They live until all of it is released. */
SG_API sg_status_t sg_result_arrow(sg_result_t *result, const char *collection,
                                   void *stream, sg_error_t *error);
/* The destructor for a Python capsule of a stream that came from malloc(). */
SG_API void sg_arrow_capsule_free(void *capsule);
SG_API void sg_result_release(sg_result_t *result);

#endif
