// GLib's locks are bare futexes, which ThreadSanitizer cannot see. Linked into ufo, this takes the
// place of GLib's thread pool, and orders no more than that promises to: a task comes after its
// push, and before the pool is freed.
#include <glib.h>
#include <pthread.h>

struct pool {
    GThreadPool public;
    GPtrArray *tasks;
};

struct task {
    GThreadPool *pool;
    void *data;
    pthread_t thread;
};

static void *perform(void *argument) {
    struct task *task = argument;
    task->pool->func(task->data, task->pool->user_data);
    return NULL;
}

GThreadPool *g_thread_pool_new(GFunc func, gpointer user_data, gint max_threads G_GNUC_UNUSED,
                               gboolean exclusive G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
    struct pool *pool = g_new(struct pool, 1);
    *pool = (struct pool){{func, user_data, TRUE}, g_ptr_array_new_with_free_func(g_free)};
    return &pool->public;
}

// With a thread for each task, every two are checked against each other.
gboolean g_thread_pool_push(GThreadPool *pool, gpointer data, GError **error G_GNUC_UNUSED) {
    struct task *task = g_new(struct task, 1);
    *task = (struct task){.pool = pool, .data = data};
    g_ptr_array_add(((struct pool *)pool)->tasks, task);
    g_assert_cmpint(pthread_create(&task->thread, NULL, perform, task), ==, 0);
    return TRUE;
}

void g_thread_pool_free(GThreadPool *pool, gboolean immediate G_GNUC_UNUSED,
                        gboolean wait_ G_GNUC_UNUSED) {
    g_autoptr(GPtrArray) tasks = ((struct pool *)pool)->tasks;
    for (unsigned i = 0; i < tasks->len; i++)
        pthread_join(((struct task *)tasks->pdata[i])->thread, NULL);
    g_free(pool);
}

// The nodes of a GAsyncQueue pass from thread to thread under such a lock too.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
const char *__tsan_default_suppressions(void) {
    return "race:g_queue_pop_tail\n";
}
