/* Text maps: a node per line, in any order, that make up a regular grid. */
#include "maps.h"

#include "text/csv.h"
#include "text/file.h"
#include "text/number.h"

#include <inttypes.h>
#include <strings.h>

#define BLANKS " \t"
#define GAPS BLANKS "\";,|"
#define COMMENTS "#%"
#define OFF_GRID 0.02 /* of a step: what rounded coordinates may be off by */

/* An r-z map has r in place of x, and nothing in y. */
typedef struct {
    double position[3];
    float b[3];
    uint32_t line;
} node_t;

typedef struct {
    sg_buffer_t nodes;
    uint32_t columns;
    uint32_t named;    /* the columns of a header among blanks, or 0 */
    uint32_t order[6]; /* where each of a line's numbers belongs */
} table_t;

static const char *const forms[][6] = {{"x", "y", "z", "bx", "by", "bz"},
                                       {"r", "z", "br", "bz"}};

typedef struct {
    double low, high;
    uint32_t count;
    bool mirrored;
} axis_t;

static bool starts_with_number(const char *text)
{
    sg_decimal_t number;
    text += strspn(text, BLANKS "\"");
    return sg_scan_decimal(text, '.', &number) != NULL;
}

/* Commas separate, unless the line shows that they are decimal marks. */
static sg_status_t split_line(const char *text, double values[6],
                              uint32_t *count, sg_error_t *error)
{
    const bool decimal_comma = strchr(text, ';') && strchr(text, ',');
    const char *gaps = decimal_comma ? BLANKS "\";" : GAPS;
    for (*count = 0; *(text += strspn(text, gaps)) && *text != '#'; ++*count) {
        sg_decimal_t number;
        const char *end =
            sg_scan_decimal(text, decimal_comma ? ',' : '.', &number);
        const double value = end ? sg_decimal_to_f64(&number) : 0;
        if (!end || (*end && !strchr(gaps, *end)) || sg_abs(value) > SG_ANY) {
            const size_t length = strcspn(text, gaps);
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found \"%.*s\", expected a finite number",
                           length < 40 ? (int)length : 40, text);
        }
        values[*count < 6 ? *count : 0] = value;
        text = end;
    }
    return SG_OK;
}

static sg_status_t add_node(table_t *table, const double *v, uint64_t line,
                            sg_error_t *error)
{
    const uint32_t count = table->columns;
    node_t node = {.line = (uint32_t)line};
    for (uint32_t i = 0; i < count / 2; i++) {
        const uint32_t axis = count == 4 ? 2 * i : i;
        node.position[axis] = v[i];
        node.b[axis] = (float)(v[count / 2 + i] * SG_TESLA);
    }
    if (count == 4 && v[0] < 0) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found the radius %g, expected 0 or more", v[0]);
    }
    return sg_buffer_add(&table->nodes, &node, sizeof node, error);
}

static sg_status_t add_line(table_t *table, const sg_lines_t *lines,
                            sg_error_t *error)
{
    double found[6], v[6] = {0};
    uint32_t count = 0;
    SG_TRY(split_line(lines->text, found, &count, error));
    if (table->columns ? count != table->columns : count != 4 && count != 6) {
        return SG_FAIL(error, SG_ERROR_INPUT, "found %u numbers, expected %s",
                       count,
                       table->columns == 4   ? "4 as before (r z Br Bz)"
                       : table->columns == 6 ? "6 as before (x y z Bx By Bz)"
                                             : "x y z Bx By Bz, or r z Br Bz, "
                                               "with decimal points");
    }
    table->columns = count;
    for (uint32_t i = 0; i < count; i++) {
        v[count == table->named ? table->order[i] : i] = found[i];
    }
    return add_node(table, v, lines->number, error);
}

/* A line that has just a form's names, and perhaps their units, orders the
 * columns. */
static sg_status_t take_names(table_t *table, const char *text, uint32_t form,
                              sg_error_t *error)
{
    const uint32_t columns = form ? 4 : 6;
    uint32_t order[6], count = 0, seen = 0;
    sg_status_t units = SG_OK;
    for (size_t length = 0; *(text += strspn(text, GAPS COMMENTS));
         text += length) {
        length = 1 + strcspn(text + 1, GAPS "[(");
        if (strchr("[(", *text)) {
            units =
                units == SG_OK ? sg_csv_check_unit(text, length, error) : units;
            continue;
        }
        uint32_t i = 0;
        while (i < columns &&
               (strlen(forms[form][i]) != length ||
                strncasecmp(text, forms[form][i], length) != 0)) {
            i++;
        }
        if (i == columns || seen >> i & 1) {
            return SG_OK;
        }
        seen |= 1u << i;
        order[count++] = i;
    }
    if (count < columns) {
        return SG_OK;
    }
    memcpy(table->order, order, count * sizeof *order);
    table->named = count;
    return units;
}

