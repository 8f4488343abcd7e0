#include "navigator.h"
#include "transport/step.h"

#define CROSSINGS_PORT(schema)                                                 \
    SG_PORT(SG_OUTPUT | SG_OPTIONAL, "crossings", schema,                      \
            "the places that `record` asks for, along each track")

static const sg_port_t ports[] = {SG_GEOMETRY_PORT(SG_INPUT),
                                  TRACKS_PORT,
                                  CROSSINGS_PORT(sg_crossings_f32_schema),
                                  SUMMARY_PORT(sg_summary_f32_schema),
                                  BEAM_PORT,
                                  SG_BFIELD_PORT(SG_INPUT)};

static const sg_param_t params[] = {STEPPER_PARAMS, TRANSPORT_PARAMS};

static const sg_port_t *port(const void *self, uint32_t index)
{
    static const sg_port_t doubles[] = {CROSSINGS_PORT(sg_crossings_f64_schema),
                                        SUMMARY_PORT(sg_summary_f64_schema)};
    return transport_port(self, ports, doubles, index);
}

static const plan_t kernels = {
    .single = {navigate_straight_launch, navigate_uniform_launch,
               navigate_mapped_launch},
    .any_double = navigate_double_launch,
    .gather = {gather_crossings_launch, gather_crossings_double_launch},
    .record_reals = WAYPOINT_REALS,
    .records_per_track = 24};

static sg_status_t run(const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    const settings_t *settings = self;
    transport_args_t args = {0};
    BIND(args.records.crossings, sg_crossings, batch->tables[PORT_RECORDS],
         settings);
    BIND(args.totals.summary, sg_summary, batch->tables[PORT_TOTALS], settings);
    transport_run(settings, &kernels, &args, batch);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "navigator",
          .help = "follows tracks through the detector, without material, and "
                  "lists the surfaces that they cross",
          SG_VTABLE(.port = port, .run = run), SG_PORTS(ports),
          SG_PARAMS(settings_t, params));
