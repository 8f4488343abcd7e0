/* The ways to make a "field" block. The caller frees `*field`, after a failure
 * too. */
#ifndef SAGITTA_FIELD_MAPS_H
#define SAGITTA_FIELD_MAPS_H

#include "text/buffer.h"

#include <sagitta/physics/field.h>
#include <sagitta/physics/units.h>

#define MAX_NODES (1u << 27)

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

bool is_covfie(const sg_buffer_t *content);
sg_status_t read_covfie(const sg_buffer_t *content, sg_bfield_t **field,
                        sg_error_t *error);

sg_status_t read_text_map(const char *path, bool mirror, sg_bfield_t **field,
                          sg_error_t *error);

/* A thin coil around the z axis with the field `central` at the origin. The
 * table reaches `reach` beyond it, in r and in z. */
sg_status_t tabulate_solenoid(double radius, double length, double reach,
                              double central, sg_bfield_t **field,
                              sg_error_t *error);

#endif
