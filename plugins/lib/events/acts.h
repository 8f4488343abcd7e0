/* The reader of ACTS events, for the sources that take them. */
#ifndef SAGITTA_EVENTS_ACTS_H
#define SAGITTA_EVENTS_ACTS_H

#include "event.h"

#include <sagitta/text/file_source.h>

enum { FROM_MEASUREMENTS, FROM_CELLS, FROM_HITS, FROM_AUTO };

typedef struct {
    const char *path;
    uint32_t from;
    sg_reals_t sigma;
    int64_t seed;
} sg_acts_settings_t;

/* All but `path`. */
#define SG_ACTS_PARAMS                                                         \
    SG_CHOICE(sg_acts_settings_t, from, "auto",                                \
              "measurements|cells|hits|auto",                                  \
              "the files to reconstruct; auto takes the first of these that "  \
              "there are. True hits are smeared"),                             \
        SG_REALS(sg_acts_settings_t, sigma, 2, SG_UNSET, "mm", 1e-6, 1e3,      \
                 "the smearing of hits along local 0 and 1; by default each "  \
                 "sensor's pitch / sqrt(12)"),                                 \
        SG_INT(sg_acts_settings_t, seed, "1", 0, 1e18, "of the smearing")

/* For the vtable, beside those of text/file_source.h. The ports open with
 * SG_EVENT_PORTS. */
sg_status_t sg_acts_create(const sg_setup_t *setup, void **self,
                           sg_error_t *error);
sg_status_t sg_acts_read(const void *self, uint64_t index, sg_batch_t *batch,
                         sg_error_t *error);

#endif
