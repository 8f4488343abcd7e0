/* Writes any collections as HDF5: a file per event, built in memory. */
#include "session.h"

#include <sagitta/plugin.h>
#include <stdlib.h>
#include <string.h>

/* HDF5 looks for a file of this name even when it works in memory. */
#define NO_FILE "/dev/null/sagitta.h5"

enum { GROWTH_BYTES = 32 << 10 };

typedef struct {
    sg_texts_t collections;
} settings_t;

static const sg_param_t params[] = {
    SG_COLLECTIONS(settings_t, collections, SG_REQUIRED,
                   "each becomes a group in eventNNNNNNNNN.h5"),
};

typedef struct {
    session_t session;
    const sg_batch_t *batch;
    hid_t file, text_type, scalar, group_properties, dataset_properties;
    void *image; /* the file's bytes, once it is closed */
    size_t bytes, room;
} writer_t;

/* The file is built in the writer's own memory, which outlasts it. A copy from
 * H5Fget_file_image would, before HDF5 1.14, have a wrong checksum. */
static void *grow_image(SG_UNUSED void *old, size_t bytes,
                        SG_UNUSED H5FD_file_image_op_t operation, void *data)
{
    writer_t *const writer = data;
    if (bytes > writer->room) {
        void *const image = realloc(writer->image, bytes);
        if (!image) {
            return NULL;
        }
        writer->image = image;
        writer->room = bytes;
    }
    return writer->image;
}

static herr_t leave_image(SG_UNUSED void *image,
                          SG_UNUSED H5FD_file_image_op_t operation,
                          SG_UNUSED void *writer)
{
    return 0;
}

static void *share_writer(void *writer)
{
    return writer;
}

static herr_t unshare_writer(SG_UNUSED void *writer)
{
    return 0;
}

static bool put_attribute(writer_t *writer, hid_t object, const char *name,
                          hid_t type, const void *value)
{
    session_t *const session = &writer->session;
    const hid_t attribute =
        keep(session, H5Acreate2(object, name, type, writer->scalar,
                                 H5P_DEFAULT, H5P_DEFAULT));
    return worked(session, H5Awrite(attribute, type, value));
}

static bool put_text(writer_t *writer, hid_t object, const char *name,
                     const char *text)
{
    return put_attribute(writer, object, name, writer->text_type, &text);
}

static hid_t put_group(writer_t *writer, hid_t parent, const char *name)
{
    return keep(&writer->session,
                H5Gcreate2(parent, name, H5P_DEFAULT, writer->group_properties,
                           H5P_DEFAULT));
}

static hid_t put_dataset(writer_t *writer, hid_t parent, const char *name,
                         uint32_t field_type, const void *values, hsize_t count)
{
    session_t *const session = &writer->session;
    const hid_t type = memory_type(field_type);
    const hid_t space = keep(session, H5Screate_simple(1, &count, NULL));
    const hid_t dataset =
        keep(session, H5Dcreate2(parent, name, type, space, H5P_DEFAULT,
                                 writer->dataset_properties, H5P_DEFAULT));
    return !count || worked(session, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL,
                                              H5P_DEFAULT, values))
               ? dataset
               : H5I_INVALID_HID;
}

static bool label(writer_t *writer, hid_t object, const sg_field_t *field,
                  uint32_t position)
{
    return put_attribute(writer, object, POSITION, H5T_NATIVE_UINT32,
                         &position) &&
           put_text(writer, object, HELP, field->help) &&
           (sg_field_is_block(field->type) ||
            put_text(writer, object, unit_attribute(field->type), field->unit));
}

/* Writes the block that field `*index` opens, and moves on to the next. */
static bool put_block(writer_t *writer, hid_t collection,
                      const sg_table_t *table, uint32_t *index)
{
    const sg_field_t *field = sg_field(table->schema, *index);
    const hid_t block = put_group(writer, collection, field->name);
    uint64_t offsets[2] = {0, 1};
    bool good = label(writer, block, field, *index);
    if (good && field->type == SG_FIELD_ROWS) {
        offsets[1] = ((const uint32_t *)table->data[*index])[1];
        good =
            put_dataset(writer, block, OFFSETS, SG_FIELD_U64, offsets, 2) >= 0;
    }
    const uint32_t depth = writer->session.depth;
    while (good && ++*index < table->schema->n_fields) {
        field = sg_field(table->schema, *index);
        if (sg_field_is_block(field->type)) {
            break;
        }
        const hid_t column =
            put_dataset(writer, block, field->name, field->type,
                        table->data[*index], offsets[1]);
        good = label(writer, column, field, *index);
        close_to(&writer->session, depth);
    }
    return good;
}

static sg_status_t put_table(writer_t *writer, const sg_table_t *table,
                             sg_error_t *error)
{
    const uint32_t depth = writer->session.depth;
    const hid_t collection = put_group(writer, writer->file, table->name);
    for (uint32_t i = 0; i < table->schema->n_fields;) {
        if (!put_block(writer, collection, table, &i)) {
            return SG_FAIL(error, SG_ERROR_IO,
                           "cannot write '%s' of '%s' as HDF5: %s",
                           sg_field(table->schema, i)->name, table->name,
                           writer->session.reason);
        }
        close_to(&writer->session, depth + 1);
    }
    close_to(&writer->session, depth);
    return SG_OK;
}

