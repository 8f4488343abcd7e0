/* The figures of several ranks as one. A part is the figures as they lie in
 * memory, then each spread's sample and the event display. */
#include "figures.h"

/* A sample is sorted by now, so evenly spaced values keep its shape. */
static sg_status_t save_sample(sg_buffer_t *sample, size_t most,
                               sg_buffer_t *to, sg_error_t *error)
{
    const size_t count = SG_BUFFER_COUNT(*sample, float);
    const size_t kept = count < most ? count : most;
    for (size_t i = 0; i < kept; i++) {
        const size_t at = (2 * i + 1) * count / (2 * kept);
        SG_TRY(sg_buffer_add(to, SG_BUFFER_ITEMS(*sample, float) + at,
                             sizeof(float), error));
    }
    sample->bytes = kept * sizeof(float);
    return SG_OK;
}

static sg_status_t save_all(figures_t figures, uint32_t n_ranks,
                            sg_buffer_t *to, sg_error_t *error)
{
    SG_TRY(sg_buffer_add(to, &figures, sizeof figures, error));
    for (int i = 0; i < N_SPREADS; i++) {
        SG_TRY(save_sample(&spread_at(&figures, i)->sample,
                           2 * MAX_SAMPLE / n_ranks + 1, to, error));
    }
    memcpy(to->data, &figures, sizeof figures);
    page_t rest = {*to, false};
    page_append(&rest, &figures.display.sensors);
    for (uint32_t i = 0; i < figures.display.n_events; i++) {
        page_append(&rest, &figures.display.events[i]);
    }
    *to = rest.text;
    return rest.failed ? SG_NO_MEMORY(error) : SG_OK;
}

sg_status_t figures_save(const void *self, uint32_t n_ranks, sg_part_t *part,
                         sg_error_t *error)
{
    sg_buffer_t saved = {0};
    const sg_status_t status =
        save_all(*(const figures_t *)self, n_ranks, &saved, error);
    if (status == SG_OK) {
        *part = (sg_part_t){saved.data, saved.bytes};
    } else {
        free(saved.data);
    }
    return status;
}

static void add_ratio(ratio_t *to, ratio_t from)
{
    to->passed += from.passed;
    to->total += from.total;
}

static void add_rate(rate_t *to, const rate_t *from)
{
    add_ratio(&to->all, from->all);
    for (int axis = 0; axis < N_AXES; axis++) {
        for (int bin = 0; bin < MOST_BINS; bin++) {
            add_ratio(&to->bins[axis][bin], from->bins[axis][bin]);
        }
    }
}

static void add_finding(finding_t *to, const finding_t *from)
{
    to->count += from->count;
    to->coverage += from->coverage;
    add_ratio(&to->split, from->split);
    for (int i = 0; i < N_RATES; i++) {
        add_rate(&to->rates[i], &from->rates[i]);
    }
    for (int i = 0; i < N_CLASSES; i++) {
        add_rate(&to->classes[i].efficiency, &from->classes[i].efficiency);
        add_ratio(&to->classes[i].second, from->classes[i].second);
    }
}

static void add_vertices(vertex_figures_t *to, const vertex_figures_t *from)
{
    to->present |= from->present;
    to->has_v0s |= from->has_v0s;
    to->count += from->count;
    to->n_v0s += from->n_v0s;
    add_ratio(&to->hardest_first, from->hardest_first);
    for (int i = 0; i < N_VERTEX_RATES; i++) {
        add_ratio(&to->rates[i].all, from->rates[i].all);
        for (int bin = 0; bin < MOST_BINS; bin++) {
            add_ratio(&to->rates[i].bins[bin], from->rates[i].bins[bin]);
        }
    }
}

static sg_status_t add_spread(spread_t *to, const spread_t *from,
                              const char *sample, sg_error_t *error)
{
    if (!from->count) {
        return SG_OK;
    }
    const double step = from->mean - to->mean;
    const double share =
        (double)from->count / (double)(to->count + from->count);
    to->squares += from->squares + step * step * (double)to->count * share;
    to->mean += step * share;
    to->count += from->count;
    return sg_buffer_add(&to->sample, sample, from->sample.bytes, error);
}

/* Copies a saved page's text if there is a place for it, and gives its end. */
static const char *take_page(page_t *to, const page_t *saved, const char *text)
{
    if (to) {
        page_append(to, &(page_t){{(char *)text, saved->text.bytes, 0}, false});
    }
    return text + saved->text.bytes;
}

sg_status_t figures_add(figures_t *to, sg_part_t part, sg_error_t *error)
{
    figures_t *const from = part.data;
    const char *rest = (const char *)(from + 1);
    to->n_events += from->n_events;
    to->n_with_truth += from->n_with_truth;
    to->n_measurements += from->n_measurements;
    to->n_selected += from->n_selected;
    to->n_failed_fits += from->n_failed_fits;
    to->n_scored += from->n_scored;
    to->score += from->score;
    add_vertices(&to->vertices, &from->vertices);
    for (int i = 0; i < N_FINDINGS; i++) {
        add_finding(&to->findings[i], &from->findings[i]);
    }
    for (int i = 0; i < N_SPREADS; i++) {
        SG_TRY(add_spread(spread_at(to, i), spread_at(from, i), rest, error));
        rest += spread_at(from, i)->sample.bytes;
    }
    to->material = to->material.is_known ? to->material : from->material;
    page_t *const sensors = &to->display.sensors;
    rest = take_page(sensors->text.bytes ? NULL : sensors,
                     &from->display.sensors, rest);
    for (uint32_t i = 0; i < from->display.n_events; i++) {
        rest = take_page(display_admit(&to->display, from->display.numbers[i],
                                       to->settings->display_events),
                         &from->display.events[i], rest);
    }
    return SG_OK;
}
