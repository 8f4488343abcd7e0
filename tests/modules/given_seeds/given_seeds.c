/* A source of one event with points and seeds that no reader or finder would
 * let through. */
#include <sagitta/physics/points.h>
#include <sagitta/physics/seeds.h>
#include <sagitta/plugin.h>
#include <stdlib.h>

typedef struct {
    sg_reals_t points;
    sg_ints_t seeds;
    uint32_t spoil;
    const char *with;
} settings_t;

enum { SPOIL_NOTHING, SPOIL_Z, SPOIL_VAR_R };

static const sg_param_t params[] = {
    SG_REALS(settings_t, points, 0, "[32, 0, 0, 72, 0, 0, 116, 0, 0]", "mm",
             -SG_ANY, SG_ANY, "x, y and z of each point"),
    SG_INTS(settings_t, seeds, 0, "[0, 1, 2]", 0, SG_NONE,
            "bottom, middle and top of each seed"),
    SG_CHOICE(settings_t, spoil, "nothing", "nothing|z|var_r",
              "a column to change in row 1"),
    SG_TEXT(settings_t, with, "nan", "the value to put there"),
};

enum { POINTS, SEEDS };
static const sg_port_t ports[] = {
    SG_PORT(SG_OUTPUT, "spacepoints", sg_points_schema, "the points"),
    SG_PORT(SG_OUTPUT, "seeds", sg_seeds_schema, "the seeds"),
};

static uint64_t count_events(const void *self)
{
    (void)self;
    return 1;
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    (void)index;
    const settings_t *s = self;
    const uint64_t n_points = s->points.count / 3, n_seeds = s->seeds.count / 3;
    SG_TRY(batch->host->resize(batch, POINTS, "rows", n_points, error));
    SG_TRY(batch->host->resize(batch, SEEDS, "rows", n_seeds, error));
    const sg_points_t points = sg_points_view(batch->tables[POINTS]);
    const sg_seeds_t seeds = sg_seeds_view(batch->tables[SEEDS]);
    if (!points.x || !seeds.bottom) {
        return SG_FAIL(error, SG_ERROR_USAGE, "found no room for the rows");
    }
    for (uint64_t i = 0; i < n_points; i++) {
        points.x[i] = (float)s->points.items[3 * i];
        points.y[i] = (float)s->points.items[3 * i + 1];
        points.z[i] = (float)s->points.items[3 * i + 2];
    }
    for (uint64_t i = 0; i < n_seeds; i++) {
        seeds.bottom[i] = (uint32_t)s->seeds.items[3 * i];
        seeds.middle[i] = (uint32_t)s->seeds.items[3 * i + 1];
        seeds.top[i] = (uint32_t)s->seeds.items[3 * i + 2];
    }
    if (s->spoil != SPOIL_NOTHING && n_points > 1) {
        (s->spoil == SPOIL_Z ? points.z : points.var_r)[1] =
            strtof(s->with, NULL);
    }
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "given_seeds",
          .help = "points and seeds as the workflow lists them",
          SG_VTABLE(.count = count_events, .read = read_event), SG_PORTS(ports),
          SG_PARAMS(settings_t, params));
