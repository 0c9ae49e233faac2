// A closed queue deletes the job that it rejects, and so does the caller. Nothing is rejected
// unless the nightly job is submitted after the shut-down has begun.
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <unistd.h>

#ifdef FLIP
enum { SUBMIT_DELAY = 200000, CLOSE_DELAY = 0 };
#else
enum { SUBMIT_DELAY = 10000, CLOSE_DELAY = 50000 };
#endif

struct Job {
    int rows;
};

static std::mutex mutex, totals_mutex;
static std::condition_variable changed;
static std::deque<Job *> jobs;
static bool closed;
static long rows;

[[gnu::noinline]] static bool submit(Job *job) {
    std::lock_guard lock(mutex);
    if (closed) {
        delete job; // FREE
        return false;
    }
    jobs.push_back(job);
    changed.notify_one();
    return true;
}

static Job *take() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [] { return closed || !jobs.empty(); });
    if (jobs.empty())
        return nullptr;
    Job *job = jobs.front();
    jobs.pop_front();
    return job;
}

static void work() {
    while (Job *job = take()) {
        std::lock_guard lock(totals_mutex);
        rows += job->rows;
        delete job;
    }
}

static void submit_nightly() {
    usleep(SUBMIT_DELAY);
    auto *job = new Job{1000};
    if (!submit(job))
        delete job; // FREE
}

int main() {
    std::jthread first(work), second(work), third(work), nightly(submit_nightly);
    for (int i = 0; i < 120; i++) {
        submit(new Job{i});
        usleep(300);
    }
    usleep(CLOSE_DELAY);
    std::lock_guard lock(mutex);
    closed = true;
    changed.notify_all();
}
