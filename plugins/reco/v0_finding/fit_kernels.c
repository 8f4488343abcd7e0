/* Fits a vertex to each pair, and writes those that pass. */
#include "v0_finding.h"
#include "vertex/helix.h"
#include "vertex/squares.h"

#define MOST_ITERATIONS 8
#define SETTLED 1e-3 /* the change of chi2 that the last step may bring */

typedef struct {
    helix_t helix;
    double bz;
    passage_t passage;
} leg_t;

/* The track's distance to the left of a point, and above it. */
SG_FN void distances(const passage_t *p, const double at[3], double off[2])
{
    const double dx = p->position[0] - at[0], dy = p->position[1] - at[1];
    off[0] = p->cosine * dy - p->sine * dx;
    off[1] = p->position[2] - at[2] - p->cot * (p->cosine * dx + p->sine * dy);
}

SG_FN void add_leg(squares_t *squares, const passage_t *p, const double at[3])
{
    const double lean = p->cov / p->var_left;
    const double left[3] = {-p->sine, p->cosine, 0};
    const double up[3] = {lean * p->sine - p->cot * p->cosine,
                          -lean * p->cosine - p->cot * p->sine, 1};
    double off[2];
    distances(p, at, off);
    add_square(squares, 3, left, off[0], 1 / p->var_left);
    add_square(squares, 3, up, off[1] - lean * off[0],
               p->var_left / determinant_of(p));
}

SG_FN bool fit_vertex(leg_t legs[2], double at[3], squares_t *squares)
{
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        *squares = no_squares();
        for (int i = 0; i < 2; i++) {
            legs[i].passage = pass(&legs[i].helix, legs[i].bz, at[0], at[1]);
            if (!has_errors(&legs[i].passage)) {
                return false;
            }
            add_leg(squares, &legs[i].passage, at);
        }
        const double before = squares->chi2;
        if (!solve_squares(squares, 3)) {
            return false;
        }
        for (int i = 0; i < 3; i++) {
            at[i] += squares->pull[i];
        }
        if (before - squares->chi2 < SETTLED) {
            return true;
        }
    }
    return false;
}

/* At the vertex, of the track as it must be to pass through there. */
SG_FN void refit_momentum(leg_t *leg, const double at[3], double momentum[3])
{
    const passage_t *p = &leg->passage;
    double off[2];
    distances(p, at, off);
    const double pull[2] = {
        (p->var_z * off[0] - p->cov * off[1]) / determinant_of(p),
        (p->var_left * off[1] - p->cov * off[0]) / determinant_of(p)};
    for (int i = 0; i < N_PARAMETERS; i++) {
        for (int j = 0; j < N_PARAMETERS; j++) {
            leg->helix.at[i] -=
                leg->helix.covariance[i][j] *
                (p->slopes[0][j] * pull[0] + p->slopes[1][j] * pull[1]);
        }
    }
    const passage_t moved = pass(&leg->helix, leg->bz, at[0], at[1]);
    momentum[0] = moved.pt * moved.cosine;
    momentum[1] = moved.pt * moved.sine;
    momentum[2] = moved.pt * moved.cot;
}

/* The field that bends the track most like the true one up to the vertex is
 * that a third of the way there. */
SG_FN leg_t leg_of(const v0_finding_t *a, uint32_t event, uint32_t row,
                   const double at[3])
{
    leg_t leg;
    leg.helix = helix_of(&a->tracks, event, row, a->beam.position);
    const double place[3] = {(2 * leg.helix.line[0] + at[0]) / 3,
                             (2 * leg.helix.line[1] + at[1]) / 3,
                             (2 * leg.helix.at[Z0] + at[2]) / 3};
    double field[3];
    sg_bfield_at(a->field, place, field);
    leg.bz = field[2];
    return leg;
}

SG_FN bool has_flown(const v0_finding_t *a, uint32_t event, const double at[3],
                     const squares_t *fit, double p[2][3])
{
    double axis[2];
    v0_axis(a, event, at[2], axis);
    const double px = p[0][0] + p[1][0], py = p[0][1] + p[1][1];
    const double flight = px * (at[0] - axis[0]) + py * (at[1] - axis[1]);
    const double variance =
        px * px * fit->matrix[0][0] + 2 * px * py * fit->matrix[0][1] +
        py * py * fit->matrix[1][1] + (px * px + py * py) * v0_beam_variance(a);
    return flight >
           v0_cut(a, event, a->cuts.min_flight, 3, 5) * sg_sqrt(variance);
}

