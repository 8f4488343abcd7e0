#include "tally.h"

#include <inttypes.h>
#include <math.h>

/* Shares hold over all events together, but good events must not hide a bad
 * one: it may exceed its allowance only this many times, plus as many rows. */
#define EVENT_SLACK 10

#define NOTE(rules, finding, ...)                                              \
    do {                                                                       \
        if ((finding).count++ == 0) {                                          \
            SG_PRINT(&(rules)->heap, (finding).first, __VA_ARGS__);            \
        }                                                                      \
    } while (0)

typedef struct {
    rules_t *rules;
    rule_t *rule;
    sheet_t sheets[2];
    bool *outside; /* by row of side A */
} event_t;

typedef struct {
    uint32_t at[2];
    tolerance_t tolerance;
    bool whole;           /* compared as 64-bit integers */
    uint32_t diagonal[2]; /* of a covariance, on side A; or SG_NONE */
} column_t;

static sg_status_t get_column_tally(event_t *event, const char *name,
                                    column_tally_t **found, sg_error_t *error)
{
    column_tally_t **link = &event->rule->tally->columns;
    while (*link && strcmp((*link)->name, name) != 0) {
        link = &(*link)->next;
    }
    if (!*link) {
        SG_NEW(&event->rules->heap, *link, 1);
        SG_PRINT(&event->rules->heap, (*link)->name, "%s", name);
    }
    *found = *link;
    return SG_OK;
}

/* The last two characters of a covariance's name are its indices. */
static uint32_t diagonal_of(const sheet_t *sheet, const char *name, int which)
{
    const int stem = (int)strlen(name) - 2;
    char diagonal[128];
    if (stem < 0) {
        return SG_NONE;
    }
    (void)snprintf(diagonal, sizeof diagonal, "%.*s%c%c", stem, name,
                   name[stem + which], name[stem + which]);
    return sheet_column(sheet, diagonal);
}

static column_t describe(const event_t *event, const char *name)
{
    const sheet_t *sheets = event->sheets;
    column_t column = {
        .at = {sheet_column(&sheets[0], name), sheet_column(&sheets[1], name)}};
    tolerance_t *const own = rule_tolerance(event->rule, name);
    const bool fractional = sheets[0].fractional[column.at[0]] ||
                            sheets[1].fractional[column.at[1]];
    if (own) {
        own->setting = NULL;
        column.tolerance = *own;
    } else if (fractional) {
        column.tolerance = event->rules->fallback;
    }
    column.whole = !fractional && column.tolerance.absolute == 0 &&
                   column.tolerance.relative == 0;
    for (int i = 0; i < 2; i++) {
        column.diagonal[i] = column.tolerance.covariance
                                 ? diagonal_of(&sheets[0], name, i)
                                 : SG_NONE;
    }
    return column;
}

static double allowance(const column_t *column, const cell_t *row, double a,
                        double b)
{
    const uint32_t *const diagonal = column->diagonal;
    const double scale =
        diagonal[0] != SG_NONE && diagonal[1] != SG_NONE
            ? sqrt(fabs(row[diagonal[0]].number * row[diagonal[1]].number))
            : fmax(fabs(a), fabs(b));
    return column->tolerance.absolute + column->tolerance.relative * scale;
}

typedef struct {
    char text[40];
} shown_t;

static shown_t show(cell_t cell)
{
    shown_t shown = {"no finite number"};
    if (cell.number >= 0x1p53 && cell.number == (double)cell.identity) {
        (void)snprintf(shown.text, sizeof shown.text, "%" PRIu64,
                       cell.identity);
    } else if (!isnan(cell.number)) {
        (void)snprintf(shown.text, sizeof shown.text, "%.15g", cell.number);
    }
    return shown;
}

static sg_status_t compare_column(event_t *event, const column_t *column,
                                  column_tally_t *tally, sg_error_t *error)
{
    const sheet_t *sheets = event->sheets;
    const double period = column->tolerance.period;
    for (uint32_t row = 0; row < sheets[0].n_rows; row++) {
        const uint32_t other = event->rule->pairs->partner[0][row];
        if (other >= EXCUSED) {
            continue;
        }
        const cell_t *const cells = sheet_row(&sheets[0], row);
        const cell_t a = cells[column->at[0]];
        const cell_t b = sheet_row(&sheets[1], other)[column->at[1]];
        if (a.identity == b.identity && !islessgreater(a.number, b.number)) {
            continue;
        }
        const double difference =
            fabs(period > 0 ? remainder(a.number - b.number, period)
                            : a.number - b.number);
        const double allowed = allowance(column, cells, a.number, b.number);
        tally->largest = fmax(tally->largest, difference);
        if (column->whole || !(difference <= allowed) || isinf(difference)) {
            event->outside[row] = true;
            const shown_t shown[] = {show(a), show(b)};
            NOTE(event->rules, tally->outside,
                 "%s at %s:%" PRIu64 " and %s at %s:%" PRIu64 " (%.3g allowed)",
                 shown[0].text, sheets[0].path, sheet_line(&sheets[0], row),
                 shown[1].text, sheets[1].path, sheet_line(&sheets[1], other),
                 fmax(allowed, 0));
        }
    }
    return SG_OK;
}

