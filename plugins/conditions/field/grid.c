#include "grid.h"

#include <sagitta/text/units.h>

#include <inttypes.h>

sg_status_t unit_factor(const char *text, size_t length, int quantity,
                        double *factor, sg_error_t *error)
{
    sg_scale_t scale;
    double base = 1;
    if (quantity == LENGTH_UNIT) {
        SG_TRY(sg_unit_scale(text, length, "mm", &scale, error));
    } else if (sg_unit_scale(text, length, "GeV/mm", &scale, error) != SG_OK) {
        SG_TRY(sg_unit_scale(text, length, "T", &scale, error));
        base = SG_TESLA;
    }
    *factor = sg_scaled(base, scale);
    return SG_OK;
}

sg_status_t field_check_size(const uint64_t n[3], sg_error_t *error)
{
    if ((double)n[0] * (double)n[1] * (double)n[2] > MAX_NODES) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %" PRIu64 " x %" PRIu64 " x %" PRIu64
                       " nodes, which pass the limit of %u",
                       n[0], n[1], n[2], MAX_NODES);
    }
    return SG_OK;
}

sg_status_t field_allocate(uint32_t kind, const uint64_t n[3],
                           sg_bfield_t **field, sg_error_t *error)
{
    SG_TRY(field_check_size(n, error));
    *field = calloc(1, sizeof **field +
                           n[0] * n[1] * n[2] * sizeof(sg_bfield_node_t));
    SG_GOT(*field);
    (*field)->kind = kind;
    for (int i = 0; i < 3; i++) {
        (*field)->n[i] = (uint32_t)n[i];
    }
    return SG_OK;
}

/* The half steps from an axis's first node to 0. */
static double zero_at(const sg_bfield_t *field, uint32_t axis)
{
    return sg_floor(2 * field->to_grid[axis][3] + 0.5);
}

bool field_is_half(const sg_bfield_t *field, uint32_t axis)
{
    const double *row = field->to_grid[axis];
    const double zero = zero_at(field, axis), last = 2.0 * field->n[axis] - 2;
    return row[axis] != 0 && row[(axis + 1) % 3] == 0 &&
           row[(axis + 2) % 3] == 0 && sg_abs(row[3] - zero / 2) <= OFF_GRID &&
           (zero == 0 || zero == -1 || zero == last || zero == last + 1);
}

/* That of a solenoid, or of a dipole's gap. */
static uint32_t main_component(const sg_bfield_t *field)
{
    double b[3];
    sg_bfield_at(field, (double[3]){0}, b);
    const uint32_t across = sg_abs(b[1]) > sg_abs(b[0]);
    return field->kind == SG_BFIELD_XYZ && sg_abs(b[across]) > sg_abs(b[2])
               ? across
               : 2;
}

/* The main component is even along each axis. Each of the others is odd along
 * its own axis and along the main one. */
sg_status_t field_mirror(sg_bfield_t **field, uint32_t axis, sg_error_t *error)
{
    sg_bfield_t *half = *field, *whole = NULL;
    const int64_t zero = (int64_t)zero_at(half, axis), count = half->n[axis];
    const int64_t added = count - (zero % 2 == 0);
    const int64_t first = zero > 0 ? 0 : added;
    const uint32_t strongest = main_component(half);
    uint64_t n[3] = {half->n[0], half->n[1], half->n[2]};
    n[axis] += (uint64_t)added;
    SG_TRY(field_allocate(half->kind, n, &whole, error));
    memcpy(whole->to_grid, half->to_grid, sizeof half->to_grid);
    whole->to_grid[axis][3] = (double)(n[axis] - 1) / 2;
    for (uint32_t node = 0; node < field_node_count(whole); node++) {
        uint32_t at[3] = {node / whole->n[2] / whole->n[1],
                          node / whole->n[2] % whole->n[1], node % whole->n[2]};
        float *to = field_node(whole, at[0], at[1], at[2]);
        const int64_t own = at[axis] - first;
        const bool is_image = own < 0 || own >= count;
        at[axis] = (uint32_t)(is_image ? zero - own : own);
        const float *from = field_node(half, at[0], at[1], at[2]);
        for (uint32_t i = 0; i < 3; i++) {
            const bool is_odd = (i == axis) != (strongest == axis);
            to[i] = is_image && is_odd ? -from[i] : from[i];
        }
    }
    free(half);
    *field = whole;
    return SG_OK;
}
