/* The lookups of sagitta/physics/field.h, which includes this file once for
 * each precision. A NULL `gradient` costs nothing once these are inlined. */
#ifdef SG_B_REAL

/* A position along one axis of the grid. */
typedef struct {
    uint32_t node;      /* the one below */
    SG_B_REAL fraction; /* of the way to the next */
    SG_B_REAL inside;   /* 1, or 0 beyond the edge */
} SG_B(sg_bfield_cell);

SG_INLINE SG_B(sg_bfield_cell)
    SG_B(sg_bfield_locate)(const sg_bfield_t *field, uint32_t axis,
                           const SG_B_REAL position[3])
{
    const SG_B_REAL *row = field->SG_B(to_grid)[axis];
    const SG_B_REAL last = (SG_B_REAL)(field->n[axis] - 1);
    const SG_B_REAL at = row[0] * position[0] + row[1] * position[1] +
                         row[2] * position[2] + row[3];
    const SG_B_REAL clamped = at > 0 ? (at < last ? at : last) : 0;
    SG_B(sg_bfield_cell) cell;
    cell.node = sg_min_u32((uint32_t)clamped, field->n[axis] - 2);
    cell.fraction = clamped - (SG_B_REAL)cell.node;
    cell.inside = (SG_B_REAL)(at == clamped);
    return cell;
}

/* Interpolates between two neighbouring nodes and the two that are `stride`
 * further on. Gives the value and its slopes across and along the pairs. */
SG_INLINE void SG_B(sg_bfield_patch)(const sg_bfield_node_t *nodes,
                                     uint32_t stride, SG_B_REAL across,
                                     SG_B_REAL along, SG_B_REAL value[3],
                                     SG_B_REAL d_across[3],
                                     SG_B_REAL d_along[3])
{
    const sg_bfield_node_t n00 = nodes[0], n01 = nodes[1];
    const sg_bfield_node_t n10 = nodes[stride], n11 = nodes[stride + 1];
    for (int i = 0; i < 3; i++) {
        const SG_B_REAL rise0 = (SG_B_REAL)n01.b[i] - (SG_B_REAL)n00.b[i];
        const SG_B_REAL rise1 = (SG_B_REAL)n11.b[i] - (SG_B_REAL)n10.b[i];
        const SG_B_REAL low = (SG_B_REAL)n00.b[i] + along * rise0;
        d_across[i] = (SG_B_REAL)n10.b[i] + along * rise1 - low;
        d_along[i] = rise0 + across * (rise1 - rise0);
        value[i] = low + across * d_across[i];
    }
}

SG_INLINE void SG_B(sg_bfield_xyz)(const sg_bfield_t *field,
                                   const sg_bfield_node_t *nodes,
                                   const SG_B_REAL position[3], SG_B_REAL b[3],
                                   SG_B_REAL *gradient)
{
    const SG_B(sg_bfield_cell) x = SG_B(sg_bfield_locate)(field, 0, position);
    const SG_B(sg_bfield_cell) y = SG_B(sg_bfield_locate)(field, 1, position);
    const SG_B(sg_bfield_cell) z = SG_B(sg_bfield_locate)(field, 2, position);
    const uint32_t ny = field->n[1], nz = field->n[2];
    nodes += (x.node * ny + y.node) * nz + z.node;
    SG_B_REAL value[2][3], dy[2][3], dz[2][3];
    for (uint32_t side = 0; side < 2; side++) {
        SG_B(sg_bfield_patch)
        (nodes + side * ny * nz, nz, y.fraction, z.fraction, value[side],
         dy[side], dz[side]);
    }
    for (int i = 0; i < 3; i++) {
        const SG_B_REAL by_x = value[1][i] - value[0][i];
        const SG_B_REAL by_y = dy[0][i] + x.fraction * (dy[1][i] - dy[0][i]);
        const SG_B_REAL by_z = dz[0][i] + x.fraction * (dz[1][i] - dz[0][i]);
        b[i] = value[0][i] + x.fraction * by_x;
        for (int j = 0; gradient && j < 3; j++) {
            gradient[3 * i + j] = by_x * x.inside * field->SG_B(to_grid)[0][j] +
                                  by_y * y.inside * field->SG_B(to_grid)[1][j] +
                                  by_z * z.inside * field->SG_B(to_grid)[2][j];
        }
    }
}

