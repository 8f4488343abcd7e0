/* A barrel of flat staves around a beam pipe, from the installed kit. */
#include <sagitta/geometry/parts.h>
#include <sagitta/physics/geometry_id.h>

enum { LAYERS = 5, STAVES = 24 };

typedef struct {
    double length;
} settings_t;

static const sg_param_t params[] = {
    SG_REAL(settings_t, length, "1000", "mm", -SG_ANY, SG_ANY, "of a stave")};

SG_PORT_TABLE(ports, SG_DETECTOR_PORTS)

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    const sg_detector_slab_t silicon = {0.15,    93.7, 465.2,
                                        28.0855, 14,   1.3065e21};
    sg_detector_part_t parts[1 + LAYERS * STAVES] = {
        {.shape = SG_SHAPE_CONCENTRIC_CYLINDER,
         .bounds = {20, -500, 500},
         .slab = silicon}};
    for (uint32_t i = 0; i < LAYERS * STAVES; i++) {
        const uint32_t layer = i / STAVES, stave = i % STAVES;
        const double r = 32 + 32 * layer + stave % 2;
        double sine, cosine;
        sg_sincos(2 * SG_PI * stave / STAVES, &sine, &cosine);
        parts[1 + i] = (sg_detector_part_t){
            .shape = SG_SHAPE_RECTANGLE,
            .bounds = {0.14 * r, settings->length / 2},
            .placement = {{r * cosine, r * sine, 0},
                          {-sine, cosine, 0},
                          {0, 0, 1},
                          {cosine, sine, 0}},
            .slab = silicon,
            .pitch = {0.05, 0.05},
            .id = sg_geometry_id(8, 2 + 2 * layer, 1 + stave)};
    }
    return sg_create_detector(setup, parts, SG_COUNT(parts), self, error);
}

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "own_detector",
          SG_VTABLE(.create = create, .destroy = sg_destroy_detector,
                    .provide = sg_provide_detector),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
