/* The vtable's slots for a source that reads one file per event. Its `self` is
 * an sg_event_files_t from calloc. */
#ifndef SAGITTA_READERS_FILE_SOURCE_H
#define SAGITTA_READERS_FILE_SOURCE_H

#include "text/event_files.h"

#include <stdlib.h>

SG_HOST_INLINE sg_status_t sg_create_file_source(const sg_host_t *host,
                                                 const char *path,
                                                 const char *suffix,
                                                 void **self, sg_error_t *error)
{
    *self = calloc(1, sizeof(sg_event_files_t));
    if (!*self) {
        return SG_NO_MEMORY(error);
    }
    SG_TRY(sg_find_event_files(path, suffix, *self, error));
    return sg_report_left_out(host, path, suffix, *self, error);
}

SG_HOST_INLINE void sg_destroy_file_source(void *self)
{
    sg_free_event_files(self);
    free(self);
}

SG_HOST_INLINE uint64_t sg_count_files(const void *self)
{
    return ((const sg_event_files_t *)self)->count;
}

SG_HOST_INLINE const sg_event_file_t *sg_file_at(const void *self,
                                                 uint64_t index)
{
    return &((const sg_event_files_t *)self)->items[index];
}

SG_HOST_INLINE sg_event_id_t sg_identify_file(const void *self, uint64_t index)
{
    const sg_event_file_t *file = sg_file_at(self, index);
    return (sg_event_id_t){file->run, file->event};
}

#endif
