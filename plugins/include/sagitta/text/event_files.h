/* Finding the files eventNNNNNNNNN[-runR]-SUFFIX.csv[.gz] of a job's events. */
#ifndef SAGITTA_TEXT_EVENT_FILES_H
#define SAGITTA_TEXT_EVENT_FILES_H

#include <sagitta/host.h>

typedef struct {
    uint64_t run, event;
    char *path;
    char *suffix; /* with any run; NULL if the file has some other name */
} sg_event_file_t;

/* By ascending event, then by suffix. */
typedef struct {
    sg_event_file_t *items;
    size_t count;
} sg_event_files_t;

/* `name` is the last part of `path`, or NULL for a file that the user named. */
typedef sg_status_t sg_file_fn(void *data, const char *path, const char *name,
                               sg_error_t *error);

/* Calls `visit` for each entry of a folder, in no order, or for the one file.
 */
sg_status_t sg_visit_files(const char *path, sg_file_fn *visit, void *data,
                           sg_error_t *error);

/* `path` is a folder, which must hold files with `suffix` (or with any, if that
 * is NULL), or one file of any name. Free the list after a failure too. */
sg_status_t sg_find_event_files(const char *path, const char *suffix,
                                sg_event_files_t *files, sg_error_t *error);
void sg_free_event_files(sg_event_files_t *files);

/* If `path` is a folder with files of events that are not among `files`, its
 * list for `suffix`, says so in the summary. */
sg_status_t sg_report_left_out(const sg_host_t *host, const char *path,
                               const char *suffix,
                               const sg_event_files_t *files,
                               sg_error_t *error);

/* The file with `suffix` that lies beside another of its event, NAME-*.csv,
 * and must exist. The caller frees `*sibling`. */
sg_status_t sg_find_sibling(const char *path, const char *suffix,
                            char **sibling, sg_error_t *error);

#endif
