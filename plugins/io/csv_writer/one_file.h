/* A block's rows of all events, on their way into one file. */
#ifndef CSV_WRITER_ONE_FILE_H
#define CSV_WRITER_ONE_FILE_H

#include "events/pile.h"

#include <sagitta/host.h>

typedef struct {
    char name[256];
    uint32_t port;
    sg_pile_t pile;
    sg_buffer_t text;
    bool has_runs, is_begun;
} one_file_t;

/* Writes what has piled up, if that is much or the last. */
sg_status_t one_file_flush(one_file_t *file, const sg_host_t *host,
                           bool is_last, sg_error_t *error);

#endif
