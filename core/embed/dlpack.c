/* A result's column as a DLPack tensor. */
#include "embed/embed.h"

#include <stdlib.h>
#include <string.h>

enum { SIGNED = 0, UNSIGNED = 1, FLOATING = 2 };

/* The layout of DLManagedTensor, and then our shape. */
typedef struct tensor {
    const void *data;
    int32_t device_type, device_index;
    int32_t n_dimensions;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
    void *owner;
    void (*deleter)(struct tensor *tensor);
    int64_t length;
} tensor_t;

static const struct {
    const char *space;
    int32_t type;
} device_types[] = {{"host", 1}, {"nvidia", 2}, {"amd", 10}, {"sycl", 14}};

static void delete_tensor(tensor_t *tensor)
{
    sg_result_release(tensor->owner);
    free(tensor);
}

static uint8_t type_code(uint32_t type)
{
    if (type == SG_FIELD_F32 || type == SG_FIELD_F64) {
        return FLOATING;
    }
    return type >= SG_FIELD_I8 && type <= SG_FIELD_I64 ? SIGNED : UNSIGNED;
}

sg_status_t sg_result_dlpack(sg_result_t *result, const char *collection,
                             const char *name, void **made, sg_error_t *error)
{
    sg_column_t column = {.size = sizeof column};
    SG_TRY(sg_result_column(result, collection, name, &column, error));
    const char *space = column.memory_space, *colon = strchr(space, ':');
    uint32_t i = 0;
    while (i < SG_COUNT(device_types) &&
           strstr(space, device_types[i].space) != space) {
        i++;
    }
    if (i == SG_COUNT(device_types)) {
        return SG_FAIL(error, SG_ERROR_USAGE, "DLPack has no name for %s",
                       space);
    }
    const uint32_t type =
        sg_field_is_block(column.type) ? SG_FIELD_U32 : column.type;
    tensor_t *tensor = malloc(sizeof *tensor);
    SG_GOT(tensor);
    *tensor = (tensor_t){.data = column.data,
                         .device_type = device_types[i].type,
                         .device_index =
                             colon ? (int32_t)strtol(colon + 1, NULL, 10) : 0,
                         .n_dimensions = 1,
                         .code = type_code(type),
                         .bits = (uint8_t)(8 * sg_field_width(type)),
                         .lanes = 1,
                         .shape = &tensor->length,
                         .owner = result,
                         .deleter = delete_tensor,
                         .length = (int64_t)column.count};
    atomic_fetch_add(&result->users, 1);
    *made = tensor;
    return SG_OK;
}
