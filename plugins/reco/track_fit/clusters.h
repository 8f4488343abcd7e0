/* The error of a cluster's centre of charge, from its size and the track's
 * angle. Along each axis, in pitches, the charge lies evenly on the track's way
 * through the sensor, widened by diffusion. Three things move its centre:
 *
 *   the grid       each cell's charge counts as at its middle
 *   the noise      of each cell, by its lever
 *   the threshold  takes a cell off either end; the more likely, the fewer
 *                  channels the cluster has for its way. It also takes a run
 *                  of cells where the way passes slowly over an edge
 *
 * The factors on the terms have no dimension. They are fitted to simulated
 * clusters over pitches of 25 to 150 um and depths of 0.1 to 1.5 mm. */
#ifndef FIT_CLUSTERS_H
#define FIT_CLUSTERS_H

#include <sagitta/kalman/travel.h>

#include "ends.h"

#define USUAL_THICKNESS 0.15f /* mm, of a sensor that states none */
#define LEAST_COSINE 0.01f
#define LEAST_ERROR 0.003f /* pitches */
/* A cluster is as long as its width, plus up to two pitches. If it is this much
 * further off, and a share of its width, it is merged or broken. */
#define STRANGE 0.5f
#define SHARP_ENDS                                                             \
    9.0f /* a way tells its ends from 3 widths of the cloud on                 \
          */
#define STATED_BIAS 0.01f
#define ESTIMATED_BIAS 0.1f

#define TALLY_UNIT 256.0f
#define LONGEST_WAY 200.0f /* pitches, of those tallied */
#define MOST_VOTES 100.0f  /* of one cluster */
#define LENGTH_NOISE 2.0f  /* pitches: a few standard deviations of a length */

/* `threshold` and `noise` are shares of the whole charge. */
SG_FN float centroid_variance(extent_t along, extent_t across, float cells,
                              float threshold, float noise)
{
    const float n = along.channels;
    const float square = along.way * along.way + along.cloud + SG_TINY;
    const float width = sg_fast_sqrtf(square);
    /* The cells among which an end's charge is spread. */
    const float rows =
        1 + (across.channels - 1) * sg_fast_divf(along.cloud, square);
    const float seen = width * sg_maxf(1 - 1.4f * threshold * rows, 0.1f);
    const float part = seen - sg_floorf(seen);
    const float ripple = sg_fast_divf(part * (1 - part), seen);
    const float grid =
        seen < 1 ? (1 - seen) * (1 - seen)
                 : sg_fast_divf(ripple * ripple, 1 + 3.3f * along.cloud);
    const float blur = sg_fast_divf(across.cloud, across.way * across.way +
                                                      across.cloud + SG_TINY);
    const float edge = threshold * n * n;
    /* Diffusion makes the ends of a long cluster fainter. */
    const float ends =
        along.way > 2 ? 0.022f + 0.125f * sg_fast_sqrtf(along.cloud) : 0.06f;
    const float lost = threshold * rows * width * sg_maxf(2 + along.way - n, 0);
    return (grid + noise * noise * cells * (n * n - 1)) / 12 +
           lost * lost * ends + edge * edge * blur * (1 - blur) / 850 +
           LEAST_ERROR * LEAST_ERROR;
}

/* The measurement in `row`, whose sensor has that `index`, for a track that is
 * on it. */
SG_FN cluster_t cluster_of(const fit_t *a, uint32_t event, uint32_t row,
                           uint32_t index, const sg_traveller_t *t)
{
    const readout_t *readout = &a->readout;
    const float facing = sg_dot(t->frame.normal, t->track.d);
    const float cosine = sg_absf(facing);
    cluster_t cluster = {{{0, 0, 0, 0}, {0, 0, 0, 0}}, 0, 0};
    if (index == SG_NONE || cosine < LEAST_COSINE) {
        return cluster;
    }
    const sg_sensor_t *sensor = &sg_sensors(readout->modules)[index];
    const sg_readout_axis_t *axes = sensor->axes;
    /* Ends need the way as it is read out. The shift undoes the drift from the
     * middle of the sensor, which is half of that from its far face. */
    const float drifts = !has_cells(a, event) ? 0.0f
                         : facing > 0         ? 2.0f
                                              : -2.0f;
    const float own = sg_sensor_thickness(readout->modules, index);
    const float path = sg_fast_divf(readout->thickness > 0 ? readout->thickness
                                    : own > 0              ? own
                                                           : USUAL_THICKNESS,
                                    cosine);
    const uint32_t shape = row - a->measurements.rows.offsets[event] +
                           a->shapes.rows.offsets[event];
    const float lengths[2] = {a->shapes.length0[shape],
                              a->shapes.length1[shape]};
    SG_EACH (i, 0, 2) {
        const float per_mm =
            sg_fast_divf(1.0f, axes[i].pitch * t->frame.scale[i]);
        const float cloud = readout->diffusion * per_mm;
        const extent_t extent = {
            sg_floorf(sg_fast_divf(lengths[i], axes[i].pitch) + 0.5f),
            sg_absf(path * sg_dot(t->frame.axis[i], t->track.d) -
                    drifts * sensor->shift[i]) *
                per_mm,
            12 * cloud * cloud, axes[i].pitch};
        cluster.along[i] = extent;
    }
    cluster.cells = (float)a->measurements.n_cells[row];
    cluster.path = axes[0].pitch > 0 && axes[1].pitch > 0 ? path : 0;
    return cluster;
}

