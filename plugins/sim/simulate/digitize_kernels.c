/* Turns the hits of each sensor into cells, and adds noise. One kernel both
 * counts and writes, so that both launches see the same numbers. */
#include "simulate.h"

#include <sagitta/kernel.h>

#define SAMPLES 16        /* points on the part of a path near one channel */
#define LEAST_SPREAD 1e-7 /* of the charge cloud */
#define FLUCTUATION 0.15  /* of the logarithm of a hit's charge */

typedef struct {
    const simulate_args_t *a;
    const sg_sensor_t *sensor;
    uint32_t module; /* its row in the event */
    uint32_t next;   /* the row of the next cell */
} writer_t;

SG_FN void put_cell(writer_t *writer, uint32_t channel0, uint32_t channel1,
                    double value, uint64_t hit_id)
{
    const simulate_args_t *a = writer->a;
    if (sg_is_masked(a->modules,
                     (uint32_t)(writer->sensor - sg_sensors(a->modules)),
                     channel0, channel1)) {
        return;
    }
    const uint32_t row = writer->next++;
    if (a->counting) {
        return;
    }
    a->cells.module[row] = writer->module;
    a->cells.channel0[row] = (uint16_t)channel0;
    a->cells.channel1[row] = (uint16_t)channel1;
    a->cells.value[row] = (float)value;
    if (a->cell_hits.hit_id) {
        a->cell_hits.hit_id[row] = hit_id;
    }
}

/* A path along one local axis: it is at middle + t * across for |t| < 1/2. */
typedef struct {
    const float *edges;
    uint32_t bins;
    double middle, across;
    double spread; /* half the width of the charge cloud */
} line_t;

SG_FN line_t line_of(const writer_t *writer, const simulate_hit_t *hit,
                     int axis)
{
    const sg_readout_axis_t readout = writer->sensor->axes[axis];
    /* A parabolic cloud has the variance spread^2 / 5. */
    const line_t line = {
        sg_edges(writer->a->modules) + readout.first_edge, readout.bins,
        hit->local[axis] - (double)writer->sensor->shift[axis],
        (double)hit->across[axis],
        sg_max(sg_sqrt(5.0) * writer->a->diffusion, LEAST_SPREAD)};
    return line;
}

typedef struct {
    double from, to;
} piece_t;

typedef struct {
    uint32_t first, last;
} channels_t;

SG_FN channels_t channels_near(const line_t *line, piece_t piece)
{
    const double a = line->middle + piece.from * line->across;
    const double b = line->middle + piece.to * line->across;
    const channels_t near = {
        simulate_channel(line->edges, line->bins, sg_min(a, b) - line->spread),
        simulate_channel(line->edges, line->bins, sg_max(a, b) + line->spread)};
    return near;
}

/* The part of a piece from which charge reaches a channel. */
SG_FN piece_t piece_near(const line_t *line, uint32_t channel, piece_t piece)
{
    if (sg_abs(line->across) < LEAST_SPREAD) {
        return piece;
    }
    const double a =
        ((double)line->edges[channel] - line->spread - line->middle) /
        line->across;
    const double b =
        ((double)line->edges[channel + 1] + line->spread - line->middle) /
        line->across;
    const piece_t near = {sg_max(sg_min(a, b), piece.from),
                          sg_min(sg_max(a, b), piece.to)};
    return near;
}

SG_FN double share_below(const line_t *line, uint32_t edge, double t)
{
    const double x =
        sg_clamp(((double)line->edges[edge] - line->middle - t * line->across) /
                     line->spread,
                 -1, 1);
    return x * (3 - x * x) / 4;
}

SG_FN double share_in(const line_t *line, uint32_t channel, double t)
{
    return share_below(line, channel + 1, t) - share_below(line, channel, t);
}

/* Walks along the path row by row, so the time goes with the cells it lights.
 */
