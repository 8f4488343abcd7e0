/* Which layer of the workflow gave each parameter; see sagitta/given.h. */
#include "job/job.h"

#include <sagitta/given.h>
#include <string.h>

/* NULL if the module has no such parameter. */
static const origin_t *origin_of(const step_t *step, const char *name,
                                 size_t length)
{
    const sg_module_t *about = &step->module.about;
    for (uint32_t i = 0; i < about->n_params; i++) {
        const char *known = about->params[i].name;
        if (strlen(known) == length && strncmp(known, name, length) == 0) {
            return &step->origins[i];
        }
    }
    return NULL;
}

/* The step that feeds an input, or NULL. */
static const step_t *producer_of(const step_t *step, const char *port,
                                 size_t length)
{
    for (uint32_t i = 0; i < step->n_links; i++) {
        const link_t *link = &step->links[i];
        if (link->product && !is_output(link) &&
            strlen(link->port.name) == length &&
            strncmp(link->port.name, port, length) == 0) {
            return link->product->producer;
        }
    }
    return NULL;
}

/* Of the step's own parameter or, as "INPUT.NAME", of its producer's. */
static const origin_t *find_origin(const step_t *step, const char *name)
{
    static const origin_t never = {0};
    const char *dot = strchr(name, '.');
    if (!dot) {
        return origin_of(step, name, strlen(name));
    }
    step = producer_of(step, name, (size_t)(dot - name));
    const origin_t *origin = step && step->origins
                                 ? origin_of(step, dot + 1, strlen(dot + 1))
                                 : NULL;
    return origin ? origin : &never;
}

static uint32_t layer(const sg_host_t *host, const char *name)
{
    const origin_t *origin = find_origin((const step_t *)host, name);
    return origin ? origin->layer : 0;
}

static sg_status_t overrules(const sg_host_t *host, const char *cause,
                             const char *idle, const char *reason,
                             sg_error_t *error)
{
    const step_t *step = (const step_t *)host;
    const origin_t *by = cause ? find_origin(step, cause) : NULL;
    while (*idle) {
        const size_t length = strcspn(idle, "|");
        const origin_t *origin = origin_of(step, idle, length);
        if (!origin || (cause && !by)) {
            return SG_FAIL(error, SG_ERROR_MODULE, "it has no parameter '%.*s'",
                           (int)(origin ? strlen(cause) : length),
                           origin ? cause : idle);
        }
        if (origin->layer && !origin->is_recorded &&
            (!by || by->layer <= origin->layer)) {
            sg_error_set(error, "%s: found '%.*s', which has no effect",
                         origin->where, (int)length, idle);
            if (by && by->layer && !strchr(cause, '.')) {
                sg_error_append(error, " beside '%s' (%s)", cause, by->where);
            }
            sg_error_append(error, ": %s; leave it out", reason);
            return SG_ERROR_WORKFLOW;
        }
        idle += length + (idle[length] == '|');
    }
    return SG_OK;
}

const sg_given_t given_services = {sizeof given_services, layer, overrules};
