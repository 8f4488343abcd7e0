/* A run of calls to HDF5, with the handles that they open.
 *
 * A call that is given a bad handle fails in its turn, so it is enough to check
 * the last of a chain: the session remembers why the first one failed. */
#ifndef SAGITTA_HDF5_SESSION_H
#define SAGITTA_HDF5_SESSION_H

#include "format.h"

#include <hdf5.h>

typedef struct {
    hid_t handles[32];
    uint32_t depth;
    char reason[256];
} session_t;

typedef sg_status_t session_fn(void *data, sg_error_t *error);

/* Calls `work`, perhaps on another thread, and closes what it kept. HDF5 prints
 * nothing meanwhile.
 *
 * HDF5 runs one call at a time, and is twice as fast while its state stays in
 * one core's cache. So one thread serves the sessions that are waiting, and
 * those that come meanwhile. */
sg_status_t session_run(session_t *session, session_fn *work, void *data,
                        sg_error_t *error);

/* Passes a new handle through, and keeps it to be closed. */
hid_t keep(session_t *session, hid_t handle);
/* Closes the handles that were kept since the session had this depth. */
bool close_to(session_t *session, uint32_t depth);
/* Whether a call's result means success. */
bool worked(session_t *session, int64_t result);

/* HDF5's type for a column in memory. */
hid_t memory_type(uint32_t field_type);

#endif
