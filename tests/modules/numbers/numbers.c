/* A source. Event number i has the values 0, 1, ... (i % 7) * rows - 1, each
 * modulo 11. */
#include "../../lib/numbers.h"

#include <sagitta/extensions.h>
#include <signal.h>
#include <unistd.h>

enum { NO, YES, EARLY };

typedef struct {
    int64_t count, rows, run, first, unreadable, negative, signal_at, signal;
    sg_reals_t lengths;
    double energy;
    bool flag;
    uint32_t colour, pours;
    const char *path;
} settings_t;

static const sg_param_t params[] = {
    SG_INT(settings_t, count, "5", 0, 1e6, "events"),
    SG_INT(settings_t, rows, "10", 0, 1e9, "step in the events' sizes"),
    SG_INT(settings_t, run, "0", 0, SG_ANY, "run number"),
    SG_INT(settings_t, first, "0", 0, SG_ANY, "first event number"),
    SG_INT(settings_t, unreadable, "-1", -1, 1e6, "an event that fails"),
    SG_INT(settings_t, negative, "-1", -1, 1e6, "an event with -1 in row 2"),
    SG_INT(settings_t, signal_at, "-1", -1, 1e6,
           "an event that sends a signal"),
    SG_INT(settings_t, signal, "0", 0, 64, "which signal"),
    SG_CHOICE(settings_t, pours, "no", "no|yes|early",
              "early is before a resize"),
    SG_REALS(settings_t, lengths, 2, "[1, 2]", "mm", 0, 5000, "unused"),
    SG_REAL(settings_t, energy, "1", "GeV", 0, SG_ANY, "unused"),
    SG_BOOL(settings_t, flag, "false", "unused"),
    SG_CHOICE(settings_t, colour, "red", "red|green", "unused"),
    SG_PATH(settings_t, path, SG_UNSET, "unused"),
};

static const sg_port_t ports[] = {
    SG_PORT(SG_OUTPUT, "numbers", numbers_schema, "the numbers")};

static sg_status_t check(const void *self, sg_error_t *error)
{
    const settings_t *settings = self;
    return settings->lengths.items[0] <= settings->lengths.items[1]
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_WORKFLOW, "lengths must ascend");
}

static uint64_t count(const void *self)
{
    return (uint64_t)((const settings_t *)self)->count;
}

static sg_event_id_t identify(const void *self, uint64_t index)
{
    const settings_t *settings = self;
    return (sg_event_id_t){(uint64_t)settings->run,
                           (uint64_t)settings->first + index};
}

static sg_status_t count_on(SG_UNUSED void *data, void *to, uint32_t first,
                            uint32_t n_values, SG_UNUSED sg_error_t *error)
{
    for (uint32_t i = 0; i < n_values; i++) {
        ((int32_t *)to)[i] = (int32_t)((first + i) % 11);
    }
    return SG_OK;
}

static sg_status_t pour(const settings_t *settings, sg_batch_t *batch,
                        uint64_t rows, sg_error_t *error)
{
    const sg_filling_t *filling =
        batch->host->extension(batch->host, SG_FILLING);
    SG_TRY(filling->resize(batch, 0, "rows", rows, error));
    SG_TRY(filling->pour(batch, 0, 1, count_on, NULL, error));
    return settings->pours == EARLY
               ? filling->resize(batch, 0, "rows", rows + 1, error)
               : SG_OK;
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    const settings_t *settings = self;
    const uint64_t rows = index % 7 * (uint64_t)settings->rows;
    if ((int64_t)index == settings->unreadable) {
        return SG_FAIL(error, SG_ERROR_INPUT, "this event is unreadable");
    }
    if ((int64_t)index == settings->signal_at &&
        access("signalled", F_OK) != 0) {
        (void)kill(getpid(), (int)settings->signal);
    }
    if (settings->pours != NO) {
        return pour(settings, batch, rows, error);
    }
    SG_TRY(batch->host->resize(batch, 0, "rows", rows, error));
    const numbers_t numbers = numbers_view(batch->tables[0]);
    for (uint32_t i = 0; i < SG_CAPACITY(numbers.rows); i++) {
        const bool spoilt = (int64_t)index == settings->negative && i == 2;
        numbers.value[i] = spoilt ? -1 : (int32_t)(i % 11);
    }
    return SG_OK;
}

static const sg_vtable_t vtable = {.size = sizeof vtable,
                                   .check = check,
                                   .count = count,
                                   .identify = identify,
                                   .read = read_event};

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "numbers", .vtable = &vtable,
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
