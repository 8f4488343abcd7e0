/* Under mpirun each process takes a shard, and the first merges the reports. */
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

sg_status_t ranks_join(ranks_t *ranks, sg_options_t *options, sg_error_t *error)
{
    const char *count = getenv("OMPI_COMM_WORLD_SIZE");
    if (!count || strcmp(count, "1") == 0) {
        return SG_OK;
    }
    const void *found;
    SG_TRY(sg_find_service("ranks_mpi.so", SG_RANKS, &found, error));
    const sg_ranks_t *service = found;
    SG_TRY(service->join(&ranks->rank, &ranks->n_ranks, &options->local_rank,
                         error));
    ranks->service = service;
    const uint32_t n_shards = options->n_shards ? options->n_shards : 1;
    options->shard += n_shards * ranks->rank;
    options->n_shards = n_shards * ranks->n_ranks;
    return SG_OK;
}

static void set(json_object *object, const char *key, json_object *value)
{
    if (!object || json_object_object_add(object, key, value) != 0) {
        json_object_put(value);
    }
}

static void add(json_object *to, json_object *from, const char *key)
{
    set(to, key,
        json_object_new_uint64(json_object_get_uint64(member(to, key)) +
                               json_object_get_uint64(member(from, key))));
}

static void merge_step(json_object *to, json_object *from)
{
    set(to, "seconds",
        json_object_new_double(number_of(to, "seconds") +
                               number_of(from, "seconds")));
    json_object *rows = member(from, "rows");
    if (rows) {
        json_object_object_foreach(rows, name, count)
        {
            (void)count;
            add(member(to, "rows"), rows, name);
        }
    }
}

static void merge(json_object *to, json_object *from)
{
    static const char *const counts[] = {"events", "resumed", "replays",
                                         "n_skipped", "devices"};
    json_object *item;
    for (uint32_t i = 0; i < SG_COUNT(counts); i++) {
        add(to, from, counts[i]);
    }
    for (size_t i = 0; (item = item_of(member(from, "steps"), i)); i++) {
        merge_step(item_of(member(to, "steps"), i), item);
    }
    for (size_t i = 0;
         member(to, "skipped") && (item = item_of(member(from, "skipped"), i));
         i++) {
        (void)json_object_array_add(member(to, "skipped"),
                                    json_object_get(item));
    }
    if (number_of(from, "seconds") > number_of(to, "seconds")) {
        set(to, "seconds", json_object_get(member(from, "seconds")));
    }
    set(to, "events_per_second",
        json_object_new_double(number_of(to, "events") /
                               number_of(to, "seconds")));
}

sg_status_t ranks_merge(const ranks_t *ranks, const char *own,
                        json_object **report, sg_error_t *error)
{
    if (!ranks->service) {
        *report = json_tokener_parse(own);
        return *report || !*own ? SG_OK : SG_NO_MEMORY(error);
    }
    char *texts = NULL;
    const sg_status_t status = ranks->service->gather(own, &texts, error);
    ranks->service->leave();
    const char *text = texts;
    for (uint32_t i = 0; text && i < ranks->n_ranks;
         i++, text += strlen(text) + 1) {
        json_object *theirs = json_tokener_parse(text);
        if (*report && theirs) {
            merge(*report, theirs);
        }
        *report = *report ? *report : json_object_get(theirs);
        json_object_put(theirs);
    }
    set(*report, "ranks", json_object_new_uint64(ranks->n_ranks));
    free(texts);
    return status;
}
