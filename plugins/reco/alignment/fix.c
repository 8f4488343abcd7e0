/* The parameter `fix`: items of the form WHERE, WHAT or WHERE:WHAT. */
#include "alignment.h"

#include <errno.h>
#include <sagitta/physics/geometry_id.h>

const char *const move_names[N_MOVES] = {"dx", "dy", "dz", "rx", "ry", "rz"};

typedef struct {
    uint64_t parts[3];
    uint32_t n_parts; /* 0 for everywhere */
    int move;         /* N_MOVES for all */
} fix_t;

static bool parse(const char *text, fix_t *fix)
{
    *fix = (fix_t){.move = N_MOVES};
    while (*text >= '0' && *text <= '9' && fix->n_parts < 3) {
        char *end;
        errno = 0;
        fix->parts[fix->n_parts++] = strtoull(text, &end, 10);
        if (errno || !*end) {
            return !errno;
        }
        text = end + 1;
        if (*end == ':') {
            break;
        }
        if (*end != '/') {
            return false;
        }
    }
    for (int i = 0; i < N_MOVES; i++) {
        fix->move = strcmp(text, move_names[i]) == 0 ? i : fix->move;
    }
    return fix->move < N_MOVES;
}

sg_status_t check_fix(sg_texts_t items, sg_error_t *error)
{
    for (uint64_t i = 0; i < items.count; i++) {
        fix_t fix;
        if (!parse(items.items[i], &fix)) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "fix: found '%s', expected one of dx, dy, dz, rx, "
                           "ry and rz, a plane such as 3, a "
                           "VOLUME/LAYER/MODULE or its start, or both as 3:rz",
                           items.items[i]);
        }
    }
    return SG_OK;
}

static bool names(const job_t *job, const fix_t *fix, const sensor_t *sensor)
{
    const uint64_t id = sensor->start.geometry_id;
    if (fix->n_parts == 1 && (fix->parts[0] == id || job->is_stack)) {
        return fix->parts[0] == id ||
               fix->parts[0] == job->layers[sensor->layer].number;
    }
    const uint64_t parts[] = {sg_volume_of(id), sg_layer_of(id),
                              sg_sensitive_of(id)};
    return memcmp(parts, fix->parts, fix->n_parts * sizeof *parts) == 0;
}

static bool apply(job_t *job, const fix_t *fix)
{
    bool is_known = false;
    for (uint32_t i = 0; i < job->n_sensors; i++) {
        if (names(job, fix, &job->sensors[i])) {
            uint8_t *const states = job->bodies[job->sensors[i].body].states;
            for (int k = 0; k < N_MOVES; k++) {
                if (fix->move == k || fix->move == N_MOVES) {
                    states[k] = IS_FIXED;
                }
            }
            is_known = true;
        }
    }
    return is_known;
}

sg_status_t apply_fix(job_t *job, sg_error_t *error)
{
    const sg_texts_t items = job->settings->fix;
    for (uint64_t i = 0; i < items.count; i++) {
        fix_t fix;
        if (!parse(items.items[i], &fix) || !apply(job, &fix)) {
            return SG_FAIL(
                error, SG_ERROR_WORKFLOW,
                "fix: '%s' names no sensor; the detector has %s to %s",
                items.items[i], job->layers[0].name,
                job->layers[job->n_layers - 1].name);
        }
    }
    return SG_OK;
}
