/* Writes any collections as HDF5, with one event in a file or many. */
#include "format.h"
#include "pile.h"

#include <sagitta/extensions.h>
#include <sagitta/state.h>

typedef struct {
    sg_texts_t collections;
    int64_t events_per_file;
} settings_t;

static const sg_param_t params[] = {
    SG_COLLECTIONS(settings_t, collections, SG_REQUIRED,
                   "each becomes a group in eventNNNNNNNNN.h5"),
    SG_INT(settings_t, events_per_file, "1", 1, SG_MAX_GROUP,
           "more are faster to write and to read; they wait in memory"),
};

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

typedef struct {
    const sg_setup_t *setup;
    pile_t pile;
} writer_t;

SG_PLAIN_CREATE(create, writer_t)

static void destroy(void *self)
{
    pile_free(&((writer_t *)self)->pile);
    free(self);
}

static uint32_t group_size(const void *settings)
{
    return (uint32_t)((const settings_t *)settings)->events_per_file;
}

/* It is named after its first event and, if it may hold more, its last. */
static sg_status_t write_pile(const writer_t *writer, const pile_t *pile,
                              sg_error_t *error)
{
    const uint64_t *const events = SG_BUFFER_ITEMS(pile->events, uint64_t);
    char name[2 * FILE_NAME_BYTES];
    event_file_name(
        (sg_event_id_t){*SG_BUFFER_ITEMS(pile->runs, uint64_t), *events}, name);
    if (group_size(writer->setup->settings) > 1) {
        (void)sprintf(strchr(name, '.'), "-to-%09" PRIu64 ".h5",
                      events[SG_BUFFER_COUNT(pile->events, uint64_t) - 1]);
    }
    const sg_host_t *const host = writer->setup->host;
    const sg_joining_t *const output = host->extension(host, SG_JOINING);
    SG_GOT(output);
    image_t file;
    sg_status_t status = pile_as_file(pile, &file, error);
    if (status == SG_OK) {
        status =
            output->write_file(host, name, file.pieces, file.n_pieces, error);
    }
    free(file.frame);
    free(file.pieces);
    return status;
}

static sg_status_t write_event(void *self, sg_batch_t *batch, sg_error_t *error)
{
    writer_t *const writer = self;
    const uint32_t group = group_size(writer->setup->settings);
    if (group > 1) {
        return pile_add(&writer->pile, batch, group, error);
    }
    pile_t pile = {0};
    sg_status_t status = pile_add(&pile, batch, 1, error);
    status = status == SG_OK ? write_pile(writer, &pile, error) : status;
    pile_free(&pile);
    return status;
}

static sg_status_t close_group(void *self, sg_error_t *error)
{
    writer_t *const writer = self;
    const sg_status_t status = writer->pile.events.bytes
                                   ? write_pile(writer, &writer->pile, error)
                                   : SG_OK;
    pile_clear(&writer->pile);
    return status;
}

static const void *extension(const char *name)
{
    static const sg_grouping_t grouping = {sizeof grouping, group_size,
                                           close_group, true};
    return strcmp(name, SG_GROUPING) == 0 ? &grouping : NULL;
}

SG_MODULE(.kind = SG_KIND_SINK, .flags = SG_CONCURRENT, .name = "hdf5_writer",
          .help = "Writes collections, with all their blocks, as HDF5 files.",
          SG_VTABLE(.check = check, .create = create, .destroy = destroy,
                    .extension = extension, .write = write_event),
          SG_PARAMS(settings_t, params));