static sg_status_t compare_columns(event_t *event, int side, sg_error_t *error)
{
    const sheet_t *own = &event->sheets[side], *other = &event->sheets[!side];
    for (uint32_t i = 0; i < own->n_columns; i++) {
        const char *const name = own->columns[i].name;
        tolerance_t *const tolerance = rule_tolerance(event->rule, name);
        column_tally_t *tally = NULL;
        SG_TRY(get_column_tally(event, name, &tally, error));
        if (tolerance && tolerance->ignore) {
            tolerance->setting = NULL;
        } else if (sheet_column(other, name) == SG_NONE) {
            NOTE(event->rules, tally->missing, "%s", other->path);
        } else if (side == 0) {
            const column_t column = describe(event, name);
            SG_TRY(compare_column(event, &column, tally, error));
        }
    }
    return SG_OK;
}

static bool is_far_off(uint64_t good, uint64_t all, double share)
{
    return share < 1 &&
           (double)(all - good) > EVENT_SLACK * (1 + (1 - share) * (double)all);
}

static sg_status_t count_rows(event_t *event, sg_error_t *error)
{
    const rule_t *rule = event->rule;
    const pairs_t *pairs = rule->pairs;
    tally_t *const tally = rule->tally;
    uint64_t n_pairs = 0, n_within = 0;
    for (uint32_t row = 0; row < pairs->n_rows[0]; row++) {
        n_pairs += pairs->partner[0][row] < EXCUSED;
        n_within += pairs->partner[0][row] < EXCUSED && !event->outside[row];
    }
    bool bad = is_far_off(n_within, n_pairs, rule->within);
    for (int i = 0; i < 2; i++) {
        const sheet_t *sheet = &event->sheets[i];
        tally->n_rows[i] += pairs->n_rows[i];
        tally->n_units[i] += pairs->n_units[i];
        bad |= is_far_off(pairs->n_common, pairs->n_units[i], rule->common);
        if (pairs->lonely[i] != SG_NONE) {
            NOTE(event->rules, tally->lonely[i], "%s:%" PRIu64, sheet->path,
                 sheet_line(sheet, pairs->lonely[i]));
        }
    }
    if (bad) {
        NOTE(event->rules, tally->bad_events, "%s", event->sheets[0].path);
    }
    tally->n_events++;
    tally->n_common += pairs->n_common;
    tally->n_pairs += n_pairs;
    tally->n_within += n_within;
    return SG_OK;
}

static sg_status_t compare_files(event_t *event, const char *const paths[2],
                                 sg_heap_t *scratch, sg_error_t *error)
{
    for (int i = 0; i < 2; i++) {
        SG_TRY(sheet_read(scratch, paths[i], &event->sheets[i], error));
    }
    SG_NEW(scratch, event->outside, event->sheets[0].n_rows);
    SG_NEW(scratch, event->rule->pairs, 1);
    SG_TRY(pairs_find(scratch, event->rule, event->sheets, event->rule->pairs,
                      error));
    for (int i = 0; i < 2; i++) {
        SG_TRY(compare_columns(event, i, error));
    }
    return count_rows(event, error);
}

sg_status_t tally_add(rules_t *rules, rule_t *rule, const char *const paths[2],
                      sg_heap_t *scratch, sg_error_t *error)
{
    if (!rule->tally) {
        SG_NEW(&rules->heap, rule->tally, 1);
    }
    if (!paths[0] || !paths[1]) {
        NOTE(rules, rule->tally->missing_files, "%s", paths[!paths[0]]);
        return SG_OK;
    }
    event_t event = {.rules = rules, .rule = rule};
    const sg_status_t status = compare_files(&event, paths, scratch, error);
    sheet_free(&event.sheets[0]);
    sheet_free(&event.sheets[1]);
    return status;
}
