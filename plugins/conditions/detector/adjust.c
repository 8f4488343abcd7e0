#include "adjust.h"

#include <sagitta/extensions.h>
#include <sagitta/given.h>
#include <sagitta/physics/random.h>
#include <sagitta/text/write.h>

enum { HELD, WANTED };

/* Sets these numbers apart from those of the events with the same seed. */
#define MISALIGNMENT_STREAM UINT64_MAX

static bool is_misaligned(const settings_t *s)
{
    return !is_path(s->alignment) &&
           (s->misalign_shift.count || s->misalign_rotation.count);
}

sg_status_t check_misalignment(const settings_t *s, sg_error_t *error)
{
    const sg_reals_t widths[] = {s->misalign_shift, s->misalign_rotation};
    for (int i = 0; i < 2; i++) {
        if (widths[i].count == 2 || widths[i].count > 3) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "misalign_%s: found %" PRIu64 " widths, expected "
                           "one, or three for x, y and z",
                           i ? "rotation" : "shift", widths[i].count);
        }
    }
    return SG_OK;
}

static void draw(sg_reals_t widths, sg_random_t *random, double to[3])
{
    for (uint64_t i = 0; i < 3; i++) {
        const double width = widths.count ? widths.items[i % widths.count] : 0;
        const double deviate = sg_gauss(random);
        to[i] = width > 0 ? width * deviate : 0;
    }
}

static sg_status_t misalign(by_run_t *drawn, const sg_detector_t *detector,
                            const settings_t *s, sg_error_t *error)
{
    SG_TRY(list_sensors(detector, &drawn->items, error));
    const sg_random_t root =
        sg_random((uint64_t)s->misalign_seed, MISALIGNMENT_STREAM);
    for (size_t i = 0; i < SG_BUFFER_COUNT(drawn->items, sg_constants_t); i++) {
        sg_constants_t *c = SG_BUFFER_ITEMS(drawn->items, sg_constants_t) + i;
        sg_random_t random = sg_random_for(root, c->geometry_id);
        draw(s->misalign_shift, &random, c->shift);
        draw(s->misalign_rotation, &random, c->rotation);
    }
    const period_t always = {0, 0};
    return sg_buffer_add(&drawn->periods, &always, sizeof always, error);
}

sg_status_t adjuster_open(adjuster_t *self, const blocks_t *blocks,
                          const sg_setup_t *setup, sg_error_t *error)
{
    const settings_t *s = setup->settings;
    if (is_path(s->alignment)) {
        SG_TRY(sg_overrules(setup->host, "alignment",
                            "misalign_shift|misalign_rotation|misalign_seed",
                            "the file gives the constants", error));
    } else if (!is_misaligned(s)) {
        SG_TRY(sg_overrules(setup->host, "misalign_shift", "misalign_seed",
                            "nothing is drawn without misalign_shift or "
                            "misalign_rotation",
                            error));
    }
    SG_TRY(is_misaligned(s)
               ? misalign(&self->alignment, blocks->detector, s, error)
               : read_by_run(s->alignment, false, blocks, &self->alignment,
                             error));
    return read_by_run(s->mask, true, blocks, &self->mask, error);
}

/* Each correction takes the place of its sensor's constants. */
static sg_status_t correct(sg_buffer_t *constants, const sg_conditions_t *block,
                           sg_error_t *error)
{
    const sg_constants_t *corrections = block->host;
    const size_t stated = SG_BUFFER_COUNT(*constants, sg_constants_t);
    SG_TRY(sg_buffer_reserve(constants, 0, error));
    for (size_t i = 0; i < block->bytes / sizeof *corrections; i++) {
        const sg_constants_t *c = corrections + i;
        if (!(vec_norm(vec_of(c->shift)) + vec_norm(vec_of(c->rotation)) <
              MAX_LENGTH)) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found corrections for sensor %s that are not "
                           "finite",
                           sg_id_name(c->geometry_id).text);
        }
        sg_constants_t *own =
            bsearch(c, constants->data, stated, sizeof *c, by_geometry_id);
        if (own) {
            *own = *c;
        } else {
            SG_TRY(sg_buffer_add(constants, c, sizeof *c, error));
        }
    }
    qsort(constants->data, SG_BUFFER_COUNT(*constants, sg_constants_t),
          sizeof(sg_constants_t), by_geometry_id);
    return SG_OK;
}

