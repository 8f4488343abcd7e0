/* A workflow as written: its files merged, and the caller's changes made. */
#ifndef SG_WORKFLOW_WORKFLOW_H
#define SG_WORKFLOW_WORKFLOW_H

#include "workflow/document.h"

#include <sagitta/sagitta.h>

enum { MAX_FILES = 32 };

struct sg_workflow {
    sg_heap_t heap;
    const char *path;
    node_t top;   /* backend, device, on_error */
    node_t steps; /* a map of maps */
    const char *files[MAX_FILES];
    uint32_t n_files, n_layers;
};

#endif
