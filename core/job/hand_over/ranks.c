/* Makes one rank's job stand for all that shared the events: its counts, times
 * and summaries, and the files of the sinks that can merge. */
#include "job/hand_over/output.h"

#include "workflow/value.h"

#include <math.h>
#include <sagitta/ranks.h>

#define member json_object_object_get

static const sg_merging_t *merging_of(const step_t *step)
{
    return sink_extension(step, SG_MERGING);
}

/* As hexadecimal digits, low one first. */
static sg_status_t save_step(const step_t *step, uint32_t n_ranks,
                             json_object *to, sg_error_t *error)
{
    sg_part_t part = {0};
    SG_TRY_AT(merging_of(step)->save(step_self(step, 0), n_ranks, &part, error),
              "step '%s': ", step->name);
    char *const digits = calloc(2 * part.bytes + 1, 1);
    for (uint64_t i = 0; digits && i < 2 * part.bytes; i++) {
        digits[i] = "0123456789abcdef"[((const uint8_t *)part.data)[i / 2] >>
                                           i % 2 * 4 &
                                       15];
    }
    sg_json_put(to, "saved", digits ? json_object_new_string(digits) : NULL);
    free(digits);
    free(part.data);
    return SG_OK;
}

sg_status_t sg_job_share(const sg_job_t *job, uint32_t n_ranks, char **share,
                         sg_error_t *error)
{
    json_object *report = report_job(job), *steps = member(report, "steps");
    sg_status_t status = SG_OK;
    for (uint32_t i = 0; steps && status == SG_OK && i < job->n_steps; i++) {
        if (job->is_complete && merging_of(&job->steps[i])) {
            status = save_step(&job->steps[i], n_ranks,
                               json_object_array_get_idx(steps, i), error);
        }
    }
    if (status != SG_OK) {
        json_object_put(report);
        return status;
    }
    return sg_json_finish(report, share, error);
}

/* Of a rank's report, which is NULL if that rank has none. */
static json_object *step_in(json_object *report, const step_t *step)
{
    json_object *steps = member(report, "steps");
    return steps ? json_object_array_get_idx(steps, step_index(step)) : NULL;
}

static uint64_t count_of(json_object *object, const char *key)
{
    return json_object_get_uint64(member(object, key));
}

static double seconds_of(json_object *object)
{
    return json_object_get_double(member(object, "seconds"));
}

static void add_counts(sg_job_t *job, json_object *report)
{
    job->n_done += count_of(report, "events");
    job->n_resumed += count_of(report, "resumed");
    job->n_replays += count_of(report, "replays");
    job->n_skipped += count_of(report, "n_skipped");
    json_object *skipped = member(report, "skipped");
    for (size_t i = 0; skipped && i < json_object_array_length(skipped); i++) {
        sg_json_push(job->skipped,
                     json_object_get(json_object_array_get_idx(skipped, i)));
    }
    for (step_t *step = job->steps; step < job->steps + job->n_steps; step++) {
        json_object *theirs = step_in(report, step);
        step->seconds += seconds_of(theirs);
        for (uint32_t i = 0; i < step->n_made; i++) {
            step->made[i].rows +=
                count_of(member(theirs, "rows"), step->made[i].name);
        }
    }
}

static bool is_among(const char *words, const char *word)
{
    return words && value_word(words, word) != SG_NONE;
}

/* Only a sink knows how its numbers add up; those that it does not tell of are
 * given for each rank, and so are the lines on which ranks differ. */
static void add_line(step_t *step, json_object *const *reports,
                     uint32_t n_ranks, uint32_t rank, const char *key,
                     json_object *value)
{
    const sg_totals_t *totals = sink_extension(step, SG_TOTALS);
    const double before = json_object_get_double(member(step->summary, key));
    const double number = json_object_get_double(value);
    if (totals && is_among(totals->summed, key)) {
        sg_json_number(step->summary, key, before + number);
    } else if (totals && is_among(totals->greatest, key)) {
        sg_json_number(step->summary, key,
                       member(step->summary, key) ? fmax(before, number)
                                                  : number);
    } else {
        bool is_common = step_kind(step) != SG_KIND_SINK ||
                         step->module.learning ||
                         json_object_is_type(value, json_type_string);
        for (uint32_t i = 0; is_common && i < n_ranks; i++) {
            is_common = json_object_equal(
                value,
                member(member(step_in(reports[i], step), "summary"), key));
        }
        char own[256];
        (void)snprintf(own, sizeof own, "%.200s (rank %u)", key, rank);
        sg_json_put(step->summary, is_common ? key : own,
                    json_object_get(value));
    }
}

