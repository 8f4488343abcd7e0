#include "propagator.h"
#include "transport/step.h"

#define STATES_PORT(schema)                                                    \
    SG_PORT(SG_OUTPUT | SG_OPTIONAL, "states", schema,                         \
            "bound parameters at sensors and material, after the material")

static const sg_port_t ports[] = {SG_GEOMETRY_PORT(SG_INPUT),
                                  TRACKS_PORT,
                                  STATES_PORT(sg_states_f32_schema),
                                  SUMMARY_PORT(sg_summary_f32_schema),
                                  BEAM_PORT,
                                  SG_BFIELD_PORT(SG_INPUT)};

static const sg_param_t params[] = {
    SG_BOOL(settings_t, covariance, "true",
            "transport the covariance, and write c00 to c55"),
    SG_BOOL(settings_t, material, "true",
            "apply material effects: energy loss and multiple scattering"),
    SG_CHOICE(settings_t, compat, "none", "none|detray",
              "detray: time stands still and the Jacobian leaves out the "
              "energy loss, for comparing with its numbers"),
    STEPPER_PARAMS, TRANSPORT_PARAMS};

static const sg_port_t *port(const void *self, uint32_t index)
{
    static const sg_port_t doubles[] = {STATES_PORT(sg_states_f64_schema),
                                        SUMMARY_PORT(sg_summary_f64_schema)};
    static const sg_port_t bare[] = {STATES_PORT(sg_bare_states_f32_schema),
                                     STATES_PORT(sg_bare_states_f64_schema)};
    const settings_t *settings = self;
    return index == PORT_RECORDS && !settings->covariance
               ? &bare[settings->precision]
               : transport_port(settings, ports, doubles, index);
}

static const plan_t kernels = {
    .single = {propagate_packs_launch, propagate_packs_launch,
               propagate_mapped_launch},
    .any_double = propagate_double_launch,
    .gather = {gather_states_launch, gather_states_double_launch},
    .record_reals = WAYPOINT_REALS,
    .records_per_track = 8};

static sg_status_t run(const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    const settings_t *settings = self;
    const sg_table_t *states = batch->tables[PORT_RECORDS];
    transport_args_t args = {0};
    args.tasks = (settings->covariance ? SG_DO_COVARIANCE : 0) |
                 (settings->material ? SG_DO_MATERIAL : 0) |
                 (settings->compat == COMPAT_NONE ? SG_DO_LOSS_JACOBIAN : 0);
    BIND(args.records.states, sg_bare_states, states, settings);
    BIND(args.totals.summary, sg_summary, batch->tables[PORT_TOTALS], settings);
    if (states && settings->covariance) {
        memcpy(args.covariance,
               states->data + sg_bare_states_f32_schema.n_fields,
               sizeof args.covariance);
    }
    transport_run(settings, &kernels, &args, batch);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "propagator",
          .help = "carries tracks and their covariances through the detector "
                  "and its material",
          SG_VTABLE(.port = port, .run = run), SG_PORTS(ports),
          SG_PARAMS(settings_t, params));
