/* The segmentation and shifts of ACTS's JSON files, with no placements. */
#include "digitization.h"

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
    *self = calloc(1, sizeof(sg_modules_builder_t));
    if (!*self) {
        return SG_NO_MEMORY(error);
    }
    return sg_read_digitization(settings->path, settings->conditions, *self,
                                error);
}

static const sg_vtable_t vtable = {.size = sizeof vtable,
                                   .create = create,
                                   .destroy = sg_destroy_modules,
                                   .provide = sg_provide_modules};

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "acts_digitization",
          .help = "Reads how modules are segmented from ACTS's JSON.",
          .vtable = &vtable, SG_PORTS(ports), SG_PARAMS(settings_t, params));
