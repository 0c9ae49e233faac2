// Handlers copy the shared_ptr to the configuration. The status page takes the raw pointer
// instead, which a reload leaves dangling unless the page is served after it.
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <unistd.h>
#include <vector>

#ifdef FLIP
enum { PAGE_DELAY = 0, RELOAD_DELAY = 50000, RENDER_DELAY = 150000 };
#else
enum { PAGE_DELAY = 100000, RELOAD_DELAY = 15000, RENDER_DELAY = 0 };
#endif

struct Config {
    int timeout;
};

static std::shared_mutex config_mutex;
static std::shared_ptr<Config> config;
static std::mutex budget_mutex;
static long budget;
static volatile int page;

static void load(int timeout) {
    std::shared_ptr<Config> fresh(new Config{timeout}, [](Config *old) {
        delete old; // FREE
    });
    std::unique_lock lock(config_mutex);
    config.swap(fresh);
}

static std::shared_ptr<Config> current() {
    std::shared_lock lock(config_mutex);
    return config;
}

static void handle_requests() {
    for (int i = 0; i < 70; i++) {
        int timeout = current()->timeout;
        usleep(800);
        std::lock_guard lock(budget_mutex);
        budget += timeout;
    }
}

static void serve_status_page() {
    usleep(PAGE_DELAY);
    const Config *shown = current().get();
    usleep(RENDER_DELAY);
    page = shown->timeout; // USE
}

int main() {
    load(30);
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int i = 0; i < 3; i++)
        threads.emplace_back(handle_requests);
    threads.emplace_back(serve_status_page);
    usleep(RELOAD_DELAY);
    load(60);
}
