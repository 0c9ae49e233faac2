// Splits a line of the text form into words, and reads the simple ones.
#include "base/error.h"
#include "trace/parser.h"
#include "trace/words.h"

bool parser_fail(struct parser *parser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fail(parser->error, "%s:%u: %s", parser->trace->path, parser->line, cause);
    return remedy(parser->error, "Give a folder from `ufo record`, or text as `ufo dump` writes.");
}

static const char *closing_quote(const char *at, const char *end) {
    for (at++; at < end; at++) {
        if (*at == '"')
            return at;
        if (*at == '\\' && at + 1 < end)
            at++;
    }
    return NULL;
}

bool parser_split(struct parser *parser, const char *line, size_t size) {
    g_ptr_array_set_size(parser->words, 0);
    parser->next = 0;
    if (memchr(line, 0, MIN(size, MAX_LINE_SIZE)))
        return parser_fail(parser, "this is not UTF-8 text: it holds a zero byte");
    if (size > MAX_LINE_SIZE)
        return parser_fail(parser, "the line is longer than %d bytes", MAX_LINE_SIZE);
    for (const char *at = line, *end = line + size; at < end && *at != '#';) {
        const char *start = at;
        if (g_ascii_isspace(*at)) {
            at++;
        } else if (*at == '"') {
            if (!(at = closing_quote(at, end)))
                return parser_fail(parser, "a quotation is not closed");
            g_autofree char *escaped = g_strndup(start, at++ - start);
            g_ptr_array_add(parser->words, g_strcompress(escaped));
        } else {
            if (!strchr("=&", *at++))
                while (at < end && !g_ascii_isspace(*at) && !strchr("=#", *at))
                    at++;
            g_ptr_array_add(parser->words, g_strndup(start, at - start));
        }
    }
    return true;
}

bool parser_more(const struct parser *parser) {
    return parser->next < parser->words->len;
}

const char *parser_peek(const struct parser *parser) {
    return parser_more(parser) ? parser->words->pdata[parser->next] : "";
}

int parser_accept_any(struct parser *parser, const char *const *list) {
    int index = word_index(list, parser_peek(parser));
    parser->next += index >= 0;
    return index;
}

bool parser_accept(struct parser *parser, const char *word) {
    return parser_accept_any(parser, (const char *[]){word, NULL}) == 0;
}

bool parser_expected(struct parser *parser, const char *what) {
    if (!parser_more(parser))
        return parser_fail(parser, "expected %s, but the line ends", what);
    return parser_fail(parser, "expected %s, but found '%.60s'", what, parser_peek(parser));
}

bool text_to_number(const char *text, uint64_t *number) {
    bool hexadecimal = g_ascii_strncasecmp(text, "0x", 2) == 0;
    return g_ascii_string_to_unsigned(text + (hexadecimal ? 2 : 0), hexadecimal ? 16 : 10, 0,
                                      UINT64_MAX, number, NULL);
}

bool parser_number(struct parser *parser, uint64_t limit, uint64_t *number) {
    if (!text_to_number(parser_peek(parser), number))
        return parser_expected(parser, "a number");
    if (*number > limit)
        return parser_fail(parser, "%.60s is above the limit of %" G_GUINT64_FORMAT,
                           parser_peek(parser), limit);
    parser->next++;
    return true;
}

bool parser_number32(struct parser *parser, uint32_t limit, uint32_t *number) {
    uint64_t wide = 0;
    bool read = parser_number(parser, limit, &wide);
    *number = (uint32_t)wide;
    return read;
}

bool parser_text(struct parser *parser, const char **text) {
    *text = parser_peek(parser);
    if (!parser_more(parser))
        return parser_expected(parser, "some text");
    *text += **text == '"';
    parser->next++;
    return true;
}
