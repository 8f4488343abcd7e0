/* Each of a track's hits votes once for each particle that made it. */
#include <sagitta/kernel.h>

#include "track_truth.h"

typedef struct {
    const uint64_t *hit_id, *particle_id;
    uint32_t size;
} labels_t;

/* The first row of the truth that is not about an earlier hit. */
SG_FN uint32_t first_label(labels_t labels, uint64_t hit)
{
    uint32_t low = 0;
    for (uint32_t high = labels.size; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (labels.hit_id[middle] < hit) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

SG_FN bool is_about(labels_t labels, uint32_t row, uint64_t hit)
{
    return row < labels.size && labels.hit_id[row] == hit;
}

SG_FN uint32_t votes_for(labels_t labels, uint64_t particle,
                         const uint64_t *hits, uint32_t count)
{
    uint32_t votes = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool made = false;
        for (uint32_t row = first_label(labels, hits[i]);
             is_about(labels, row, hits[i]); row++) {
            made |= labels.particle_id[row] == particle;
        }
        votes += made;
    }
    return votes;
}

/* Of particles with as many hits, the one met first along the track wins. */
SG_FN void track_truth_match(sg_ctx_t ctx, const track_truth_args_t *a,
                             uint32_t track)
{
    const sg_const_rows_t rows = a->tracks.rows;
    if (track <= rows.n_events) {
        a->out.rows.offsets[track] = rows.offsets[track];
    }
    if (track >= SG_SIZE(rows)) {
        return;
    }
    const uint32_t event = SG_EVENT_OF(rows, track);
    const uint32_t first = a->tracks.first_state[track];
    const uint32_t count = a->tracks.n_measurements[track];
    if ((uint64_t)first + count > SG_EVENT_SIZE(a->hits.rows, event)) {
        sg_fault(ctx, event, track - rows.offsets[event], 0);
        return;
    }
    const uint64_t *hits = a->hits.hit_id + a->hits.rows.offsets[event] + first;
    const uint32_t start = a->truth.rows.offsets[event];
    const labels_t labels = {a->truth.hit_id + start,
                             a->truth.particle_id + start,
                             SG_EVENT_SIZE(a->truth.rows, event)};
    uint64_t leader = 0;
    uint32_t most = 0, known = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = first_label(labels, hits[i]);
        known += a->truth.complete[event] || is_about(labels, row, hits[i]);
        for (; is_about(labels, row, hits[i]); row++) {
            const uint64_t particle = labels.particle_id[row];
            const uint32_t votes =
                particle && particle != leader
                    ? votes_for(labels, particle, hits + i, count - i)
                    : 0;
            if (votes > most) {
                most = votes;
                leader = particle;
            }
        }
    }
    a->out.track_id[track] = track - rows.offsets[event];
    a->out.particle_id[track] = leader;
    a->out.n_majority_hits[track] = most;
    a->out.purity[track] = most ? (float)most / (float)known : 0;
}
SG_ITEM_KERNEL(track_truth_match, track_truth_args_t, 256, 1)
