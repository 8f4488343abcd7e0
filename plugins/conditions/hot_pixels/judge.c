/* A channel is hot if its count is beyond chance for a Poisson mean of several
 * times the level around it. Levels are ranks, so that other hot channels do
 * not raise them and a beam's edge does not lower them. */
#include "tally.h"

#define FALSE_ALARMS 0.01 /* among all channels of the detector */
#define EXCESS 5.0        /* times the level, which is still normal */
#define EXCESS_ON_PEAK 100.0
#define PEAK 4.0 /* times the level further off */
#define LEAST_UNITS 6
#define STRIP_SHAPE 3.0f /* the length of such a channel, over its width */
#define PENCIL 10        /* times the firings of the rest of its sensor */

/* How far each neighbourhood reaches, in channels. */
enum { NEAR, MIDDLE, FAR, WIDE };
static const int pixel_reach[] = {1, 2, 4, 7}, strip_reach[] = {2, 2, 5, 32};
#define MOST_AROUND (15 * 15)

typedef struct {
    const tally_t *tally;
    const sg_modules_t *modules;
    uint64_t least_count;
    double log_chance;
} judge_t;

typedef struct {
    const tally_entry_t *entries[MOST_AROUND];
    uint32_t count;
} around_t;

/* The channels up to `reach` steps away along each axis, if the sensor has
 * them. */
static void gather(const judge_t *judge, uint64_t key, const int reach[2],
                   int step, around_t *around)
{
    const uint32_t sensor = sensor_of(key);
    const sg_readout_axis_t *axes = sg_sensors(judge->modules)[sensor].axes;
    around->count = 0;
    for (int j = -reach[1]; j <= reach[1]; j++) {
        for (int i = -reach[0]; i <= reach[0]; i++) {
            const uint32_t at0 = channel_of(key, 0) + (uint32_t)(i * step);
            const uint32_t at1 = channel_of(key, 1) + (uint32_t)(j * step);
            if ((i || j) && at0 < axes[0].bins && at1 < axes[1].bins) {
                around->entries[around->count++] =
                    slot_of(judge->tally, key_of(sensor, at0, at1));
            }
        }
    }
}

/* The highest count that one in `parts` of the channels reach. */
static double reached_by(const around_t *around, uint32_t parts)
{
    uint32_t best = 0;
    for (uint32_t i = 0; i < around->count; i++) {
        const uint32_t count = around->entries[i]->count;
        uint32_t as_high = 0;
        for (uint32_t k = 0; count > best && k < around->count; k++) {
            as_high += around->entries[k]->count >= count;
        }
        best = as_high * parts >= around->count ? count : best;
    }
    return best;
}

/* The axis that runs across long channels, or -1 if they are about square. */
static int axis_across(const sg_modules_t *modules, uint32_t index)
{
    const sg_sensor_t *sensor = sg_sensors(modules) + index;
    const float width = sg_resolution(modules, sensor->axes[0]);
    const float length = sg_resolution(modules, sensor->axes[1]);
    return sensor->dimensions == 1         ? sensor->swapped
           : length >= STRIP_SHAPE * width ? 0
           : width >= STRIP_SHAPE * length ? 1
                                           : -1;
}

static void look(const judge_t *judge, uint64_t key, int across, int how_far,
                 around_t *around)
{
    const int reach = (across < 0 ? pixel_reach : strip_reach)[how_far];
    const int steps = how_far == FAR ? 1 : reach;
    gather(judge, key,
           (int[2]){across == 1 ? 0 : steps, across == 0 ? 0 : steps},
           how_far == FAR ? reach : 1, around);
}

/* Poisson's upper tail, with Stirling's factorial. */
static bool is_beyond(const judge_t *judge, double count, double mean)
{
    return count > mean && count - mean + count * sg_log(mean / count) -
                                   sg_log(sg_sqrt(2 * SG_PI * count) *
                                          (1 - mean / (count + 1))) <
                               judge->log_chance;
}

