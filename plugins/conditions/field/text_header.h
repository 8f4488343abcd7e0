/* What the text above a map's nodes says about their columns and units. */
#ifndef SAGITTA_FIELD_TEXT_HEADER_H
#define SAGITTA_FIELD_TEXT_HEADER_H

#include "grid.h"

#define BLANKS " \t"
#define GAPS BLANKS "\";,|"
#define COMMENTS "#%"
#define MAX_COLUMNS 32

/* An r-z map has r in place of x, and nothing in y. */
enum { X, Y, Z, BX, BY, BZ, R, BR, NAMES };

typedef struct {
    char text[40]; /* empty for none */
    uint64_t line;
} unit_t;

/* A line's words. One that is no column's name has NAMES. */
typedef struct {
    uint32_t count;
    uint32_t names[MAX_COLUMNS];
    unit_t units[MAX_COLUMNS];
    uint64_t line;
} words_t;

/* A zeroed header is empty. */
typedef struct {
    words_t named;    /* the line that is most like a list of the columns */
    bool is_numbered; /* they came one to a line, after their numbers */
    words_t listed;   /* the latest line of units alone */
    unit_t of_all[UNITS], rival[UNITS]; /* the first stated, and another */
} header_t;

/* For each of X to BZ, its column or SG_NONE, and the factor on its values. */
typedef struct {
    bool is_rz;
    uint32_t columns[6];
    double factors[6];
} columns_t;

void header_add(header_t *header, const char *text, uint64_t line);

/* Takes a line such as "4 BX(T)", "# column 4: Bx" or "0 End of header", if it
 * is the next. */
bool header_add_numbered(header_t *header, const char *text, uint64_t line);

/* Each sets `*line` to that of a fault. The first finds the columns among
 * `count`; the second needs `is_rz`. */
sg_status_t header_order(const header_t *header, uint32_t count,
                         columns_t *columns, uint64_t *line, sg_error_t *error);
sg_status_t header_units(const header_t *header, const double given[UNITS],
                         columns_t *columns, uint64_t *line, sg_error_t *error);

#endif
