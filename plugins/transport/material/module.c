#include "material.h"
#include "transport/step.h"

#define STEPS_PORT(schema)                                                     \
    SG_PORT(SG_OUTPUT | SG_OPTIONAL, "material_steps", schema,                 \
            "each surface with material along each track")
#define SUMS_PORT(schema)                                                      \
    SG_PORT(SG_OUTPUT, "material", schema,                                     \
            "the material budget of each start's line")

static const sg_port_t ports[] = {SG_GEOMETRY_PORT(SG_INPUT), TRACKS_PORT,
                                  STEPS_PORT(sg_material_steps_f32_schema),
                                  SUMS_PORT(sg_material_sums_f32_schema),
                                  BEAM_PORT};

static const sg_param_t params[] = {TRANSPORT_PARAMS};

static const sg_port_t *port(const void *self, uint32_t index)
{
    static const sg_port_t doubles[] = {
        STEPS_PORT(sg_material_steps_f64_schema),
        SUMS_PORT(sg_material_sums_f64_schema)};
    return transport_port(self, ports, doubles, index);
}

static const plan_t kernels = {
    .single = {scan_material_launch},
    .any_double = scan_material_double_launch,
    .gather = {gather_material_launch, gather_material_double_launch},
    .record_reals = TRAVERSAL_REALS,
    .records_per_track = 10};

static sg_status_t run(const void *self, sg_batch_t *batch,
                       SG_UNUSED sg_error_t *error)
{
    settings_t settings = *(const settings_t *)self;
    settings.stepper = STEPPER_LINE;
    transport_args_t args = {0};
    BIND(args.records.material, sg_material_steps, batch->tables[PORT_RECORDS],
         &settings);
    BIND(args.totals.sums, sg_material_sums, batch->tables[PORT_TOTALS],
         &settings);
    transport_run(&settings, &kernels, &args, batch);
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "material",
          .help = "adds up the material budget along straight lines, with "
                  "covariance transport and material effects",
          SG_VTABLE(.port = port, .run = run), SG_PORTS(ports),
          SG_PARAMS(settings_t, params));
