// What the fuzz targets share. Each NAME_fuzz.c is one target, and inputs/NAME holds its seeds and
// every input that once broke it.
#ifndef UFO_TESTS_FUZZ_H
#define UFO_TESTS_FUZZ_H

#include "report/report.h"

#define STORED_TRACE TESTS_FOLDER "/traces/format-1-findings"
#define STORED_REPORT STORED_TRACE "/findings/report.json"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// A folder of this process's own, which goes at exit.
const char *fuzz_folder(void);
// Writes a file in that folder, and returns its path as a new string.
char *fuzz_write(const char *name, const void *data, size_t size);

// Renders every format, and checks that each is valid text and that the JSON reads back.
void fuzz_publish(struct report *report);
// Does what `ufo dump` and `ufo analyze` do, guesses included, and closes the trace.
void fuzz_analyse(struct trace *trace);

#endif
