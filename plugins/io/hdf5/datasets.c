#include "datasets.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static const char *const type_names[] = {
    [SG_FIELD_U8] = "uint8",    [SG_FIELD_U16] = "uint16",
    [SG_FIELD_U32] = "uint32",  [SG_FIELD_U64] = "uint64",
    [SG_FIELD_I8] = "int8",     [SG_FIELD_I16] = "int16",
    [SG_FIELD_I32] = "int32",   [SG_FIELD_I64] = "int64",
    [SG_FIELD_F32] = "float32", [SG_FIELD_F64] = "float64"};

void file_error(const file_t *file, hid_t object, sg_error_t *error,
                const char *format, ...)
{
    char name[256] = "", text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (object != file->root) {
        (void)H5Iget_name(object, name, sizeof name);
    }
    sg_error_set(error, "%s: %s%s%s", file->path, name, *name ? ": " : "",
                 text);
}

static sg_status_t file_open(file_t *file, sg_error_t *error)
{
    session_t *const session = &file->session;
    const char *const path = file->path;
    /* Cluster file systems may have no locks. */
    const hid_t properties = keep(session, H5Pcreate(H5P_FILE_ACCESS));
    (void)H5Pset_file_locking(properties, false, true);
    /* Else each read of an offset would fetch 64 KiB. */
    (void)H5Pset_sieve_buf_size(properties, 0);
    file->root = keep(session, H5Fopen(path, H5F_ACC_RDONLY, properties));
    if (file->root < 0) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "%s: expected a whole HDF5 file: %s", path,
                       session->reason);
    }
    int64_t version = -1;
    SG_TRY(attribute_number(file, file->root, VERSION, &version, error));
    if (version == -1) {
        return BAD_OBJECT(file, file->root, error,
                          "found no attribute '" VERSION "', expected one in "
                          "a file that is laid out for Sagitta");
    }
    return version == FORMAT_VERSION
               ? SG_OK
               : BAD_OBJECT(file, file->root, error,
                            "found format version %" PRId64 ", expected %d",
                            version, FORMAT_VERSION);
}

typedef struct {
    file_t *file;
    session_fn *work;
    void *data;
} visit_t;

static sg_status_t open_and_work(void *data, sg_error_t *error)
{
    const visit_t *const visit = data;
    SG_TRY(file_open(visit->file, error));
    return visit->work(visit->data, error);
}

sg_status_t file_visit(file_t *file, const char *path, session_fn *work,
                       void *data, sg_error_t *error)
{
    file->path = path;
    if (access(path, R_OK) != 0) {
        return SG_FAIL(error, SG_ERROR_IO, "%s: cannot open: %s", path,
                       strerror(errno));
    }
    visit_t visit = {file, work, data};
    return session_run(&file->session, open_and_work, &visit, error);
}

sg_status_t has_member(file_t *file, hid_t group, const char *name, bool *has,
                       sg_error_t *error)
{
    const htri_t exists = H5Lexists(group, name, H5P_DEFAULT);
    *has = exists > 0;
    return worked(&file->session, exists) ? SG_OK
                                          : UNREADABLE(file, group, error);
}

static sg_status_t not_opened(file_t *file, hid_t parent, const char *name,
                              const char *kind, sg_error_t *error)
{
    return H5Lexists(parent, name, H5P_DEFAULT) == 0
               ? BAD_OBJECT(file, parent, error, "found no %s '%s'", kind, name)
               : BAD_OBJECT(file, parent, error, "cannot open '%s' as a %s: %s",
                            name, kind, file->session.reason);
}

sg_status_t group_open(file_t *file, hid_t parent, const char *name,
                       hid_t *group, sg_error_t *error)
{
    *group = keep(&file->session, H5Gopen2(parent, name, H5P_DEFAULT));
    return *group < 0 ? not_opened(file, parent, name, "group", error) : SG_OK;
}

/* 0 if no column can hold it. Byte order does not count. */
static uint32_t field_type_of(hid_t stored)
{
    const H5T_class_t kind = H5Tget_class(stored);
    const size_t width = H5Tget_size(stored);
    uint32_t first = SG_FIELD_F32, last = SG_FIELD_F64;
    if (kind == H5T_INTEGER) {
        first = H5Tget_sign(stored) == H5T_SGN_NONE ? SG_FIELD_U8 : SG_FIELD_I8;
        last = first + 3;
    } else if (kind != H5T_FLOAT) {
        return 0;
    }
    for (uint32_t type = first; type <= last; type++) {
        if (sg_field_width(type) == width) {
            return type;
        }
    }
    return 0;
}

