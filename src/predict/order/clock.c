#include "predict/order/clock.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static const struct clock zeros;

static size_t size_at(unsigned height) {
    return height ? sizeof zeros : offsetof(struct clock, positions) + sizeof zeros.positions;
}

static struct clock *retain(struct clock *clock) {
    if (clock)
        clock->references++;
    return clock;
}

static void release(struct clock_family *family, struct clock *clock, unsigned height) {
    if (!clock || --clock->references)
        return;
    for (int i = 0; height && i < CLOCK_WIDTH; i++)
        release(family, clock->parts[i], height - 1);
    family->parts--;
    g_free(clock);
}

void clock_release(struct clock_family *family, struct clock *clock) {
    release(family, clock, family->height);
}

static bool equals(const struct clock *a, const struct clock *b, unsigned height) {
    return b && !memcmp(a->parts, b->parts, size_at(height) - offsetof(struct clock, parts));
}

static struct clock *join(struct clock_family *family, struct clock *a, struct clock *b,
                          unsigned height, uint32_t thread, uint32_t position) {
    if (!position && (a == b || !a || !b))
        return retain(a ? a : b);
    const struct clock *left = a ? a : &zeros, *right = b ? b : &zeros;
    struct clock joined = {.references = 1};
    unsigned raised = (thread >> height * CLOCK_BITS) % CLOCK_WIDTH;
    for (unsigned i = 0; i < CLOCK_WIDTH; i++) {
        uint32_t least = i == raised ? position : 0;
        if (height)
            joined.parts[i] =
                join(family, left->parts[i], right->parts[i], height - 1, thread, least);
        else
            joined.positions[i] = MAX(MAX(left->positions[i], right->positions[i]), least);
    }
    struct clock *same = equals(&joined, a, height) ? a : equals(&joined, b, height) ? b : NULL;
    for (int i = 0; same && height && i < CLOCK_WIDTH; i++)
        release(family, joined.parts[i], height - 1);
    family->parts += !same;
    return same ? retain(same) : g_memdup2(&joined, size_at(height));
}

struct clock *clock_join(struct clock_family *family, struct clock *a, struct clock *b,
                         uint32_t thread, uint32_t position) {
    return join(family, a, b, family->height, thread, position);
}

void clock_raise(const struct clock *clock, unsigned height, uint32_t *positions) {
    for (size_t i = 0; clock && i < CLOCK_WIDTH; i++) {
        if (height && clock->parts[i])
            clock_raise(clock->parts[i], height - 1, positions + (i << height * CLOCK_BITS));
        else if (!height && clock->positions[i] && positions[i] < clock->positions[i])
            positions[i] = clock->positions[i];
    }
}
