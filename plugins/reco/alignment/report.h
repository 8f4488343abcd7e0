/* What alignment.json and alignment.html show. */
#ifndef ALIGNMENT_REPORT_H
#define ALIGNMENT_REPORT_H

#include "alignment.h"

/* The columns of a sample of residuals, in mm, and of where they lie. */
enum { BEFORE, AFTER, AT0, AT1, N_COLUMNS };

/* Of one layer and local axis: each hit less the track through the others. */
typedef struct {
    sample_t sample;
    quantiles_t spreads[N_COLUMNS];
} residuals_t;

typedef struct {
    const job_t *job;
    residuals_t (*residuals)[2]; /* by layer */
} report_t;

sg_status_t write_report(const job_t *job, sg_error_t *error);
void report_as_html(const report_t *report, page_t *page);

/* plots.c */
void draw_sample(page_t *page, const sample_t *sample, uint32_t column,
                 const char *label, const char *name);
void draw_layers(const report_t *report, bool is_profile, page_t *page);

SG_HOST_INLINE double constant_of(const job_t *job, size_t sensor, size_t move)
{
    const sg_constants_t *c = &job->constants[sensor];
    return (move < RX ? c->shift : c->rotation)[move % 3];
}

/* Sensors that no track has moved. */
SG_HOST_INLINE uint32_t n_unseen(const job_t *job)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < job->n_sensors; i++) {
        count += job->bodies[job->sensors[i].body].n_hits == 0;
    }
    return count;
}

#endif
