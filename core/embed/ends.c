#include "embed/embed.h"

#include <string.h>

static uint32_t count_names(const char *const *names)
{
    uint32_t count = 0;
    while (names && names[count]) {
        count++;
    }
    return count;
}

static sg_status_t make_end(sg_job_t *job, step_t *step, uint32_t kind,
                            uint32_t most_links, sg_error_t *error)
{
    const char *name = kind == SG_KIND_SOURCE ? "(inputs)" : "(results)";
    *step =
        (step_t){.job = job,
                 .name = name,
                 .where = job->path,
                 .module.about = {.kind = kind, .name = name, .backend = "cpu"},
                 .is_program = true};
    SG_NEW(&job->heap, step->links, most_links);
    return SG_OK;
}

static sg_status_t add_link(step_t *step, const char *name, uint32_t flags,
                            const sg_schema_t *schema, sg_error_t *error)
{
    if (!step_link(step, name, flags & SG_OUTPUT)) {
        SG_PRINT(&step->job->heap, name, "%s", name);
        step->links[step->n_links++] =
            (link_t){.port = {.flags = flags, .name = name, .schema = schema},
                     .name = name,
                     .where = step->where};
    }
    return SG_OK;
}

/* A fed collection has its producer's fields, or else those of the consumer
 * that takes most. */
static sg_status_t add_input(step_t *source, const char *name,
                             sg_error_t *error)
{
    const sg_job_t *job = source->job;
    const link_t *best = NULL;
    sg_guess_t guess = {.word = name};
    for (uint32_t i = 0; i < job->n_steps; i++) {
        for (uint32_t k = 0; k < job->steps[i].n_links; k++) {
            const link_t *link = &job->steps[i].links[k];
            if (link->port.schema && sg_guess_offer(&guess, link->name) &&
                (!best || is_output(link) ||
                 (!is_output(best) &&
                  link->port.schema->n_fields > best->port.schema->n_fields))) {
                best = link;
            }
        }
    }
    if (!best) {
        return SG_UNKNOWN(&guess, error, SG_ERROR_USAGE,
                          "%s has no collection '%s' to feed", job->path, name);
    }
    return add_link(source, name, SG_OUTPUT, best->port.schema, error);
}

static bool is_fed(const step_t *source, const step_t *step)
{
    for (uint32_t i = 0; i < source->n_links; i++) {
        if (step_link(step, source->links[i].name, true)) {
            return true;
        }
    }
    return false;
}

/* Whether a collection can be had from what the program feeds. */
static bool follows(const step_t *source, const char *name, uint32_t depth)
{
    const sg_job_t *job = source->job;
    if (source->n_links == 0 || step_link(source, name, true) ||
        depth > job->n_steps) {
        return true;
    }
    for (const step_t *step = job->steps; step < job->steps + job->n_steps;
         step++) {
        if (!step_link(step, name, true)) {
            continue;
        }
        bool possible =
            step_kind(step) != SG_KIND_SOURCE && !is_fed(source, step);
        for (uint32_t i = 0; possible && i < step->n_links; i++) {
            const link_t *link = &step->links[i];
            possible = !link->name || is_output(link) ||
                       link->port.flags & SG_OPTIONAL ||
                       follows(source, link->name, depth + 1);
        }
        return possible;
    }
    return true;
}

/* Those that the sinks take or, with no sink, that the algorithms make. */
static sg_status_t add_default_results(const step_t *source, step_t *sink,
                                       sg_error_t *error)
{
    static const uint32_t kinds[] = {SG_KIND_SINK, SG_KIND_ALGORITHM};
    const sg_job_t *job = sink->job;
    for (uint32_t pass = 0; pass < 2 && sink->n_links == 0; pass++) {
        for (const step_t *step = job->steps; step < job->steps + job->n_steps;
             step++) {
            for (uint32_t i = 0;
                 step_kind(step) == kinds[pass] && i < step->n_links; i++) {
                const link_t *link = &step->links[i];
                if (link->name && !link->port.layout &&
                    is_output(link) == pass &&
                    !(link->port.flags & SG_OPTIONAL) &&
                    !step_link(source, link->name, true) &&
                    follows(source, link->name, 0)) {
                    SG_TRY(add_link(sink, link->name, SG_INPUT, NULL, error));
                }
            }
        }
    }
    return SG_OK;
}

static void mark_needed(const step_t *source, const step_t *step, bool *needed)
{
    const sg_job_t *job = step->job;
    for (uint32_t i = 0; i < step->n_links; i++) {
        const link_t *link = &step->links[i];
        if (!link->name || is_output(link) ||
            step_link(source, link->name, true) ||
            (link->port.flags & SG_OPTIONAL &&
             !follows(source, link->name, 0))) {
            continue;
        }
        for (uint32_t k = 0; k < job->n_steps; k++) {
            if (!needed[k] && step_link(&job->steps[k], link->name, true)) {
                needed[k] = true;
                mark_needed(source, &job->steps[k], needed);
            }
        }
    }
}

static sg_status_t keep_needed(sg_job_t *job, const step_t *source,
                               const step_t *sink, sg_error_t *error)
{
    for (uint32_t i = 0; i < sink->n_links; i++) {
        if (!follows(source, sink->links[i].name, 0)) {
            return SG_FAIL(
                error, SG_ERROR_USAGE,
                "'%s' cannot be made from the collections that are fed",
                sink->links[i].name);
        }
    }
    bool *needed;
    step_t *steps;
    uint32_t count = 0;
    SG_NEW(&job->heap, needed, job->n_steps);
    SG_NEW(&job->heap, steps, job->n_steps + 2);
    mark_needed(source, sink, needed);
    for (uint32_t i = 0; i < job->n_steps; i++) {
        if (summary_is_wanted(&job->steps[i])) {
            needed[i] = job->steps[i].sums_up = true;
            mark_needed(source, &job->steps[i], needed);
        }
    }
    if (source->n_links) {
        steps[count++] = *source;
    }
    for (uint32_t i = 0; i < job->n_steps; i++) {
        if (needed[i]) {
            steps[count++] = job->steps[i];
        }
    }
    steps[count++] = *sink;
    job->steps = steps;
    job->n_steps = count;
    return SG_OK;
}

sg_status_t ends_attach(sg_job_t *job, sg_error_t *error)
{
    const sg_options_t *options = &job->options;
    const uint32_t n_inputs = count_names(options->inputs);
    const uint32_t n_results = count_names(options->results);
    uint32_t n_links = n_results;
    for (uint32_t i = 0; i < job->n_steps; i++) {
        n_links += job->steps[i].n_links;
    }
    step_t source, sink;
    SG_TRY(make_end(job, &source, SG_KIND_SOURCE, n_inputs, error));
    SG_TRY(make_end(job, &sink, SG_KIND_SINK, n_links, error));
    for (uint32_t i = 0; i < n_inputs; i++) {
        SG_TRY(add_input(&source, options->inputs[i], error));
    }
    for (uint32_t i = 0; i < n_results; i++) {
        if (!summary_has_name(job, options->results[i])) {
            SG_TRY(add_link(&sink, options->results[i], SG_INPUT, NULL, error));
        }
    }
    if (sink.n_links == 0) {
        SG_TRY(add_default_results(&source, &sink, error));
    }
    return keep_needed(job, &source, &sink, error);
}
