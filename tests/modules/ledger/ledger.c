/* An ordered sink, which lists the events in the order that it saw them. */
#include "../../lib/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t refuse, leaves;
} settings_t;

static const sg_param_t params[] = {
    SG_INT(settings_t, refuse, "-1", -1, SG_ANY, "an event that fails"),
    SG_INT(settings_t, leaves, "0", 0, 99, "empty files for each event")};

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "numbers", numbers_schema, "any")};

typedef struct {
    const sg_setup_t *setup;
    uint32_t count;
    char text[1 << 16];
} ledger_t;

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    ledger_t *ledger = *self = calloc(1, sizeof *ledger);
    if (!ledger) {
        return SG_NO_MEMORY(error);
    }
    ledger->setup = setup;
    return SG_OK;
}

static void write_leaves(void *data, uint32_t begin, uint32_t end)
{
    const sg_batch_t *batch = data;
    for (uint32_t i = begin; i < end; i++) {
        char name[64];
        sg_error_t ignored;
        (void)sprintf(name, "leaf-%" PRIu64 "-%02u", batch->events->event, i);
        (void)batch->host->write_file(batch->host, name, "", 0, &ignored);
    }
}

static sg_status_t write_event(void *self, sg_batch_t *batch, sg_error_t *error)
{
    ledger_t *ledger = self;
    const settings_t *settings = ledger->setup->settings;
    const size_t used = strlen(ledger->text);
    batch->host->parallel_for(batch->host, (uint32_t)settings->leaves, 1,
                              write_leaves, batch);
    if ((int64_t)batch->events->event == settings->refuse) {
        return SG_FAIL(error, SG_ERROR_IO, "the ledger refuses");
    }
    (void)snprintf(ledger->text + used, sizeof ledger->text - used,
                   "%" PRIu64 " %" PRIu64 " %u\n", batch->events->run,
                   batch->events->event, batch->tables[0]->capacity[0]);
    ledger->count++;
    return SG_OK;
}

static sg_status_t finish(void *self, sg_error_t *error)
{
    const ledger_t *ledger = self;
    const sg_host_t *host = ledger->setup->host;
    host->report_number(host, "seen", ledger->count);
    return host->write_file(host, "ledger.txt", ledger->text,
                            strlen(ledger->text), error);
}

static const sg_vtable_t vtable = {.size = sizeof vtable,
                                   .create = create,
                                   .write = write_event,
                                   .finish = finish,
                                   .destroy = free};

SG_MODULE(.kind = SG_KIND_SINK, .name = "ledger", .vtable = &vtable,
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
