/* covfie's binary files: nested blocks of little-endian numbers. */
#include "maps.h"

#include <inttypes.h>

#define OPEN 0xC04F1EABu
#define CLOSE 0xC04F1E70u
#define CLOSING 0x20000000u /* added to the id */

#define FILE_BLOCK 0xAB000000u
#define AFFINE 0xAB020000u
#define CLAMP 0xAB020002u
#define STRIDED 0xAB020010u
#define ARRAY 0xAB010000u
#define CONSTANT 0xAB010001u

typedef struct {
    const sg_buffer_t *content;
    uint64_t at;
    uint32_t open[5]; /* the blocks that are yet to be closed */
    uint32_t depth;
    double units[UNITS];
} cursor_t;

/* Bytes past the end read as zero, and the next mark is then missed. */
static uint64_t peek(const cursor_t *cursor, uint64_t ahead, uint32_t bytes)
{
    uint64_t value = 0;
    for (uint32_t i = 0; i < bytes; i++) {
        const uint64_t at = cursor->at + ahead + i;
        if (at < cursor->content->bytes) {
            value |= (uint64_t)(uint8_t)cursor->content->data[at] << (8 * i);
        }
    }
    return value;
}

static uint64_t take(cursor_t *cursor, uint32_t bytes)
{
    const uint64_t value = peek(cursor, 0, bytes);
    cursor->at += bytes;
    return value;
}

static double take_real(cursor_t *cursor, uint32_t bytes)
{
    const uint64_t bits = take(cursor, bytes);
    double value;
    memcpy(&value, &bits, sizeof value);
    return bytes == 8 ? value : (double)sg_bits_float((uint32_t)bits);
}

static bool mark_at(const cursor_t *cursor, uint64_t ahead, uint32_t mark,
                    uint32_t id)
{
    return peek(cursor, ahead, 8) == ((uint64_t)id << 32 | mark);
}

static sg_status_t take_mark(cursor_t *cursor, uint32_t mark, uint32_t id,
                             const char *what, sg_error_t *error)
{
    if (cursor->at + 8 > cursor->content->bytes) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found the end of the file at byte %zu, expected %s; is "
                       "it cut off?",
                       cursor->content->bytes, what);
    }
    if (!mark_at(cursor, 0, mark, id)) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "byte %" PRIu64 ": found %08" PRIX64 " %08" PRIX64
                       ", expected %s (%08X %08X)",
                       cursor->at, peek(cursor, 0, 4), peek(cursor, 4, 4), what,
                       mark, id);
    }
    cursor->at += 8;
    return SG_OK;
}

static sg_status_t open_block(cursor_t *cursor, uint32_t id, const char *what,
                              sg_error_t *error)
{
    cursor->open[cursor->depth++] = id;
    return take_mark(cursor, OPEN, id, what, error);
}

static sg_status_t take_finite(cursor_t *cursor, uint32_t bytes, double *values,
                               uint32_t count, sg_error_t *error)
{
    for (uint32_t i = 0; i < count; i++) {
        values[i] = take_real(cursor, bytes);
        if (!(sg_abs(values[i]) <= SG_ANY)) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "byte %" PRIu64
                           ": found %g, expected a finite number",
                           cursor->at - bytes, values[i]);
        }
    }
    return SG_OK;
}

static sg_status_t read_constant(cursor_t *cursor, sg_bfield_t **field,
                                 sg_error_t *error)
{
    SG_TRY(open_block(cursor, CONSTANT, "a constant field", error));
    SG_TRY(field_allocate(SG_BFIELD_CONSTANT, (uint64_t[3]){0}, field, error));
    const uint32_t bytes =
        mark_at(cursor, 12, CLOSE, CONSTANT + CLOSING) ? 4 : 8;
    SG_TRY(take_finite(cursor, bytes, (*field)->constant, 3, error));
    for (int i = 0; i < 3; i++) {
        (*field)->constant[i] *= cursor->units[FIELD_UNIT];
    }
    return SG_OK;
}

