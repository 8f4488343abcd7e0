/* Builds an HDF5 file in memory.
 *
 * HDF5 serves one thread at a time. So it only lays the file out, with a hole
 * for each column. The values stay where they are until they are written. */
#include "pile.h"
#include "session.h"

/* HDF5 looks for a file of this name even when it works in memory. */
#define NO_FILE "/dev/null/sagitta.h5"

/* About what HDF5 takes to describe a file, and each field in it. */
enum { FILE_BYTES = 1024, FIELD_BYTES = 512 };

typedef struct {
    const void *values;
    uint64_t address, bytes;
} hole_t;

typedef struct {
    session_t session;
    const pile_t *pile;
    hid_t file, text_type, scalar, group_properties, dataset_properties;
    char *image; /* the file's bytes, once it is closed; zeros beyond them */
    size_t bytes, room;
    hole_t *holes; /* with room for every field */
    size_t n_holes, n_fields;
} writer_t;

static bool extend(writer_t *writer, size_t bytes)
{
    if (bytes > writer->room) {
        char *const image = realloc(writer->image, 2 * bytes);
        if (!image) {
            return false;
        }
        memset(image + writer->room, 0, 2 * bytes - writer->room);
        writer->image = image;
        writer->room = 2 * bytes;
    }
    writer->bytes = bytes > writer->bytes ? bytes : writer->bytes;
    return true;
}

/* The file is built in the writer's own memory, which outlasts it. A copy from
 * H5Fget_file_image would, before HDF5 1.14, have a wrong checksum. */