SG_FN void deposit(writer_t *writer, const simulate_hit_t *hit, uint64_t id)
{
    const simulate_args_t *a = writer->a;
    const line_t u = line_of(writer, hit, 0), v = line_of(writer, hit, 1);
    const piece_t whole = {-0.5, 0.5};
    const channels_t rows = channels_near(&v, whole);
    sg_random_t random = simulate_random_of(a, hit);
    const double charge =
        (double)hit->path * sg_exp(FLUCTUATION * sg_gauss(&random));
    for (uint32_t row = rows.first; row <= rows.last; row++) {
        const piece_t in_row = piece_near(&v, row, whole);
        const channels_t columns = channels_near(&u, in_row);
        for (uint32_t column = columns.first; column <= columns.last;
             column++) {
            const piece_t piece = piece_near(&u, column, in_row);
            const double step = (piece.to - piece.from) / SAMPLES;
            double sum = 0;
            for (int i = 0; i < SAMPLES && step > 0; i++) {
                const double t = piece.from + (i + 0.5) * step;
                sum += share_in(&u, column, t) * share_in(&v, row, t);
            }
            sg_random_t own = sg_random_for(random, row << 16 | column);
            const double value =
                charge * sum * step + a->charge_noise * sg_gauss(&own);
            if (sum > 0 && value > a->threshold) {
                put_cell(writer, column, row, value, id);
            }
        }
    }
}

SG_FN uint32_t any_channel(sg_random_t *random, sg_readout_axis_t axis)
{
    return sg_min_u32((uint32_t)(sg_uniform(random) * axis.bins),
                      axis.bins - 1);
}

/* A noisy cell gets an id beyond those of the event's hits. */
SG_FN void add_noise(writer_t *writer, uint32_t event, uint32_t sensor)
{
    const simulate_args_t *a = writer->a;
    sg_random_t random = simulate_random(a, event, RANDOM_NOISE, sensor);
    const uint32_t count = sg_poisson(&random, a->noise_cells);
    const uint32_t n_hits =
        simulate_first_hit(a, event + 1) - simulate_first_hit(a, event);
    const uint32_t first =
        a->counting ? 0 : a->first_cell[event * a->n_sensors];
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t column = any_channel(&random, writer->sensor->axes[0]);
        const uint32_t row = any_channel(&random, writer->sensor->axes[1]);
        put_cell(writer, column, row,
                 a->threshold + a->charge_noise * sg_exponential(&random),
                 (uint64_t)n_hits + (writer->next - first));
    }
}

/* The first sorted hit on this place or a later one. */
SG_FN uint32_t first_hit_on(const simulate_args_t *a, uint32_t place)
{
    uint32_t low = 0, high = *a->n_hits;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (a->sorted_keys[middle] >> SIMULATE_CHANNEL_BITS < place) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Writes what opens an event or a module. Tells whether there are cells. */
SG_FN bool open_place(sg_ctx_t ctx, uint32_t place, writer_t *writer)
{
    const simulate_args_t *a = writer->a;
    const uint32_t event = place / a->n_sensors;
    const uint32_t n_cells = a->first_cell[a->n_places];
    const bool fits = sg_fits(ctx, a->cells.rows.extent, n_cells);
    if ((a->cell_hits.rows.offsets &&
         !sg_fits(ctx, a->cell_hits.rows.extent, n_cells)) ||
        !fits) {
        return false;
    }
    writer->next = a->first_cell[place];
    if (place % a->n_sensors == 0) {
        a->cells.rows.offsets[event] = writer->next;
        a->cells.modules.offsets[event] = a->first_module[place];
        if (a->cell_hits.rows.offsets) {
            a->cell_hits.rows.offsets[event] = writer->next;
        }
    }
    if (place == a->n_places || a->first_cell[place + 1] == writer->next) {
        return false;
    }
    writer->module =
        a->first_module[place] - a->first_module[event * a->n_sensors];
    a->cells.geometry_id[a->first_module[place]] = writer->sensor->key;
    return true;
}

SG_FN void simulate_digitize(sg_ctx_t ctx, const simulate_args_t *a,
                             uint32_t place)
{
    const uint32_t event = place / a->n_sensors, sensor = place % a->n_sensors;
    writer_t writer = {a, sg_sensors(a->modules) + sensor, 0, 0};
    if (a->counting ? place < a->n_places : open_place(ctx, place, &writer)) {
        const uint32_t end = first_hit_on(a, place + 1);
        for (uint32_t row = first_hit_on(a, place); row < end; row++) {
            deposit(&writer, &a->hits[a->sorted_slots[row]],
                    row - simulate_first_hit(a, event));
        }
        add_noise(&writer, event, sensor);
    }
    if (a->counting) {
        a->first_cell[place] = writer.next;
        a->first_module[place] = writer.next > 0;
    }
}
SG_ITEM_KERNEL(simulate_digitize, simulate_args_t, 64, 1)
