// A monitor looks at a service's thread, checks in, and then writes to its buffer. The owner stops
// the service, whose handle libstdc++ clears, and frees the buffer.
#include <atomic>
#include <thread>
#include <unistd.h>

static std::thread service;
static std::atomic<bool> checked_in;

static void stop() {
    if (service.joinable())
        service.join();
}

int main() {
    bool *status = new bool;
    service = std::thread([] {});
    std::thread monitor([status] {
        bool is_running = service.joinable();
        checked_in = true;
#ifdef FLIP
        usleep(100000);
#endif
        *status = is_running; // USE
    });
    do
        usleep(50000);
    while (!checked_in);
    stop();
    stop();
    delete status; // FREE
    monitor.join();
}
