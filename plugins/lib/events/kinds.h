/* Which of an event's files there are. */
#ifndef SAGITTA_EVENTS_KINDS_H
#define SAGITTA_EVENTS_KINDS_H

#include <sagitta/text/event_files.h>

/* A kind of file that an event can be read from. */
typedef struct {
    const char *suffix;
    const char *column; /* one that no other kind has */
} sg_file_kind_t;

/* Whether `path` is, holds or lies beside such a file. */
bool sg_has_kind(const char *path, sg_file_kind_t kind);

/* The kind that `path` is, or else the first that it has, or else 0. */
uint32_t sg_choose_kind(const char *path, const sg_file_kind_t *kinds,
                        uint32_t count);

/* Lists a folder's files of one kind or, for a file, the one of its event. */
sg_status_t sg_find_kind(const char *path, sg_file_kind_t kind,
                         sg_event_files_t *files, sg_error_t *error);

/* The first of `suffixes`, which end in NULL, that `path` holds or lies beside;
 * or else the first. */
const char *sg_choose_suffix(const char *path, const char *const *suffixes);

/* Refuses a folder in which only some of `events` have a file with `suffix`. */
sg_status_t sg_all_or_none(const char *path, const char *suffix,
                           const sg_event_files_t *events, sg_error_t *error);

#endif
