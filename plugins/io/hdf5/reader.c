/* Reads any collections from HDF5 files of one event or of many.
 *
 * HDF5 serves one thread at a time. So it is only asked where a plain column
 * lies, and the values are fetched once the file has been closed. */
#include "shares.h"

#include <errno.h>
#include <fcntl.h>
#include <sagitta/extensions.h>
#include <sagitta/plugin.h>
#include <sagitta/text/units.h>
#include <unistd.h>

typedef struct {
    const char *path;
    sg_texts_t collections;
} settings_t;

static const sg_param_t params[] = {
    SG_PATH(settings_t, path, SG_REQUIRED,
            "an HDF5 file, or a folder of *.h5 and *.hdf5"),
    SG_COLLECTIONS(settings_t, collections, SG_REQUIRED,
                   "the groups to read; each becomes an output"),
};

/* The first file gives every collection its schema. */
static sg_status_t describe(const settings_t *settings, uint64_t index,
                            const sg_port_t **described, sg_error_t *error)
{
    static _Thread_local layout_t layout;
    static _Thread_local sg_port_t port;
    const char *const name = settings->collections.items[index];
    char path[PATH_MAX];
    SG_TRY(catalog_first(settings->path, path, error));
    SG_TRY(layout_read(path, name, &layout, error));
    port = (sg_port_t)SG_PORT(SG_OUTPUT, name, layout.schema, "");
    *described = &port;
    return SG_OK;
}

static sg_status_t check(const void *data, sg_error_t *error)
{
    const settings_t *const settings = data;
    for (uint64_t i = 0; i < settings->collections.count; i++) {
        const sg_port_t *unused;
        SG_TRY(describe(settings, i, &unused, error));
    }
    return SG_OK;
}

static const sg_port_t *port(const void *settings, uint32_t index)
{
    const sg_port_t *described = NULL;
    sg_error_t told_by_check;
    (void)describe(settings, index, &described, &told_by_check);
    return described;
}

typedef struct {
    catalog_t catalog;
    const settings_t *settings;
    const sg_filling_t *filling;
    memos_t memos;
    pthread_mutex_t asking;
} source_t;

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    source_t *const source = *self = calloc(1, sizeof *source);
    SG_GOT(source);
    source->settings = setup->settings;
    pthread_mutex_init(&source->memos.lock, NULL);
    pthread_mutex_init(&source->asking, NULL);
    SG_GOT(source->filling = setup->host->extension(setup->host, SG_FILLING));
    return catalog_read(source->settings->path, &source->catalog, error);
}

static void destroy(void *self)
{
    source_t *const source = self;
    for (uint32_t i = 0; i < N_MEMOS; i++) {
        memo_free(&source->memos.items[i]);
    }
    pthread_mutex_destroy(&source->memos.lock);
    pthread_mutex_destroy(&source->asking);
    catalog_free(&source->catalog);
    free(self);
}

static uint64_t count(const void *self)
{
    return SG_BUFFER_COUNT(((const source_t *)self)->catalog.entries, entry_t);
}

static const entry_t *entry_at(const source_t *source, uint64_t index)
{
    return &SG_BUFFER_ITEMS(source->catalog.entries, entry_t)[index];
}

static sg_event_id_t identify(const void *self, uint64_t index)
{
    return entry_at(self, index)->id;
}

typedef struct {
    file_t file;
    sg_batch_t *batch;
    const sg_texts_t *names;
    const sg_filling_t *filling;
    memo_t memo;
} reading_t;

