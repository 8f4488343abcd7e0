/* Fitted less true parameters, and their spreads. */
#include "event.h"

#define PHI 2 /* its place among the parameters */

sg_status_t spread_add(spread_t *spread, double value, sg_error_t *error)
{
    const double step = value - spread->mean;
    spread->mean += step / (double)++spread->count;
    spread->squares += step * (value - spread->mean);
    const float rounded = (float)value;
    return spread->count <= MAX_SAMPLE
               ? sg_buffer_add(&spread->sample, &rounded, sizeof rounded, error)
               : SG_OK;
}

static int ascending(const void *left, const void *right)
{
    const float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

static void sort_sample(spread_t *spread)
{
    if (spread->count) {
        qsort(spread->sample.data, SG_BUFFER_COUNT(spread->sample, float),
              sizeof(float), ascending);
    }
}

spread_t *spread_at(figures_t *figures, int index)
{
    if (index >= N_PLAIN_SPREADS) {
        const int bin = index - N_PLAIN_SPREADS, curve = bin / MOST_BINS;
        return &figures
                    ->resolutions[curve / N_RESOLUTION_AXES]
                                 [curve % N_RESOLUTION_AXES][bin % MOST_BINS];
    }
    if (index >= N_PARAMETER_SPREADS) {
        return &figures->vertices.masses[index - N_PARAMETER_SPREADS];
    }
    const int place = index / 2 / N_PARAMETERS, i = index / 2 % N_PARAMETERS;
    parameter_t *parameter = place < N_PLACES
                                 ? &figures->parameters[place][i]
                                 : &figures->vertices.coordinates[i];
    return index % 2 ? &parameter->pull : &parameter->residual;
}

void sort_samples(figures_t *figures)
{
    for (int i = 0; i < N_SPREADS; i++) {
        sort_sample(spread_at(figures, i));
    }
}

double spread_width(const spread_t *spread)
{
    return spread->count > 1
               ? sg_sqrt(spread->squares / (double)(spread->count - 1))
               : 0;
}

double spread_quantile(const spread_t *spread, double share)
{
    const size_t count = SG_BUFFER_COUNT(spread->sample, float);
    return count ? (double)SG_BUFFER_ITEMS(
                       spread->sample, float)[(size_t)(share * (double)count)]
                 : 0;
}

double spread_core(const spread_t *spread)
{
    return (spread_quantile(spread, 0.84134) -
            spread_quantile(spread, 0.15866)) /
           2;
}

static sg_status_t compare(parameter_t *parameters, const double *truth,
                           const float *fitted, const float *variances,
                           sg_error_t *error)
{
    for (int i = 0; i < N_PARAMETERS; i++) {
        const double difference = (double)fitted[i] - truth[i];
        const double residual = i == PHI ? wrap_angle(difference) : difference;
        if (!sg_finitef((float)residual)) {
            continue;
        }
        SG_TRY(spread_add(&parameters[i].residual, residual, error));
        if (variances[i] > 0) { /* a parameter that was not fitted has none */
            SG_TRY(spread_add(&parameters[i].pull,
                              residual / sg_sqrt((double)variances[i]), error));
        }
    }
    return SG_OK;
}

static void set_direction(double *truth, vec_t momentum, double charge)
{
    truth[PHI] = sg_atan2(momentum.y, momentum.x);
    truth[PHI + 1] = sg_atan2(vec_rho(momentum), momentum.z);
    truth[PHI + 2] = charge / vec_norm(momentum);
}

/* Follows the helix to where it is nearest to the line along z from which
 * `vertex` counts. */
static void set_perigee(double *truth, vec_t vertex, vec_t momentum,
                        double bending)
{
    const double pt = vec_rho(momentum), curvature = bending / pt;
    const double along = (vertex.x * momentum.x + vertex.y * momentum.y) / pt;
    const double left = (vertex.y * momentum.x - vertex.x * momentum.y) / pt;
    const vec_t centre = {1 - curvature * left, curvature * along, 0};
    const double turn = sg_atan2(centre.y, centre.x);
    truth[0] = (2 * left - curvature * (left * left + along * along)) /
               (1 + vec_rho(centre));
    truth[1] = vertex.z -
               (curvature != 0 ? turn / curvature : along) * momentum.z / pt;
    truth[PHI] += turn;
}

static void true_perigee(double *truth, const event_t *event, uint32_t particle)
{
    const sg_particles_const_t *p = &event->particles;
    const vec_t momentum =
        vec_of_floats(p->px[particle], p->py[particle], p->pz[particle]);
    set_direction(truth, momentum, (double)p->q[particle]);
    vec_t vertex =
        vec_of_floats(p->vx[particle], p->vy[particle], p->vz[particle]);
    vertex.x -= event->beam.position[0];
    vertex.y -= event->beam.position[1];
    set_perigee(truth, vertex, momentum, (double)p->q[particle] * event->bz);
}

sg_status_t add_resolutions(figures_t *figures, const event_t *event,
                            const origin_t *origin, kinematics_t motion,
                            uint32_t failed, sg_error_t *error)
{
    const sg_tracks_and_line_const_t *t = &event->tracks;
    const uint32_t i = origin->found[TRACKS].best;
    if (t->status[i] != SG_FIT_DONE) {
        return SG_OK;
    }
    double truth[N_PARAMETERS];
    true_perigee(truth, event, origin->row);
    /* That of 1 / pT, which unlike pT itself is Gaussian. */
    const double relative = (double)t->qop[i] / truth[PHI + 2] *
                                sg_sin(truth[PHI + 1]) /
                                sg_sin((double)t->theta[i]) -
                            1;
    const double residuals[N_RESOLVED] = {
        t->var_qop[i] > 0 ? relative : (double)NAN, (double)t->d0[i] - truth[0],
        (double)t->z0[i] - truth[1]};
    for (uint32_t axis = 0; axis < N_RESOLUTION_AXES; axis++) {
        const uint32_t bin = bin_of(&binnings[axis], motion.at[axis]);
        for (int k = 0; k < N_RESOLVED && !(failed & ~(1u << axis)); k++) {
            if (sg_finitef((float)residuals[k])) {
                SG_TRY(spread_add(&figures->resolutions[k][axis][bin],
                                  residuals[k], error));
            }
        }
    }
    return SG_OK;
}

static sg_status_t at_perigee(parameter_t *parameters, const event_t *event,
                              uint32_t particle, uint32_t i, sg_error_t *error)
{
    const sg_tracks_and_line_const_t *t = &event->tracks;
    double truth[N_PARAMETERS];
    true_perigee(truth, event, particle);
    const float fitted[] = {t->d0[i], t->z0[i], t->phi[i], t->theta[i],
                            t->qop[i]};
    const float variances[] = {t->var_d0[i], t->var_z0[i], t->var_phi[i],
                               t->var_theta[i], t->var_qop[i]};
    return compare(parameters, truth, fitted, variances, error);
}

/* It takes the particle's own hit there, with its momentum. */
static sg_status_t at_state(parameter_t *parameters, const event_t *event,
                            const origin_t *origin, uint32_t i,
                            sg_error_t *error)
{
    const performance_states_const_t *s = &event->states;
    const sg_truth_const_t *t = &event->truth;
    const sg_sensor_t *sensor = placed_sensor(
        event, event->measurements.geometry_id[s->measurement[i]]);
    const range_t rows = truth_of(event, s->measurement[i]);
    uint32_t row = rows.begin;
    while (row < rows.end && t->particle_id[row] != origin->id) {
        row++;
    }
    if (!sensor || row == rows.end) {
        return SG_OK;
    }
    const vec_t momentum = vec_of_floats(t->tpx[row], t->tpy[row], t->tpz[row]);
    if (vec_norm(momentum) == 0) {
        return SG_OK;
    }
    const vec_t offset =
        vec_sub(vec_of_floats(t->tx[row], t->ty[row], t->tz[row]),
                VEC_OF(sensor->centre));
    double truth[N_PARAMETERS] = {vec_dot(offset, VEC_OF(sensor->u)),
                                  vec_dot(offset, VEC_OF(sensor->v))};
    set_direction(truth, momentum, (double)event->particles.q[origin->row]);
    const float fitted[] = {s->local0[i], s->local1[i], s->phi[i], s->theta[i],
                            s->qop[i]};
    const float variances[] = {s->var_local0[i], s->var_local1[i],
                               s->var_phi[i], s->var_theta[i], s->var_qop[i]};
    return compare(parameters, truth, fitted, variances, error);
}

sg_status_t add_residuals(figures_t *figures, const event_t *event,
                          const origin_t *origin, sg_error_t *error)
{
    const uint32_t track = origin->found[TRACKS].best;
    const uint32_t status = event->tracks.status[track];
    if (status == SG_FIT_DONE) {
        SG_TRY(at_perigee(figures->parameters[AT_PERIGEE], event, origin->row,
                          track, error));
    }
    const performance_states_const_t *s = &event->states;
    const bool is_smoothed = s->local0 && s->local1 && s->phi && s->theta &&
                             s->qop && s->var_local0 && s->var_local1 &&
                             s->var_phi && s->var_theta && s->var_qop;
    return is_smoothed && status <= SG_FIT_NO_PERIGEE
               ? at_state(figures->parameters[AT_FIRST_STATE], event, origin,
                          event->tracks.first_state[track], error)
               : SG_OK;
}
