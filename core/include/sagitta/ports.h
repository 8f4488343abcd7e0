/* Ports, declared once as a list.
 *
 *     #define PORTS(X)                                                  \
 *         X(INPUT, hits, "spacepoints", sg_points, "all hits")          \
 *         X(CONDITIONS, field, SG_BFIELD_PORT(SG_INPUT | SG_OPTIONAL))  \
 *         X(OUTPUT, kept, "kept_hits", kept_hits, "those that pass")
 *
 * A row for a collection has its sort (INPUT, OUTPUT, OPTIONAL_INPUT or
 * OPTIONAL_OUTPUT), its name in the code, its name in workflows, its
 * SG_COLLECTION and its help. The list gives:
 *
 *     SG_PORT_TABLE(ports, PORTS)  the table for SG_PORTS, and the ports'
 *                                  numbers: PORT_hits, PORT_field, PORT_kept
 *     typedef struct {
 *         SG_VIEWS(PORTS)          a view of each collection: hits, kept
 *         float max_z;
 *     } args_t;
 *     args_t a = {.max_z = 1, SG_BIND(PORTS)};
 *                                  those views, of the variable `batch`;
 *                                  it stands last among the initialisers
 *
 * Conditions are at batch->conditions[PORT_field]. */
#ifndef SAGITTA_PORTS_H
#define SAGITTA_PORTS_H

#include <sagitta/host.h>

/* Flags of a port. */
enum {
    SG_INPUT = 0,
    SG_OUTPUT = 1,
    /* An input that may lack a producer, or an output that is made only when
     * some step takes it. */
    SG_OPTIONAL = 2
};

/* A port carries a collection or, if it has no schema, conditions. */
typedef struct sg_port {
    uint32_t size;
    uint32_t flags;
    const char *name; /* also the default name of what it carries */
    const sg_schema_t *schema;
    /* Of conditions: the name and version of the block's layout. Both must be
     * equal at the two ends. */
    const char *layout;
    uint64_t version;
    const char *help;
} sg_port_t;

/* clang-format off */
#define SG_PORT(flags, name, schema, help)                                     \
    {sizeof(sg_port_t), flags, name, &(schema), NULL, 0, help}
#define SG_CONDITIONS_PORT(flags, name, layout, version, help)                 \
    {sizeof(sg_port_t), flags, name, NULL, layout, version, help}
/* clang-format on */

#define SG_PORT_TABLE(table, LIST)                                             \
    enum { LIST(SG_X_PORT_NUMBER) };                                           \
    static const sg_port_t table[] = {LIST(SG_X_PORT)};
#define SG_VIEWS(LIST) LIST(SG_X_PORT_VIEW)
#define SG_BIND(LIST) LIST(SG_X_PORT_BOUND)

/* sg_reserve and sg_estimate for a block of an output in `args`, whose view
 * then has the capacity that they give. */
#define SG_RESERVE(batch, args, port, block, count)                            \
    (SG_CAPACITY((args).port.block) =                                          \
         sg_reserve(batch, PORT_##port, #block, count))
#define SG_ESTIMATE(batch, args, port, block, count)                           \
    (SG_CAPACITY((args).port.block) =                                          \
         sg_estimate(batch, PORT_##port, #block, count))

/* clang-format off */
#define SG_AS_INPUT(F, ...) F(SG_INPUT, _const, __VA_ARGS__)
#define SG_AS_OUTPUT(F, ...) F(SG_OUTPUT, , __VA_ARGS__)
#define SG_AS_OPTIONAL_INPUT(F, ...)                                           \
    F(SG_INPUT | SG_OPTIONAL, _const, __VA_ARGS__)
#define SG_AS_OPTIONAL_OUTPUT(F, ...) F(SG_OUTPUT | SG_OPTIONAL, , __VA_ARGS__)
#define SG_AS_CONDITIONS(F, member, ...) F##_CONDITIONS(__VA_ARGS__)

#define SG_X_PORT_NUMBER(sort, member, ...) PORT_##member,
#define SG_X_PORT(sort, ...) SG_AS_##sort(SG_ROW_PORT, __VA_ARGS__)
#define SG_X_PORT_VIEW(sort, ...) SG_AS_##sort(SG_ROW_VIEW, __VA_ARGS__)
#define SG_X_PORT_BOUND(sort, ...) SG_AS_##sort(SG_ROW_BOUND, __VA_ARGS__)

#define SG_ROW_PORT(flags, access, member, name, type, help)                   \
    SG_PORT(flags, name, type##_schema, help),
#define SG_ROW_VIEW(flags, access, member, name, type, help)                   \
    type##access##_t member;
#define SG_ROW_BOUND(flags, access, member, name, type, help)                  \
    .member = type##access##_view(batch->tables[PORT_##member]),
#define SG_ROW_PORT_CONDITIONS(...) __VA_ARGS__,
#define SG_ROW_VIEW_CONDITIONS(...)
#define SG_ROW_BOUND_CONDITIONS(...)
/* clang-format on */

#endif
