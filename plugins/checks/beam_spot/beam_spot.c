/* The `beam_spot` sink: the luminous region, from all of a job's vertices. */
#include <sagitta/math.h>
#include <sagitta/physics/vertices.h>
#include <sagitta/ranks.h>
#include <sagitta/state.h>
#include <sagitta/text/write.h>

#define MOST_VERTICES 1000000
#define ITERATIONS 20
#define FARTHEST 4.0    /* standard deviations, of a vertex that counts */
#define TILT_ERROR 0.01 /* keeps the tilt at 0 where nothing tells it */
#define LEAST_NDF 5     /* a vertex of fewer tracks may be a decay */

#define PORTS(X) X(INPUT, vertices, "vertices", sg_vertices, "the collisions")
SG_PORT_TABLE(ports, PORTS)

/* As its tracks alone place it, whatever beam the job assumed. */
typedef struct {
    float at[3], variance[3];
} vertex_t;

typedef struct {
    const sg_setup_t *setup;
    sg_buffer_t vertices;
} job_t;

/* One coordinate: Gaussian about middle + tilt * (z - the mean z). */
typedef struct {
    double middle, error, tilt, tilt_error, width;
} spread_t;

SG_PLAIN_CREATE(create, job_t)

static void destroy(void *self)
{
    free(((job_t *)self)->vertices.data);
    free(self);
}

static sg_status_t write_event(void *self, sg_batch_t *batch, sg_error_t *error)
{
    sg_buffer_t *const kept = &((job_t *)self)->vertices;
    const sg_vertices_const_t in =
        sg_vertices_const_view(batch->tables[PORT_vertices]);
    for (uint32_t i = 0; in.rows.offsets && i < SG_SIZE(in.rows); i++) {
        const vertex_t vertex = {
            {in.free_x[i], in.free_y[i], in.z[i]},
            {in.var_free_x[i], in.var_free_y[i], in.var_z[i]}};
        if (in.ndf[i] - 2.0f * (float)in.constrained[i] >= LEAST_NDF &&
            SG_BUFFER_COUNT(*kept, vertex_t) < MOST_VERTICES) {
            SG_TRY(sg_buffer_add(kept, &vertex, sizeof vertex, error));
        }
    }
    return SG_OK;
}

/* One step of Fisher's scoring, for the line and the width at once. */
static spread_t improved(const sg_buffer_t *vertices, int axis, double mean_z,
                         spread_t old, bool is_first)
{
    const double tilt_weight = axis < 2 ? 1 / (TILT_ERROR * TILT_ERROR) : 1e30;
    double sums[3] = {1e-30, 0, tilt_weight};
    double pulls[2] = {0, -old.tilt * tilt_weight}, excess = 0,
           excess_weight = 1e-30;
    for (size_t i = 0; i < SG_BUFFER_COUNT(*vertices, vertex_t); i++) {
        const vertex_t *v = &SG_BUFFER_ITEMS(*vertices, vertex_t)[i];
        const double z = (double)v->at[2] - mean_z;
        const double off = (double)v->at[axis] - old.middle - old.tilt * z;
        const double variance =
            (double)v->variance[axis] + old.width * old.width;
        const double weight = is_first ? 1 : 1 / variance;
        if (is_first || off * off < FARTHEST * FARTHEST * variance) {
            sums[0] += weight;
            sums[1] += weight * z;
            sums[2] += weight * z * z;
            pulls[0] += weight * off;
            pulls[1] += weight * off * z;
            excess += weight * weight * (off * off - variance);
            excess_weight += weight * weight;
        }
    }
    const double determinant = sums[0] * sums[2] - sums[1] * sums[1];
    const double width2 = old.width * old.width + excess / excess_weight;
    return (spread_t){
        old.middle + (sums[2] * pulls[0] - sums[1] * pulls[1]) / determinant,
        sg_sqrt(sums[2] / determinant),
        old.tilt + (sums[0] * pulls[1] - sums[1] * pulls[0]) / determinant,
        sg_sqrt(sums[0] / determinant), width2 > 0 ? sg_sqrt(width2) : 0};
}

