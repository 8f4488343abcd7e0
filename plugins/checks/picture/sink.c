/* The `picture` sink. */
#include "validate/records.h"

#include <inttypes.h>

typedef struct {
    sg_texts_t crossings;
    sg_ints_t track_ids;
    int64_t max_tracks;
    double r_max;
    sg_reals_t z_range;
} settings_t;

static const sg_param_t params[] = {
    SG_COLLECTIONS(settings_t, crossings, SG_UNSET,
                   "a navigator's crossings, to draw its tracks"),
    SG_INTS(settings_t, track_ids, 0, SG_UNSET, 0, 9e18, "the tracks to draw"),
    SG_INT(settings_t, max_tracks, "20", 0, 1e6,
           "without `track_ids`, how many of the first tracks to draw"),
    SG_REAL(settings_t, r_max, "0", "mm", 0, 1e9,
            "the radius to show; 0 for all"),
    SG_REALS(settings_t, z_range, 2, SG_UNSET, "mm", -1e9, 1e9,
             "the range of z to show, and of the surfaces in x-y"),
};

#define PORTS(X)                                                               \
    X(CONDITIONS, detector, SG_DETECTOR_PORT(SG_INPUT))                        \
    X(OPTIONAL_INPUT, starts, "tracks", sg_tracks,                             \
      "the starts that were navigated")
SG_PORT_TABLE(ports, PORTS)
enum { PORT_CROSSINGS = SG_COUNT(ports) };

static sg_status_t check(const void *data, sg_error_t *error)
{
    const settings_t *s = data;
    if (s->crossings.count > 1) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "crossings: expected one collection");
    }
    if (s->z_range.count && s->z_range.items[0] >= s->z_range.items[1]) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "z_range: expected the lower limit first");
    }
    return SG_OK;
}

static sg_status_t add_chosen(picture_t *picture,
                              const sg_tracks_const_t *tracks,
                              const crossings_t *crossings, uint64_t id,
                              sg_error_t *error)
{
    for (uint32_t track = 0; track < SG_SIZE(tracks->rows); track++) {
        if (tracks->track_id[track] == id) {
            return picture_add_track(picture, tracks, track, crossings, error);
        }
    }
    return SG_FAIL(error, SG_ERROR_WORKFLOW,
                   "track_ids: there is no track %" PRIu64, id);
}

static sg_status_t add_tracks(const settings_t *settings,
                              const sg_batch_t *batch, picture_t *picture,
                              crossings_t *crossings, sg_error_t *error)
{
    if (!batch->tables[PORT_starts]) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "crossings: these need the input 'tracks' too");
    }
    const sg_tracks_const_t tracks = tracks_at(batch, PORT_starts);
    SG_TRY(crossings_open(crossings, batch->tables[PORT_CROSSINGS], &tracks,
                          picture->detector, error));
    for (uint64_t i = 0; i < settings->track_ids.count; i++) {
        SG_TRY(add_chosen(picture, &tracks, crossings,
                          (uint64_t)settings->track_ids.items[i], error));
    }
    for (uint32_t i = 0; !settings->track_ids.count &&
                         i < settings->max_tracks && i < SG_SIZE(tracks.rows);
         i++) {
        SG_TRY(picture_add_track(picture, &tracks, i, crossings, error));
    }
    return SG_OK;
}

static sg_status_t write_event(void *self, sg_batch_t *batch, sg_error_t *error)
{
    const settings_t *settings = self;
    picture_t picture = {.detector = batch->conditions[PORT_detector]->host,
                         .r_max = settings->r_max,
                         .z_range = settings->z_range};
    crossings_t crossings = {0};
    sg_status_t status =
        settings->crossings.count
            ? add_tracks(settings, batch, &picture, &crossings, error)
            : SG_OK;
    if (status == SG_OK) {
        status = picture_write(&picture, batch, "picture", error);
    }
    free(crossings.first);
    picture_free(&picture);
    return status;
}

SG_MODULE(.kind = SG_KIND_SINK, .flags = SG_CONCURRENT, .name = "picture",
          .help = "Draws a detector in x-y and r-z as SVG, with tracks and "
                  "their crossings.",
          SG_VTABLE(.check = check, .write = write_event), SG_PORTS(ports),
          SG_PARAMS(settings_t, params));
