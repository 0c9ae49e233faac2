// The state shared by the parts of the text form's reader. Private to src/trace.
#ifndef UFO_TRACE_PARSER_H
#define UFO_TRACE_PARSER_H

#include "trace/store.h"

struct parser {
    struct trace *trace;
    GError **error;
    unsigned line;
    GPtrArray *words; // of the line; one that was quoted keeps its opening quote
    unsigned next;

    // These start afresh with each process.
    struct process *process;
    bool declared;      // it has a `process` line
    GHashTable *names;  // of memory -> its number, from 1
    GHashTable *labels; // of sites -> their context
    uint32_t contexts;  // how many were made up
    GHashTable *latest; // thread -> the time of its latest step
    uint32_t time;
};

// All of these that return false have set the parser's error, with the line.
bool parser_fail(struct parser *parser, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool parser_split(struct parser *parser, const char *line, size_t size);

// The next word, or "" at the end of the line.
const char *parser_peek(const struct parser *parser);
bool parser_more(const struct parser *parser);
// Takes the next word if it is this one, or one of the list (words.h).
bool parser_accept(struct parser *parser, const char *word);
int parser_accept_any(struct parser *parser, const char *const *list);

bool parser_expected(struct parser *parser, const char *what);
bool parser_number(struct parser *parser, uint64_t limit, uint64_t *number);
bool parser_number32(struct parser *parser, uint32_t limit, uint32_t *number);
// The text lasts until the next line.
bool parser_text(struct parser *parser, const char **text);
bool text_to_number(const char *text, uint64_t *number);

// Reads "@LABEL". Unless it is about to be `described`, a new label is its own one frame.
bool parse_site(struct parser *parser, bool described, site_id *site);
GArray *parser_stack(struct parser *parser, site_id site);
bool parse_event(struct parser *parser);

#endif