SG_FN double product(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

SG_FN void v0_fit(sg_ctx_t ctx, const v0_finding_t *a, uint32_t item)
{
    const pair_t pair = a->pairs[item];
    const uint32_t event = SG_EVENT_OF(a->tracks.rows, pair.positive);
    double at[3] = {(double)pair.at[0], (double)pair.at[1], (double)pair.at[2]};
    leg_t legs[2] = {leg_of(a, event, pair.positive, at),
                     leg_of(a, event, pair.negative, at)};
    squares_t fit;
    if (!fit_vertex(legs, at, &fit) || !(fit.chi2 < a->cuts.max_chi2)) {
        return;
    }
    double p[2][3];
    decay_t decay;
    refit_momentum(&legs[0], at, p[0]);
    refit_momentum(&legs[1], at, p[1]);
    if (!has_flown(a, event, at, &fit, p) ||
        !v0_masses(&a->cuts, product(p[0], p[0]), product(p[1], p[1]),
                   product(p[0], p[1]), 0, decay.masses)) {
        return;
    }
    for (int i = 0; i < 3; i++) {
        decay.at[i] = (float)at[i];
        decay.variance[i] = (float)fit.matrix[i][i];
        decay.momenta[0][i] = (float)p[0][i];
        decay.momenta[1][i] = (float)p[1][i];
    }
    decay.chi2 = (float)fit.chi2;
    const uint32_t slot = sg_atomic_add(&a->counts[N_DECAYS], 1);
    if (sg_fits(ctx, a->decay_room, slot + 1ull)) {
        a->decays[slot] = decay;
        a->keys[slot] = (uint64_t)pair.positive << 32 | pair.negative;
        a->slots[slot] = slot;
    }
}
SG_ITEM_KERNEL(v0_fit, v0_finding_t, 64, 1)

/* A pair may fit at both crossings. The sort leaves those two in any order. */
SG_FN bool is_better(const decay_t *one, const decay_t *other)
{
    const float *x = &one->at[0], *y = &other->at[0];
    for (uint32_t i = 0; one->chi2 == other->chi2 && i < 3; i++) {
        if (x[i] != y[i]) {
            return x[i] < y[i];
        }
    }
    return one->chi2 < other->chi2;
}

SG_FN void v0_mark(SG_UNUSED sg_ctx_t ctx, const v0_finding_t *a, uint32_t i)
{
    a->places[i] = i < a->counts[N_DECAYS] &&
                   (i == 0 || a->sorted_keys[i] != a->sorted_keys[i - 1]);
}
SG_ITEM_KERNEL(v0_mark, v0_finding_t, 256, 1)

SG_FN void open_event(const v0_finding_t *a, uint32_t event)
{
    uint32_t low = 0, high = a->counts[N_DECAYS];
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (a->sorted_keys[middle] >> 32 < a->tracks.rows.offsets[event]) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    a->v0s.rows.offsets[event] = a->places[low];
}

SG_FN void v0_write(SG_UNUSED sg_ctx_t ctx, const v0_finding_t *a, uint32_t i)
{
    const sg_v0s_t *out = &a->v0s;
    const uint32_t count = a->counts[N_DECAYS];
    if (i <= out->rows.n_events) {
        open_event(a, i);
    }
    if (i >= count || a->places[i] == a->places[i + 1]) {
        return;
    }
    const uint32_t row = a->places[i];
    const uint64_t key = a->sorted_keys[i];
    const decay_t *d = &a->decays[a->sorted_slots[i]];
    if (i + 1 < count && a->sorted_keys[i + 1] == key &&
        is_better(&a->decays[a->sorted_slots[i + 1]], d)) {
        d = &a->decays[a->sorted_slots[i + 1]];
    }
    out->positive[row] = a->tracks.track_id[key >> 32];
    out->negative[row] = a->tracks.track_id[(uint32_t)key];
    float *const columns[][3] = {
        {out->x, out->y, out->z},
        {out->var_x, out->var_y, out->var_z},
        {out->px, out->py, out->pz},
        {out->positive_px, out->positive_py, out->positive_pz},
        {out->negative_px, out->negative_py, out->negative_pz},
        {out->mass_k0s, out->mass_lambda, out->mass_antilambda}};
    for (int k = 0; k < 3; k++) {
        columns[0][k][row] = d->at[k];
        columns[1][k][row] = d->variance[k];
        columns[2][k][row] = d->momenta[0][k] + d->momenta[1][k];
        columns[3][k][row] = d->momenta[0][k];
        columns[4][k][row] = d->momenta[1][k];
        columns[5][k][row] = d->masses[k];
    }
    out->chi2[row] = d->chi2;
}
SG_ITEM_KERNEL(v0_write, v0_finding_t, 256, 1)