static sg_status_t find_rows(reading_t *reading, hid_t block, share_t *share,
                             sg_error_t *error)
{
    file_t *const file = &reading->file;
    const entry_t *const entry = &reading->memo.entry;
    dataset_t offsets;
    uint64_t ends[2] = {0};
    SG_TRY(dataset_open(file, block, OFFSETS, &offsets, error));
    if (offsets.length != entry->count + 1) {
        return BAD_OBJECT(file, offsets.handle, error,
                          "found %" PRIu64 " values, expected %" PRIu64
                          ": one more than there are events",
                          offsets.length, entry->count + 1);
    }
    const uint64_t n_offsets = reading->memo.n_ahead + 1;
    uint64_t *const range = share->offsets = calloc(n_offsets, sizeof *range);
    SG_GOT(range);
    SG_TRY(dataset_read_counts(file, &offsets, entry->place, n_offsets, range,
                               error));
    memcpy(ends, range, sizeof ends);
    if (entry->count > 1) {
        SG_TRY(dataset_read_counts(file, &offsets, 0, 1, &ends[0], error));
        SG_TRY(dataset_read_counts(file, &offsets, entry->count, 1, &ends[1],
                                   error));
    }
    *share =
        (share_t){range[0], range[1] - range[0], ends[1], 0, {1, 1}, range};
    return ends[0] == 0 && range[0] <= range[1] && range[1] <= ends[1]
               ? SG_OK
               : BAD_OBJECT(file, offsets.handle, error,
                            "found rows %" PRIu64 " to %" PRIu64
                            " within %" PRIu64 " to %" PRIu64
                            ", expected offsets that ascend from 0",
                            range[0], range[1], ends[0], ends[1]);
}

static sg_status_t resize(const reading_t *reading, uint32_t port,
                          uint32_t block, sg_error_t *error)
{
    sg_batch_t *const batch = reading->batch;
    const sg_field_t *field = sg_field(batch->tables[port]->schema, block);
    sg_error_t cause;
    const sg_status_t status =
        field->type != SG_FIELD_ROWS
            ? SG_OK
            : reading->filling->resize(batch, port, field->name,
                                       reading->memo.shares[port][block].rows,
                                       &cause);
    return status == SG_OK ? SG_OK
                           : SG_FAIL(error, status, "%s: %.1000s",
                                     reading->file.path, cause.text);
}

/* Each file states its own units. */
static sg_status_t find_scale(file_t *file, hid_t column,
                              const sg_field_t *field, sg_scale_t *scale,
                              sg_error_t *error)
{
    static const char *const times[] = {"t", "vt", "tt", "time", "sigma_t"};
    const char *wanted = field->unit;
    for (uint32_t i = 0; i < SG_COUNT(times) && !strcmp(wanted, "mm"); i++) {
        wanted = strcmp(field->name, times[i]) == 0 ? SG_UNIT_TIME : wanted;
    }
    char unit[NAME_BYTES] = "";
    sg_error_t cause;
    SG_TRY(attribute_text(file, column, UNIT, unit, sizeof unit, error));
    return sg_unit_scale(unit, strlen(unit), wanted, scale, &cause) == SG_OK
               ? SG_OK
               : BAD_OBJECT(file, column, error, "%.500s%s", cause.text,
                            *wanted ? "" : " as in the first file");
}

static sg_status_t find_column(reading_t *reading, hid_t group, uint32_t port,
                               uint32_t block, uint32_t index,
                               sg_error_t *error)
{
    file_t *const file = &reading->file;
    const sg_table_t *const table = reading->batch->tables[port];
    const sg_field_t *const field = sg_field(table->schema, index);
    share_t *const share = &reading->memo.shares[port][index];
    dataset_t column;
    *share = reading->memo.shares[port][block];
    share->offsets = NULL;
    SG_TRY(dataset_open(file, group, field->name, &column, error));
    SG_TRY(dataset_expect(file, &column, field->type, error));
    if (column.length != share->total) {
        const bool scalars =
            sg_field(table->schema, block)->type == SG_FIELD_EVENTS;
        return BAD_OBJECT(file, column.handle, error,
                          "found %" PRIu64 " values, expected %" PRIu64 ", %s",
                          column.length, share->total,
                          scalars ? "one per event in a group with no " OFFSETS
                                  : "the last of " OFFSETS);
    }
    if (is_real(field->type)) {
        SG_TRY(find_scale(file, column.handle, field, &share->scale, error));
    }
    share->address = dataset_address(file, &column);
    if (share->address) {
        return SG_OK;
    }
    SG_TRY(resize(reading, port, block, error));
    return dataset_read(file, &column, share->first, share->rows,
                        table->data[index], error);
}

