#include "session.h"

#include <pthread.h>

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

void session_begin(session_t *session)
{
    pthread_mutex_lock(&turn);
    *session = (session_t){0};
    (void)H5Eget_auto2(H5E_DEFAULT, &session->printer, &session->printer_data);
    (void)H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void session_end(session_t *session)
{
    close_to(session, 0);
    (void)H5Eclear2(H5E_DEFAULT);
    (void)H5Eset_auto2(H5E_DEFAULT, session->printer, session->printer_data);
    pthread_mutex_unlock(&turn);
}

static herr_t note_reason(SG_UNUSED unsigned level, const H5E_error2_t *cause,
                          void *data)
{
    session_t *const session = data;
    if (!session->reason[0] && cause->desc) {
        (void)snprintf(session->reason, sizeof session->reason, "%s",
                       cause->desc);
    }
    return 0;
}

bool worked(session_t *session, int64_t result)
{
    if (result < 0) {
        (void)H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_reason, session);
    }
    return result >= 0;
}

hid_t keep(session_t *session, hid_t handle)
{
    if (!worked(session, handle)) {
        return H5I_INVALID_HID;
    }
    if (session->depth == SG_COUNT(session->handles)) {
        (void)H5Idec_ref(handle);
        return H5I_INVALID_HID;
    }
    return session->handles[session->depth++] = handle;
}

bool close_to(session_t *session, uint32_t depth)
{
    bool closed = true;
    while (session->depth > depth) {
        closed &=
            worked(session, H5Idec_ref(session->handles[--session->depth]));
    }
    return closed;
}

hid_t memory_type(uint32_t field_type)
{
    switch (field_type) {
    case SG_FIELD_U8:
        return H5T_NATIVE_UINT8;
    case SG_FIELD_U16:
        return H5T_NATIVE_UINT16;
    case SG_FIELD_U64:
        return H5T_NATIVE_UINT64;
    case SG_FIELD_I8:
        return H5T_NATIVE_INT8;
    case SG_FIELD_I16:
        return H5T_NATIVE_INT16;
    case SG_FIELD_I32:
        return H5T_NATIVE_INT32;
    case SG_FIELD_I64:
        return H5T_NATIVE_INT64;
    case SG_FIELD_F32:
        return H5T_NATIVE_FLOAT;
    case SG_FIELD_F64:
        return H5T_NATIVE_DOUBLE;
    default:
        return H5T_NATIVE_UINT32;
    }
}