/* A map in r and z has two axes and components, which are kept as x and z. */
typedef struct {
    uint32_t axes;
    uint32_t affine_width, clamp_width, width; /* of a number, in bytes */
    uint64_t n[3];
    double limits[2][3]; /* the lowest and highest nodes to use */
} layout_t;

static uint32_t stride_of(const layout_t *layout)
{
    return layout->axes == 2 ? 2 : 1;
}

/* The file does not state its types, but they decide where its marks are. */
static layout_t find_types(const cursor_t *cursor)
{
    for (uint32_t i = 0; i < 12; i++) {
        const uint32_t axes = 3 - i / 6, affine = 4 << i / 3 % 2,
                       clamp = i % 3 * 4;
        const uint64_t end = (uint64_t)axes * (axes + 1) * affine;
        const uint64_t strided = clamp ? end + 8 + 2ull * axes * clamp : end;
        if (mark_at(cursor, end, OPEN, clamp ? CLAMP : STRIDED) &&
            mark_at(cursor, strided, OPEN, STRIDED) &&
            mark_at(cursor, strided + 8 + 8ull * axes, OPEN, ARRAY)) {
            return (layout_t){
                .axes = axes, .affine_width = affine, .clamp_width = clamp};
        }
    }
    return (layout_t){.axes = 3, .affine_width = 4};
}

/* It is a node's number, or a real if the clamp is outside the interpolation.
 * The bits of a double are no number of a node, but for 0. */
static double take_limit(cursor_t *cursor, uint32_t bytes)
{
    const uint64_t bits = peek(cursor, 0, bytes);
    const double real = take_real(cursor, bytes);
    return bytes == 4 || (bits > UINT32_MAX && sg_abs(real) > 1e-30)
               ? sg_floor(real + 0.5)
               : (double)bits;
}

static sg_status_t read_layout(cursor_t *cursor, layout_t *layout,
                               sg_error_t *error)
{
    if (layout->clamp_width) {
        SG_TRY(open_block(cursor, CLAMP, "a clamp", error));
    }
    for (uint32_t side = 0; side < 2; side++) {
        for (uint32_t i = 0; i < 3; i += stride_of(layout)) {
            layout->limits[side][i] =
                layout->clamp_width ? take_limit(cursor, layout->clamp_width)
                                    : side * SG_ANY;
        }
    }
    SG_TRY(open_block(cursor, STRIDED, "a strided layout", error));
    double nodes = 1;
    layout->n[1] = 1;
    for (uint32_t i = 0; i < 3; i += stride_of(layout)) {
        layout->n[i] = take(cursor, 8);
        nodes *= (double)layout->n[i];
    }
    SG_TRY(open_block(cursor, ARRAY, "an array", error));
    layout->width = (uint32_t)take(cursor, 4);
    const uint64_t count = take(cursor, 8);
    if ((layout->width != 4 && layout->width != 8) || !count ||
        (double)count != nodes) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %" PRIu64 " nodes with reals of %u bytes, "
                       "expected %.0f nodes, at least one, and 4 or 8 bytes",
                       count, layout->width, nodes);
    }
    SG_TRY(field_check_size(layout->n, error));
    if ((double)cursor->at + layout->axes * nodes * layout->width >
        (double)cursor->content->bytes) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found the end of the file at byte %zu, expected "
                       "%" PRIu64 " nodes; is it cut off?",
                       cursor->content->bytes, count);
    }
    return SG_OK;
}

/* The number in the file of the node that stands at a place in the grid. */
static uint64_t stored_node(const layout_t *layout, const uint32_t at[3])
{
    uint64_t node = 0;
    for (int i = 0; i < 3; i++) {
        double index = at[i];
        index = index < layout->limits[0][i] ? layout->limits[0][i] : index;
        index = index > layout->limits[1][i] ? layout->limits[1][i] : index;
        const double last = (double)(layout->n[i] - 1);
        node = node * layout->n[i] + (uint64_t)(index > last ? last
                                                : index > 0  ? index
                                                             : 0);
    }
    return node;
}