/* Any text may come before the nodes, but only comments among them. */
static sg_status_t add_text(table_t *table, const sg_lines_t *lines,
                            sg_error_t *error)
{
    if (!table->nodes.bytes) {
        SG_TRY(take_names(table, lines->text, 0, error));
        return take_names(table, lines->text, 1, error);
    }
    const char *const first = lines->text + strspn(lines->text, GAPS);
    return !*first || strchr(COMMENTS, *first)
               ? SG_OK
               : SG_FAIL(error, SG_ERROR_INPUT,
                         "found \"%.40s\", expected a node's numbers, or a "
                         "comment after #",
                         lines->text);
}

static sg_status_t add_row(void *data, const sg_csv_row_t *row,
                           sg_error_t *error)
{
    table_t *const table = data;
    double v[6] = {0};
    for (uint32_t i = 0; i < table->columns; i++) {
        v[i] = row->values[i].f64;
        if (sg_abs(v[i]) > SG_ANY) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found %g, expected at most %g", v[i], SG_ANY);
        }
    }
    return add_node(table, v, row->line, error);
}

static sg_status_t read_lines(table_t *table, sg_lines_t *lines,
                              sg_error_t *error)
{
    for (;;) {
        SG_TRY(sg_lines_next(lines, error));
        if (!lines->text) {
            return SG_OK;
        }
        const sg_status_t status = starts_with_number(lines->text)
                                       ? add_line(table, lines, error)
                                       : add_text(table, lines, error);
        if (status != SG_OK) {
            sg_error_place(error, lines->path, lines->number);
            return status;
        }
    }
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Counts the distinct coordinates. Rounding may spell one in several ways, so
 * only a gap near the size of the widest one counts. */
static axis_t find_axis(const node_t *nodes, size_t count, uint32_t index,
                        double *sorted)
{
    for (size_t i = 0; i < count; i++) {
        sorted[i] = nodes[i].position[index];
    }
    qsort(sorted, count, sizeof *sorted, ascending);
    double widest = 0;
    for (size_t i = 1; i < count; i++) {
        const double gap = sorted[i] - sorted[i - 1];
        widest = gap > widest ? gap : widest;
    }
    axis_t axis = {sorted[0], sorted[count - 1], 1, false};
    for (size_t i = 1; i < count; i++) {
        axis.count += sorted[i] - sorted[i - 1] > OFF_GRID * widest;
    }
    return axis;
}

static sg_status_t find_axes(const table_t *table, bool mirror, axis_t axes[3],
                             sg_error_t *error)
{
    const size_t count = SG_BUFFER_COUNT(table->nodes, node_t);
    if (!count) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found no nodes, expected lines of x y z Bx By Bz or of "
                       "r z Br Bz, or a covfie file");
    }
    double *sorted = malloc(count * sizeof *sorted);
    if (!sorted) {
        return SG_NO_MEMORY(error);
    }
    for (uint32_t i = 0; i < 3; i++) {
        axes[i] =
            find_axis(SG_BUFFER_ITEMS(table->nodes, node_t), count, i, sorted);
        axes[i].mirrored =
            mirror && axes[i].low == 0 && (table->columns == 6 || i == 2);
    }
    free(sorted);
    if (axes[0].count < 2 || axes[2].count < 2 ||
        (table->columns == 6 && axes[1].count < 2) ||
        (double)axes[0].count * axes[1].count * axes[2].count !=
            (double)count) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "found %zu nodes on %u x %u x %u coordinates, expected a "
            "complete grid with two or more on each axis",
            count, axes[0].count, axes[1].count, axes[2].count);
    }
    if (mirror && !axes[0].mirrored && !axes[1].mirrored && !axes[2].mirrored) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found no axis that starts at 0, so there is nothing to "
                       "mirror");
    }
    return SG_OK;
}

