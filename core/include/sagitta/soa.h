/* Collections: structures of arrays, declared once as a list of fields.
 *
 *     #define HITS(X)                                          \
 *         X(ROWS, rows, "", "one row per hit")                 \
 *         X(F32, x, "mm", "global position")                   \
 *         X(ROWS, modules, "", "one row per module")           \
 *         X(LIST, first_hit, "rows", "the module's hits")      \
 *         X(EVENTS, events, "", "one row per event")           \
 *         X(U32, n_noisy, "", "a scalar")
 *     SG_COLLECTION(hits, HITS)
 *
 * gives `hits_schema`, the views `hits_t` and `hits_const_t`, and the functions
 * `hits_view` and `hits_const_view`. A view holds a pointer per column and an
 * `sg_rows_t` per block, and is passed to kernels by value.
 *
 * ROWS and EVENTS open a block, and the columns after them belong to it. The
 * first field is a block, by convention `rows`. The rows of all events of a
 * batch lie one after another in each column. INDEX and LIST hold row numbers
 * counted from the start of the event, so that they mean the same in any
 * batch; their third entry names the collection or block that they point into.
 * For an algorithm, each column starts on a multiple of SG_ALIGNMENT bytes and
 * may be read up to the next one. */
#ifndef SAGITTA_SOA_H
#define SAGITTA_SOA_H

#include <sagitta/base.h>

#define SG_ALIGNMENT 256u

enum {
    SG_FIELD_ROWS = 1,   /* a block with any number of rows per event */
    SG_FIELD_EVENTS = 2, /* a block with one row per event: scalars */
    SG_FIELD_U8 = 3,
    SG_FIELD_U16 = 4,
    SG_FIELD_U32 = 5,
    SG_FIELD_U64 = 6,
    SG_FIELD_I8 = 7,
    SG_FIELD_I16 = 8,
    SG_FIELD_I32 = 9,
    SG_FIELD_I64 = 10,
    SG_FIELD_F32 = 11,
    SG_FIELD_F64 = 12,
    SG_FIELD_INDEX = 13, /* uint32_t: a row elsewhere, or SG_NONE */
    SG_FIELD_LIST = 14   /* uint32_t: the first of a run of rows elsewhere */
};

typedef struct sg_field {
    uint32_t size;
    uint32_t type; /* SG_FIELD_ */
    const char *name;
    /* The unit, or what an INDEX or LIST points into. On an input, a leading
     * '?' makes the field optional: its pointer is NULL if the producer has no
     * such field. */
    const char *unit;
    const char *help;
} sg_field_t;

/* An input lists only the fields that it needs; they are bound by name. */
typedef struct sg_schema {
    uint32_t size;
    uint32_t n_fields;
    const sg_field_t *fields;
} sg_schema_t;

/* One collection in one batch. The host owns it and everything it points to,
 * for the length of the call that received it. The arrays are in host memory
 * and have an entry per field of `schema`. */
typedef struct sg_table {
    uint32_t size;
    uint32_t n_events;
    const char *name; /* the collection's name in the workflow */
    const sg_schema_t *schema;
    void *const *data;        /* a column's values, a ROWS block's offsets */
    const uint32_t *capacity; /* rows that the field's block has room for */
    const uint32_t *slot;     /* see sg_extent_t */
} sg_table_t;

/* Fixed. Room for a number of items that only a kernel can count. */
typedef struct sg_extent {
    uint32_t capacity;
    uint32_t slot; /* where sg_fits records a shortage */
} sg_extent_t;

/* Fixed. The size of a block. Event e has the rows from offsets[e] up to
 * offsets[e + 1]. The producer writes all n_events + 1 offsets, which stay on
 * the device. An EVENTS block has no offsets: event e has row e. */
typedef struct sg_rows {
    uint32_t *offsets;
    uint32_t n_events;
    sg_extent_t extent;
} sg_rows_t;

typedef struct sg_const_rows {
    const uint32_t *offsets;
    uint32_t n_events;
    sg_extent_t extent;
} sg_const_rows_t;

/* These take either kind of block. */
#define SG_CAPACITY(rows) ((rows).extent.capacity)
#define SG_SIZE_AT(rows) ((rows).offsets + (rows).n_events)
#define SG_SIZE(rows) (*SG_SIZE_AT(rows))
#define SG_EVENT_SIZE(rows, event)                                             \
    ((rows).offsets[(event) + 1] - (rows).offsets[event])
#define SG_EVENT_OF(rows, row)                                                 \
    sg_segment_of((rows).offsets, (rows).n_events, row)

/* The last i below `count` with starts[i] <= item. */
SG_INLINE uint32_t sg_segment_of(const uint32_t *starts, uint32_t count,
                                 uint32_t item)
{
    uint32_t low = 0;
    while (count > 1) {
        const uint32_t half = count / 2;
        low += starts[low + half] <= item ? half : 0;
        count -= half;
    }
    return low;
}

