#include "trial.h"

#define TRACKS_PER_TALLY 256u

bool hit_is_certain(const sg_detector_t *detector, const curve_t *curve,
                    allowance_t allowance, const hit_t *hit)
{
    const sg_detector_surface_t *surface =
        &sg_detector_surfaces(detector)[hit->surface];
    const double slack = hit_slack(allowance, hit);
    const double curvature =
        curve->curvature +
        (surface_form(surface) == FORM_CYLINDER
             ? 1 / surface_masks(detector, surface)->bounds[0]
             : 0);
    const bool grazes = hit->incidence < 2 * slack * curvature;
    const bool at_start = sg_abs(hit->point.path) <= SCAN_ROUNDING;
    return hit->margin > slack && !grazes &&
           (at_start || hit->point.path > slack);
}

typedef struct {
    uint32_t count;
    trial_fn *try_track;
    const void *data;
    tally_t *tallies;
} trial_t;

static void try_range(void *data, uint32_t begin, uint32_t end)
{
    const trial_t *trial = data;
    for (uint32_t i = begin; i < end; i++) {
        const uint32_t first = i * TRACKS_PER_TALLY;
        const uint32_t count =
            sg_min_u32(trial->count - first, TRACKS_PER_TALLY);
        for (uint32_t track = first; track < first + count; track++) {
            trial->try_track(trial->data, track, &trial->tallies[i]);
        }
        free(trial->tallies[i].hits.data);
        trial->tallies[i].hits = (sg_buffer_t){0};
    }
}

sg_status_t try_tracks(const sg_host_t *host, uint32_t count,
                       trial_fn *try_track, const void *data, tally_t *total,
                       sg_error_t *error)
{
    const uint32_t pieces = sg_pieces(count, TRACKS_PER_TALLY);
    trial_t trial = {count, try_track, data,
                     calloc(pieces + 1, sizeof(tally_t))};
    SG_GOT(trial.tallies);
    host->parallel_for(host, pieces, 1, try_range, &trial);
    for (uint32_t i = 0; i < pieces; i++) {
        tally_t *part = &trial.tallies[i];
        findings_take(&total->findings, &part->findings);
        page_append(&total->page, &part->page);
        total->compared += part->compared;
        total->worst = greater(total->worst, part->worst);
        tally_free(part);
    }
    free(trial.tallies);
    return SG_OK;
}

void tally_free(tally_t *tally)
{
    free(tally->findings.items.data);
    free(tally->page.text.data);
    free(tally->hits.data);
}
