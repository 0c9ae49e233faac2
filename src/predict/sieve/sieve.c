#include "predict/sieve/state.h"

struct sieve *sieve_new(uint32_t threads) {
    struct sieve *sieve = g_new(struct sieve, 1);
    struct order *order = order_new(threads, true);
    *sieve = (struct sieve){.order = order,
                            .threads = g_new0(struct sieve_thread, threads),
                            .words = word_map_new(sizeof(struct word)),
                            .visits = g_array_new(FALSE, TRUE, sizeof(struct visit)),
                            .crowds = g_hash_table_new(NULL, NULL),
                            .hand_overs = hand_overs_new(order),
                            .suspects = g_array_new(FALSE, FALSE, sizeof(struct suspect))};
    g_array_set_size(sieve->visits, 1);
    return sieve;
}

void sieve_add(struct sieve *sieve, const struct event *event) {
    if (event_is_step(event))
        sieve->threads[event->thread].latest = event->time;
    switch (event->kind) {
    case EVENT_READ:
    case EVENT_WRITE:
        sieve_access(sieve, event);
        break;
    case EVENT_SUMMARY:
        sieve_summary(sieve, event);
        break;
    case EVENT_USE:
        sieve_use(sieve, event);
        break;
    case EVENT_REUSE:
        hand_overs_renew(sieve->hand_overs, event);
        sieve_drop(sieve, event);
        break;
    case EVENT_FREE:
    case EVENT_FORGET:
        sieve_drop(sieve, event);
        break;
    default:
        sieve_synchronise(sieve, event);
    }
    const GArray *held = sieve->order->threads[event->thread].held;
    if (G_UNLIKELY(sieve->threads[event->thread].doubts) && (!held || !held->len))
        sieve_give_up(sieve, event->thread);
}

void sieve_expect(struct sieve *sieve, const struct event *event) {
    if (event->kind == EVENT_READ || event->kind == EVENT_WRITE || event->kind == EVENT_SUMMARY)
        word_map_prefetch(sieve->words, event->address);
}

void sieve_check_gap(struct sieve *sieve, const struct action *free, const struct action *reuse,
                     const struct event *use) {
    if (order_reach(sieve->order, use->thread, reuse->thread) < reuse->recorded)
        g_array_append_val(
            sieve->suspects,
            ((struct suspect){free->site, position_time(free->recorded), use->time}));
}

static int compare_times(const void *a, const void *b) {
    return (int)(((const struct suspect *)a)->free_time - ((const struct suspect *)b)->free_time);
}

GArray *sieve_finish(struct sieve *sieve, uint64_t *candidates) {
    GArray *suspects = sieve->suspects;
    *candidates = sieve->candidates;
    sieve_drop(sieve, &(struct event){.kind = EVENT_FORGET, .size = UINT64_MAX});
    for (uint32_t thread = 0; thread < sieve->order->thread_count; thread++) {
        sieve_give_up(sieve, thread);
        g_clear_pointer(&sieve->threads[thread].kills, g_array_unref);
    }
    g_array_sort(suspects, compare_times);
    hand_overs_free(sieve->hand_overs);
    order_free(sieve->order);
    word_map_free(sieve->words);
    g_array_unref(sieve->visits);
    g_hash_table_unref(sieve->crowds);
    g_free(sieve->threads);
    g_free(sieve);
    return suspects;
}
