/* A tree of boxes around the surfaces, and the lists of portals. */
#include "scan.h"

/* Nodes lie in the order of a walk from the root, so an inner node's first
 * child follows it. */
struct scan_node {
    box_t box;
    uint32_t surface; /* of a leaf; else SG_NONE */
    uint32_t next;    /* the first node that is not below this one */
};

static void box_join(box_t *box, const box_t *other)
{
    for (int i = 0; i < 3; i++) {
        box->low[i] = lesser(box->low[i], other->low[i]);
        box->high[i] = greater(box->high[i], other->high[i]);
    }
}

static double middle(const scan_node_t *node, int axis)
{
    return (node->box.low[axis] + node->box.high[axis]) / 2;
}

static int by_middle(const void *left, const void *right, void *axis)
{
    const scan_node_t *a = left, *b = right;
    const double gap = middle(a, *(int *)axis) - middle(b, *(int *)axis);
    return gap != 0 ? SG_ORDER(gap, 0) : SG_ORDER(a->surface, b->surface);
}

static int widest_axis(const scan_node_t *leaves, uint32_t count)
{
    int widest = 0;
    double width = 0;
    for (int axis = 0; axis < 3; axis++) {
        double low = SG_ANY, high = -SG_ANY;
        for (uint32_t i = 0; i < count; i++) {
            low = lesser(low, middle(&leaves[i], axis));
            high = greater(high, middle(&leaves[i], axis));
        }
        widest = high - low > width ? axis : widest;
        width = greater(width, high - low);
    }
    return widest;
}

/* `count` leaves take 2 count - 1 nodes, from `at` on. */
static void grow(scan_node_t *nodes, uint32_t at, scan_node_t *leaves,
                 uint32_t count)
{
    if (count == 1) {
        nodes[at] = leaves[0];
    } else {
        int axis = widest_axis(leaves, count);
        qsort_r(leaves, count, sizeof *leaves, by_middle, &axis);
        const uint32_t half = count / 2;
        grow(nodes, at + 1, leaves, half);
        grow(nodes, at + 2 * half, leaves + half, count - half);
        nodes[at] = (scan_node_t){.box = nodes[at + 1].box, .surface = SG_NONE};
        box_join(&nodes[at].box, &nodes[at + 2 * half].box);
    }
    nodes[at].next = at + 2 * count - 1;
}

static scan_node_t leaf_of(const sg_detector_t *detector, uint32_t index)
{
    const sg_detector_surface_t *surface =
        &sg_detector_surfaces(detector)[index];
    const sg_detector_mask_t *masks = surface_masks(detector, surface);
    scan_node_t leaf = {.box = mask_box(surface, masks), .surface = index};
    for (uint32_t i = 1; i < surface->n_masks; i++) {
        const box_t box = mask_box(surface, &masks[i]);
        box_join(&leaf.box, &box);
    }
    return leaf;
}

static void list_portals(scanner_t *scanner)
{
    const sg_detector_t *detector = scanner->detector;
    uint32_t count = 0;
    for (uint32_t v = 0; v < detector->n_volumes; v++) {
        const sg_detector_volume_t *volume = &sg_detector_volumes(detector)[v];
        for (uint32_t i = 0; i < volume->n_surfaces; i++) {
            const uint32_t index = volume->first_surface + i;
            if (sg_detector_surfaces(detector)[index].type ==
                SG_SURFACE_PORTAL) {
                scanner->portals[count++] = index;
            }
        }
        scanner->first_portal[v + 1] = count;
    }
}

sg_status_t scanner_init(scanner_t *scanner, const sg_detector_t *detector,
                         sg_error_t *error)
{
    const size_t count = detector->n_surfaces;
    *scanner = (scanner_t){detector, calloc(2 * count, sizeof(scan_node_t)),
                           calloc(count, sizeof(uint32_t)),
                           calloc(detector->n_volumes + 1, sizeof(uint32_t))};
    scan_node_t *leaves = calloc(count, sizeof *leaves);
    if (!scanner->nodes || !scanner->portals || !scanner->first_portal ||
        !leaves) {
        free(leaves);
        return SG_NO_MEMORY(error);
    }
    for (uint32_t i = 0; i < count; i++) {
        leaves[i] = leaf_of(detector, i);
    }
    grow(scanner->nodes, 0, leaves, detector->n_surfaces);
    free(leaves);
    list_portals(scanner);
    return SG_OK;
}

void scanner_free(scanner_t *scanner)
{
    free(scanner->nodes);
    free(scanner->portals);
    free(scanner->first_portal);
}

typedef struct {
    double start[3], inverse[3]; /* of the vector to its end */
    double reach;
} chord_t;

static bool chord_enters(const chord_t *chord, const box_t *box)
{
    double enter = 0, leave = 1;
    for (int i = 0; i < 3; i++) {
        const double a =
            (box->low[i] - chord->reach - chord->start[i]) * chord->inverse[i];
        const double b =
            (box->high[i] + chord->reach - chord->start[i]) * chord->inverse[i];
        enter = greater(enter, lesser(a, b));
        leave = lesser(leave, greater(a, b));
    }
    return enter <= leave;
}

void scan_near_chord(const scanner_t *scanner, const meeting_t *meeting,
                     const point_t *from, const point_t *to, double reach)
{
    chord_t chord = {.reach = reach};
    vec_store(from->position, chord.start);
    vec_store(vec_sub(to->position, from->position), chord.inverse);
    for (int i = 0; i < 3; i++) {
        chord.inverse[i] =
            sg_abs(chord.inverse[i]) > 1e-30 ? 1 / chord.inverse[i] : 1e30;
    }
    const scan_node_t *nodes = scanner->nodes;
    for (uint32_t at = 0; at < nodes[0].next;) {
        if (!chord_enters(&chord, &nodes[at].box)) {
            at = nodes[at].next;
            continue;
        }
        if (nodes[at].surface != SG_NONE) {
            curve_meet(meeting, nodes[at].surface, from, to);
        }
        at++;
    }
}