/* By how many pitches a cluster is longer or shorter than its way allows. */
SG_FN float excess_of(extent_t e)
{
    const float width = sg_fast_sqrtf(e.way * e.way + e.cloud);
    return sg_maxf(sg_absf(e.channels - 1 - width) - 1, 0);
}

/* Adds a track's clusters to its event's sums, each by its longer axis. */
SG_FN void tally_lengths(const fit_t *a, members_t m)
{
    if (!a->clusters) {
        return;
    }
    float sums[N_SUMS] = {0, 0, 0, 0};
    for (uint32_t i = m.begin; i < m.end; i++) {
        const cluster_t *cluster = &a->clusters[i];
        const extent_t e =
            cluster->along[cluster->along[1].way > cluster->along[0].way];
        if (cluster->path > 0 && e.way < LONGEST_WAY) {
            const float lost =
                sg_fast_divf(a->readout.threshold * e.way, cluster->path);
            const float seen = sg_minf(e.channels - 1 + lost, 16 * e.way + 2);
            const float votes = sg_minf(e.way * e.way, MOST_VOTES);
            sums[SUM_SQUARES] += e.way * e.way;
            sums[SUM_PRODUCTS] +=
                e.way * sg_fast_sqrtf(sg_maxf(seen * seen - e.cloud, 0));
            sums[SUM_VOTES] += votes;
            sums[SUM_AGREEING] +=
                excess_of(e) <= STATED_BIAS * e.way ? votes : 0;
        }
    }
    SG_EACH (i, 0, N_SUMS) {
        sg_atomic_add64(&a->sums[m.event][i], (uint64_t)(TALLY_UNIT * sums[i]));
    }
}

/* The factor on the stated thickness. It is 1 unless most of the event's
 * clusters clearly disagree, as where a thickness includes a support. */
SG_FN float depth_scale(const fit_t *a, uint32_t event)
{
    const uint64_t *sums = a->sums[event];
    const float squares = (float)sums[SUM_SQUARES] / TALLY_UNIT + SG_TINY;
    const float ratio = (float)sums[SUM_PRODUCTS] / TALLY_UNIT / squares;
    const bool is_wrong =
        2 * sums[SUM_AGREEING] < sums[SUM_VOTES] && ratio > 0 &&
        sg_absf(ratio - 1) > LENGTH_NOISE * sg_fast_rsqrtf(squares);
    return is_wrong && a->readout.thickness == 0 ? ratio : 1;
}

/* Cells that a cluster lacks or has gained move its centre by half their
 * length. If it is strange, it has its given variances besides. `local` is its
 * position, or any residual of that. */
SG_FN void model_cluster(const fit_t *a, uint32_t event, uint32_t row,
                         cluster_t cluster, float local[2], float variance[2])
{
    if (cluster.path == 0) {
        return;
    }
    const readout_t *readout = &a->readout;
    const float scale = depth_scale(a, event);
    const float bias = scale == 1 ? STATED_BIAS : ESTIMATED_BIAS;
    bool is_strange = false;
    SG_EACH (i, 0, 2) {
        extent_t *e = &cluster.along[i];
        e->way *= scale;
        is_strange |= excess_of(*e) > STRANGE + bias * e->way;
    }
    const float per_path = sg_fast_divf(1.0f, scale * cluster.path);
    SG_EACH (i, 0, 2) {
        const extent_t e = cluster.along[i];
        const float square = e.pitch * e.pitch;
        const float shift = excess_of(e) / 2;
        const float threshold = readout->threshold * per_path;
        const float noise = readout->noise * per_path;
        if (variance[i] >= SG_UNMEASURED) {
            continue;
        }
        if (is_strange) {
            variance[i] += square * (shift + 0.5f) * (shift + 0.5f);
            continue;
        }
        const float excess = scale == 1 ? shift * shift : 0;
        if (e.channels > 1 && e.way * e.way > SHARP_ENDS * e.cloud &&
            has_cells(a, event) && a->measurements.charge[row] > 0) {
            const middle_t middle = middle_from_ends(
                a, event, row, i, sg_fast_sqrtf(e.way * e.way + e.cloud), noise,
                threshold);
            local[i] += e.pitch * middle.move;
            variance[i] =
                square * (middle.variance + excess + LEAST_ERROR * LEAST_ERROR);
        } else {
            variance[i] =
                square * (centroid_variance(e, cluster.along[1 - i],
                                            cluster.cells, threshold, noise) +
                          excess);
        }
    }
}

#endif
