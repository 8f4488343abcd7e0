/* Cuts a volume into zones, each empty or about one layer thick: first along
 * the widest gaps between its surfaces, then through what is still crowded. */
#include "builder.h"
#include <stdlib.h>

#define LEAST_GAP 16.0 /* mm; a narrower gap is not worth a step */
#define CLEARANCE 0.25 /* mm, between a cut and the nearest surface */
#define CROWDED 6.0    /* surfaces over the average point of a grid */

enum { FEW_ITEMS = 16, MAX_DEPTH = 200 };

typedef struct {
    double low, high;
} span_t;

typedef struct {
    double low;
    const item_t *item;
} ranked_t;

typedef struct {
    builder_t *builder;
    span_t *spans;       /* scratch, one per item */
    ranked_t *ranked[2]; /* the items by their low end in z, and in r */
} cutter_t;

typedef struct {
    bool in_r;
    span_t gap;
} cut_t;

/* The sorted spans of the small items within a tube. */
static size_t collect(const cutter_t *cutter, sg_tube_t tube, bool in_r)
{
    size_t count = 0;
    for (size_t i = 0; i < cutter->builder->items.count; i++) {
        const item_t *item = cutter->ranked[in_r][i].item;
        if (item->is_small && tubes_touch(item->tube, tube, 0)) {
            cutter->spans[count++] = (span_t){tube_low(item->tube, in_r),
                                              tube_high(item->tube, in_r)};
        }
    }
    return count;
}

static double width(span_t span)
{
    return span.high - span.low;
}

static span_t widest_gap(const span_t *spans, size_t count, span_t whole)
{
    span_t widest = {0, 0};
    double covered = whole.low;
    for (size_t i = 0; i <= count; i++) {
        const span_t gap = {covered,
                            i < count ? spans[i].low - CLEARANCE : whole.high};
        widest = width(gap) > width(widest) ? gap : widest;
        covered = i < count ? sg_max(covered, spans[i].high + CLEARANCE) : 0;
    }
    return widest;
}

/* How many small items lie over an average point of the tube's grid. */
static double crowding(const builder_t *builder, sg_tube_t tube, bool rows_in_r)
{
    double area = 0;
    for (size_t i = 0; i < builder->items.count; i++) {
        const item_t *item = &ROWS(builder->items, item_t)[i];
        for (size_t j = 0; item->is_small && j < item->n_patches; j++) {
            const patch_t *patch =
                &ROWS(builder->patches, patch_t)[item->first_patch + j];
            if (tubes_touch(patch->tube, tube, 0)) {
                area += (patch->turn_max - patch->turn_min) / 4 *
                        (tube_high(patch->tube, rows_in_r) -
                         tube_low(patch->tube, rows_in_r));
            }
        }
    }
    return area / (tube_high(tube, rows_in_r) - tube_low(tube, rows_in_r));
}

/* A cut through the middle of a crowded tube, unless most items straddle it. */
static bool find_crowd(const cutter_t *cutter, sg_tube_t tube, cut_t *cut)
{
    const bool in_r = tube.r_max - tube.r_min <= tube.z_max - tube.z_min;
    const span_t whole = {tube_low(tube, in_r), tube_high(tube, in_r)};
    if (width(whole) < LEAST_GAP ||
        crowding(cutter->builder, tube, !in_r) < CROWDED) {
        return false;
    }
    const double middle = (whole.low + whole.high) / 2;
    const size_t count = collect(cutter, tube, in_r);
    size_t straddling = 0;
    for (size_t i = 0; i < count; i++) {
        straddling +=
            cutter->spans[i].low < middle && middle < cutter->spans[i].high;
    }
    *cut = (cut_t){in_r, {middle, middle}};
    return 2 * straddling < count;
}

static bool find_cut(const cutter_t *cutter, sg_tube_t tube, cut_t *cut)
{
    *cut = (cut_t){false, {0, 0}};
    for (int in_r = 0; in_r < 2; in_r++) {
        const size_t count = collect(cutter, tube, in_r);
        if (count <= FEW_ITEMS) {
            return false;
        }
        const span_t whole = {tube_low(tube, in_r), tube_high(tube, in_r)};
        const span_t gap = widest_gap(cutter->spans, count, whole);
        if (width(gap) > width(cut->gap)) {
            *cut = (cut_t){in_r, gap};
        }
    }
    return width(cut->gap) >= LEAST_GAP || find_crowd(cutter, tube, cut);
}

static sg_status_t divide(const cutter_t *cutter, sg_tube_t tube, int depth)
{
    cut_t cut;
    if (depth == MAX_DEPTH || !find_cut(cutter, tube, &cut)) {
        const sg_zone_t zone = {.tube = tube};
        return APPEND(cutter->builder, cutter->builder->zones, zone);
    }
    const double limits[] = {tube_low(tube, cut.in_r), cut.gap.low,
                             cut.gap.high, tube_high(tube, cut.in_r)};
    for (int i = 0; i < 3; i++) {
        *(cut.in_r ? &tube.r_min : &tube.z_min) = limits[i];
        *(cut.in_r ? &tube.r_max : &tube.z_max) = limits[i + 1];
        if (limits[i] < limits[i + 1]) {
            SG_TRY(divide(cutter, tube, depth + 1));
        }
    }
    return SG_OK;
}

/* Most tracks start near the origin, and the search for a zone is linear. */
static int compare_zones(const void *a, const void *b)
{
    const sg_tube_t first = ((const sg_zone_t *)a)->tube;
    const sg_tube_t second = ((const sg_zone_t *)b)->tube;
    const double keys[2][3] = {
        {sg_tube_excess(first, 0, 0), first.r_min, first.z_min},
        {sg_tube_excess(second, 0, 0), second.r_min, second.z_min}};
    int order = 0;
    for (int i = 0; i < 3 && order == 0; i++) {
        order = geometry_compare(&keys[0][i], &keys[1][i]);
    }
    return order;
}

static ranked_t *rank_items(const array_t *items, bool in_r)
{
    ranked_t *ranked = calloc(items->count + 1, sizeof *ranked);
    if (!ranked) {
        return NULL;
    }
    for (size_t i = 0; i < items->count; i++) {
        const item_t *item = &ROWS(*items, item_t)[i];
        ranked[i] = (ranked_t){tube_low(item->tube, in_r), item};
    }
    qsort(ranked, items->count, sizeof *ranked, geometry_compare);
    return ranked;
}

sg_status_t geometry_add_zones(builder_t *builder, sg_tube_t tube)
{
    const size_t first = builder->zones.count;
    const array_t *items = &builder->items;
    const cutter_t cutter = {
        builder,
        calloc(items->count + 1, sizeof(span_t)),
        {rank_items(items, false), rank_items(items, true)}};
    const sg_status_t status =
        cutter.spans && cutter.ranked[0] && cutter.ranked[1]
            ? divide(&cutter, tube, 0)
            : SG_NO_MEMORY(builder->error);
    free(cutter.spans);
    free(cutter.ranked[0]);
    free(cutter.ranked[1]);
    if (status == SG_OK) {
        qsort(ROWS(builder->zones, sg_zone_t) + first,
              builder->zones.count - first, sizeof(sg_zone_t), compare_zones);
    }
    return status;
}
