/* Stands in front of libstdc++'s own header, so that std::string is compiled into the program,
 * with instrumentation, and not taken from libstdc++.so. _GLIBCXX_ASSERTIONS has the same effect,
 * but also aborts programs that otherwise work. */
#include_next <bits/c++config.h>

#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
