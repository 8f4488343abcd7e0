/* Seeds where there are too few planes of pixels: each hit is tried with all
 * choices of hits on the next planes that fix a line. */
#define ALONE
#include "sweep.h"

#define MAX_CHOICES 20000.0f

/* What the chosen planes measure of a line, as orthonormal rows. */
typedef struct {
    float rows[N_PARAMS][N_PARAMS];
    uint32_t rank;
} basis_t;

SG_FN bool add_row(basis_t *basis, float row[N_PARAMS])
{
    for (uint32_t i = 0; i < basis->rank; i++) {
        float overlap = 0;
        FOR_PARAMS (k, N_PARAMS) {
            overlap += basis->rows[i][k] * row[k];
        }
        FOR_PARAMS (k, N_PARAMS) {
            row[k] -= overlap * basis->rows[i][k];
        }
    }
    float length2 = 0;
    FOR_PARAMS (k, N_PARAMS) {
        length2 += square(row[k]);
    }
    if (length2 < 1e-5f || basis->rank == N_PARAMS) {
        return false;
    }
    FOR_PARAMS (k, N_PARAMS) {
        basis->rows[basis->rank][k] = row[k] * sg_inverse_root(length2);
    }
    basis->rank++;
    return true;
}

/* Whether the plane tells more. Lengths count in units of the stack's. */
SG_FN bool add_plane(const search_t *a, basis_t *basis, uint32_t plane)
{
    const sg_plane_t *about = &a->model.planes[plane];
    const station_t *s = &a->stations[plane], *first = a->stations;
    const station_t *last = first + a->model.n_planes - 1;
    const float z = (s->z - first->z) / (last->z - first->z + SG_TINY);
    const float per_bend =
        1 / (sg_absf(last->bend[0]) + sg_absf(last->bend[1]) + 1);
    const int finer = about->pitch[0] < about->pitch[1] ? 0 : 1;
    bool tells = false;
    for (int axis = 0; axis < 2; axis++) {
        const float *h = axis ? about->frame.v : about->frame.u;
        float row[N_PARAMS] = {h[0], h[1], z * h[0], z * h[1],
                               (s->bend[0] * h[0] + s->bend[1] * h[1]) *
                                   per_bend};
        if (about->kind == SG_PLANE_PIXELS || axis == finer) {
            tells |= add_row(basis, row);
        }
    }
    return tells;
}

SG_FN void seed_strips(sg_ctx_t ctx, const search_t *a, uint32_t spot)
{
    const uint32_t row = a->spots[spot].row, event = event_of(a, row);
    uint32_t begin[MAX_SEED] = {spot}, count[MAX_SEED] = {1}, n = 1;
    uint32_t plane = plane_of(a, &a->spots[spot]);
    basis_t basis;
    basis.rank = 0;
    (void)add_plane(a, &basis, plane);
    float n_choices = 1;
    while (++plane < a->model.n_planes && n < MAX_SEED) {
        const uint32_t *cells = cells_of(a, event, plane);
        if (spots_in(a, cells) > 0 && add_plane(a, &basis, plane)) {
            begin[n] = cells[0];
            count[n++] = cells[a->n_bins] - cells[0];
            n_choices *= spots_in(a, cells);
        }
    }
    if (basis.rank < 4 || is_refused(a, event)) {
        return;
    }
    if (n_choices > MAX_CHOICES) {
        refuse(ctx, a, event);
        return;
    }
    origin_t origin = {{SG_NONE}, event, row}, best = origin;
    float best_score = a->pass.min_score;
    uint64_t best_rows = 0;
    for (uint32_t choice = 0; choice < (uint32_t)n_choices; choice++) {
        uint64_t rows = 0;
        for (uint32_t i = 0, rest = choice; i < MAX_SEED; i++) {
            origin.hits[i] = i < n ? begin[i] + rest % count[i] : SG_NONE;
            rest /= i < n ? count[i] : 1;
            rows = i < n ? rows * 65537 + (a->spots[origin.hits[i]].row - row)
                         : rows;
        }
        const found_t found = follow_seed(ctx, a, &origin, NULL);
        if (found.n_hits && (found.score > best_score ||
                             (found.score == best_score && rows < best_rows))) {
            best = origin;
            best_score = found.score;
            best_rows = rows;
        }
    }
    if (best.hits[0] != SG_NONE) {
        enqueue(ctx, a, &best);
    }
}
SG_ITEM_KERNEL(seed_strips, search_t, 64, 1)
