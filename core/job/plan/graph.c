/* Orders the steps and connects each input to its producer. */
#include "job/job.h"

#include <string.h>

typedef struct {
    step_t *step;
    link_t *link;
} end_t;

static bool is_input(const link_t *link)
{
    return link->name && !is_output(link);
}

static bool is_optional(const link_t *link)
{
    return link->port.flags & SG_OPTIONAL && !link->named;
}

/* The output called `name`, if there is one. Those marked optional count only
 * with `optional_too`. */
static sg_status_t find_output(const sg_job_t *job, const char *name,
                               bool optional_too, end_t *found,
                               sg_error_t *error)
{
    *found = (end_t){0};
    for (step_t *step = job->steps; step < job->steps + job->n_steps; step++) {
        for (uint32_t i = 0; i < step->n_links; i++) {
            link_t *link = &step->links[i];
            if (!is_output(link) || strcmp(link->name, name) != 0 ||
                (is_optional(link) && !optional_too)) {
                continue;
            }
            if (found->step) {
                return SG_FAIL(error, SG_ERROR_WORKFLOW,
                               "%s: steps '%s' and '%s' both make '%s'; rename "
                               "one with 'outputs: {%s: OTHER}'",
                               link->where, found->step->name, step->name, name,
                               link->port.name);
            }
            *found = (end_t){step, link};
        }
    }
    return SG_OK;
}

static sg_status_t find_producer(const step_t *step, const link_t *input,
                                 end_t *found, sg_error_t *error)
{
    const sg_job_t *job = step->job;
    SG_TRY(find_output(job, input->name, true, found, error));
    if (found->step || is_optional(input)) {
        return SG_OK;
    }
    sg_guess_t guess = {.word = input->name};
    for (uint32_t i = 0; i < job->n_steps; i++) {
        for (uint32_t k = 0; k < job->steps[i].n_links; k++) {
            if (is_output(&job->steps[i].links[k])) {
                sg_guess_offer(&guess, job->steps[i].links[k].name);
            }
        }
    }
    return SG_UNKNOWN(&guess, error, SG_ERROR_WORKFLOW,
                      "%s: step '%s' needs '%s', which no step produces",
                      input->where, step->name, input->name);
}

typedef struct {
    enum { UNSEEN, OPEN, PLACED } * state; /* by step */
    const step_t **path;
    step_t *ordered;
    uint32_t n_ordered;
} order_t;

static sg_status_t tell_cycle(const order_t *order, uint32_t depth,
                              const step_t *step, sg_error_t *error)
{
    sg_error_set(error, "%s: the steps form a cycle: %s", step->where,
                 step->name);
    do {
        sg_error_append(error, " -> %s", order->path[--depth]->name);
    } while (order->path[depth] != step);
    return SG_ERROR_WORKFLOW;
}

/* Places a step after all that it needs, but for sinks that learn. */
static sg_status_t place(order_t *order, uint32_t depth, const step_t *step,
                         sg_error_t *error)
{
    const uint32_t index = step_index(step);
    if (order->state[index] != UNSEEN) {
        return order->state[index] == OPEN
                   ? tell_cycle(order, depth, step, error)
                   : SG_OK;
    }
    order->state[index] = OPEN;
    order->path[depth] = step;
    for (uint32_t i = 0; i < step->n_links; i++) {
        const link_t *link = &step->links[i];
        end_t producer = {0};
        if (is_input(link)) {
            SG_TRY(find_producer(step, link, &producer, error));
        }
        if (producer.step && !producer.step->module.learning) {
            SG_TRY(place(order, depth + 1, producer.step, error));
        }
    }
    order->state[index] = PLACED;
    order->ordered[order->n_ordered++] = *step;
    return SG_OK;
}

static sg_status_t order_steps(sg_job_t *job, sg_error_t *error)
{
    static const uint32_t kinds[] = {SG_KIND_PROVIDER, SG_KIND_SOURCE,
                                     SG_KIND_ALGORITHM, SG_KIND_SINK};
    order_t order = {0};
    SG_NEW(&job->heap, order.state, job->n_steps);
    SG_NEW(&job->heap, order.path, job->n_steps);
    SG_NEW(&job->heap, order.ordered, job->n_steps);
    for (uint32_t k = 0; k < SG_COUNT(kinds); k++) {
        for (uint32_t i = 0; i < job->n_steps; i++) {
            if (step_kind(&job->steps[i]) == kinds[k]) {
                SG_TRY(place(&order, 0, &job->steps[i], error));
            }
        }
    }
    job->steps = order.ordered;
    return SG_OK;
}

static bool is_wanted(const sg_job_t *job, const link_t *output)
{
    for (uint32_t i = 0; output->name && i < job->n_steps; i++) {
        if (step_link(&job->steps[i], output->name, false)) {
            return true;
        }
    }
    return !(output->port.flags & SG_OPTIONAL);
}

static sg_status_t make_product(step_t *step, link_t *link, sg_error_t *error)
{
    sg_job_t *job = step->job;
    end_t only;
    SG_TRY(find_output(job, link->name, false, &only, error));
    const sg_schema_t *schema = link->port.schema;
    const uint32_t n_fields = schema ? schema->n_fields : 0;
    product_t *product = link->product = &job->products[job->n_products];
    *product = (product_t){.name = link->name,
                           .producer = step,
                           .port = (uint32_t)(link - step->links),
                           .index = job->n_products++,
                           .schema = schema,
                           .first_offsets = job->n_offsets};
    SG_NEW(&job->heap, product->block_of, n_fields);
    SG_NEW(&job->heap, product->offsets_index, n_fields);
    SG_NEW(&job->heap, link->field_of, n_fields);
    for (uint32_t i = 0, block = 0; i < n_fields; i++) {
        const uint32_t type = schema->fields[i].type;
        block = sg_field_is_block(type) ? i : block;
        product->block_of[i] = block;
        product->offsets_index[i] =
            type == SG_FIELD_ROWS ? job->n_offsets++ : SG_NONE;
        link->field_of[i] = i;
    }
    step->n_made++;
    product->n_offsets = job->n_offsets - product->first_offsets;
    return SG_OK;
}

