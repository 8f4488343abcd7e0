/* A result's collection through Arrow's C data and stream interfaces. */
#include "embed/embed.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* Arrow's ArrowSchema, ArrowArray and ArrowArrayStream. */
typedef struct schema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct schema **children, *dictionary;
    void (*release)(struct schema *self);
    struct loan *loan;
} schema_t;

typedef struct array {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct array **children, *dictionary;
    void (*release)(struct array *self);
    struct loan *loan;
} array_t;

typedef struct stream {
    int (*get_schema)(struct stream *self, schema_t *out);
    int (*get_next)(struct stream *self, array_t *out);
    const char *(*get_last_error)(struct stream *self);
    void (*release)(struct stream *self);
    struct loan *loan;
} stream_t;

typedef struct {
    const char *format, *name, *metadata;
    const void *buffers[2]; /* no value is missing, so the first is NULL */
} lent_t;

/* Each struct that is handed out counts as a user, as a consumer may move a
 * column out of its table. */
typedef struct loan {
    atomic_uint users;
    sg_heap_t heap;
    sg_result_t *result;
    lent_t *columns;
    uint32_t n_columns, n_rows;
    bool is_read;
} loan_t;

static const char *const formats[] = {
    [SG_FIELD_U8] = "C",  [SG_FIELD_U16] = "S",   [SG_FIELD_U32] = "I",
    [SG_FIELD_U64] = "L", [SG_FIELD_I8] = "c",    [SG_FIELD_I16] = "s",
    [SG_FIELD_I32] = "i", [SG_FIELD_I64] = "l",   [SG_FIELD_F32] = "f",
    [SG_FIELD_F64] = "g", [SG_FIELD_INDEX] = "I", [SG_FIELD_LIST] = "I"};

static loan_t *share(loan_t *loan)
{
    atomic_fetch_add(&loan->users, 1);
    return loan;
}

static void give_back(loan_t *loan)
{
    if (atomic_fetch_sub(&loan->users, 1) == 1) {
        sg_result_release(loan->result);
        sg_heap_free(&loan->heap);
        free(loan);
    }
}

static void release_schema(schema_t *self)
{
    for (int64_t i = 0; i < self->n_children; i++) {
        if (self->children[i]->release) {
            self->children[i]->release(self->children[i]);
        }
    }
    free((void *)self->children);
    self->release = NULL;
    give_back(self->loan);
}

static void release_array(array_t *self)
{
    for (int64_t i = 0; i < self->n_children; i++) {
        if (self->children[i]->release) {
            self->children[i]->release(self->children[i]);
        }
    }
    free((void *)self->children);
    self->release = NULL;
    give_back(self->loan);
}

static void release_stream(stream_t *self)
{
    self->release = NULL;
    give_back(self->loan);
}

/* The children lie behind the pointers to them, here and in get_next. */
static int get_schema(stream_t *self, schema_t *out)
{
    loan_t *loan = self->loan;
    const uint32_t n = loan->n_columns;
    schema_t **children = (schema_t **)calloc(n, sizeof(void *) + sizeof *out);
    if (!children) {
        return ENOMEM;
    }
    for (uint32_t i = 0; i < n; i++) {
        const lent_t *column = &loan->columns[i];
        children[i] = (schema_t *)(children + n) + i;
        *children[i] =
            (schema_t){column->format, column->name, column->metadata,
                       .release = release_schema, .loan = share(loan)};
    }
    *out = (schema_t){"+s",
                      "",
                      .n_children = n,
                      .children = children,
                      .release = release_schema,
                      .loan = share(loan)};
    return 0;
}

static int get_next(stream_t *self, array_t *out)
{
    loan_t *loan = self->loan;
    const uint32_t n = loan->n_columns;
    *out = (array_t){0};
    if (loan->is_read) {
        return 0;
    }
    array_t **children = (array_t **)calloc(n, sizeof(void *) + sizeof *out);
    if (!children) {
        return ENOMEM;
    }
    for (uint32_t i = 0; i < n; i++) {
        children[i] = (array_t *)(children + n) + i;
        *children[i] = (array_t){loan->n_rows, .n_buffers = 2,
                                 .buffers = loan->columns[i].buffers,
                                 .release = release_array, .loan = share(loan)};
    }
    *out = (array_t){loan->n_rows,         .n_buffers = 1,
                     .n_children = n,      .buffers = loan->columns->buffers,
                     .children = children, .release = release_array,
                     .loan = share(loan)};
    loan->is_read = true;
    return 0;
}

