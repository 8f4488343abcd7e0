/* The vtable's slots for a source that reads one file per event. Its `self` is
 * from calloc, and opens with an sg_event_files_t. */
#ifndef SAGITTA_TEXT_FILE_SOURCE_H
#define SAGITTA_TEXT_FILE_SOURCE_H

#include <sagitta/plugin.h>
#include <sagitta/text/buffer.h>
#include <sagitta/text/event_files.h>

typedef struct {
    sg_event_files_t files;
    const void *settings;
} sg_file_source_t;

/* Makes `*self` an sg_file_source_t, with no files if `path` is NULL. */
SG_HOST_INLINE sg_status_t sg_create_file_source(const sg_setup_t *setup,
                                                 const char *path,
                                                 const char *suffix,
                                                 void **self, sg_error_t *error)
{
    sg_file_source_t *source = (sg_file_source_t *)calloc(1, sizeof *source);
    SG_GOT(*self = source);
    source->settings = setup->settings;
    if (!path) {
        return SG_OK;
    }
    SG_TRY(sg_find_event_files(path, suffix, &source->files, error));
    return sg_report_left_out(setup->host, path, suffix, &source->files, error);
}

SG_HOST_INLINE void sg_destroy_file_source(void *self)
{
    sg_free_event_files((sg_event_files_t *)self);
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
    const sg_event_id_t id = {file->run, file->event};
    return id;
}

/* For SG_VTABLE, beside `create` and `read`. */
#define SG_FILE_SOURCE .count = sg_count_files, .identify = sg_identify_file

#endif
