/* Links each layer to those that come before and after it, by sending fans of
 * straight lines in r and z through it. */
#include "parts.h"

/* A fan's lines meet the z axis at FAN_SCALE mm times -FAN^2 ... -1, 0, 1, 4
 * ... FAN^2. The outermost stand for all beyond. */
#define FAN 20
#define FAN_SCALE 3.0f
#define POINTS 3 /* fans in each step, its ends included */
#define MAX_SKIPS 1
#define MAX_LINKS 256 /* of one step and way, the nearest first */
/* Layers this near, as a part of the distance, give a seed little lever, and
 * serve only where there is no other. Much nearer ones are in the same place.
 */
#define TOO_NEAR 0.03f
#define SAME_PLACE 1e-3f

typedef struct {
    float path; /* from the point, in units of its distance from the axis */
    float cover, x0;
    uint32_t layer;
    bool has_sensors;
} crossing_t;

typedef struct {
    const sg_layer_t *layers;
    const sg_matter_t *matter;
    const float *cover; /* by layer and step */
    uint32_t n_layers;
    sg_link_t links[2][MAX_LINKS];
    float n_lines[2][MAX_LINKS];
    uint32_t n_links[2];
} linker_t;

static float intercept(int line)
{
    return abs(line) > FAN ? (float)line * 1e5f
                           : FAN_SCALE * (float)(line * abs(line));
}

/* Whether the line from (0, z0) through (r, z) crosses a layer. Near an edge it
 * may or may not, so it has no cover there. */
static bool crosses(const linker_t *k, uint32_t index, float r, float z,
                    float z0, crossing_t *crossing)
{
    const sg_layer_t *layer = &k->layers[index];
    const float across = layer->is_disc ? z - z0 : r;
    const float along = layer->is_disc ? r : z - z0;
    const float reach = (layer->at - (layer->is_disc ? z0 : 0)) / across;
    const float place = (layer->is_disc ? 0 : z0) + reach * along;
    const float blur = layer->depth * sg_absf(along / across) +
                       (layer->n_sensors ? 1 / layer->per_step : 0);
    const float inside = sg_minf(place - layer->low, layer->high - place);
    if (!(reach > 0 && reach < 1e3f && inside > -blur)) {
        return false;
    }
    const uint32_t step = index * SG_LAYER_STEPS + sg_layer_step(layer, place);
    const float slant = sg_sqrtf(1 + along * along / (across * across));
    *crossing = (crossing_t){reach - 1, inside > blur ? k->cover[step] : 0,
                             k->matter[step].x0 * sg_minf(slant, 50), index,
                             layer->n_sensors > 0};
    return true;
}

static void join(linker_t *k, uint32_t way, sg_link_t link)
{
    uint32_t i = 0;
    sg_link_t *links = k->links[way];
    while (i < k->n_links[way] &&
           (links[i].layer != link.layer || links[i].skips != link.skips ||
            links[i].rank != link.rank)) {
        i++;
    }
    if (i == MAX_LINKS) {
        return;
    }
    if (i == k->n_links[way]) {
        links[k->n_links[way]++] = link;
        k->n_lines[way][i] = 0;
    }
    const float weight = 1 / ++k->n_lines[way][i];
    links[i].low = sg_minf(links[i].low, link.low);
    links[i].high = sg_maxf(links[i].high, link.high);
    links[i].x0_between += weight * (link.x0_between - links[i].x0_between);
    links[i].x0_beyond += weight * (link.x0_beyond - links[i].x0_beyond);
}

/* Layers that tracks can hardly pass unseen count as whole. */
static uint32_t whole_layers(float cover)
{
    return (uint32_t)(cover + 0.15f);
}

/* `crossings` lie one way from the point, the nearest first. */
static void link_line(linker_t *k, uint32_t way, int line,
                      const crossing_t *crossings, uint32_t count)
{
    float all_cover = 0, all_x0 = 0, cover = 0, x0 = 0;
    for (uint32_t i = 0; way == SG_INWARDS && i < count; i++) {
        all_cover += crossings[i].cover;
        all_x0 += crossings[i].x0;
    }
    for (uint32_t i = 0; i < count && whole_layers(cover) <= MAX_SKIPS; i++) {
        const crossing_t *c = &crossings[i];
        const float cover_beyond = sg_maxf(all_cover - cover - c->cover, 0);
        if (c->has_sensors) {
            join(k, way,
                 (sg_link_t){intercept(line - 1), intercept(line + 1), x0,
                             sg_maxf(all_x0 - x0, 0), (uint16_t)c->layer,
                             (uint8_t)whole_layers(cover),
                             (uint8_t)sg_min_u32(whole_layers(cover_beyond),
                                                 SG_MAX_RANK)});
        }
        cover += c->cover;
        x0 += c->x0;
    }
}

/* Gives how many crossings are left. */
static uint32_t drop_near(crossing_t *crossings, uint32_t count)
{
    bool has_far = false;
    uint32_t n_kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        has_far |=
            crossings[i].has_sensors && sg_absf(crossings[i].path) >= TOO_NEAR;
    }
    for (uint32_t i = 0; i < count; i++) {
        const crossing_t c = crossings[i];
        if (!has_far || !c.has_sensors || sg_absf(c.path) >= TOO_NEAR) {
            crossings[n_kept++] = c;
        }
    }
    return n_kept;
}