/* Without times, the bytes depend on the content alone. */
static hid_t timeless(session_t *session, hid_t kind)
{
    const hid_t properties = keep(session, H5Pcreate(kind));
    return worked(session, H5Pset_obj_track_times(properties, false))
               ? properties
               : H5I_INVALID_HID;
}

/* The layout of HDF5 1.8 has checksums on its structure. */
static bool begin_file(writer_t *writer, sg_event_id_t id)
{
    session_t *const s = &writer->session;
    const hid_t access = keep(s, H5Pcreate(H5P_FILE_ACCESS));
    H5FD_file_image_callbacks_t callbacks = {.image_realloc = grow_image,
                                             .image_free = leave_image,
                                             .udata_copy = share_writer,
                                             .udata_free = unshare_writer,
                                             .udata = writer};
    writer->group_properties = timeless(s, H5P_GROUP_CREATE);
    writer->dataset_properties = timeless(s, H5P_DATASET_CREATE);
    writer->scalar = keep(s, H5Screate(H5S_SCALAR));
    writer->text_type = keep(s, H5Tcopy(H5T_C_S1));
    if (!worked(s, H5Tset_size(writer->text_type, H5T_VARIABLE)) ||
        !worked(s, H5Tset_cset(writer->text_type, H5T_CSET_UTF8)) ||
        !worked(s, H5Pset_fapl_core(access, GROWTH_BYTES, false)) ||
        !worked(s, H5Pset_file_image_callbacks(access, &callbacks)) ||
        !worked(s,
                H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18))) {
        return false;
    }
    const hid_t file = writer->file =
        keep(s, H5Fcreate(NO_FILE, H5F_ACC_TRUNC, timeless(s, H5P_FILE_CREATE),
                          access));
    const uint32_t version = FORMAT_VERSION;
    return put_attribute(writer, file, VERSION, H5T_NATIVE_UINT32, &version) &&
           put_dataset(writer, file, RUN_IDS, SG_FIELD_U64, &id.run, 1) >= 0 &&
           put_dataset(writer, file, EVENT_IDS, SG_FIELD_U64, &id.event, 1) >=
               0;
}

static sg_status_t failed(const writer_t *writer, sg_error_t *error)
{
    return SG_FAIL(error, SG_ERROR_IO, "cannot make an HDF5 file: %s",
                   writer->session.reason);
}

static sg_status_t build(void *data, sg_error_t *error)
{
    writer_t *const writer = data;
    const sg_batch_t *const batch = writer->batch;
    session_t *const session = &writer->session;
    if (!begin_file(writer, batch->events[0])) {
        return failed(writer, error);
    }
    for (uint32_t i = 0; i < batch->n_ports; i++) {
        SG_TRY(put_table(writer, batch->tables[i], error));
    }
    const ssize_t size =
        worked(session, H5Fflush(writer->file, H5F_SCOPE_LOCAL))
            ? H5Fget_file_image(writer->file, NULL, 0)
            : -1;
    writer->bytes = (size_t)size;
    return worked(session, size) && close_to(session, 0)
               ? SG_OK
               : failed(writer, error);
}

/* Pages are got before the session, while other threads need not wait. */
static sg_status_t prepare_image(writer_t *writer, const sg_batch_t *batch,
                                 sg_error_t *error)
{
    writer->room = 2 * (size_t)GROWTH_BYTES;
    for (uint32_t i = 0; i < batch->n_ports; i++) {
        const sg_table_t *const table = batch->tables[i];
        for (uint32_t k = 0; k < table->schema->n_fields; k++) {
            writer->room += (size_t)table->capacity[k] *
                            sg_field_width(sg_field(table->schema, k)->type);
        }
    }
    writer->image = malloc(writer->room);
    if (!writer->image) {
        return SG_NO_MEMORY(error);
    }
    memset(writer->image, 1, writer->room); /* HDF5 clears what it uses */
    return SG_OK;
}

static sg_status_t write_event(SG_UNUSED void *settings, sg_batch_t *batch,
                               sg_error_t *error)
{
    writer_t writer = {.batch = batch};
    SG_TRY(prepare_image(&writer, batch, error));
    sg_status_t status = session_run(&writer.session, build, &writer, error);
    if (status == SG_OK) {
        char name[FILE_NAME_BYTES];
        event_file_name(batch->events[0], name);
        status = batch->host->write_file(batch->host, name, writer.image,
                                         writer.bytes, error);
    }
    free(writer.image);
    return status;
}

static sg_status_t check(const void *settings, sg_error_t *error)
{
    const sg_texts_t names = ((const settings_t *)settings)->collections;
    for (uint64_t i = 0; i < names.count; i++) {
        const char *const name = names.items[i];
        if (strchr(name, '/') || strcmp(name, EVENT_IDS) == 0 ||
            strcmp(name, RUN_IDS) == 0) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "collections: found '%s', expected a name with no "
                           "'/' and other than " EVENT_IDS " and " RUN_IDS,
                           name);
        }
    }
    return SG_OK;
}

static const sg_vtable_t vtable = {
    .size = sizeof vtable, .check = check, .write = write_event};

SG_MODULE(.kind = SG_KIND_SINK, .flags = SG_CONCURRENT, .name = "hdf5_writer",
          .help = "Writes collections, with all their blocks, as HDF5 files, "
                  "one per event.",
          .vtable = &vtable, SG_PARAMS(settings_t, params));
