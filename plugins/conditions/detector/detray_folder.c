/* Finds a detector's files in a folder, by the tags in their headers. */
#include "detray.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>

static const struct {
    const char *tag, *list;
    document_item_fn *read;
} kinds[DETRAY_KINDS] = {
    [DETRAY_GEOMETRY] = {"geometry", "volumes", read_detray_volume},
    [DETRAY_GRIDS] = {"surface_grids", "grids", read_detray_grids},
    [DETRAY_HOMOGENEOUS] = {"homogeneous_material", "volumes",
                            read_detray_homogeneous},
    [DETRAY_MAPS] = {"material_maps", "grids", read_detray_maps},
};

static const char *header_text(const document_t *document, const char *key)
{
    return member_text(member(member(document->root, "header"), "common"), key);
}

static int is_json(const struct dirent *entry)
{
    return fnmatch("*.json", entry->d_name, FNM_CASEFOLD | FNM_PERIOD) == 0 ||
           fnmatch("*.json.gz", entry->d_name, FNM_CASEFOLD | FNM_PERIOD) == 0;
}

/* Moves a document to the place of its kind. Other JSON may share the folder,
 * such as a digitization file, but a header with an unknown tag is an error. */
static sg_status_t sort_document(document_t *document, document_t *documents,
                                 sg_error_t *error)
{
    if (!member(member(document->root, "header"), "common")) {
        return SG_OK;
    }
    const char *tag = header_text(document, "tag");
    for (uint32_t kind = 0; kind < DETRAY_KINDS; kind++) {
        if (strcmp(tag, kinds[kind].tag) != 0) {
            continue;
        }
        if (documents[kind].path) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found two files tagged \"%s\", expected one: %s "
                           "and %s",
                           tag, documents[kind].path, document->path);
        }
        documents[kind] = *document;
        *document = (document_t){0};
        return SG_OK;
    }
    return SG_FAIL(error, SG_ERROR_INPUT,
                   "%s: found the tag \"%.60s\", expected geometry, "
                   "surface_grids, homogeneous_material or material_maps",
                   document->path, tag);
}

static sg_status_t open_file(const char *folder, const char *name,
                             document_t *documents, sg_error_t *error)
{
    char *path = NULL;
    const bool has_slash = *folder && folder[strlen(folder) - 1] == '/';
    if (asprintf(&path, "%s%s%s", folder, has_slash ? "" : "/", name) < 0) {
        return SG_NO_MEMORY(error);
    }
    document_t document;
    sg_status_t status = document_open(&document, path, error);
    if (status == SG_OK) {
        status = sort_document(&document, documents, error);
    }
    document_close(&document);
    free(path);
    return status;
}

static sg_status_t open_files(const char *folder, document_t *documents,
                              sg_error_t *error)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_json, versionsort);
    if (count < 0) {
        return SG_FAIL(error, SG_ERROR_IO, "%s: cannot list: %s", folder,
                       strerror(errno));
    }
    sg_status_t status = SG_OK;
    for (int i = 0; i < count; i++) {
        if (status == SG_OK) {
            status = open_file(folder, entries[i]->d_name, documents, error);
        }
        free(entries[i]);
    }
    free(entries);
    return status;
}

static sg_status_t read_files(builder_t *builder, const char *folder,
                              const document_t *documents, sg_error_t *error)
{
    const document_t *geometry = &documents[DETRAY_GEOMETRY];
    if (!geometry->path) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "%s: found no geometry, expected a .json or .json.gz "
                       "file whose header.common.tag is \"geometry\"; for a "
                       "surface list, name the file",
                       folder);
    }
    (void)snprintf(builder->name, sizeof builder->name, "%s",
                   header_text(geometry, "detector"));
    for (uint32_t kind = 0; kind < DETRAY_KINDS; kind++) {
        if (documents[kind].path) {
            SG_TRY(document_visit(&documents[kind], kinds[kind].list,
                                  kinds[kind].read, builder, error));
        }
        if (!builder->surfaces.bytes) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "%s: found no surfaces, expected some in "
                           "data.volumes",
                           geometry->path);
        }
    }
    return SG_OK;
}

sg_status_t read_detray_folder(builder_t *builder, const char *folder,
                               char *paths[DETRAY_KINDS], sg_error_t *error)
{
    document_t documents[DETRAY_KINDS] = {{0}};
    sg_status_t status = open_files(folder, documents, error);
    if (status == SG_OK) {
        status = read_files(builder, folder, documents, error);
    }
    for (uint32_t kind = 0; kind < DETRAY_KINDS; kind++) {
        paths[kind] = documents[kind].path;
        documents[kind].path = NULL;
        document_close(&documents[kind]);
    }
    return status;
}
