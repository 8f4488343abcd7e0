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
    H5E_auto2_t printer;
    void *printer_data;
} session_t;

/* HDF5 runs one call at a time, so threads lose nothing by taking turns for a
 * whole session, and save many hand-overs. It prints nothing meanwhile. */
void session_begin(session_t *session);
void session_end(session_t *session);

/* Passes a new handle through, and keeps it to be closed. */
hid_t keep(session_t *session, hid_t handle);
/* Closes the handles that were kept since the session had this depth. */
bool close_to(session_t *session, uint32_t depth);
/* Whether a call's result means success. */
bool worked(session_t *session, int64_t result);

/* HDF5's type for a column in memory. */
hid_t memory_type(uint32_t field_type);

#endif
