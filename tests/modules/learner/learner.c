/* A sink that learns the scale: it counts the numbers of all events or, with
 * `deep`, doubles the scale until the packs add up to `goal`. */
#include "../../lib/numbers.h"

#include <sagitta/extensions.h>
#include <sagitta/state.h>
#include <string.h>

typedef struct {
    bool deep;
    double goal;
} settings_t;

static const sg_param_t params[] = {
    SG_BOOL(settings_t, deep, "false", "takes the packs"),
    SG_REAL(settings_t, goal, "0", "", 0, SG_ANY, "for their sum")};

static const sg_port_t ports[] = {
    SG_PORT(SG_INPUT, "numbers", numbers_schema, "any"),
    SCALE_PORT(SG_OUTPUT, 1)};

typedef struct {
    const sg_setup_t *setup;
    double scale, sum;
    uint64_t next;
} learner_t;

SG_PLAIN_CREATE(create, learner_t)

static const sg_port_t *port(const void *settings, uint32_t index)
{
    static const sg_port_t packs = SG_PORT(SG_INPUT, "packs", packs_schema, "");
    return index == 0 && ((const settings_t *)settings)->deep ? &packs
                                                              : &ports[index];
}

static sg_status_t observe(void *self, sg_batch_t *batch, sg_error_t *error)
{
    learner_t *learner = self;
    const settings_t *settings = learner->setup->settings;
    if (batch->events->event < learner->next) {
        return SG_FAIL(error, SG_ERROR_MODULE, "an event is out of order");
    }
    learner->next = batch->events->event + 1;
    for (uint32_t i = 0; i < batch->tables[0]->capacity[0]; i++) {
        learner->sum +=
            settings->deep ? packs_const_view(batch->tables[0]).scaled[i] : 1;
    }
    return SG_OK;
}

static sg_status_t conclude(void *self, bool *settled,
                            SG_UNUSED sg_error_t *error)
{
    learner_t *learner = self;
    const settings_t *settings = learner->setup->settings;
    *settled = learner->sum >= settings->goal;
    learner->scale = !settings->deep  ? learner->sum
                     : *settled       ? learner->scale
                     : learner->scale ? 2 * learner->scale
                                      : 1;
    learner->sum = 0;
    learner->next = 0;
    return SG_OK;
}

static sg_status_t provide(void *self, SG_UNUSED uint32_t index,
                           SG_UNUSED const sg_batch_t *batch,
                           sg_conditions_t *conditions,
                           SG_UNUSED sg_error_t *error)
{
    conditions->host = &((learner_t *)self)->scale;
    conditions->bytes = sizeof(double);
    return SG_OK;
}

static const void *extension(const char *name)
{
    static const sg_learning_t learning = {sizeof learning, observe, conclude};
    return strcmp(name, SG_LEARNING) == 0 ? &learning : NULL;
}

SG_MODULE(.kind = SG_KIND_SINK, .name = "learner",
          SG_VTABLE(.port = port, .create = create, .destroy = free,
                    .provide = provide, .extension = extension),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
