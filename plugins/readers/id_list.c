#include "id_list.h"

#include "text/file.h"

#include <inttypes.h>

sg_status_t sg_add_id(sg_id_list_t *list, sg_id_t id, sg_error_t *error)
{
    const size_t count = SG_BUFFER_COUNT(list->ids, sg_id_t);
    list->shuffled |=
        count && id.id <= SG_BUFFER_ITEMS(list->ids, sg_id_t)[count - 1].id;
    return sg_buffer_add(&list->ids, &id, sizeof id, error);
}

static int by_id(const void *left, const void *right)
{
    const sg_id_t *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static int by_id_and_line(const void *left, const void *right)
{
    const sg_id_t *a = left, *b = right;
    return a->id != b->id ? by_id(a, b)
                          : (a->line > b->line) - (a->line < b->line);
}

sg_status_t sg_close_ids(sg_id_list_t *list, const char *path,
                         sg_error_t *error)
{
    sg_id_t *const ids = SG_BUFFER_ITEMS(list->ids, sg_id_t);
    const size_t count = SG_BUFFER_COUNT(list->ids, sg_id_t);
    list->path = path;
    if (!list->shuffled) {
        return SG_OK;
    }
    qsort(ids, count, sizeof *ids, by_id_and_line);
    for (size_t i = 1; i < count; i++) {
        if (ids[i].id == ids[i - 1].id) {
            sg_error_set(error,
                         "found %s %" PRIu64 " again, after line %" PRIu64,
                         list->column, ids[i].id, ids[i - 1].line);
            sg_error_place(error, path, ids[i].line);
            return SG_ERROR_INPUT;
        }
    }
    return SG_OK;
}

static const sg_id_t *find(sg_id_list_t *list, uint64_t id)
{
    const sg_id_t *const ids = SG_BUFFER_ITEMS(list->ids, sg_id_t);
    const size_t count = SG_BUFFER_COUNT(list->ids, sg_id_t);
    if (count == 0) {
        return NULL;
    }
    list->cursor += (ids[list->cursor].id < id) & (list->cursor + 1 < count);
    const sg_id_t *found = &ids[list->cursor];
    if (found->id != id) {
        found = bsearch(&(sg_id_t){.id = id}, ids, count, sizeof *ids, by_id);
        list->cursor = found ? (size_t)(found - ids) : 0;
    }
    return found;
}

sg_status_t sg_require_id(sg_id_list_t *list, uint64_t id, uint64_t *value,
                          sg_error_t *error)
{
    const sg_id_t *const found = find(list, id);
    if (!found) {
        return SG_FAIL(error, SG_ERROR_INPUT,
                       "found %s %" PRIu64 ", expected one of those in %s",
                       list->column, id, list->path);
    }
    if (value) {
        *value = found->value;
    }
    return SG_OK;
}
