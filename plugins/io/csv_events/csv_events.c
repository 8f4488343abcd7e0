/* The `csv_events` source: one table of all events, or else ACTS's files. */
#include "sensors.h"

#include <fnmatch.h>
#include <pthread.h>
#include <sagitta/extensions.h>
#include <sagitta/given.h>
#include <sagitta/physics/planes.h>
#include <stdatomic.h>
#include <sys/stat.h>

static const sg_param_t params[] = {
    SG_PATH(sg_acts_settings_t, path, SG_REQUIRED,
            "a table of pixels or hits with a column `event`; or ACTS events, "
            "as for acts_events"),
    SG_ACTS_PARAMS};

static const sg_port_t ports[] = {
    SG_EVENT_PORTS,
    SG_PORT(SG_WANTED, "depths", sg_depths_schema,
            "of the given measurements, if a table has them as points"),
    SG_PLANES_PORT(SG_INPUT | SG_OPTIONAL)};

/* Conditions come with the first event, on whichever thread reads it. */
typedef struct {
    pthread_mutex_t lock;
    atomic_bool is_found;
    sensors_t sensors;
} lookup_t;

typedef struct {
    void *acts; /* that reader, or NULL for a table */
    table_t table;
    lookup_t *lookup;
} source_t;

static bool is_acts(const char *path)
{
    const char *slash = strrchr(path, '/');
    return !sg_csv_has(path, EVENT_COLUMN) &&
           (fnmatch("event[0-9]*", slash ? slash + 1 : path, 0) == 0 ||
            sg_csv_has(path, "local_key|tx|channel0"));
}

static sg_status_t open_table(source_t *source, const sg_setup_t *setup,
                              sg_error_t *error)
{
    const sg_acts_settings_t *settings = setup->settings;
    SG_TRY(sg_overrules(setup->host, "path", "sigma|seed",
                        "a table's hits are not smeared", error));
    if (!setup->connected[MODULES]) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "a table needs 'modules', which no step produces; add "
                       "the plugin `detector`");
    }
    SG_GOT(source->lookup = calloc(1, sizeof *source->lookup));
    source->lookup->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    SG_TRY(table_read(&source->table, settings->path, settings->from, error));
    charges_close(&source->table, setup->host);
    return sg_announce_kind(setup, source->table.is_pixels ? "cells" : "hits",
                            error);
}

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const char *path = ((const sg_acts_settings_t *)setup->settings)->path;
    source_t *source = *self = calloc(1, sizeof *source);
    SG_GOT(source);
    struct stat about;
    const bool exists = stat(path, &about) == 0;
    if (exists && !S_ISDIR(about.st_mode) && !S_ISREG(about.st_mode)) {
        return SG_FAIL(
            error, SG_ERROR_IO,
            "%s: found a pipe or device, expected a file or a folder", path);
    }
    return exists && (S_ISDIR(about.st_mode) || is_acts(path))
               ? sg_acts_create(setup, &source->acts, error)
               : open_table(source, setup, error);
}

static void destroy(void *self)
{
    source_t *source = self;
    if (source->acts) {
        sg_destroy_file_source(source->acts);
    }
    if (source->lookup) {
        sensors_free(&source->lookup->sensors);
    }
    free(source->lookup);
    table_free(&source->table);
    free(source);
}

static uint64_t count(const void *self)
{
    const source_t *source = self;
    return source->acts ? sg_count_files(source->acts)
                        : table_events(&source->table);
}

static sg_event_id_t identify(const void *self, uint64_t index)
{
    const source_t *source = self;
    return source->acts ? sg_identify_file(source->acts, index)
                        : table_event(&source->table, index)->id;
}

static sg_status_t look_up(lookup_t *lookup, const sg_batch_t *batch,
                           sg_error_t *error)
{
    sg_status_t status = SG_OK;
    if (!atomic_load(&lookup->is_found)) {
        pthread_mutex_lock(&lookup->lock);
        if (!atomic_load(&lookup->is_found)) {
            status = sensors_find(&lookup->sensors, batch, error);
            atomic_store(&lookup->is_found, status == SG_OK);
        }
        pthread_mutex_unlock(&lookup->lock);
    }
    return status;
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    const source_t *source = self;
    const table_t *table = &source->table;
    if (source->acts) {
        return sg_acts_read(source->acts, index, batch, error);
    }
    SG_TRY(look_up(source->lookup, batch, error));
    reading_t reading = {table, &source->lookup->sensors,
                         sg_open_event(batch, table->path, "hit_id"),
                         table_event(table, index),
                         table_event(table, index + 1)};
    return table->is_pixels ? pixels_deliver(&reading, error)
                            : sg_deliver_event(points_list(&reading, error),
                                               &reading.event, error);
}

static double mean_rows(const void *self)
{
    const source_t *source = self;
    return source->table.n_rows ? source->table.n_rows / (double)count(self)
                                : 0;
}

static const void *extension(const char *name)
{
    static const sg_sizing_t size = {sizeof size, mean_rows};
    return strcmp(name, SG_SIZING) == 0 ? &size : NULL;
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "csv_events",
          .help = "Reads one CSV table of many events' pixels or hits.",
          SG_VTABLE(.create = create, .destroy = destroy,
                    .extension = extension, .count = count,
                    .identify = identify, .read = read_event),
          SG_PORTS(ports), SG_PARAMS(sg_acts_settings_t, params));
