/* Numbers as text, the same in every locale. Each call needs
 * room for SG_NUMBER_BYTES and returns the end of the number, with no NUL. */
#ifndef SAGITTA_TEXT_FORMAT_H
#define SAGITTA_TEXT_FORMAT_H

#include <sagitta/base.h>

#define SG_NUMBER_BYTES 32

char *sg_format_u64(char *to, uint64_t value);
char *sg_format_i64(char *to, int64_t value);

/* As few digits as read back to the same bits; or nan, inf, -inf. */
char *sg_format_f32(char *to, float value);
char *sg_format_f64(char *to, double value);

#endif
