/* Matches vertices to collisions by z, and gathers the masses of V0s. */
#include "event.h"

#define FEWEST_PARTICLES                                                       \
    5                     /* findable and prompt, of a collision that counts   \
                           */
#define PROMPT 1.0        /* mm from its collision's line along z */
#define DENSITY_REACH 2.0 /* mm on each side */
#define ISOLATION 1.0     /* mm to the next collision, for residuals */
#define PEAK_REACH 0.015  /* GeV on each side, for a peak's position */

const binning_t density_binning = {"by_density",
                                   "collisions per mm",
                                   false,
                                   8,
                                   {0, 0.3, 0.6, 0.9, 1.2, 1.6, 2.1, 2.6, 4}};

const species_t species[N_SPECIES] = {
    {"k0s", "K0S", SG_K0S_MASS, 0.07},
    {"lambda", "&#923;", SG_LAMBDA_MASS, 0.035}};

/* A collision, a vertex, or the start of a particle. */
typedef struct {
    vec_t at;
    uint32_t row; /* of a vertex; the number of a collision */
    uint32_t n_particles;
    double sum_pt2;
    bool is_matched;
} place_t;

typedef struct {
    place_t *items; /* by z */
    uint32_t count;
} places_t;

static int by_z(const void *left, const void *right)
{
    const place_t *a = left, *b = right;
    return a->at.z != b->at.z ? (a->at.z > b->at.z) - (a->at.z < b->at.z)
                              : (a->row > b->row) - (a->row < b->row);
}

static int by_collision(const void *left, const void *right)
{
    const place_t *a = left, *b = right;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row)
                            : by_z(a, b);
}

/* A collision is where most particles with its number start. */
static place_t collision_of(const place_t *starts, uint32_t count)
{
    place_t collision = {.row = starts->row};
    for (uint32_t i = 0, run = 0, longest = 0; i < count; i++) {
        run = i && starts[i].at.z == starts[i - 1].at.z ? run + 1 : 1;
        if (run > longest) {
            longest = run;
            collision.at = starts[i].at;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (vec_rho(vec_sub(starts[i].at, collision.at)) < PROMPT) {
            collision.n_particles += starts[i].n_particles;
            collision.sum_pt2 += starts[i].sum_pt2;
        }
    }
    return collision;
}

/* `items` has room for all particles. */
static places_t list_collisions(const event_t *event, place_t *items)
{
    const sg_particles_const_t *p = &event->particles;
    places_t list = {items, 0};
    for (uint32_t i = 0; i < ROWS_OF(*p); i++) {
        items[i] = (place_t){.at = vec_of_floats(p->vx[i], p->vy[i], p->vz[i]),
                             .row = (uint32_t)(p->particle_id[i] >> 52)};
    }
    for (uint32_t i = 0; i < event->n_origins; i++) {
        const uint32_t row = event->origins[i].row;
        if (is_findable(event, &event->origins[i])) {
            items[row].n_particles = 1;
            items[row].sum_pt2 =
                (double)(p->px[row] * p->px[row] + p->py[row] * p->py[row]);
        }
    }
    qsort(items, ROWS_OF(*p), sizeof *items, by_collision);
    for (uint32_t first = 0, end = 0; first < ROWS_OF(*p); first = end) {
        while (end < ROWS_OF(*p) && items[end].row == items[first].row) {
            end++;
        }
        items[list.count++] = collision_of(items + first, end - first);
    }
    qsort(items, list.count, sizeof *items, by_z);
    return list;
}

static uint32_t count_near(places_t list, double z, double reach)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        count += sg_abs(list.items[i].at.z - z) <= reach;
    }
    return count;
}

static const place_t *nearest(places_t list, double z)
{
    const place_t *best = NULL;
    for (const place_t *p = list.items; p < list.items + list.count; p++) {
        best = !best || sg_abs(p->at.z - z) < sg_abs(best->at.z - z) ? p : best;
    }
    return best;
}

/* On a line, taking the lowest pair first matches as many as can be. */
static void match(places_t collisions, places_t vertices, double window,
                  uint32_t fewest)
{
    place_t *vertex = vertices.items;
    for (uint32_t i = 0; i < collisions.count; i++) {
        place_t *const collision = &collisions.items[i];
        while (
            vertex < vertices.items + vertices.count &&
            (vertex->is_matched || vertex->at.z < collision->at.z - window)) {
            vertex++;
        }
        if (vertex < vertices.items + vertices.count &&
            !collision->is_matched && collision->n_particles >= fewest &&
            vertex->at.z <= collision->at.z + window) {
            vertex->is_matched = collision->is_matched = true;
        }
    }
}

static void count_by_density(vertex_rate_t *rate, places_t collisions, double z,
                             bool passed)
{
    const double density =
        count_near(collisions, z, DENSITY_REACH) / (2 * DENSITY_REACH);
    uint32_t bin = 0;
    while (bin + 1 < density_binning.n_bins &&
           density >= density_binning.edges[bin + 1]) {
        bin++;
    }
    count_in(&rate->all, passed);
    count_in(&rate->bins[bin], passed);
}

