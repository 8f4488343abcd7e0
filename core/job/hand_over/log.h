/* What a run keeps in a folder beside its results, and the lines of its log. */
#ifndef SG_JOB_LOG_H
#define SG_JOB_LOG_H

#include "base/heap.h"

#include <limits.h>
#include <sagitta/text/buffer.h>

/* Shards that share a folder have "-I-of-N" in these names. */
typedef enum {
    BOOK_RECORD,
    BOOK_LOG,
    /* The lines that resuming took off the log. Until the run succeeds, they
     * may be all that names some files. */
    BOOK_EARLIER,
    BOOK_ASIDE, /* a folder, of files whose event is not complete */
    BOOK_NEXT,  /* a folder, of a run that is to replace the earlier ones */
    /* Of no shard: the logs of replaced runs, until their files are gone. */
    BOOK_REPLACED
} book_t;

typedef struct {
    char text[NAME_MAX + 1];
} name_t;

name_t shard_name(uint32_t shard, uint32_t n_shards);
name_t book_name(book_t book, const char *shard);

/* An open folder, with its path for messages. */
typedef struct {
    int fd;
    const char *path;
} folder_t;

/* Fails with the reason in errno. */
sg_status_t folder_failed(folder_t folder, const char *name, sg_error_t *error);
/* Adds to `shards` a name_t with "" or "-I-of-N" for each log there. */
sg_status_t folder_shards(folder_t folder, sg_buffer_t *shards,
                          sg_error_t *error);
bool folder_has(folder_t folder, const char *name);
/* Removes a subfolder, with its files and theirs. */
void folder_remove(int parent, const char *name);
bool write_all(int file, const char *data, uint64_t bytes);
/* The CRC-32 of a file, going on from `*sum`. False unless it is a plain file,
 * as a pipe cannot be read twice. */
bool file_sum(int folder, const char *name, uint32_t *sum);
/* Where that CRC starts, if the file's name is to count. */
uint32_t name_sum(const char *name);

/* A line that names files: of an event, or of the whole job. */
typedef struct logged {
    sg_event_id_t id;
    size_t order; /* among the lines that were read */
    bool is_summary;
    bool is_in_input;
    bool is_kept;    /* with the rest of its group */
    bool has_output; /* older logs lack that checksum */
    uint32_t input, output;
    const char *files; /* each after a tab */
} logged_t;

/* Adds the lines of a log, if there is one, to an array of logged_t. */
sg_status_t log_read(sg_heap_t *heap, folder_t folder, const char *name,
                     sg_buffer_t *lines, sg_error_t *error);
/* The same for a shard's log and what resuming took off it. */
sg_status_t log_read_shard(sg_heap_t *heap, folder_t folder, const char *shard,
                           sg_buffer_t *lines, sg_error_t *error);
/* Takes the next name off a line's files; false at their end. */
bool log_next_file(const char **files, name_t *name);
/* Adds one log to the end of another, and flushes that to the disk. */
sg_status_t log_copy(folder_t folder, const char *from, const char *to,
                     sg_error_t *error);
/* By id, and then in the order of reading. */
void log_sort(sg_buffer_t *lines);
/* The last of the sorted lines of this event, or NULL. */
logged_t *log_find(const sg_buffer_t *lines, sg_event_id_t id);

#define EACH_LINE(line, lines)                                                 \
    for (logged_t *line = SG_BUFFER_ITEMS(lines, logged_t);                    \
         line && (char *)line < (lines).data + (lines).bytes; line++)

#endif
