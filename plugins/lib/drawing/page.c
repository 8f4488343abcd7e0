#include "page.h"

#include <locale.h>
#include <sagitta/text/write.h>

#define LONGEST_ADDITION 2048

void page_add(page_t *page, const char *format, ...)
{
    sg_error_t error;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    page->failed |= !plain || sg_buffer_reserve(&page->text, LONGEST_ADDITION,
                                                &error) != SG_OK;
    if (!page->failed) {
        const locale_t before = uselocale(plain);
        va_list arguments;
        va_start(arguments, format);
        const int length = vsnprintf(page->text.data + page->text.bytes,
                                     LONGEST_ADDITION, format, arguments);
        va_end(arguments);
        uselocale(before);
        page->failed = length < 0 || length >= LONGEST_ADDITION;
        page->text.bytes += page->failed ? 0 : (size_t)length;
    }
    if (plain) {
        freelocale(plain);
    }
}

void page_append(page_t *page, const page_t *other)
{
    sg_error_t error;
    page->failed |=
        other->failed ||
        sg_buffer_add(&page->text, other->text.data, other->text.bytes, &error);
}

/* Bytes beyond ASCII may not be UTF-8, which would spoil the whole file. */
void page_add_xml(page_t *page, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (strchr("<>&\"'", *c)) {
            page_add(page, "&#%d;", *c);
        } else {
            page_add(page, "%c", *c < ' ' || *c > '~' ? '?' : *c);
        }
    }
}

void page_add_csv(page_t *page, const char *text)
{
    sg_error_t error;
    page->failed |= sg_csv_add_text(&page->text, text, &error) != SG_OK;
}

sg_status_t page_write(page_t *page, const sg_batch_t *batch, const char *name,
                       sg_error_t *error)
{
    const sg_status_t status =
        page->failed ? SG_NO_MEMORY(error)
                     : sg_write_event_file(batch, name, &page->text, error);
    free(page->text.data);
    *page = (page_t){0};
    return status;
}