sg_status_t dataset_open(file_t *file, hid_t group, const char *name,
                         dataset_t *dataset, sg_error_t *error)
{
    session_t *const session = &file->session;
    const hid_t handle = keep(session, H5Dopen2(group, name, H5P_DEFAULT));
    *dataset = (dataset_t){.handle = handle};
    if (handle < 0) {
        return not_opened(file, group, name, "dataset", error);
    }
    dataset->stored_type = keep(session, H5Dget_type(handle));
    const hid_t space = keep(session, H5Dget_space(handle));
    hsize_t extent[H5S_MAX_RANK] = {0};
    const int rank = H5Sget_simple_extent_dims(space, extent, NULL);
    if (!worked(session, rank) || dataset->stored_type < 0) {
        return UNREADABLE(file, handle, error);
    }
    if (rank != 1) {
        return BAD_OBJECT(file, handle, error,
                          "found %d dimensions, expected 1", rank);
    }
    dataset->length = extent[0];
    dataset->type = field_type_of(dataset->stored_type);
    return dataset->type ? SG_OK
                         : BAD_OBJECT(file, handle, error,
                                      "found another type, expected integers "
                                      "of 8 to 64 bits, float32 or float64");
}

sg_status_t dataset_expect(file_t *file, const dataset_t *dataset,
                           uint32_t type, sg_error_t *error)
{
    type = type > SG_FIELD_F64 ? SG_FIELD_U32 : type;
    return dataset->type == type
               ? SG_OK
               : BAD_OBJECT(file, dataset->handle, error,
                            "found %s, expected %s", type_names[dataset->type],
                            type_names[type]);
}

/* For rows that were never written, HDF5 would give zeros. */
static bool is_written(session_t *session, hid_t dataset, hsize_t first,
                       hsize_t count)
{
    if (H5Dget_offset(dataset) != HADDR_UNDEF) {
        return H5Dget_storage_size(dataset) > 0;
    }
    const hid_t properties = keep(session, H5Dget_create_plist(dataset));
    const H5D_layout_t layout = H5Pget_layout(properties);
    hsize_t chunk = 0, bytes = 1;
    if (layout != H5D_CHUNKED || H5Pget_chunk(properties, 1, &chunk) < 0 ||
        !chunk) {
        return layout == H5D_VIRTUAL || H5Dget_storage_size(dataset) > 0;
    }
    for (hsize_t at = first - first % chunk; bytes && at < first + count;
         at += chunk) {
        bytes = H5Dget_chunk_storage_size(dataset, &at, &bytes) < 0 ? 0 : bytes;
    }
    return bytes > 0;
}

static sg_status_t read_as(file_t *file, const dataset_t *dataset, hid_t type,
                           hsize_t first, hsize_t count, void *values,
                           sg_error_t *error)
{
    session_t *const s = &file->session;
    const uint32_t depth = s->depth;
    const hid_t handle = dataset->handle;
    if (!count) {
        return SG_OK;
    }
    if (!is_written(s, handle, first, count)) {
        return BAD_OBJECT(
            file, handle, error,
            "found that some or all of its values were never written");
    }
    const bool whole = count == dataset->length;
    const hid_t from = whole ? H5S_ALL : keep(s, H5Dget_space(handle));
    const hid_t to =
        whole ? H5S_ALL : keep(s, H5Screate_simple(1, &count, NULL));
    const bool read =
        (whole || worked(s, H5Sselect_hyperslab(from, H5S_SELECT_SET, &first,
                                                NULL, &count, NULL))) &&
        worked(s, H5Dread(handle, type, to, from, H5P_DEFAULT, values));
    close_to(s, depth);
    return read ? SG_OK : UNREADABLE(file, handle, error);
}

sg_status_t dataset_read(file_t *file, const dataset_t *dataset, uint64_t first,
                         uint64_t count, void *values, sg_error_t *error)
{
    return read_as(file, dataset, memory_type(dataset->type), first, count,
                   values, error);
}