static sg_status_t find_collection(reading_t *reading, uint32_t port,
                                   sg_error_t *error)
{
    file_t *const file = &reading->file;
    const sg_schema_t *const schema = reading->batch->tables[port]->schema;
    const entry_t *const entry = &reading->memo.entry;
    const uint32_t depth = file->session.depth;
    hid_t collection, group = H5I_INVALID_HID;
    SG_TRY(group_open(file, file->root, reading->names->items[port],
                      &collection, error));
    for (uint32_t i = 0, block = 0; i < schema->n_fields; i++) {
        const sg_field_t *const field = sg_field(schema, i);
        share_t *const share = &reading->memo.shares[port][i];
        if (sg_field_is_block(field->type)) {
            block = i;
            close_to(&file->session, depth + 1);
            SG_TRY(group_open(file, collection, field->name, &group, error));
            *share = (share_t){entry->place, 1, entry->count, 0, {1, 1}, NULL};
            SG_TRY(field->type == SG_FIELD_ROWS
                       ? find_rows(reading, group, share, error)
                       : SG_OK);
        } else {
            SG_TRY(find_column(reading, group, port, block, i, error));
        }
        close_to(&file->session, depth + 2);
    }
    close_to(&file->session, depth);
    return SG_OK;
}

static sg_status_t find_event(void *data, sg_error_t *error)
{
    reading_t *const reading = data;
    SG_TRY(catalog_confirm(&reading->file, &reading->memo.entry, error));
    for (uint32_t i = 0; i < reading->batch->n_ports; i++) {
        SG_TRY(find_collection(reading, i, error));
    }
    return SG_OK;
}

static sg_status_t fetch(int file, const char *path, char *to, uint64_t address,
                         uint64_t bytes, sg_error_t *error)
{
    while (bytes) {
        const ssize_t got = pread(file, to, bytes, (off_t)address);
        if (got == 0 || (got < 0 && errno != EINTR)) {
            return SG_FAIL(error, SG_ERROR_IO, "%s: cannot read: %s", path,
                           got ? strerror(errno) : "it is cut off");
        }
        const uint64_t done = got > 0 ? (uint64_t)got : 0;
        to += done;
        address += done;
        bytes -= done;
    }
    return SG_OK;
}

/* The rows of the collection's own block of this name, or SG_NONE. */
static uint32_t target_rows(const sg_table_t *table, const char *name)
{
    for (uint32_t i = 0; i < table->schema->n_fields; i++) {
        const sg_field_t *const field = sg_field(table->schema, i);
        if (field->type == SG_FIELD_ROWS && strcmp(field->name, name) == 0) {
            return ((const uint32_t *)table->data[i])[1];
        }
    }
    return SG_NONE;
}

/* A column that is being read. */
typedef struct {
    const reading_t *reading;
    uint64_t address; /* of the event's first value, or 0 if it has been read */
    int file;
    uint32_t port;
    const sg_field_t *field;
    sg_scale_t scale;
    uint32_t last; /* of a list's values so far */
} column_t;

/* Passes over indices that are sound, in stretches that take whole vectors. */
static uint32_t skip_sound(const uint32_t *values, uint32_t count, uint32_t end)
{
    enum { STRETCH = 64 };
    uint32_t at = 0;
    for (; count - at >= STRETCH; at += STRETCH) {
        const uint32_t *const stretch = values + at;
        uint32_t n_bad = 0;
        for (size_t i = 0; i < STRETCH; i++) {
            n_bad += stretch[i] + 1 > end; /* SG_NONE gives 0 */
        }
        if (n_bad) {
            break;
        }
    }
    return at;
}

/* Which other collection a column points into is for the workflow to say, and
 * for the step that takes both to check. */
static sg_status_t check_targets(column_t *column, const uint32_t *values,
                                 uint32_t first, uint32_t count,
                                 sg_error_t *error)
{
    const reading_t *const reading = column->reading;
    const sg_field_t *const field = column->field;
    const uint32_t end =
        target_rows(reading->batch->tables[column->port], field->unit);
    const bool is_list = field->type == SG_FIELD_LIST;
    for (uint32_t i = is_list ? 0 : skip_sound(values, count, end); i < count;
         column->last = values[i++]) {
        if (is_list ? values[i] > end || values[i] < column->last
                    : values[i] >= end && values[i] != SG_NONE) {
            return SG_FAIL(
                error, SG_ERROR_INPUT,
                "%s: /%s, row %u of the event: found %u in "
                "'%s', expected %s the %u rows of '%s'",
                reading->file.path, reading->names->items[column->port],
                first + i, values[i], field->name,
                is_list ? "an ascending place in" : "one of", end, field->unit);
        }
    }
    return SG_OK;
}

