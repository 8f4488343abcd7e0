/* Text maps: a node per line, in any order, that make up a regular grid. */
#include "maps.h"
#include "text_header.h"

#include <sagitta/text/csv.h>
#include <sagitta/text/file.h>
#include <sagitta/text/number.h>

typedef struct {
    double position[3];
    float b[3];
    uint32_t line;
} node_t;

typedef struct {
    const double *given;
    header_t header;
    double announced; /* the nodes of the header's grid, or 0 */
    uint32_t width;   /* the numbers on a line */
    columns_t columns;
    sg_buffer_t nodes;
    uint64_t line; /* of a fault */
} table_t;

typedef struct {
    double low, high;
    uint32_t count;
} axis_t;

static bool starts_with_number(const char *text)
{
    sg_decimal_t number;
    text += strspn(text, BLANKS "\"");
    return sg_scan_decimal(text, '.', &number) != NULL;
}

/* Commas separate, unless the line shows that they are decimal marks. */
static sg_status_t split_line(const char *text, double values[MAX_COLUMNS],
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
        values[*count < MAX_COLUMNS ? *count : 0] = value;
        text = end;
    }
    return SG_OK;
}

static sg_status_t add_node(table_t *table, const double *values, uint64_t line,
                            sg_error_t *error)
{
    const columns_t *columns = &table->columns;
    double v[6] = {0};
    for (int i = 0; i < 6; i++) {
        if (columns->columns[i] != SG_NONE) {
            v[i] = values[columns->columns[i]] * columns->factors[i];
        }
        if (sg_abs(v[i]) > SG_ANY) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "found %g, expected at most %g", v[i], SG_ANY);
        }
    }
    if (columns->is_rz && v[X] < 0) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found the radius %g, expected 0 or more", v[X]);
    }
    const node_t node = {{v[X], v[Y], v[Z]},
                         {(float)v[BX], (float)v[BY], (float)v[BZ]},
                         (uint32_t)line};
    return sg_buffer_add(&table->nodes, &node, sizeof node, error);
}

/* Only comments may stand among the nodes. */
static sg_status_t add_line(table_t *table, const sg_lines_t *lines,
                            sg_error_t *error)
{
    table->line = lines->number;
    if (!starts_with_number(lines->text)) {
        const char *const first = lines->text + strspn(lines->text, GAPS);
        return !*first || strchr(COMMENTS, *first)
                   ? SG_OK
                   : SG_FAIL(error, SG_ERROR_INPUT,
                             "found \"%.40s\", expected a node's numbers, or a "
                             "comment after #",
                             lines->text);
    }
    double values[MAX_COLUMNS];
    uint32_t count = 0;
    SG_TRY(split_line(lines->text, values, &count, error));
    if (!table->width) {
        table->width = count;
        SG_TRY(header_order(&table->header, count, &table->columns,
                            &table->line, error));
        SG_TRY(header_units(&table->header, table->given, &table->columns,
                            &table->line, error));
        table->line = lines->number;
    }
    if (count != table->width) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %u numbers, expected %u as before", count,
                       table->width);
    }
    return add_node(table, values, lines->number, error);
}

/* Sets `*first` to the line of the first node. Any text may come before it, and
 * so may the grid's size, which numbered columns then follow. */
static sg_status_t read_header(table_t *table, sg_lines_t *lines,
                               uint64_t *first, sg_error_t *error)
{
    double size[MAX_COLUMNS] = {0};
    uint32_t count = 0;
    for (;;) {
        SG_TRY(sg_lines_next(lines, error));
        if (!lines->text) {
            return SG_OK;
        }
        if (header_add_numbered(&table->header, lines->text, lines->number)) {
            table->announced = size[0] * size[1] * size[2];
            *first = 0;
        } else if (!starts_with_number(lines->text)) {
            if (!*first) {
                header_add(&table->header, lines->text, lines->number);
            }
        } else if (*first) {
            return SG_OK;
        } else {
            *first = lines->number;
            if (table->header.is_numbered ||
                split_line(lines->text, size, &count, error) != SG_OK) {
                return SG_OK;
            }
        }
    }
}

static sg_status_t read_nodes(table_t *table, sg_lines_t *lines, uint64_t first,
                              sg_error_t *error)
{
    for (;;) {
        SG_TRY(sg_lines_next(lines, error));
        if (!lines->text) {
            return SG_OK;
        }
        const sg_status_t status = first && lines->number >= first
                                       ? add_line(table, lines, error)
                                       : SG_OK;
        SG_TRY(sg_in_line(status, lines->path, table->line, error));
    }
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return SG_ORDER(a, b);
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
    axis_t axis = {sorted[0], sorted[count - 1], 1};
    for (size_t i = 1; i < count; i++) {
        axis.count += sorted[i] - sorted[i - 1] > OFF_GRID * widest;
    }
    return axis;
}

