/* Finds where each layer has live sensors and material, by probing it on a
 * raster: a barrel along the radius, and a disc along z. */
#include "parts.h"

#define FINE_TURNS 4 /* probes in each bin of the cover */
#define FINE_STEPS 2
#define TURNS (FINE_TURNS * (int)SG_LAYER_TURNS)
#define STEPS (FINE_STEPS * (int)SG_LAYER_STEPS)
#define PASSIVE_STRIDE 8 /* material needs fewer probes in azimuth */

#define HALF_BETHE_K 0.1535e-1 /* GeV mm^2 / g */

sg_matter_t layers_matter_at(const sg_detector_t *detector,
                             const sg_detector_surface_t *surface, vec_t point)
{
    double local[2] = {0, 0};
    if (surface->material_kind == SG_MATERIAL_MAP) {
        shape_coordinates(surface->shape,
                          surface_masks(detector, surface)->bounds, point,
                          point, local);
    }
    const sg_detector_slab_t *slab =
        sg_detector_slab_at(detector, surface, local[0], local[1]);
    /* Few tracks touch a wire. */
    if (!slab || surface->material_kind == SG_MATERIAL_ROD) {
        return (sg_matter_t){0, 0};
    }
    const double grams = slab->thickness * slab->density * GEV_IN_GRAMS;
    return (sg_matter_t){(float)(slab->thickness / slab->x0),
                         (float)(HALF_BETHE_K * slab->z / slab->a * grams)};
}

/* Where a probe through `from` meets a surface, in that surface's frame. A
 * cylinder or wire is as good as met where the probe passes its layer. */
static vec_t meeting(const sg_detector_surface_t *surface, vec_t from,
                     vec_t direction)
{
    const vec_t p = to_local(&surface->placement, from);
    const vec_t d = direction_to_local(&surface->placement, direction);
    switch (surface_form(surface)) {
    case FORM_PLANE:
        return vec_along(p, -p.z / d.z, d);
    case FORM_LINE:
        return vec_along(p, -(p.x * d.x + p.y * d.y) / (1 - d.z * d.z), d);
    default:
        return p;
    }
}

/* The share of a surface's material that counts at a point: none outside its
 * masks, and half on a portal between two volumes, which both have it. */
static double share_at(const sg_detector_t *detector,
                       const sg_detector_surface_t *surface, vec_t point)
{
    const sg_detector_mask_t *masks = surface_masks(detector, surface);
    for (uint32_t i = 0; i < surface->n_masks; i++) {
        if (shape_margin(surface->shape, masks[i].bounds, point) >= 0) {
            const bool is_shared =
                surface->type == SG_SURFACE_PORTAL && masks[i].link != SG_NONE;
            return is_shared ? 0.5 : 1;
        }
    }
    return 0;
}

static void probe(layering_t *l, const piece_t *piece, const vec_t *radial)
{
    const sg_layer_t *layer =
        SG_BUFFER_ITEMS(l->layers, sg_layer_t) + piece->layer;
    sg_matter_t *matter =
        SG_BUFFER_ITEMS(l->matter, sg_matter_t) + piece->layer * SG_LAYER_STEPS;
    uint8_t *cover = SG_BUFFER_ITEMS(l->cover, uint8_t) +
                     piece->layer * SG_LAYER_TURNS * SG_LAYER_STEPS;
    const extent_t *e = &piece->extent;
    const bool disc = piece->is_disc;
    const double low = (double)layer->low;
    const double per_step = (double)layer->per_step * FINE_STEPS;
    const int first_step =
        (int)(((disc ? e->r_min : e->z_min) - low) * per_step);
    const int last_step =
        (int)lesser(((disc ? e->r_max : e->z_max) - low) * per_step, STEPS - 1);
    const double turn_width = 2 * SG_PI / TURNS;
    const int first_turn = (int)((e->phi_min + 3 * SG_PI) / turn_width);
    const int n_turns =
        (int)lesser((e->phi_max - e->phi_min) / turn_width + 2, TURNS);
    const int stride =
        piece->volume == SG_NONE && n_turns == TURNS ? PASSIVE_STRIDE : 1;
    for (int i = 0; i < n_turns; i += stride) {
        const int turn = (first_turn + i) % TURNS;
        for (int step = first_step; step <= last_step; step++) {
            const double along = low + (step + 0.5) / per_step;
            vec_t from = vec_scale(radial[turn], disc ? along : piece->at);
            from.z = disc ? piece->at : along;
            const vec_t point = meeting(piece->surface, from,
                                        disc ? (vec_t){0, 0, 1} : radial[turn]);
            const double share = share_at(l->detector, piece->surface, point);
            if (share == 0) {
                continue;
            }
            const sg_matter_t m =
                layers_matter_at(l->detector, piece->surface, point);
            const float weight = (float)(share * stride / (TURNS * FINE_STEPS));
            matter[step / FINE_STEPS].x0 += weight * m.x0;
            matter[step / FINE_STEPS].loss += weight * m.loss;
            cover[turn / FINE_TURNS * (int)SG_LAYER_STEPS +
                  step / FINE_STEPS] |=
                (uint8_t)(piece->is_live << (turn % FINE_TURNS * FINE_STEPS +
                                             step % FINE_STEPS));
        }
    }
}

static void probe_layers(void *data, uint32_t begin, uint32_t end)
{
    layering_t *l = data;
    vec_t radial[TURNS];
    for (int turn = 0; turn < TURNS; turn++) {
        radial[turn] =
            vec_polar(1, (turn + 0.5) * 2 * SG_PI / TURNS - SG_PI, 0);
    }
    for (size_t i = 0; i < SG_BUFFER_COUNT(l->pieces, piece_t); i++) {
        const piece_t *piece = SG_BUFFER_ITEMS(l->pieces, piece_t) + i;
        if (piece->layer >= begin && piece->layer < end) {
            probe(l, piece, radial);
        }
    }
}

static sg_status_t add_zeros(sg_buffer_t *buffer, size_t bytes,
                             sg_error_t *error)
{
    SG_TRY(sg_buffer_reserve(buffer, bytes, error));
    memset(buffer->data, 0, buffer->bytes = bytes);
    return SG_OK;
}

sg_status_t layers_survey(layering_t *l)
{
    const size_t n_steps = l->size.n_layers * SG_LAYER_STEPS;
    SG_TRY(add_zeros(&l->matter, n_steps * sizeof(sg_matter_t), l->error));
    SG_TRY(add_zeros(&l->cover, n_steps * SG_LAYER_TURNS, l->error));
    l->host->parallel_for(l->host, l->size.n_layers, 1, probe_layers, l);
    /* So far a bin has a bit for each of its probes. */
    uint8_t *cover = SG_BUFFER_ITEMS(l->cover, uint8_t);
    for (size_t i = 0; i < l->cover.bytes; i++) {
        cover[i] = (uint8_t)((uint32_t)__builtin_popcount(cover[i]) *
                             SG_FULL_COVER / (FINE_TURNS * FINE_STEPS));
    }
    return SG_OK;
}
