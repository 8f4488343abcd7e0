/* Generated tracks. Each depends on the seed, the event and its number alone.
 */
#include "starts.h"

sg_gun_t gun_of(const settings_t *s)
{
    return (sg_gun_t){SG_GUN_RANGES(s), .spectrum = SG_EVEN_P,
                      .is_transverse = s->momentum == MOMENTUM_PT,
                      .even_in_theta = s->uniform == UNIFORM_THETA};
}

/* The middle of one of `count` equal cells. */
static double middle_of(double low, double high, uint64_t cell, int64_t count)
{
    return low + (high - low) * (((double)cell + 0.5) / (double)count);
}

static vec_t on_grid(const settings_t *s, uint64_t id, double p)
{
    const uint64_t row = id / (uint64_t)s->phi_steps;
    const uint64_t column = id % (uint64_t)s->phi_steps;
    const double theta =
        s->uniform == UNIFORM_ETA
            ? sg_theta_of_eta(
                  middle_of(s->eta_max, s->eta_min, row, s->theta_steps))
            : middle_of(sg_theta_of_eta(s->eta_max),
                        sg_theta_of_eta(s->eta_min), row, s->theta_steps);
    return momentum_towards(
        p / (s->momentum == MOMENTUM_PT ? sg_sin(theta) : 1),
        middle_of(s->phi_min, s->phi_max, column, s->phi_steps), theta);
}

static start_t generate(const settings_t *s, sg_random_t random, uint64_t id)
{
    const sg_gun_t gun = gun_of(s);
    start_t start = {.id = id, .surface = SG_NONE, .covariance = SG_NONE};
    if (s->generate == GENERATE_GRID) {
        start.momentum = on_grid(s, id, sg_draw_p(&gun, &random));
    } else {
        const sg_shot_t shot = sg_fire(&gun, &random);
        start.momentum = vec_polar(shot.pt, shot.phi, shot.pt * shot.cot_theta);
    }
    start.q =
        s->charges
            .items[(uint64_t)sg_between(&random, 0, (double)s->charges.count) %
                   s->charges.count];
    double vertex[3];
    for (uint32_t i = 0; i < 3; i++) {
        const double spread = s->vertex_spread.items[i];
        vertex[i] =
            s->vertex.items[i] + (spread > 0 ? spread * sg_gauss(&random) : 0);
    }
    start.position = vec_of(vertex);
    return start;
}

static int central_first(const void *left, const void *right)
{
    const start_t *a = left, *b = right;
    const double slope_a = sg_abs(a->momentum.z) / vec_norm(a->momentum);
    const double slope_b = sg_abs(b->momentum.z) / vec_norm(b->momentum);
    return slope_a != slope_b ? SG_ORDER(slope_a, slope_b)
                              : SG_ORDER(a->id, b->id);
}

sg_status_t generate_starts(const settings_t *settings, uint64_t event,
                            starts_t *starts, sg_error_t *error)
{
    const uint64_t count =
        (uint64_t)(settings->generate == GENERATE_GRID
                       ? settings->theta_steps * settings->phi_steps
                       : settings->count);
    SG_TRY(sg_buffer_reserve(&starts->rows, count * sizeof(start_t), error));
    starts->rows.bytes = count * sizeof(start_t);
    start_t *rows = SG_BUFFER_ITEMS(starts->rows, start_t);
    const sg_random_t random = sg_random((uint64_t)settings->seed, event);
    for (uint64_t i = 0; i < count; i++) {
        rows[i] = generate(settings, sg_random_for(random, i), i);
    }
    if (settings->sorted) {
        qsort(rows, count, sizeof *rows, central_first);
        for (uint64_t i = 0; i < count; i++) {
            rows[i].id = i;
        }
    }
    return SG_OK;
}