sg_status_t dataset_read_counts(file_t *file, const dataset_t *dataset,
                                uint64_t first, uint64_t count,
                                uint64_t *values, sg_error_t *error)
{
    if (dataset->type >= SG_FIELD_F32) {
        return dataset_expect(file, dataset, SG_FIELD_U64, error);
    }
    const bool is_signed = dataset->type >= SG_FIELD_I8;
    SG_TRY(read_as(file, dataset,
                   is_signed ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64, first,
                   count, values, error));
    for (uint64_t i = 0; is_signed && i < count; i++) {
        if (values[i] > INT64_MAX) {
            return BAD_OBJECT(file, dataset->handle, error,
                              "found %" PRId64 ", expected 0 or more",
                              (int64_t)values[i]);
        }
    }
    return SG_OK;
}

uint64_t dataset_address(const file_t *file, const dataset_t *dataset)
{
    char owner[PATH_MAX] = ""; /* a link may lead to another file */
    /* First, as the size of a chunked dataset takes a walk over its chunks. */
    const haddr_t address = H5Dget_offset(dataset->handle);
    if (address == HADDR_UNDEF || H5Dget_storage_size(dataset->handle) == 0 ||
        H5Tequal(dataset->stored_type, memory_type(dataset->type)) <= 0 ||
        H5Fget_name(dataset->handle, owner, sizeof owner) < 0 ||
        strcmp(owner, file->path) != 0) {
        return 0;
    }
    return address;
}

/* Gives an invalid handle if it is absent. */
static sg_status_t attribute_open(file_t *file, hid_t object, const char *name,
                                  H5T_class_t kind, hid_t *attribute,
                                  hid_t *type, sg_error_t *error)
{
    session_t *const s = &file->session;
    const htri_t exists = H5Aexists(object, name);
    *attribute = H5I_INVALID_HID;
    if (exists == 0) {
        return SG_OK;
    }
    *attribute = keep(s, H5Aopen(object, name, H5P_DEFAULT));
    *type = keep(s, H5Aget_type(*attribute));
    const hid_t space = keep(s, H5Aget_space(*attribute));
    if (space < 0) {
        return UNREADABLE(file, object, error);
    }
    return H5Tget_class(*type) == kind &&
                   H5Sget_simple_extent_npoints(space) == 1
               ? SG_OK
               : BAD_OBJECT(file, object, error,
                            "expected one %s in the attribute '%s'",
                            kind == H5T_STRING ? "text" : "integer", name);
}

sg_status_t attribute_number(file_t *file, hid_t object, const char *name,
                             int64_t *value, sg_error_t *error)
{
    session_t *const session = &file->session;
    const uint32_t depth = session->depth;
    hid_t attribute, type;
    SG_TRY(attribute_open(file, object, name, H5T_INTEGER, &attribute, &type,
                          error));
    if (attribute >= 0 &&
        !worked(session, H5Aread(attribute, H5T_NATIVE_INT64, value))) {
        return UNREADABLE(file, object, error);
    }
    close_to(session, depth);
    return SG_OK;
}

/* Text of fixed or of variable length. Returns false if it does not fit. */
static bool read_text(session_t *session, hid_t attribute, hid_t type,
                      char *text, size_t room, herr_t *result)
{
    if (H5Tis_variable_str(type) <= 0) {
        memset(text, 0, room);
        const bool fits = H5Tget_size(type) < room;
        *result = fits ? H5Aread(attribute, type, text) : 0;
        return worked(session, *result) && fits;
    }
    char *stored = NULL;
    *result = H5Aread(attribute, type, (void *)&stored);
    const bool fits =
        worked(session, *result) &&
        (size_t)snprintf(text, room, "%s", stored ? stored : "") < room;
    (void)H5free_memory(stored);
    return fits;
}

sg_status_t attribute_text(file_t *file, hid_t object, const char *name,
                           char *text, size_t room, sg_error_t *error)
{
    const uint32_t depth = file->session.depth;
    hid_t attribute, type;
    herr_t result = 0;
    SG_TRY(attribute_open(file, object, name, H5T_STRING, &attribute, &type,
                          error));
    if (attribute >= 0 &&
        !read_text(&file->session, attribute, type, text, room, &result)) {
        return result < 0 ? UNREADABLE(file, object, error)
                          : BAD_OBJECT(file, object, error,
                                       "the attribute '%s' is over the limit "
                                       "of %zu bytes",
                                       name, room - 1);
    }
    close_to(&file->session, depth);
    return SG_OK;
}
