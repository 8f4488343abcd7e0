#include "step.h"

const sg_port_t *transport_port(const settings_t *settings,
                                const sg_port_t *ports,
                                const sg_port_t *doubles, uint32_t index)
{
    if (index == PORT_FIELD) {
        return settings->stepper == STEPPER_RK ? &ports[index] : NULL;
    }
    return (index == PORT_RECORDS || index == PORT_TOTALS) &&
                   settings->precision == PRECISION_DOUBLE
               ? &doubles[index - PORT_RECORDS]
               : &ports[index];
}

/* Gives the number of records that the store has room for. */
static uint64_t lay_out(const settings_t *settings, const plan_t *plan,
                        transport_args_t *args, sg_batch_t *batch)
{
    const uint64_t n_tracks = SG_CAPACITY(args->tracks.rows);
    store_t *store = &args->store;
    sg_reserve(batch, PORT_TOTALS, "rows", n_tracks);
    args->order = settings->sort ? SG_TAKE(batch, uint32_t, n_tracks) : NULL;
    store->mode =
        batch->tables[PORT_RECORDS] ? settings->record : RECORD_NOTHING;
    if (store->mode == RECORD_NOTHING) {
        return 0;
    }
    /* The pool's counter follows the counts, so that one fill clears both. */
    store->counts = SG_TAKE(batch, uint32_t, n_tracks + 2);
    store->n_pooled = store->counts + n_tracks + 1;
    store->n_slots = SG_TAKE(batch, uint32_t, 1);
    uint64_t n_slots = n_tracks;
    if (store->mode == RECORD_FINAL) {
        sg_reserve(batch, PORT_RECORDS, "rows", n_tracks);
    } else {
        const uint64_t rows = n_tracks * plan->records_per_track;
        sg_estimate(batch, PORT_RECORDS, "rows", rows);
        store->pool = sg_estimate_scratch(batch, "chunks",
                                          rows / CHUNK_RECORDS - n_tracks / 2);
        store->chunks = SG_TAKE(batch, chunk_t, store->pool.capacity);
        store->firsts = SG_TAKE(batch, uint32_t, n_tracks + 1);
        n_slots = (n_tracks + store->pool.capacity) * CHUNK_RECORDS;
    }
    const uint64_t real = settings->precision == PRECISION_DOUBLE
                              ? sizeof(double)
                              : sizeof(float);
    const uint64_t record_bytes =
        RECORD_BYTES(plan->record_reals, real) +
        (settings->covariance ? COVARIANCE_REALS * real : 0);
    store->records = sg_take(batch, n_slots * record_bytes);
    return n_slots;
}

static double particle_mass(const settings_t *settings, const sg_batch_t *batch)
{
    /* In the order of the parameter's choices. */
    static const double masses[] = {SG_MUON_MASS,     SG_MUON_MASS,
                                    SG_ELECTRON_MASS, 0.13957039,
                                    0.493677,         0.93827208943};
    return settings->particle == PARTICLE_OF_BEAM &&
                   batch->conditions[PORT_BEAM]
               ? sg_beam_of(batch, PORT_BEAM).mass
               : masses[settings->particle];
}

static void configure(const settings_t *settings, const sg_batch_t *batch,
                      transport_args_t *args)
{
    const bool has_field = settings->stepper == STEPPER_RK;
    sg_transport_config_t *config = &args->config;
    *config =
        sg_transport_config(batch->conditions[PORT_GEOMETRY],
                            has_field ? batch->conditions[PORT_FIELD] : NULL,
                            settings->precision == PRECISION_DOUBLE);
    config->sign = sg_number(settings->direction == DIRECTION_FORWARD ? 1 : -1);
    config->step_tolerance = has_field ? sg_number(settings->step_tolerance)
                                       : config->step_tolerance;
    /* A surface must not be lost within the error of a step. */
    const double least = 10 * config->step_tolerance.value;
    if (config->path_tolerance.value < least) {
        config->path_tolerance = sg_number(least);
    }
    config->path_limit = sg_number(settings->path_limit);
    config->max_step = settings->max_step > 0 ? sg_number(settings->max_step)
                                              : config->path_limit;
    config->min_momentum = sg_number(settings->min_momentum);
    const double mass = particle_mass(settings, batch);
    config->mass = sg_number(settings->mass > 0  ? settings->mass
                             : mass > LEAST_MASS ? mass
                                                 : LEAST_MASS);
    config->is_electron = sg_abs(mass / SG_ELECTRON_MASS - 1) < 0.01;
    config->max_steps = (uint32_t)settings->max_steps;
    config->frozen_time = settings->compat == COMPAT_DETRAY;
    config->synchronised = settings->schedule == SCHEDULE_SYNC;
    args->head = record_head_view(batch->tables[PORT_RECORDS]);
}

void transport_run(const settings_t *settings, const plan_t *plan,
                   transport_args_t *args, sg_batch_t *batch)
{
    args->tracks = sg_tracks_const_view(batch->tables[PORT_TRACKS]);
    const uint64_t n_slots = lay_out(settings, plan, args, batch);
    configure(settings, batch, args);
    launch_fn *follow = settings->precision == PRECISION_DOUBLE
                            ? plan->any_double
                            : plan->single[args->config.motion];
    const store_t *store = &args->store;
    const uint32_t n_tracks = SG_CAPACITY(args->tracks.rows);
    const bool is_chunked =
        store->mode == RECORD_SURFACES || store->mode == RECORD_STEPS;
    if (args->order) {
        SG_LAUNCH(batch, transport_sort, args, sg_pieces(n_tracks, TILE_TRACKS),
                  NULL);
    }
    if (is_chunked) {
        batch->host->fill(batch, store->counts, 0,
                          ((uint64_t)n_tracks + 2) * sizeof(uint32_t));
    }
    follow(batch, args, sg_pieces(n_tracks, GROUP_TRACKS), NULL);
    if (is_chunked) {
        batch->host->scan(batch, store->counts, store->firsts, n_tracks + 1);
    }
    SG_LAUNCH(batch, transport_offsets, args, batch->n_events + 1, NULL);
    if (store->mode != RECORD_NOTHING) {
        plan->gather[settings->precision](
            batch, args, n_slots < SG_NONE ? (uint32_t)n_slots : SG_NONE,
            store->n_slots);
    }
}
