/* Groups surfaces into barrels and discs. */
#include "parts.h"

#include <sagitta/physics/sensor_id.h>

/* Staggered modules and the faces of a stereo pair belong to one layer. These
 * are the widest gap within a layer, and the most that its middles span: in mm,
 * or as a part of its distance from the origin if that is more. */
#define GAP 3.5
#define GAP_PART 0.02
#define SPAN 8.0
#define SPAN_PART 0.05
/* The widest gap, in mm, between sensors whose ids name different layers. */
#define NAMED_GAP 1.0

static piece_t piece_of(const layering_t *l, uint32_t index,
                        const sg_modules_t *modules)
{
    const sg_detector_surface_t *s = &sg_detector_surfaces(l->nominal)[index];
    const extent_t e = surface_extent(l->nominal, s);
    piece_t piece = {.surface = &sg_detector_surfaces(l->detector)[index],
                     .extent = e,
                     .volume = SG_NONE};
    if (l->detector != l->nominal) {
        piece.extent = surface_extent(l->detector, piece.surface);
    }
    piece.is_disc = surface_form(s) == FORM_PLANE &&
                    sg_abs(s->placement.w[2]) > sg_sqrt(0.5);
    piece.at = (piece.is_disc ? e.z_min + e.z_max : e.r_min + e.r_max) / 2;
    if (s->type == SG_SURFACE_SENSITIVE) {
        piece.id = sg_sensor_id(s->source, s->volume, index);
        piece.volume = sg_volume_of(piece.id);
        const uint32_t sensor = sg_find_sensor(modules, piece.id);
        piece.is_masked = sensor != SG_NONE && sg_is_dead(modules, sensor);
        piece.is_live = sensor != SG_NONE && !piece.is_masked;
    }
    return piece;
}

static int by_place(const void *first, const void *second)
{
    const piece_t *a = first, *b = second;
    return a->is_disc != b->is_disc ? SG_ORDER(a->is_disc, b->is_disc)
           : a->volume != b->volume ? SG_ORDER(a->volume, b->volume)
           : a->at != b->at         ? SG_ORDER(a->at, b->at)
                                    : SG_ORDER(a->surface, b->surface);
}

static bool joins(const piece_t *first, const piece_t *last,
                  const piece_t *next)
{
    const double distance = sg_abs(next->at);
    if (sg_layer_of(next->id) != sg_layer_of(last->id) &&
        next->at - last->at > NAMED_GAP) {
        return false;
    }
    return next->is_disc == first->is_disc && next->volume == first->volume &&
           next->at - last->at <= greater(GAP, GAP_PART * distance) &&
           next->at - first->at <= greater(SPAN, SPAN_PART * distance);
}

typedef struct {
    sg_layer_t layer;
    piece_t *first, *end;
} group_t;

static group_t group_from(piece_t *first, const piece_t *end)
{
    extent_t e = first->extent;
    piece_t *next = first + 1;
    for (; next < end && joins(first, next - 1, next); next++) {
        extent_join(&e, &next->extent);
    }
    const bool disc = first->is_disc;
    const double near = disc ? e.z_min : e.r_min,
                 far = disc ? e.z_max : e.r_max;
    const double low = disc ? e.r_min : e.z_min;
    const double high = greater(disc ? e.r_max : e.z_max, low + 1e-2);
    const sg_layer_t layer = {
        .at = (float)((near + far) / 2),
        .depth = (float)((far - near) / 2),
        .low = (float)low,
        .high = (float)high,
        .per_step = (float)(SG_LAYER_STEPS / (high - low)),
        .volume = first->volume,
        .n_sensors = first->volume == SG_NONE ? 0 : (uint32_t)(next - first),
        .is_disc = disc};
    return (group_t){layer, first, next};
}

static int by_distance(const void *first, const void *second)
{
    const group_t *a = first, *b = second;
    return a->layer.is_disc != b->layer.is_disc
               ? SG_ORDER(a->layer.is_disc, b->layer.is_disc)
           : a->layer.at != b->layer.at ? SG_ORDER(a->layer.at, b->layer.at)
                                        : SG_ORDER(a->first, b->first);
}

static sg_status_t add_layer(layering_t *l, const group_t *group)
{
    sg_layers_size_t *size = &l->size;
    for (piece_t *piece = group->first; piece < group->end; piece++) {
        piece->layer = size->n_layers;
        size->r_max = sg_maxf(size->r_max, (float)piece->extent.r_max);
        size->z_min = sg_minf(size->z_min, (float)piece->extent.z_min);
        size->z_max = sg_maxf(size->z_max, (float)piece->extent.z_max);
    }
    size->n_layers++;
    size->n_barrels += !group->layer.is_disc;
    return sg_buffer_add(&l->layers, &group->layer, sizeof group->layer,
                         l->error);
}

sg_status_t layers_group(layering_t *l, const sg_modules_t *modules)
{
    SG_TRY(sg_buffer_reserve(&l->pieces, 0, l->error));
    for (uint32_t i = 0; i < l->detector->n_surfaces; i++) {
        const sg_detector_surface_t *s = &sg_detector_surfaces(l->detector)[i];
        if (s->type == SG_SURFACE_SENSITIVE ||
            s->material_kind != SG_MATERIAL_NONE) {
            const piece_t piece = piece_of(l, i, modules);
            SG_TRY(sg_buffer_add(&l->pieces, &piece, sizeof piece, l->error));
        }
    }
    piece_t *next = SG_BUFFER_ITEMS(l->pieces, piece_t);
    const size_t n_pieces = SG_BUFFER_COUNT(l->pieces, piece_t);
    const piece_t *end = next + n_pieces;
    qsort(next, n_pieces, sizeof *next, by_place);

    group_t groups[SG_MAX_LAYERS];
    size_t count = 0;
    for (; next < end; next = groups[count++].end) {
        if (count == SG_MAX_LAYERS) {
            return SG_FAIL(l->error, SG_ERROR_INPUT,
                           "its surfaces form more than %u barrels and discs, "
                           "expected at most that many for track finding",
                           SG_MAX_LAYERS);
        }
        groups[count] = group_from(next, end);
    }
    qsort(groups, count, sizeof *groups, by_distance);
    for (size_t i = 0; i < count; i++) {
        SG_TRY(add_layer(l, &groups[i]));
    }
    return SG_OK;
}
