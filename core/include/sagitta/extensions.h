/* Host services beyond the basic table. Ask `host->extension(host, NAME)` for
 * one; an older host answers NULL. The host owns the result. */
#ifndef SAGITTA_EXTENSIONS_H
#define SAGITTA_EXTENSIONS_H

#include <sagitta/host.h>

#define SG_STEP_TIMES "sagitta.step_times/1"

/* The caller sets `size`. The host owns the texts, for as long as the job. */
typedef struct sg_step_time {
    uint32_t size;
    uint32_t kind; /* SG_KIND_ */
    const char *step, *plugin, *backend, *device;
    double seconds; /* over all events so far */
} sg_step_time_t;

/* For any thread. */
typedef struct sg_step_times {
    uint32_t size;
    /* Describes step `index`, in the order of running; false past the last. */
    bool (*get)(const sg_host_t *host, uint32_t index, sg_step_time_t *time);
    /* Where `write_file` puts files, or NULL. */
    const char *(*output_folder)(const sg_host_t *host);
} sg_step_times_t;

#endif
