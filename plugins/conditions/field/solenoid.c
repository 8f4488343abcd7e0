/* The field of a thin solenoid, in the closed form that uses Bulirsch's
 * complete elliptic integral. */
#include "maps.h"

#define STEPS_PER_RADIUS 100.5 /* the half keeps nodes off the coil */
#define MAX_STEPS_IN_Z 2000
#define COARSER 5 /* a table in x, y and z than one in r and z */

/* The integral over a quarter turn of (c cos^2 + s sin^2) /
 * ((cos^2 + p sin^2) sqrt(cos^2 + kc^2 sin^2)), for p > 0 and 0 < kc <= 1. */
static double elliptic(double kc, double p, double c, double s)
{
    double geometric = kc, arithmetic = 1;
    p = sg_sqrt(p);
    s /= p;
    for (;;) {
        const double product = geometric * arithmetic, before = c;
        c += s / p;
        s = 2 * (s + before * product / p);
        p += product / p;
        const bool done = sg_abs(arithmetic - geometric) <= 1e-8 * arithmetic;
        arithmetic += geometric;
        if (done) {
            return SG_PI / 2 * (s + c * arithmetic) /
                   (arithmetic * (arithmetic + p));
        }
        geometric = 2 * sg_sqrt(product);
    }
}

/* Adds what one end contributes at a height `z` above it. */
static void add_end(double radius, double r, double z, double sign, double *br,
                    double *bz)
{
    const double far = sg_sqrt(z * z + (radius + r) * (radius + r));
    const double kc = sg_sqrt(z * z + (radius - r) * (radius - r)) / far;
    const double gamma = (radius - r) / (radius + r);
    *br += sign * radius / far * elliptic(kc, 1, 1, -1);
    *bz += sign * radius / (radius + r) * z / far *
           elliptic(kc, gamma * gamma, 1, gamma);
}

static sg_status_t tabulate_in_rz(double radius, double length, double middle,
                                  double reach, double central,
                                  sg_bfield_t **field, sg_error_t *error)
{
    const double step = radius / STEPS_PER_RADIUS, half = length / 2;
    const double z_max = half + reach;
    const uint32_t steps_in_z = z_max < step * MAX_STEPS_IN_Z
                                    ? (uint32_t)(z_max / step) + 1
                                    : MAX_STEPS_IN_Z;
    const uint64_t n[3] = {(uint64_t)((radius + reach) / step) + 2, 1,
                           2 * steps_in_z + 1};
    SG_TRY(field_allocate(SG_BFIELD_RZ, n, field, error));
    field_set_axis(*field, 0, 0, (double)(n[0] - 1) * step);
    field_set_axis(*field, 2, middle - z_max, middle + z_max);
    const double scale =
        central * sg_sqrt(half * half + radius * radius) / (SG_PI * half);
    for (uint32_t i = 0; i < n[0]; i++) {
        for (uint32_t k = 0; k <= steps_in_z; k++) {
            const double z = z_max * k / steps_in_z;
            double br = 0, bz = 0;
            add_end(radius, i * step, z + half, 1, &br, &bz);
            add_end(radius, i * step, z - half, -1, &br, &bz);
            float *below = field_node(*field, i, 0, steps_in_z - k);
            float *above = field_node(*field, i, 0, steps_in_z + k);
            below[0] = i ? (float)(-scale * br) : 0;
            above[0] = -below[0];
            above[2] = below[2] = (float)(scale * bz);
        }
    }
    return SG_OK;
}

typedef struct {
    const sg_bfield_t *rz;
    sg_bfield_t *field;
    const double *centre, *half;
} moving_t;

static void look_up(void *data, uint32_t begin, uint32_t end)
{
    const moving_t *m = data;
    for (uint32_t node = begin; node < end; node++) {
        const uint32_t *size = m->field->n;
        const uint32_t at[3] = {node / size[2] / size[1],
                                node / size[2] % size[1], node % size[2]};
        double position[3] = {0, 0, m->centre[2]}, b[3];
        for (uint32_t i = 0; i < 3; i++) {
            position[i] += m->half[i] * (2.0 * at[i] / (size[i] - 1) - 1);
        }
        sg_bfield_at(m->rz, position, b);
        for (uint32_t i = 0; i < 3; i++) {
            field_node(m->field, at[0], at[1], at[2])[i] = (float)b[i];
        }
    }
}

/* The same field in x, y and z, about an axis through `centre`. */
static sg_status_t move_axis(const sg_host_t *host, const sg_bfield_t *rz,
                             const double centre[3], sg_bfield_t **field,
                             sg_error_t *error)
{
    const uint64_t across = 2 * (uint64_t)sg_pieces(rz->n[0] - 1, COARSER) + 1;
    const uint64_t n[3] = {across, across,
                           sg_pieces(rz->n[2] - 1, COARSER) + 1};
    SG_TRY(field_allocate(SG_BFIELD_XYZ, n, field, error));
    const double r_max = (rz->n[0] - 1) / rz->to_grid[0][0];
    const double half[3] = {r_max, r_max,
                            (rz->n[2] - 1) / rz->to_grid[2][2] / 2};
    for (uint32_t i = 0; i < 3; i++) {
        field_set_axis(*field, i, centre[i] - half[i], centre[i] + half[i]);
    }
    host->parallel_for(host, field_node_count(*field), 1024, look_up,
                       &(moving_t){rz, *field, centre, half});
    return SG_OK;
}

sg_status_t tabulate_solenoid(const sg_host_t *host, double radius,
                              double length, const double centre[3],
                              double reach, double central, sg_bfield_t **field,
                              sg_error_t *error)
{
    SG_TRY(tabulate_in_rz(radius, length, centre[2], reach, central, field,
                          error));
    if (centre[0] == 0 && centre[1] == 0) {
        return SG_OK;
    }
    sg_bfield_t *const rz = *field;
    *field = NULL;
    const sg_status_t status = move_axis(host, rz, centre, field, error);
    free(rz);
    return status;
}
