/* A provider that builds the geometry of a detector with the installed kit. */
#include <sagitta/geometry/build.h>
#include <sagitta/physics/geometry.h>
#include <stdlib.h>

static const sg_port_t ports[] = {SG_DETECTOR_PORT(SG_INPUT),
                                  SG_GEOMETRY_PORT(SG_OUTPUT)};

static sg_status_t create(SG_UNUSED const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    *self = calloc(1, sizeof(void *));
    return *self ? SG_OK : SG_NO_MEMORY(error);
}

static void destroy(void *self)
{
    free(*(void **)self);
    free(self);
}

static sg_status_t provide(void *self, SG_UNUSED uint32_t port,
                           const sg_batch_t *batch, sg_conditions_t *conditions,
                           sg_error_t *error)
{
    void **block = self;
    SG_TRY(sg_geometry_build(batch->conditions[0]->host, block,
                             &conditions->bytes, error));
    conditions->host = *block;
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "own_geometry",
          SG_VTABLE(.create = create, .destroy = destroy, .provide = provide),
          SG_PORTS(ports));
