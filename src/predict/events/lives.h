// An index of a trace's EXPIRE events. The addresses of frames and objects come round again all the
// time, and nothing is logged when such a life begins. So a use belongs to the life that is the
// next to end at its address, unless the memory there is replaced first.
#ifndef UFO_PREDICT_LIVES_H
#define UFO_PREDICT_LIVES_H

#include "predict/events/stream.h"

struct life_end {
    uint64_t life; // the value of its EXPIRE; 0 where the memory was only renewed
    site_id alloc, site;
    uint32_t thread, time;
};

// A use may need two lives: a mutex's, say, and that of the frame that holds it.
enum life_level { LEVEL_MEMORY, LEVEL_OBJECT, LIFE_LEVELS };

struct use_ends {
    const struct life_end *next[LIFE_LEVELS], *previous[LIFE_LEVELS]; // NULL for none
};

// Borrows the process. Give the index every event in order, and finish it before asking it.
struct life_index *life_index_new(const struct process *process);
void life_index_add(struct life_index *index, const struct event *event);
void life_index_finish(struct life_index *index);
void life_index_free(struct life_index *index);

// Whether an EXPIRE ends a life. A change of a vptr does only in a destructor, which takes the
// trace's symbols to tell.
bool life_index_admits(struct life_index *index, const struct event *expire);

// The ends on either side of a use or a summary, at one of its addresses.
struct use_ends life_index_find(const struct life_index *index, const struct event *use,
                                uint64_t address);

#endif