static const char *unit_of(const sg_field_t *field)
{
    return field->unit + (*field->unit == '?');
}

/* A column with no unit is taken to have the right one. */
static bool units_agree(const sg_field_t *made, const sg_field_t *wanted)
{
    const char *is = unit_of(made), *unit = unit_of(wanted);
    return (made->type != SG_FIELD_F32 && made->type != SG_FIELD_F64) || !*is ||
           !*unit || strcmp(is, unit) == 0;
}

/* Binds field `index` of an input, whose block is field `block`. */
static sg_status_t bind_field(link_t *link, uint32_t index, uint32_t block,
                              sg_error_t *error)
{
    const sg_field_t *wanted = &link->port.schema->fields[index];
    const product_t *product = link->product;
    sg_guess_t guess = {.word = wanted->name};
    link->field_of[index] = SG_NONE;
    for (uint32_t i = 0; i < product->schema->n_fields; i++) {
        const sg_field_t *field = &product->schema->fields[i];
        if (!sg_guess_offer(&guess, field->name)) {
            continue;
        }
        link->field_of[index] = i;
        if (field->type != wanted->type) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "column '%s' is %s, expected %s", field->name,
                           field_type_name(field->type),
                           field_type_name(wanted->type));
        }
        if (!units_agree(field, wanted)) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "column '%s' is in %s, expected %s", field->name,
                           unit_of(field), unit_of(wanted));
        }
        if (product->block_of[i] != link->field_of[block]) {
            return SG_FAIL(error, SG_ERROR_WORKFLOW,
                           "column '%s' is in block '%s', expected '%s'",
                           field->name,
                           product->schema->fields[product->block_of[i]].name,
                           link->port.schema->fields[block].name);
        }
        return SG_OK;
    }
    return *wanted->unit == '?' ? SG_OK
                                : SG_FAIL(error, SG_ERROR_WORKFLOW,
                                          "it has no column '%s', only %s",
                                          wanted->name, guess.known);
}

static sg_status_t bind_input(sg_heap_t *heap, link_t *link,
                              const link_t *output, sg_error_t *error)
{
    const sg_port_t *made = &output->port;
    sg_port_t *port = &link->port;
    link->product = output->product;
    if (!port->layout != !made->layout) {
        return SG_FAIL(error, SG_ERROR_WORKFLOW, "found %s, expected %s",
                       made->layout ? "conditions" : "a collection",
                       port->layout ? "conditions" : "a collection");
    }
    if (port->layout) {
        return strcmp(port->layout, made->layout) == 0 &&
                       port->version == made->version
                   ? SG_OK
                   : SG_FAIL(error, SG_ERROR_WORKFLOW,
                             "found %s version %u, expected %s version %u",
                             made->layout, (unsigned)made->version,
                             port->layout, (unsigned)port->version);
    }
    port->schema = port->schema ? port->schema : made->schema;
    SG_NEW(heap, link->field_of, port->schema->n_fields);
    for (uint32_t i = 0, block = 0; i < port->schema->n_fields; i++) {
        block = sg_field_is_block(port->schema->fields[i].type) ? i : block;
        SG_TRY(bind_field(link, i, block, error));
    }
    return SG_OK;
}

static sg_status_t connect_input(step_t *step, link_t *link, sg_error_t *error)
{
    end_t producer = {0};
    if (is_input(link)) {
        SG_TRY(find_producer(step, link, &producer, error));
    }
    if (producer.step) {
        SG_TRY_AT(bind_input(&step->job->heap, link, producer.link, error),
                  "%s: step '%s' cannot take '%s' from step '%s': ",
                  link->where, step->name, link->name, producer.step->name);
    }
    return SG_OK;
}

sg_status_t graph_connect(sg_job_t *job, sg_error_t *error)
{
    SG_TRY(order_steps(job, error));
    uint32_t n_links = 0;
    for (uint32_t i = 0; i < job->n_steps; i++) {
        n_links += job->steps[i].n_links;
    }
    job->n_products = job->n_offsets = 0;
    SG_NEW(&job->heap, job->products, n_links);
    for (step_t *step = job->steps; step < job->steps + job->n_steps; step++) {
        if (step->is_program) {
            *(step_kind(step) == SG_KIND_SOURCE ? &job->inputs_step
                                                : &job->results_step) = step;
        }
        step->made = &job->products[job->n_products];
        step->first_offsets = job->n_offsets;
        for (uint32_t i = 0; i < step->n_links; i++) {
            link_t *link = &step->links[i];
            if (is_output(link) && is_wanted(job, link)) {
                SG_TRY(make_product(step, link, error));
            }
        }
        step->end_offsets = job->n_offsets;
    }
    for (step_t *step = job->steps; step < job->steps + job->n_steps; step++) {
        for (uint32_t i = 0; i < step->n_links; i++) {
            SG_TRY(connect_input(step, &step->links[i], error));
        }
    }
    return SG_OK;
}

uint32_t product_block(const product_t *product, const char *name)
{
    for (uint32_t i = 0; i < product->schema->n_fields; i++) {
        const sg_field_t *field = &product->schema->fields[i];
        if (field->type == SG_FIELD_ROWS && strcmp(field->name, name) == 0) {
            return i;
        }
    }
    return SG_NONE;
}
