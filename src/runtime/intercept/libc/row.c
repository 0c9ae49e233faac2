#include "runtime/intercept/libc/row.h"

size_t reads_text(const struct call *call, const char *text, size_t limit) {
    if (UNLIKELY(is_null(text) && limit))
        call_reads(call, text, 1);
    size_t length = REAL(strnlen)(text, limit);
    touches(call, text, with_terminator(length, limit), false);
    return length;
}

size_t reads_wide_text(const struct call *call, const wchar_t *text, size_t limit) {
    if (UNLIKELY(is_null(text) && limit))
        call_reads(call, text, sizeof *text);
    size_t length = 0;
    while (length < limit && text[length])
        length++;
    call_reads(call, text, with_terminator(length, limit) * sizeof *text);
    return length;
}

void writes_text(const struct call *call, const char *text) {
    call_writes(call, text, REAL(strlen)(text) + 1);
}
