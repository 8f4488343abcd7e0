#include "pairs.h"

/* A side's rows in the order of their keys. */
typedef struct {
    const sheet_t *sheet;
    uint32_t n_keys;
    uint64_t *keys; /* by row, then by key */
    uint32_t *order;
    uint32_t count, done;
} side_t;

/* The row's number on side A, or EXCUSED. */
static uint64_t renumber(const pairs_t *target, int side, uint64_t row)
{
    if (row >= target->n_rows[side]) {
        return row;
    }
    const uint32_t partner = target->partner[side][row];
    return partner >= EXCUSED ? EXCUSED : side ? partner : row;
}

static void resolve_references(const rule_t *rule, const sheet_t *sheet,
                               int side, uint32_t *partner)
{
    for (uint32_t column = 0; column < sheet->n_columns; column++) {
        const tolerance_t *t =
            rule_tolerance(rule, sheet->columns[column].name);
        const pairs_t *target = t && t->refers ? t->refers->pairs : NULL;
        for (uint32_t row = 0; target && row < sheet->n_rows; row++) {
            cell_t *const cell = &sheet_row(sheet, row)[column];
            if (cell->identity < target->n_rows[side]) {
                cell->identity = renumber(target, side, cell->identity);
                cell->number = (double)cell->identity;
                partner[row] =
                    cell->identity == EXCUSED ? EXCUSED : partner[row];
            }
        }
    }
}

static sg_status_t fill_keys(const rule_t *rule, side_t *side, int which,
                             uint32_t *partner, sg_error_t *error)
{
    const sheet_t *sheet = side->sheet;
    const pairs_t *leader = rule->follows ? rule->follows->pairs : NULL;
    for (uint32_t row = 0; !rule->n_keys && row < sheet->n_rows; row++) {
        /* A row beyond the leader's pairs only with its like. */
        side->keys[row] = !leader ? row
                          : row < leader->n_rows[which]
                              ? renumber(leader, which, row)
                              : (1ull << 32) + row - leader->n_rows[which];
        partner[row] = side->keys[row] == EXCUSED ? EXCUSED : partner[row];
    }
    for (uint32_t k = 0; k < rule->n_keys; k++) {
        char first[256];
        const char *second = strchr(rule->keys[k], '|');
        (void)snprintf(first, sizeof first, "%.*s",
                       (int)strcspn(rule->keys[k], "|"), rule->keys[k]);
        const uint32_t column = sheet_column(sheet, first);
        const uint32_t spare =
            second ? sheet_column(sheet, second + 1) : SG_NONE;
        if (column == SG_NONE) {
            return SG_FAIL(error, SG_ERROR_INPUT,
                           "%s: expected a column '%s', by which the rows of "
                           "'%s' are matched",
                           sheet->path, first, rule->name);
        }
        for (uint32_t row = 0; row < sheet->n_rows; row++) {
            const cell_t *cells = sheet_row(sheet, row);
            side->keys[(size_t)row * side->n_keys + k] =
                cells[spare != SG_NONE && cells[column].number < 0 ? spare
                                                                   : column]
                    .identity;
        }
    }
    return SG_OK;
}

static const uint64_t *keys_of(const side_t *side, uint32_t row)
{
    return side->keys + (size_t)row * side->n_keys;
}

static int key_order(const uint64_t *a, const uint64_t *b, uint32_t n_keys)
{
    for (uint32_t k = 0; k < n_keys; k++) {
        if (a[k] != b[k]) {
            return a[k] < b[k] ? -1 : 1;
        }
    }
    return 0;
}

static int by_keys(const void *left, const void *right, void *data)
{
    const side_t *side = data;
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const int order =
        key_order(keys_of(side, a), keys_of(side, b), side->n_keys);
    return order ? order : SG_ORDER(a, b);
}

static sg_status_t prepare(sg_heap_t *heap, const rule_t *rule, side_t *side,
                           int which, pairs_t *pairs, sg_error_t *error)
{
    const uint32_t n_rows = pairs->n_rows[which] = side->sheet->n_rows;
    side->n_keys = rule->n_keys ? rule->n_keys : 1;
    SG_NEW(heap, pairs->partner[which], n_rows);
    SG_NEW(heap, side->order, n_rows);
    SG_NEW(heap, side->keys, (size_t)n_rows * side->n_keys);
    uint32_t *const partner = pairs->partner[which];
    memset(partner, 0xff, n_rows * sizeof *partner);
    resolve_references(rule, side->sheet, which, partner);
    SG_TRY(fill_keys(rule, side, which, partner, error));
    for (uint32_t row = 0; row < n_rows; row++) {
        if (partner[row] != EXCUSED) {
            side->order[side->count++] = row;
        }
    }
    qsort_r(side->order, side->count, sizeof *side->order, by_keys, side);
    return SG_OK;
}

static const uint64_t *keys_at(const side_t *side, uint32_t ahead)
{
    return keys_of(side, side->order[side->done + ahead]);
}

/* The rows of the side's next unit. */
static uint32_t unit_size(const side_t *side, bool by_first_key)
{
    uint32_t size = side->done < side->count;
    while (by_first_key && side->done + size < side->count &&
           *keys_at(side, size) == *keys_at(side, 0)) {
        size++;
    }
    return size;
}

/* Takes the next unit from one side or from both. */
static void take_unit(const rule_t *rule, side_t sides[2], pairs_t *pairs)
{
    side_t *const a = &sides[0], *const b = &sides[1];
    const int order = a->done == a->count ? 1
                      : b->done == b->count
                          ? -1
                          : key_order(keys_at(a, 0), keys_at(b, 0),
                                      rule->by_first_key ? 1 : a->n_keys);
    const uint32_t sizes[] = {order > 0 ? 0 : unit_size(a, rule->by_first_key),
                              order < 0 ? 0 : unit_size(b, rule->by_first_key)};
    uint32_t alike = 0;
    while (alike < sizes[0] && alike < sizes[1] &&
           !key_order(keys_at(a, alike), keys_at(b, alike), a->n_keys)) {
        alike++;
    }
    const bool common = alike == sizes[0] && alike == sizes[1];
    pairs->n_common += common;
    for (uint32_t i = 0; common && i < alike; i++) {
        pairs->partner[0][a->order[a->done + i]] = b->order[b->done + i];
        pairs->partner[1][b->order[b->done + i]] = a->order[a->done + i];
    }
    for (int i = 0; i < 2; i++) {
        if (alike < sizes[i] && pairs->lonely[i] == SG_NONE) {
            pairs->lonely[i] = sides[i].order[sides[i].done + alike];
        }
        pairs->n_units[i] += sizes[i] > 0;
        sides[i].done += sizes[i];
    }
}

sg_status_t pairs_find(sg_heap_t *heap, const rule_t *rule, sheet_t sheets[2],
                       pairs_t *pairs, sg_error_t *error)
{
    *pairs = (pairs_t){.lonely = {SG_NONE, SG_NONE}};
    side_t sides[2] = {{.sheet = &sheets[0]}, {.sheet = &sheets[1]}};
    for (int i = 0; i < 2; i++) {
        SG_TRY(prepare(heap, rule, &sides[i], i, pairs, error));
    }
    while (sides[0].done < sides[0].count || sides[1].done < sides[1].count) {
        take_unit(rule, sides, pairs);
    }
    return SG_OK;
}
