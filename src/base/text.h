// Makes names and paths from users' programs safe to show.
#ifndef UFO_BASE_TEXT_H
#define UFO_BASE_TEXT_H

// A new UTF-8 string in which invalid bytes are U+FFFD and control characters read \xNN.
char *text_printable(const char *bytes);

#endif
