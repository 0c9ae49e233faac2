// One lasting copy of each string, so that equal strings have equal addresses. For one thread only.
#ifndef UFO_REPORT_INTERN_H
#define UFO_REPORT_INTERN_H

// NULL stays NULL.
const char *intern(const char *text);
// Frees a new string, and returns its interned copy.
const char *intern_taken(char *text);

#endif
