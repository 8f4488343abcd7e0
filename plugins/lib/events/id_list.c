#include "id_list.h"

#include <sagitta/text/file.h>

#include <inttypes.h>
#include <sagitta/physics/random.h>

/* The slot that holds an id, or the empty one where it belongs. */
static uint32_t *slot_of(const sg_id_list_t *list, uint64_t id)
{
    const sg_id_t *const ids = SG_BUFFER_ITEMS(list->ids, sg_id_t);
    size_t at = (list->is_dense ? id : sg_scramble(id)) & list->mask;
    while (!list->is_dense && list->slots[at] &&
           ids[list->slots[at] - 1].id != id) {
        at = (at + 1) & list->mask;
    }
    return &list->slots[at];
}

sg_status_t sg_close_ids(sg_id_list_t *list, const char *path,
                         sg_error_t *error)
{
    const sg_id_t *ids = SG_BUFFER_ITEMS(list->ids, sg_id_t);
    const size_t count = SG_BUFFER_COUNT(list->ids, sg_id_t);
    list->path = path;
    size_t in_step = 0;
    while (in_step < count && ids[in_step].id == ids[0].id + in_step) {
        in_step++;
    }
    if (in_step == count) {
        return SG_OK;
    }
    uint64_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        largest = ids[i].id > largest ? ids[i].id : largest;
    }
    list->is_dense = largest < 8 * count;
    while (list->mask < (list->is_dense ? largest : 2 * count)) {
        list->mask = 2 * list->mask + 1;
    }
    const size_t bytes = (list->mask + 1) * sizeof *list->slots;
    SG_TRY(sg_buffer_reserve(&list->ids, bytes, error));
    ids = SG_BUFFER_ITEMS(list->ids, sg_id_t);
    list->slots = memset(list->ids.data + list->ids.bytes, 0, bytes);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *const slot = slot_of(list, ids[i].id);
        if (*slot) {
            return SG_BAD_LINE(error, path, ids[i].line,
                               "found %s %" PRIu64
                               " again, after line %" PRIu64,
                               list->column, ids[i].id, ids[*slot - 1].line);
        }
        *slot = i + 1;
    }
    return SG_OK;
}

uint32_t sg_search_id(sg_id_list_t *list, uint64_t id, uint64_t line)
{
    const uint32_t row = list->slots && (!list->is_dense || id <= list->mask)
                             ? *slot_of(list, id) - 1
                             : SG_NONE;
    if (row == SG_NONE && !list->n_missed++) {
        list->first_missed = (sg_id_t){id, line};
    }
    return row;
}

sg_status_t sg_check_found(sg_id_list_t *list, const char *path,
                           sg_error_t *error)
{
    if (!list->n_missed) {
        list->n_sought = 0;
        return SG_OK;
    }
    return SG_BAD_LINE(
        error, path, list->first_missed.line,
        "found %s %" PRIu64 ", expected one of those in %s. That file "
        "lacks the id of %zu of %zu rows: is it cut short, or of "
        "another event?",
        list->column, list->first_missed.id, list->path, list->n_missed,
        list->n_sought);
}
