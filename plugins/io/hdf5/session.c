#include "session.h"

#include <pthread.h>

typedef struct request {
    struct request *next;
    session_t *session;
    session_fn *work;
    void *data;
    sg_error_t *error;
    sg_status_t status;
    bool done;
} request_t;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t served;
    request_t *waiting;
    bool busy;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER,
           .served = PTHREAD_COND_INITIALIZER};

/* The serving thread has an event of its own to get on with. */
enum { MAX_ROUNDS = 16 };

/* Serves all that are waiting, and returns whether more have come since. */
static bool serve_round(void)
{
    pthread_mutex_lock(&queue.lock);
    request_t *const requests = queue.waiting;
    queue.waiting = NULL;
    pthread_mutex_unlock(&queue.lock);
    for (request_t *request = requests; request; request = request->next) {
        *request->session = (session_t){0};
        request->status = request->work(request->data, request->error);
        close_to(request->session, 0);
    }
    pthread_mutex_lock(&queue.lock);
    for (request_t *request = requests; request; request = request->next) {
        request->done = true;
    }
    const bool more = queue.waiting != NULL;
    pthread_mutex_unlock(&queue.lock);
    pthread_cond_broadcast(&queue.served);
    return more;
}

static herr_t serve_silently(SG_UNUSED hid_t list,
                             SG_UNUSED const char *property,
                             SG_UNUSED void *data)
{
    H5E_auto2_t printer = NULL;
    void *printer_data = NULL;
    (void)H5Eget_auto2(H5E_DEFAULT, &printer, &printer_data);
    (void)H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    bool more = true;
    for (uint32_t round = 0; more && round < MAX_ROUNDS; round++) {
        more = serve_round();
    }
    (void)H5Eclear2(H5E_DEFAULT);
    (void)H5Eset_auto2(H5E_DEFAULT, printer, printer_data);
    return 1; /* stops the iteration */
}

/* HDF5 holds its lock during a callback. So the reader and the writer, which
 * share nothing else, need not hand it to and fro for every call. */
static void serve(void)
{
    if (H5Piterate(H5P_LINK_ACCESS, NULL, serve_silently, NULL) <= 0) {
        (void)serve_silently(H5I_INVALID_HID, NULL, NULL);
    }
}

sg_status_t session_run(session_t *session, session_fn *work, void *data,
                        sg_error_t *error)
{
    request_t own = {
        .session = session, .work = work, .data = data, .error = error};
    pthread_mutex_lock(&queue.lock);
    own.next = queue.waiting;
    queue.waiting = &own;
    while (queue.busy && !own.done) {
        pthread_cond_wait(&queue.served, &queue.lock);
    }
    if (!own.done) {
        queue.busy = true;
        pthread_mutex_unlock(&queue.lock);
        serve();
        pthread_mutex_lock(&queue.lock);
        queue.busy = false;
        pthread_cond_broadcast(&queue.served);
    }
    pthread_mutex_unlock(&queue.lock);
    return own.status;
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
