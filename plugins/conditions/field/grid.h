/* A "field" block in the making, and the units that its nodes come in. */
#ifndef SAGITTA_FIELD_GRID_H
#define SAGITTA_FIELD_GRID_H

#include <sagitta/text/buffer.h>

#include <sagitta/physics/field.h>
#include <sagitta/physics/units.h>

#define MAX_NODES (1u << 27)
#define OFF_GRID 0.02 /* of a step: what rounded coordinates may be off by */

enum { LENGTH_UNIT, FIELD_UNIT, UNITS };

/* What takes values in this unit to mm, or to GeV / (e mm). */
sg_status_t unit_factor(const char *text, size_t length, int quantity,
                        double *factor, sg_error_t *error);

sg_status_t field_check_size(const uint64_t n[3], sg_error_t *error);

/* A block with zeroed nodes; `n` is all zero for a constant field. */
sg_status_t field_allocate(uint32_t kind, const uint64_t n[3],
                           sg_bfield_t **field, sg_error_t *error);

SG_HOST_INLINE uint32_t field_node_count(const sg_bfield_t *field)
{
    return field->n[0] * field->n[1] * field->n[2];
}

SG_HOST_INLINE float *field_node(sg_bfield_t *field, uint32_t i, uint32_t j,
                                 uint32_t k)
{
    sg_bfield_node_t *nodes = (sg_bfield_node_t *)(field + 1);
    return nodes[(i * field->n[1] + j) * field->n[2] + k].b;
}

/* Spreads the nodes of an axis evenly from `low` to `high`. */
SG_HOST_INLINE void field_set_axis(sg_bfield_t *field, uint32_t axis,
                                   double low, double high)
{
    field->to_grid[axis][axis] = (field->n[axis] - 1) / (high - low);
    field->to_grid[axis][3] = -low * field->to_grid[axis][axis];
}

/* Whether an axis ends at 0, or half a step short of it. */
bool field_is_half(const sg_bfield_t *field, uint32_t axis);

/* Adds the mirror image along such an axis. */
sg_status_t field_mirror(sg_bfield_t **field, uint32_t axis, sg_error_t *error);

#endif
