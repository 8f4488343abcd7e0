/* The `hot_pixels` sink: counts each run's cells in a round of learning, and
 * hands the hot channels to `detector`. */
#include "tally.h"

#include "sensors/mask.h"
#include <sagitta/extensions.h>
#include <sagitta/physics/cells.h>
#include <sagitta/physics/planes.h>
#include <sagitta/state.h>
#include <sagitta/text/write.h>

#define LEAST_SLOTS 4096u
#define EVENT_BITS ((1u << 27) - 1)

#define PORTS(X)                                                               \
    X(OPTIONAL_INPUT, cells, "cells", sg_cells, "before any mask")             \
    X(CONDITIONS, modules, SG_MODULES_PORT(SG_INPUT))                          \
    X(CONDITIONS, planes, SG_PLANES_PORT(SG_INPUT | SG_OPTIONAL))              \
    X(CONDITIONS, hot, SG_HOT_CHANNELS_PORT(SG_OUTPUT | SG_OPTIONAL))
SG_PORT_TABLE(ports, PORTS)

typedef struct {
    uint64_t number;
    size_t first, end; /* its part of `hot` */
} run_t;

typedef struct {
    const sg_setup_t *setup;
    sg_buffer_t modules, planes; /* copies, from the first event with cells */
    sg_buffer_t sensors;         /* of the event's modules */
    tally_t tally;
    uint32_t event;
    sg_buffer_t runs, hot; /* of run_t and sg_channel_t */
    bool has_settled;
} learner_t;

SG_PLAIN_CREATE(create, learner_t)

static void destroy(void *data)
{
    learner_t *self = data;
    free(self->modules.data);
    free(self->planes.data);
    free(self->sensors.data);
    free(self->tally.slots);
    free(self->runs.data);
    free(self->hot.data);
    free(self);
}

static const sg_planes_t *stack_of(const learner_t *self)
{
    const sg_planes_t *planes = SG_BUFFER_ITEMS(self->planes, sg_planes_t);
    return planes && planes->n_planes ? planes : NULL;
}

static run_t *last_run(const learner_t *self)
{
    return SG_BUFFER_ITEMS(self->runs, run_t) +
           SG_BUFFER_COUNT(self->runs, run_t) - 1;
}

static int by_channel(const void *first, const void *second)
{
    const sg_channel_t *a = first, *b = second;
    return a->geometry_id != b->geometry_id
               ? SG_ORDER(a->geometry_id, b->geometry_id)
           : a->channel0 != b->channel0 ? SG_ORDER(a->channel0, b->channel0)
                                        : SG_ORDER(a->channel1, b->channel1);
}

/* Adds what the counts show to the last run, and forgets them. */
static sg_status_t judge(learner_t *self, sg_error_t *error)
{
    if (!self->tally.n_used) {
        return SG_OK;
    }
    SG_TRY(sg_buffer_reserve(&self->hot, 0, error));
    SG_TRY(find_hot(&self->tally, SG_BUFFER_ITEMS(self->modules, sg_modules_t),
                    stack_of(self), &self->hot, error));
    free(self->tally.slots);
    self->tally = (tally_t){0};
    run_t *run = last_run(self);
    sg_channel_t *hot = SG_BUFFER_ITEMS(self->hot, sg_channel_t);
    const size_t end = SG_BUFFER_COUNT(self->hot, sg_channel_t);
    qsort(hot + run->first, end - run->first, sizeof *hot, by_channel);
    run->end = run->first;
    for (size_t i = run->first; i < end; i++) {
        if (i == run->first || by_channel(hot + i, hot + run->end - 1)) {
            hot[run->end++] = hot[i];
        }
    }
    self->hot.bytes = run->end * sizeof *hot;
    return run->end + SG_BUFFER_COUNT(self->runs, run_t) <= SG_MAX_MASKED
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_INPUT,
                         "found more than the limit of %u hot channels in all "
                         "runs",
                         SG_MAX_MASKED);
}

/* The table is kept half empty. At its greatest size it fills further, and then
 * the run is judged in stretches. */
