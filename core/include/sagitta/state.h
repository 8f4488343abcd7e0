/* The vtable's slots for a plugin whose `self` is one plain struct. Each macro
 * defines a function of the given name; free() destroys the struct. */
#ifndef SAGITTA_STATE_H
#define SAGITTA_STATE_H

#include <sagitta/plugin.h>
#include <stdlib.h>

/* The struct starts as zeros, but for its `const sg_setup_t *setup`. */
#define SG_PLAIN_CREATE(name, type)                                            \
    static sg_status_t name(const sg_setup_t *setup, void **self,              \
                            sg_error_t *error)                                 \
    {                                                                          \
        if (!(*self = calloc(1, sizeof(type)))) {                              \
            return SG_NO_MEMORY(error);                                        \
        }                                                                      \
        ((type *)*self)->setup = setup;                                        \
        return SG_OK;                                                          \
    }

/* The struct is the block of conditions, and holds for all events. */
#define SG_PLAIN_PROVIDE(name, type)                                           \
    static sg_status_t name(void *self, SG_UNUSED uint32_t port,               \
                            SG_UNUSED const sg_batch_t *batch,                 \
                            sg_conditions_t *conditions,                       \
                            SG_UNUSED sg_error_t *error)                       \
    {                                                                          \
        conditions->host = self;                                               \
        conditions->bytes = sizeof(type);                                      \
        return SG_OK;                                                          \
    }

#endif