static const char *get_last_error(SG_UNUSED stream_t *self)
{
    return "out of memory";
}

/* Metadata is a count of pairs, and then each text behind its length. */
static sg_status_t state_unit(loan_t *loan, lent_t *column, const char *unit,
                              sg_error_t *error)
{
    const struct {
        int32_t pairs, key_bytes;
        char key[4];
        int32_t unit_bytes;
    } head = {1, 4, {'u', 'n', 'i', 't'}, (int32_t)strlen(unit)};
    char *metadata;
    SG_NEW(&loan->heap, metadata, sizeof head + strlen(unit) + 1);
    memcpy(metadata, &head, sizeof head);
    memcpy(metadata + sizeof head, unit, strlen(unit) + 1);
    column->metadata = metadata;
    return SG_OK;
}

static sg_status_t lend_events(loan_t *loan, const uint32_t *offsets,
                               sg_error_t *error)
{
    const slot_t *slot = &loan->result->slot;
    uint64_t *numbers;
    loan->n_rows = offsets ? offsets[slot->n_events] : slot->n_events;
    SG_NEW(&loan->heap, numbers, loan->n_rows + 1ull);
    for (uint32_t e = 0, row = 0; e < slot->n_events; e++) {
        while (row < (offsets ? offsets[e + 1] : e + 1)) {
            numbers[row++] = slot->ids[e].event;
        }
    }
    loan->columns[loan->n_columns++] =
        (lent_t){"L", "event", NULL, {NULL, numbers}};
    return SG_OK;
}

static sg_status_t lend(loan_t *loan, const char *collection, sg_error_t *error)
{
    const sg_job_t *job = loan->result->slot.job;
    const link_t *link = step_link(job->results_step, collection, false);
    if (!link) {
        return SG_FAIL(error, SG_ERROR_USAGE, "'%s' is not among the results",
                       collection);
    }
    const sg_schema_t *schema = link->product->schema;
    SG_NEW(&loan->heap, loan->columns, schema->n_fields);
    for (uint32_t i = 0; i < schema->n_fields && !link->product->block_of[i];
         i++) {
        const sg_field_t *field = &schema->fields[i];
        sg_column_t column = {.size = sizeof column};
        SG_TRY(sg_result_column(loan->result, collection, field->name, &column,
                                error));
        if (strcmp(column.memory_space, "host") != 0) {
            return SG_FAIL(error, SG_ERROR_USAGE,
                           "%s.%s: found memory of %s, expected the host's",
                           collection, field->name, column.memory_space);
        }
        if (i == 0) {
            SG_TRY(lend_events(loan, column.data, error));
        } else if (strcmp(field->name, "event") != 0) {
            lent_t *const lent = &loan->columns[loan->n_columns++];
            *lent = (lent_t){
                formats[field->type], field->name, NULL, {NULL, column.data}};
            SG_TRY(*field->unit && field->type < SG_FIELD_INDEX
                       ? state_unit(loan, lent, field->unit, error)
                       : SG_OK);
        }
    }
    return SG_OK;
}

sg_status_t sg_result_arrow(sg_result_t *result, const char *collection,
                            void *stream, sg_error_t *error)
{
    loan_t *loan = calloc(1, sizeof *loan);
    SG_GOT(loan);
    atomic_init(&loan->users, 1);
    atomic_fetch_add(&result->users, 1);
    loan->result = result;
    const sg_status_t status = lend(loan, collection, error);
    if (status != SG_OK) {
        give_back(loan);
        return status;
    }
    *(stream_t *)stream =
        (stream_t){get_schema, get_next, get_last_error, release_stream, loan};
    return SG_OK;
}

/* The interpreter that calls this has the function. */
void sg_arrow_capsule_free(void *capsule)
{
    void *(*content)(void *capsule, const char *name);
    *(void **)&content = dlsym(RTLD_DEFAULT, "PyCapsule_GetPointer");
    stream_t *stream = content ? content(capsule, "arrow_array_stream") : NULL;
    if (stream && stream->release) {
        stream->release(stream);
    }
    free(stream);
}
