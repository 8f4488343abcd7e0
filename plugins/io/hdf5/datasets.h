/* Opening a file and reading its datasets and attributes. Errors name the file
 * and the object. */
#ifndef SAGITTA_HDF5_DATASETS_H
#define SAGITTA_HDF5_DATASETS_H

#include "session.h"

typedef struct {
    session_t session;
    const char *path;
    hid_t root;
} file_t;

typedef struct {
    hid_t handle, stored_type;
    uint32_t type; /* SG_FIELD_U8 to SG_FIELD_F64 */
    uint64_t length;
} dataset_t;

/* Opens the file, checks the format's version and calls `work`, all in one
 * session. */
sg_status_t file_visit(file_t *file, const char *path, session_fn *work,
                       void *data, sg_error_t *error);

/* Fails with "FILE: /OBJECT: ...". */
__attribute__((format(printf, 4, 5))) void file_error(const file_t *file,
                                                      hid_t object,
                                                      sg_error_t *error,
                                                      const char *format, ...);
#define BAD_OBJECT(...) (file_error(__VA_ARGS__), SG_ERROR_INPUT)
#define UNREADABLE(file, object, error)                                        \
    BAD_OBJECT(file, object, error, "cannot read: %s", (file)->session.reason)

sg_status_t has_member(file_t *file, hid_t group, const char *name, bool *has,
                       sg_error_t *error);
sg_status_t group_open(file_t *file, hid_t parent, const char *name,
                       hid_t *group, sg_error_t *error);
/* It must be a list of numbers. */
sg_status_t dataset_open(file_t *file, hid_t group, const char *name,
                         dataset_t *dataset, sg_error_t *error);
sg_status_t dataset_expect(file_t *file, const dataset_t *dataset,
                           uint32_t type, sg_error_t *error);

sg_status_t dataset_read(file_t *file, const dataset_t *dataset, uint64_t first,
                         uint64_t count, void *values, sg_error_t *error);
/* The same for ids and offsets, of any integer type. */
sg_status_t dataset_read_counts(file_t *file, const dataset_t *dataset,
                                uint64_t first, uint64_t count,
                                uint64_t *values, sg_error_t *error);
/* Where the values lie in the file just as they would in memory, or 0. */
uint64_t dataset_address(const file_t *file, const dataset_t *dataset);

/* These leave the value as it is if the attribute is absent. */
sg_status_t attribute_number(file_t *file, hid_t object, const char *name,
                             int64_t *value, sg_error_t *error);
sg_status_t attribute_text(file_t *file, hid_t object, const char *name,
                           char *text, size_t room, sg_error_t *error);

#endif