static void rescale(const column_t *column, void *values, uint32_t count)
{
    float *const singles = values;
    double *const doubles = values;
    for (uint32_t i = 0; i < count; i++) {
        if (column->field->type == SG_FIELD_F32) {
            singles[i] = (float)sg_scaled((double)singles[i], column->scale);
        } else {
            doubles[i] = sg_scaled(doubles[i], column->scale);
        }
    }
}

static sg_status_t take_rows(void *data, void *to, uint32_t first,
                             uint32_t count, sg_error_t *error)
{
    column_t *const column = data;
    const uint32_t type = column->field->type;
    const uint64_t width = sg_field_width(type);
    if (column->address) {
        SG_TRY(fetch(column->file, column->reading->file.path, to,
                     column->address + first * width, count * width, error));
    }
    if (column->scale.times != column->scale.over) {
        rescale(column, to, count);
    }
    return type == SG_FIELD_INDEX || type == SG_FIELD_LIST
               ? check_targets(column, to, first, count, error)
               : SG_OK;
}

static sg_status_t fetch_collection(const reading_t *reading, int file,
                                    uint32_t port, sg_error_t *error)
{
    const sg_table_t *const table = reading->batch->tables[port];
    for (uint32_t i = 0; i < table->schema->n_fields; i++) {
        SG_TRY(resize(reading, port, i, error));
    }
    for (uint32_t i = 0; i < table->schema->n_fields; i++) {
        const share_t *const share = &reading->memo.shares[port][i];
        column_t column = {.reading = reading,
                           .file = file,
                           .port = port,
                           .field = sg_field(table->schema, i),
                           .scale = share->scale};
        if (share->address) {
            column.address = share->address +
                             share->first * sg_field_width(column.field->type);
            SG_TRY(reading->filling->pour(reading->batch, port, i, take_rows,
                                          &column, error));
        } else {
            SG_TRY(take_rows(&column, table->data[i], 0, (uint32_t)share->rows,
                             error));
        }
    }
    return SG_OK;
}

static sg_status_t fetch_event(const reading_t *reading, sg_error_t *error)
{
    const int file = open(reading->file.path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return SG_FAIL(error, SG_ERROR_IO, "%s: cannot open: %s",
                       reading->file.path, strerror(errno));
    }
    sg_status_t status = SG_OK;
    for (uint32_t i = 0; i < reading->batch->n_ports && status == SG_OK; i++) {
        status = fetch_collection(reading, file, i, error);
    }
    (void)close(file);
    return status;
}

/* Of the threads that come to a new file together, one asks HDF5. */
static sg_status_t locate(source_t *source, reading_t *reading,
                          sg_error_t *error)
{
    memo_t *const memo = &reading->memo;
    if (memo->entry.count == 1) {
        return file_visit(&reading->file, reading->file.path, find_event,
                          reading, error);
    }
    if (memos_recall(&source->memos, reading->batch, memo)) {
        return SG_OK;
    }
    sg_status_t status = SG_OK;
    pthread_mutex_lock(&source->asking);
    if (!memos_recall(&source->memos, reading->batch, memo)) {
        status = file_visit(&reading->file, reading->file.path, find_event,
                            reading, error);
        if (status == SG_OK) {
            memos_keep(&source->memos, reading->batch, memo);
        }
    }
    pthread_mutex_unlock(&source->asking);
    return status;
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    source_t *const source = (source_t *)self;
    const entry_t *const entry = entry_at(source, index);
    const uint64_t n_left = entry->count - entry->place;
    reading_t reading = {.file.path = source->catalog.paths.data + entry->path,
                         .batch = batch,
                         .filling = source->filling,
                         .names = &source->settings->collections,
                         .memo = {*entry,
                                  n_left < MAX_AHEAD ? n_left : MAX_AHEAD,
                                  batch->n_ports, NULL}};
    memo_t *const memo = &reading.memo;
    memo->shares = calloc(batch->n_ports + 1, sizeof *memo->shares);
    SG_GOT(memo->shares);
    sg_status_t status = locate(source, &reading, error);
    status = status == SG_OK ? fetch_event(&reading, error) : status;
    memo_free(memo);
    return status;
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "hdf5_reader",
          .help = "Reads collections from HDF5 files of one event or of many.",
          SG_VTABLE(.check = check, .port = port, .create = create,
                    .destroy = destroy, .count = count, .identify = identify,
                    .read = read_event),
          SG_PARAMS(settings_t, params));
