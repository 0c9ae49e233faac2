// Finds ufo's own files relative to the running tool, so that an installed tree can move.
#ifndef UFO_BASE_INSTALL_H
#define UFO_BASE_INSTALL_H

#define INSTALL_RUNTIME "lib/ufo/libufo.so"

// The absolute path of a file under the prefix that holds bin/ufo, as a new string.
char *install_path(const char *relative);

#endif