static bool stands_out(const judge_t *judge, const tally_entry_t *entry)
{
    const int across = axis_across(judge->modules, sensor_of(entry->key));
    around_t around;
    look(judge, entry->key, across, NEAR, &around);
    const double near = reached_by(&around, 2);
    if (!around.count || entry->count <= EXCESS * near) {
        return false;
    }
    look(judge, entry->key, across, MIDDLE, &around);
    const double middle = reached_by(&around, across < 0 ? 4 : 2);
    look(judge, entry->key, across, FAR, &around);
    const double far = reached_by(&around, 2);

    /* Where most channels never fire, the share of those that do tells more. */
    look(judge, entry->key, across, WIDE, &around);
    double share = 1.0 / around.count;
    for (uint32_t i = 0; i < around.count; i++) {
        share += (around.entries[i]->count > 0) / (double)around.count;
    }
    /* One stray hit beside a group of hot channels does not make it a peak. */
    const bool is_peak = fmax(near - 1, middle) > PEAK * (far + 2 * share);
    return is_beyond(judge, entry->count,
                     fmax(fmax(near, middle), share) *
                         (is_peak ? EXCESS_ON_PEAK : EXCESS));
}

/* What one particle adds to a count: 1, unless the same events come many times
 * over. It is the count that nine tenths of those that fired reach. */
static uint32_t unit_of(const tally_t *tally)
{
    uint32_t unit = 0;
    for (int shift = 24; shift >= 0; shift -= 8) { /* byte by byte */
        uint32_t by_byte[256] = {0}, below = 0, byte = 0;
        for (uint32_t i = 0; i < tally->n_slots; i++) {
            const uint32_t count = tally->slots[i].count;
            below += count && count < unit;
            if (count && count >= unit && (count - unit) >> shift < 256) {
                by_byte[(count - unit) >> shift]++;
            }
        }
        while ((below += by_byte[byte]) <= tally->n_used / 10) {
            byte++;
        }
        unit += byte << shift;
    }
    return unit;
}

/* Whether the sensor sees next to nothing but for this spot. */
static bool is_pencil_beam(const judge_t *judge, const tally_entry_t *entry,
                           uint64_t normal_on_sensor)
{
    around_t around;
    gather(judge, entry->key, (int[2]){2, 2}, 1, &around);
    uint64_t spot = entry->count, rest = normal_on_sensor;
    for (uint32_t i = 0; i < around.count; i++) {
        spot += around.entries[i]->count;
        rest -= around.entries[i]->is_hot ? 0 : around.entries[i]->count;
    }
    return spot > PENCIL * rest;
}

sg_status_t find_hot(const tally_t *tally, const sg_modules_t *modules,
                     bool is_stack, sg_buffer_t *hot, sg_error_t *error)
{
    const sg_sensor_t *sensors = sg_sensors(modules);
    double n_channels = 0;
    for (uint32_t i = 0; i < modules->n_sensors; i++) {
        n_channels += (double)sensors[i].axes[0].bins * sensors[i].axes[1].bins;
    }
    const judge_t judge = {tally, modules,
                           (uint64_t)LEAST_UNITS * unit_of(tally),
                           sg_log(FALSE_ALARMS / n_channels)};
    uint64_t *normal = calloc(modules->n_sensors + 1, sizeof *normal);
    SG_GOT(normal);
    const tally_entry_t *end = tally->slots + tally->n_slots;
    for (tally_entry_t *e = tally->slots; e < end; e++) {
        if (e->key) {
            e->is_hot = e->count >= judge.least_count && stands_out(&judge, e);
            normal[sensor_of(e->key)] += e->is_hot ? 0 : e->count;
        }
    }
    sg_status_t status = SG_OK;
    for (const tally_entry_t *e = tally->slots; e < end && status == SG_OK;
         e++) {
        if (e->is_hot &&
            !(is_stack &&
              is_pencil_beam(&judge, e, normal[sensor_of(e->key)]))) {
            const sg_channel_t channel = {sensors[sensor_of(e->key)].key,
                                          channel_of(e->key, 0),
                                          channel_of(e->key, 1)};
            status = sg_buffer_add(hot, &channel, sizeof channel, error);
        }
    }
    free(normal);
    return status;
}