static sg_status_t read_affine(cursor_t *cursor, const layout_t *layout,
                               double to_grid[3][4], sg_error_t *error)
{
    for (uint32_t i = 0; i < 3; i += stride_of(layout)) {
        for (uint32_t j = 0; j < 3; j += stride_of(layout)) {
            SG_TRY(take_finite(cursor, layout->affine_width, &to_grid[i][j], 1,
                               error));
            to_grid[i][j] /= cursor->units[LENGTH_UNIT];
        }
        SG_TRY(take_finite(cursor, layout->affine_width, &to_grid[i][3], 1,
                           error));
    }
    if (layout->axes == 2 && (to_grid[0][2] != 0 || to_grid[2][0] != 0)) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "found a map on two axes that are turned, expected r and z");
    }
    return SG_OK;
}

static sg_status_t read_grid(cursor_t *cursor, sg_bfield_t **field,
                             sg_error_t *error)
{
    double to_grid[3][4] = {{0}};
    SG_TRY(open_block(cursor, AFFINE, "an affine map", error));
    layout_t layout = find_types(cursor);
    SG_TRY(read_affine(cursor, &layout, to_grid, error));
    SG_TRY(read_layout(cursor, &layout, error));
    uint64_t n[3] = {layout.n[0], layout.n[1], layout.n[2]};
    for (uint32_t i = 0; i < 3; i += stride_of(&layout)) {
        if (n[i] == 1) { /* the field is the same all along this axis */
            n[i] = 2;
            memset(to_grid[i], 0, sizeof to_grid[i]);
        }
    }
    SG_TRY(field_allocate(layout.axes == 2 ? SG_BFIELD_RZ : SG_BFIELD_XYZ, n,
                          field, error));
    memcpy((*field)->to_grid, to_grid, sizeof to_grid);
    const uint64_t first = cursor->at,
                   bytes = layout.axes * (uint64_t)layout.width;
    for (uint32_t node = 0; node < field_node_count(*field); node++) {
        const uint32_t *size = (*field)->n;
        const uint32_t at[3] = {node / size[2] / size[1],
                                node / size[2] % size[1], node % size[2]};
        cursor->at = first + stored_node(&layout, at) * bytes;
        for (uint32_t i = 0; i < 3; i += stride_of(&layout)) {
            double b = 0;
            SG_TRY(take_finite(cursor, layout.width, &b, 1, error));
            field_node(*field, at[0], at[1], at[2])[i] =
                (float)(b * cursor->units[FIELD_UNIT]);
        }
    }
    cursor->at = first + layout.n[0] * layout.n[1] * layout.n[2] * bytes;
    return SG_OK;
}

bool is_covfie(const sg_buffer_t *content)
{
    return peek(&(cursor_t){.content = content}, 0, 4) == OPEN;
}

sg_status_t read_covfie(const sg_buffer_t *content, const double given[UNITS],
                        sg_bfield_t **field, sg_error_t *error)
{
    cursor_t cursor = {.content = content};
    for (int i = 0; i < UNITS; i++) {
        cursor.units[i] = given[i] > 0 ? given[i] : 1;
    }
    SG_TRY(open_block(&cursor, FILE_BLOCK, "a covfie file", error));
    SG_TRY(mark_at(&cursor, 0, OPEN, CONSTANT)
               ? read_constant(&cursor, field, error)
               : read_grid(&cursor, field, error));
    while (cursor.depth) {
        SG_TRY(take_mark(&cursor, CLOSE, cursor.open[--cursor.depth] + CLOSING,
                         "the end of a block", error));
    }
    return SG_OK;
}
