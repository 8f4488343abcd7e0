/* The segmentation and shifts of ACTS's JSON files, with no placements. */
#include "sensors/digitization.h"

typedef struct {
    const char *path;
    const char *conditions;
} settings_t;

static const sg_param_t params[] = {
    SG_PATH(settings_t, path, SG_REQUIRED, "digitization JSON, plain or gzip"),
    SG_PATH(settings_t, conditions, SG_UNSET,
            "conditions JSON, with the shift to add to each module's clusters"),
};

static const sg_port_t ports[] = {SG_MODULES_PORT(SG_OUTPUT)};

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    SG_TRY(sg_create_modules(self, error));
    return sg_read_digitization(settings->path, settings->conditions, *self,
                                error);
}

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "acts_digitization",
          .help = "Reads how modules are segmented from ACTS's JSON.",
          SG_MODULES_VTABLE(.create = create), SG_PORTS(ports),
          SG_PARAMS(settings_t, params));
