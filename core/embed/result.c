/* Computes batches for a program, and lends it their columns. */
#include "embed/embed.h"

#include <stdlib.h>
#include <string.h>

/* Released results kept, so that the next batch needs no allocation. */
enum { MAX_IDLE = 2 };

static sg_status_t result_take(sg_job_t *job, uint32_t room,
                               sg_result_t **taken, sg_error_t *error)
{
    pthread_mutex_lock(&job->lock);
    sg_result_t *result = job->idle;
    job->idle = result ? result->next_idle : NULL;
    job->n_idle -= result != NULL;
    pthread_mutex_unlock(&job->lock);
    if (result && result->slot.room < room) {
        result_free(result);
        result = NULL;
    }
    if (!result) {
        SG_GOT(result = calloc(1, sizeof *result));
        const sg_status_t status =
            slot_create(&result->slot, job, 0, 1, room, error);
        if (status != SG_OK) {
            result_free(result);
            return status;
        }
    }
    atomic_store(&result->users, 1);
    atomic_fetch_add(&job->users, 1);
    *taken = result;
    return SG_OK;
}

void sg_result_release(sg_result_t *result)
{
    if (!result || atomic_fetch_sub(&result->users, 1) > 1) {
        return;
    }
    sg_job_t *job = result->slot.job;
    pthread_mutex_lock(&job->lock);
    const bool kept = job->n_idle < MAX_IDLE;
    if (kept) {
        result->next_idle = job->idle;
        job->idle = result;
        job->n_idle++;
    }
    pthread_mutex_unlock(&job->lock);
    if (!kept) {
        result_free(result);
    }
    sg_job_destroy(job);
}

static sg_status_t compute(slot_t *slot, const sg_feed_t *feed, uint32_t most,
                           sg_error_t *error)
{
    SG_TRY(feed ? feed_stage(slot, feed, error)
                : events_load(slot, most, error));
    events_select(slot, slot->claimed, slot->n_claimed, 0, slot->n_claimed);
    return blame_event(slot, execute_batch(slot, slot->replica->n_ops, error),
                       error);
}

/* A batch that fails is cut short until the cause stands alone, so that no good
 * event is lost. Leaves no event claimed if the last were skipped. */
static sg_status_t compute_next(slot_t *slot, uint32_t batch, sg_error_t *error)
{
    sg_job_t *job = slot->job;
    for (uint32_t most = batch; job->next_event < job->n_events;) {
        const uint64_t first = job->next_event;
        const sg_status_t status = compute(slot, NULL, most, error);
        if (status == SG_OK || status == SG_ERROR_DEVICE) {
            return status;
        }
        if (slot->n_claimed > 1) {
            job->next_event = first;
            most = slot->faulty < slot->n_claimed ? slot->faulty + !slot->faulty
                                                  : slot->n_claimed / 2;
        } else if (is_skipped(slot, status)) {
            note_skipped(job, slot->claimed->id, error->text);
            most = batch;
        } else {
            return status;
        }
    }
    slot->n_claimed = 0;
    return SG_OK;
}

static sg_status_t end_of_events(const sg_job_t *job, sg_result_t **computed,
                                 sg_error_t *error)
{
    SG_TRY(tell_skipped(job, error));
    *computed = NULL;
    return SG_OK;
}

sg_status_t sg_job_process(sg_job_t *job, const sg_feed_t *given,
                           sg_result_t **computed, sg_error_t *error)
{
    if (!job->results_step || !given != !job->inputs_step) {
        return SG_FAIL(error, SG_ERROR_USAGE,
                       "expected a job with the flag SG_EMBEDDED, and a feed "
                       "if and only if it has inputs");
    }
    SG_TRY(learn_all(job, error));
    sg_feed_t feed = {.n_events = job->options.batch ? job->options.batch : 1};
    if (given) {
        sg_copy_sized(&feed, sizeof feed, given, given->size);
    } else if (job->next_event >= job->n_events) {
        return end_of_events(job, computed, error);
    } else if (feed.n_events > job->n_events) {
        feed.n_events = (uint32_t)job->n_events;
    }
    if (feed.n_events < 1 || feed.n_events > MAX_BATCH) {
        return SG_FAIL(error, SG_ERROR_USAGE,
                       "found %u events, expected 1 to %d in a batch",
                       feed.n_events, MAX_BATCH);
    }
    sg_result_t *result;
    SG_TRY(result_take(job, feed.n_events, &result, error));
    const sg_status_t status =
        given ? compute(&result->slot, &feed, 0, error)
              : compute_next(&result->slot, feed.n_events, error);
    if (status != SG_OK || result->slot.n_claimed == 0) {
        sg_result_release(result);
        return status != SG_OK ? status : end_of_events(job, computed, error);
    }
    const sg_status_t added = summaries_add(&result->slot, error);
    if (added != SG_OK) {
        sg_result_release(result);
        return added;
    }
    *computed = result;
    return SG_OK;
}

const sg_schema_t *sg_job_schema(const sg_job_t *job, const char *collection)
{
    const link_t *link = step_link(job->inputs_step, collection, true);
    link = link ? link : step_link(job->results_step, collection, false);
    return link ? link->port.schema : NULL;
}

uint32_t sg_result_events(const sg_result_t *result,
                          const sg_event_id_t **events)
{
    if (events) {
        *events = result->slot.ids;
    }
    return result->slot.n_events;
}

const char *sg_result_collection(const sg_result_t *result, uint32_t index)
{
    const step_t *sink = result->slot.job->results_step;
    return index < sink->n_links ? sink->links[index].name : NULL;
}

static sg_column_t describe(const slot_t *slot, const product_t *product,
                            uint32_t index)
{
    const sg_field_t *field = &product->schema->fields[index];
    const uint32_t space = program_result_space(slot->replica, product);
    sg_column_t column = {.size = sizeof column,
                          .type = field->type,
                          .collection = product->name,
                          .name = field->name,
                          .memory_space = "host"};
    if (field->type == SG_FIELD_ROWS) {
        column.data = slot_offsets(slot, product, index, HOST);
        column.count = slot->n_events + 1;
    } else if (field->type != SG_FIELD_EVENTS) {
        column.data = slot_column(slot, product, index, space);
        column.count = slot_rows(slot, product, index);
        column.memory_space = slot->replica->devices[space].info.memory_space;
    }
    return column;
}

sg_status_t sg_result_column(const sg_result_t *result, const char *collection,
                             const char *name, sg_column_t *column,
                             sg_error_t *error)
{
    if (column->size < offsetof(sg_column_t, memory_space)) {
        return SG_FAIL(error, SG_ERROR_USAGE,
                       "expected the column's `size` to be set");
    }
    const link_t *link =
        step_link(result->slot.job->results_step, collection, false);
    if (!link) {
        return SG_FAIL(error, SG_ERROR_USAGE, "'%s' is not among the results",
                       collection);
    }
    sg_guess_t guess = {.word = name};
    for (uint32_t i = 0; i < link->port.schema->n_fields; i++) {
        if (sg_guess_offer(&guess, link->port.schema->fields[i].name)) {
            sg_column_t all = describe(&result->slot, link->product, i);
            all.size = column->size < all.size ? column->size : all.size;
            memcpy(column, &all, all.size);
            return SG_OK;
        }
    }
    return SG_UNKNOWN(&guess, error, SG_ERROR_USAGE, "'%s' has no column '%s'",
                      collection, name);
}