/* Tells whether what is wanted differs from what was held. */
static bool take_wanted(sg_buffer_t pair[2])
{
    const sg_buffer_t was = pair[HELD], is = pair[WANTED];
    pair[HELD] = is;
    pair[WANTED] = was;
    return was.bytes != is.bytes ||
           (is.bytes && memcmp(was.data, is.data, is.bytes) != 0);
}

sg_status_t adjust(adjuster_t *self, blocks_t *blocks, uint64_t run,
                   learnt_t learnt, sg_conditions_t *conditions,
                   sg_error_t *error)
{
    sg_buffer_t *constants = &self->constants[WANTED];
    sg_buffer_t *channels = &self->channels[WANTED];
    constants->bytes = channels->bytes = 0;
    SG_TRY(items_in_run(&self->alignment, run, constants, conditions, error));
    SG_TRY(items_in_run(&self->mask, run, channels, conditions, error));
    if (learnt.corrections) {
        SG_TRY(correct(constants, learnt.corrections, error));
    }
    if (learnt.hot_channels) {
        SG_TRY(sg_buffer_add(channels, learnt.hot_channels->host,
                             learnt.hot_channels->bytes, error));
    }
    const bool have_moved = take_wanted(self->constants) || self->is_spoilt;
    if (take_wanted(self->channels) || have_moved) {
        self->is_spoilt = true;
        SG_TRY(adjust_blocks(blocks, &self->constants[HELD], have_moved,
                             &self->channels[HELD], error));
        self->is_spoilt = false;
    }
    return SG_OK;
}

/* `values` points to a member of the first sg_constants_t. */
static char *put_id(char *to, const void *values, size_t row)
{
    return sg_format_u64(to, ((const sg_constants_t *)values)[row].geometry_id);
}

static char *put_constant(char *to, const void *values, size_t row)
{
    const void *value = (const char *)values + row * sizeof(sg_constants_t);
    return sg_format_f64(to, *(const double *)value);
}

sg_status_t write_misalignment(const adjuster_t *self, const sg_setup_t *setup,
                               sg_error_t *error)
{
    const sg_host_t *host = setup->host;
    const sg_step_times_t *job = host->extension(host, SG_STEP_TIMES);
    if (!is_misaligned(setup->settings) || !job->output_folder(host)) {
        return SG_OK;
    }
    const sg_buffer_t *drawn = &self->alignment.items;
    const sg_constants_t *c = SG_BUFFER_ITEMS(*drawn, sg_constants_t);
    const sg_csv_output_t columns[] = {
        {"geometry_id", 0, c, put_id},
        {"dx", 0, c->shift, put_constant},
        {"dy", 0, c->shift + 1, put_constant},
        {"dz", 0, c->shift + 2, put_constant},
        {"rx", 0, c->rotation, put_constant},
        {"ry", 0, c->rotation + 1, put_constant},
        {"rz", 0, c->rotation + 2, put_constant}};
    sg_buffer_t text = {0};
    sg_status_t status =
        sg_csv_format(&text, columns, SG_COUNT(columns),
                      SG_BUFFER_COUNT(*drawn, sg_constants_t), error);
    if (status == SG_OK) {
        status = sg_write_file(host, "true-alignment.csv", &text, error);
    }
    free(text.data);
    return status;
}

void adjuster_free(adjuster_t *self)
{
    free(self->alignment.items.data);
    free(self->alignment.periods.data);
    free(self->mask.items.data);
    free(self->mask.periods.data);
    for (int i = HELD; i <= WANTED; i++) {
        free(self->constants[i].data);
        free(self->channels[i].data);
    }
}
