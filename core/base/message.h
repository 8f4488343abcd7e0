/* Building error messages piece by piece. */
#ifndef SG_BASE_MESSAGE_H
#define SG_BASE_MESSAGE_H

#include <sagitta/base.h>

__attribute__((format(printf, 2, 3))) void
sg_error_append(sg_error_t *error, const char *format, ...);
__attribute__((format(printf, 2, 3))) void
sg_error_prepend(sg_error_t *error, const char *format, ...);

/* Passes a failure on, with more said in front of it. */
#define SG_TRY_AT(call, ...)                                                   \
    do {                                                                       \
        const sg_status_t sg_tried = (call);                                   \
        if (sg_tried != SG_OK) {                                               \
            sg_error_prepend(error, __VA_ARGS__);                              \
            return sg_tried;                                                   \
        }                                                                      \
    } while (0)

/* Finds the known name nearest to an unknown one. Start from {.word = ...}. */
typedef struct {
    const char *word;
    char nearest[128];
    size_t distance;
    char known[1024];
} sg_guess_t;

/* Returns whether `name` is the word itself. */
bool sg_guess_offer(sg_guess_t *guess, const char *name);
/* Appends the nearest name if it is near, and else the list of them all. */
void sg_guess_tell(const sg_guess_t *guess, sg_error_t *error);
/* SG_FAIL, with that appended. */
#define SG_UNKNOWN(guess, error, status, ...)                                  \
    (sg_error_set(error, __VA_ARGS__), sg_guess_tell(guess, error), (status))

/* "event 7" or "run 3, event 7". */
typedef struct {
    char text[64];
} sg_event_name_t;

sg_event_name_t sg_event_name(sg_event_id_t id);

#endif
