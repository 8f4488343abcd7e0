#include "records.h"

static sg_status_t find_column(const sg_table_t *table, const char *name,
                               column_t *column, sg_error_t *error)
{
    for (uint32_t i = 1; i < table->schema->n_fields; i++) {
        const sg_field_t *field = sg_field(table->schema, i);
        if (sg_field_is_block(field->type)) {
            break;
        }
        const bool wide = strcmp(name, "track_id") == 0;
        if (strcmp(field->name, name) == 0 &&
            (wide
                 ? field->type == SG_FIELD_U64
                 : field->type == SG_FIELD_F32 || field->type == SG_FIELD_F64 ||
                       field->type == SG_FIELD_U32 ||
                       field->type == SG_FIELD_I32)) {
            *column = (column_t){table->data[i], field->type};
            return SG_OK;
        }
    }
    return SG_FAIL(error, SG_ERROR_WORKFLOW,
                   "the collection '%s' has no column '%s' of the type that "
                   "transport writes",
                   table->name, name);
}

static uint32_t rows_of(const sg_table_t *table)
{
    const uint32_t *offsets = table->data[0];
    return offsets ? offsets[1] : 1;
}

sg_status_t find_track_columns(const sg_table_t *table,
                               const char *const *names, uint32_t count,
                               column_t *columns, uint32_t n_tracks,
                               sg_error_t *error)
{
    for (uint32_t i = 0; i < count; i++) {
        SG_TRY(find_column(table, names[i], &columns[i], error));
    }
    return rows_of(table) == n_tracks
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_WORKFLOW,
                         "found %u rows in '%s', expected one for each of %u "
                         "tracks",
                         rows_of(table), table->name, n_tracks);
}

double column_value(column_t column, uint32_t row)
{
    switch (column.type) {
    case SG_FIELD_F32:
        return (double)((const float *)column.data)[row];
    case SG_FIELD_F64:
        return ((const double *)column.data)[row];
    case SG_FIELD_I32:
        return ((const int32_t *)column.data)[row];
    default:
        return ((const uint32_t *)column.data)[row];
    }
}

sg_status_t crossings_open(crossings_t *crossings, const sg_table_t *table,
                           const sg_tracks_const_t *tracks,
                           const sg_detector_t *detector, sg_error_t *error)
{
    static const char *const names[CROSSING_COLUMNS] = {
        "track_id", "step", "surface", "path", "x", "y", "z", "px", "py", "pz"};
    const column_t *columns = crossings->columns;
    const uint32_t n_tracks = SG_SIZE(tracks->rows);
    const uint32_t rows = rows_of(table);
    uint32_t row = 0;
    for (uint32_t i = 0; i < CROSSING_COLUMNS; i++) {
        SG_TRY(find_column(table, names[i], &crossings->columns[i], error));
    }
    crossings->first = calloc((size_t)n_tracks + 1, sizeof(uint32_t));
    SG_GOT(crossings->first);
    const uint64_t *ids = columns[TRACK_ID].data;
    for (uint32_t track = 0; track < n_tracks; track++) {
        /* Ids may repeat, but each track counts its steps afresh. */
        while (row < rows && ids[row] == tracks->track_id[track] &&
               column_value(columns[SURFACE], row) < detector->n_surfaces &&
               (row == crossings->first[track] ||
                column_value(columns[STEP], row) > 0)) {
            row++;
        }
        crossings->first[track + 1] = row;
    }
    return row == rows
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_WORKFLOW,
                         "row %u of '%s' does not belong to this step's "
                         "tracks and detector",
                         row, table->name);
}

static vec_t vector_at(const column_t *columns, uint32_t row)
{
    return (vec_t){column_value(columns[0], row), column_value(columns[1], row),
                   column_value(columns[2], row)};
}

waypoint_t crossing_at(const crossings_t *crossings, uint32_t row)
{
    const column_t *columns = crossings->columns;
    const double surface = column_value(columns[SURFACE], row);
    const vec_t momentum = vector_at(columns + PX, row);
    return (waypoint_t){
        .point = {column_value(columns[PATH], row), vector_at(columns + X, row),
                  vec_norm(momentum) > 0 ? vec_unit(momentum) : momentum},
        .track_id = ((const uint64_t *)columns[TRACK_ID].data)[row],
        .surface = surface >= 0 ? (uint32_t)surface : SG_NONE};
}

bool track_start(const sg_tracks_const_t *tracks, uint32_t track,
                 const sg_detector_t *detector, point_t *start)
{
    const uint32_t surface = tracks->surface[track];
    *start = (point_t){0,
                       {tracks->x[track], tracks->y[track], tracks->z[track]},
                       vec_unit((vec_t){tracks->px[track], tracks->py[track],
                                        tracks->pz[track]})};
    if (surface >= detector->n_surfaces) {
        return surface == SG_NONE;
    }
    const sg_detector_surface_t *s = &sg_detector_surfaces(detector)[surface];
    const double local[] = {tracks->l0[track], tracks->l1[track]};
    start->position = to_global(
        &s->placement,
        shape_position(s->shape, surface_masks(detector, s)->bounds, local,
                       direction_to_local(&s->placement, start->direction)));
    return true;
}

sg_status_t picture_add_track(picture_t *picture,
                              const sg_tracks_const_t *tracks, uint32_t track,
                              const crossings_t *crossings, sg_error_t *error)
{
    waypoint_t point = {
        .track_id = tracks->track_id[track], .surface = SG_NONE, .first = true};
    if (!track_start(tracks, track, picture->detector, &point.point)) {
        return SG_OK;
    }
    SG_TRY(sg_buffer_add(&picture->waypoints, &point, sizeof point, error));
    for (uint32_t row = crossings->first[track];
         row < crossings->first[track + 1]; row++) {
        point = crossing_at(crossings, row);
        SG_TRY(sg_buffer_add(&picture->waypoints, &point, sizeof point, error));
    }
    return SG_OK;
}

const char *track_ending(uint32_t status)
{
    static const char *const endings[] = {
        [SG_TRACK_RUNNING] = "it has no status",
        [SG_TRACK_LEFT_WORLD] = "it left the world",
        [SG_TRACK_PATH_LIMIT] = "it reached the path limit",
        [SG_TRACK_MOMENTUM_LIMIT] = "it fell below the momentum limit",
        [SG_TRACK_STOPPED] = "it stopped in material",
        [SG_TRACK_STEP_LIMIT] = "it reached the limit on steps",
        [SG_TRACK_OUTSIDE] = "it starts in no volume",
        [SG_TRACK_NO_PORTAL] = "it met a hole in its volume's portals",
        [SG_TRACK_BAD_START] = "its start is out of range"};
    return endings[status < SG_COUNT(endings) ? status : SG_TRACK_RUNNING];
}
