/* A source of one event with the candidates that the workflow lists, and with
 * measurements on the axis of the built-in telescope. */
#include <sagitta/physics/candidates.h>
#include <sagitta/physics/measurements.h>
#include <sagitta/plugin.h>

typedef struct {
    sg_ints_t sizes, members, geometry_ids;
    sg_reals_t scores;
    int64_t measurements;
    double theta, qop;
} settings_t;

static const sg_param_t params[] = {
    SG_INTS(settings_t, sizes, 0, SG_UNSET, 0, SG_NONE,
            "the measurements of each candidate"),
    SG_INTS(settings_t, members, 0, SG_UNSET, 0, SG_NONE,
            "their rows, one candidate after another"),
    SG_REALS(settings_t, scores, 0, SG_UNSET, "", -SG_ANY, SG_ANY,
             "of the first candidates; the others have 0"),
    SG_INT(settings_t, measurements, "0", 0, 1e7, "how many there are"),
    SG_INTS(settings_t, geometry_ids, 0, SG_UNSET, 0, SG_ANY,
            "of the first measurements"),
    SG_REAL(settings_t, theta, "0", "rad", -SG_ANY, SG_ANY, "of every start"),
    SG_REAL(settings_t, qop, "1", "1/GeV", -SG_ANY, SG_ANY, "of every start"),
};

enum { MEASUREMENTS, CANDIDATES };
static const sg_port_t ports[] = {
    SG_PORT(SG_OUTPUT, "measurements", sg_measurements_schema, "all at (0, 0)"),
    SG_PORT(SG_OUTPUT, "found", sg_track_candidates_schema,
            "each has its own row as its seed"),
};

static uint64_t count_events(const void *self)
{
    (void)self;
    return 1;
}

static void fill_candidates(const settings_t *s, sg_track_candidates_t out)
{
    uint32_t first = 0;
    for (uint32_t i = 0; i < s->sizes.count; i++) {
        out.seed[i] = i;
        out.theta[i] = (float)s->theta;
        out.qop[i] = (float)s->qop;
        out.score[i] = i < s->scores.count ? (float)s->scores.items[i] : 0;
        out.n_measurements[i] = (uint32_t)s->sizes.items[i];
        out.first_member[i] = first;
        first += out.n_measurements[i];
    }
    for (uint64_t i = 0; i < s->members.count; i++) {
        out.measurement[i] = (uint32_t)s->members.items[i];
    }
}

static sg_status_t read_event(const void *self, uint64_t index,
                              sg_batch_t *batch, sg_error_t *error)
{
    (void)index;
    const settings_t *s = self;
    const sg_host_t *host = batch->host;
    const uint64_t n = (uint64_t)s->measurements;
    SG_TRY(host->resize(batch, MEASUREMENTS, "rows", n, error));
    SG_TRY(host->resize(batch, CANDIDATES, "rows", s->sizes.count, error));
    SG_TRY(host->resize(batch, CANDIDATES, "members", s->members.count, error));
    const sg_measurements_t hits =
        sg_measurements_view(batch->tables[MEASUREMENTS]);
    for (uint64_t i = 0; batch->tables[MEASUREMENTS] && i < n; i++) {
        hits.geometry_id[i] =
            i < s->geometry_ids.count ? (uint64_t)s->geometry_ids.items[i] : 0;
        hits.var_local0[i] = hits.var_local1[i] = 1e-4f;
        hits.dimensions[i] = 2;
    }
    if (batch->tables[CANDIDATES]) {
        fill_candidates(s, sg_track_candidates_view(batch->tables[CANDIDATES]));
    }
    return SG_OK;
}

SG_MODULE(.kind = SG_KIND_SOURCE, .name = "given_candidates",
          .help = "track candidates as the workflow lists them",
          SG_VTABLE(.count = count_events, .read = read_event), SG_PORTS(ports),
          SG_PARAMS(settings_t, params));
