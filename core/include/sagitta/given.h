/* Whether a parameter was given, and refusing one that can have no effect.
 *
 * Settings come in layers: a default, then each included workflow, then the
 * one that includes it, then --set. A later layer may make a setting of an
 * earlier one idle, as `--set field.path=MAP` does to a shipped workflow's
 * `bz`. But a setting that is idle from the start is a mistake. So, in
 * `create`:
 *
 *     if (settings->path) {
 *         SG_TRY(sg_overrules(setup->host, "path", "bz|bx|by",
 *                             "the map gives the whole field", error));
 *     }
 */
#ifndef SAGITTA_GIVEN_H
#define SAGITTA_GIVEN_H

#include <sagitta/host.h>

#define SG_GIVEN "sagitta.given/1"

/* For any thread; use it through the two functions below. */
typedef struct sg_given {
    uint32_t size;
    uint32_t (*layer)(const sg_host_t *host, const char *name);
    sg_status_t (*overrules)(const sg_host_t *host, const char *cause,
                             const char *idle, const char *reason,
                             sg_error_t *error);
} sg_given_t;

/* The layer that gave the step's parameter `name`: 0 if it has its default,
 * and the higher the later. Here and as a `cause`, "INPUT.NAME" is a parameter
 * of the step that feeds that input, as in "modules.path". */
SG_HOST_INLINE uint32_t sg_given(const sg_host_t *host, const char *name)
{
    const sg_given_t *given =
        (const sg_given_t *)host->extension(host, SG_GIVEN);
    return given ? given->layer(host, name) : 0;
}

/* Says that parameter `cause` leaves those in `idle` ("a|b|c") without effect.
 * Fails, with the places of both and `reason`, if one of those was given and
 * `cause` was not given in a later layer. `cause` may be NULL, and then no
 * layer excuses them. A run's recorded workflow lists every parameter, chosen
 * or not, so none of its settings is refused. */
SG_HOST_INLINE sg_status_t sg_overrules(const sg_host_t *host,
                                        const char *cause, const char *idle,
                                        const char *reason, sg_error_t *error)
{
    const sg_given_t *given =
        (const sg_given_t *)host->extension(host, SG_GIVEN);
    return given ? given->overrules(host, cause, idle, reason, error)
                 : (sg_status_t)SG_OK;
}

#endif
