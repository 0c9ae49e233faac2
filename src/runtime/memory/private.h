// Private regions. A region of a large block gets no cells while only one thread uses it, in hot
// code, between two of that thread's synchronisation steps. One access record stands for all of its
// words. That is how a work buffer is used, whose cells would be twice its size and miss the cache.
//
// Any other access gives the region cells, which page_touch() then derives from that record.
// docs/recording.md, under "Private regions", says why no order is lost or added.
#ifndef UFO_RUNTIME_PRIVATE_H
#define UFO_RUNTIME_PRIVATE_H

#include "runtime/memory/shadow.h"

// The epochs of a private region's latest access and latest write. They lie before the shadow's
// table of regions, in reverse order, so that a hook finds them with what it has loaded already.
static inline uint32_t *private_epochs(const uintptr_t *regions, uint64_t region) {
    return (uint32_t *)(regions - 1 - region);
}

// Whether an access to a region that has no cells would add nothing to its record. The region is
// given by its number.
static inline bool private_is_fresh(const uintptr_t *regions, uint64_t region, uint32_t epoch,
                                    bool write) {
    return private_epochs(regions, region)[write] == epoch;
}

enum privacy {
    PRIVACY_NONE,    // the access needs cells
    PRIVACY_OFFERED, // the thread may take the region, if its code is hot
    PRIVACY_HELD,
};

// For an address that has no cell.
enum privacy private_standing(const struct thread *self, uintptr_t address, bool write);

// Records an access whose standing was not PRIVACY_NONE. False if the region has cells by now.
bool private_record(struct thread *self, site_id site, uintptr_t address, bool write);

// Sets the cells of a page in a large block that is touched for the first time. Returns false, and
// sets none, if no thread has written to the region while it was private.
bool private_fill_page(uintptr_t page);

// Whether a cell is that of a word which its owner may have set to zero, in a private region.
static inline bool private_may_be_written(struct access_record record) {
    return tag_is_owned(record.tag) && record.offset == UINT16_MAX && !record.access_epoch;
}

// For the words of one region of a block that is being freed. Adds to the current step a SUMMARY of
// another thread's last use while the region was private.
void private_log_use(struct thread *self, uintptr_t start, uintptr_t end);

// Whether no other thread has used these regions, and none has cells. private_forget() then makes
// them untouched.
bool private_is_all_own(const struct thread *self, uintptr_t start, size_t size);
void private_forget(uintptr_t start, size_t size);

// Call after the runtime has copied data into a new block.
void private_note_copy(uintptr_t start, size_t size);

// Call when a pool cuts chunks from the heap, as one record cannot stand for several of those.
void private_stop(void);

#endif
