// A checkpoint drops the list's lock to write each dirty page, having saved the next one. A
// truncation may remove that next page meanwhile. Usually it has gone before the scan begins.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef FLIP
enum { SCAN_DELAY = 0, TRUNCATE_DELAY = 50000, WRITE_TIME = 110000 };
#else
enum { SCAN_DELAY = 90000, TRUNCATE_DELAY = 10000, WRITE_TIME = 0 };
#endif
enum { READERS = 5, PAGES = 12, DIRTY = 6 };

struct page {
    struct page *next;
    int number, dirty;
    long hits;
};

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static struct page *pages;

static struct page **find(int number) {
    struct page **link = &pages;
    while (*link && (*link)->number != number)
        link = &(*link)->next;
    return link;
}

static void *query(void *first) {
    for (int i = 0; i < 70; i++) {
        pthread_mutex_lock(&pool_lock);
        struct page *page = *find((int)((long)first + i) % PAGES);
        if (page)
            page->hits++;
        pthread_mutex_unlock(&pool_lock);
        usleep(1200);
    }
    return NULL;
}

static void *checkpoint(void *arg) {
    usleep(SCAN_DELAY);
    pthread_mutex_lock(&pool_lock);
    for (struct page *page = pages, *next; page; page = next) {
        next = page->next; // USE
        if (page->dirty) { // USE
            page->dirty = 0;
            pthread_mutex_unlock(&pool_lock);
            usleep(WRITE_TIME);
            pthread_mutex_lock(&pool_lock);
        }
    }
    pthread_mutex_unlock(&pool_lock);
    return arg;
}

static void discard(int number) {
    pthread_mutex_lock(&pool_lock);
    struct page **link = find(number), *page = *link;
    if (page)
        *link = page->next;
    pthread_mutex_unlock(&pool_lock);
    free(page); // FREE
}

int main(void) {
    for (int number = PAGES - 1; number >= 0; number--) {
        struct page *page = malloc(sizeof *page);
        *page = (struct page){.next = pages, .number = number, .dirty = number == DIRTY};
        pages = page;
    }
    pthread_t threads[READERS + 1];
    for (long i = 0; i <= READERS; i++)
        pthread_create(&threads[i], NULL, i < READERS ? query : checkpoint, (void *)i);
    usleep(TRUNCATE_DELAY);
    discard(DIRTY + 1);
    for (int i = 0; i <= READERS; i++)
        pthread_join(threads[i], NULL);
    for (int number = 0; number < PAGES; number++)
        discard(number);
    return 0;
}
