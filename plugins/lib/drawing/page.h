/* A text file in the making. A lack of memory shows when it is written. */
#ifndef SAGITTA_DRAWING_PAGE_H
#define SAGITTA_DRAWING_PAGE_H

#include <sagitta/text/buffer.h>

#include <sagitta/host.h>

/* A zeroed page is empty. */
typedef struct {
    sg_buffer_t text;
    bool failed;
} page_t;

/* Like printf, with a decimal point in every locale. */
__attribute__((format(printf, 2, 3))) void page_add(page_t *page,
                                                    const char *format, ...);

void page_append(page_t *page, const page_t *other);

/* Users' text, so that it stays text: as an XML element's content, or as one
 * field of CSV. */
void page_add_xml(page_t *page, const char *text);
void page_add_csv(page_t *page, const char *text);

/* Writes the page as eventNNNNNNNNN-NAME, and frees it. */
sg_status_t page_write(page_t *page, const sg_batch_t *batch, const char *name,
                       sg_error_t *error);

#endif