static sg_status_t make_room(learner_t *self, sg_error_t *error)
{
    if (self->tally.n_slots == MOST_SLOTS) {
        if (self->tally.n_used < MOST_SLOTS / 4 * 3) {
            return SG_OK;
        }
        SG_TRY(judge(self, error));
    }
    const tally_t old = self->tally;
    tally_t grown = {NULL, sg_max_u32(2 * old.n_slots, LEAST_SLOTS),
                     old.n_used};
    SG_GOT(grown.slots = calloc(grown.n_slots, sizeof *grown.slots));
    for (uint32_t i = 0; i < old.n_slots; i++) {
        if (old.slots[i].key) {
            *slot_of(&grown, old.slots[i].key) = old.slots[i];
        }
    }
    free(old.slots);
    self->tally = grown;
    return SG_OK;
}

static void count(tally_t *tally, uint64_t key, uint32_t event)
{
    tally_entry_t *entry = slot_of(tally, key);
    const uint32_t since = entry->key ? (event - entry->event) & EVENT_BITS : 2;
    if (since == 0) {
        return;
    }
    const uint32_t repeats =
        since == 1 ? sg_min_u32(entry->repeats + 1u, MOST_REPEATS) : 0;
    tally->n_used += !entry->key;
    entry->key = key;
    entry->count += repeats % MOST_REPEATS == 0 && entry->count < UINT32_MAX;
    entry->event = event & EVENT_BITS;
    entry->repeats = repeats & 15;
}

static sg_status_t keep_detector(learner_t *self, const sg_batch_t *batch,
                                 sg_error_t *error)
{
    const sg_conditions_t *modules = batch->conditions[PORT_modules];
    const sg_conditions_t *planes = batch->conditions[PORT_planes];
    if (((const sg_modules_t *)modules->host)->has_patterns) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "expected 'modules' that list each sensor, as those of "
                       "the plugin `detector` do");
    }
    SG_TRY(sg_buffer_add(&self->modules, modules->host, modules->bytes, error));
    return planes ? sg_buffer_add(&self->planes, planes->host, planes->bytes,
                                  error)
                  : SG_OK;
}

/* Cells that no sensor could have given are left for `ccl` to refuse. */
static sg_status_t count_cells(learner_t *self, const sg_modules_t *modules,
                               sg_cells_const_t cells, sg_error_t *error)
{
    const uint32_t n_modules = SG_SIZE(cells.modules);
    SG_TRY(
        sg_buffer_reserve(&self->sensors, n_modules * sizeof(uint32_t), error));
    uint32_t *sensors = SG_BUFFER_ITEMS(self->sensors, uint32_t);
    for (uint32_t i = 0; i < n_modules; i++) {
        sensors[i] = sg_find_sensor(modules, cells.geometry_id[i]);
    }
    for (uint32_t i = 0; i < SG_SIZE(cells.rows); i++) {
        const uint32_t sensor =
            cells.module[i] < n_modules ? sensors[cells.module[i]] : SG_NONE;
        if (sensor == SG_NONE) {
            continue;
        }
        if (self->tally.n_used >= self->tally.n_slots / 2) {
            SG_TRY(make_room(self, error));
        }
        count(&self->tally,
              key_of(sensor, cells.channel0[i], cells.channel1[i]),
              self->event);
    }
    return SG_OK;
}

static sg_status_t observe(void *data, sg_batch_t *batch, sg_error_t *error)
{
    learner_t *self = data;
    const sg_cells_const_t cells =
        sg_cells_const_view(batch->tables[PORT_cells]);
    if (!self->runs.bytes || last_run(self)->number != batch->events[0].run) {
        SG_TRY(judge(self, error));
        const size_t first = SG_BUFFER_COUNT(self->hot, sg_channel_t);
        const run_t run = {batch->events[0].run, first, first};
        SG_TRY(sg_buffer_add(&self->runs, &run, sizeof run, error));
    }
    self->event++;
    if (!cells.rows.offsets || !SG_SIZE(cells.rows)) {
        return SG_OK;
    }
    SG_TRY(self->modules.bytes ? SG_OK : keep_detector(self, batch, error));
    return count_cells(self, batch->conditions[PORT_modules]->host, cells,
                       error);
}

static sg_status_t conclude(void *data, bool *settled, sg_error_t *error)
{
    learner_t *self = data;
    *settled = self->has_settled = true;
    return judge(self, error);
}

