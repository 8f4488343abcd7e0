#include "layout.h"

#include <fnmatch.h>
#include <sagitta/physics/fitted_tracks.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/physics/params.h>
#include <sagitta/physics/seeds.h>
#include <sagitta/physics/spacepoints.h>
#include <sagitta/physics/tracks.h>
#include <sagitta/physics/truth.h>
#include <sagitta/text/buffer.h>
#include <stdlib.h>
#include <string.h>

/* Fields that have no position follow the others, by name. */
#define UNPLACED INT64_MAX

typedef struct {
    file_t file;
    const char *collection;
    layout_t *layout;
    const member_t *block;
    sg_status_t status;
    sg_error_t *error;
} survey_t;

static sg_status_t add_member(survey_t *survey, hid_t object, const char *name,
                              member_t **added, sg_error_t *error)
{
    file_t *const file = &survey->file;
    uint32_t *const count = &survey->layout->schema.n_fields;
    if (*count == MAX_FIELDS || strlen(name) >= NAME_BYTES) {
        return BAD_OBJECT(file, object, error,
                          "over the limit of %d blocks and columns in a "
                          "collection, or of %d bytes in a name",
                          MAX_FIELDS, NAME_BYTES - 1);
    }
    member_t *const member = *added = &survey->layout->members[(*count)++];
    *member = (member_t){.position = UNPLACED};
    (void)snprintf(member->name, NAME_BYTES, "%s", name);
    SG_TRY(attribute_number(file, object, POSITION, &member->position, error));
    return attribute_text(file, object, HELP, member->help, HELP_BYTES, error);
}

static sg_status_t add_column(survey_t *survey, hid_t block, const char *name,
                              sg_error_t *error)
{
    file_t *const file = &survey->file;
    dataset_t dataset;
    member_t *column;
    SG_TRY(dataset_open(file, block, name, &dataset, error));
    SG_TRY(add_member(survey, dataset.handle, name, &column, error));
    column->type = H5Aexists(dataset.handle, INDEX_INTO) > 0  ? SG_FIELD_INDEX
                   : H5Aexists(dataset.handle, LIST_INTO) > 0 ? SG_FIELD_LIST
                                                              : dataset.type;
    column->block_position = survey->block->block_position;
    memcpy(column->block, survey->block->name, NAME_BYTES);
    SG_TRY(dataset_expect(file, &dataset, column->type, error));
    return attribute_text(file, dataset.handle, unit_attribute(column->type),
                          column->unit, NAME_BYTES, error);
}

static herr_t visit_column(hid_t block, const char *name,
                           SG_UNUSED const H5L_info_t *link, void *data)
{
    survey_t *const survey = data;
    const uint32_t depth = survey->file.session.depth;
    if (strcmp(name, OFFSETS) != 0) {
        survey->status = add_column(survey, block, name, survey->error);
    }
    close_to(&survey->file.session, depth);
    return survey->status != SG_OK;
}

static sg_status_t visit_all(survey_t *survey, hid_t group, H5L_iterate_t visit,
                             sg_error_t *error)
{
    const herr_t result =
        H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, visit, survey);
    return worked(&survey->file.session, result)
               ? survey->status
               : UNREADABLE(&survey->file, group, error);
}

static sg_status_t add_block(survey_t *survey, hid_t collection,
                             const char *name, sg_error_t *error)
{
    hid_t group;
    member_t *block;
    bool has_offsets;
    SG_TRY(group_open(&survey->file, collection, name, &group, error));
    SG_TRY(add_member(survey, group, name, &block, error));
    SG_TRY(has_member(&survey->file, group, OFFSETS, &has_offsets, error));
    block->type = has_offsets ? SG_FIELD_ROWS : SG_FIELD_EVENTS;
    block->block_position =
        block->position == UNPLACED && strcmp(name, "rows") == 0
            ? 0
            : block->position;
    memcpy(block->block, block->name, NAME_BYTES);
    survey->block = block;
    return visit_all(survey, group, visit_column, error);
}

static herr_t visit_block(hid_t collection, const char *name,
                          SG_UNUSED const H5L_info_t *link, void *data)
{
    survey_t *const survey = data;
    const uint32_t depth = survey->file.session.depth;
    survey->status = add_block(survey, collection, name, survey->error);
    close_to(&survey->file.session, depth);
    return survey->status != SG_OK;
}

static int in_schema_order(const void *left, const void *right)
{
    const member_t *a = left, *b = right;
    const int orders[] = {
        SG_ORDER(a->block_position, b->block_position),
        strcmp(a->block, b->block),
        SG_ORDER(sg_field_is_block(b->type), sg_field_is_block(a->type)),
        SG_ORDER(a->position, b->position), strcmp(a->name, b->name)};
    for (uint32_t i = 0; i < SG_COUNT(orders); i++) {
        if (orders[i]) {
            return orders[i];
        }
    }
    return 0;
}

static sg_status_t read_members(void *data, sg_error_t *error)
{
    survey_t *const survey = data;
    file_t *const file = &survey->file;
    hid_t group;
    SG_TRY(group_open(file, file->root, survey->collection, &group, error));
    SG_TRY(visit_all(survey, group, visit_block, error));
    return survey->layout->schema.n_fields
               ? SG_OK
               : BAD_OBJECT(file, group, error,
                            "found nothing, expected a group such as 'rows'");
}

/* The unit in which Sagitta's steps take a column, or else the file's own. */
static const char *unit_of(const char *collection, const member_t *member)
{
    static const struct {
        const char *names;
        const sg_schema_t *schema;
    } ours[] = {{"*points", &sg_spacepoints_schema},
                {"*measurements", &sg_measurements_schema},
                {"*seeds", &sg_seeds_schema},
                {"*params", &sg_track_params_schema},
                {"*tracks", &sg_tracks_schema},
                {"*tracks", &sg_fitted_tracks_schema},
                {"*particles", &sg_particles_schema},
                {"*truth", &sg_truth_schema},
                {"*deposits", &sg_deposits_schema}};
    for (uint32_t i = 0; i < SG_COUNT(ours); i++) {
        for (uint32_t k = 0; k < ours[i].schema->n_fields; k++) {
            const sg_field_t *const field = sg_field(ours[i].schema, k);
            if (is_real(member->type) && is_real(field->type) && *field->unit &&
                strcmp(field->name, member->name) == 0 &&
                fnmatch(ours[i].names, collection, 0) == 0) {
                return field->unit + (*field->unit == '?');
            }
        }
    }
    return member->unit;
}

sg_status_t layout_read(const char *path, const char *collection,
                        layout_t *layout, sg_error_t *error)
{
    survey_t survey = {
        .collection = collection, .layout = layout, .error = error};
    layout->schema = (sg_schema_t){sizeof(sg_schema_t), 0, layout->fields};
    const sg_status_t status =
        file_visit(&survey.file, path, read_members, &survey, error);
    qsort(layout->members, layout->schema.n_fields, sizeof(member_t),
          in_schema_order);
    for (uint32_t i = 0; i < layout->schema.n_fields; i++) {
        const member_t *const member = &layout->members[i];
        layout->fields[i] =
            (sg_field_t){sizeof(sg_field_t), member->type, member->name,
                         unit_of(collection, member), member->help};
    }
    return status;
}
