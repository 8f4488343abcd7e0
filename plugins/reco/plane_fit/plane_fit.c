/* The `plane_fit` plugin. */
#include "plane_fit.h"

SG_PORT_TABLE(ports, PORTS)

static const char *const faults[] = {
    SG_HIT_FAULT_TEXTS,
    [FAULT_MEMBER] =
        "the candidate refers to a measurement that its event lacks",
    [FAULT_IDS] = "the hit ids do not have a row for each measurement"};

static void find_residuals(sg_batch_t *batch, plane_fit_t *a)
{
    const uint32_t n = SG_CAPACITY(a->candidates.rows);
    const uint64_t n_planes = a->model.n_planes;
    SG_RESERVE(batch, *a, residuals, rows, n * n_planes);
    a->nodes = SG_TAKE(batch, node_t, n * n_planes);
    a->before = SG_TAKE(batch, uint32_t, n + 1);
    a->spans = SG_TAKE(batch, span_t, batch->n_events * n_planes);
    batch->host->fill(batch, a->spans, 0,
                      batch->n_events * n_planes * sizeof(span_t));
    SG_LAUNCH(batch, span_plane, a, SG_CAPACITY(a->input.rows),
              SG_SIZE_AT(a->input.rows));
    if (a->model.field) {
        SG_LAUNCH(batch, cross_bent, a, n + 1, NULL);
    } else {
        SG_LAUNCH(batch, cross_straight, a, n + 1, NULL);
    }
    batch->host->scan(batch, a->before, a->before, n + 1);
    SG_LAUNCH(batch, write_residuals, a, n + batch->n_events + 1, NULL);
}

static sg_status_t run(SG_UNUSED const void *self, sg_batch_t *batch,
                       sg_error_t *error)
{
    const sg_conditions_t *planes = batch->conditions[PORT_planes];
    if (((const sg_planes_t *)planes->host)->n_planes == 0) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW,
                       "expected a detector that is a stack of planes across "
                       "the z axis; `track_fit` serves any other");
    }
    plane_fit_t a = {.model = model_of(planes, batch->conditions[PORT_field],
                                       sg_beam_of(batch, PORT_beam)),
                     SG_BIND(PORTS)};
    const uint32_t n = SG_CAPACITY(a.candidates.rows);
    SG_RESERVE(batch, a, tracks, rows, n);
    SG_RESERVE(batch, a, hits, rows, SG_CAPACITY(a.candidates.members));
    a.softness = SG_TAKE(batch, float, n);
    if (a.model.field) {
        SG_LAUNCH(batch, fit_bent, &a, n + batch->n_events + 1, NULL);
    } else {
        SG_LAUNCH(batch, fit_straight, &a, n + batch->n_events + 1, NULL);
    }
    if (batch->tables[PORT_residuals]) {
        find_residuals(batch, &a);
    }
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_ALGORITHM, .name = "plane_fit",
          .help = "Fits tracks through a stack of planes, with their "
                  "scattering, and gives unbiased residuals.",
          SG_VTABLE(.run = run), SG_PORTS(ports), SG_FAULTS(faults));
