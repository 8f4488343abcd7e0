/* The parameters NAME_volumes, NAME_local0 and NAME_local1: a pair of numbers
 * for each of some volumes. One of the two lists of numbers may be left out. */
#ifndef SAGITTA_READERS_BY_VOLUME_H
#define SAGITTA_READERS_BY_VOLUME_H

#include <sagitta/given.h>
#include <sagitta/physics/modules.h>

typedef struct {
    const char *name;
    sg_ints_t volumes;
    sg_reals_t local[2];
} sg_by_volume_t;

#define SG_BY_VOLUME(settings, name)                                           \
    ((sg_by_volume_t){#name,                                                   \
                      (settings)->name##_volumes,                              \
                      {(settings)->name##_local0, (settings)->name##_local1}})

#define SG_SHIFT_PARAMS(S)                                                     \
    SG_INTS(S, shift_volumes, 0, SG_UNSET, 0, SG_MAX_VOLUME,                   \
            "volumes in which the charge drifts sideways"),                    \
        SG_REALS(S, shift_local0, 0, SG_UNSET, "mm", -1000, 1000,              \
                 "for each of shift_volumes, what to add to a cluster's "      \
                 "local 0"),                                                   \
        SG_REALS(S, shift_local1, 0, SG_UNSET, "mm", -1000, 1000,              \
                 "the same for local 1")

SG_HOST_INLINE sg_status_t sg_check_by_volume(sg_by_volume_t lists,
                                              sg_error_t *error)
{
    const sg_ints_t volumes = lists.volumes;
    for (int axis = 0; axis < 2; axis++) {
        const uint64_t count = lists.local[axis].count;
        if (count != volumes.count && (count || !lists.local[!axis].count)) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "%s_local%d: found %" PRIu64 " values, expected "
                           "%" PRIu64 ", one for each of %s_volumes",
                           lists.name, axis, count, volumes.count, lists.name);
        }
    }
    for (uint64_t i = 0; i < volumes.count; i++) {
        for (uint64_t j = 0; j < i; j++) {
            if (volumes.items[i] == volumes.items[j]) {
                return SG_FAIL(error, SG_ERROR_WORKFLOW,
                               "%s_volumes: found %" PRId64 " twice",
                               lists.name, volumes.items[i]);
            }
        }
    }
    return SG_OK;
}

typedef struct {
    bool has[SG_MAX_VOLUME + 1];
} sg_volume_set_t;

SG_HOST_INLINE bool sg_lists_volume(sg_ints_t volumes, uint64_t geometry_id)
{
    bool found = false;
    for (uint64_t i = 0; i < volumes.count; i++) {
        found |= volumes.items[i] == sg_volume_of(geometry_id);
    }
    return found;
}

/* Refuses a volume in the parameter `name` that has no sensor. If `cause` chose
 * the detector later than that was given, the summary tells of it instead. */
SG_HOST_INLINE sg_status_t sg_check_volumes(const sg_host_t *host,
                                            const char *cause, const char *name,
                                            sg_ints_t volumes,
                                            const sg_volume_set_t *set,
                                            sg_error_t *error)
{
    for (uint64_t i = 0; i < volumes.count; i++) {
        if (set->has[volumes.items[i]]) {
            continue;
        }
        char reason[1400];
        int used = snprintf(reason, sizeof reason,
                            "the detector has no sensor in volume %" PRId64,
                            volumes.items[i]);
        for (uint32_t volume = 0, count = 0; volume <= SG_MAX_VOLUME;
             volume++) {
            if (set->has[volume]) {
                used += snprintf(reason + used, sizeof reason - (size_t)used,
                                 "%s%u", count++ ? ", " : ", only in ", volume);
            }
        }
        SG_TRY(sg_overrules(host, cause, name, reason, error));
        host->report_text(host, name, reason);
        break;
    }
    return SG_OK;
}

SG_HOST_INLINE double sg_of_volume(sg_by_volume_t lists, int axis,
                                   uint64_t geometry_id, double otherwise)
{
    for (uint64_t i = 0; i < lists.local[axis].count; i++) {
        if (lists.volumes.items[i] == sg_volume_of(geometry_id)) {
            return lists.local[axis].items[i];
        }
    }
    return otherwise;
}

SG_HOST_INLINE void sg_shift_modules(sg_modules_t *modules,
                                     sg_by_volume_t shifts)
{
    sg_sensor_t *const sensors = (sg_sensor_t *)sg_sensors(modules);
    for (sg_sensor_t *s = sensors; s < sensors + modules->n_sensors; s++) {
        for (int axis = 0; axis < 2; axis++) {
            s->shift[axis] += (float)sg_of_volume(shifts, axis, s->key, 0);
        }
    }
}

#endif
