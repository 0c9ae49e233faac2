#include "report/describe.h"

#include "report/words.h"

static const struct thread_origin *origin_of(const struct analysis *analysis, uint32_t thread) {
    if (!analysis || !analysis->threads || thread >= analysis->threads->len)
        return NULL;
    return &g_array_index(analysis->threads, struct thread_origin, thread);
}

static const char *name_of(const struct analysis *analysis, uint32_t thread) {
    const struct thread_origin *origin = origin_of(analysis, thread);
    return origin && *origin->name ? intern(origin->name) : NULL;
}

static struct operation operation_of(const struct evidence *evidence, const struct action *action) {
    return (struct operation){.thread = action->thread,
                              .thread_name = name_of(evidence->analysis, action->thread),
                              .size = action->size,
                              .stack = stack_at(evidence->process, action->site)};
}

static struct operation *new_operation(const struct evidence *evidence,
                                       const struct action *action) {
    struct operation operation = operation_of(evidence, action);
    return g_memdup2(&operation, sizeof operation);
}

// Locks are numbered from 1 in order of appearance. `locks` has the addresses seen so far.
static unsigned lock_number(GArray *locks, uint64_t address) {
    for (guint i = 0; i < locks->len; i++)
        if (g_array_index(locks, uint64_t, i) == address)
            return i + 1;
    g_array_append_val(locks, address);
    return locks->len;
}

static void number_locks(GArray *locks, const GArray *held, GArray *numbers) {
    for (guint i = 0; held && i < held->len; i++) {
        unsigned number = lock_number(locks, g_array_index(held, uint64_t, i));
        g_array_append_val(numbers, number);
    }
}

static const char *const VERBS[EVENT_KINDS] = {
    [EVENT_BEGIN] = "starts",
    [EVENT_END] = "ends",
    [EVENT_CREATE] = "creates",
    [EVENT_JOIN] = "joins",
    [EVENT_READ] = "reads shared memory",
    [EVENT_WRITE] = "writes shared memory",
    [EVENT_USE] = "uses shared memory",
    [EVENT_SUMMARY] = "uses shared memory",
    [EVENT_ALLOC] = "allocates a block",
    [EVENT_REUSE] = "allocates a new block at its address",
    [EVENT_FREE] = "frees a block",
    [EVENT_FREED] = "frees a block",
    [EVENT_LOCK] = "locks",
    [EVENT_READ_LOCK] = "read-locks",
    [EVENT_UNLOCK] = "unlocks",
    [EVENT_BUSY] = "fails to lock",
    [EVENT_WAIT] = "waits on a condition",
    [EVENT_WAKE] = "wakes from its wait",
    [EVENT_TIMEOUT] = "times out of its wait",
    [EVENT_SIGNAL] = "signals a condition",
    [EVENT_PERMITS] = "sets up a semaphore",
    [EVENT_POST] = "posts a semaphore",
    [EVENT_TAKE] = "takes a semaphore",
    [EVENT_RELEASE] = "hands over to another thread",
    [EVENT_ACQUIRE] = "takes over from another thread",
    [EVENT_CRASH] = "crashes",
    [EVENT_STUCK] = "waits for ever",
};

static const char *phrase_of(const struct action *action, GArray *locks) {
    const char *verb = VERBS[action->kind] ?: "runs on";
    switch (action->kind) {
    case EVENT_LOCK:
    case EVENT_READ_LOCK:
    case EVENT_UNLOCK:
    case EVENT_BUSY:
        return intern_taken(g_strdup_printf("%s M%u", verb, lock_number(locks, action->address)));
    case EVENT_CREATE:
    case EVENT_JOIN:
        return intern_taken(g_strdup_printf("%s T%u", verb, (unsigned)action->address));
    default:
        return verb;
    }
}

static const struct step *step_at(const GArray *steps, guint index) {
    return &g_array_index(steps, struct step, index);
}

static void tell(struct scene *scene, struct telling schedule, GArray *locks) {
    const GArray *steps = schedule.steps;
    for (guint i = 0; steps && i < steps->len; i++) {
        const struct action *action = &step_at(steps, i)->action;
        g_autoptr(GArray) stack =
            stack_at(step_at(steps, i)->process ?: schedule.process, action->site);
        struct move move = {.thread = action->thread,
                            .action = phrase_of(action, locks),
                            .pauses = step_at(steps, i)->pauses,
                            .place = *stack_top(stack)};
        for (guint other = 0; other < steps->len; other++)
            move.recorded += step_at(steps, other)->action.recorded < action->recorded;
        g_ptr_array_add(scene->schedule, g_memdup2(&move, sizeof move));
    }
}

static bool is_at(const struct move *move, const struct operation *operation) {
    const struct place *place = stack_top(operation->stack);
    return move->place.file == place->file && move->place.line == place->line;
}