SG_INLINE void SG_B(sg_bfield_rz)(const sg_bfield_t *field,
                                  const sg_bfield_node_t *nodes,
                                  const SG_B_REAL position[3], SG_B_REAL b[3],
                                  SG_B_REAL *gradient)
{
    const SG_B_REAL radius =
        SG_B(sg_sqrt)(position[0] * position[0] + position[1] * position[1]);
    const SG_B_REAL at[3] = {radius, 0, position[2]};
    const SG_B(sg_bfield_cell) r = SG_B(sg_bfield_locate)(field, 0, at);
    const SG_B(sg_bfield_cell) z = SG_B(sg_bfield_locate)(field, 2, at);
    SG_B_REAL value[3], dr[3], dz[3];
    SG_B(sg_bfield_patch)
    (nodes + (r.node * field->n[2] + z.node), field->n[2], r.fraction,
     z.fraction, value, dr, dz);
    const SG_B_REAL inverse = radius > 0 ? 1 / radius : 0;
    const SG_B_REAL c = position[0] * inverse, s = position[1] * inverse;
    b[0] = value[0] * c;
    b[1] = value[0] * s;
    b[2] = value[2];
    if (gradient) {
        const SG_B_REAL per_r = r.inside * field->SG_B(to_grid)[0][0];
        const SG_B_REAL per_z = z.inside * field->SG_B(to_grid)[2][2];
        const SG_B_REAL radial = dr[0] * per_r;
        const SG_B_REAL turning = radius > 0 ? value[0] * inverse : radial;
        gradient[0] = turning + (radial - turning) * c * c;
        gradient[1] = gradient[3] = (radial - turning) * c * s;
        gradient[4] = turning + (radial - turning) * s * s;
        gradient[2] = dz[0] * per_z * c;
        gradient[5] = dz[0] * per_z * s;
        gradient[6] = dr[2] * per_r * c;
        gradient[7] = dr[2] * per_r * s;
        gradient[8] = dz[2] * per_z;
    }
}

/* `field` may be a copy of the header among a kernel's arguments, which a GPU
 * reads fastest. */
SG_INLINE void SG_B(sg_bfield_lookup)(const sg_bfield_t *field,
                                      const sg_bfield_node_t *nodes,
                                      const SG_B_REAL position[3],
                                      SG_B_REAL b[3], SG_B_REAL *gradient)
{
    if (field->kind == SG_BFIELD_XYZ) {
        SG_B(sg_bfield_xyz)(field, nodes, position, b, gradient);
    } else if (field->kind == SG_BFIELD_RZ) {
        SG_B(sg_bfield_rz)(field, nodes, position, b, gradient);
    } else {
        for (int i = 0; i < 3; i++) {
            b[i] = field->SG_B(constant)[i];
        }
        for (int i = 0; gradient && i < 9; i++) {
            gradient[i] = 0;
        }
    }
}

SG_INLINE void SG_B(sg_bfield_gradient)(const sg_bfield_t *field,
                                        const SG_B_REAL position[3],
                                        SG_B_REAL b[3], SG_B_REAL *gradient)
{
    SG_B(sg_bfield_lookup)
    (field, sg_bfield_nodes(field), position, b, gradient);
}

SG_INLINE void SG_B(sg_bfield_at)(const sg_bfield_t *field,
                                  const SG_B_REAL position[3], SG_B_REAL b[3])
{
    SG_B(sg_bfield_gradient)(field, position, b, NULL);
}

#endif
