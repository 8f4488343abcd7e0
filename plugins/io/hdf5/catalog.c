#include "catalog.h"

#include <fnmatch.h>
#include <sagitta/text/event_files.h>

enum { MAX_FILE_EVENTS = 1 << 24, IDS_AT_ONCE = 1024 };

static bool is_hdf5(const char *name)
{
    return !name || fnmatch("*.h5", name, FNM_CASEFOLD | FNM_PERIOD) == 0 ||
           fnmatch("*.hdf5", name, FNM_CASEFOLD | FNM_PERIOD) == 0;
}

static sg_status_t keep_first(void *data, const char *path, const char *name,
                              SG_UNUSED sg_error_t *error)
{
    char *const first = data;
    if (is_hdf5(name) && (!*first || strcmp(path, first) < 0)) {
        (void)snprintf(first, PATH_MAX, "%s", path);
    }
    return SG_OK;
}

sg_status_t catalog_first(const char *path, char first[PATH_MAX],
                          sg_error_t *error)
{
    *first = '\0';
    SG_TRY(sg_visit_files(path, keep_first, first, error));
    return *first
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_INPUT,
                         "%s: found no events, expected *.h5 or *.hdf5 files",
                         path);
}

/* A file with no run numbers has run 0. */
typedef struct {
    dataset_t events, runs;
    bool has_runs;
} ids_t;

static sg_status_t open_ids(file_t *file, ids_t *ids, sg_error_t *error)
{
    SG_TRY(dataset_open(file, file->root, EVENT_IDS, &ids->events, error));
    if (ids->events.length > MAX_FILE_EVENTS) {
        return BAD_OBJECT(file, ids->events.handle, error,
                          "found %" PRIu64 " events, over the limit of %d in "
                          "a file",
                          ids->events.length, MAX_FILE_EVENTS);
    }
    SG_TRY(has_member(file, file->root, RUN_IDS, &ids->has_runs, error));
    if (!ids->has_runs) {
        return SG_OK;
    }
    SG_TRY(dataset_open(file, file->root, RUN_IDS, &ids->runs, error));
    return ids->runs.length == ids->events.length
               ? SG_OK
               : BAD_OBJECT(file, ids->runs.handle, error,
                            "found %" PRIu64 " values, expected %" PRIu64
                            " as in " EVENT_IDS,
                            ids->runs.length, ids->events.length);
}

static sg_status_t read_ids(file_t *file, const ids_t *ids, uint64_t first,
                            uint64_t count, uint64_t *runs, uint64_t *events,
                            sg_error_t *error)
{
    SG_TRY(ids->has_runs ? dataset_read_counts(file, &ids->runs, first, count,
                                               runs, error)
                         : SG_OK);
    return dataset_read_counts(file, &ids->events, first, count, events, error);
}

typedef struct {
    file_t file;
    entry_t entry;
    sg_buffer_t *entries;
} listing_t;

static sg_status_t add_events(void *data, sg_error_t *error)
{
    listing_t *const listing = data;
    file_t *const file = &listing->file;
    entry_t entry = listing->entry;
    ids_t ids;
    uint64_t runs[IDS_AT_ONCE] = {0}, events[IDS_AT_ONCE] = {0};
    SG_TRY(open_ids(file, &ids, error));
    entry.count = ids.events.length;
    for (entry.place = 0; entry.place < entry.count; entry.place++) {
        const uint64_t i = entry.place % IDS_AT_ONCE;
        const uint64_t left = entry.count - entry.place;
        if (i == 0) {
            SG_TRY(read_ids(file, &ids, entry.place,
                            left < IDS_AT_ONCE ? left : IDS_AT_ONCE, runs,
                            events, error));
        }
        entry.id = (sg_event_id_t){runs[i], events[i]};
        SG_TRY(sg_buffer_add(listing->entries, &entry, sizeof entry, error));
    }
    return SG_OK;
}

static bool names_event(const char *name, sg_event_id_t *id)
{
    if (strncmp(name, "event", strlen("event")) != 0) {
        return false;
    }
    char *rest, expected[FILE_NAME_BYTES];
    id->event = strtoull(name + strlen("event"), &rest, 10);
    id->run = strncmp(rest, "-run", strlen("-run")) == 0
                  ? strtoull(rest + strlen("-run"), NULL, 10)
                  : 0;
    event_file_name(*id, expected);
    return strcmp(name, expected) == 0;
}

static sg_status_t add_file(void *data, const char *path, const char *name,
                            sg_error_t *error)
{
    catalog_t *const catalog = data;
    if (!is_hdf5(name)) {
        return SG_OK;
    }
    entry_t entry = {.path = catalog->paths.bytes, .count = 1};
    SG_TRY(sg_buffer_add(&catalog->paths, path, strlen(path) + 1, error));
    if (name && names_event(name, &entry.id)) {
        return sg_buffer_add(&catalog->entries, &entry, sizeof entry, error);
    }
    listing_t listing = {.entry = entry, .entries = &catalog->entries};
    return file_visit(&listing.file, path, add_events, &listing, error);
}

static int by_id(const void *left, const void *right)
{
    const sg_event_id_t *a = left, *b = right;
    return a->run != b->run ? SG_ORDER(a->run, b->run)
                            : SG_ORDER(a->event, b->event);
}

sg_status_t catalog_read(const char *path, catalog_t *catalog,
                         sg_error_t *error)
{
    SG_TRY(sg_visit_files(path, add_file, catalog, error));
    entry_t *const entries = SG_BUFFER_ITEMS(catalog->entries, entry_t);
    const size_t count = SG_BUFFER_COUNT(catalog->entries, entry_t);
    if (!count) {
        return SG_FAIL(error, SG_ERROR_INPUT, "%s: found no events", path);
    }
    qsort(entries, count, sizeof *entries, by_id);
    for (size_t i = 1; i < count; i++) {
        const entry_t *a = &entries[i - 1], *b = a + 1;
        if (by_id(a, b) == 0) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found event %" PRIu64 " of run %" PRIu64
                           " twice, in %s and %s",
                           a->id.event, a->id.run,
                           catalog->paths.data + a->path,
                           catalog->paths.data + b->path);
        }
    }
    return SG_OK;
}

void catalog_free(catalog_t *catalog)
{
    free(catalog->entries.data);
    free(catalog->paths.data);
}

sg_status_t catalog_confirm(file_t *file, const entry_t *entry,
                            sg_error_t *error)
{
    const uint32_t depth = file->session.depth;
    ids_t ids;
    sg_event_id_t id = {0};
    SG_TRY(open_ids(file, &ids, error));
    if (ids.events.length != entry->count) {
        return BAD_OBJECT(file, file->root, error,
                          "found %" PRIu64 " events, expected %" PRIu64
                          "; a file with this name holds one",
                          ids.events.length, entry->count);
    }
    SG_TRY(read_ids(file, &ids, entry->place, 1, &id.run, &id.event, error));
    close_to(&file->session, depth);
    return by_id(&id, &entry->id) == 0
               ? SG_OK
               : BAD_OBJECT(file, file->root, error,
                            "found event %" PRIu64 " of run %" PRIu64
                            ", expected the one in the file's name",
                            id.event, id.run);
}
