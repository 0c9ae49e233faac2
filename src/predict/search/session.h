// Sets Z3 up for one query, in a process that then exits. Any error in Z3, such as running out of
// memory, ends the process at once, so no call's result needs a check for one.
#ifndef UFO_PREDICT_SESSION_H
#define UFO_PREDICT_SESSION_H

#include <z3.h>

// Its terms last as long as it does, but a model needs a reference.
Z3_context session_context(void);
Z3_solver session_solver(Z3_context z3);

#endif
