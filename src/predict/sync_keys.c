#include "predict/sync_keys.h"

// Each entry counts its word's lives. When the count wraps, two objects merge, which only adds
// order.
struct word_map *sync_keys_new(void) {
    return word_map_new(sizeof(uint16_t));
}

static void count_life(void *unused, void *lives) {
    (void)unused;
    ++*(uint16_t *)lives;
}

// A pool may keep its pieces' locks initialised, and even held, from one life to the next.
void sync_keys_renew(struct word_map *keys, const struct event *reuse) {
    if (!(reuse->flags & FLAG_PIECE))
        word_map_visit(keys, reuse->address, reuse->size, false, count_life, NULL);
}

uint64_t sync_key(struct word_map *keys, uint64_t address) {
    const uint16_t *lives = word_map_at(keys, address);
    return address ^ (uint64_t)*lives << ADDRESS_BITS;
}