static int with_number(const void *number, const void *run)
{
    return SG_ORDER(*(const uint64_t *)number, ((const run_t *)run)->number);
}

static sg_status_t provide(void *data, SG_UNUSED uint32_t port,
                           const sg_batch_t *batch, sg_conditions_t *conditions,
                           SG_UNUSED sg_error_t *error)
{
    const learner_t *self = data;
    if (!self->has_settled || !self->hot.bytes) {
        return SG_OK;
    }
    const uint64_t number = batch->events[0].run;
    const run_t *run =
        bsearch(&number, self->runs.data, SG_BUFFER_COUNT(self->runs, run_t),
                sizeof *run, with_number);
    conditions->first = (sg_event_id_t){number, 0};
    conditions->last = (sg_event_id_t){number, UINT64_MAX};
    if (run) {
        conditions->host =
            SG_BUFFER_ITEMS(self->hot, sg_channel_t) + run->first;
        conditions->bytes = (run->end - run->first) * sizeof(sg_channel_t);
    }
    return SG_OK;
}

/* A run with no hot channel gets a row of its number alone. */
static sg_status_t add_rows(const learner_t *self, const run_t *run,
                            bool by_run, sg_buffer_t *text, sg_error_t *error)
{
    const sg_planes_t *planes = stack_of(self);
    char start[24] = "", plane[16] = "", line[96];
    if (by_run) {
        (void)sprintf(start, "%" PRIu64 ",", run->number);
    }
    if (by_run && run->first == run->end) {
        const int length = sprintf(line, "%s,,%s\n", start, planes ? "," : "");
        return sg_buffer_add(text, line, (size_t)length, error);
    }
    for (size_t i = run->first; i < run->end; i++) {
        const sg_channel_t *hot = SG_BUFFER_ITEMS(self->hot, sg_channel_t) + i;
        const sg_plane_sensor_t *sensor =
            planes ? sg_plane_sensor(planes, hot->geometry_id) : NULL;
        if (sensor) {
            (void)sprintf(plane, "%u,",
                          sg_plane_list(planes)[sensor->plane].number);
        }
        const int length =
            sprintf(line, "%s%" PRIu64 ",%s%u,%u\n", start, hot->geometry_id,
                    plane, hot->channel0, hot->channel1);
        SG_TRY(sg_buffer_add(text, line, (size_t)length, error));
    }
    return SG_OK;
}

static sg_status_t finish(void *data, sg_error_t *error)
{
    const learner_t *self = data;
    const sg_host_t *host = self->setup->host;
    const size_t n_runs = SG_BUFFER_COUNT(self->runs, run_t);
    if (!self->modules.bytes) {
        return SG_OK;
    }
    const size_t n_hot = SG_BUFFER_COUNT(self->hot, sg_channel_t);
    host->report_number(
        host, n_runs > 1 ? "hot_channels_of_all_runs" : "hot_channels",
        (double)n_hot);
    char header[64];
    const int length =
        sprintf(header, "%sgeometry_id,%scolumn,row\n",
                n_runs > 1 ? "run," : "", stack_of(self) ? "plane," : "");
    sg_buffer_t text = {0};
    sg_status_t status = sg_buffer_add(&text, header, (size_t)length, error);
    for (size_t i = 0; i < n_runs && status == SG_OK; i++) {
        status = add_rows(self, SG_BUFFER_ITEMS(self->runs, run_t) + i,
                          n_runs > 1, &text, error);
    }
    if (status == SG_OK) {
        status = sg_write_file(host, "mask.csv", &text, error);
    }
    free(text.data);
    return status;
}

static const void *extension(const char *name)
{
    static const sg_learning_t learning = {sizeof learning, observe, conclude};
    return strcmp(name, SG_LEARNING) == 0 ? &learning : NULL;
}

SG_MODULE(.kind = SG_KIND_SINK, .name = "hot_pixels",
          .help = "Finds each run's hot channels from its cells, has "
                  "`detector` mask them, and writes them as mask.csv.",
          SG_VTABLE(.create = create, .destroy = destroy, .provide = provide,
                    .finish = finish, .extension = extension),
          SG_PORTS(ports));