static sg_status_t find_axes(const table_t *table, axis_t axes[3],
                             sg_error_t *error)
{
    const size_t count = SG_BUFFER_COUNT(table->nodes, node_t);
    if (!count) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found no nodes, expected lines of x y z Bx By Bz or of "
                       "r z Br Bz, or a covfie file");
    }
    double *sorted = malloc(count * sizeof *sorted);
    SG_GOT(sorted);
    for (uint32_t i = 0; i < 3; i++) {
        axes[i] =
            find_axis(SG_BUFFER_ITEMS(table->nodes, node_t), count, i, sorted);
    }
    free(sorted);
    if (axes[0].count < 2 || axes[2].count < 2 ||
        (!table->columns.is_rz && axes[1].count < 2) ||
        (double)axes[0].count * axes[1].count * axes[2].count !=
            (double)count) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "found %zu nodes on %u x %u x %u coordinates, expected a "
            "complete grid with two or more on each axis",
            count, axes[0].count, axes[1].count, axes[2].count);
    }
    if (table->announced > 0 && table->announced != (double)count) {
        return SG_FAIL(
            error, SG_ERROR_INPUT,
            "found %zu nodes, expected the %.0f of its header; is it cut off?",
            count, table->announced);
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

static sg_status_t place_node(sg_bfield_t *field, const node_t *node,
                              const axis_t axes[3], sg_error_t *error)
{
    uint32_t at[3];
    SG_TRY(locate(node, axes, at, error));
    float *b = field_node(field, at[0], at[1], at[2]);
    if (b[3] != 0) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found a node that an earlier line has already");
    }
    memcpy(b, node->b, sizeof node->b);
    b[3] = 1; /* the padding marks it as taken */
    return SG_OK;
}

static sg_status_t make_grid(table_t *table, sg_bfield_t **field,
                             sg_error_t *error)
{
    axis_t axes[3];
    table->line = 0;
    SG_TRY(find_axes(table, axes, error));
    const uint64_t n[3] = {axes[0].count, axes[1].count, axes[2].count};
    SG_TRY(field_allocate(table->columns.is_rz ? SG_BFIELD_RZ : SG_BFIELD_XYZ,
                          n, field, error));
    for (uint32_t i = 0; i < 3; i++) {
        if (n[i] > 1) {
            field_set_axis(*field, i, axes[i].low, axes[i].high);
        }
    }
    const node_t *nodes = SG_BUFFER_ITEMS(table->nodes, node_t);
    for (size_t i = 0; i < SG_BUFFER_COUNT(table->nodes, node_t); i++) {
        table->line = nodes[i].line;
        SG_TRY(place_node(*field, &nodes[i], axes, error));
    }
    return SG_OK;
}

static sg_status_t add_row(void *data, const sg_csv_row_t *row,
                           sg_error_t *error)
{
    table_t *const table = data;
    double values[6] = {0};
    for (uint32_t i = 0; i < table->width; i++) {
        values[i] = row->values[i].f64;
    }
    return add_node(table, values, row->line, error);
}

/* Reads the file if it is CSV with these columns, among any others. */
static sg_status_t try_csv(table_t *table, const char *path,
                           const char *const *names, uint32_t count,
                           sg_error_t *error)
{
    sg_csv_column_t columns[6];
    for (uint32_t i = 0; i < count; i++) {
        columns[i] =
            (sg_csv_column_t){names[i], SG_CSV_F64, false, SG_UNIT_ANY};
    }
    if (table->width || table->header.listed.count >= count ||
        sg_csv_read(path, columns, count, NULL, NULL, error) != SG_OK) {
        return SG_OK;
    }
    table->width = count;
    SG_TRY(header_order(&(header_t){0}, count, &table->columns, &table->line,
                        error));
    const sg_status_t status = header_units(
        &table->header, table->given, &table->columns, &table->line, error);
    SG_TRY(sg_in_line(status, path, table->line, error));
    return sg_csv_read(path, columns, count, add_row, table, error);
}

static sg_status_t read_table(table_t *table, sg_lines_t *lines,
                              const char *path, sg_error_t *error)
{
    static const char *const xyz[] = {"x", "y", "z", "bx", "by", "bz"};
    static const char *const rz[] = {"r", "z", "br", "bz"};
    uint64_t first = 0;
    SG_TRY(sg_lines_open(lines, path, error));
    SG_TRY(read_header(table, lines, &first, error));
    SG_TRY(try_csv(table, path, xyz, SG_COUNT(xyz), error));
    SG_TRY(try_csv(table, path, rz, SG_COUNT(rz), error));
    if (table->width) {
        return SG_OK;
    }
    sg_lines_close(lines);
    SG_TRY(sg_lines_open(lines, path, error));
    return read_nodes(table, lines, first, error);
}

sg_status_t read_text_map(const char *path, const double given[UNITS],
                          sg_bfield_t **field, sg_error_t *error)
{
    table_t table = {.given = given};
    sg_lines_t lines;
    sg_status_t status = read_table(&table, &lines, path, error);
    sg_lines_close(&lines);
    if (status == SG_OK) {
        status = make_grid(&table, field, error);
        status = sg_in_line(status, path, table.line, error);
    }
    free(table.nodes.data);
    return status;
}
