// Stands in for libFuzzer in an ordinary build: gives the target each file of one folder.
#include "fuzz.h"

int main(int count, char **words) {
    g_autoptr(GDir) folder = count == 2 ? g_dir_open(words[1], 0, NULL) : NULL;
    unsigned inputs = 0;
    for (const char *name; folder && (name = g_dir_read_name(folder)); inputs++) {
        g_autofree char *path = g_build_filename(words[1], name, NULL), *data = NULL;
        size_t size = 0;
        fprintf(stderr, "%s\n", name);
        g_assert_true(g_file_get_contents(path, &data, &size, NULL));
        LLVMFuzzerTestOneInput((const uint8_t *)data, size);
    }
    return inputs ? EXIT_SUCCESS : EXIT_FAILURE;
}