// Gives the role to a step, and to the pause before it.
static void cast(struct scene *scene, const GArray *steps, guint index, enum role role,
                 const char *phrase) {
    const struct action *chosen = &step_at(steps, index)->action;
    for (guint i = 0; i <= index; i++) {
        const struct action *action = &step_at(steps, i)->action;
        struct move *move = scene->schedule->pdata[i];
        if (i != index && !(move->pauses && action->thread == chosen->thread &&
                            action->site == chosen->site && action->recorded == chosen->recorded))
            continue;
        move->role = role;
        move->action = move->pauses && role == ROLE_USE && scene->free ? "uses the block" : phrase;
    }
}

// The steps may be of another run than the fault, so they are matched by their source lines.
static void cast_roles(struct finding *finding, const GArray *steps) {
    struct scene *scene = finding->scene;
    guint count = scene->schedule->len;
    const struct use *use = finding_use(finding);
    if (count && !step_at(steps, count - 1)->pauses &&
        is_at(scene->schedule->pdata[count - 1], &use->operation))
        cast(scene, steps, --count, ROLE_USE, words_fault(finding->kind, use->access));
    while (scene->free && count--) {
        enum event_kind kind = step_at(steps, count)->action.kind;
        if ((kind == EVENT_FREE || kind == EVENT_FREED) &&
            is_at(scene->schedule->pdata[count], scene->free)) {
            cast(scene, steps, count, ROLE_FREE, "frees the block");
            break;
        }
    }
}

static void introduce(struct scene *scene, const struct evidence *evidence, uint32_t number) {
    guint at = 0;
    foreach(struct thread, known, scene->threads) {
        if (known->number == number)
            return;
        at += known->number < number;
    }
    const struct thread_origin *origin = origin_of(evidence->analysis, number);
    struct thread *thread = g_new0(struct thread, 1);
    thread->number = number;
    thread->name = name_of(evidence->analysis, number);
    if (origin && origin->created)
        thread->creation = new_operation(evidence, &origin->creation);
    g_ptr_array_insert(scene->threads, (int)at, thread);
}

static void set_scene(struct scene *scene, const struct evidence *evidence, struct telling schedule,
                      GArray *locks) {
    const struct process *process = evidence->process;
    scene->process = process->index;
    scene->pid = process->pid;
    scene->program = intern(process->program);
    scene->folder = intern(process->folder);
    for (char **word = process->command; word && *word; word++)
        g_ptr_array_add(scene->command, (char *)intern(*word));
    tell(scene, schedule, locks);
    foreach(struct move, move, scene->schedule) introduce(scene, evidence, move->thread);
}

static const char *digest(GChecksum *hash) {
    return intern_taken(g_strndup(g_checksum_get_string(hash), FINGERPRINT_DIGITS));
}

static const char *fingerprint_of(const struct finding *finding) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(hash, (const guchar *)KIND_NAMES[finding->kind], -1);
    stack_hash(finding_stack(finding), hash);
    return digest(hash);
}

static enum access access_of(const struct prediction *prediction) {
    if (prediction->kind == FAULT_DOUBLE_FREE)
        return ACCESS_FREE;
    return prediction->use.kind == EVENT_WRITE ? ACCESS_WRITE : ACCESS_READ;
}

struct finding *describe_finding(const struct evidence *evidence, struct telling schedule) {
    const struct prediction *prediction = evidence->prediction;
    struct finding *finding = finding_new();
    struct scene *scene = finding->scene;
    struct use use = {.operation = operation_of(evidence, &prediction->use),
                      .access = access_of(prediction)};
    use.key = intern_taken(stack_key(use.operation.stack));
    finding->kind = prediction->kind;
    g_ptr_array_add(finding->uses, g_memdup2(&use, sizeof use));

    g_autoptr(GArray) locks = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    set_scene(scene, evidence, schedule, locks);
    scene->evidence = prediction;
    introduce(scene, evidence, prediction->use.thread);
    number_locks(locks, prediction->use_locks, scene->use_locks);
    if (prediction->has_block && prediction->kind != FAULT_NULL_DEREFERENCE) {
        scene->alloc = new_operation(evidence, &prediction->alloc);
        scene->free = new_operation(evidence, &prediction->free);
        introduce(scene, evidence, prediction->alloc.thread);
        introduce(scene, evidence, prediction->free.thread);
        number_locks(locks, prediction->free_locks, scene->free_locks);
    }
    cast_roles(finding, schedule.steps);
    finding->fingerprint = fingerprint_of(finding);
    return finding;
}

struct mishap *describe_incident(const struct process *process, const struct incident *incident,
                                 struct telling schedule) {
    const struct evidence evidence = {.process = process};
    struct mishap *mishap = mishap_new();
    mishap->signal = incident->signal;
    g_autoptr(GArray) locks = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    set_scene(mishap->scene, &evidence, schedule, locks);
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(hash, (const guchar *)&incident->signal, sizeof incident->signal);
    for (guint i = 0; i < incident->threads->len; i++) {
        struct operation *thread =
            new_operation(&evidence, &g_array_index(incident->threads, struct action, i));
        g_ptr_array_add(mishap->threads, thread);
        stack_hash(thread->stack, hash);
    }
    mishap->fingerprint = digest(hash);
    return mishap;
}