/* Row `row` of `owner`, in event `event`, has the rows of `target` from
 * SG_LIST_BEGIN up to SG_LIST_END. All three count from the batch's start. */
#define SG_LIST_BEGIN(list, target, event, row)                                \
    ((target).offsets[event] + (list)[row])
#define SG_LIST_END(list, owner, target, event, row)                           \
    ((row) + 1 < (owner).offsets[(event) + 1]                                  \
         ? SG_LIST_BEGIN(list, target, event, (row) + 1)                       \
         : (target).offsets[(event) + 1])

SG_HOST_INLINE const sg_field_t *sg_field(const sg_schema_t *schema,
                                          uint32_t index)
{
    return (const sg_field_t *)sg_table_row(schema->fields, index);
}

/* Bytes per row: 0 for a block or an unknown type. */
SG_HOST_INLINE uint32_t sg_field_width(uint32_t type)
{
    static const uint8_t widths[] = {0, 0, 0, 1, 2, 4, 8, 1,
                                     2, 4, 8, 4, 8, 4, 4};
    return type < SG_COUNT(widths) ? widths[type] : 0;
}

SG_HOST_INLINE bool sg_field_is_block(uint32_t type)
{
    return type == SG_FIELD_ROWS || type == SG_FIELD_EVENTS;
}

/* clang-format off */
#define SG_IF_ROWS(block, column) block
#define SG_IF_EVENTS(block, column) block
#define SG_IF_U8(block, column) column
#define SG_IF_U16(block, column) column
#define SG_IF_U32(block, column) column
#define SG_IF_U64(block, column) column
#define SG_IF_I8(block, column) column
#define SG_IF_I16(block, column) column
#define SG_IF_I32(block, column) column
#define SG_IF_I64(block, column) column
#define SG_IF_F32(block, column) column
#define SG_IF_F64(block, column) column
#define SG_IF_INDEX(block, column) column
#define SG_IF_LIST(block, column) column
#define SG_TYPE_U8 uint8_t
#define SG_TYPE_U16 uint16_t
#define SG_TYPE_U32 uint32_t
#define SG_TYPE_U64 uint64_t
#define SG_TYPE_I8 int8_t
#define SG_TYPE_I16 int16_t
#define SG_TYPE_I32 int32_t
#define SG_TYPE_I64 int64_t
#define SG_TYPE_F32 float
#define SG_TYPE_F64 double
#define SG_TYPE_INDEX uint32_t
#define SG_TYPE_LIST uint32_t

#define SG_X_FIELD(type, name, unit, help)                                     \
    {sizeof(sg_field_t), SG_FIELD_##type, #name, unit, help},
#define SG_X_MEMBER(type, name, unit, help)                                    \
    SG_IF_##type(sg_rows_t name, SG_TYPE_##type *name);
#define SG_X_CONST_MEMBER(type, name, unit, help)                              \
    SG_IF_##type(sg_const_rows_t name, const SG_TYPE_##type *name);
#define SG_BIND_BLOCK(name)                                                    \
    view.name.offsets = table ? (uint32_t *)table->data[i] : NULL;             \
    view.name.n_events = table ? table->n_events : 0;                          \
    view.name.extent.capacity = table ? table->capacity[i] : 0;                \
    view.name.extent.slot = table ? table->slot[i] : 0
#define SG_X_BIND(type, name, unit, help)                                      \
    i++;                                                                       \
    SG_IF_##type(SG_BIND_BLOCK(name),                                          \
        view.name = table ? (SG_TYPE_##type *)table->data[i] : NULL);

/* A NULL table, as of a port that is not connected, gives a view of zeros. */
#define SG_COLLECTION(name, FIELDS)                                            \
    typedef struct { FIELDS(SG_X_MEMBER) } name##_t;                           \
    typedef struct { FIELDS(SG_X_CONST_MEMBER) } name##_const_t;               \
    static const sg_field_t name##_fields[] SG_UNUSED = {FIELDS(SG_X_FIELD)};  \
    static const sg_schema_t name##_schema SG_UNUSED = {                       \
        sizeof(sg_schema_t), SG_COUNT(name##_fields), name##_fields};          \
    SG_HOST_INLINE name##_t name##_view(const sg_table_t *table)               \
    {                                                                          \
        name##_t view;                                                         \
        int i = -1;                                                            \
        FIELDS(SG_X_BIND)                                                      \
        return view;                                                           \
    }                                                                          \
    SG_HOST_INLINE name##_const_t name##_const_view(const sg_table_t *table)   \
    {                                                                          \
        name##_const_t view;                                                   \
        int i = -1;                                                            \
        FIELDS(SG_X_BIND)                                                      \
        return view;                                                           \
    }
/* clang-format on */

#endif