static sg_status_t locate(const node_t *node, const axis_t axes[3],
                          uint32_t at[3], sg_error_t *error)
{
    for (int i = 0; i < 3; i++) {
        const axis_t *axis = &axes[i];
        const double step =
            axis->count > 1 ? (axis->high - axis->low) / (axis->count - 1) : 1;
        const double place = (node->position[i] - axis->low) / step;
        at[i] = (uint32_t)(place + 0.5);
        if (sg_abs(place - at[i]) > OFF_GRID) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found the coordinate %g, expected even steps of %g "
                           "from %g",
                           node->position[i], step, axis->low);
        }
    }
    return SG_OK;
}

/* Stores a node and its mirror images. A solenoid's Bx is odd in x and in z,
 * its By in y and in z, and its Bz is even. */
static sg_status_t place_node(sg_bfield_t *field, const node_t *node,
                              const axis_t axes[3], sg_error_t *error)
{
    uint32_t at[3];
    SG_TRY(locate(node, axes, at, error));
    for (uint32_t image = 0; image < 8; image++) {
        uint32_t to[3];
        float sign[3];
        bool exists = true;
        for (uint32_t i = 0; i < 3; i++) {
            const bool flipped = image >> i & 1;
            const uint32_t middle = axes[i].mirrored ? axes[i].count - 1 : 0;
            exists &= !flipped || (axes[i].mirrored && at[i] > 0);
            to[i] = flipped ? middle - at[i] : middle + at[i];
            sign[i] = flipped ? -1.0f : 1.0f;
        }
        if (!exists) {
            continue;
        }
        float *b = field_node(field, to[0], to[1], to[2]);
        if (b[3] != 0) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found a node that an earlier line has already");
        }
        b[0] = sign[0] * sign[2] * node->b[0];
        b[1] = sign[1] * sign[2] * node->b[1];
        b[2] = node->b[2];
        b[3] = 1; /* the padding marks it as taken */
    }
    return SG_OK;
}

static sg_status_t make_grid(const table_t *table, bool mirror,
                             sg_bfield_t **field, uint64_t *line,
                             sg_error_t *error)
{
    axis_t axes[3];
    uint64_t n[3];
    SG_TRY(find_axes(table, mirror, axes, error));
    for (int i = 0; i < 3; i++) {
        n[i] = axes[i].mirrored ? 2 * axes[i].count - 1 : axes[i].count;
    }
    SG_TRY(field_allocate(table->columns == 4 ? SG_BFIELD_RZ : SG_BFIELD_XYZ, n,
                          field, error));
    for (uint32_t i = 0; i < 3; i++) {
        if (n[i] > 1) {
            field_set_axis(*field, i,
                           axes[i].mirrored ? -axes[i].high : axes[i].low,
                           axes[i].high);
        }
    }
    const node_t *nodes = SG_BUFFER_ITEMS(table->nodes, node_t);
    for (size_t i = 0; i < SG_BUFFER_COUNT(table->nodes, node_t); i++) {
        *line = nodes[i].line;
        SG_TRY(place_node(*field, &nodes[i], axes, error));
    }
    return SG_OK;
}

/* CSV with a header that names the columns, or else numbers in their order. */
static sg_status_t read_table(table_t *table, const char *path,
                              sg_error_t *error)
{
    for (uint32_t form = 0; form < SG_COUNT(forms); form++) {
        sg_csv_column_t columns[6];
        const uint32_t count = form ? 4 : 6;
        for (uint32_t i = 0; i < count; i++) {
            columns[i] = (sg_csv_column_t){forms[form][i], SG_CSV_F64, false};
        }
        const sg_status_t status =
            sg_csv_read(path, columns, count, NULL, NULL, error);
        if (status != SG_ERROR_INPUT) {
            SG_TRY(status);
            table->columns = count;
            return sg_csv_read(path, columns, count, add_row, table, error);
        }
    }
    sg_lines_t lines;
    sg_status_t status = sg_lines_open(&lines, path, error);
    if (status == SG_OK) {
        status = read_lines(table, &lines, error);
    }
    sg_lines_close(&lines);
    return status;
}

sg_status_t read_text_map(const char *path, bool mirror, sg_bfield_t **field,
                          sg_error_t *error)
{
    table_t table = {0};
    sg_status_t status = read_table(&table, path, error);
    if (status == SG_OK) {
        uint64_t line = 0;
        status = make_grid(&table, mirror, field, &line, error);
        if (status != SG_OK) {
            sg_error_place(error, path, line);
        }
    }
    free(table.nodes.data);
    return status;
}
