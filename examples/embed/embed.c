/* Finds the seed of one track whose hits come from memory, and prints it.
 *
 *     ./embed "$(sagitta path config/seeding.yaml)" [BACKEND] */
#include <math.h>
#include <sagitta/embed.h>
#include <stdlib.h>

enum { N_HITS = 3 };

static sg_status_t create_job(const char *path, const char *backend,
                              sg_job_t **job, sg_error_t *error)
{
    static const char *const inputs[] = {"spacepoints", NULL};
    const sg_options_t options = {
        .size = sizeof options, .flags = SG_EMBEDDED, .inputs = inputs};
    sg_workflow_t *workflow;
    SG_TRY(sg_workflow_load(path, &workflow, error));
    sg_status_t status = sg_workflow_set(workflow, "backend", backend, error);
    if (status == SG_OK) {
        status = sg_workflow_set(workflow, "seeds.min_pt", "900 MeV", error);
    }
    if (status == SG_OK) {
        status = sg_job_create(workflow, &options, job, error);
    }
    sg_workflow_free(workflow);
    return status;
}

/* A track of pT = 2 GeV from the origin, in a field of 2 T. */
static sg_status_t feed_track(sg_job_t *job, sg_result_t **result,
                              sg_error_t *error)
{
    const float radii[N_HITS] = {32, 72, 116}, diameter = 6671;
    float x[N_HITS], y[N_HITS], z[N_HITS];
    for (int i = 0; i < N_HITS; i++) {
        const float phi = 1 - asinf(radii[i] / diameter);
        x[i] = radii[i] * cosf(phi);
        y[i] = radii[i] * sinf(phi);
        z[i] = radii[i] / 2;
    }
    const sg_column_t columns[] = {
        {sizeof *columns, SG_FIELD_F32, "spacepoints", "x", x, N_HITS, "host"},
        {sizeof *columns, SG_FIELD_F32, "spacepoints", "y", y, N_HITS, "host"},
        {sizeof *columns, SG_FIELD_F32, "spacepoints", "z", z, N_HITS, "host"}};
    const sg_feed_t feed = {.size = sizeof feed,
                            .n_events = 1,
                            .columns = columns,
                            .n_columns = SG_COUNT(columns)};
    return sg_job_process(job, &feed, result, error);
}

static sg_status_t print_seeds(const sg_result_t *result, sg_error_t *error)
{
    sg_column_t qop = {.size = sizeof qop}, theta = {.size = sizeof theta};
    SG_TRY(sg_result_column(result, "params", "qop", &qop, error));
    SG_TRY(sg_result_column(result, "params", "theta", &theta, error));
    for (uint64_t i = 0; i < qop.count; i++) {
        const float pt =
            sinf(((const float *)theta.data)[i]) / ((const float *)qop.data)[i];
        printf("seed with q pT = %.2f GeV\n", (double)pt);
    }
    return SG_OK;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        (void)fputs("usage: embed WORKFLOW [BACKEND]\n", stderr);
        return 2;
    }
    sg_error_t error;
    sg_job_t *job = NULL;
    sg_result_t *result = NULL;
    const bool done = create_job(argv[1], argc > 2 ? argv[2] : "auto", &job,
                                 &error) == SG_OK &&
                      feed_track(job, &result, &error) == SG_OK &&
                      print_seeds(result, &error) == SG_OK;
    if (!done) {
        (void)fprintf(stderr, "embed: %s\n", error.text);
    }
    sg_result_release(result);
    sg_job_destroy(job);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
