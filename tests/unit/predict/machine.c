// Runs a program, and logs what the runtime would with --exact.
#include "program.h"

#include <string.h>

struct word {
    uint64_t bytes;
    bool is_logged, is_freed;
    bool is_wide;                 // its block spans two slots
    unsigned depth[MOST_THREADS]; // of a lock
    bool is_exclusive;
    uint64_t permits;
    uint32_t signalled;
};

struct machine {
    const struct program *program;
    GArray *events;
    uint32_t time;
    unsigned next[MOST_THREADS];
    bool is_created[MOST_THREADS];
    uint32_t waiting_since[MOST_THREADS];
    struct word words[MEMORY_SIZE / WORD_SIZE];
};

static struct word *word_for(struct machine *machine, const struct event *event) {
    return &machine->words[event->address / WORD_SIZE];
}

static uint64_t peek(struct machine *machine, const struct event *event) {
    uint64_t value = 0;
    memcpy(&value, (char *)&word_for(machine, event)->bytes + event->address % WORD_SIZE,
           event->size);
    return value;
}

static unsigned holders(const struct word *lock) {
    unsigned count = 0;
    for (unsigned thread = 0; thread < MOST_THREADS; thread++)
        count += lock->depth[thread] > 0;
    return count;
}

static bool can_lock(const struct word *lock, const struct event *event) {
    bool is_exclusive = event->kind == EVENT_LOCK;
    return !holders(lock) ||
           (is_exclusive == lock->is_exclusive && (!is_exclusive || lock->depth[event->thread]));
}

static bool is_finished(const struct machine *machine, unsigned thread) {
    return machine->is_created[thread] &&
           machine->next[thread] == machine->program->code[thread]->len;
}

static bool is_possible(struct machine *machine, const struct instruction *instruction) {
    const struct event *event = &instruction->event;
    const struct word *word = word_for(machine, event);
    if (event->kind == EVENT_REUSE)
        return word->is_freed;
    if (word->is_freed || (event->value == TOKEN && machine->words[TOKEN / WORD_SIZE].is_freed))
        return false;
    if (instruction->kind != DO_EVENT)
        return instruction->kind != DO_AWAIT || peek(machine, event) == event->value;
    switch (event->kind) {
    case EVENT_LOCK:
    case EVENT_READ_LOCK:
        return can_lock(word, event);
    case EVENT_UNLOCK:
    case EVENT_BUSY:
        return holders(word);
    case EVENT_TAKE:
        return word->permits;
    case EVENT_WAKE:
        return word->signalled > machine->waiting_since[event->thread];
    case EVENT_JOIN:
        return is_finished(machine, event->value);
    default:
        return true;
    }
}

static void log_event(struct machine *machine, struct event event) {
    event.time = event.context = machine->time;
    g_array_append_val(machine->events, event);
}

static void write_memory(struct machine *machine, const struct event *event) {
    struct word *word = word_for(machine, event);
    if (!word->is_logged && event->flags & FLAG_VALUE)
        log_event(machine, (struct event){EVENT_PRIOR, .thread = event->thread, event->address,
                                          event->size, peek(machine, event)});
    memcpy((char *)&word->bytes + event->address % WORD_SIZE, &event->value, event->size);
}

static void unlock(struct word *lock, unsigned thread) {
    while (!lock->depth[thread])
        thread = (thread + 1) % MOST_THREADS;
    lock->depth[thread]--;
}

// A free takes the block that is there, and an allocation takes both slots only if both are free.
static void fit_block(struct machine *machine, struct event *event) {
    bool is_wide = event->kind == EVENT_FREE
                       ? word_for(machine, event)->is_wide
                       : event->size > BLOCK_SIZE &&
                             machine->words[(event->address ^ BLOCK_SIZE) / WORD_SIZE].is_freed;
    event->size = BLOCK_SIZE << is_wide;
    event->address -= event->address % event->size;
}