static void merge_summaries(step_t *step, json_object *const *reports,
                            uint32_t n_ranks)
{
    for (uint32_t rank = 0; rank < n_ranks; rank++) {
        json_object *summary = member(step_in(reports[rank], step), "summary");
        if (summary) {
            step->summary =
                step->summary ? step->summary : json_object_new_object();
            json_object_object_foreach(summary, key, value)
            {
                add_line(step, reports, n_ranks, rank, key, value);
            }
        }
    }
}

/* Leaves `data` NULL if the rank saved nothing. */
static sg_status_t load_part(sg_heap_t *heap, json_object *step,
                             sg_part_t *part, sg_error_t *error)
{
    const char *digits = json_object_get_string(member(step, "saved"));
    if (digits) {
        part->bytes = strlen(digits) / 2;
        SG_GOT(part->data = sg_heap_take(heap, part->bytes, 1));
    }
    for (uint64_t i = 0; digits && i < 2 * part->bytes; i++) {
        const int digit = digits[i] - (digits[i] > '9' ? 'a' - 10 : '0');
        ((uint8_t *)part->data)[i / 2] |= (uint8_t)(digit << i % 2 * 4);
    }
    return SG_OK;
}

static sg_status_t merge_step(step_t *step, json_object *const *reports,
                              uint32_t n_ranks, sg_heap_t *heap,
                              sg_error_t *error)
{
    sg_part_t *parts;
    bool has_all = merging_of(step) != NULL;
    SG_NEW(heap, parts, n_ranks);
    for (uint32_t i = 0; has_all && i < n_ranks; i++) {
        SG_TRY(load_part(heap, step_in(reports[i], step), &parts[i], error));
        has_all = parts[i].data != NULL;
    }
    json_object_put(step->summary);
    step->summary = NULL;
    if (!has_all) {
        merge_summaries(step, reports, n_ranks);
        return SG_OK;
    }
    sg_job_t *job = step->job;
    const uint32_t n_shards = job->options.n_shards / n_ranks;
    sg_status_t status = output_reopen(
        job, shard_name(job->options.shard % n_shards, n_shards), error);
    if (status == SG_OK) {
        status =
            merging_of(step)->merge(step_self(step, 0), parts, n_ranks, error);
    }
    SG_TRY_AT(output_close(job, status, error), "step '%s': ", step->name);
    return SG_OK;
}

static sg_status_t merge(sg_job_t *job, json_object *const *reports,
                         uint32_t n_ranks, sg_heap_t *heap, sg_error_t *error)
{
    const uint32_t n_shards = job->options.n_shards / n_ranks;
    uint64_t n_devices = 0;
    double seconds = 0;
    for (uint32_t i = 0; i < n_ranks; i++) {
        n_devices += count_of(reports[i], "devices");
        seconds = fmax(seconds, seconds_of(reports[i]));
        if (i != job->options.shard / n_shards) {
            add_counts(job, reports[i]);
        }
    }
    report_rate(job, seconds);
    sg_json_count(job->results, "devices", n_devices);
    sg_json_count(job->results, "ranks", n_ranks);
    for (uint32_t i = 0; i < job->n_steps; i++) {
        SG_TRY(merge_step(&job->steps[i], reports, n_ranks, heap, error));
    }
    job->options.shard %= n_shards;
    job->options.n_shards = n_shards;
    return SG_OK;
}

sg_status_t sg_job_merge(sg_job_t *job, const char *shares, uint32_t n_ranks,
                         sg_error_t *error)
{
    if (!n_ranks || job->options.n_shards % n_ranks) {
        return SG_FAIL(error, SG_ERROR_USAGE,
                       "found %u ranks, expected a divisor of the %u shards",
                       n_ranks, job->options.n_shards);
    }
    sg_heap_t heap = {0};
    json_object **reports;
    SG_NEW(&heap, reports, n_ranks);
    sg_status_t status = SG_OK;
    for (uint32_t i = 0; i < n_ranks; i++, shares += strlen(shares) + 1) {
        reports[i] = json_tokener_parse(shares);
        if (*shares && !reports[i]) {
            status = SG_FAIL(error, SG_ERROR_IO,
                             "cannot read the share of rank %u", i);
        }
    }
    status =
        status == SG_OK ? merge(job, reports, n_ranks, &heap, error) : status;
    for (uint32_t i = 0; i < n_ranks; i++) {
        json_object_put(reports[i]);
    }
    sg_heap_free(&heap);
    return status;
}