static spread_t fit(const sg_buffer_t *vertices, int axis, double mean_z)
{
    spread_t spread = {0};
    for (int i = 0; i < ITERATIONS; i++) {
        spread = improved(vertices, axis, mean_z, spread, i < 2);
    }
    return spread;
}

static sg_status_t finish(void *self, sg_error_t *error)
{
    const job_t *job = self;
    const sg_host_t *host = job->setup->host;
    const size_t count = SG_BUFFER_COUNT(job->vertices, vertex_t);
    if (count == 0) {
        host->report_text(host, "beam", "no vertex to estimate it from");
        return SG_OK;
    }
    const spread_t z = fit(&job->vertices, 2, 0);
    const spread_t x = fit(&job->vertices, 0, z.middle);
    const spread_t y = fit(&job->vertices, 1, z.middle);
    enum { N_TOLD = 8 };
    const struct {
        const char *name;
        double value;
    } figures[] = {{"x", x.middle},
                   {"y", y.middle},
                   {"z", z.middle},
                   {"sigma_x", x.width},
                   {"sigma_y", y.width},
                   {"sigma_z", z.width},
                   {"tilt_x", x.tilt},
                   {"tilt_y", y.tilt},
                   {"error_x", x.error},
                   {"error_y", y.error},
                   {"error_z", z.error},
                   {"error_tilt_x", x.tilt_error},
                   {"error_tilt_y", y.tilt_error},
                   {"n_vertices", (double)count}};
    sg_csv_output_t columns[SG_COUNT(figures)];
    for (uint32_t i = 0; i < SG_COUNT(figures); i++) {
        columns[i] = (sg_csv_output_t)SG_CSV_OUTPUT(figures[i].name, F64,
                                                    &figures[i].value);
        if (i < N_TOLD) {
            host->report_number(host, figures[i].name, figures[i].value);
        }
    }
    sg_buffer_t text = {0};
    sg_status_t status =
        sg_csv_format(&text, columns, SG_COUNT(columns), 1, error);
    if (status == SG_OK) {
        status = sg_write_file(host, "beam.csv", &text, error);
    }
    free(text.data);
    return status;
}

static sg_status_t save(const void *self, uint32_t n_ranks, sg_part_t *part,
                        sg_error_t *error)
{
    const sg_buffer_t *own = &((const job_t *)self)->vertices;
    const size_t most = (MOST_VERTICES / n_ranks + 1) * sizeof(vertex_t);
    sg_buffer_t copy = {0};
    SG_TRY(sg_buffer_add(&copy, own->data,
                         own->bytes < most ? own->bytes : most, error));
    *part = (sg_part_t){copy.data, copy.bytes};
    return SG_OK;
}

static sg_status_t merge(void *self, const sg_part_t *parts, uint32_t n_ranks,
                         sg_error_t *error)
{
    job_t *const job = self;
    job->vertices.bytes = 0;
    for (uint32_t i = 0; i < n_ranks; i++) {
        SG_TRY(sg_buffer_add(&job->vertices, parts[i].data, parts[i].bytes,
                             error));
    }
    return finish(job, error);
}

static const void *extension(const char *name)
{
    static const sg_merging_t merging = {sizeof merging, save, merge};
    return strcmp(name, SG_MERGING) == 0 ? &merging : NULL;
}

SG_MODULE(.kind = SG_KIND_SINK, .name = "beam_spot",
          .help =
              "Estimates the beam's position, size and tilt from a job's "
              "vertices, and writes them as beam.csv for the plugin `beam`.",
          SG_VTABLE(.create = create, .destroy = destroy, .write = write_event,
                    .finish = finish, .extension = extension),
          SG_PORTS(ports));