static sg_status_t add_errors(vertex_figures_t *figures, const event_t *event,
                              const place_t *collision, const place_t *vertex,
                              sg_error_t *error)
{
    const sg_vertices_const_t *v = &event->vertices;
    const vec_t off = vec_sub(vertex->at, collision->at);
    const double residuals[3] = {off.x, off.y, off.z};
    const float *const variances[3] = {v->var_x, v->var_y, v->var_z};
    for (int i = 0; i < 3; i++) {
        parameter_t *const to = &figures->coordinates[i];
        const double sigma = sg_sqrt((double)variances[i][vertex->row]);
        SG_TRY(spread_add(&to->residual, residuals[i], error));
        SG_TRY(spread_add(&to->pull, residuals[i] / sigma, error));
    }
    return SG_OK;
}

static sg_status_t judge_vertices(vertex_figures_t *figures,
                                  const event_t *event, places_t collisions,
                                  places_t vertices, sg_error_t *error)
{
    const double window = event->settings->vertex_window;
    vertex_rate_t *const rates = figures->rates;
    const place_t *hardest = NULL;
    match(collisions, vertices, window, FEWEST_PARTICLES);
    match(collisions, vertices, window, 0);
    for (uint32_t i = 0; i < vertices.count; i++) {
        const double z = vertices.items[i].at.z;
        const bool is_fake = !count_near(collisions, z, window);
        count_by_density(&rates[FAKE], collisions, z, is_fake);
        count_by_density(&rates[SPLIT], collisions, z,
                         !is_fake && !vertices.items[i].is_matched);
    }
    for (uint32_t i = 0; i < collisions.count; i++) {
        const place_t *own = &collisions.items[i];
        const double z = own->at.z;
        if (own->n_particles < FEWEST_PARTICLES) {
            continue;
        }
        hardest = !hardest || own->sum_pt2 > hardest->sum_pt2 ? own : hardest;
        count_by_density(&rates[FOUND], collisions, z, own->is_matched);
        count_by_density(&rates[MERGED], collisions, z,
                         !own->is_matched && count_near(vertices, z, window));
        if (count_near(collisions, z, ISOLATION) == 1 &&
            count_near(vertices, z, ISOLATION / 2)) {
            SG_TRY(
                add_errors(figures, event, own, nearest(vertices, z), error));
        }
    }
    if (hardest) {
        count_in(&figures->hardest_first,
                 vertices.count && sg_abs((double)event->vertices.z[0] -
                                          hardest->at.z) <= window);
    }
    return SG_OK;
}

sg_status_t count_vertices(vertex_figures_t *figures, const event_t *event,
                           sg_error_t *error)
{
    const sg_vertices_const_t *v = &event->vertices;
    const uint32_t n_particles = ROWS_OF(event->particles);
    figures->count += ROWS_OF(*v);
    if (!figures->present || !n_particles || !event->n_origins) {
        return SG_OK;
    }
    place_t *const items =
        calloc((size_t)n_particles + ROWS_OF(*v), sizeof *items);
    if (!items) {
        return SG_NO_MEMORY(error);
    }
    const places_t vertices = {items + n_particles, ROWS_OF(*v)};
    for (uint32_t i = 0; i < vertices.count; i++) {
        vertices.items[i] =
            (place_t){.at = vec_of_floats(v->x[i], v->y[i], v->z[i]), .row = i};
    }
    qsort(vertices.items, vertices.count, sizeof *items, by_z);
    const sg_status_t status = judge_vertices(
        figures, event, list_collisions(event, items), vertices, error);
    free(items);
    return status;
}

sg_status_t count_v0s(vertex_figures_t *figures, const event_t *event,
                      sg_error_t *error)
{
    const sg_v0s_const_t *v0s = &event->v0s;
    figures->n_v0s += ROWS_OF(*v0s);
    for (uint32_t i = 0; i < ROWS_OF(*v0s); i++) {
        const float masses[] = {v0s->mass_k0s[i], v0s->mass_lambda[i],
                                v0s->mass_antilambda[i]};
        for (uint32_t k = 0; k < SG_COUNT(masses); k++) {
            const double off = (double)masses[k] - species[k > 0].mass;
            if (sg_abs(off) < species[k > 0].reach) {
                SG_TRY(spread_add(&figures->masses[k > 0], off, error));
            }
        }
    }
    return SG_OK;
}

/* A mean under a window that follows it is not drawn by a level background.
 * It starts at the fullest such window anywhere in the range. */
peak_t peak_of(const spread_t *masses, const species_t *kind)
{
    const float *values = SG_BUFFER_ITEMS(masses->sample, float);
    const size_t count = SG_BUFFER_COUNT(masses->sample, float);
    const double reach = PEAK_REACH * kind->reach / species[0].reach;
    double middle = 0, inside = 0;
    for (size_t first = 0, end = 0, most = 0; first < count; first++) {
        while (end < count && (double)(values[end] - values[first]) <= reach) {
            end++;
        }
        if (end - first > most) {
            most = end - first;
            middle = (double)values[first + most / 2];
        }
    }
    for (int iteration = 0; iteration < 50; iteration++) {
        double sum = 0, weights = 1e-30;
        inside = 0;
        for (size_t i = 0; i < count; i++) {
            const double off = (double)values[i] - middle;
            const double weight = greater(1 - off * off / (reach * reach), 0);
            sum += weight * off;
            weights += weight;
            inside += weight > 0;
        }
        middle += sum / weights;
    }
    const double background =
        ((double)count - inside) * reach / (kind->reach - reach);
    const double scale = (double)masses->count / greater((double)count, 1);
    return (peak_t){kind->mass + middle, scale * (inside - background),
                    scale * background};
}
