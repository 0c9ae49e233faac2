// The coherence protocol: what is logged, and who owns a word, after an access that its cell does
// not allow. Callers are inside thread_enter() and have the cells locked.
#ifndef UFO_RUNTIME_TRANSFER_H
#define UFO_RUNTIME_TRANSFER_H

#include "runtime/memory/shadow.h"

struct access {
    site_id site;
    uintptr_t address;
    size_t size;
    bool reads, writes;     // both for a read-modify-write
    bool cold;              // log it, and take no ownership
    uint8_t flags;          // enum event_flag
    uint64_t before, after; // with FLAG_VALUE, and for a write only if it is atomic
};

// Whether no thread that the log knows has touched the word.
bool stamp_is_blank(struct stamp stamp);

// Carries out an access to the part of a run that it covers, and unlocks the cells. Returns its
// last event, or NULL if it logged none.
struct event *transfer(struct thread *self, const struct access *access, const struct run *run);

// Adds to the current step a SUMMARY for each thread whose stamp is on the run. With `overwriting`,
// tells a thread that may be about to load the word that it could see the new value.
void transfer_displace(struct thread *self, const struct run *run, bool overwriting);

#endif
