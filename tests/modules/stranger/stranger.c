/* A third party's provider, which names files in several ways. */
#include <sagitta/extensions.h>
#include <sagitta/plugin.h>

typedef struct {
    const char *path, *text, *list;
} settings_t;

static const sg_param_t params[] = {
    SG_PATH(settings_t, path, SG_UNSET, "a file or a folder"),
    SG_TEXT(settings_t, text, SG_UNSET, "a path, as a text"),
    SG_PATH(settings_t, list, SG_UNSET, "a file that names another"),
};

static sg_status_t create(const sg_setup_t *setup, SG_UNUSED void **self,
                          sg_error_t *error)
{
    const settings_t *settings = setup->settings;
    FILE *list = settings->list ? fopen(settings->list, "re") : NULL;
    char listed[256];
    const bool has_name = list && fgets(listed, sizeof listed, list);
    if (list) {
        (void)fclose(list);
    }
    return has_name ? sg_reads(setup->host, listed, error) : SG_OK;
}

static sg_status_t provide(SG_UNUSED void *self, SG_UNUSED uint32_t port,
                           SG_UNUSED const sg_batch_t *batch,
                           SG_UNUSED sg_conditions_t *conditions,
                           SG_UNUSED sg_error_t *error)
{
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_PROVIDER, .name = "stranger",
          SG_VTABLE(.create = create, .provide = provide),
          SG_PARAMS(settings_t, params));