static void perform(struct machine *machine, struct event event) {
    if (event.kind == EVENT_FREE || event.kind == EVENT_REUSE)
        fit_block(machine, &event);
    struct word *word = word_for(machine, &event);
    switch (event.kind) {
    case EVENT_READ:
        event.value = peek(machine, &event);
        break;
    case EVENT_WRITE:
        write_memory(machine, &event);
        break;
    case EVENT_LOCK:
    case EVENT_READ_LOCK:
        word->depth[event.thread]++;
        word->is_exclusive = event.kind == EVENT_LOCK;
        break;
    case EVENT_UNLOCK:
        unlock(word, event.thread);
        break;
    case EVENT_PERMITS:
        word->permits = event.value;
        break;
    case EVENT_POST:
    case EVENT_TAKE:
        word->permits += event.kind == EVENT_POST ? 1 : -1;
        break;
    case EVENT_WAIT:
        machine->waiting_since[event.thread] = machine->time;
        break;
    case EVENT_SIGNAL:
        word->signalled = machine->time;
        break;
    case EVENT_CREATE:
        machine->is_created[event.value] = true;
        break;
    case EVENT_FREE:
        for (unsigned i = 0; i < event.size / WORD_SIZE; i++)
            word[i].is_freed = true;
        break;
    case EVENT_REUSE:
        for (unsigned i = 0; i < event.size / WORD_SIZE; i++)
            word[i] = (struct word){.is_wide = event.size > BLOCK_SIZE};
        break;
    default:
        break;
    }
    word->is_logged = event.kind != EVENT_REUSE;
    log_event(machine, event);
}

// Returns whether to go on without skipping.
static bool execute(struct machine *machine, const struct instruction *instruction) {
    struct event event = instruction->event;
    if (instruction->kind == DO_TRY && !can_lock(word_for(machine, &event), &event))
        event.kind = EVENT_BUSY;
    perform(machine, event);
    if (instruction->kind == DO_EVENT || instruction->kind == DO_TRY)
        return event.kind != EVENT_BUSY;
    uint64_t seen = peek(machine, &event);
    if (instruction->kind == DO_IF_EQUAL || instruction->kind == DO_AWAIT)
        return seen == event.value;
    if (instruction->kind == DO_SWAP && seen)
        return false;
    event.kind = EVENT_WRITE;
    event.value += seen;
    perform(machine, event);
    return instruction->kind == DO_SWAP || !event.value;
}

// Frees are put off, so that most uses get their turn, and waits are hurried, so that signals
// count.
static double urge(const struct instruction *instruction) {
    enum event_kind kind = instruction->event.kind;
    return kind == EVENT_FREE                         ? 0.01
           : kind == EVENT_SIGNAL                     ? 0.1
           : kind == EVENT_BUSY || kind == EVENT_WAIT ? 20
                                                      : 1;
}

static bool step(struct machine *machine, GRand *random, const double *speeds) {
    struct instruction chosen = {0};
    double total = 0;
    for (unsigned thread = 0; thread < machine->program->threads; thread++) {
        if (!machine->is_created[thread] || is_finished(machine, thread))
            continue;
        struct instruction next = g_array_index(machine->program->code[thread], struct instruction,
                                                machine->next[thread]);
        next.event.thread = thread;
        double weight = is_possible(machine, &next) ? speeds[thread] * urge(&next) : 0;
        total += weight;
        if (weight && g_rand_double(random) * total <= weight)
            chosen = next;
    }
    if (!total)
        return false;
    machine->time++;
    machine->next[chosen.event.thread] += 1 + (execute(machine, &chosen) ? 0 : chosen.skip);
    return true;
}

GArray *program_run(const struct program *program, GRand *random) {
    g_autofree struct machine *machine = g_new0(struct machine, 1);
    machine->program = program;
    machine->events = g_array_new(FALSE, FALSE, sizeof(struct event));
    machine->is_created[0] = true;
    double speeds[MOST_THREADS];
    for (unsigned thread = 0; thread < MOST_THREADS; thread++)
        speeds[thread] = 1 << g_rand_int_range(random, 0, 4);
    while (step(machine, random, speeds))
        continue;
    return machine->events;
}
