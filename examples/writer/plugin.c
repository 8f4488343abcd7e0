/* A sink: eventNNNNNNNNN-radii.csv.gz for each event, and summary.json. The
 * host makes a file appear whole or not at all. */
#include <sagitta/math.h>
#include <sagitta/physics/points.h>
#include <sagitta/plugin.h>
#include <sagitta/text/json.h>
#include <sagitta/text/write.h>

typedef struct {
    const char *title;
} settings_t;

static const sg_param_t params[] = {
    SG_TEXT(settings_t, title, "hits", "goes into the summary"),
};

#define PORTS(X) X(INPUT, points, "spacepoints", sg_points, "what to write")
SG_PORT_TABLE(ports, PORTS)

typedef struct {
    const sg_setup_t *setup;
    uint64_t n_events, n_hits;
} totals_t;

static sg_status_t create(const sg_setup_t *setup, void **self,
                          sg_error_t *error)
{
    totals_t *totals = *self = calloc(1, sizeof *totals);
    if (!totals) {
        return SG_NO_MEMORY(error);
    }
    totals->setup = setup;
    return SG_OK;
}

/* Gets one event at a time, in order, in host memory. */
static sg_status_t write_event(void *self, sg_batch_t *batch, sg_error_t *error)
{
    const sg_table_t table = *batch->tables[PORT_points];
    const sg_points_const_t points = sg_points_const_view(&table);
    const uint32_t count = SG_SIZE(points.rows);
    float *radii = calloc(count + 1ull, sizeof *radii);
    if (!radii) {
        return SG_NO_MEMORY(error);
    }
    for (uint32_t i = 0; i < count; i++) {
        radii[i] =
            sg_sqrtf(points.x[i] * points.x[i] + points.y[i] * points.y[i]);
    }
    const sg_csv_output_t columns[] = {SG_CSV_OUTPUT("r", F32, radii),
                                       SG_CSV_OUTPUT("z", F32, points.z)};
    const sg_status_t status = sg_csv_write(batch, "radii.csv.gz", columns,
                                            SG_COUNT(columns), count, error);
    free(radii);

    totals_t *totals = self;
    totals->n_events++;
    totals->n_hits += count;
    return status;
}

static sg_status_t finish(void *self, sg_error_t *error)
{
    const totals_t *totals = self;
    const settings_t *settings = totals->setup->settings;
    json_object *summary = json_object_new_object();
    sg_json_text(summary, "title", settings->title);
    sg_json_count(summary, "events", totals->n_events);
    sg_json_count(summary, "hits", totals->n_hits);

    sg_buffer_t text = {0};
    sg_status_t status = sg_json_lines(summary, &text, error);
    if (status == SG_OK) {
        status =
            sg_write_file(totals->setup->host, "summary.json", &text, error);
    }
    free(text.data);
    return status;
}

SG_MODULE(.kind = SG_KIND_SINK, .name = "hit_radii", .version = "1.0",
          .help = "Writes the radius and z of each hit.",
          SG_VTABLE(.create = create, .destroy = free, .write = write_event,
                    .finish = finish),
          SG_PORTS(ports), SG_PARAMS(settings_t, params));
