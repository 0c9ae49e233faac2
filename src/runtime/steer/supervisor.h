// A thread, in re-runs only, that notices when no thread of the program can run. It then ends the
// least important hold or, if there is none, reports a deadlock.
#ifndef UFO_RUNTIME_SUPERVISOR_H
#define UFO_RUNTIME_SUPERVISOR_H

// For a forked child, which has lost the thread.
void supervisor_reset(void);

#endif
