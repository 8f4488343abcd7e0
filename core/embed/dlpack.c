/* A result's column as a DLPack tensor. */
#include "embed/embed.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { SIGNED = 0, UNSIGNED = 1, FLOATING = 2 };

/* DLPack's DLTensor, DLManagedTensor and DLManagedTensorVersioned. */
typedef struct {
    const void *data;
    int32_t device_type, device_index;
    int32_t n_dimensions;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} tensor_t;

typedef struct managed {
    tensor_t tensor;
    struct loan *loan;
    void (*deleter)(struct managed *self);
} managed_t;

typedef struct versioned {
    uint32_t major, minor;
    struct loan *loan;
    void (*deleter)(struct versioned *self);
    uint64_t flags;
    tensor_t tensor;
} versioned_t;

/* The caller is given one of the two forms. */
typedef struct loan {
    managed_t managed;
    versioned_t versioned;
    sg_result_t *result;
    int64_t length, stride;
} loan_t;

static const struct {
    const char *space;
    int32_t type;
} device_types[] = {{"host", 1}, {"nvidia", 2}, {"amd", 10}, {"sycl", 14}};

static void end_loan(loan_t *loan)
{
    sg_result_release(loan->result);
    free(loan);
}

static void delete_managed(managed_t *self)
{
    end_loan(self->loan);
}

static void delete_versioned(versioned_t *self)
{
    end_loan(self->loan);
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
    loan_t *loan = malloc(sizeof *loan);
    SG_GOT(loan);
    const tensor_t tensor = {
        .data = column.data,
        .device_type = device_types[i].type,
        .device_index = colon ? (int32_t)strtol(colon + 1, NULL, 10) : 0,
        .n_dimensions = 1,
        .code = type_code(type),
        .bits = (uint8_t)(8 * sg_field_width(type)),
        .lanes = 1,
        .shape = &loan->length,
        .strides = &loan->stride};
    *loan = (loan_t){.managed = {tensor, loan, delete_managed},
                     .versioned = {1, 0, loan, delete_versioned, 0, tensor},
                     .result = result,
                     .length = (int64_t)column.count,
                     .stride = 1};
    atomic_fetch_add(&result->users, 1);
    *made = &loan->managed;
    return SG_OK;
}

sg_status_t sg_result_dlpack_versioned(sg_result_t *result,
                                       const char *collection, const char *name,
                                       void **made, sg_error_t *error)
{
    void *managed;
    SG_TRY(sg_result_dlpack(result, collection, name, &managed, error));
    *made = &((managed_t *)managed)->loan->versioned;
    return SG_OK;
}

/* The interpreter that calls this has the functions. A consumer that takes the
 * tensor renames the capsule. */
void sg_dlpack_capsule_free(void *capsule)
{
    int (*is_named)(void *capsule, const char *name);
    void *(*content)(void *capsule, const char *name);
    *(void **)&is_named = dlsym(RTLD_DEFAULT, "PyCapsule_IsValid");
    *(void **)&content = dlsym(RTLD_DEFAULT, "PyCapsule_GetPointer");
    if (!is_named || !content) {
        return;
    }
    if (is_named(capsule, "dltensor")) {
        delete_managed(content(capsule, "dltensor"));
    } else if (is_named(capsule, "dltensor_versioned")) {
        delete_versioned(content(capsule, "dltensor_versioned"));
    }
}