static void link_point(linker_t *k, float r, float z)
{
    crossing_t crossings[2][SG_MAX_LAYERS];
    for (int line = -FAN; line <= FAN; line++) {
        uint32_t counts[2] = {0, 0};
        for (uint32_t layer = 0; layer < k->n_layers; layer++) {
            crossing_t c;
            if (!crosses(k, layer, r, z, intercept(line), &c) ||
                (c.has_sensors && sg_absf(c.path) < SAME_PLACE)) {
                continue;
            }
            const uint32_t way = c.path >= 0; /* SG_OUTWARDS */
            uint32_t i = counts[way]++;
            for (; i && sg_absf(crossings[way][i - 1].path) > sg_absf(c.path);
                 i--) {
                crossings[way][i] = crossings[way][i - 1];
            }
            crossings[way][i] = c;
        }
        for (uint32_t way = 0; way < 2; way++) {
            link_line(k, way, line, crossings[way],
                      drop_near(crossings[way], counts[way]));
        }
    }
}

/* One layer's links, and where each of its lists ends among them. */
typedef struct {
    sg_buffer_t links;
    uint32_t ends[SG_LINK_STEPS][2];
    sg_status_t status;
} lists_t;

static sg_status_t link_layer(linker_t *k, const sg_layer_t *layer,
                              lists_t *lists)
{
    sg_error_t no_memory;
    for (uint32_t at = 0; at < SG_LINK_STEPS; at++) {
        k->n_links[SG_INWARDS] = k->n_links[SG_OUTWARDS] = 0;
        for (uint32_t i = 0; layer->n_sensors && i < POINTS; i++) {
            const float step = (float)at + (float)i / (POINTS - 1);
            const float along =
                layer->low + (layer->high - layer->low) * step / SG_LINK_STEPS;
            link_point(k, layer->is_disc ? along : layer->at,
                       layer->is_disc ? layer->at : along);
        }
        for (uint32_t way = 0; way < 2; way++) {
            SG_TRY(sg_buffer_add(&lists->links, k->links[way],
                                 k->n_links[way] * sizeof(sg_link_t),
                                 &no_memory));
            lists->ends[at][way] =
                (uint32_t)SG_BUFFER_COUNT(lists->links, sg_link_t);
        }
    }
    return SG_OK;
}

typedef struct {
    const layering_t *layering;
    float *cover;
    lists_t *lists; /* by layer */
} linking_t;

static void link_layers(void *data, uint32_t begin, uint32_t end)
{
    const linking_t *linking = data;
    const layering_t *l = linking->layering;
    linker_t linker = {.layers = SG_BUFFER_ITEMS(l->layers, sg_layer_t),
                       .matter = SG_BUFFER_ITEMS(l->matter, sg_matter_t),
                       .cover = linking->cover,
                       .n_layers = l->size.n_layers};
    for (uint32_t i = begin; i < end; i++) {
        lists_t *lists = &linking->lists[i];
        lists->status = link_layer(&linker, &linker.layers[i], lists);
    }
}

static sg_status_t add_lists(layering_t *l, const lists_t *lists)
{
    const uint32_t first = (uint32_t)SG_BUFFER_COUNT(l->links, sg_link_t);
    if (lists->status != SG_OK) {
        return SG_NO_MEMORY(l->error);
    }
    for (uint32_t i = 0; i < 2 * SG_LINK_STEPS; i++) {
        const uint32_t end = first + lists->ends[i / 2][i % 2];
        SG_TRY(sg_buffer_add(&l->first_link, &end, sizeof end, l->error));
    }
    return sg_buffer_add(&l->links, lists->links.data, lists->links.bytes,
                         l->error);
}

sg_status_t layers_link(layering_t *l)
{
    const uint32_t n_layers = l->size.n_layers;
    float *cover = calloc(n_layers * SG_LAYER_STEPS + 1, sizeof *cover);
    lists_t *lists = calloc(n_layers + 1, sizeof *lists);
    if (!cover || !lists) {
        free(cover);
        free(lists);
        return SG_NO_MEMORY(l->error);
    }
    for (size_t i = 0; i < l->cover.bytes; i++) {
        const size_t layer = i / (SG_LAYER_TURNS * SG_LAYER_STEPS);
        cover[layer * SG_LAYER_STEPS + i % SG_LAYER_STEPS] +=
            (float)SG_BUFFER_ITEMS(l->cover, uint8_t)[i] /
            (SG_FULL_COVER * SG_LAYER_TURNS);
    }
    l->host->parallel_for(l->host, n_layers, 1, link_layers,
                          &(linking_t){l, cover, lists});
    sg_status_t status = sg_buffer_add(&l->first_link, &(uint32_t){0},
                                       sizeof(uint32_t), l->error);
    for (uint32_t i = 0; i < n_layers; i++) {
        status = status == SG_OK ? add_lists(l, &lists[i]) : status;
        free(lists[i].links.data);
    }
    free(lists);
    free(cover);
    return status;
}