static void *grow_image(SG_UNUSED void *old, size_t bytes,
                        SG_UNUSED H5FD_file_image_op_t operation, void *data)
{
    writer_t *const writer = data;
    return extend(writer, bytes) ? writer->image : NULL;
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

static hid_t new_dataset(writer_t *writer, hid_t parent, const char *name,
                         uint32_t field_type, hsize_t count)
{
    session_t *const session = &writer->session;
    const hid_t space = keep(session, H5Screate_simple(1, &count, NULL));
    return keep(session, H5Dcreate2(parent, name, memory_type(field_type),
                                    space, H5P_DEFAULT,
                                    writer->dataset_properties, H5P_DEFAULT));
}

static bool put_numbers(writer_t *writer, hid_t parent, const char *name,
                        sg_buffer_t values)
{
    const hid_t dataset = new_dataset(writer, parent, name, SG_FIELD_U64,
                                      SG_BUFFER_COUNT(values, uint64_t));
    return worked(&writer->session,
                  H5Dwrite(dataset, H5T_NATIVE_UINT64, H5S_ALL, H5S_ALL,
                           H5P_DEFAULT, values.data));
}

static hid_t put_column(writer_t *writer, hid_t block, const char *name,
                        uint32_t type, sg_buffer_t values)
{
    const uint32_t width = sg_field_width(type);
    const hsize_t count = width ? values.bytes / width : 0;
    const hid_t column = new_dataset(writer, block, name, type, count);
    if (column < 0 || !count) {
        return column;
    }
    const hole_t hole = {values.data, H5Dget_offset(column), values.bytes};
    writer->holes[writer->n_holes++] = hole;
    return hole.address == HADDR_UNDEF ? H5I_INVALID_HID : column;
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
                      const collection_t *table, uint32_t *index)
{
    const sg_field_t *field = sg_field(table->schema, *index);
    const hid_t block = put_group(writer, collection, field->name);
    bool good = label(writer, block, field, *index);
    if (good && field->type == SG_FIELD_ROWS) {
        good = put_column(writer, block, OFFSETS, SG_FIELD_U64,
                          table->fields[*index]) >= 0;
    }
    const uint32_t depth = writer->session.depth;
    while (good && ++*index < table->schema->n_fields) {
        field = sg_field(table->schema, *index);
        if (sg_field_is_block(field->type)) {
            break;
        }
        const hid_t column = put_column(writer, block, field->name, field->type,
                                        table->fields[*index]);
        good = label(writer, column, field, *index);
        close_to(&writer->session, depth);
    }
    return good;
}

static sg_status_t put_table(writer_t *writer, const collection_t *table,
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

/* The layout of HDF5 1.8 has checksums on its structure. That comes first
 * in the file, as HDF5 clears the memory up to the last byte that it writes. */
static bool begin_file(writer_t *writer)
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
        !worked(s, H5Pset_alloc_time(writer->dataset_properties,
                                     H5D_ALLOC_TIME_EARLY)) ||
        !worked(s, H5Pset_fill_time(writer->dataset_properties,
                                    H5D_FILL_TIME_NEVER)) ||
        !worked(s, H5Pset_meta_block_size(
                       access, FILE_BYTES + FIELD_BYTES * writer->n_fields)) ||
        !worked(s, H5Pset_small_data_block_size(access, 0)) ||
        !worked(s, H5Pset_fapl_core(access, 1, false)) ||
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
           put_numbers(writer, file, RUN_IDS, writer->pile->runs) &&
           put_numbers(writer, file, EVENT_IDS, writer->pile->events);
}

static sg_status_t failed(const writer_t *writer, sg_error_t *error)
{
    return SG_FAIL(error, SG_ERROR_IO, "cannot make an HDF5 file: %s",
                   writer->session.reason);
}

static sg_status_t build(void *data, sg_error_t *error)
{
    writer_t *const writer = data;
    const pile_t *const pile = writer->pile;
    session_t *const session = &writer->session;
    if (!begin_file(writer)) {
        return failed(writer, error);
    }
    for (uint32_t i = 0; i < pile->n_collections; i++) {
        SG_TRY(put_table(writer, &pile->collections[i], error));
    }
    const ssize_t size = H5Fget_file_image(writer->file, NULL, 0);
    if (!worked(session, size) || !close_to(session, 0)) {
        return failed(writer, error);
    }
    return extend(writer, (size_t)size) ? SG_OK : SG_NO_MEMORY(error);
}

/* Memory is got before the session, while other threads need not wait. */
static sg_status_t prepare(writer_t *writer, sg_error_t *error)
{
    const pile_t *const pile = writer->pile;
    for (uint32_t i = 0; i < pile->n_collections; i++) {
        const collection_t *const table = &pile->collections[i];
        writer->n_fields += table->schema->n_fields;
        for (uint32_t k = 0; k < table->schema->n_fields; k++) {
            writer->room += table->fields[k].bytes;
        }
    }
    writer->room += 2 * pile->events.bytes + 16 * (size_t)FILE_BYTES +
                    FIELD_BYTES * writer->n_fields * 2;
    writer->image = calloc(writer->room, 1);
    writer->holes = calloc(writer->n_fields + 1, sizeof *writer->holes);
    return writer->image && writer->holes ? SG_OK : SG_NO_MEMORY(error);
}

static int by_address(const void *first, const void *second)
{
    const hole_t *a = first, *b = second;
    return SG_ORDER(a->address, b->address);
}

static sg_status_t cut_up(writer_t *writer, image_t *file, sg_error_t *error)
{
    SG_GOT(file->pieces = calloc(2 * writer->n_holes + 1, sizeof(sg_piece_t)));
    qsort(writer->holes, writer->n_holes, sizeof(hole_t), by_address);
    uint64_t at = 0;
    for (size_t i = 0; i < writer->n_holes; i++) {
        const hole_t *const hole = &writer->holes[i];
        file->pieces[file->n_pieces++] =
            (sg_piece_t){writer->image + at, hole->address - at};
        file->pieces[file->n_pieces++] =
            (sg_piece_t){hole->values, hole->bytes};
        at = hole->address + hole->bytes;
    }
    file->pieces[file->n_pieces++] =
        (sg_piece_t){writer->image + at, writer->bytes - at};
    return SG_OK;
}

sg_status_t pile_as_file(const pile_t *pile, image_t *file, sg_error_t *error)
{
    writer_t writer = {.pile = pile};
    sg_status_t status = prepare(&writer, error);
    status = status == SG_OK
                 ? session_run(&writer.session, build, &writer, error)
                 : status;
    *file = (image_t){.frame = writer.image};
    status = status == SG_OK ? cut_up(&writer, file, error) : status;
    free(writer.holes);
    return status;
}
